// Package all lists the hosts that engrim knows, and holds the conformance
// suite that each of them passes.
package all

import (
	"engrim/hosts"
	"engrim/hosts/agentsmd"
	"engrim/hosts/antigravity"
	"engrim/hosts/claude"
	"engrim/hosts/cline"
	"engrim/hosts/codex"
	"engrim/hosts/copilot"
	"engrim/hosts/cursor"
	"engrim/hosts/gemini"
	"engrim/hosts/hermes"
	"engrim/hosts/opencode"
	"engrim/hosts/windsurf"
)

// Hosts returns every host. The first is the default.
func Hosts() []hosts.Host {
	return []hosts.Host{
		claude.Host{},
		codex.Host{},
		copilot.Host{},
		gemini.Host{},
		opencode.Host{},
		cursor.Host{},
		antigravity.Host{},
		windsurf.Host{},
		cline.Host{},
		hermes.Host{},
		agentsmd.Host{},
	}
}
