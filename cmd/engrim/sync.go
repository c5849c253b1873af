package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"engrim/node/control"
)

func (a *app) syncCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "sync [DIR]",
		Short: "Sync with your other machines now, or mirror a folder of Markdown",
		Long: `With no argument: one full round with every peer and mailbox that can be reached.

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
	return []*cobra.Command{cmd}
}

// syncNow is `engrim sync` with no argument.
func (a *app) syncNow(ctx context.Context) error {
	n, err := a.open()
	if err != nil {
		return err
	}
	r, err := n.Replica()
	if err != nil {
		return err
	}
	if spaces, err := r.Spaces(); err != nil {
		return err
	} else if len(spaces) == 0 {
		return errors.New("there is nobody to sync with; run `engrim pair` here and on another machine")
	}
	var outcomes []control.Outcome
	err = a.withNode(ctx, func(c *control.Client) (err error) {
		outcomes, err = c.Sync(ctx)
		return err
	})
	if err != nil {
		return err
	}

	reached := false
	var failures []string
	for _, o := range outcomes {
		if o.Reached {
			reached = true
			a.printf("Synced with %s: %s.\n", oneLine(o.Name), moved(o))
		}
		if o.Error != "" {
			failures = append(failures, oneLine(o.Name+": "+o.Error))
		} else if o.Reached && !o.Equal {
			a.notef("%s still differs: it is being written to, or one side refused an entry; see `engrim status`", oneLine(o.Name))
		}
	}
	var troubles []string
	spaces, _ := r.Status() // it only improves the message
	for _, s := range spaces {
		if s.Trouble != "" && !s.Left {
			troubles = append(troubles, oneLine(s.Name+": "+s.Trouble))
		}
	}
	switch {
	case reached:
		for _, failure := range append(failures, troubles...) {
			a.notef("%s", failure)
		}
		// A round that ran to its end may still have had to pass over files.
		status, err := n.SyncStatus()
		if err == nil && !status.InSync && status.Paired {
			a.printf("%s\n", a.headline(status))
		}
		return err
	case len(failures) == 0 && len(troubles) > 0:
		return errors.New(troubles[0])
	case len(failures) == 0:
		return errors.New("found no peer or mailbox; run `engrim sync` or `engrim node start` on the other machine, or see `engrim status`")
	case len(failures) > 1:
		return fmt.Errorf("synced with none of %d (`engrim status` lists them). %s", len(failures), failures[0])
	}
	return fmt.Errorf("could not sync with %s", failures[0])
}

func moved(o control.Outcome) string {
	if o.Sent+o.Received == 0 {
		return "nothing new"
	}
	return fmt.Sprintf("sent %d, received %d", o.Sent, o.Received)
}
