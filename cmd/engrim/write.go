package main

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/record"
	"engrim/node/request"
)

func (a *app) noteChanged(w node.Written) {
	if a.noteMasked(w.Masked); w.Record.Pending {
		a.notef("a change to #%d waits for a person's approval: engrim inbox", w.Record.ID)
	}
}

// printChanged prints a record after an edit.
func printChanged[Req any](a *app) func(Req, node.Written) error {
	return func(_ Req, w node.Written) error {
		r, moved := w.Record, w.Moved
		a.noteChanged(w)
		if moved != nil && moved.Private && moved.Team != "" {
			a.notef("the members of %s, and their agents, may have read it. Their machines erase it at their next sync and say that you forgot it; "+
				"for 14 days any of them can restore it from the bin, and their exports and backups keep it", oneLine(moved.Team))
		}
		switch {
		case a.json:
			return a.printJSON(r)
		case moved == nil || r.Pending:
			a.printRecord(r, false)
		case moved.Private:
			a.printf("#%d is private; `engrim share %[1]d` gives it to the project's team.\n", r.ID)
		case moved.Team == "":
			a.printf("#%d is not private. It stays personal, since its project goes to no team.\n", r.ID)
		default:
			a.printf("#%d is shared with team %s, as %s; `engrim unshare %[1]d` takes it back.\n", r.ID, oneLine(moved.Team), r.Short())
		}
		return nil
	}
}

func (a *app) editCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:     "edit ID",
		Short:   "Change some fields of a record",
		Long:    "Change the given fields of a record and leave the others. Earlier versions stay in its history.\nWith no other flag, --private does what `engrim unshare` does, and --private=false what `engrim share` does.",
		Example: "  engrim edit 12 -s \"Orders live in Postgres 17\"\n  engrim edit c41e07b2 --tags db,orders --pin=false",
		Args:    cobra.ExactArgs(1),
	}, node.Edit{}, "id", (*node.Node).Edit, printChanged[node.Edit](a))
}

func (a *app) supersedeCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:     "supersede --id ID",
		Short:   "Mark a record as no longer true, or as done",
		Example: "  engrim supersede --id 12\n  engrim supersede --id 12 --status active    bring it back",
		Args:    cobra.MaximumNArgs(1),
	}, node.Supersede{Status: record.Superseded}, "id", (*node.Node).Supersede, func(req node.Supersede, w node.Written) error {
		if a.json || w.Record.Pending && !strings.EqualFold(w.Record.Status, req.Status) {
			return printChanged[node.Supersede](a)(req, w)
		}
		a.printf("updated 1 record: #%d -> %s\n", w.Record.ID, w.Record.Status)
		return nil
	})
}

func (a *app) archiveCommand() *cobra.Command {
	return verbOnMany(a, &cobra.Command{
		Use:     "archive ID… --reason TEXT",
		Short:   "Take records out of use, and say why",
		Long:    "Take records out of use. Each keeps its history and the reason; `supersede --id ID --status active` brings it back.",
		Example: `  engrim archive 12 13 --reason "The billing service was shut down"`,
	}, func(n *node.Node, ids []request.ID, req node.Archive) ([]node.Written, error) {
		return n.ArchiveAll(ids, req.Reason, req.Writing)
	}, func(all []node.Written, many bool) error {
		var records []record.Object
		for _, w := range all {
			if records = append(records, w.Record); many && a.json {
				a.noteChanged(w)
			} else if err := printChanged[node.Archive](a)(node.Archive{}, w); err != nil {
				return err
			}
		}
		if many && a.json {
			return a.printJSON(records)
		}
		return nil
	})
}

func (a *app) shareCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:     "share ID",
		Short:   "Give one personal or private record to its project's team",
		Long:    "Give a record to the team that its project is shared with, after a preview. The team gets the current text,\nwithout the history or the evidence. `engrim team share TEAM` shares a project.",
		Example: "  engrim share 12",
		Args:    cobra.ExactArgs(1),
	}, node.Share{}, "id", (*node.Node).Share, printChanged[node.Share](a))
}

func (a *app) unshareCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:     "unshare ID",
		Short:   "Make a record private, taking it back from its team",
		Long:    "Make a record that you added private. A team's machines erase it when they next sync, but its members may\nhave read it. `engrim team unshare TEAM` stops sharing a project.",
		Example: "  engrim unshare 12",
		Args:    cobra.ExactArgs(1),
	}, node.Unshare{}, "id", (*node.Node).Unshare, printChanged[node.Unshare](a))
}

func (a *app) retireCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "retire", Short: "Mark the records tagged resume-pointer, which say where to go on, as done", Example: "  engrim retire --dry-run"}
	return verb(a, cmd, node.Retire{}, "", (*node.Node).Retire, func(_ node.Retire, done node.Retired) error {
		for _, id := range done.Waiting {
			a.notef("retiring #%d waits for a person's approval: engrim inbox", id)
		}
		if a.json {
			return a.printJSON(done)
		}
		a.printf("%s %s · project=%s\n", did(done.DryRun, "retired", "retire"), english.Plural(done.Retired, "resume pointer", ""), oneLine(*cmp.Or(done.Project, new("all"))))
		for _, r := range done.Pointers {
			a.printRecord(r, false)
		}
		return nil
	})
}
