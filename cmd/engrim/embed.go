package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/store/embed"
)

func (a *app) embedCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "embed",
		Short: "Fetch the model that finds records by meaning",
		Long: "Fetch the embedding model if need be, and give a vector to each record and turn that lacks one.\n" +
			"From then on everything is embedded as it arrives. ENGRIM_EMBED_MODEL names a model2vec model\n" +
			"on the Hugging Face hub, or a folder; the default is " + embed.DefaultModel + ".",
		Example: "  engrim embed\n  ENGRIM_EMBED_MODEL=~/models/potion engrim embed",
	}
	force := cmd.Flags().Bool("force", false, "also embed what already has a vector")
	return a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		opts := node.EmbedOptions{Again: *force}
		if cmd.Flags().Changed("project") {
			opts.Projects = p.Names
		}
		return a.embed(cmd.Context(), n, opts)
	})
}

// fetchModel installs the model and embeds the whole store, and says what came of it.
func (a *app) fetchModel(ctx context.Context) error {
	n, err := a.open()
	if err != nil {
		return err
	}
	return a.embed(ctx, n, node.EmbedOptions{})
}

func (a *app) embed(ctx context.Context, n *node.Node, opts node.EmbedOptions) error {
	bar := progressBar{app: a}
	opts.Download, opts.Progress = true, bar.update
	count, err := n.Embed(ctx, opts)
	bar.end()
	if errors.Is(err, embed.ErrOff) {
		a.printf("%s, so search goes by keyword alone\n", err)
		return nil
	} else if err != nil {
		return err
	}
	state, err := n.ModelState()
	if err == nil {
		a.printf("embedded %d record(s) and turn(s) · %d record(s) have a vector · model=%s\n", count, state.Embedded, oneLine(state.Name))
	}
	return err
}

// A progressBar redraws one line on a terminal. Elsewhere it prints a line for each file.
type progressBar struct {
	*app
	file, drawn string
}

func (b *progressBar) update(file string, done, total int64) {
	const width = 24
	if !isTerminal(b.stderr) {
		if file != b.file {
			b.notef("downloading %s", file)
		}
		b.file = file
		return
	}
	if file != b.file {
		b.end()
	}
	line := fmt.Sprintf("%-18s %.1f MB", file, float64(done)/1e6)
	if total > 0 {
		filled := int(min(done, total) * width / total)
		line = fmt.Sprintf("%-18s [%s%s] %.1f of %.1f MB", file, strings.Repeat("=", filled), strings.Repeat(" ", width-filled), float64(done)/1e6, float64(total)/1e6)
	}
	if line != b.drawn {
		fmt.Fprint(b.stderr, "\r"+line)
	}
	b.file, b.drawn = file, line
}

func (b *progressBar) end() {
	if b.drawn != "" {
		fmt.Fprintln(b.stderr)
	}
	b.drawn = ""
}
