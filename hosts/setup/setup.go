// Package setup wires hosts to engrim, and unwires them.
//
// [New] returns the [Machine], whose methods make plans without touching the
// disk. [Machine.Apply] then writes the files, after backing them up.
package setup

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"engrim/hosts/agent/claude"
	"engrim/hosts/agent/codex"
	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/wiring"
	"engrim/node"
	"engrim/node/note"
	"engrim/node/project"
)

// Options are the user's choices.
type Options struct {
	Hosts      []string // the names of those to wire or unwire; if there are none, those that are installed
	All        bool     // every host, installed or not
	AlsoCodex  bool     // beside whichever hosts that makes
	Settings   string   // replaces Claude Code's settings file, and names that host
	NoClaudeMD bool     // leave CLAUDE.md alone
	Footer     bool     // replace the status line of a host that shows one of its own
	Strict     bool     // make stop hooks hold the agent back until its decisions are recorded
	Repo       bool     // the current repository's own files, and none of the user's
}

// A Machine is this computer's hosts. It wires them to the running program.
type Machine struct {
	Options
	Env     wiring.Env
	Self    string // the running program
	Backups string // the folder that holds each file as it was before a change

	notes string // the folder of the times at which hosts were wired
}

// New returns the machine of cfg's user, with the working directory as its project.
func New(cfg node.Config, o Options) (_ *Machine, err error) {
	if cfg.UserHome == "" {
		return nil, errors.New("the agents' settings are in your home folder, which is unknown; set HOME")
	}
	env := wiring.Local(cfg.UserHome)
	env.Footer, env.Strict, env.Project = o.Footer, o.Strict, project.Top(".", env.Home)
	env.Working, _ = os.Getwd() // without one, no project's settings count
	for _, h := range all.Where(func(h *adapter.Host) bool { return h.Fallbacks != nil && h.Detected(env) }) {
		env.Fallbacks = append(env.Fallbacks, h.Fallbacks(env)...)
	}
	self, bin, err := locate(cfg.Home)
	if env.Bin = bin; err != nil {
		return nil, err
	}
	if o.Settings != "" {
		env.Settings, err = filepath.Abs(o.Settings)
	}
	m := &Machine{o, env, self, filepath.Join(cfg.Home, "backups", "settings"), filepath.Join(cfg.Home, "hooks", "wired")}
	if o.Repo && err == nil {
		return m.repository()
	}
	return m, err
}

// A Plan is what is to change for one host.
type Plan struct {
	Title   string // the host's
	Changes []wiring.Change
	Shared  []Shared // what removal leaves

	wires string // the host's name, unless it is being unwired
}

// Shared is a file that keeps engrim's part for another host.
type Shared struct{ Path, With string }

// Apply carries out the plans, and reports whether that put anything in [Machine.Backups].
// A file that can't be written becomes a conflict in its plan, and doesn't stop the others.
// Nothing is written if the program that hosts are to call can't be put in its place.
func (m *Machine) Apply(plans []Plan) (backedUp bool, err error) {
	if !m.Repo && slices.ContainsFunc(plans, func(p Plan) bool { return p.wires != "" }) {
		if err := m.Keep(); err != nil {
			return false, fmt.Errorf("%s lies where an upgrade removes it, and cannot be copied: %w; install it in a folder that stays", m.Self, err)
		}
	}
	for _, plan := range plans {
		for i := range plan.Changes {
			c := &plan.Changes[i]
			if c.Conflict = c.Apply(m.Backups); m.Repo {
				continue
			}
			backedUp = backedUp || c.Conflict == nil && c.Action() != "create"
			if plan.wires != "" && (c.Updates(wiring.KindHooks) || c.Updates(wiring.KindPlugin)) {
				_ = note.File(filepath.Join(m.notes, plan.wires)).Set("\n") // doctor can do without
			}
		}
	}
	return backedUp, nil
}

// WiredSince returns a time from which the host has had the hooks of this version: when setup last
// changed them, or their file was last written, if that is earlier.
func (m *Machine) WiredSince(h *adapter.Host) (since time.Time, known bool) {
	hooks := h.Parts(m.Env)[0]
	files := []string{filepath.Join(m.notes, h.Name)}
	if wiring.Exists(files[0]) || len(wiring.Install([]wiring.Part{hooks})) == 0 {
		files = append(files, hooks.Path)
	}
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && (!known || info.ModTime().Before(since)) {
			since, known = info.ModTime(), true
		}
	}
	return since, known
}

// Conflicts returns an error that names the files which the plans must leave alone, if there are any.
func Conflicts(plans []Plan) error {
	var paths []string
	for _, plan := range plans {
		for _, c := range plan.Changes {
			if c.Conflict != nil && !slices.Contains(paths, c.Path) {
				paths = append(paths, c.Path)
			}
		}
	}
	if paths == nil {
		return nil
	}
	return fmt.Errorf("could not safely edit %s, and left it untouched; mend that and run this again", strings.Join(paths, " and "))
}

// chosen returns the hosts that the options name, or else those that are installed. every says which All means.
func (m *Machine) chosen(every func(*adapter.Host) bool) []*adapter.Host {
	if m.Repo {
		return all.Where(func(h *adapter.Host) bool {
			return h.WireRepo != nil && (m.All || m.Hosts == nil || slices.Contains(m.Hosts, h.Name))
		})
	}
	named := all.Where(func(h *adapter.Host) bool {
		return slices.Contains(m.Hosts, h.Name) || m.All && every(h) || m.Settings != "" && h == claude.Host
	})
	if len(named) > 0 {
		return named
	}
	return all.Where(func(h *adapter.Host) bool { return !h.PerProject && h.Detected(m.Env) })
}

