package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/hosts/hook"
	"engrim/node"
	"engrim/node/journal"
)

func (a *app) pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune [ID...]",
		Short: "Delete turns from the log of conversations",
		Long: `Delete turns from the log of conversations. Records are never pruned. A small store gives the space back,
and a large one uses it for what is logged next.
Turns that you name by ID, and a conversation, go for good, with the proposals made from them:
no hook or bootstrap logs them again. "engrim logs --ids" shows the ids.`,
		Args:    cobra.ArbitraryArgs,
		Example: "  engrim prune 3fa91c20b7e4\n  engrim prune --session 4da7a118-86bf-40c5-87ed-1b6266796405\n  engrim prune --keep-days 30\n  engrim prune --all --keep-days 90 --dry-run\n  engrim prune --quoting c41e07b2",
	}
	f := cmd.Flags()
	days := f.Int("keep-days", 0, "keep the turns of the last `N` days (default $ENGRIM_PRUNE_KEEP_DAYS)")
	all := f.Bool("all", false, "in every project; by itself, every turn")
	vacuum := f.Bool("vacuum", false, "give free space back even if the store is large; by itself, only that")
	quoting := f.String("quoting", "", "by itself: the turns of any project that quote the forgotten record with this `ID`")
	session := f.String("session", "", "the conversation with this `id`, for good")
	dryRun := f.Bool("dry-run", false, "only count them")
	for _, other := range []string{"keep-days", "all", "session"} {
		cmd.MarkFlagsMutuallyExclusive("quoting", other)
	}
	cmd.MarkFlagsMutuallyExclusive("session", "keep-days")
	return a.inProject(cmd, func(n *node.Node, p node.Project, ids []string) (err error) {
		byAge, byRecord, everywhere := f.Changed("keep-days"), f.Changed("quoting"), *all || a.projectName == "all"
		if len(ids) > 0 && (byAge || byRecord) {
			return usage("give either the ids of turns, or --keep-days, or --quoting")
		} else if len(ids) > 0 || f.Changed("session") {
			return a.deleteForGood(n, p, journal.Delete{Events: ids, Session: *session, Everywhere: everywhere, DryRun: *dryRun})
		}
		if !byAge && !byRecord && !*all && !*vacuum {
			env := os.Getenv("ENGRIM_PRUNE_KEEP_DAYS")
			if *days, err = strconv.Atoi(strings.TrimSpace(env)); err != nil {
				return fmt.Errorf("say what to delete: --keep-days N, --session ID, the ids of turns, or --all (ENGRIM_PRUNE_KEEP_DAYS is %s)", cmp.Or(env, "not set"))
			}
			byAge = true
		}
		if *days < 0 {
			return errors.New("--keep-days cannot be negative")
		}
		count := 0
		filter := journal.Filter{Projects: namesOrAll(p, everywhere), AnyKind: true, NoCommits: true}
		if byAge {
			filter.Before = time.Now().AddDate(0, 0, -min(*days, 1e6)).UnixMicro()
		}
		if byRecord {
			if filter, err = n.Echoing(*quoting); err != nil {
				return err
			}
			everywhere = true
		}
		if byAge || byRecord || *all {
			if count, err = n.Journal.Prune(filter, *dryRun); err != nil {
				return err
			}
		}
		a.printf("%s %s · project=%s\n", did(*dryRun, "pruned", "prune"), english.Plural(count, "logged event", ""), projectLabel(p, everywhere))
		if *dryRun {
			return nil
		}
		shrunk, err := n.Vacuum(*vacuum)
		if !shrunk && count > 0 && err == nil {
			a.notef("the store will use the free space again; `engrim prune --vacuum` gives it back, and other writers wait meanwhile")
		}
		return err
	})
}

// deleteForGood is `prune` of single turns, or of a conversation.
func (a *app) deleteForGood(n *node.Node, p node.Project, req journal.Delete) error {
	a.flushQueue(n) // or some of it would wait in a file
	done, err := n.Journal.Delete(p, req)
	if err != nil {
		return err
	}
	a.printf("%s %s and %s for good\n", did(req.DryRun, "deleted", "delete"), english.Plural(done.Events, "logged event", ""), english.Plural(done.Proposals, "proposal", ""))
	for _, id := range done.Citing {
		a.notef("record #%d was made from that and stays; `engrim forget %d` erases it", id, id)
	}
	if done.Unscrubbed {
		a.notef("another process is reading the store, so the text leaves the file with the next write")
	}
	if !req.DryRun {
		a.notef("the agent's own transcript and your backups still have the text")
	}
	return nil
}

// flushQueue does what the hooks have queued. What fails stays queued, and doctor shows it.
func (a *app) flushQueue(n *node.Node) { _, _ = (&hook.Driver{Config: n.Config()}).Flush(n) }
