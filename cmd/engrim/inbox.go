package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/store"
)

func (a *app) inboxCommands() []*cobra.Command {
	return []*cobra.Command{a.proposeCommand(), a.inboxCommand(), a.approveCommand(), a.rejectCommand(), a.holdCommand()}
}

func (a *app) proposeCommand() *cobra.Command {
	return a.draftCommand(&cobra.Command{
		Use:     "propose -t TYPE -s SUMMARY",
		Short:   "Suggest a record, for a person to approve",
		Long:    "Suggest a record. It syncs, but no agent is told of it and it replaces nothing until it is approved.",
		Example: `  engrim propose -t decision -s "Retry with exponential backoff" --topic retries`,
	}, true)
}

func (a *app) inboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "Go through what waits for approval",
		Long:    "At a terminal, accept, edit, reject or skip each proposal in turn. Elsewhere, list them.",
		Example: "  engrim inbox\n  engrim inbox --all --list",
	}
	all := cmd.Flags().Bool("all", false, "of every project")
	list := cmd.Flags().Bool("list", false, "only list them")
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, p node.Project, _ []string) error {
		names := n.Scope(p)
		if *all {
			names = nil
		}
		inbox, _, err := n.Inbox(names, -1)
		actions, problem := n.Actions()
		ask := isTerminal(a.stdin) && isTerminal(a.stdout) && !*list && !a.yes
		switch err = cmp.Or(err, problem); {
		case err != nil:
			return err
		case a.json:
			return errors.Join(a.printJSON(inboxItems(actions, inbox)), n.MarkShown(inbox...))
		case len(actions) > 0:
			if a.reviewActions(n, actions, ask); len(inbox) == 0 {
				return nil
			}
		case len(inbox) == 0:
			a.printf("(nothing waits for approval · project=%s)\n", projectLabel(p, *all))
			if elsewhere, _ := n.Store().CountWaiting(nil); elsewhere > 0 {
				a.notef("%d wait in other projects; see `engrim inbox --all`", elsewhere)
			}
			return nil
		}
		a.printf("== %d waiting · project=%s ==\n", len(inbox), projectLabel(p, *all))
		if ask {
			return a.triage(n, inbox)
		}
		for _, proposal := range inbox {
			a.printProposal(proposal)
		}
		a.printf("%s\n", a.paint(dim, "engrim approve ID… · engrim reject ID…"))
		return n.MarkShown(inbox...)
	})
}

// printProposal prints everything that approval would make true.
func (a *app) printProposal(p node.Proposal) {
	about := "new"
	if p.Current != nil {
		about = "change"
	}
	if len(p.By) > 0 {
		about += " from " + strings.Join(p.By, ", ")
	}
	a.printf("%s %s %s\n", a.paint(bold, fmt.Sprint("#", p.ID)), a.paint(cyan, "["+oneLine(p.Type)+"]"),
		a.paint(dim, oneLine(about+" · "+p.Project+" · "+p.Space+" · version "+p.Version)))
	fields := func(o node.Object) [][2]string {
		list := func(text string) string { return strings.TrimPrefix(text, "[]") }
		return [][2]string{
			{"summary", o.Summary}, {"detail", *cmp.Or(o.Detail, new(string))}, {"type", o.Type}, {"project", o.Project},
			{"status", strings.TrimPrefix(o.Status, store.Pending)}, {"reason", o.Reason}, {"topic", o.Topic}, {"tags", list(o.Tags)},
			{"links", list(o.Links)}, {"true from", minute(o.TS)}, {"expires", minute(o.Expires)}, {"pinned", map[bool]string{true: "yes"}[o.Pinned]},
			{"source", *cmp.Or(o.Source, new(string))}, {"evidence", strings.Join(o.Evidence, ", ")},
		}
	}
	line := func(s style, sign, name, value string) {
		if value != "" {
			text := strings.ReplaceAll(strings.TrimRight(printable(value), "\n"), "\n", "\n"+strings.Repeat(" ", 14))
			a.printf("  %s %s\n", a.paint(s, fmt.Sprintf("%s %-9s", sign, name)), text)
		}
	}
	before := fields(*cmp.Or(p.Current, &node.Object{Type: p.Type, Project: p.Project}))
	for i, f := range fields(p.Object) {
		if f[1] != before[i][1] {
			line(red, "-", f[0], before[i][1])
			line(green, "+", f[0], f[1])
		} else if i == 0 {
			line(dim, " ", f[0], f[1])
		}
	}
	for _, old := range p.Replaces {
		line(yellow, "!", "replaces", fmt.Sprintf("#%d %s", old.ID, clip(old.Summary, 200)))
	}
}