// An Installation is the plan of `engrim setup`.
type Installation struct {
	Plans   []Plan
	Hosts   []string // the names of those that it wires
	Guessed bool     // no host is named or installed, so it wires Claude Code
	// Advice returns what the user must still do once the plans are carried out.
	Advice func() []string
}

// Install plans the wiring of the chosen hosts.
func (m *Machine) Install() (in Installation) {
	chosen := m.chosen(func(h *adapter.Host) bool { return !h.PerProject })
	if m.AlsoCodex && !slices.Contains(chosen, codex.Host) {
		chosen = append(chosen, codex.Host)
	}
	if in.Guessed = len(chosen) == 0; in.Guessed {
		chosen = append(chosen, claude.Host)
	}
	for _, h := range chosen {
		in.Hosts = append(in.Hosts, h.Name)
	}
	in.Plans = m.install(chosen, func(_ *adapter.Host, p wiring.Part) bool { return m.NoClaudeMD && filepath.Base(p.Path) == "CLAUDE.md" })
	in.Advice = func() []string {
		if m.Repo {
			return m.repoAdvice(chosen)
		}
		left := m.advice(chosen)
		if _, missing := exec.LookPath("engrim"); missing != nil {
			left = append(left, fmt.Sprintf("engrim is not on the PATH, so agents can't run it by name: add %s.", filepath.Dir(m.Env.Bin)))
		}
		return left
	}
	return in
}

// advice returns what the user must still do for hosts that are wired.
func (m *Machine) advice(hosts []*adapter.Host) (left []string) {
	for _, h := range hosts {
		left = slices.Concat(left, m.Obstacles(h), m.Advice(h))
	}
	if m.Copied() && len(hosts) > 0 {
		left = append(left, fmt.Sprintf("%s lies where an upgrade removes it, so agents run a copy, %s; `engrim upgrade` renews that.", m.Self, m.Env.Bin))
	}
	return left
}

// Advice returns what the user must still do for a host that is wired, if anything.
func (m *Machine) Advice(h *adapter.Host) []string {
	if h.Advice == nil {
		return nil
	}
	return slices.DeleteFunc([]string{h.Advice(m.Env)}, func(text string) bool { return text == "" })
}

// Obstacles says which settings keep a host from running engrim's hooks. They are the user's or an administrator's, so nothing changes them.
func (m *Machine) Obstacles(h *adapter.Host) (found []string) {
	if h.Obstacles != nil {
		for _, setting := range h.Obstacles(m.Env) {
			found = append(found, fmt.Sprintf("%s does not run engrim's hooks, since %s; change that, or ask whoever manages it", h.Title(), setting))
		}
	}
	return found
}

func (m *Machine) wired() []*adapter.Host {
	return all.Where(func(h *adapter.Host) bool { return h.Wired(m.Env) })
}

// Outdated returns the changes that [Machine.Upgrade] would make for one host.
func (m *Machine) Outdated(h *adapter.Host) []wiring.Change {
	return m.install([]*adapter.Host{h}, m.declined)[0].Changes
}

// Repair is [Machine.Upgrade], and also wires the hosts that are installed but not wired.
func (m *Machine) Repair() []Plan {
	return m.install(all.Where(func(h *adapter.Host) bool { return h.Detected(m.Env) }), m.declined)
}

func (m *Machine) declined(h *adapter.Host, p wiring.Part) bool {
	return p.Declined() && h.Wired(m.Env) && !slices.ContainsFunc(m.misplaced(h), func(old wiring.Part) bool { return old.Kind == p.Kind })
}

func (m *Machine) install(chosen []*adapter.Host, skip func(*adapter.Host, wiring.Part) bool) (plans []Plan) {
	env := m.Env
	for _, h := range chosen {
		env.Along = append(env.Along, h.Name)
	}
	var earlier []wiring.Change
	others := partsOf(env, append(m.wired(), chosen...))
	for _, h := range chosen {
		var parts []wiring.Part
		for _, p := range append(h.Parts(env), m.misplaced(h)...) {
			if !skip(h, p) {
				parts = append(parts, p.Beside(others))
			}
		}
		changes := wiring.Install(parts, earlier...)
		plans, earlier = append(plans, Plan{Title: h.Title(), Changes: changes, wires: h.Name}), append(earlier, changes...)
	}
	return plans
}

func partsOf(env wiring.Env, hosts []*adapter.Host) (parts []wiring.Part) {
	for _, h := range hosts {
		parts = append(parts, h.Parts(env)...)
	}
	return parts
}

// Remove plans the unwiring of the chosen hosts. What they share with another wired host stays.
func (m *Machine) Remove() (plans []Plan) {
	chosen := m.chosen(func(h *adapter.Host) bool { return h.Detected(m.Env) })
	staying := slices.DeleteFunc(m.wired(), func(h *adapter.Host) bool { return slices.Contains(chosen, h) })
	every := partsOf(m.Env, all.Hosts())
	var earlier []wiring.Change
	for _, h := range chosen {
		plan := Plan{Title: h.Title()}
		own := slices.DeleteFunc(h.Parts(m.Env), func(p wiring.Part) bool {
			i := slices.IndexFunc(staying, func(other *adapter.Host) bool {
				return slices.ContainsFunc(other.Parts(m.Env), func(theirs wiring.Part) bool { return theirs.Serves(p) })
			})
			if i >= 0 && !p.Spare && p.Present() {
				plan.Shared = append(plan.Shared, Shared{p.Path, staying[i].Title()})
			}
			return i >= 0
		})
		for _, c := range wiring.Remove(own, m.Backups, earlier...) {
			plan.Changes = append(plan.Changes, c.Spared(every))
		}
		plans, earlier = append(plans, plan), append(earlier, plan.Changes...)
	}
	return plans
}
