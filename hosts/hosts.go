// Package hosts names the coding agents that engrim speaks to. Start with [All].
//
// The packages below it are the ways in to a node's memory, and take a host by its name:
//
//	hook       answers a host's hooks
//	setup      wires hosts to engrim, and checks that the wiring works
//	bootstrap  imports the conversations that hosts have kept
//	mcp        the Model Context Protocol server
//	api, web   the HTTP API, and the page that uses it
//	proxy      stands in for a model's API
//	acp        hands a task to an agent
//	tools      calls other MCP servers
//	approval   the gate that those last two pass
//
// The rest, such as claude and codex, each translate one agent. They share an
// interface that is internal, because it changes whenever a host does, and all
// pass the conformance suite in this package's tests.
package hosts

import (
	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
)

// Info describes a host.
type Info struct {
	Name    string   // for --agent and for setup's flag
	Aliases []string // other spellings of both
	Title   string   // for people
	// PerProject marks wiring that lands in the project, so only on request.
	PerProject bool
	// History marks a host whose past conversations can be imported.
	History bool
}

// All returns every host. The first is the default.
func All() []Info {
	var infos []Info
	for _, h := range all.Hosts() {
		infos = append(infos, infoOf(h))
	}
	return infos
}

// Find returns the host with that name or alias, in any case.
func Find(name string) (Info, bool) {
	if h := all.Find(name); h != nil {
		return infoOf(h), true
	}
	return Info{}, false
}

func infoOf(h adapter.Host) Info {
	info := h.Info()
	_, history := h.(adapter.Archivist)
	return Info{Name: info.Name, Aliases: info.Aliases, Title: info.Title, PerProject: info.PerProject, History: history}
}
