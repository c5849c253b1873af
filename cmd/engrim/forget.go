package main

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/crdt"
	"engrim/node"
	"engrim/node/bin"
	"engrim/node/record"
	"engrim/node/request"
)

func (a *app) forgetCommand() *cobra.Command {
	return verbOnMany(a, &cobra.Command{
		Use:     "forget ID…",
		Short:   "Erase records, on every machine",
		Long:    "Erase records and their history, here and on every machine that has them. Each keeps them encrypted in its\nbin for 14 days. For a record that is merely out of date, use supersede.",
		Example: "  engrim forget 12\n  engrim forget 12 13 c41e07b2",
	}, func(n *node.Node, ids []request.ID, req node.Forget) ([]node.Forgotten, error) {
		return n.ForgetAll(ids, req)
	}, a.printForgotten)
}

func (a *app) printForgotten(all []node.Forgotten, many bool) error {
	defer func() {
		if all[0].Unscrubbed {
			a.notef("another program is reading the store, so the text stays in its files until the next write")
		}
		if all[0].Proxied {
			a.notef("the proxy keeps what it gave to conversations, encrypted, for 30 days; `engrim purge` erases that too")
		}
		for _, f := range all {
			a.noteLeftBehind(f, many)
		}
	}()
	if a.json && many {
		return a.printJSON(all)
	} else if a.json {
		return a.printJSON(all[0])
	}
	for _, f := range all {
		a.printf("forgot #%d (%s)\n", f.ID, crdt.Short(f.UID))
		for _, o := range f.Originals {
			a.printf("forgot #%d (%s), the personal record that it was copied from\n", o.ID, crdt.Short(o.UID))
		}
	}
	switch {
	case slices.ContainsFunc(all, func(f node.Forgotten) bool { return !f.Binned }):
		a.notef("it is not in the bin, since this machine's key cannot be read; `engrim doctor` says why")
	case many:
		a.printf("They stay encrypted in the bin for %d days: `engrim bin restore ID` brings one back, and `engrim purge` empties the bin.\n", bin.Days)
	default:
		a.printf("It stays encrypted in the bin for %d days: `engrim bin restore %s` brings it back, and `engrim purge` empties the bin.\n", bin.Days, crdt.Short(all[0].UID))
	}
	return nil
}

func (a *app) noteLeftBehind(f node.Forgotten, many bool) {
	notef := a.notef
	if many {
		notef = func(format string, args ...any) { a.notef("#%d: %s", f.ID, fmt.Sprintf(format, args...)) }
	}
	if f.Events > 0 {
		notef("%s it; `engrim prune --quoting %s` deletes %s", english.Plural(f.Events, "logged turn quotes", "logged turns quote"), crdt.Short(f.UID), english.PluralWord(f.Events, "that turn", "them"))
	}
	for _, c := range f.Copies {
		notef("#%d in %s may hold the same text, as sharing with a team makes a copy; `engrim forget %[1]d` erases that too", c.ID, c.Space)
	}
	for _, file := range f.Exports {
		notef("the exported file %s still holds it; delete that file, or run `engrim export --markdown` on its folder again", file)
	}
	for _, backup := range f.Backups {
		notef("the backup %s still holds it; delete that file when you no longer need it", backup)
	}
	for _, r := range f.Relays {
		notef("the relay %s may still hold it, encrypted, from before the keys were replaced; once every machine has synced, run `engrim relay evict %s` there", r.Relay, r.Space)
	}
}

func (a *app) binCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "bin",
		Short:   "List what was forgotten in the last 14 days",
		Long:    "List the records that were forgotten in the last 14 days and can be restored, in every project unless -p names one.",
		Example: "  engrim bin\n  engrim bin restore c41e07b2",
	}
	cmd.AddCommand(verb(a, &cobra.Command{
		Use:     "restore ID",
		Short:   "Bring a forgotten record back",
		Long:    "Write a forgotten record anew, as it last stood, and in its team if it was in one. ID is the number or the uid that it had.",
		Example: "  engrim bin restore c41e07b2",
		Args:    cobra.ExactArgs(1),
	}, node.Restore{}, "id", (*node.Node).Restore, a.printRestored))
	return verb(a, cmd, node.Bin{Everywhere: node.Everywhere{Unless: true}}, "", (*node.Node).Bin, a.printBin)
}

func (a *app) printRestored(_ node.Restore, w node.Written) error {
	r := w.Record
	if a.noteMasked(w.Masked); r.Status == record.Pending {
		a.notef("#%d waits for a person's approval: engrim inbox", r.ID)
	}
	if a.json {
		return a.printJSON(r)
	}
	a.printf("restored as #%d (%s)\n", r.ID, r.Short())
	a.printRecord(r, false)
	return nil
}

func (a *app) printBin(_ node.Bin, b node.Binned) error {
	if a.json {
		return a.printJSON(b.Records)
	}
	for _, item := range b.Records {
		a.printf("%s [%s] %s\n", crdt.Short(item.UID), oneLine(item.Type), clip(item.Summary, 200))
		a.printf("         %s\n", a.paint(dim, oneLine("forgotten "+clock(item.ForgottenAt)+" by "+item.Who+" · "+item.Space+" · project="+item.Project)))
	}
	if len(b.Records) == 0 {
		a.printf("(the bin is empty)\n")
	} else {
		a.printf("`engrim bin restore ID` brings one back; `engrim purge` empties the bin.\n")
	}
	return nil
}
