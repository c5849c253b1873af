package replica

import (
	"errors"
	"slices"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
)

// Seal gives an entry to every op that lacks one, and returns how many it made.
// It first does what this device owes its spaces, such as granting keys. With
// nothing to do it costs a few reads.
func (r *Replica) Seal() (int, error) {
	r.sealing.Lock()
	defer r.sealing.Unlock()
	if err := r.tend(); err != nil {
		return 0, err
	}
	open, err := r.snapshots(r.writable)
	total := 0
	for _, c := range open {
		for more := true; more && err == nil; {
			var n int
			n, more, err = r.sealBatch(c.id())
			total += n
		}
	}
	return total, err
}

// sealBatch seals the next ops of a space, and reports whether to call it again.
func (r *Replica) sealBatch(space entry.SpaceID) (n int, more bool, err error) {
	found, err := r.snapshots(func(c *circle) bool { return c.id() == space && r.writable(c) })
	if len(found) == 0 {
		return 0, false, err
	}
	seen := found[0]
	ops, err := r.store.SpaceOpsAfter(seen.Space, seen.Sealed, batchSize)
	if len(ops) == 0 || err != nil {
		return 0, false, err
	}
	key := seen.roster.SealingKey(r.Device(), seen.keys)
	if key == nil {
		return 0, true, r.write(func(w change) error { _, err := w.sealingKey(w.byID(space)); return err })
	}
	last := ops[len(ops)-1].Seq
	err = r.store.Read(func(tx *store.Tx) (err error) {
		ops, err = r.unsealed(tx.View, &seen, ops)
		return err
	})
	if err != nil {
		return 0, false, err
	}
	sealed, err := r.seal(&seen, key, ops)
	if err != nil {
		return 0, false, err
	}
	err = r.write(func(w change) error {
		c := w.byID(space)
		if !w.writable(c) || c.Sealed != seen.Sealed || c.LastRecord != seen.LastRecord || c.Synced != seen.Synced {
			return nil // another writer came between, and the key may be stale: look again
		}
		c.Sealed, n = last, len(sealed)
		return w.addSealed(c, ops, sealed)
	})
	return n, true, err
}

// unsealed returns the ops that this device should seal.
func (r *Replica) unsealed(from store.View, c *circle, ops []store.StoredOp) (left []store.StoredOp, err error) {
	tags, places := c.tagKey(), map[crdt.UID]map[crdt.OpID]store.Place{}
	// In a space that took another's place, the others' ops probably have
	// entries already. The first round will tell.
	wait := !c.Synced && r.inherited(c)
	for _, op := range ops {
		mine := op.Device == ""
		if wait && !mine {
			continue
		}
		if places[op.UID] == nil {
			if places[op.UID], err = from.PlacesOfOps(c.Num, tags.Tag(op.UID)); err != nil {
				return nil, err
			}
		}
		// An op of ours outlives the removal of whoever else sealed it. Another's
		// op whose entry was set aside is about to be withdrawn.
		if place, sealed := places[op.UID][op.ID]; !sealed || mine && place == store.SetAside {
			left = append(left, op)
		}
	}
	return left, nil
}

// inherited reports whether someone else has carried an earlier space over into c.
func (r *Replica) inherited(c *circle) bool {
	if c.MovedFrom != [32]byte{} {
		return true
	}
	me, _ := c.roster.SeatOf(r.Device())
	return me.ID != c.ID && c.founding().Replaces != nil
}

func (r *Replica) seal(c *circle, key *entry.Key, ops []store.StoredOp) ([]entry.Entry, error) {
	sealed := make([]entry.Entry, len(ops))
	errs := make([]error, len(ops))
	tags := c.tagKey()
	parallel(len(ops), func(i int) {
		op := ops[i]
		header := entry.Header{Space: c.id(), Tag: tags.Tag(op.UID), Tombstone: op.Forget}
		sealed[i], errs[i] = entry.Seal(header, entry.Content{Op: op.Body, Author: printable(op.Author)}, key, r.device)
	})
	return sealed, errors.Join(errs...)
}

func (w change) addSealed(c *circle, ops []store.StoredOp, sealed []entry.Entry) error {
	for i, s := range sealed {
		e, err := w.row(c, s)
		if err != nil {
			return err
		}
		e.Applied, e.UID, e.Op = true, ops[i].UID, ops[i].ID
		if err := w.add(c, e, s.Bytes); err != nil {
			return err
		}
	}
	return nil
}

// sealRecord seals what is unsealed of one record. It runs before a tombstone
// from elsewhere erases the record, so that the bin holds all of it.
func (w change) sealRecord(c *circle, uid crdt.UID) error {
	ops, err := w.tx.Ops(c.Space, uid)
	if err != nil {
		return err
	}
	ops = slices.DeleteFunc(ops, func(op store.StoredOp) bool { return op.Seq <= c.Sealed || op.Forget })
	if ops, err = w.unsealed(w.tx.View, c, ops); len(ops) == 0 || !w.member(c) || c.leaving {
		return err
	}
	return w.sealNow(c, ops)
}

// sealNow seals ops within the transaction.
func (w change) sealNow(c *circle, ops []store.StoredOp) error {
	key, err := w.sealingKey(c)
	if err != nil {
		return err
	}
	sealed, err := w.seal(c, key, ops)
	if err != nil {
		return err
	}
	return w.addSealed(c, ops, sealed)
}

// sealingKey returns the key to seal with, and mints one if none is safe.
func (w change) sealingKey(c *circle) (key *entry.Key, err error) {
	err = w.edit(c, func(e *roster.Editor) error { key, err = e.Rotate(); return err })
	return key, err
}
