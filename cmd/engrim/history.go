package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/record"
	"engrim/node/request"
)

func writtenBy(author, device string) string {
	return oneLine(author + " on " + cmp.Or(device, "this machine"))
}

func (a *app) historyCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "history ID", Short: "Show every version of a record", Example: "  engrim history 12", Args: cobra.ExactArgs(1)}
	defer func() { _ = cmd.Flags().MarkHidden("history") }()
	return verb(a, cmd, node.Show{History: true}, "id", (*node.Node).Show, func(_ node.Show, d node.Dossier) error {
		if a.json {
			return a.printJSON(d.History)
		}
		a.printVersions(d.History)
		return nil
	})
}

func (a *app) printVersions(versions []record.Version) {
	for _, v := range versions {
		what := "changed " + strings.Join(v.Changed, ", ")
		if slices.Contains(v.Changed, "project") {
			what = "created"
		} else if len(v.Changed) == 0 {
			what = "reviewed a conflict"
		}
		if v.Held != "" {
			what += a.paint(yellow, " ("+v.Held+")")
		}
		if v.Lost {
			what += a.paint(yellow, " (lost to a change made elsewhere at the same time)")
		}
		a.printf("%s %s  %s  %s\n", a.paint(bold, v.Op[:8]), minute(v.TS), writtenBy(v.Author, v.Device), what)
		a.printf("  [%s] %s\n", oneLine(v.Type+"/"+v.Status), oneLine(v.Summary))
		if slices.Contains(v.Changed, "reason") && v.Reason != "" {
			a.printf("  because: %s\n", oneLine(v.Reason))
		}
		if slices.Contains(v.Changed, "tags") {
			a.printf("  (%s)\n", oneLine(strings.Join(v.Tags, ", ")))
		}
		if slices.Contains(v.Changed, "detail") {
			a.printf("%s\n", indent(v.Detail))
		}
	}
}

func (a *app) conflictsCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:     "conflicts",
		Short:   "List records that were changed in two places at once",
		Long:    "List the records that were changed in two places at once and not resolved, in every project unless -p names one.",
		Example: "  engrim conflicts",
	}, node.Conflicts{Everywhere: node.Everywhere{Unless: true}, Limit: request.Unlimited}, "", (*node.Node).Conflicts, a.printConflicts)
}

func (a *app) printConflicts(_ node.Conflicts, d node.Disputes) error {
	if a.json {
		return a.printJSON(d.Conflicts)
	}
	if len(d.Conflicts) == 0 {
		a.printf("(no conflicts)\n")
	}
	for _, c := range d.Conflicts {
		a.printf("#%d [%s] %s\n", c.ID, oneLine(c.Type+"/"+c.Status), oneLine(c.Summary))
		for _, s := range c.Successors {
			a.printf("  superseded by #%d [%s] %s\n", s.ID, oneLine(s.Status), oneLine(s.Summary))
		}
		if !slices.ContainsFunc(c.Sides, func(s node.Side) bool { return s.InUse }) {
			a.printf("  as it stands, it mixes these versions:\n")
		}
		for _, s := range c.Sides {
			if s.InUse {
				continue
			}
			for _, f := range s.Fields {
				fate := "had"
				if f.InUse {
					fate = "kept"
				} else if slices.ContainsFunc(c.Losers, func(l node.Loser) bool { return l.Field == f.Field && l.Value == f.Value }) {
					fate = a.paint(yellow, "lost")
				}
				a.printf("  %s %s, by %s at %s: %s\n", fate, f.Field, writtenBy(s.Author, s.Device), minute(s.TS), gist(f.Text, 400))
			}
			a.printf("    take it instead: engrim resolve %d --take %s\n", c.ID, s.Op[:8])
		}
		a.printf("  keep it as it is: engrim resolve %d\n", c.ID)
	}
	return nil
}

func (a *app) resolveCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:     "resolve ID",
		Short:   "End a record's conflict",
		Example: "  engrim resolve 12                    keep what won\n  engrim resolve 12 --take 9f3a61c0    bring back a version from its history",
		Args:    cobra.ExactArgs(1),
	}, node.Resolve{}, "id", (*node.Node).Resolve, printChanged[node.Resolve](a))
}
