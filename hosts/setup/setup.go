// Package setup wires hosts to engrim, unwires them, and checks by running
// them that the wired commands work.
//
// [New] returns the [Machine], whose methods make plans without touching the
// disk. [Change.Apply] then writes one file, after backing it up.
package setup

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/wiring"
	"engrim/node"
	"engrim/node/config"
)

// Options are the user's choices.
type Options struct {
	Settings   string // replaces Claude Code's settings file
	NoClaudeMD bool   // leave CLAUDE.md alone
	Footer     bool   // replace the status line of a host that shows one of its own
	Strict     bool   // make stop hooks hold the agent back until its decisions are recorded
}

// A Machine is this computer's hosts. It wires them to the running program.
// Its methods take hosts by name, and pass over one that engrim does not know.
type Machine struct {
	env        wiring.Env
	backups    string
	noClaudeMD bool
}

// New returns the machine of cfg's user, with the working directory as its project.
func New(cfg node.Config, o Options) (_ *Machine, err error) {
	if cfg.UserHome == "" {
		return nil, errors.New("the agents' settings are in your home folder, which is unknown; set HOME")
	}
	env := wiring.Local(cfg.UserHome)
	env.Footer, env.Strict, env.Project = o.Footer, o.Strict, node.Checkout(".", env.Home)
	if env.Bin, err = os.Executable(); err != nil {
		return nil, err
	}
	// A package manager's link on the PATH outlives the version it points to.
	if link, err := exec.LookPath("engrim"); err == nil && config.SameFile(link, env.Bin) {
		env.Bin = link
	}
	if o.Settings != "" {
		env.Settings, err = filepath.Abs(o.Settings)
	}
	return &Machine{env, filepath.Join(cfg.Home, "backups", "settings"), o.NoClaudeMD}, err
}

// Program returns the path by which hosts run engrim.
func (m *Machine) Program() string { return m.env.Bin }

// Backups returns the folder that holds each file as it was before a change.
func (m *Machine) Backups() string { return m.backups }

// Detected reports whether a host is installed here.
func (m *Machine) Detected(name string) bool {
	h := all.Find(name)
	return h != nil && h.Detected(m.env)
}

// Advice returns what the user must still do once a host is wired, if anything.
func (m *Machine) Advice(name string) string {
	if adviser, ok := all.Find(name).(adapter.Adviser); ok {
		return adviser.Advice(m.env)
	}
	return ""
}

// A Plan is what is to change for one host.
type Plan struct {
	Title   string // the host's
	Changes []Change
}

// A Change is what is to be done to one file.
type Change struct {
	Path     string
	Action   string   // create, update, delete or conflict
	Parts    []string // what differs, such as hooks or status_line
	Conflict error    // why the file must be left alone

	edit    wiring.Change
	backups string
}

// Apply makes the change in one step, unless it is a conflict or the file has changed since it was planned.
func (c Change) Apply() error { return c.edit.Apply(c.backups) }

// Install plans the wiring of the named hosts.
func (m *Machine) Install(names ...string) []Plan {
	return m.install(named(names), func(_ adapter.Host, p wiring.Part) bool { return m.noClaudeMD && filepath.Base(p.Path) == "CLAUDE.md" })
}

// Upgrade plans to bring the hosts that are wired up to this version.
func (m *Machine) Upgrade() []Plan {
	return m.install(slices.DeleteFunc(all.Hosts(), func(h adapter.Host) bool { return !wired(h, m.env) }), m.declined)
}

// Repair is [Machine.Upgrade], and also wires the hosts that are installed but not wired.
func (m *Machine) Repair() []Plan {
	return m.install(slices.DeleteFunc(all.Hosts(), func(h adapter.Host) bool { return !h.Detected(m.env) }), m.declined)
}

func (m *Machine) declined(h adapter.Host, p wiring.Part) bool { return declined(p) && wired(h, m.env) }

func (m *Machine) install(chosen []adapter.Host, skip func(adapter.Host, wiring.Part) bool) []Plan {
	return m.plans(chosen, nil, func(h adapter.Host) []wiring.Change {
		return wiring.Install(slices.DeleteFunc(h.Parts(m.env), func(p wiring.Part) bool { return skip(h, p) }))
	})
}

// Remove plans the unwiring of the named hosts. A file that they share with
// another wired host stays.
func (m *Machine) Remove(names ...string) []Plan {
	chosen := named(names)
	var shared []string
	for _, h := range all.Hosts() {
		if !slices.Contains(chosen, h) && wired(h, m.env) {
			for _, p := range h.Parts(m.env) {
				shared = append(shared, p.Path)
			}
		}
	}
	return m.plans(chosen, shared, func(h adapter.Host) []wiring.Change { return wiring.Remove(h.Parts(m.env), m.backups) })
}

// plans changes each file at most once, and those in taken not at all.
func (m *Machine) plans(chosen []adapter.Host, taken []string, changes func(adapter.Host) []wiring.Change) (plans []Plan) {
	for _, h := range chosen {
		plan := Plan{Title: h.Info().Title}
		for _, edit := range changes(h) {
			if slices.Contains(taken, edit.Path) {
				continue
			}
			c := Change{Path: edit.Path, Action: edit.Action(), Conflict: edit.Conflict, edit: edit, backups: m.backups}
			for _, kind := range edit.Kinds {
				c.Parts = append(c.Parts, string(kind))
			}
			taken, plan.Changes = append(taken, c.Path), append(plan.Changes, c)
		}
		plans = append(plans, plan)
	}
	return plans
}

func named(names []string) []adapter.Host {
	return slices.DeleteFunc(all.Hosts(), func(h adapter.Host) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return all.Find(name) == h })
	})
}

// wired reports whether the host calls engrim at all.
func wired(h adapter.Host, env wiring.Env) bool {
	return slices.ContainsFunc(h.Parts(env), func(p wiring.Part) bool {
		return len(p.Commands()) > 0 || h.Info().PerProject && p.Present()
	})
}
