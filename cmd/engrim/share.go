package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"engrim/node/replica"
)

func (a *app) shareCommands() []*cobra.Command { return []*cobra.Command{a.teamShareCommand()} }

func (a *app) teamShareCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "share NAME", Short: "Send this project's new records to a team", Example: "  engrim team share acme --existing", Args: cobra.ExactArgs(1)}
	existing := cmd.Flags().Bool("existing", false, "also copy its current records, after a preview")
	a.projectFlag(cmd)
	return a.onTeam(cmd, func(_ context.Context, _ *replica.Replica, t replica.Team, _ []string) error {
		n, p, err := a.project()
		if err != nil {
			return err
		}
		if t.Trouble != "" {
			return errors.New(t.Trouble)
		}
		records, err := n.Shareable(p)
		if err != nil {
			return err
		}
		if *existing && len(records) > 0 {
			for _, r := range records {
				a.printRecord(r, true)
			}
			if err := a.confirm(fmt.Sprintf("Copy these %d record(s) to everyone in %s?", len(records), t.Name)); err != nil {
				return err
			}
		}
		name, err := n.Share(p, t)
		if err != nil {
			return err
		}
		a.printf("New records of %s now go to the team %s; `engrim add --private` keeps one back.\n", oneLine(name), t.Name)
		if *existing {
			copied, err := n.ShareRecords(records, t, name)
			a.printf("Copied %d existing record(s), without their history.\n", copied)
			return err
		} else if len(records) > 0 {
			a.printf("Its %d earlier record(s) stay yours alone; add --existing to copy them too.\n", len(records))
		}
		return nil
	})
}
