package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/control"
	"engrim/node/service"
)

func (a *app) nodeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Run or stop the node, the background process that keeps this machine in sync",
		Long: `The node encrypts what is written here and exchanges it with your other machines. Pairing starts it
and installs it as a service, so you seldom need these commands.

  ENGRIM_LISTEN=HOST:PORT   where it listens (default: every interface, on the port it had last)
  ENGRIM_DISCOVERY=off      no mDNS
  ENGRIM_SERVICE=off        never run it in the background`,
		Example: "  engrim node start\n  ENGRIM_LISTEN=:7700 engrim node install",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage("node needs one of run, start, stop, install and uninstall; `engrim status` says whether it runs")
		},
	}
	add := func(name, short string, run func(ctx context.Context, cfg node.Config) error) {
		sub := &cobra.Command{Use: name, Short: short, Example: "  engrim node " + name}
		cmd.AddCommand(a.onConfig(sub, func(cfg node.Config, _ []string) error { return run(sub.Context(), cfg) }))
	}
	add("run", "Run the node in the foreground", func(_ context.Context, cfg node.Config) error {
		return control.Become("--home", cfg.Home, "--db", cfg.StorePath())
	})
	add("start", "Start the node in the background", func(ctx context.Context, cfg node.Config) error {
		return a.say(service.Start(ctx, cfg.Home, cfg.StorePath()), "The node is running.\n")
	})
	add("stop", "Stop the node", func(ctx context.Context, cfg node.Config) error {
		stopped, err := service.Stop(ctx, cfg.Home)
		if !stopped {
			return a.say(err, "The node was not running.\n")
		}
		return a.say(err, "The node has stopped.\n")
	})
	add("install", "Start the node now and at every login", func(ctx context.Context, cfg node.Config) error {
		manager, err := service.Install(ctx, cfg.Home, cfg.StorePath())
		return a.say(err, "%s\n", installed(manager))
	})
	add("uninstall", "Stop the node and remove its service; the memory stays", func(ctx context.Context, cfg node.Config) error {
		return a.say(service.Uninstall(ctx, cfg.Home), "The node is stopped and will not start by itself.\n")
	})
	return cmd
}

func installed(manager string) string {
	if manager == "" {
		return "The node is running in the background. There is no service manager here, so after a reboot your agent's first hook starts it."
	}
	return "The node is running, and " + manager + " will start it at every login."
}

// withNode runs do with the home's node, which is started for the purpose if
// none runs. A long transfer shows its progress.
func (a *app) withNode(ctx context.Context, do func(*control.Client) error) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	c, err := control.Connect(ctx, cfg.Home, cfg.StorePath())
	if err != nil {
		return err
	}
	defer c.Close()

	meter := a.newMeter()
	defer meter.end()
	c.OnProgress = func(p control.Progress) {
		if p.Left > 0 {
			meter.show("Syncing with %s: %d of %d changes", oneLine(p.Peer), p.Done, p.Done+p.Left)
		}
	}
	return do(c)
}

// keepRunning leaves a node running and installed, once there is someone to
// sync with. What the command did stands either way, so a failure is only noted.
func (a *app) keepRunning(ctx context.Context) {
	cfg, err := a.config()
	if service.Disabled() {
		if !control.Wake(cfg.Home) {
			a.notef("ENGRIM_SERVICE is off, so changes move only with `engrim sync` or while `engrim node run` runs")
		}
		return
	}
	var manager string
	if err == nil {
		manager, err = service.Install(ctx, cfg.Home, cfg.StorePath())
	}
	if err != nil {
		a.notef("the node could not be left running: %s; then run `engrim node install`", errorLine(err))
		return
	}
	fmt.Fprintln(a.stderr, installed(manager))
}
