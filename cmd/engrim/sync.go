package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"engrim/node/control"
)

func (a *app) syncCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [DIR]",
		Short: "Sync with your other machines now, or mirror a folder of Markdown",
		Long: `With no argument: exchange changes with every machine and mailbox that can be reached.

With DIR: make the records follow a folder of Markdown. New files are added, changed ones rewrite
their record, and the records of files that are gone are superseded.`,
		Example: "  engrim sync\n  engrim sync notes/ --dry-run",
		Args:    cobra.MaximumNArgs(1),
	}
	mirror := a.mirrorFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if mirror.wanted(args) {
			return a.mirror(mirror, args)
		}
		return a.syncNow(cmd.Context())
	}
	return cmd
}

// syncNow is `engrim sync` with no argument.
func (a *app) syncNow(ctx context.Context) error {
	a.syncs = true
	m, err := a.membership()
	if err == nil && a.node.Config().Token != "" {
		err = a.readyToken(ctx, m)
	}
	if err != nil {
		return err
	}
	reached, amiss, err := m.Sync(ctx)
	for _, o := range reached {
		if o.Unsent > 0 {
			a.printf("Fetched from %s: %s.\n", oneLine(o.Name), moved(o))
		} else {
			a.printf("Synced with %s: %s.\n", oneLine(o.Name), moved(o))
		}
	}
	if err != nil {
		return err
	}
	for _, problem := range amiss {
		a.notef("%s", oneLine(problem))
	}
	// A round that ran to its end may still have had to pass over files.
	status, err := a.node.SyncStatus()
	if err == nil && !status.InSync && status.Paired {
		a.printf("%s\n", a.headline(status))
	}
	return err
}

func moved(o control.Outcome) string {
	if o.Sent+o.Received == 0 {
		return "nothing new"
	}
	return fmt.Sprintf("sent %d, received %d", o.Sent, o.Received)
}
