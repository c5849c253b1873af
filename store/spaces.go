package store

import (
	"slices"
)

// A Space is this machine's number for a group that shares records.
type Space int64

// Personal is the space of the user's own devices. Every store has it.
const Personal Space = 1

// SpaceInfo describes a space.
type SpaceInfo struct {
	ID   Space
	Name string
	Me   string // the name that the user's records carry there; may be empty
}

// Spaces lists the spaces, Personal first.
func (v View) Spaces() ([]SpaceInfo, error) {
	return Collect(v, func(s *SpaceInfo) []any { return []any{&s.ID, &s.Name, &s.Me} }, "SELECT id, name, me FROM spaces ORDER BY id")
}

// AddSpace creates an empty space.
func (tx *Tx) AddSpace(name, me string) (Space, error) {
	id, err := tx.insert("INSERT INTO spaces (name, me) VALUES (?, ?)", name, me)
	return Space(id), err
}

// NameSpace changes a space's name and the user's name in it.
func (tx *Tx) NameSpace(s SpaceInfo) error {
	return tx.run("UPDATE spaces SET name = ?, me = ? WHERE id = ?", s.Name, s.Me, s.ID)
}

// FieldPrivate is set on a record that the user has kept back from every team.
const FieldPrivate = "private"

// A Binding ties a project to a team. A team's record shows only in a project
// that is bound to it, so a teammate cannot put words into any other.
type Binding struct {
	Project string
	Space   Space
	Writes  bool // the project's new records go to the team
}

// Bindings lists the bindings by project.
func (v View) Bindings() ([]Binding, error) {
	return Collect(v, func(b *Binding) []any { return []any{&b.Project, &b.Space, &b.Writes} },
		"SELECT project, space, writes FROM bindings ORDER BY project, space")
}

// bound reports whether a record of project may show in space.
func (v View) bound(space Space, project string) (bool, error) {
	if space == Personal {
		return true, nil
	}
	return scalar[bool](v, "SELECT 1 FROM bindings WHERE project = ? AND space = ?", project, space)
}

// SetBindings replaces the bindings, and shows or hides the records concerned.
func (tx *Tx) SetBindings(bindings []Binding) error {
	old, err := tx.Bindings()
	if err != nil || len(old) == len(bindings) && !slices.ContainsFunc(old, func(b Binding) bool { return !slices.Contains(bindings, b) }) {
		return err
	}
	tx.do("DELETE FROM bindings")
	for _, b := range bindings {
		tx.do("INSERT INTO bindings VALUES (?, ?, ?)", b.Project, b.Space, b.Writes)
	}
	changed := map[Space]bool{}
	for _, b := range slices.Concat(old, bindings) {
		same := func(o Binding) bool { return o.Project == b.Project && o.Space == b.Space }
		if changed[b.Space] || slices.ContainsFunc(old, same) && slices.ContainsFunc(bindings, same) {
			continue
		}
		changed[b.Space] = true
		if err := tx.rebind(b.Space); err != nil {
			return err
		}
	}
	return nil
}
