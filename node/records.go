package node

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/curate"
	"engrim/store"
)

// Written is a record as it stands after a write.
type Written struct {
	store.Record
	Masked int // how many secrets were masked on the way in
}

// Add writes a new record. It is pending if d says so, or if an agent writes it and the project holds agents' writes.
func (n *Node) Add(p Project, d Draft) (Written, error) { return n.add(p, d, crdt.NewUID()) }

func (n *Node) add(p Project, d Draft, uid crdt.UID) (Written, error) {
	f, now := newFields(), n.now()
	f.draft(p.Name, d, now)
	if err := cmp.Or(f.done(), checkTimes(d, now)); err != nil {
		return Written{}, err
	}
	var w Written
	err := n.write(p, func(tx *store.Tx) error {
		if err := f.stayPrivate(tx, d.Supersedes); err != nil {
			return err
		}
		space, err := n.route(tx, p, f)
		if err != nil {
			return err
		}
		if err := f.place(tx, p, d, now); err != nil {
			return err
		}
		replaced, err := tx.RecordsByUID(f.set[store.FieldSupersedes])
		if err != nil {
			return err
		}
		by, touched := Caller{Agent: n.by.Agent || IsAgent(d.Agent), In: n.by.In}, []string{p.Name, f.set[store.FieldProject]}
		for _, old := range replaced {
			touched = append(touched, old.Project)
		}
		if err := by.hold(tx, f.set, touched...); err != nil {
			return err
		}
		if err := tx.Change(space, uid, f.set, now); err != nil {
			return err
		}
		if w.Record, err = find(tx, uid.String()); err != nil || w.Waiting {
			return err
		}
		if err := supersede(tx, w.Record, now); err != nil {
			return err
		}
		w.Record, err = byID(tx, w.ID)
		return err
	})
	if w.Masked = f.masked; err == nil {
		n.recheckReview(p)
	}
	return w, err
}

// Edit changes the given fields of a record. A change to a pending record waits along with it.
func (n *Node) Edit(id string, c Change) (w Written, err error) {
	err = n.write(Project{}, func(tx *store.Tx) error {
		old, err := find(tx, id)
		if err == nil {
			w, err = n.edit(tx, old, c, old.Status == store.Pending)
		}
		return err
	})
	return w, err
}

func (n *Node) edit(tx *store.Tx, old store.Record, c Change, propose bool) (w Written, err error) {
	if c.Related != nil {
		links, err := linksTo(tx, *c.Related)
		if err != nil {
			return w, err
		}
		c.Links = new(slices.Concat(*cmp.Or(c.Links, &old.Links), links))
	}
	f := newFields()
	f.change(old, c)
	if err := f.done(); err != nil {
		return w, err
	}
	if old.Space != store.Personal && f.set[store.FieldType] == "user" {
		return w, refuse("records of type user never enter a team; add a new one instead")
	}
	if old.Space != store.Personal && c.Private {
		return w, refuse("#%d is with the team %s already; `engrim unshare %[1]d` takes it back", old.ID, old.SpaceName)
	}
	if c.At != nil {
		if err := checkTimes(Draft{At: *c.At, Topic: *cmp.Or(c.Topic, &old.Topic)}, n.now()); err != nil {
			return w, err
		}
	}
	if propose {
		f.set[store.FieldProposed] = "1"
	}
	if err := n.change(tx, old, f.set); err != nil {
		return w, err
	}
	w.Masked = f.masked
	if w.Record, err = byID(tx, old.ID); err == nil && f.set[store.FieldStatus] != "" && (f.set[store.FieldProposed] == "" || old.Status == store.Pending) {
		err = statusRefusal(tx, w.Record, f.set[store.FieldStatus])
	}
	w.Record = w.Record.Masked(mask)
	return w, err
}

