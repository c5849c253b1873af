package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"engrim/cmd/internal/version"
	"engrim/hosts/hook"
	"engrim/hosts/setup"
	"engrim/node"
	"engrim/node/control"
	"engrim/node/service"
	"engrim/store"
)

// A diagnosis is doctor's JSON. The Python engrim fixed most of its keys.
type diagnosis struct {
	Platform map[string]any `json:"platform"`
	Database struct {
		Path        string         `json:"path"`
		Integrity   string         `json:"integrity"`
		JournalMode string         `json:"journal_mode"`
		Active      int            `json:"active_records"`
		Total       int            `json:"total_records"`
		ByType      map[string]int `json:"by_type"`
		Turns       int            `json:"log_turns"`
		Queued      int            `json:"queued_captures"`
	} `json:"database"`
	Semantic struct {
		Model    string `json:"model"`
		Ready    bool   `json:"ready"`
		Embedded int    `json:"embedded_count"`
	} `json:"semantic"`
	Node struct {
		Wanted  bool `json:"wanted"`
		Running bool `json:"running"`
		Peers   int  `json:"peers"`
	} `json:"node"`
	Environments map[string]setup.Check `json:"environments"`
	Failures     []hook.Failure         `json:"hook_failures"`

	Issues   []string `json:"issues"`
	Warnings []string `json:"warnings"`
	Fixes    []string `json:"fixes"`

	fine []string // for people: what was found in order
}

func addf(list *[]string, format string, args ...any) {
	*list = append(*list, oneLine(fmt.Sprintf(format, args...)))
}

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the store, the model, each agent's hooks and the node",
		Long: `Check everything, and give the next step for each problem. Hooks are really run, against a scratch store.
Exits with 1 if something is broken, except with --json.`,
		Example: "  engrim doctor\n  engrim doctor --fix      after moving or replacing the binary",
		Args:    cobra.NoArgs,
	}
	fix := cmd.Flags().Bool("fix", false, "first rewire the agents, log queued turns, fetch the model, start the node and offer to scrub secrets")
	a.jsonFlag(cmd)
	a.projectFlag(cmd)
	_ = cmd.Flags().MarkHidden("project") // the Python engrim takes it; the checks are of every project
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		m, cfg, err := a.machine(setup.Options{})
		if err != nil {
			return err
		}
		driver := &hook.Driver{Config: cfg}
		d := &diagnosis{
			Platform:     map[string]any{"system": systemName(), "machine": runtime.GOARCH, "python": nil, "engrim_bin": m.Program(), "version": version.String()},
			Environments: map[string]setup.Check{}, Issues: []string{}, Warnings: []string{}, Fixes: []string{},
		}
		if *fix {
			a.repair(cmd.Context(), d, driver, m)
		}
		a.checkStore(d, driver)
		a.checkSecrets(d, *fix)
		d.checkHosts(cmd.Context(), m)
		d.checkNode(driver.Config.Home)
		d.checkFailures(driver.Config.Home)
		if a.json {
			out := json.NewEncoder(a.stdout)
			out.SetIndent("", "  ")
			out.SetEscapeHTML(false)
			return out.Encode(d)
		}
		return a.printDiagnosis(d)
	}
	return cmd
}

func systemName() string { return strings.ToUpper(runtime.GOOS[:1]) + runtime.GOOS[1:] }

// repair mends what it can. What it can't, the checks that follow report.
func (a *app) repair(ctx context.Context, d *diagnosis, driver *hook.Driver, m *setup.Machine) {
	home := driver.Config.Home
	for _, plan := range m.Repair() {
		for _, c := range plan.Changes {
			if err := c.Apply(); err == nil {
				addf(&d.Fixes, "%s: %sd %s", plan.Title, c.Action, tilde(c.Path, driver.Config.UserHome))
			} else if c.Conflict == nil {
				addf(&d.Issues, "cannot write %s: %v; mend that and run `engrim doctor --fix` again", c.Path, err)
			}
		}
	}
	n, err := a.open()
	if err != nil {
		return
	}
	if logged, _ := driver.Flush(n); logged > 0 {
		addf(&d.Fixes, "logged %d queued turn(s)", logged)
	}
	if embedded, _ := n.Embed(ctx, node.EmbedOptions{Download: true}); embedded > 0 {
		addf(&d.Fixes, "embedded %d record(s) and turn(s)", embedded)
	}
	if state, err := control.View(home); err == nil && state.Node == nil && service.Wanted(home) && !service.Disabled() {
		if err := control.StartService(ctx, home); err != nil {
			addf(&d.Issues, "cannot start the node: %v", err)
		} else {
			addf(&d.Fixes, "started the node")
		}
	}
}

