package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"engrim/crdt"
)

// ErrForgotten refuses a change to a record that has a tombstone.
var ErrForgotten = errors.New("the record was forgotten")

// Origin says who signed an op. It is zero for one written on this machine.
type Origin struct {
	Author string // empty for the user's own devices
	Device string
}

// A StoredOp is an op as this machine holds it.
type StoredOp struct {
	crdt.Op
	Origin
	Seq      int64 // grows with every op stored here
	Space    Space
	Body     []byte
	Received int64 // when it was stored here, in Unix milliseconds
}

func (v View) storedOps(rest string, args ...any) ([]StoredOp, error) {
	ops, err := Collect(v, func(o *StoredOp) []any { return []any{&o.Seq, &o.Space, &o.Body, &o.Author, &o.Device, &o.Received} },
		"SELECT seq, space, body, author, device, received FROM ops "+rest, args...)
	for i := 0; i < len(ops) && err == nil; i++ {
		if ops[i].Op, err = crdt.Decode(ops[i].Body); err != nil {
			err = fmt.Errorf("%w: op %d: %w", ErrDamaged, ops[i].Seq, err)
		}
	}
	return ops, err
}

// Ops returns the ops of one record in the order of their arrival.
func (v View) Ops(space Space, uid crdt.UID) ([]StoredOp, error) {
	return v.storedOps("WHERE uid = ? AND space = ? ORDER BY seq", uid[:], space)
}

// OpsAfter returns up to limit ops of any space whose Seq is above seq, in order.
func (v View) OpsAfter(seq int64, limit int) ([]StoredOp, error) {
	return v.storedOps("WHERE seq > ? ORDER BY seq LIMIT ?", seq, limit)
}

// SpaceOpsAfter returns up to limit ops of one space whose Seq is above seq, in order.
func (v View) SpaceOpsAfter(space Space, seq int64, limit int) ([]StoredOp, error) {
	return v.storedOps("WHERE space = ? AND seq > ? ORDER BY seq LIMIT ?", space, seq, limit)
}

// OwnOps returns the ops of a space that were written on this machine, in order.
func (v View) OwnOps(space Space) ([]StoredOp, error) {
	return v.storedOps("WHERE space = ? AND device = '' ORDER BY seq", space)
}

// CountOpsAfter returns how many ops of a space have a Seq above seq.
func (v View) CountOpsAfter(space Space, seq int64) (int, error) {
	return scalar[int](v, "SELECT count(*) FROM ops WHERE space = ? AND seq > ?", space, seq)
}

// LastReceivedOp returns the Seq up to which the ops of a space after seq all came from other devices.
func (v View) LastReceivedOp(space Space, seq int64) (int64, error) {
	return scalar[int64](v, `SELECT coalesce((SELECT seq - 1 FROM ops WHERE space = ?1 AND seq > ?2 AND device = '' ORDER BY seq LIMIT 1),
		(SELECT seq FROM ops WHERE space = ?1 ORDER BY seq DESC LIMIT 1), 0)`, space, seq)
}

// LastOp returns the highest Seq among the ops of a space, or 0.
func (v View) LastOp(space Space) (int64, error) {
	return scalar[int64](v, "SELECT seq FROM ops WHERE space = ? ORDER BY seq DESC LIMIT 1", space)
}

// Known reports whether any space holds an op of this record, even a tombstone.
func (v View) Known(uid crdt.UID) (bool, error) {
	return scalar[bool](v, "SELECT 1 FROM ops WHERE uid = ? LIMIT 1", uid[:])
}

// Forgotten reports whether any space holds a tombstone for this record.
func (v View) Forgotten(uid crdt.UID) (bool, error) {
	ops, err := v.storedOps("WHERE uid = ?", uid[:])
	return forgotten(ops), err
}

// Bare returns the ops without what this machine adds to them.
func Bare(stored []StoredOp) []crdt.Op {
	ops := make([]crdt.Op, len(stored))
	for i := range stored {
		ops[i] = stored[i].Op
	}
	return ops
}

func forgotten(ops []StoredOp) bool {
	return slices.ContainsFunc(ops, func(o StoredOp) bool { return o.Forget })
}

// Apply stores an encoded op and derives its record again. It reports false for
// an op that is already here or whose record was forgotten. A tombstone deletes
// the record's other ops; follow the transaction with [Store.Scrub].
func (tx *Tx) Apply(space Space, body []byte, from Origin) (bool, error) {
	op, err := crdt.Decode(body)
	if err != nil {
		return false, err
	}
	stored, key := StoredOp{Op: op, Origin: from, Space: space, Body: body}, recordKey{space, op.UID}
	p, ops, err := tx.pileOf(key)
	switch {
	case err != nil:
		return false, err
	case p == nil:
		return tx.applyNow(stored, ops)
	case op.Forget:
		if err := tx.settle(key); err != nil {
			return false, err
		}
		if ops, err = tx.Ops(space, op.UID); err != nil {
			return false, err
		}
		return tx.applyNow(stored, ops)
	}
	if _, known := p.places[op.ID]; known {
		return false, nil
	}
	err = tx.insertOp(&stored)
	p.places[op.ID], p.ops, p.changed = len(p.ops), append(p.ops, stored), true
	return true, err
}

