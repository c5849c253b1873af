package main

import (
	"context"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node/inert"
	"engrim/node/replica"
	"engrim/node/team"
)

func (a *app) teamShareCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "share TEAM", Short: "Send this project's new records to a team", Example: "  engrim team share acme --existing", Args: cobra.ExactArgs(1)}
	existing := cmd.Flags().Bool("existing", false, "also copy its current records, after a preview")
	a.projectFlag(cmd)
	return a.onTeam(cmd, func(_ context.Context, _ team.Machine, t replica.Team, _ []string) error {
		n, p, err := a.project()
		if err != nil {
			return err
		}
		done, err := n.ShareProject(p, t, *existing)
		if done.Name == "" {
			return err
		}
		a.printf("New records of %s now go to the team %s; `engrim add --private` keeps one back.\n", oneLine(done.Name), t.Name)
		if *existing {
			a.printf("Copied %s, without %s history.\n", english.Plural(done.Copied, "existing record", ""), english.PluralWord(done.Copied, "its", "their"))
		} else if done.Earlier > 0 {
			a.printf("Its %s yours alone; add --existing to copy %s too.\n", english.Plural(done.Earlier, "earlier record stays", "earlier records stay"), english.PluralWord(done.Earlier, "it", "them"))
		}
		return err
	})
}

func (a *app) teamUnshareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "unshare TEAM", Short: "Keep this project's new records from a team again",
		Long:    "This project's new records are personal again, on all your machines, until you run `team share`.\nThe team keeps what it has, and you go on reading its records.",
		Example: "  engrim team unshare acme", Args: cobra.ExactArgs(1),
	}
	a.projectFlag(cmd)
	return a.onTeam(cmd, func(_ context.Context, _ team.Machine, t replica.Team, _ []string) error {
		n, p, err := a.project()
		if err != nil {
			return err
		}
		done, err := n.Projects.Unshare(p, t)
		if err != nil {
			return err
		}
		now := "are personal again"
		if done.Team != "" {
			now = "go to the team " + done.Team + " alone"
		}
		a.printf("New records of %s %s, on each of your machines once it has synced.\n", oneLine(p.Name), now)
		a.printf("The team %s keeps the %s that it has. %s here, and the team sees your changes to %s; `engrim forget ID` erases one.\n", t.Name, english.Plural(done.Kept, "record", ""), english.PluralWord(done.Kept, "That record still shows", "They still show"), english.PluralWord(done.Kept, "it", "them"))
		a.printf("To share again: engrim team share %s\n", inert.Word(t.Name))
		return nil
	})
}
