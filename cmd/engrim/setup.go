package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/hosts"
	"engrim/hosts/setup"
	"engrim/node"
	"engrim/node/service"
)

func (a *app) setupCommands() []*cobra.Command {
	return []*cobra.Command{a.setupCommand(), a.uninstallCommand(), a.doctorCommand()}
}

// A hostChoice holds the flags that setup and uninstall share.
type hostChoice struct {
	named       map[string]*bool
	all, dryRun bool
	settings    string
}

func hostFlags(cmd *cobra.Command) *hostChoice {
	c, f := &hostChoice{named: map[string]*bool{}}, cmd.Flags()
	for _, info := range hosts.All() {
		c.named[info.Name] = f.Bool(info.Name, false, strings.Join(append([]string{info.Title}, info.Aliases...), ", also --"))
		for _, alias := range info.Aliases {
			aliasFlag(cmd, alias, info.Name)
		}
	}
	f.BoolVar(&c.all, "all", false, "every host, installed or not")
	f.BoolVar(&c.dryRun, "dry-run", false, "only show what would change")
	f.StringVar(&c.settings, "settings", "", "Claude Code's settings `file`; implies --claude")
	return c
}

// chosen returns the hosts that the flags name, or else those that are installed. every says which --all means.
func (c *hostChoice) chosen(m *setup.Machine, every func(hosts.Info) bool) []string {
	names := hostNames(func(h hosts.Info) bool {
		return *c.named[h.Name] || c.all && every(h) || c.settings != "" && h.Name == "claude"
	})
	if len(names) > 0 {
		return names
	}
	return hostNames(func(h hosts.Info) bool { return !h.PerProject && m.Detected(h.Name) })
}

// machine returns the hosts of this machine, and the configuration that they are wired for.
func (a *app) machine(o setup.Options) (*setup.Machine, node.Config, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, cfg, err
	}
	m, err := setup.New(cfg, o)
	return m, cfg, err
}

func (a *app) setupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Wire up the coding agents on this machine",
		Long: `Give each installed agent engrim's hooks, MCP server, status line, guidance and slash commands,
as far as it can take them. Settings are backed up, and all that isn't engrim's in them is kept.
Running it again changes nothing.`,
		Example: "  engrim setup --dry-run\n  engrim setup --codex --cursor\n  engrim setup --agents-md      for any other agent, in this project",
		Args:    cobra.NoArgs,
	}
	choice := hostFlags(cmd)
	var strict bool
	strictFlag(cmd, &strict)
	noGuidance := cmd.Flags().Bool("no-claude-md", false, "leave CLAUDE.md alone")
	footer := cmd.Flags().Bool("footer", false, "in Codex, show engrim's status line in place of its own")
	codexMCP := cmd.Flags().Bool("codex-mcp", false, "")
	_ = cmd.Flags().MarkHidden("codex-mcp") // the Python engrim's; Codex always gets the server
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		m, cfg, err := a.machine(setup.Options{Settings: choice.settings, NoClaudeMD: *noGuidance, Footer: *footer, Strict: strict || strictByEnv()})
		if err != nil {
			return err
		}
		chosen := choice.chosen(m, func(h hosts.Info) bool { return !h.PerProject })
		if *codexMCP && !slices.Contains(chosen, "codex") {
			chosen = append(chosen, "codex")
		}
		if len(chosen) == 0 {
			a.printf("No agent's settings folder is here yet, so this wires Claude Code. For others see `engrim setup --help`.\n")
			chosen = []string{"claude"}
		}

		if err = a.carryOut(m, cfg, m.Install(chosen...), choice.dryRun, "up to date"); choice.dryRun {
			return err
		}
		if problem := a.prepareStore(cmd.Context()); problem != nil {
			a.notef("%s", oneLine(problem.Error()))
		}
		for _, name := range chosen {
			if advice := m.Advice(name); advice != "" {
				a.printf("%s %s\n", a.paint(yellow, "!"), advice)
			}
		}
		if _, missing := exec.LookPath("engrim"); missing != nil {
			a.printf("%s engrim is not on the PATH, so agents can't run it by name: add %s.\n", a.paint(yellow, "!"), filepath.Dir(m.Program()))
		}
		if err == nil {
			a.printf("Start a new session in your agent. `engrim doctor` checks that it all works.\n")
		}
		return err
	}
	return cmd
}

// prepareStore does now what would otherwise fall to the first hooks.
func (a *app) prepareStore(ctx context.Context) error {
	n, err := a.open()
	if err != nil {
		return err
	}
	if python, _ := n.Store().Python(); python.Turns {
		a.printf("Reading the Python engrim's transcript log; this happens once.\n")
	}
	if err := n.CatchUp(); err != nil {
		return err
	}
	if err := a.fetchModel(ctx); err != nil {
		return fmt.Errorf("search goes by keyword alone for now: %w", err)
	}
	return nil
}

func (a *app) uninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "Take engrim out of the agents' settings",
		Long:    "Take engrim out of the named agents' settings, or out of all. Your memory stays.",
		Example: "  engrim uninstall --dry-run\n  engrim uninstall --cursor",
		Args:    cobra.NoArgs,
	}
	choice := hostFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		m, cfg, err := a.machine(setup.Options{Settings: choice.settings})
		if err != nil {
			return err
		}
		chosen := choice.chosen(m, func(h hosts.Info) bool { return m.Detected(h.Name) })
		err = a.carryOut(m, cfg, m.Remove(chosen...), choice.dryRun, "nothing to remove")
		a.printf("Your memory stays in %s.\n", tilde(cfg.StorePath(), cfg.UserHome))
		if service.Wanted(cfg.Home) {
			a.printf("It still syncs; `engrim node uninstall` ends that.\n")
		}
		return err
	}
	return cmd
}

// carryOut prints and applies plans. A file that can't be edited doesn't stop the others.
func (a *app) carryOut(m *setup.Machine, cfg node.Config, plans []setup.Plan, dryRun bool, unchanged string) error {
	var conflicts []string
	backedUp := false
	for _, plan := range plans {
		title := a.paint(bold, plan.Title)
		if len(plan.Changes) == 0 {
			title += ": " + unchanged
		}
		a.printf("%s\n", title)
		for _, c := range plan.Changes {
			problem, action := c.Conflict, c.Action
			if !dryRun {
				problem = c.Apply()
			}
			if problem != nil {
				conflicts = append(conflicts, c.Path)
				a.printf("  %s %s: %s\n", a.paint(red, "conflict"), tilde(c.Path, cfg.UserHome), oneLine(problem.Error()))
				continue
			}
			backedUp = backedUp || !dryRun && action != "create"
			kinds := "(" + strings.ReplaceAll(strings.Join(c.Parts, ", "), "_", " ") + ")"
			a.printf("  %s %s %s\n", did(dryRun, action+"d", action), tilde(c.Path, cfg.UserHome), a.paint(dim, kinds))
		}
	}
	if backedUp {
		a.printf("The earlier versions are in %s.\n", tilde(m.Backups(), cfg.UserHome))
	}
	if len(conflicts) > 0 {
		return fmt.Errorf("could not safely edit %s, and left it untouched; mend that and run this again", strings.Join(conflicts, " and "))
	}
	return nil
}
