package transfer

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/crdt"
	"engrim/node/config"
	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/store"
	"engrim/store/infile"
)

// Merged says, by summary, what merging another store did.
type Merged struct {
	Added, Changed []string
	Skipped, Turns int
	InTeams        bool // the user is in a team, which gets none of it
}

// Merge adds the personal records and the turns of another store, ours or
// Python's, from the projects with these names or from all if names is nil. It
// never deletes, and what was forgotten here stays so.
func (pt *Porter) Merge(path string, names []string, dryRun bool) (done Merged, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return done, err
	}
	if _, err := os.Stat(path); err != nil {
		return done, invalid.Errorf("cannot read %s: %v", path, errors.Unwrap(err))
	} else if err := infile.Check(path); err != nil {
		return done, invalid.Errorf("cannot %v", err)
	}
	if config.SameFile(pt.store.Path(), path) {
		return done, invalid.Errorf("%s is this store; name the other one", path)
	}
	if into := names; !dryRun {
		if into == nil {
			into = []string{store.Global}
		}
		if err := pt.records.Caller().Certain().NeedPerson(pt.store, "merging a store", into...); err != nil {
			return done, err
		}
	}
	other, native, err := store.OpenOther(path)
	if err != nil {
		return done, err
	}
	defer other.Close()
	spaces, _ := pt.store.Spaces() // only for a remark
	done.InTeams = len(spaces) > 1
	if err := pt.CatchUp(); err != nil {
		return done, err
	}
	m := merging{Porter: pt, other: other, names: names, dryRun: dryRun, done: &done, tags: map[string]bool{}, tried: map[string]bool{}}
	if !dryRun {
		defer pt.home.Wrote()
	}
	if native {
		if err := m.native(); err != nil {
			return done, err
		}
	}
	return done, m.python()
}

// A merging goes a batch at a time. It writes nothing twice, so one that was cut off can be run again.
type merging struct {
	*Porter
	other  *store.Store
	names  []string
	dryRun bool
	done   *Merged
	tags   map[string]bool
	joins  bool            // the other store has names for its projects
	tried  map[string]bool // what a dry run has counted, and rolled back
}

// write rolls a dry run back, which therefore has to join the projects' names each time.
func (m *merging) write(change func(*store.Tx) error) error {
	undo := errors.New("dry run")
	err := m.store.Write(func(tx *store.Tx) (err error) {
		if tx.InBulk(); m.joins && m.dryRun {
			_, err = m.projects.MergeNames(tx, m.other, m.names)
		}
		if err = cmp.Or(err, tx.Together(func() error { return change(tx) })); err == nil && m.dryRun {
			return undo
		}
		return err
	})
	if errors.Is(err, undo) {
		return nil
	}
	return err
}

// again reports whether a dry run has met something before, as a store that was taken over has it in both forms.
func (m *merging) again(key ...string) bool {
	if !m.dryRun {
		return false
	}
	id := strings.Join(key, "\x00")
	met := m.tried[id]
	m.tried[id] = true
	return met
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

func (m *merging) native() error {
	if err := m.write(func(tx *store.Tx) (err error) {
		m.names, err = m.projects.MergeNames(tx, m.other, m.names)
		return err
	}); err != nil {
		return err
	}
	m.joins = true
	records, err := m.other.List(store.Filter{Projects: m.names, Stale: true}, -1)
	slices.Reverse(records)
	if err := cmp.Or(err, mergeEach(m, records, m.record)); err != nil {
		return err
	}
	turns, err := m.other.Turns(store.TurnFilter{Projects: m.names}, -1)
	return cmp.Or(err, m.finish(turns))
}

func mergeEach[T any](m *merging, items []T, merge func(*store.Tx, T) error) error {
	for batch := range store.Batches(items, home.Batch) {
		if err := m.write(func(tx *store.Tx) (err error) {
			for i := 0; i < len(batch) && err == nil; i++ {
				err = merge(tx, batch[i])
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (m *merging) record(tx *store.Tx, r store.Record) error {
	gone, err1 := tx.Forgotten(r.UID) // in a team too, whose export the other store may have imported
	known, err2 := tx.Known(r.UID)
	err := cmp.Or(err1, err2)
	var ops []store.StoredOp
	if r.Space == store.Personal && !gone && err == nil { // a team's records come from the team
		ops, err = m.other.Ops(r.Space, r.UID)
		m.again(r.UID.String())
	}
	news := false
	for i := 0; i < len(ops) && err == nil; i++ {
		var applied bool
		applied, err = tx.Apply(store.Personal, ops[i].Body, store.Origin{})
		news = news || applied
	}
	m.done.count(r.Summary, news && !known, news)
	m.tags[r.Project] = true
	return err
}

// finish follows the records with their projects' folders and with the turns, which are given newest first.
func (m *merging) finish(turns []store.Event) error {
	if err := m.write(func(tx *store.Tx) error { return m.projects.AdoptTags(tx, m.tags) }); err != nil {
		return err
	}
	turns = slices.DeleteFunc(turns, func(t store.Event) bool {
		return m.again(t.Project, t.Session, cmp.Or(t.Key, crdt.DeriveUID(t.TS, t.Role, t.Content).String()))
	})
	slices.Reverse(turns)
	for batch := range store.Batches(turns, home.Batch) {
		slices.Reverse(batch)
		if err := m.write(func(tx *store.Tx) error {
			count, err := m.journal.CopyTurns(tx, batch)
			m.done.Turns += count
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

func (m *merging) python() error {
	unwanted := func(project string) bool { return m.names != nil && !slices.Contains(m.names, project) }
	rows, err := m.other.PythonRecords()
	rows = slices.DeleteFunc(rows, func(r store.PythonRecord) bool { return unwanted(r.Project) })
	if err := cmp.Or(err, mergeEach(m, rows, m.row)); err != nil {
		return err
	}
	turns, err := m.other.PythonTurns(math.MaxInt64, -1)
	return cmp.Or(err, m.finish(slices.DeleteFunc(turns, func(t store.Event) bool { return unwanted(t.Project) })))
}

func (m *merging) row(tx *store.Tx, r store.PythonRecord) error {
	// Python may have rewritten the row since its record was forgotten here.
	f, uid := &record.Fields{Set: pythonFields(r)}, pythonUID(r)
	former, err := m.unlessForgotten(project.Project{Names: []string{f.Set[store.FieldProject]}}, f, true, uid)
	if err != nil || former != uid || m.again(uid.String()) {
		m.done.Skipped++
		return err
	}
	added, restated, err := applyPython(tx, r)
	m.done.count(r.Summary, added, restated)
	m.tags[r.Project] = true
	return err
}
