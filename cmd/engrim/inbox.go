package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/excerpt"
	"engrim/node/record"
	"engrim/node/request"
)

func (a *app) inboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "Go through what waits for approval",
		Long:    "At a terminal, approve, edit, reject or skip each proposal in turn, and answer the agents and tools that wait\nfor permission to act. Without a terminal, list them.",
		Example: "  engrim inbox\n  engrim inbox --all --list",
	}
	list := cmd.Flags().Bool("list", false, "only list them")
	return verb(a, cmd, node.Inbox{Limit: request.Unlimited}, "", (*node.Node).Inbox, func(_ node.Inbox, w node.Waiting) error {
		n, actions, where := a.node, a.actionsHere(w), oneLine(cmp.Or(w.Project, "all"))
		ask := isTerminal(a.stdin) && isTerminal(a.stdout) && !*list && !a.yes
		switch {
		case a.json:
			return errors.Join(a.printJSON(inboxItems(actions, w.Proposals)), n.MarkShown(w.Proposals...))
		case len(actions) > 0:
			if a.printActions(n, actions, ask); w.Total == 0 {
				return nil
			}
		case w.Total == 0:
			a.printf("(nothing waits for approval · project=%s)\n", where)
			if w.Elsewhere > 0 {
				a.notef("%s in other projects; see `engrim inbox --all`", english.Plural(w.Elsewhere, "waits", "wait"))
			}
			return nil
		}
		a.printf("== %d waiting · project=%s ==\n", w.Total, where)
		if ask {
			return a.triage(n, w.Proposals)
		}
		for _, proposal := range w.Proposals {
			a.printProposal(proposal)
		}
		a.printf("%s\n", a.paint(dim, "engrim approve ID… · engrim reject ID…"))
		return n.MarkShown(w.Proposals...)
	})
}

// printProposal prints everything that approval would make true.
func (a *app) printProposal(p record.Proposal) {
	about := "new"
	if p.Current != nil {
		about = "change"
	}
	if len(p.By) > 0 {
		about += " from " + strings.Join(p.By, ", ")
	}
	a.printf("%s %s %s\n", a.paint(bold, fmt.Sprint("#", p.ID)), a.paint(cyan, "["+oneLine(p.Type)+"]"),
		a.paint(dim, oneLine(about+" · "+p.Project+" · "+p.Destination+" · version "+p.Version)))
	fields := func(o record.Object) [][2]string {
		return append([][2]string{
			{"summary", o.Summary}, {"detail", o.DetailText()}, {"type", o.Type}, {"status", strings.TrimPrefix(o.Status, record.Pending)},
			{"tags", strings.Join(o.Tags, ", ")}, {"true from", minute(o.TS)}, {"evidence", strings.Join(o.Evidence, ", ")},
		}, facts(o)...)
	}
	line := func(s style, sign, name, value string) {
		if value != "" {
			text := strings.ReplaceAll(strings.TrimRight(printable(value), "\n"), "\n", "\n"+strings.Repeat(" ", 14))
			a.printf("  %s %s\n", a.paint(s, fmt.Sprintf("%s %-9s", sign, name)), text)
		}
	}
	before := fields(*cmp.Or(p.Current, &record.Object{Type: p.Type, Project: p.Project}))
	for i, f := range fields(p.Object) {
		if f[1] != before[i][1] {
			line(red, "-", f[0], before[i][1])
			line(green, "+", f[0], f[1])
		} else if i == 0 {
			line(dim, " ", f[0], f[1])
		}
	}
	for _, old := range p.Replaces {
		line(yellow, "!", "replaces", fmt.Sprintf("#%d %s", old.ID, oneLine(excerpt.Whole(old.Summary, 1000))))
	}
	if p.Current == nil {
		line(yellow, ">", "goes to", p.Audience())
	}
}

func (a *app) holdCommand() *cobra.Command {
	return a.inProject(&cobra.Command{
		Use:   "hold [none|agents|teammates]",
		Short: "Show or choose whose writes wait for your approval",
		Long: `Show or choose whose writes to this project wait for your approval, on all your machines.

  none       only what is proposed waits (the default)
  agents     so does what an agent writes, here or as a global record, and any write made without a terminal;
             share and unshare are then for a person alone
  teammates  so does what a teammate writes from now on

A script of your own counts as you if it sets ENGRIM_ORIGIN_AGENT=user.`,
		Example:   "  engrim hold agents",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: record.Holds(),
	}, func(n *node.Node, p node.Project, args []string) error {
		hold, err := n.Hold(p, args...)
		return a.say(err, "hold: %s · project=%s\n", hold, oneLine(p.Name))
	})
}
