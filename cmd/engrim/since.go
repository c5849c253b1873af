package main

import (
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/brief"
	"engrim/node/record"
	"engrim/node/request"
)

func (a *app) sinceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "since [WHEN]",
		Short:   "List what changed since a time",
		Long:    "List what was added, edited and retired since a time in your zone, by when it was recorded, and\nwhat was forgotten elsewhere. Without a time, since the last conversation. --json lists all, unless -k is given.",
		Example: "  engrim since yesterday\n  engrim since monday 9am\n  engrim since 3 days ago\n  engrim since 2026-03-04 --json",
		Args:    cobra.ArbitraryArgs,
	}
	return verb(a, cmd, node.Since{Limit: 100}, "when", func(n *node.Node, req node.Since) (node.Changes, error) {
		if a.json && !cmd.Flags().Changed("limit") {
			req.Limit = request.Unlimited
		}
		return n.Since(req)
	}, a.printSince)
}

func (a *app) printSince(_ node.Since, c node.Changes) error {
	if a.json {
		return a.printJSON(c.Changes)
	}
	from := c.Since.Format("Mon 2006-01-02 15:04 MST")
	if c.Since.Unix() == 0 {
		from = "the beginning"
	}
	if len(c.Changes) == 0 && !c.More {
		a.printf("(nothing changed since %s · project=%s)\n", from, oneLine(c.Project))
		return nil
	}
	a.printf("== %s since %s · project=%s ==\n", english.Plural(len(c.Changes), "change", ""), from, oneLine(c.Project))
	for _, d := range c.Changes {
		a.printChange(d)
	}
	if c.More {
		a.printf("(there are more; raise -k)\n")
	}
	return nil
}

func (a *app) printChange(d node.Change) {
	colour := yellow
	if d.Change == brief.Added || d.Change == brief.Reinstated {
		colour = green
	} else if d.Status != record.Active {
		colour = red
	}
	line := oneLine(d.Summary)
	if !d.Mine {
		line += oneLine("  · " + d.Author + " in team " + d.Space)
	}
	if d.Change == brief.Erased {
		if line = oneLine(d.Short() + " by " + d.ForgottenBy + " · " + d.Space); d.Restore != "" {
			line += " · `" + d.Restore + "` brings it back"
		}
	}
	kind := clip(d.Change, 10)
	a.printf("%s %s #%d [%s] %s\n", a.paint(dim, clock(d.ChangedAt)),
		a.paint(colour, kind+strings.Repeat(" ", max(0, 10-len(kind)))), d.ID, oneLine(d.Type), line)
	for _, note := range [][2]string{{"was: ", d.Was}, {"reason: ", d.Reason}} {
		if note[1] != "" {
			a.printf("%s\n", a.paint(dim, strings.Repeat(" ", 28)+note[0]+gist(note[1], 200)))
		}
	}
}

func (a *app) resumeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "resume", Aliases: []string{"left-off"}, Short: "Show where the work stopped", Example: "  engrim resume"}
	return verb(a, cmd, node.Resume{}, "", (*node.Node).Resume, func(_ node.Resume, b node.Bookmark) error {
		if a.json {
			return a.printJSON(b)
		}
		if b.Pointer != nil {
			a.printf("== resume here ==\n")
			a.printRecord(*b.Pointer, true)
		} else if len(b.Loops)+len(b.Latest)+len(b.LastSaid)+b.Waiting == 0 && b.Handover == nil {
			a.printf("(no open work for project=%s)\n", oneLine(b.Project))
		}
		if b.Handover != nil {
			a.printf("%s\n", b.Handover.Text)
			b.LastSaid = nil
		}
		for i, records := range [][]record.Object{b.Loops, b.Latest} {
			if len(records) > 0 {
				a.printf("== %s ==\n", []string{"open loops", "latest decisions and state"}[i])
			}
			for _, r := range records {
				a.printRecord(r, false)
			}
		}
		if len(b.LastSaid) > 0 {
			a.printf("== last said ==\n")
		}
		for _, t := range b.LastSaid {
			a.printTurn(t.TS, t.Role, gist(t.Text, 300))
		}
		if b.Waiting > 0 {
			a.printf("%s for approval: engrim inbox\n", english.Plural(b.Waiting, "waits", "wait"))
		}
		return nil
	})
}
