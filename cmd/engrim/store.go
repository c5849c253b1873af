package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/store"
)

func (a *app) storeCommands() []*cobra.Command {
	rebuild := a.onNode(&cobra.Command{Use: "rebuild", Short: "Derive the records and indexes again from the op log", Example: "  engrim rebuild"},
		func(n *node.Node, _ []string) error {
			count, err := n.Rebuild()
			if err == nil {
				a.printf("rebuilt %d record(s)\n", count)
			}
			return err
		})
	return []*cobra.Command{a.mergeCommand(), a.backupCommand(), a.restoreCommand(), a.purgeCommand(), a.homeCommand(), a.upgradeCommand(), rebuild}
}

func (a *app) mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "merge OTHER.db",
		Short:   "Add the records and turns of another store",
		Long:    "Add the records and turns of another store, from this engrim or the Python one, for every project\nunless -p names one. The other file is not changed, and nothing here is deleted.",
		Example: "  engrim merge old-laptop.db --dry-run --verbose",
		Args:    cobra.ExactArgs(1),
	}
	dryRun := cmd.Flags().Bool("dry-run", false, "only count")
	verbose := cmd.Flags().Bool("verbose", false, "list each change")
	return a.inProject(cmd, func(n *node.Node, p node.Project, args []string) error {
		p.Names = append(p.Names, a.projectName) // a Python store knows a folder by its path
		done, err := n.Merge(args[0], namesOrAll(p, !cmd.Flags().Changed("project")), *dryRun)
		if err != nil {
			return err
		}
		a.printf("%s: +%d add, ~%d status, %d skip, +%d log -> from %s\n",
			did(*dryRun, "merged", "merge"), len(done.Added), len(done.Changed), done.Skipped, done.Turns, args[0])
		if *verbose {
			a.printChanges(done.Added, done.Changed)
		}
		return nil
	})
}

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup DEST", Short: "Copy the store to a file", Example: "  engrim backup ~/backups/memory.db\n  engrim backup --encrypt ~/backups/engrim.age", Args: cobra.ExactArgs(1)}
	force := cmd.Flags().Bool("force", false, "replace DEST if it exists")
	encrypt := cmd.Flags().Bool("encrypt", false, "write one age file, keys included, for restore; asks for a passphrase or reads ENGRIM_PASSPHRASE")
	keys := cmd.Flags().StringArrayP("recipient", "r", nil, "encrypt to this age public `key` instead of a passphrase")
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, _ node.Project, args []string) error {
		dest := args[0]
		if _, err := os.Stat(dest); err == nil && !*force {
			return fmt.Errorf("%s exists; pass --force to replace it", dest)
		}
		if err := a.backUp(n, dest, *encrypt || len(*keys) > 0, *keys); err != nil {
			return err
		}
		records, err := n.Store().Count(store.Filter{Stale: true})
		if err != nil {
			return err
		}
		active, err := n.Store().Count(store.Filter{})
		if err != nil {
			return err
		}
		if a.json {
			return a.printJSON(map[string]any{"records": records, "active": active, "dest": dest})
		}
		a.printf("backed up %d records, %d active -> %s\n", records, active, dest)
		return nil
	})
}
