// Package record holds the rules for writing a record, whoever writes it: a verb, an import or the
// distiller. Text is checked and masked ([Fields]), goes to its space ([Book.Route]), waits if its
// [Caller] is held, and retires what it replaces. [Object] is a record as every door gives it.
package record

import (
	"cmp"
	"slices"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/node/redact"
	"engrim/store"
)

// A Book is a machine's records, as one caller writes them.
type Book struct {
	home     *home.Home
	store    *store.Store
	projects *project.Registry
	by       Caller
}

// New is for package node, which wires the parts.
func New(h *home.Home, projects *project.Registry, by Caller) *Book {
	return &Book{h, h.Store, projects, by}
}

// Caller returns who writes.
func (bk *Book) Caller() Caller { return bk.by }

// Written is a record as it stands after a write.
type Written struct {
	store.Record
	Masked   int  // how many secrets were masked on the way in
	Repeated bool // it had been written before, and nothing was now
}

// Add writes a new record. It is pending if d says so, if the caller is held, or if it goes to a team by a token.
func (bk *Book) Add(p project.Project, d Draft) (Written, error) {
	if d.Key != "" {
		return bk.AddAs(p, d, crdt.DeriveUID("added", d.Key))
	}
	return bk.AddAs(p, d, crdt.NewUID())
}

// AddAs is [Book.Add] under a given uid.
func (bk *Book) AddAs(p project.Project, d Draft, uid crdt.UID) (Written, error) {
	f, now := NewFields(), bk.home.Now()
	f.Draft(p.Name, d, now)
	if err := cmp.Or(f.Done(), checkTimes(d, now)); err != nil {
		return Written{}, err
	}
	if redact.LeftOpen(d.Summary + "\n" + d.Detail) {
		bk.home.Notify("a <private> is never closed, so all that follows it is left out; to speak of the tag, put it in backticks")
	}
	var w Written
	err := bk.projects.Write(p, func(tx *store.Tx) error {
		if d.Key != "" {
			if known, err := tx.Known(uid); err != nil {
				return err
			} else if known {
				w.Repeated = true
				w.Record, err = Find(tx, uid.String())
				return err
			}
		}
		if err := f.stayPrivate(tx, d.Supersedes); err != nil {
			return err
		}
		space, err := bk.Route(tx, p, f)
		if err != nil {
			return err
		}
		if err := f.place(tx, p, d, now); err != nil {
			return err
		}
		replaced, err := tx.RecordsByUID(f.Set[store.FieldSupersedes])
		if err != nil {
			return err
		}
		touched := []string{p.Name, f.Set[store.FieldProject]}
		for _, old := range replaced {
			touched = append(touched, old.Project)
		}
		if err := bk.by.Hold(tx, f.Set, touched...); err != nil {
			return err
		}
		guest, err := tx.Guest()
		if guest.Space != 0 && mayShare(f.Set) {
			uid, err = submit(tx, guest, p, f.Set, now)
		} else if err == nil {
			err = tx.Change(space, uid, f.Set, now)
		}
		if err != nil {
			return err
		}
		if w.Record, err = Find(tx, uid.String()); err != nil || w.Waiting {
			return err
		}
		if err := Supersede(tx, w.Record, now); err != nil {
			return err
		}
		w.Record, err = byID(tx, w.ID)
		return err
	})
	w.Masked = f.Masked
	return w, err
}

// Edit changes the given fields of a record. A change to a pending record waits along with it.
func (bk *Book) Edit(id string, c Change) (Written, error) { return bk.edit(id, c, false) }

// Suggest makes a change that waits for approval.
func (bk *Book) Suggest(id string, c Change) (Written, error) { return bk.edit(id, c, true) }

func (bk *Book) edit(id string, c Change, propose bool) (w Written, err error) {
	err = bk.home.Write(func(tx *store.Tx) error {
		old, err := Find(tx, id)
		if err == nil {
			w, err = bk.EditIn(tx, old, c, propose || old.Status == store.Pending)
		}
		return err
	})
	return w, err
}

// EditIn is a change within a transaction, which waits for approval if propose is set.
func (bk *Book) EditIn(tx *store.Tx, old store.Record, c Change, propose bool) (w Written, err error) {
	if c.Relates != nil {
		links, err := linksTo(tx, *c.Relates)
		if err != nil {
			return w, err
		}
		c.Links = new(slices.Concat(*cmp.Or(c.Links, &old.Links), links))
	}
	f := NewFields()
	f.change(old, c, bk.home.Now())
	if err := f.Done(); err != nil {
		return w, err
	}
	if old.Space != store.Personal && f.Set[store.FieldType] == "user" {
		return w, invalid.Errorf("records of type user never enter a team; add a new one instead")
	}
	if old.Space != store.Personal && c.KeepsPrivate() {
		return w, invalid.Errorf("#%d is with the team %s already; `engrim unshare %[1]d` takes it back", old.ID, old.SpaceName)
	}
	if err := CheckSeen(tx, old, c.Seen); err != nil {
		if done, _ := inEffect(tx, old, f.Set); done { // if that fails too, the first cause stands
			return Written{Record: old, Masked: f.Masked, Repeated: true}, nil
		}
		return w, err
	}
	if propose {
		f.Set[store.FieldProposed] = "1"
	}
	if err := bk.Apply(tx, old, f.Set); err != nil {
		return w, err
	}
	w.Masked = f.Masked
	if w.Record, err = byID(tx, old.ID); err == nil && old.Branch != "" && w.Branch == "" {
		err = landed(tx, old, bk.home.Now())
	}
	if err == nil && f.Set[store.FieldStatus] != "" && (f.Set[store.FieldProposed] == "" || old.Status == store.Pending) {
		err = statusRefusal(tx, w.Record, f.Set[store.FieldStatus])
	}
	return w, err
}
