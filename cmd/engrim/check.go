package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/code"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "List the records whose code has moved or gone",
		Long: `Check that the paths and symbols which the project's records name are still in this checkout. A record
whose code is gone is "doubtful", and agents are told so with it, whether or not you run this.
No record is changed, except that those of a merged branch hold on every branch from then on.`,
		Example: "  engrim check\n  engrim edit 12 --confirm     it still holds",
	}
	background := cmd.Flags().String("background", "", "for engrim itself: only refresh the verdicts of this checkout, and read its commits")
	a.inBackground(cmd)
	return verb(a, cmd, node.Check{}, "", func(n *node.Node, req node.Check) ([]node.Checked, error) {
		if *background == "" {
			return n.Check(req)
		}
		ctx, stop := n.WhileStoreStays(cmd.Context())
		defer stop()
		p, err := n.Projects.Resolve(req.Project, *background)
		if err != nil {
			return nil, err
		}
		p = p.At(*background)
		surveying, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		reading, cancel := context.WithTimeout(ctx, 30*time.Minute)
		defer cancel()
		failed := n.Code.Survey(surveying, p, false)
		read, err := n.Code.FollowCommits(reading, p)
		if read && err == nil {
			err = n.History.CatchUp(reading, nil)
		}
		return nil, errors.Join(failed, err)
	}, func(_ node.Check, checked []node.Checked) error {
		if a.json {
			return a.printJSON(checked)
		}
		if len(checked) == 0 {
			a.printf("(no record names code that has moved or gone)\n")
			return nil
		}
		moved := 0
		for _, c := range checked {
			if a.printRecord(c.Record, false); c.State == code.Moved {
				moved++
			}
		}
		a.printf("%s, and %d whose code has moved\n", english.Plural(len(checked)-moved, "doubtful record", ""), moved)
		return nil
	})
}

// inBackground hides the flag --background, and refuses such a run if the store is gone: opening it would bring back a home that has been deleted since.
func (a *app) inBackground(cmd *cobra.Command) {
	_ = cmd.Flags().MarkHidden("background") // it is there
	cmd.PreRunE = func(*cobra.Command, []string) (err error) {
		if cmd.Flags().Changed("background") {
			_, err = os.Stat(a.db)
		}
		return err
	}
}
