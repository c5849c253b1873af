package main

import (
	"cmp"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/record"
	"engrim/node/request"
)

func (a *app) approveCommand() *cobra.Command {
	return verdictCommand(a, &cobra.Command{
		Use:   "approve ID…",
		Short: "Approve proposals, or let an action that waits go ahead",
		Long: "Approve proposals as you were last shown them on this machine. One that has changed since is refused.\n" +
			"ID@VERSION names the text to approve, by the version that inbox prints.",
		Example: "  engrim approve 12 13\n  engrim approve 12@5d41402abc4b2a76",
	}, node.Approve{AsShown: true}, (*node.Node).ApproveAll, "approved")
}

func (a *app) rejectCommand() *cobra.Command {
	return verdictCommand(a, &cobra.Command{
		Use:   "reject ID…",
		Short: "Reject proposals, or an action that waits",
		Long: "Turn proposals down. They stay in the history and no agent is told of them.\n" +
			"To tell agents not to try something, use `engrim add -t rejected`.",
		Example: "  engrim reject 12 13",
	}, node.Reject{}, func(n *node.Node, reqs []node.Reject) (done []node.Written, _ error) {
		for _, req := range reqs {
			w, err := n.Reject(req)
			if err != nil {
				return done, err
			}
			done = append(done, w)
		}
		return done, nil
	}, "rejected")
}

// verdictCommand makes cmd pass the proposals that it names to decide, once all are known to exist.
// One that no longer waits fails the command, but not the others.
func verdictCommand[Req any](a *app, cmd *cobra.Command, defaults Req, decide func(*node.Node, []Req) ([]node.Written, error), did string) *cobra.Command {
	read := requestFlags(a, cmd, defaults, "id")
	cmd.Args = cobra.MinimumNArgs(1)
	return a.onNode(cmd, func(n *node.Node, args []string) error {
		if slices.ContainsFunc(args, node.IsAction) {
			if slices.ContainsFunc(args, func(id string) bool { return !node.IsAction(id) }) {
				return usage("answer actions and proposals in separate commands")
			}
			return a.answerActions(n, args, cmd.Name() == "approve")
		}
		var proposals []record.Proposal
		var requests []Req
		var settled error
		seen := map[int64]bool{}
		for _, id := range args {
			req, err1 := read(id)
			p, _, err2 := n.Proposal(node.Reject{One: node.One{ID: request.ID(id)}})
			if err := cmp.Or(err1, err2); errors.Is(err, record.ErrNotWaiting) { // a run that was cut off leaves such
				settled = cmp.Or(settled, err)
			} else if err != nil {
				return err
			} else if !seen[p.ID] {
				proposals, requests, seen[p.ID] = append(proposals, p), append(requests, req), true
			}
		}
		var decided []record.Object
		done, err := decide(n, requests)
		for i, w := range done {
			if decided = append(decided, w.Record); !a.json {
				a.printVerdict(did, proposals[i], w)
			}
		}
		if a.json && (err != nil || len(decided) > 0) {
			err = a.sayJSON(err, decided)
		}
		return cmp.Or(err, settled)
	})
}

func (a *app) printVerdict(did string, p record.Proposal, w node.Written) {
	r := w.Record
	if a.noteMasked(w.Masked); p.Current != nil {
		did += " the change to"
	}
	a.printf("%s #%d [%s] %s\n", did, r.ID, oneLine(r.Type+"/"+r.Status), oneLine(r.Summary))
	if p.Shares && r.InTeam {
		a.printf("  shared with team %s; `engrim unshare %d` takes it back\n", oneLine(r.Space), r.ID)
	}
}
