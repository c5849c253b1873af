package node

import (
	"strings"

	"engrim/node/record"
	"engrim/node/request"
)

// Writing is the arguments of every verb that writes.
type Writing struct {
	Project string `json:"project" short:"p" max:"4096" doc:"A project's name or folder; the current one by default"`
	Agent   string `json:"origin_agent" also:"agent" max:"100" doc:"The agent that writes; detected by default"`
}

// Reading is the arguments of every other verb.
type Reading struct {
	Project string `json:"project" short:"p" max:"4096" doc:"A project's name or folder; the current one by default"`
	Agent   string `json:"origin_agent" also:"agent" max:"100"` // some clients name themselves in every call
}

// One is the argument of a verb on one record.
type One struct {
	ID request.ID `json:"id" required:"true" max:"200" doc:"The record's number, or the start of its uid"`
}

// Seen is the argument of a write that must only reach what its caller was shown.
type Seen struct {
	Version string `json:"version" max:"100" note:"The version that was read. If it has changed since, the write is refused"`
}

// Everywhere is the argument of a verb that can cover every project.
type Everywhere struct {
	All bool `json:"all" doc:"In every project"`
	// Unless makes that the default, unless the request names a project.
	Unless bool `json:"-"`
}

func (e Everywhere) covers(project string) bool { return e.All || e.Unless && project == "" }

// Project resolves a project as [project.Registry.Resolve] does, and tells the user if its folder has changed projects.
func (n *Node) Project(name, dir string) (Project, error) {
	p, err := n.Projects.Resolve(name, dir)
	if err == nil && n.home.Config.Notify != nil {
		if notice := n.Projects.TakeNotice(p); notice != "" {
			n.home.Notify("%s", notice)
		}
	}
	return p, err
}

// In returns the project that a request is about, and the node for its caller at work there.
func (n *Node) In(w Writing) (*Node, Project, error) {
	name := strings.TrimSpace(w.Project)
	if n.by.Who == record.Model {
		var err error
		if name, err = n.Projects.Meant(name, n.by.Dir); err != nil {
			return n, Project{}, err
		}
	}
	p, err := n.Project(name, n.by.Dir)
	by := n.by.Named(w.Agent)
	by.In = p.Name
	return n.As(by), p, err
}

// scope returns the names that a request reads, with the global layer, and its project's name. For every project both are empty.
func (n *Node) scope(r Reading, e Everywhere) (names []string, project string, err error) {
	if e.covers(r.Project) {
		return nil, "", nil
	}
	_, p, err := n.In(Writing(r))
	return n.Projects.Scope(p), p.Name, err
}
