package setup

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/wiring"
	"engrim/node/note"
	"engrim/node/project"
)

// repository returns the machine as one that wires the current repository's own files.
func (m Machine) repository() (*Machine, error) {
	if !project.Versioned(m.Env.Project, m.Env.Home) {
		return nil, fmt.Errorf("--repo writes a repository's files, and %s is in none (your home folder never counts); run it in a checkout", m.Env.Project)
	}
	for _, name := range m.Hosts {
		if h := all.Find(name); h.WireRepo == nil {
			return nil, fmt.Errorf("--repo has no files for %s; it has for%s", h.Title(), flags(all.Where(func(h *adapter.Host) bool { return h.WireRepo != nil })))
		}
	}
	m.Repo, m.Env, m.Backups = true, m.Env.InRepo(), filepath.Join(m.Backups, "repo-"+note.Name(m.Env.Project))
	return &m, nil
}

func flags(hosts []*adapter.Host) (line string) {
	for _, h := range hosts {
		line += " --" + h.Name
	}
	return line
}

// Repository returns the names of the hosts that the current repository's own files wire, and what is amiss with those.
// It runs none of their commands, since anyone may have written them.
func (m *Machine) Repository() (hosts, faults []string) {
	repo, err := m.repository()
	if err != nil {
		return nil, nil
	}
	repo.Env.Strict = false
	wired := slices.DeleteFunc(repo.wired(), func(h *adapter.Host) bool { return !slices.ContainsFunc(h.Parts(repo.Env), wiring.Part.ForAnyMachine) })
	for _, h := range wired {
		hosts = append(hosts, h.Name)
		for _, c := range repo.Outdated(h) {
			if c.Conflict == nil && c.Updates(wiring.KindHooks) {
				faults = append(faults, fmt.Sprintf("%s is out of date; run `engrim setup --repo --%s` and commit it.", c.Path, h.Name))
			}
		}
	}
	if len(wired) > 0 {
		faults = append(faults, notOnPath()...)
	}
	return hosts, faults
}

func notOnPath() []string {
	if _, err := exec.LookPath("engrim"); err == nil {
		return nil
	}
	return []string{"engrim is not on the PATH, so this repository's hooks do nothing here, and an MCP server in its files fails, though it goes before your own; add its folder."}
}

// repoAdvice returns what the user must still do for the files to reach a cloud agent.
func (m *Machine) repoAdvice(hosts []*adapter.Host) (left []string) {
	for _, h := range hosts {
		left = append(left, m.Obstacles(h)...)
	}
	var files []string
	var hidden string
	for _, p := range partsOf(m.Env, hosts) {
		if rel, err := filepath.Rel(m.Env.Project, p.Path); err == nil && p.Present() && !slices.Contains(files, rel) {
			files = append(files, rel)
		} else if p.Kind == wiring.KindGuidance {
			hidden = wiring.WouldHide(m.Env)
		}
	}
	if hidden != "" {
		left = append(left, fmt.Sprintf("The cloud agents of Codex, Copilot and Cursor need a few lines in AGENTS.md, but a new one would hide %[1]s from some agents. Make it a link to %[1]s, and run this again.", hidden))
	}
	ask := exec.Command("git", append([]string{"-C", m.Env.Project, "-c", "core.fsmonitor=false", "check-ignore", "--"}, files...)...)
	if ignored, _ := ask.Output(); len(ignored) > 0 { // it fails if there are none
		left = append(left, "Git ignores "+strings.Join(strings.Fields(string(ignored)), ", ")+", and a cloud agent gets only what is committed. Take out any secret of yours, then use `git add -f`.")
	}
	return append(left, notOnPath()...)
}
