package main

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"engrim/hosts/bootstrap"
	"engrim/node"
	"engrim/node/agent"
	"engrim/node/inert"
	"engrim/node/transfer"
)

func (a *app) bootstrapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bootstrap",
		Short: "Import your coding agents' past conversations, and this repository's commits",
		Long: "Import the conversations that your coding agents have kept on this machine, each into the project of its folder.\n" +
			"Their files are only read. Run it again for what is new; a running node does that by itself from now on.\n" +
			"It also reads this repository's commits that give a reason, and offers to import its decision records and the rules\n" +
			"files that your agents do not load. Nothing is written into the checkout, and nothing goes to a team.",
		Example: "  engrim bootstrap --dry-run\n  engrim bootstrap\n  engrim bootstrap --agent claude,codex -p .",
	}
	names := bootstrap.Agents()
	f := cmd.Flags()
	agents := f.StringSlice("agent", nil, "only these `agents`: "+strings.Join(names, ", "))
	only := f.StringP("project", "p", "", "only this `project`; . is the current one")
	dryRun := f.Bool("dry-run", false, "only say what there is")
	once := f.Bool("no-follow", false, "do not have a running node follow the history")
	background := f.Bool("background", false, "for engrim itself: only import conversations, and let others go first")
	a.inBackground(cmd)
	complete(cmd, "agent", names)
	a.jsonFlag(cmd)
	return a.onNode(cmd, func(n *node.Node, _ []string) error {
		o := bootstrap.Options{DryRun: *dryRun, Background: *background}
		for _, name := range *agents {
			h, _ := agent.Find(name)
			if !slices.Contains(names, h.Name) {
				return usage("there is no history of %q to import; use one of %s", name, strings.Join(names, ", "))
			}
			o.Agents = append(o.Agents, h.Name)
		}
		if *only != "" && *only != "all" {
			p, err := n.Project(*only, "")
			if o.Project = p.Name; err != nil {
				return err
			}
		}
		if a.db == "" { // the node follows into its own store, whichever this run is for
			o.Follow = new(!*once)
		}
		meter := a.newMeter()
		o.Progress = meter.showBootstrap
		ctx, stop := n.WhileStoreStays(cmd.Context())
		defer stop()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt)
		report, err := bootstrap.Import(ctx, n, o)
		stop() // so that a question can be interrupted
		if meter.end(); err != nil {
			return err
		}
		if !a.json {
			a.printBootstrap(report, *dryRun)
		}
		if err := a.offer(cmd, n, report.Offers, *dryRun); err != nil || !a.json {
			return err
		}
		return a.printJSON(report)
	})
}

func (m *meter) showBootstrap(r bootstrap.Report) {
	switch c := r.Commits; {
	case r.Unindexed != nil:
		m.show("%s left to index", english.Plural(*r.Unindexed, "conversation or commit", "conversations and commits"))
	case c != nil:
		m.show("read %d of %s · kept %d", c.Total-c.Unread, english.Plural(c.Total, "commit", ""), c.Added)
	default:
		m.show("read %.0f of %.0f MB · %s", float64(r.BytesDone)/1e6, float64(r.Bytes)/1e6, english.Plural(r.Added(), "new event", ""))
	}
}

func (a *app) printBootstrap(r bootstrap.Report, dryRun bool) {
	masked, unplaced := 0, 0
	for _, t := range r.Hosts {
		masked, unplaced = masked+t.Masked, unplaced+t.Unplaced
		h, _ := agent.Find(t.Host)
		a.printf("%-12s ", h.Title)
		switch {
		case t.Files == 0:
			a.printf("%s\n", a.paint(dim, "no history found"))
		case dryRun:
			a.printf("%s to read\n", english.Plural(t.Conversations, "conversation", ""))
		case t.Turns+t.Others == 0:
			a.printf("nothing new\n")
		default:
			a.printf("+%s and %s from %s\n", english.Plural(t.Turns, "turn", ""), english.Plural(t.Others, "tool event", ""), english.Plural(t.Conversations, "conversation", ""))
		}
	}
	if c := r.Commits; c != nil {
		switch a.printf("%-12s ", "Git"); {
		case dryRun:
			a.printf("%s to read\n", english.Plural(c.Unread, "commit", ""))
		case c.Added == 0:
			a.printf("nothing new in %s\n", english.Plural(c.Total, "commit", ""))
		default:
			a.printf("+%s, of %d in all\n", english.Plural(c.Added, "commit that gives a reason", "commits that give a reason"), c.Total)
		}
		masked += c.Masked
	}
	if shown := r.Projects[:min(len(r.Projects), 8)]; len(shown) > 0 && (dryRun || r.Added() > 0) {
		a.printf("%s: %s%s\n", english.Plural(len(r.Projects), "project", ""), oneLine(strings.Join(shown, ", ")), map[bool]string{true: ", …"}[len(shown) < len(r.Projects)])
	}
	a.noteMasked(masked)
	if unplaced > 0 {
		a.notef("left out %s, since nothing says in which folder %s took place", english.Plural(unplaced, "conversation", ""), english.PluralWord(unplaced, "it", "they"))
	}
	for _, problem := range r.Problems {
		a.notef("%s", oneLine(problem))
	}
	if r.Added() > 0 {
		a.printf("Search them with `engrim logs -q WORDS`; `engrim consolidate --all` proposes records from them.\n")
	}
}

// offer imports what a person says yes to, and names the rest if nobody can be asked.
func (a *app) offer(cmd *cobra.Command, n *node.Node, offers []bootstrap.Offer, dryRun bool) error {
	answerable := !dryRun && (a.yes || isTerminal(a.stdin) && isTerminal(a.stderr) && !a.json)
	var taken transfer.Imported
	for i, o := range offers {
		what := fmt.Sprintf("%s in %s", english.Plural(o.Records, "decision record", ""), oneLine(o.Path))
		if o.Kind == bootstrap.Rules {
			what = "the rules in " + oneLine(o.Path)
		}
		if o.Lacking != nil {
			what += " (not loaded by " + strings.Join(o.Lacking, ", ") + ")"
		}
		if !answerable && !a.json {
			a.printf("Found %s.\n", what)
		}
		if !answerable || a.confirm("Import "+what+"?") != nil {
			continue
		}
		done, err := offers[i].Take(n)
		if err != nil {
			return err
		}
		if taken.Masked, taken.Waiting = taken.Masked+done.Masked, taken.Waiting+done.Waiting; !a.json {
			a.printf("Imported %s from %s.\n", english.Plural(done.Added, "personal record", ""), oneLine(o.Path))
			if done.Updated+done.Retired > 0 {
				a.printf("Brought %d up to date.\n", done.Updated+done.Retired)
			}
		}
		a.noteAccount(done.Account, false)
	}
	if a.noteMasked(taken.Masked); taken.Waiting > 0 {
		a.notef("%s for a person's approval: engrim inbox", english.Plural(taken.Waiting, "waits", "wait"))
	}
	if len(offers) > 0 && !answerable && !a.json {
		a.printf("To import what was found, as personal records, run: %s\n", oneLine(withYes(cmd)))
	}
	return nil
}

// withYes spells the command line that does what cmd was asked to, and answers its questions.
func withYes(cmd *cobra.Command) string {
	words := []string{cmd.CommandPath()}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		value := f.Value.String()
		if list, ok := f.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		} else {
			value = inert.Word(value)
		}
		if f.Name != "dry-run" && f.Name != "yes" {
			words = append(words, strings.TrimSuffix("--"+f.Name+"="+value, "=true"))
		}
	})
	return strings.Join(append(words, "--yes"), " ")
}