// Archive takes a record out of use, and keeps the reason with it.
func (n *Node) Archive(id, reason string) (Written, error) {
	if reason = strings.TrimSpace(reason); reason == "" {
		return Written{}, refuse("the reason is empty; say why the record no longer applies")
	}
	return n.Edit(id, Change{Status: new(Archived), Reason: &reason})
}

// Get returns the record, of any status, that id names: an integer id of this
// machine, a uid, or the start of just one uid.
func (n *Node) Get(id string) (store.Record, error) { return find(n.store, id) }

// A finder is a Store or a Tx.
type finder interface {
	Records(ids ...int64) ([]store.Record, error)
	RecordsByUID(prefix string) ([]store.Record, error)
	TwinOf(id int64) ([]store.Record, error)
}

func find(in finder, id string) (store.Record, error) {
	id = strings.TrimPrefix(strings.TrimSpace(id), "#")
	if number, err := strconv.ParseInt(id, 10, 64); err == nil {
		return byID(in, number)
	}
	found, err := in.RecordsByUID(strings.ReplaceAll(id, "-", ""))
	if err == nil && len(found) == 0 {
		found, err = in.RecordsByUID(importedUID(id).String())
	}
	// Where twins show in different projects, their uid names the team's.
	if len(found) > 1 && found[0].Space == store.Personal && found[0].UID == found[1].UID {
		found = found[1:]
	}
	switch {
	case err != nil:
		return store.Record{}, err
	case len(found) == 0:
		return store.Record{}, notFound(id)
	case len(found) > 1:
		return store.Record{}, refuse("%q starts more than one uid, such as those of #%d and #%d; give more of it, or the number", id, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

func byID(in finder, id int64) (store.Record, error) {
	found, err := in.Records(id)
	if err == nil && len(found) == 0 {
		found, err = in.TwinOf(id)
	}
	if err != nil {
		return store.Record{}, err
	}
	if len(found) == 0 {
		return store.Record{}, notFound(strconv.FormatInt(id, 10))
	}
	return found[0], nil
}

func notFound(id string) error {
	return fmt.Errorf("%w: %q; `engrim list --include-stale` shows the ids", ErrNotFound, id)
}

// A Query selects records of a project and of the global layer.
type Query struct {
	Text  string // what to look for; empty for the newest
	Type  string
	Tags  []string // any of them
	Stale bool     // also the records that are not active
	Limit int

	// AsOf asks for what was true at that time, and KnownAt for what had been recorded by then.
	// Alone, KnownAt stands for both. [Node.Recall] alone reads them.
	AsOf, KnownAt time.Time
}

func (n *Node) filter(p Project, q Query) store.Filter {
	return store.Filter{Projects: n.Scope(p), Type: typeName(q.Type), Tags: q.Tags, Stale: q.Stale}
}

// List returns the newest records that pass q, whose Text it ignores.
func (n *Node) List(p Project, q Query) ([]store.Record, error) {
	return n.store.List(n.filter(p, q), max(q.Limit, 0))
}

// ResumePointer is the tag of a record that says where to pick the work up.
const ResumePointer = curate.ResumeTag

// Retire marks the user's active resume pointers of the projects with these names, or
// of all if names is nil, as done. It returns them as they were, but for Waiting.
func (n *Node) Retire(names []string, dryRun bool) ([]store.Record, error) {
	pointers, err := n.store.List(store.Filter{Projects: names, Tags: []string{ResumePointer}}, -1)
	pointers = slices.DeleteFunc(pointers, func(r store.Record) bool { return !r.Resumes() })
	if err != nil || dryRun || len(pointers) == 0 {
		return pointers, err
	}
	return pointers, n.write(Project{}, func(tx *store.Tx) error {
		for i, r := range pointers {
			set := map[string]string{store.FieldStatus: Done}
			if err := n.change(tx, r, set); err != nil {
				return err
			}
			pointers[i].Waiting = set[store.FieldProposed] != ""
		}
		return nil
	})
}
