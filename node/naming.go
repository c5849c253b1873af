package node

import (
	"maps"
	"slices"
	"time"

	"engrim/store"
)

// notes is what resolving a project found out and has yet to store.
type notes struct{ settings, local map[string]string }

func (s notes) save(tx *store.Tx, now time.Time) error {
	for key, value := range s.settings {
		if err := tx.Set(store.Personal, key, value, now); err != nil {
			return err
		}
	}
	for key, value := range s.local {
		if err := tx.SetLocal(key, value); err != nil {
			return err
		}
	}
	return nil
}

// naming holds the settings that join names, with the changes made to them. Records are never rewritten
// when a project changes its name, and the settings hold on all of one's devices, also on those whose clone
// still has the old remote. An alias is engrim's guess, and only joins what is read. A link is a person's
// word, and also chooses a team.
type naming struct {
	aliases, links store.Renames
	apart          map[string]bool
	notes
}

func (n *Node) naming() (*naming, error) { return namingIn(n.store) }

func namingIn(in interface{ Naming() (store.Naming, error) }) (*naming, error) {
	stored, err := in.Naming()
	m := &naming{stored.Aliases, stored.Links, stored.Apart, notes{map[string]string{}, map[string]string{}}}
	for _, name := range stored.Void {
		m.alias(name, "") // for the devices that know of no partings
	}
	return m, err
}

func (m *naming) alias(from, to string) { m.aliases[from], m.settings[store.AliasPrefix+from] = to, to }

// link makes to the name of from's project, even if from was to's later name.
func (m *naming) link(from, to string) {
	m.links[from], m.settings[store.LinkPrefix+from] = to, to
	if to != "" && slices.Contains(m.aliases.Trail(to), from) {
		m.alias(to, "")
	}
}

// keepApart bars every alias between one of these names and one of those.
func (m *naming) keepApart(these, those []string) {
	for _, a := range these {
		for _, b := range those {
			m.apart[store.Pair(a, b)], m.settings[store.ApartPrefix+store.Pair(a, b)] = true, "1"
		}
	}
}

// parted reports whether a person has parted the projects of these two names.
func (m *naming) parted(a, b string) bool {
	all := m.all()
	those := all.Names(b)
	return slices.ContainsFunc(all.Names(a), func(a string) bool {
		return slices.ContainsFunc(those, func(b string) bool { return m.apart[store.Pair(a, b)] })
	})
}

func (m *naming) all() store.Renames { return store.Naming{Aliases: m.aliases, Links: m.links}.All() }

func (m *naming) joined(a, b string) bool { return m.all().Same(a, b) }

// project returns the project of whatever calls itself name. New records take that name, or the one
// that it is linked to, and never an alias's: so a wrong guess can be undone, and each side is whole.
func (m *naming) project(name, folder string) Project {
	p := Project{Name: m.links.Current(name), Folder: folder, chosen: m.links.Trail(name), notes: m.notes}
	slices.Reverse(p.chosen)
	p.Names = slices.Insert(slices.DeleteFunc(m.all().Names(name), func(other string) bool { return other == p.Name }), 0, p.Name)
	return p
}

// adopt joins, here too, the names that another store has joined, unless this one has
// had its own say on them. What that store's owner linked chooses none of the teams here.
func (m *naming) adopt(other *naming, names []string, teams bindings) {
	theirs := other.all()
	for _, from := range slices.Sorted(maps.Keys(theirs)) {
		to := theirs[from]
		switch {
		case to == "" || names != nil && !slices.Contains(names, from):
		case m.aliases[from] != "" || m.links[from] != "" || m.joined(from, to) || m.parted(from, to):
		case other.links[from] != "" && !teams.any(m.all().Names(to)):
			m.link(from, to)
		default:
			m.alias(from, to)
		}
	}
}

// bindings are the ties between projects' names and teams.
type bindings []store.Binding

// any reports whether a team's records show under one of these names.
func (bs bindings) any(names []string) bool {
	return slices.ContainsFunc(bs, func(b store.Binding) bool { return slices.Contains(names, b.Project) })
}

// taking returns the binding through which p's new records go to a team. An alias never chooses one.
func (bs bindings) taking(p Project) (store.Binding, bool) {
	for _, name := range p.chosen {
		if i := slices.IndexFunc(bs, func(b store.Binding) bool { return b.Project == name && b.Writes }); i >= 0 {
			return bs[i], true
		}
	}
	return store.Binding{}, false
}
