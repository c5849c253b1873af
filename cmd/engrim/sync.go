package main

import (
	"github.com/spf13/cobra"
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
