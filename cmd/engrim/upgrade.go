package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/hosts/bootstrap"
	"engrim/hosts/hook"
	"engrim/hosts/ingest"
	"engrim/hosts/setup"
	"engrim/node"
	"engrim/node/record"
	"engrim/node/service"
	"engrim/node/transfer"
)

func (a *app) upgradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade",
		Short: "Bring the store, the agents and the node up to this version",
		Long: `Run this once you have installed a new version. It replaces the node that syncs in the background, migrates the store,
rewrites what an earlier engrim put into the agents' settings, and fetches the encoder. After a migration it also corrects the
log and the records from documents, and syncs once. Agents that were never wired are left alone, and each of their files is backed up first.
What needs your decision is named at the end. Running it again changes nothing.`,
		Example: "  engrim upgrade --plan\n  engrim upgrade",
	}
	plan := cmd.Flags().Bool("plan", false, "only show what would change")
	aliasFlag(cmd, "dry-run", "plan")
	return a.onHosts(cmd, new(setup.Options), func(m *setup.Machine, cfg node.Config) error {
		return (&upgrade{app: a, cfg: cfg, plan: *plan}).run(cmd.Context(), m)
	})
}

// An upgrade is one run of the command.
type upgrade struct {
	*app
	cfg  node.Config
	plan bool
	left []string // what the user must do or decide
}

func (u *upgrade) report(part, format string, args ...any) {
	u.printf("%s: %s\n", u.paint(bold, part), oneLine(fmt.Sprintf(format, args...)))
}

func (u *upgrade) leave(format string, args ...any) {
	u.left = append(u.left, oneLine(fmt.Sprintf(format, args...)))
}

func (u *upgrade) run(ctx context.Context, m *setup.Machine) error {
	found, err := transfer.PlanUpgrade(u.cfg)
	if err != nil {
		return err
	}
	// The node goes first, so that the old one never writes to the migrated store.
	standing, nodeErr := u.renewNode(ctx)
	if err := u.migrate(found.Steps); err != nil {
		return errors.Join(nodeErr, err)
	}
	in := m.Upgrade(found.Roots)
	conflicts := u.carryOut(m, u.cfg, in.Plans, u.plan, "up to date")
	if u.plan {
		if node.LacksEncoder(u.cfg) {
			u.report("Encoder", "would fetch")
		}
		if found.Unfinished {
			u.printf("It would then correct the log and the records from documents, and sync once.\n")
		}
		return errors.Join(nodeErr, conflicts)
	}
	u.fetchEncoder(ctx)
	if found.Unfinished {
		err = u.finish(ctx, in.Hosts, standing)
	}
	u.printAdvice(append(in.Advice(), u.left...))
	return errors.Join(nodeErr, conflicts, err)
}

func (u *upgrade) renewNode(ctx context.Context) (service.Standing, error) {
	standing, err := service.Renew(ctx, u.cfg.Home, u.plan)
	switch {
	case err != nil:
	case standing == service.Replaced:
		u.report("Node", "%s", did(u.plan, "restarted", "restart"))
	case standing == service.Started:
		u.report("Node", "%s", did(u.plan, "started", "start"))
	case standing == service.Foreground:
		u.leave("The node that `engrim node run` started is of another version: stop it, and start it again.")
	}
	return standing, err
}

func (u *upgrade) migrate(steps []string) error {
	if len(steps) > 0 && !u.plan {
		n, err := u.open()
		if err == nil {
			err = n.Transfer.CatchUp()
		}
		if err != nil {
			return err
		}
	}
	if len(steps) == 0 {
		u.report("Store", "up to date")
	} else {
		u.printf("%s %s\n", u.paint(bold, "Store"), tilde(u.cfg.StorePath(), u.cfg.UserHome))
	}
	for _, step := range steps {
		u.printf("  %s %s\n", did(u.plan, "added", "add"), step)
	}
	return nil
}

func (u *upgrade) fetchEncoder(ctx context.Context) {
	if !node.LacksEncoder(u.cfg) {
		return
	}
	if u.prepareStore(ctx); node.LacksEncoder(u.cfg) {
		u.leave("The encoder could not be fetched. Search works without it, but finds less: run `engrim embed` when you are online.")
	}
}

