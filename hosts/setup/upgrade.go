package setup

import (
	"fmt"
	"os/exec"
	"slices"

	"engrim/hosts/agent/agentsmd"
	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/wiring"
	"engrim/node/config"
	"engrim/node/project"
)

// Upgrade plans to bring the hosts that are wired up to this version, and the guidance in the projects at roots.
// What Git tracks is the team's, so it only advises on a repository's hooks, and on guidance that is not the current project's.
func (m *Machine) Upgrade(roots []string) Installation {
	wired := all.Where(func(h *adapter.Host) bool { return h.Wired(m.Env) || m.misplaced(h) != nil })
	in := Installation{Plans: m.install(wired, m.declined)}
	for _, h := range wired {
		in.Hosts = append(in.Hosts, h.Name)
	}
	var left []string
	for _, root := range roots {
		there := *m
		if there.Env.Project = root; config.SameFile(root, m.Env.Project) || !agentsmd.Host.Wired(there.Env) {
			continue
		}
		switch plan := there.install([]*adapter.Host{agentsmd.Host}, there.declined)[0]; {
		case len(plan.Changes) == 0:
		case slices.ContainsFunc(plan.Changes, func(c wiring.Change) bool { return c.Conflict != nil || there.tracks(c.Path) }):
			left = append(left, fmt.Sprintf("The guidance for agents in %s is out of date: run `engrim upgrade` there, and commit what it changes.", root))
		default:
			in.Plans = append(in.Plans, plan)
		}
	}
	in.Advice = func() []string {
		_, faults := m.Repository()
		return slices.Concat(m.advice(wired), faults, left)
	}
	return in
}

func (m *Machine) misplaced(h *adapter.Host) []wiring.Part {
	env := m.Env
	if env.Agent = h.Name; h.Misplaced == nil || env.Repo {
		return nil
	}
	return h.Misplaced(env)
}

// tracks reports whether a file is under the project's version control, or may be.
func (m *Machine) tracks(file string) bool {
	if !project.Versioned(m.Env.Project, m.Env.Home) {
		return false
	}
	listed, err := exec.Command("git", "-C", m.Env.Project, "-c", "core.fsmonitor=false", "ls-files", "--", file).Output()
	return err != nil || len(listed) > 0
}
