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
			n, more, err = r.sealSpace(c.id())
			total += n
		}
	}
	return total, err
}

// A sealedLot is the ops of a space from one Seq, exclusive, to another, less those that need no entry.
type sealedLot struct {
	after, last int64
	ops         []sealedOp
	err         error
}

type sealedOp struct {
	entry.Entry
	seq int64
	uid crdt.UID
	op  crdt.OpID
}

// sealSpace seals the ops of a space for as long as it stays as it is, and reports whether to call it again.
func (r *Replica) sealSpace(space entry.SpaceID) (n int, again bool, err error) {
	found, err := r.snapshots(func(c *circle) bool { return c.id() == space && r.writable(c) })
	if len(found) == 0 {
		return 0, false, err
	}
	seen := &found[0]
	last, err := r.store.LastOp(seen.Space)
	if last <= seen.Sealed || err != nil {
		return 0, false, err
	}
	key := seen.roster.SealingKey(r.Device(), seen.keys)
	if key == nil && !seen.guest {
		return 0, true, r.write(func(w change) error { _, err := w.sealingKey(w.byID(space)); return err })
	}
	// Writing uses one core, so the next lot is sealed meanwhile.
	ahead := make(chan sealedLot, 1)
	for lot := r.sealLot(seen, key, seen.Sealed); lot.last > lot.after || lot.err != nil; lot = <-ahead {
		if lot.err != nil {
			return n, false, lot.err
		}
		go func(after int64) { ahead <- r.sealLot(seen, key, after) }(lot.last)
		stored, stale, err := r.storeLot(seen, lot)
		if n += stored; stale || err != nil {
			<-ahead
			return n, true, err
		}
	}
	return n, false, nil
}

// sealLot seals the next ops after a Seq. It takes no lock.
func (r *Replica) sealLot(seen *circle, key *entry.Key, after int64) sealedLot {
	lot := sealedLot{after: after, last: after}
	for size := 0; size < maxIntake && lot.err == nil; {
		var ops []store.StoredOp
		from := lot.last
		lot.err = r.store.Read(func(tx *store.Tx) (err error) {
			if ops, err = tx.SpaceOpsAfter(seen.Space, from, batchSize); len(ops) > 0 && err == nil {
				lot.last = ops[len(ops)-1].Seq
				ops, err = r.unsealed(tx.View, seen, ops)
			}
			return err
		})
		if lot.last == from || lot.err != nil {
			break
		}
		var sealed []sealedOp
		sealed, lot.err = r.seal(seen, key, ops)
		for _, s := range sealed {
			size += len(s.Bytes)
		}
		lot.ops = append(lot.ops, sealed...)
	}
	return lot
}

// storeLot stores a lot, in one transaction unless others want to write. stale means that one of them
// has changed the circle, and perhaps the key to seal with.
func (r *Replica) storeLot(seen *circle, lot sealedLot) (n int, stale bool, err error) {
	for rest := lot.ops; ; store.LetOthersWrite() {
		err = r.write(func(w change) (err error) {
			c := w.byID(seen.id())
			if stale = !w.writable(c) || c.Sealed != lot.after || c.LastRecord != seen.LastRecord || c.Synced != seen.Synced; stale {
				return nil
			}
			c.Sealed = lot.last
			rest, err = store.WhileUnwanted(w.tx, rest, func(s sealedOp) error { return w.addSealed(c, s) })
			if len(rest) > 0 {
				lot.after = rest[0].seq - 1
				c.Sealed = min(c.Sealed, lot.after)
			}
			return err
		})
		if err != nil || stale {
			return n, stale, err
		} else if n = len(lot.ops) - len(rest); len(rest) == 0 {
			return n, false, nil
		}
	}
}

// unsealed returns the ops that this device should seal.
func (r *Replica) unsealed(from store.View, c *circle, ops []store.StoredOp) (left []store.StoredOp, err error) {
	if c.guest {
		return r.unsubmitted(from, c, ops)
	}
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

func (r *Replica) seal(c *circle, key *entry.Key, ops []store.StoredOp) ([]sealedOp, error) {
	if key == nil && len(ops) > 0 {
		return nil, errNoSeal
	}
	sealed := make([]sealedOp, len(ops))
	errs := make([]error, len(ops))
	tags := c.tagKey()
	parallel(len(ops), 0, func(i int) {
		op := ops[i]
		header := entry.Header{Space: c.id(), Tag: tags.Tag(op.UID), Tombstone: op.Forget}
		sealed[i] = sealedOp{seq: op.Seq, uid: op.UID, op: op.ID}
		sealed[i].Entry, errs[i] = entry.Seal(header, entry.Content{Op: op.Body, Author: printable(op.Author)}, key, r.device)
	})
	return sealed, errors.Join(errs...)
}

func (w change) addSealed(c *circle, s sealedOp) error {
	e, err := w.row(c, s.Entry)
	if err != nil {
		return err
	}
	e.Applied, e.UID, e.Op = true, s.uid, s.op
	return w.add(c, e, s.Bytes)
}

// sealRecord seals what is unsealed of one record. It runs before a tombstone
// from elsewhere erases the record, so that the bin holds all of it.
func (w change) sealRecord(c *circle, uid crdt.UID) error {
	ops, err := w.tx.Ops(c.Space, uid)
	if err != nil {
		return err
	}
	ops = slices.DeleteFunc(ops, func(op store.StoredOp) bool { return op.Seq <= c.Sealed || op.Forget })
	if ops, err = w.unsealed(w.tx.View, c, ops); len(ops) == 0 || !w.member(c) || c.leaving || c.guest {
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
	for i := 0; i < len(sealed) && err == nil; i++ {
		err = w.addSealed(c, sealed[i])
	}
	return err
}

// sealingKey returns the key to seal with, and mints one if none is safe.
func (w change) sealingKey(c *circle) (key *entry.Key, err error) {
	if c.guest {
		return nil, errNoSeal
	}
	err = w.edit(c, func(e *roster.Editor) error { key, err = e.Rotate(); return err })
	return key, err
}
