package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"engrim/hosts/bootstrap"
	"engrim/hosts/setup"
	"engrim/node"
	"engrim/node/agent"
	"engrim/node/service"
)

// hostFlags adds the flags that setup and uninstall share, which fill o. It returns --dry-run.
func hostFlags(cmd *cobra.Command, o *setup.Options) (dryRun *bool) {
	f, named := cmd.Flags(), map[string]*bool{}
	for _, host := range agent.All() {
		named[host.Name] = f.Bool(host.Name, false, strings.Join(append([]string{host.Title}, host.Aliases...), ", also --"))
		for _, alias := range host.Aliases {
			aliasFlag(cmd, alias, host.Name)
		}
	}
	cmd.PreRun = func(*cobra.Command, []string) {
		o.Strict = o.Strict || strictByEnv() && !o.Repo // one person's variable is not for the whole team
		for name, on := range named {
			if *on {
				o.Hosts = append(o.Hosts, name)
			}
		}
	}
	f.BoolVar(&o.All, "all", false, "every agent, installed or not")
	f.StringVar(&o.Settings, "settings", "", "Claude Code's settings `file`; implies --claude")
	f.BoolVar(&o.Repo, "repo", false, "this repository's own files, for cloud agents, in place of yours")
	cmd.MarkFlagsMutuallyExclusive("repo", "settings")
	return f.Bool("dry-run", false, "only show what would change")
}

// onHosts makes cmd run on the hosts of this machine, as o stands once the flags are read.
func (a *app) onHosts(cmd *cobra.Command, o *setup.Options, run func(m *setup.Machine, cfg node.Config) error) *cobra.Command {
	return a.onConfig(cmd, func(cfg node.Config, _ []string) error {
		m, err := setup.New(cfg, *o)
		if err != nil {
			return err
		}
		return run(m, cfg)
	})
}

func (a *app) setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Wire up the coding agents on this machine",
		Long: `Give each installed agent engrim's hooks, MCP server, status line, guidance and slash commands,
as far as it can take them. Settings are backed up, and all that isn't engrim's in them is kept.
Running it again changes nothing. Their past conversations are then read in the background, as by bootstrap.

With --repo it writes only files to commit, through which the cloud agents of Claude Code, Codex, Copilot and Cursor call engrim.`,
		Example: "  engrim setup --dry-run\n  engrim setup --codex --cursor\n  engrim setup --agents-md      for any other agent, in this project\n  engrim setup --repo           for cloud agents",
	}
	var o setup.Options
	dryRun := hostFlags(cmd, &o)
	strictFlag(cmd, &o.Strict)
	cmd.Flags().BoolVar(&o.NoClaudeMD, "no-claude-md", false, "leave CLAUDE.md alone")
	noHistory := cmd.Flags().Bool("no-history", false, "do not read the agents' past conversations")
	cmd.Flags().BoolVar(&o.Footer, "footer", false, "in Codex, show engrim's status line in place of its own")
	cmd.MarkFlagsMutuallyExclusive("repo", "footer")
	cmd.Flags().BoolVar(&o.AlsoCodex, "codex-mcp", false, "")
	_ = cmd.Flags().MarkHidden("codex-mcp") // the Python engrim's; Codex always gets the server
	return a.onHosts(cmd, &o, func(m *setup.Machine, cfg node.Config) error {
		in := m.Install()
		if in.Guessed {
			a.printf("No agent's settings folder is here yet, so this wires Claude Code. For others see `engrim setup --help`.\n")
		}
		err := a.carryOut(m, cfg, in.Plans, *dryRun, "up to date")
		if *dryRun {
			return err
		}
		if o.Repo {
			a.printAdvice(in.Advice())
			return a.say(err, "Commit these files. A cloud agent also needs engrim on its PATH, and ENGRIM_TOKEN from `engrim team token`: see docs/cloud.md.\n")
		}
		if a.prepareStore(cmd.Context()); !*noHistory && a.node != nil {
			a.startReading(a.node, in.Hosts)
		}
		a.printAdvice(in.Advice())
		return a.say(err, "Start a new conversation in your agent. `engrim doctor` checks that it all works.\n")
	})
}

// startReading only gives notice of a failure, since the agents work without their past.
func (a *app) startReading(n *node.Node, hosts []string) {
	if titles, err := bootstrap.Start(n, hosts); err != nil {
		a.notef("cannot read past conversations: %s", errorLine(err))
	} else if titles != nil {
		a.printf("Reading the past conversations of %s in the background; `engrim bootstrap` shows the progress.\n", strings.Join(titles, ", "))
	}
}

func (a *app) printAdvice(left []string) {
	for _, advice := range left {
		a.printf("%s %s\n", a.paint(yellow, "!"), advice)
	}
}

// prepareStore does now what would otherwise fall to the first hooks. They work without, so a failure is only a notice.
func (a *app) prepareStore(ctx context.Context) {
	n, err := a.open()
	if err == nil {
		err = n.Transfer.CatchUp()
	}
	if err != nil {
		a.notef("%s", errorLine(err))
	} else if err := a.embed(ctx, n, node.EmbedOptions{Later: true}); err != nil {
		a.notef("search finds less until `engrim embed` has fetched its models: %s", errorLine(err))
	}
}

func (a *app) uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "Take engrim out of the agents' settings",
		Long:    "Take engrim out of the named agents' settings, or out of all. Your memory stays.",
		Example: "  engrim uninstall --dry-run\n  engrim uninstall --cursor\n  engrim uninstall --repo",
	}
	var o setup.Options
	dryRun := hostFlags(cmd, &o)
	return a.onHosts(cmd, &o, func(m *setup.Machine, cfg node.Config) error {
		err := a.carryOut(m, cfg, m.Remove(), *dryRun, "nothing to remove")
		if o.Repo {
			return err
		}
		if hosts, _ := m.Repository(); hosts != nil {
			a.printf("This repository's own hooks still call engrim; `engrim uninstall --repo` takes them out for the whole team.\n")
		}
		a.printf("Your memory stays in %s.\n", tilde(cfg.StorePath(), cfg.UserHome))
		if service.Wanted(cfg.Home) {
			a.printf("It still syncs; `engrim node uninstall` ends that.\n")
		}
		return err
	})
}

// carryOut applies plans and prints them.
func (a *app) carryOut(m *setup.Machine, cfg node.Config, plans []setup.Plan, dryRun bool, unchanged string) error {
	backedUp, err := false, error(nil)
	if !dryRun {
		if backedUp, err = m.Apply(plans); err != nil {
			return err
		}
	}
	for _, plan := range plans {
		title := a.paint(bold, plan.Title)
		if len(plan.Changes) == 0 {
			title += ": " + unchanged
		}
		a.printf("%s\n", title)
		for _, c := range plan.Changes {
			path := tilde(c.Path, cfg.UserHome)
			if c.Conflict != nil {
				a.printf("  %s %s: %s\n", a.paint(red, "conflict"), path, errorLine(c.Conflict))
			} else {
				a.printf("  %s %s %s\n", did(dryRun, c.Action()+"d", c.Action()), path, a.paint(dim, "("+strings.Join(c.Parts, ", ")+")"))
			}
		}
		for _, shared := range plan.Shared {
			a.printf("  %s %s %s\n", did(dryRun, "kept", "keep"), tilde(shared.Path, cfg.UserHome), a.paint(dim, "(for "+shared.With+")"))
		}
	}
	if backedUp {
		a.printf("The settings as they were are kept in %s.\n", tilde(m.Backups, cfg.UserHome))
	}
	return setup.Conflicts(plans)
}
