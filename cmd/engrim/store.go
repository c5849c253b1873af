package main

import (
	"cmp"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/service"
)

func (a *app) rebuildCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "rebuild", Short: "Rebuild the records and indexes from the history of their changes", Example: "  engrim rebuild"}
	return a.onNode(cmd, func(n *node.Node, _ []string) error {
		count, err := n.Rebuild()
		return a.say(err, "rebuilt %s\n", english.Plural(count, "record", ""))
	})
}

func (a *app) mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "merge OTHER.db",
		Short:   "Add the records and conversations of another store",
		Long:    "Add the records and turns of another store, from this engrim or the Python one, for every project\nunless -p names one. The other file is not changed, and nothing here is deleted.",
		Example: "  engrim merge old-laptop.db --dry-run --verbose",
		Args:    cobra.ExactArgs(1),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only count")
	verbose := cmd.Flags().Bool("verbose", false, "list each change")
	return a.inProject(cmd, func(n *node.Node, p node.Project, args []string) error {
		p.Names = append(p.Names, a.projectName) // a Python store knows a folder by its path
		done, err := n.Transfer.Merge(args[0], namesOrAll(p, !cmd.Flags().Changed("project")), *dryRun)
		if err != nil {
			return err
		}
		a.printf("%s: +%d add, ~%d status, %d skip, +%d log -> from %s\n",
			did(*dryRun, "merged", "merge"), len(done.Added), len(done.Changed), done.Skipped, done.Turns, args[0])
		if done.InTeams && len(done.Added) > 0 {
			a.printf("what is merged stays personal, not shared; `engrim share ID` gives a record to its project's team\n")
		}
		if *verbose {
			a.printChanges(done.Added, done.Changed)
		}
		return nil
	})
}

func (a *app) homeCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "home", Short: "Show or move the folder that holds the store and the keys", Example: "  engrim home\n  engrim home move /data/engrim"}
	a.onConfig(cmd, func(cfg node.Config, _ []string) error {
		a.printf("%s\n", cfg.Home)
		return nil
	})
	move := &cobra.Command{
		Use:     "move DIR",
		Short:   "Move the home to a new or empty folder",
		Long:    "Copy the home to DIR, check the copy, and only then delete the original. A small file stays\nbehind to point the way, so hooks and ENGRIM_HOME need no change.",
		Example: "  engrim home move /data/engrim",
		Args:    cobra.ExactArgs(1),
	}
	cmd.AddCommand(a.onNode(move, func(n *node.Node, args []string) error {
		ctx, home := move.Context(), n.Config().Home
		wanted := service.Wanted(home)
		if err := service.Uninstall(ctx, home); err != nil {
			return err
		}
		err := n.Transfer.MoveHome(args[0])
		a.close()
		if wanted {
			a.keepRunning(ctx) // in whichever folder the home is now
		}
		cfg, problem := a.config()
		return a.say(cmp.Or(err, problem), "moved %s -> %s\n", home, cfg.Home)
	}))
	return cmd
}

func (a *app) purgeCommand() *cobra.Command {
	return a.onNode(&cobra.Command{
		Use:   "purge",
		Short: "Empty the bin of forgotten records now",
		Long: `A forgotten record stays encrypted in a bin for 14 days, so that it can be restored. This empties the
bin on this machine. If a stolen machine has forgotten records, first undo that with "engrim unpair --since":
after a purge, that brings them back on no machine.`,
		Example: "  engrim purge",
	}, func(n *node.Node, _ []string) error {
		records, entries, err := n.Purge()
		return a.say(err, "purged %s and %s from the bin\n", english.Plural(records, "record", ""), english.Plural(entries, "encrypted change", ""))
	})
}