// finish does what follows a migration. Should a part fail, the next upgrade does it all again, which is safe.
func (u *upgrade) finish(ctx context.Context, wired []string, standing service.Standing) error {
	n, err := u.open()
	if err != nil {
		return err
	}
	err = errors.Join(u.mendLog(ctx, n, wired), u.reread(n), u.lookOver(n), u.syncOnce(ctx, n, standing))
	if err != nil {
		return fmt.Errorf("%w; run `engrim upgrade` again once that is mended", err)
	}
	u.leave("Restart your agents, and any `engrim serve` or `engrim proxy`: they run the old version until then.")
	return n.Transfer.EndUpgrade()
}

func (u *upgrade) mendLog(ctx context.Context, n *node.Node, wired []string) error {
	meter := u.newMeter()
	defer meter.end()
	meter.show("correcting the log")
	_, stuck := (&hook.Driver{Config: u.cfg}).Flush(n)
	if stuck != nil {
		u.leave("Some turns are still queued (%v); `engrim doctor` has more.", stuck)
	}
	if err := ingest.MendAll(n); err != nil {
		return err
	}
	_, followed, err := bootstrap.Follow(ctx, n, meter.showBootstrap)
	if err != nil {
		return err
	}
	if !followed && slices.ContainsFunc(wired, func(name string) bool { return slices.Contains(bootstrap.Agents(), name) }) {
		u.leave("Agents are now quoted what past conversations settled. To add those that no hook has logged, run `engrim bootstrap`.")
	}
	err = cmp.Or(n.Journal.Enforce(), n.History.CatchUp(ctx, func(left int) { meter.showBootstrap(bootstrap.Report{Unindexed: &left}) }))
	if meter.end(); err == nil {
		u.report("Log", "corrected, and ready to be searched")
	}
	return err
}

func (u *upgrade) reread(n *node.Node) error {
	folders, err := n.Transfer.Reread()
	for _, f := range folders {
		folder := tilde(f.Folder, u.cfg.UserHome)
		if f.Count() > 0 {
			u.report("Documents", "read %s again: %d added, %d updated, %d retired", folder, len(f.Added), len(f.Updated), len(f.Retired))
		}
		if f.Err != nil {
			u.leave("%s could not be read again (%v); import or mirror it as you did before.", folder, f.Err)
		} else if f.Left {
			u.leave("This version reads the documents in %s better. To correct their shared and private records too, run `engrim import` on that folder in %s.", folder, f.Project)
		}
	}
	return err
}

// lookOver names what this version takes differently, and only a person can judge.
func (u *upgrade) lookOver(n *node.Node) error {
	secrets, err := n.Transfer.FindSecrets()
	if secrets.Found() {
		u.leave("The store holds secrets that the old version did not recognise. `engrim doctor --fix` offers to mask them for good; change them too.")
	}
	waiting, failed := n.Inbox(node.Inbox{Everywhere: node.Everywhere{All: true}})
	if slices.ContainsFunc(waiting.Proposals, func(p record.Proposal) bool {
		return p.Shares && p.Source != nil && strings.HasPrefix(*p.Source, record.DistilledSource)
	}) {
		u.leave("Proposals of `consolidate` in `engrim inbox` now go to the team when you approve them; `approve --private` keeps one back.")
	}
	return errors.Join(err, failed)
}

// syncOnce tells the other machines of this one's version, which a team must know before it makes a token.
func (u *upgrade) syncOnce(ctx context.Context, n *node.Node, standing service.Standing) error {
	status, err := n.SyncStatus()
	if err != nil || !status.Paired || standing == service.Foreground {
		return err
	}
	if standing == service.Stopped {
		u.leave("The node stays stopped, so your other machines and teams hear of this upgrade at the next `engrim sync`.")
		return nil
	}
	m, err := u.membership()
	if err != nil {
		return err
	}
	if m.TrySync(ctx) {
		u.report("Sync", "done")
	} else {
		u.report("Sync", "nobody could be reached; the others hear of this upgrade at the next one")
	}
	return nil
}
