package node

import (
	"slices"

	"engrim/node/internal/jsonl"
	"engrim/store"
)

// An export of every project names each by its current name. So that the project arrives whole for a
// clone that goes by another, and can still be parted, its lines also carry the other names.

// otherNames is that part of an exported line.
type otherNames struct {
	FiledUnder string   `json:"filed_under,omitempty"` // the name that the record was written under
	AlsoNamed  []string `json:"also_named,omitempty"`  // on a project's first line
}

// namer returns a function that gives the other names for each record of an export in turn.
func (n *Node) namer() (func(store.Record) otherNames, error) {
	m, err := n.naming()
	all, named := m.all(), map[string]bool{}
	return func(r store.Record) (o otherNames) {
		current := all.Current(r.Project)
		if r.Project != current {
			o.FiledUnder = r.Project
		}
		if !named[current] {
			named[current], o.AlsoNamed = true, all.Names(current)[1:]
		}
		return o
	}, err
}

// ownProject returns the project that a line goes back to, having joined the names that it gives.
// A file is not a person's word, so it joins no two projects that both exist here, and only by aliases.
func (b *lineBatch) ownProject(line jsonl.Record) (Project, error) {
	m, name := b.naming, line.Project
	for _, other := range slices.Concat([]string{line.FiledUnder}, line.AlsoNamed) {
		if other == "" || other == store.Global || name == store.Global || b.weighed[store.Pair(name, other)] {
			continue
		}
		b.weighed[store.Pair(name, other)] = true
		if join, err := b.mayJoin(other, name); err != nil {
			return Project{}, err
		} else if join {
			m.alias(other, name)
			clear(b.projects)
		}
	}
	if line.FiledUnder != "" && line.FiledUnder != store.Global && name != store.Global {
		name = line.FiledUnder
	}
	if b.projects[name].Name == "" {
		b.projects[name] = m.project(name, "")
	}
	return b.projects[name], nil
}

func (b *lineBatch) mayJoin(from, to string) (bool, error) {
	m := b.naming
	if m.aliases[from] != "" || m.links[from] != "" || m.joined(from, to) || m.parted(from, to) {
		return false, nil
	}
	teams, err := b.node.store.Bindings()
	if err != nil {
		return false, err
	}
	if used, err := b.node.inUse(m, teams, from); err != nil || !used {
		return err == nil, err
	}
	used, err := b.node.inUse(m, teams, to)
	return !used && !bindings(teams).any(m.all().Names(from)), err
}
