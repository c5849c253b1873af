// Package all lists the hosts that engrim knows. A new host needs a line in [Hosts].
package all

import (
	"slices"
	"strings"

	"engrim/hosts/agentsmd"
	"engrim/hosts/antigravity"
	"engrim/hosts/claude"
	"engrim/hosts/cline"
	"engrim/hosts/codex"
	"engrim/hosts/copilot"
	"engrim/hosts/cursor"
	"engrim/hosts/gemini"
	"engrim/hosts/hermes"
	"engrim/hosts/internal/adapter"
	"engrim/hosts/opencode"
	"engrim/hosts/windsurf"
)

// Hosts returns every host. The first is the default.
func Hosts() []adapter.Host {
	return []adapter.Host{
		claude.New(),
		codex.New(),
		copilot.New(),
		gemini.New(),
		opencode.New(),
		cursor.New(),
		antigravity.New(),
		windsurf.New(),
		cline.New(),
		hermes.New(),
		agentsmd.New(),
	}
}

// Find returns the host with that name or alias, in any case, or nil.
func Find(name string) adapter.Host {
	name = strings.ToLower(strings.TrimSpace(name))
	for _, h := range Hosts() {
		if info := h.Info(); info.Name == name || slices.Contains(info.Aliases, name) {
			return h
		}
	}
	return nil
}
