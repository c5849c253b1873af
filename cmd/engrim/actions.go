package main

import (
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/hosts/delegate/approval"
	"engrim/node"
	"engrim/node/record"
)

// inboxItems is the inbox in JSON: the proposals, and then the held actions, which have a "kind".
func inboxItems(actions []node.Action, proposals []record.Proposal) []any {
	items := []any{}
	for _, p := range proposals {
		items = append(items, p)
	}
	for _, action := range actions {
		action.Expires = action.Expires.Truncate(time.Second)
		items = append(items, struct {
			Kind string `json:"kind"`
			UID  string `json:"uid"`
			node.Action
		}{"action", action.ID, action})
	}
	return items
}

// actionsHere returns the actions that wait in the inbox's project, and says how many others do.
func (a *app) actionsHere(w node.Waiting) []node.Action {
	here := slices.DeleteFunc(slices.Clone(w.Actions), func(x node.Action) bool { return w.Names != nil && !slices.Contains(w.Names, x.Project) })
	if len(here) < len(w.Actions) {
		a.notef("%s held in other projects; see `engrim inbox --all`", english.Plural(len(w.Actions)-len(here), "action is", "actions are"))
	}
	return here
}

// printActions prints the held actions, and asks about each if ask is set.
func (a *app) printActions(n *node.Node, actions []node.Action, ask bool) {
	for _, action := range actions {
		a.printf("%s %s %s\n", a.paint(bold, action.ID), approval.Visible(action.Summary),
			a.paint(dim, oneLine("· "+action.Source+" · "+action.Project+" · denied in "+time.Until(action.Expires).Round(time.Second).String())))
		for line := range strings.Lines(action.Detail) {
			a.printf("  | %s\n", approval.Visible(strings.TrimSuffix(line, "\n")))
		}
		if !ask {
			a.printf("%s\n", a.paint(dim, "engrim approve "+action.ID+" · engrim reject "+action.ID))
		} else if err := a.answerActions(n, []string{action.ID}, a.confirm("Allow it, this once?") == nil); err != nil {
			a.notef("%v", err)
		}
	}
}

func (a *app) answerActions(n *node.Node, ids []string, allow bool) error {
	answered, err := n.AnswerActions(ids, allow)
	if err != nil {
		return err
	} else if a.json {
		return a.printJSON(inboxItems(answered, nil))
	}
	for _, action := range answered {
		a.printf("%s %s %s\n", map[bool]string{true: node.Allowed, false: node.Denied}[allow], action.ID, approval.Visible(action.Summary))
	}
	return nil
}