func (a *app) checkStore(d *diagnosis, driver *hook.Driver) {
	db := &d.Database
	db.Path, db.ByType, db.Queued = driver.Config.StorePath(), map[string]int{}, driver.Queued()
	n, err := a.open()
	if err == nil {
		err = n.CatchUp()
	}
	if err == nil {
		err = d.readStore(n.Store())
	}
	switch {
	case err != nil:
		db.Integrity = err.Error()
		addf(&d.Issues, "%v", err)
		return
	case db.Integrity != "ok":
		addf(&d.Issues, "the store %s is damaged (%s); save what `engrim export --all` still gives, move the file aside, then restore a backup or sync from another device",
			db.Path, db.Integrity)
		return
	}
	addf(&d.fine, "Store: %d active of %d record(s), %d logged turn(s) in %s", db.Active, db.Total, db.Turns, db.Path)
	if info, err := os.Stat(db.Path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		addf(&d.Warnings, "other users can read the store; run `chmod 600 %s`", db.Path)
	}
	if db.Queued > 0 {
		addf(&d.Warnings, "%d capture(s) wait to be logged; the next hook does that, or `engrim doctor --fix`", db.Queued)
	}

	model, err := n.ModelState()
	d.Semantic.Model, d.Semantic.Ready, d.Semantic.Embedded = model.Name, model.Ready, model.Embedded
	switch {
	case err != nil:
		addf(&d.Issues, "Model: %v", err)
	case model.Off:
		addf(&d.fine, "Model: off by ENGRIM_EMBED, so search goes by keyword")
	case !model.Ready:
		addf(&d.Warnings, "search goes by keyword alone: %s", model.Problem)
	case model.Lacking > 0:
		addf(&d.Warnings, "%d record(s) and turn(s) can be found only by keyword; run `engrim doctor --fix`", model.Lacking)
	default:
		addf(&d.fine, "Model: %s, %d record(s) embedded", model.Name, model.Embedded)
	}
}

func (d *diagnosis) readStore(s *store.Store) error {
	db := &d.Database
	health, err := s.Check()
	if db.Integrity, db.JournalMode = health.Integrity, health.JournalMode; err != nil || db.Integrity != "ok" {
		return err
	}
	tallies, err := s.Tallies(store.Filter{Stale: true})
	if err != nil {
		return err
	}
	for _, t := range tallies {
		if db.Total += t.Count; t.Status == "active" {
			db.Active += t.Count
			db.ByType[t.Type] += t.Count
		}
	}
	db.Turns, err = s.CountTurns(store.TurnFilter{})
	return err
}

func (d *diagnosis) checkHosts(ctx context.Context, m *setup.Machine) {
	checks, err := m.Check(ctx)
	if err != nil {
		addf(&d.Issues, "cannot test the hooks: %v; check that the temporary folder is writable", err)
		return
	}
	for _, c := range checks {
		d.Environments[c.Key] = c
		d.Issues, d.Warnings = append(d.Issues, c.Issues...), append(d.Warnings, c.Warnings...)
		if !c.Wired || len(c.Issues) > 0 {
			continue
		}
		works := []string{fmt.Sprintf("%d hooks run", len(c.Hooks))}[:min(len(c.Hooks), 1)]
		for _, part := range slices.Sorted(maps.Keys(c.Working)) {
			if c.Working[part] && part != "assistant_capture" {
				works = append(works, part)
			}
		}
		addf(&d.fine, "%s: %s", c.Title, strings.Join(works, ", "))
	}
	if !slices.ContainsFunc(checks, func(c setup.Check) bool { return c.Detected || c.Wired }) {
		addf(&d.Warnings, "no coding agent was found; start yours once, then run `engrim setup`")
	}
}

func (d *diagnosis) checkNode(home string) {
	state, err := control.View(home)
	d.Node.Wanted, d.Node.Running, d.Node.Peers = service.Wanted(home), state.Node != nil, len(state.Peers)
	_, missing := control.Executable()
	switch {
	case err != nil:
		addf(&d.Issues, "Node: %v", err)
	case state.Node != nil:
		addf(&d.fine, "Node: running, knows %d peer(s)", len(state.Peers))
		for _, problem := range state.Node.Problems {
			addf(&d.Warnings, "Node: %s", problem)
		}
	case d.Node.Wanted && missing != nil:
		addf(&d.Issues, "Node: %v", missing)
	case d.Node.Wanted && !service.Disabled():
		addf(&d.Issues, "the node is not running, so nothing syncs; run `engrim node start`")
	case len(state.Peers) > 0:
		addf(&d.Warnings, "no node runs in the background, so only `engrim sync` syncs; `engrim node install` changes that")
	default:
		addf(&d.fine, "Node: not needed until you run `engrim pair`")
	}
	for _, peer := range state.Peers {
		problem := peer.Error
		for _, standing := range peer.Spaces {
			problem = cmp.Or(problem, standing.Error)
		}
		if problem != "" && peer.Name != "" { // one without a name has never been ours
			addf(&d.Warnings, "%s: %s", peer.Name, problem)
		}
	}
}

func (d *diagnosis) checkFailures(home string) {
	const shown = 5
	failures := hook.Failures(home, time.Now().AddDate(0, 0, -7))
	d.Failures = append([]hook.Failure{}, failures[max(len(failures)-shown, 0):]...)
	if len(failures) > 0 {
		addf(&d.Warnings, "hooks failed %d time(s) this week and let the agent carry on; the latest causes follow, and all are in %s",
			len(failures), hook.FailureLog(home))
	}
}

func (a *app) printDiagnosis(d *diagnosis) error {
	list := func(mark string, lines []string) {
		for _, line := range lines {
			a.printf("%s %s\n", mark, line)
		}
	}
	list(a.paint(green, "fixed"), d.Fixes)
	list(a.paint(green, "✓"), d.fine)
	list(a.paint(red, "✗"), d.Issues)
	list(a.paint(yellow, "!"), d.Warnings)
	for _, f := range d.Failures {
		a.printf("    %s %s: %s\n", a.paint(dim, f.Time.Local().Format("2006-01-02 15:04")), oneLine(f.Hook), clip(f.Cause, 240))
	}
	if len(d.Issues) > 0 {
		return fmt.Errorf("found %d problem(s); each ✗ line gives the next step", len(d.Issues))
	}
	return nil
}
