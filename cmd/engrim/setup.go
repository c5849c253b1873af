package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/hosts"
	"engrim/hosts/all"
	"engrim/hosts/setup"
	"engrim/hosts/wiring"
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
	for _, h := range all.Hosts() {
		info := h.Info()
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

// chosen returns the hosts that the flags name; every says which --all means.
func (c *hostChoice) chosen(every func(hosts.Host) bool) []hosts.Host {
	return slices.DeleteFunc(all.Hosts(), func(h hosts.Host) bool {
		name := h.Info().Name
		return !*c.named[name] && (!c.all || !every(h)) && (c.settings == "" || name != "claude")
	})
}

// wiringEnv describes this machine and this binary.
func (a *app) wiringEnv(settings string) (env wiring.Env, err error) {
	env = wiring.Env{OS: runtime.GOOS, Getenv: os.Getenv}
	if env.Home, err = os.UserHomeDir(); err != nil {
		return env, err
	}
	if env.Bin, err = os.Executable(); err != nil {
		return env, err
	}
	// A package manager's link on the PATH outlives the version it points to.
	if link, err := exec.LookPath("engrim"); err == nil && sameFile(link, env.Bin) {
		env.Bin = link
	}
	if settings != "" {
		env.Settings, err = filepath.Abs(settings)
	}
	env.Project = node.Checkout(".", env.Home)
	return env, err
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, _ := os.Stat(b)
	return err == nil && os.SameFile(first, second)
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
		env, err := a.wiringEnv(choice.settings)
		if err != nil {
			return err
		}
		env.Strict, env.Footer = strict || strictByEnv(), *footer
		chosen := choice.chosen(func(h hosts.Host) bool { return !h.Info().PerProject })
		if len(chosen) == 0 {
			chosen = setup.Detect(all.Hosts(), env)
		}
		if codex := hosts.Find(all.Hosts(), "codex"); *codexMCP && !slices.Contains(chosen, codex) {
			chosen = append(chosen, codex)
		}
		if len(chosen) == 0 {
			a.printf("No agent's settings folder is here yet, so this wires Claude Code. For others see `engrim setup --help`.\n")
			chosen = all.Hosts()[:1]
		}
		plans := setup.Install(chosen, env, func(_ hosts.Host, p wiring.Part) bool {
			return *noGuidance && filepath.Base(p.Path) == "CLAUDE.md"
		})
		if err = a.carryOut(plans, env, choice.dryRun, "up to date"); choice.dryRun {
			return err
		}
		if problem := a.prepareStore(cmd.Context()); problem != nil {
			a.notef("%s", oneLine(problem.Error()))
		}
		for _, h := range chosen {
			if adviser, ok := h.(hosts.Adviser); ok && adviser.Advice(env) != "" {
				a.printf("%s %s\n", a.paint(yellow, "!"), adviser.Advice(env))
			}
		}
		if _, missing := exec.LookPath("engrim"); missing != nil {
			a.printf("%s engrim is not on the PATH, so agents can't run it by name: add %s.\n", a.paint(yellow, "!"), filepath.Dir(env.Bin))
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
		env, err := a.wiringEnv(choice.settings)
		if err != nil {
			return err
		}
		detected := func(h hosts.Host) bool { return h.Detected(env) }
		chosen := choice.chosen(detected)
		if len(chosen) == 0 {
			chosen = setup.Detect(all.Hosts(), env)
		}
		cfg, err := a.config()
		if err != nil {
			return err
		}
		err = a.carryOut(setup.Remove(all.Hosts(), chosen, env, backupDir(cfg.Home)), env, choice.dryRun, "nothing to remove")
		a.printf("Your memory stays in %s.\n", tilde(cfg.StorePath(), env.Home))
		if service.Wanted(cfg.Home) {
			a.printf("It still syncs; `engrim node uninstall` ends that.\n")
		}
		return err
	}
	return cmd
}

func backupDir(home string) string { return filepath.Join(home, "backups", "settings") }

// carryOut prints and applies plans. A file that can't be edited doesn't stop the others.
func (a *app) carryOut(plans []setup.Plan, env wiring.Env, dryRun bool, unchanged string) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	var conflicts []string
	backedUp := false
	for _, plan := range plans {
		title := a.paint(bold, plan.Host.Info().Title)
		if len(plan.Changes) == 0 {
			title += ": " + unchanged
		}
		a.printf("%s\n", title)
		for _, c := range plan.Changes {
			problem, action := c.Conflict, c.Action()
			if !dryRun {
				problem = c.Apply(backupDir(cfg.Home))
			}
			if problem != nil {
				conflicts = append(conflicts, c.Path)
				a.printf("  %s %s: %s\n", a.paint(red, "conflict"), tilde(c.Path, env.Home), oneLine(problem.Error()))
				continue
			}
			backedUp = backedUp || !dryRun && action != "create"
			kinds := strings.NewReplacer(" ", ", ", "_", " ", "[", "(", "]", ")").Replace(fmt.Sprint(c.Kinds))
			a.printf("  %s %s %s\n", did(dryRun, action+"d", action), tilde(c.Path, env.Home), a.paint(dim, kinds))
		}
	}
	if backedUp {
		a.printf("The earlier versions are in %s.\n", tilde(backupDir(cfg.Home), env.Home))
	}
	if len(conflicts) > 0 {
		return fmt.Errorf("could not safely edit %s, and left it untouched; mend that and run this again", strings.Join(conflicts, " and "))
	}
	return nil
}

// tilde shortens a path below the home folder.
func tilde(path, home string) string {
	if rel, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join("~", rel)
	}
	return path
}
