// Package agentsmd serves any agent that reads a project's AGENTS.md and can
// run a command. There are no hooks: a block in that file asks the agent to
// call engrim itself.
package agentsmd

import (
	"path/filepath"

	"engrim/hosts"
	"engrim/hosts/wiring"
)

// Host is any reader of AGENTS.md.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info {
	return hosts.Info{Name: "agents-md", Title: "AGENTS.md", Key: "agents_md", PerProject: true}
}

// Event implements [hosts.Host], for people who script an agent of their own.
func (Host) Event(c hosts.Call) hosts.Event { return c.Event() }

// Reply implements [hosts.Host] with plain text.
func (Host) Reply(_ hosts.Event, o hosts.Outcome) hosts.Reply { return hosts.Reply{Stdout: o.Context} }

// Sample implements [hosts.Host].
func (Host) Sample(_, dir, text string) hosts.Fields { return hosts.Fields{"cwd": dir, "prompt": text} }

// Detected implements [hosts.Host]. Many projects have the file, so only the block counts.
func (h Host) Detected(env wiring.Env) bool { return h.Parts(env)[0].Present() }

// Parts implements [hosts.Host].
func (Host) Parts(env wiring.Env) []wiring.Part {
	return []wiring.Part{wiring.Guidance(filepath.Join(env.Project, "AGENTS.md"), false)}
}
