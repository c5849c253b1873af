package node

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"

	"engrim/node/config"
	"engrim/store"
)

// Merged says, by summary, what merging another store did.
type Merged struct {
	Added, Changed []string
	Skipped, Turns int
}

// Merge adds the personal records and the turns of another store, ours or
// Python's, from the projects with these names or from all if names is nil. It
// never deletes, and what was forgotten here stays so.
func (n *Node) Merge(path string, names []string, dryRun bool) (done Merged, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return done, err
	}
	if _, err := os.Stat(path); err != nil {
		return done, refuse("cannot read %s: %v", path, errors.Unwrap(err))
	}
	if config.SameFile(n.store.Path(), path) {
		return done, refuse("%s is this store; name the other one", path)
	}
	if into := names; !dryRun {
		if into == nil {
			into = []string{store.Global}
		}
		if err := n.by.certain().needPerson(n.store, "merging a store", into...); err != nil {
			return done, err
		}
	}
	other, native, err := store.OpenOther(path)
	if err != nil {
		return done, err
	}
	defer other.Close()
	if err := n.CatchUp(); err != nil {
		return done, err
	}
	err = n.writeUnless(dryRun, Project{}, func(tx *store.Tx) error {
		if native {
			if names, err = n.mergeNames(tx, other, names); err != nil {
				return err
			}
			if err := n.mergeNative(tx, other, names, &done); err != nil {
				return err
			}
		}
		return n.mergePython(tx, other, names, &done)
	})
	return done, err
}

func (m *Merged) count(summary string, added, changed bool) {
	switch {
	case added:
		m.Added = append(m.Added, summary)
	case changed:
		m.Changed = append(m.Changed, summary)
	default:
		m.Skipped++
	}
}

// mergeNames joins the names of the other store's projects as they are joined there, and returns all that names stand for.
func (n *Node) mergeNames(tx *store.Tx, other *store.Store, names []string) ([]string, error) {
	theirs, err := namingIn(other)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		names = slices.Concat(names, theirs.all().Names(name))
	}
	ours, err := namingIn(tx)
	if err != nil {
		return nil, err
	}
	teams, err := tx.Bindings()
	if err != nil {
		return nil, err
	}
	ours.adopt(theirs, names, teams)
	return names, ours.save(tx, n.now())
}

func (n *Node) mergeNative(tx *store.Tx, other *store.Store, names []string, done *Merged) error {
	records, err := other.List(store.Filter{Projects: names, Stale: true}, -1)
	if err != nil {
		return err
	}
	tags := map[string]bool{}
	for _, r := range slices.Backward(records) {
		gone, err := tx.Forgotten(r.UID) // in a team too, whose export the other store may have imported
		if err != nil {
			return err
		}
		var ops []store.StoredOp
		if r.Space == store.Personal && !gone { // a team's records come from the team
			if ops, err = other.Ops(r.Space, r.UID); err != nil {
				return err
			}
		}
		known, err := tx.Known(r.UID)
		if err != nil {
			return err
		}
		news := false
		for _, op := range ops {
			applied, err := tx.Apply(store.Personal, op.Body, store.Origin{})
			if err != nil {
				return err
			}
			news = news || applied
		}
		done.count(r.Summary, news && !known, news)
		tags[r.Project] = true
	}
	turns, err := other.Turns(store.TurnFilter{Projects: names}, -1)
	if err != nil {
		return err
	}
	if done.Turns, err = n.copyTurns(tx, turns); err != nil {
		return err
	}
	return n.adoptTags(tx, tags)
}

func (n *Node) mergePython(tx *store.Tx, other *store.Store, names []string, done *Merged) error {
	wanted := func(project string) bool { return names == nil || slices.Contains(names, project) }
	rows, err := other.PythonRecords()
	if err != nil {
		return err
	}
	tags := map[string]bool{}
	for _, r := range rows {
		if !wanted(r.Project) {
			continue
		}
		// Python may have rewritten the row since its record was forgotten here.
		f, uid := &fields{set: pythonFields(r)}, pythonUID(r)
		if former, err := n.unlessForgotten(Project{Names: []string{f.set[store.FieldProject]}}, f, true, uid); err != nil {
			return err
		} else if former != uid {
			done.Skipped++
			continue
		}
		added, restated, err := applyPython(tx, r)
		if err != nil {
			return err
		}
		done.count(r.Summary, added, restated)
		tags[r.Project] = true
	}
	if err := n.adoptTags(tx, tags); err != nil {
		return err
	}
	turns, err := other.PythonTurns(math.MaxInt64, -1)
	if err != nil {
		return err
	}
	count, err := n.copyTurns(tx, slices.DeleteFunc(turns, func(t store.Turn) bool { return !wanted(t.Project) }))
	done.Turns += count
	return err
}
