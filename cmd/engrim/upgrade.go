package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"engrim/hosts/setup"
	"engrim/node"
	"engrim/node/service"
)

func (a *app) upgradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "upgrade",
		Short:   "Bring the store and the agents' wiring up to this version",
		Long:    "Migrate the store, and rewrite what an earlier engrim put into the agents' settings. Agents that\nwere never wired are left alone. Each file is backed up first.",
		Example: "  engrim upgrade --plan\n  engrim upgrade",
		Args:    cobra.NoArgs,
	}
	plan := cmd.Flags().Bool("plan", false, "only show what would change")
	aliasFlag(cmd, "dry-run", "plan")
	cmd.RunE = func(*cobra.Command, []string) error {
		m, cfg, err := a.machine(setup.Options{})
		if err != nil {
			return err
		}
		steps, err := node.PlanUpgrade(cfg)
		if err != nil {
			return err
		}
		if len(steps) == 0 {
			a.printf("%s: up to date\n", a.paint(bold, "Store"))
		} else {
			a.printf("%s %s\n", a.paint(bold, "Store"), tilde(cfg.StorePath(), cfg.UserHome))
		}
		for _, step := range steps {
			a.printf("  %s\n", did(*plan, step, step))
		}
		if len(steps) > 0 && !*plan {
			n, err := a.open()
			if err == nil {
				err = n.CatchUp()
			}
			if err != nil {
				return err
			}
		}
		return a.carryOut(m, cfg, m.Upgrade(), *plan, "up to date")
	}
	return cmd
}

func (a *app) homeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "home", Short: "Show or move the folder that holds the store and the keys", Example: "  engrim home\n  engrim home move /data/engrim", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.config()
			if err == nil {
				a.printf("%s\n", cfg.Home)
			}
			return err
		},
	}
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
		err := n.MoveHome(args[0])
		a.close()
		if wanted {
			a.keepRunning(ctx) // in whichever folder the home is now
		}
		cfg, problem := a.config()
		if err = cmp.Or(err, problem); err == nil {
			a.printf("moved %s -> %s\n", home, cfg.Home)
		}
		return err
	}))
	return cmd
}