// Forget applies a tombstone of this machine's. Follow the transaction with [Store.Scrub].
func (tx *Tx) Forget(space Space, uid crdt.UID) error {
	_, err := tx.Apply(space, crdt.Tombstone(uid).Encode(), Origin{})
	return err
}

func (tx *Tx) insertOp(op *StoredOp) (err error) {
	op.Received = time.Now().UnixMilli()
	op.Seq, err = tx.insert("INSERT INTO ops (space, uid, id, body, author, device, received) VALUES (?, ?, ?, ?, ?, ?, ?)",
		op.Space, op.UID[:], op.ID[:], op.Body, op.Author, op.Device, op.Received)
	return err
}

// applyNow is [Tx.Apply] for a record that has these ops and no pile.
func (tx *Tx) applyNow(op StoredOp, ops []StoredOp) (bool, error) {
	space := op.Space
	if slices.ContainsFunc(ops, func(o StoredOp) bool { return o.ID == op.ID }) || forgotten(ops) && !op.Forget {
		return false, nil
	}
	fresh := len(ops) == 0
	var erased []StoredOp
	if op.Forget && !fresh && !forgotten(ops) {
		if err := tx.leaveVacancy(space, op.UID, op.Origin); err != nil {
			return false, err
		}
		if err := tx.erase(space, op.UID); err != nil {
			return false, err
		}
		erased, ops = ops, nil
	}
	if err := tx.insertOp(&op); err != nil {
		return false, err
	}
	if err := tx.derive(space, op.UID, append(ops, op), fresh); err != nil {
		return false, err
	}
	if err := tx.handOver(space, erased, op.Seq); err != nil {
		return false, err
	}
	if fresh || op.Forget {
		if err := tx.joinRestored(space, op.UID, op.Set[FieldRestoredFrom] != ""); err != nil {
			return false, err
		}
	}
	return true, tx.joinTwins(space, op.UID, op.Forget)
}

// erase deletes what a record said, and notes that the file needs scrubbing.
func (tx *Tx) erase(space Space, uid crdt.UID) error {
	tx.do("DELETE FROM ops WHERE uid = ? AND space = ?", uid[:], space)
	return errors.Join(tx.erasePython(uid), tx.Erased())
}

// Change writes an op that sets fields of a record, new or not. With no fields
// it marks the record's conflicts as resolved.
func (tx *Tx) Change(space Space, uid crdt.UID, set map[string]string, now time.Time) error {
	ops, err := tx.Ops(space, uid)
	if err != nil {
		return err
	}
	if forgotten(ops) {
		return ErrForgotten
	}
	op := StoredOp{Space: space, Body: crdt.Next(uid, Bare(ops), set, now.UnixMilli()).Encode()}
	if tx.piles.open || len(tx.piles.byKey) > 0 {
		_, err = tx.Apply(space, op.Body, Origin{})
	} else if op.Op, err = crdt.Decode(op.Body); err == nil {
		_, err = tx.applyNow(op, ops)
	}
	return err
}

// Op returns one op of a record, if it is here.
func (tx *Tx) Op(space Space, uid crdt.UID, id crdt.OpID) (op StoredOp, ok bool, err error) {
	p, ops, err := tx.pileOf(recordKey{space, uid})
	i := slices.IndexFunc(ops, func(op StoredOp) bool { return op.ID == id })
	if ok = i >= 0; p != nil {
		i, ok = p.places[id]
		ops = p.ops
	}
	if ok {
		op = ops[i]
	}
	return op, ok, err
}

// Withdraw takes an op out again, as if it had never arrived. Follow the transaction with [Store.Scrub].
func (tx *Tx) Withdraw(space Space, uid crdt.UID, id crdt.OpID) error {
	op, _, err := tx.Op(space, uid, id)
	if err != nil {
		return err
	}
	tx.do("DELETE FROM ops WHERE seq = ?", op.Seq)
	if p := tx.piles.byKey[recordKey{space, uid}]; p != nil {
		delete(p.places, id)
		p.changed = true
		return tx.Erased()
	}
	return errors.Join(tx.rederive(space, uid), tx.joinRestored(space, uid, false), tx.Erased())
}