func (a *app) approveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve ID…",
		Short: "Let proposals take effect, or a held action go ahead",
		Long: "Approve proposals as you were last shown them on this machine. One that has changed since is refused.\n" +
			"ID@VERSION names the text to approve, by the version that inbox prints.",
		Example: "  engrim approve 12 13\n  engrim approve 12@5d41402abc4b2a76",
		Args:    cobra.MinimumNArgs(1),
	}
	return a.verdictCommand(cmd, func(n *node.Node, p node.Proposal, version string) (node.Written, error) {
		shown, err := n.Shown(p)
		if err != nil {
			return node.Written{}, err
		}
		switch {
		case version != "":
		case shown != p.Version && isTerminal(a.stdin) && !a.yes:
			a.printProposal(p)
			if err := a.confirm("Approve this?"); err != nil {
				return node.Written{}, err
			}
			version = p.Version
		default:
			version = cmp.Or(shown, p.Version)
		}
		return n.Approve(fmt.Sprint(p.ID), version, nil)
	}, "approved")
}

func (a *app) rejectCommand() *cobra.Command {
	return a.verdictCommand(&cobra.Command{
		Use:   "reject ID…",
		Short: "Turn proposals or a held action down",
		Long: "Turn proposals down. They stay in the history and no agent is told of them.\n" +
			"To tell agents not to try something, use `engrim add -t rejected`.",
		Example: "  engrim reject 12 13",
		Args:    cobra.MinimumNArgs(1),
	}, func(n *node.Node, p node.Proposal, version string) (node.Written, error) {
		return n.Reject(fmt.Sprint(p.ID), version)
	}, "rejected")
}

// verdictCommand makes cmd pass each proposal that it names to decide, once all are known to exist.
func (a *app) verdictCommand(cmd *cobra.Command, decide func(n *node.Node, p node.Proposal, version string) (node.Written, error), verb string) *cobra.Command {
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, _ node.Project, args []string) error {
		if slices.ContainsFunc(args, node.IsAction) {
			if slices.ContainsFunc(args, func(id string) bool { return !node.IsAction(id) }) {
				return usage("answer actions and proposals in separate commands")
			}
			return a.answerActions(n, args, cmd.Name() == "approve")
		}
		var proposals []node.Proposal
		versions := map[int64]string{}
		for _, arg := range args {
			id, version, _ := strings.Cut(arg, "@")
			p, err := n.Proposal(id)
			if err != nil {
				return err
			}
			if _, again := versions[p.ID]; !again {
				proposals, versions[p.ID] = append(proposals, p), version
			}
		}
		var decided []store.Record
		for _, p := range proposals {
			w, err := decide(n, p, versions[p.ID])
			if err != nil {
				return err
			}
			if decided = append(decided, w.Record); !a.json {
				a.printVerdict(verb, p, w.Record)
			}
		}
		if a.json {
			return a.printObjects(decided)
		}
		return nil
	})
}

func (a *app) printVerdict(verb string, p node.Proposal, r store.Record) {
	if p.Current != nil {
		verb += " the change to"
	}
	a.printf("%s #%d [%s] %s\n", verb, r.ID, oneLine(r.Type+"/"+r.Status), oneLine(r.Summary))
}

func (a *app) holdCommand() *cobra.Command {
	return a.inProject(&cobra.Command{
		Use:   "hold [none|agents|teammates]",
		Short: "Show or choose whose writes wait for your approval",
		Long: `Show or choose whose writes to this project wait for your approval, on all your machines.

  none       only what is proposed waits (the default)
  agents     so does what an agent adds or edits, and any add or edit made without a terminal
  teammates  so does what a teammate writes from now on`,
		Example:   "  engrim hold agents",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: node.Holds(),
	}, func(n *node.Node, p node.Project, args []string) error {
		if len(args) > 0 {
			if err := n.SetHold(p, args[0]); err != nil {
				return err
			}
		}
		hold, err := n.Hold(p)
		if err == nil {
			a.printf("hold: %s · project=%s\n", hold, oneLine(p.Name))
		}
		return err
	})
}
