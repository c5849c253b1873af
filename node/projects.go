package node

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"engrim/node/internal/project"
	"engrim/store"
)

// A Project is what records are filed under.
type Project struct {
	Name   string   // what new records take: the folder's own name, or the one that it is linked to
	Names  []string // every name that it is read under, Name first
	Folder string   // its root on this machine; empty if it was given by name

	chosen []string // the names that may choose a team: from Name, back along the links, to the folder's own
	notes  notes
}

// Project resolves a project: the one that name gives, else the configured one,
// else that of dir, or of the working directory if dir is empty. The name "auto"
// is no name, and the path of an existing folder means that folder's project.
//
// It never waits for the write lock. What it cannot store at once, such as a
// folder's new remote, holds for the result anyway and is stored with the next write.
func (n *Node) Project(name, dir string) (Project, error) {
	m, err := n.naming()
	if err != nil {
		return Project{}, err
	}
	if name == "" || name == "auto" {
		name = n.cfg.Project
	}
	if isFolder(name) {
		name, dir = "", name
	}
	if name != "" {
		if filepath.IsAbs(name) && m.aliases[name] == "" {
			m.expect(name)
		}
		return m.project(name, ""), nil
	}
	p, err := n.projectOf(m, dir)
	if err == nil && len(m.local)+len(m.settings) > 0 && n.store.WriteWithin(0, func(tx *store.Tx) error { return m.save(tx, n.now()) }) == nil {
		clear(m.local)
		clear(m.settings)
	}
	return p, err
}

// ProjectOnce returns the project that a folder was part of when an agent ran in
// it. No configured project overrides it, and nothing is written.
func (n *Node) ProjectOnce(dir string) (Project, error) {
	m, err := n.naming()
	if err != nil {
		return Project{}, err
	}
	return n.projectOf(m, dir)
}

// projectOf returns the project of a folder, which may be gone.
func (n *Node) projectOf(m *naming, dir string) (Project, error) {
	if dir != "" && !isFolder(dir) {
		if name, err := n.nameOfGone(dir); name != "" || err != nil {
			return m.project(name, ""), err
		}
	}
	folder := project.Locate(dir, n.cfg.UserHome)
	name, err := n.follow(m, folder)
	return m.project(name, folder.Root), err
}

// Scope returns the project names that reading p covers: its own and the global layer.
func (n *Node) Scope(p Project) []string {
	if n.cfg.NoGlobal || p.Name == store.Global {
		return p.Names
	}
	return append(slices.Clone(p.Names), store.Global)
}

// ProjectInfo sums up one project's records.
type ProjectInfo struct {
	Project string `json:"project"`
	Records int    `json:"records"`
	Active  int    `json:"active"`
	Last    string `json:"last"` // the newest record's time

	newest int64
}

// Projects sums up the projects with these names, or all if names is nil, latest write first.
func (n *Node) Projects(names []string) ([]ProjectInfo, error) {
	m, err := n.naming()
	if err != nil {
		return nil, err
	}
	tallies, err := n.store.Tallies(store.Filter{Projects: names, Stale: true})
	if err != nil {
		return nil, err
	}
	aliases, byName := m.all(), map[string]ProjectInfo{}
	for _, t := range tallies {
		name := aliases.Current(t.Project)
		info, known := byName[name]
		info.Project, info.Records = name, info.Records+t.Count
		if t.Status == store.Active {
			info.Active += t.Count
		}
		if !known || t.Newest > info.newest {
			info.newest, info.Last = t.Newest, t.NewestTS
		}
		byName[name] = info
	}
	infos := slices.AppendSeq([]ProjectInfo{}, maps.Values(byName))
	slices.SortFunc(infos, func(a, b ProjectInfo) int {
		return cmp.Or(cmp.Compare(b.newest, a.newest), cmp.Compare(a.Project, b.Project))
	})
	return infos, nil
}
