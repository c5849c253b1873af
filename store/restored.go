package store

import (
	"slices"
	"time"

	"engrim/crdt"
)

// A tombstone is for ever, so what comes out of the bin has a new uid. It still stands for the record
// that it was: what named that one names it, and it gives way if the tombstone is withdrawn.

// FieldRestoredFrom holds the uid that a restored record had.
const FieldRestoredFrom = "restored_from"

// RestoreStamp is above an import's and below any edit's, so that restoring on a second machine undoes nothing.
const RestoreStamp = 1

// RestoredUID is the same on every machine, so that a record which two of them restore is one.
func RestoredUID(uid crdt.UID) crdt.UID { return crdt.DeriveUID("restored", uid.String()) }

// behindOriginal reports whether ops make a restored record whose original is back. One that has
// been changed since shows beside it, or that change would be lost.
func (v View) behindOriginal(space Space, ops []StoredOp) (original crdt.UID, _ bool, err error) {
	if len(ops) == 0 || slices.ContainsFunc(ops, func(op StoredOp) bool { return op.Stamp != RestoreStamp }) {
		return original, false, nil
	}
	original, ok := crdt.ParseUID(ops[0].Set[FieldRestoredFrom])
	if !ok || RestoredUID(original) != ops[0].UID {
		return original, false, nil
	}
	theirs, err := v.Ops(space, original)
	return original, len(theirs) > 0 && !forgotten(theirs), err
}

// forgetRestored erases a restored record that would show in place of r.
func (tx *Tx) forgetRestored(r Record) error {
	uid := RestoredUID(r.UID)
	ops, err := tx.Ops(r.Space, uid)
	if err != nil {
		return err
	}
	_, behind, err := tx.behindOriginal(r.Space, ops)
	if behind {
		err = tx.Forget(r.Space, uid)
	}
	return err
}

// joinRestored follows a record's coming or going. restored says that it is itself out of the bin.
func (tx *Tx) joinRestored(space Space, uid crdt.UID, restored bool) error {
	next := RestoredUID(uid)
	ops, err := tx.Ops(space, next)
	if len(ops) > 0 {
		err = tx.derive(space, next, ops, false)
	}
	if err != nil || space == Personal || len(ops) == 0 && !restored {
		return err
	}
	// A personal record that replaces a team's does so by naming it, which no teammate can mend.
	naming, err := tx.outlines(` INDEXED BY records_replacing WHERE supersedes != '' AND space = ? AND NOT waiting AND EXISTS (
		SELECT 1 FROM record_ids i WHERE i.uid = unhex(r.supersedes) AND i.space = ? AND NOT EXISTS (SELECT 1 FROM records o WHERE o.id = i.id))`, Personal, space)
	for _, r := range naming {
		named, _ := crdt.ParseUID(r.Supersedes)
		current, err := tx.standsFor(space, named)
		if err == nil && current != named && r.approved() {
			err = tx.Change(Personal, r.UID, map[string]string{FieldSupersedes: current.String()}, time.Now())
		}
		if err != nil {
			return err
		}
	}
	return err
}

// standsFor returns the uid under which a record lives on, or its own if there is no other.
func (v View) standsFor(space Space, uid crdt.UID) (crdt.UID, error) {
	for next := uid; ; next = RestoredUID(next) {
		ops, err := v.Ops(space, next)
		if len(ops) == 0 {
			return uid, err
		} else if forgotten(ops) {
			continue
		}
		original, behind, err := v.behindOriginal(space, ops)
		if behind {
			return original, err
		}
		return next, err
	}
}
