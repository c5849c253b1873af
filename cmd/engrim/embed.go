package main

import (
	"context"
	"errors"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/store/embed"
)

func (a *app) embedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Fetch the models that find records by meaning",
		Long: `Fetch the two models if need be, and wait until every record and turn has its vectors.
From then on everything gets them by itself. ENGRIM_ENCODER names the sentence encoder, for records, and
ENGRIM_EMBED_MODEL the static model, for turns and in the encoder's place: each on the Hugging Face hub, or a folder.
The defaults are ` + embed.DefaultEncoder + " and " + embed.DefaultModel + ".",
		Example: "  engrim embed\n  ENGRIM_EMBED_MODEL=~/models/potion ENGRIM_ENCODER=off engrim embed",
		Args:    cobra.NoArgs,
	}
	force := cmd.Flags().Bool("force", false, "also embed what already has a vector")
	background := cmd.Flags().Bool("background", false, "for engrim itself: only work through the backlog")
	a.inBackground(cmd)
	inProject := a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		opts := node.EmbedOptions{Again: *force}
		if cmd.Flags().Changed("project") {
			opts.Projects = p.Names
		}
		return a.embed(cmd.Context(), n, opts)
	}).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*background {
			return inProject(cmd, args)
		}
		n, err := a.open()
		if err != nil {
			return err
		}
		return n.DrainBacklog(cmd.Context())
	}
	return cmd
}

// embed fails if it is left without any model, or without one that the user has named.
func (a *app) embed(ctx context.Context, n *node.Node, opts node.EmbedOptions) error {
	meter, last := a.newMeter(), ""
	opts.Download, opts.Progress = true, func(file string, done, total int64) {
		if file != last {
			meter.end()
			a.notef("downloading %s", file)
		}
		last = file
		meter.show("%.1f of %.1f MB", float64(done)/1e6, float64(max(done, total))/1e6)
	}
	opts.Left = func(records int) {
		meter.show("%s left to encode", english.Plural(records, "record or passage", "records and passages"))
	}
	done, err := n.Embed(ctx, opts)
	if meter.end(); err != nil {
		return err
	} else if errors.Is(done.NoStatic, embed.ErrOff) {
		a.printf("%s, so search goes by keyword alone\n", done.NoStatic)
		return nil
	}
	models, err := n.Models()
	if s := models.Static; s.Ready {
		a.printf("embedded %s · %s a vector · model=%s\n", english.Plural(done.Static, "record or turn", "records and turns"), english.Plural(s.Embedded, "record has", "records have"), oneLine(s.Name))
	}
	if e := models.Encoder; e.Ready && opts.Later && e.Lacking > 0 {
		a.printf("encoding %s in the background · encoder=%s\n", english.Plural(e.Lacking, "record", ""), oneLine(e.Name))
	} else if e.Ready {
		a.printf("encoded %s · %s searched by meaning · encoder=%s\n", english.Plural(done.Encoded, "record or passage", "records and passages"), english.Plural(e.Embedded, "record is", "records are"), oneLine(e.Name))
	}
	missing := func(why error, named, otherReady bool, effect string) {
		if why == nil || errors.Is(why, embed.ErrOff) {
			return
		} else if named || !otherReady {
			err = errors.Join(err, why)
		} else {
			a.notef("%s: %v", effect, why)
		}
	}
	missing(done.NoEncoder, models.Encoder.Name != embed.DefaultEncoder, models.Static.Ready, "records are searched with the static model for now")
	missing(done.NoStatic, models.Static.Name != embed.DefaultModel, models.Encoder.Ready, "turns are searched by keyword alone for now")
	return err
}
