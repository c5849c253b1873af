package replica

import (
	"errors"
	"slices"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/store"
)

// An entry's place follows from headers and the roster alone: it is in the bin
// if its tag has a valid tombstone, else set aside if it is not valid, else
// live. Places change at once, but see rearrange.go. Applying and withdrawing the
// ops may follow in later transactions, which is what applyDue does.

// row describes a valid entry that is new here.
func (w change) row(c *circle, e entry.Entry) (store.Entry, error) {
	row := store.Entry{Roster: c.Num, ID: e.ID, Tag: e.Tag, Signer: e.Signer, Epoch: e.Epoch, Tombstone: e.Tombstone, Received: w.at, Placed: w.at}
	tombstones, err := w.tx.TombstonesTagged(c.Num, e.Tag)
	if !e.Tombstone && slices.ContainsFunc(tombstones, func(e store.Entry) bool { return e.Place == store.Live }) {
		row.Place = store.Binned
	}
	return row, err
}

func (w change) add(c *circle, e store.Entry, body []byte) error {
	if err := w.tx.AddEntry(e, body); err != nil {
		return err
	}
	if e.Place == store.Live {
		c.added = append(c.added, e.ID)
	}
	if !e.Tombstone && e.Place == store.Live {
		return nil
	}
	// Arranging reads all the record's entries, and one that is in its place moves no other.
	tombstones, err := w.tx.TombstonesTagged(c.Num, e.Tag)
	if err != nil || !e.Tombstone && !e.Applied && e.Place == c.placeFor(e, c.dead(tombstones)) {
		return err
	}
	return w.arrange(c, e.Tag)
}

// dead reports whether one of a record's entries is a valid tombstone.
func (c *circle) dead(kin []store.Entry) bool {
	return slices.ContainsFunc(kin, func(e store.Entry) bool { return e.Tombstone && c.accepts(e) })
}

func (c *circle) placeFor(e store.Entry, dead bool) store.Place {
	if dead && !e.Tombstone {
		return store.Binned
	} else if !c.accepts(e) {
		return store.SetAside
	}
	return store.Live
}

// arrange puts the entries of one record in their places.
func (w change) arrange(c *circle, tag entry.Tag) error {
	kin, err := w.tx.EntriesTagged(c.Num, tag)
	if err != nil {
		return err
	}
	dead, before := c.dead(kin), slices.Clone(kin)
	for i := range kin {
		w.move(c, &kin[i], c.placeFor(kin[i], dead))
	}
	upheld := upheld(kin)
	return w.tx.Together(func() error {
		for i := range kin {
			// Forgotten text goes at once. So does a void tombstone, or it would
			// swallow the entries that it no longer bars.
			if e := &kin[i]; e.Applied && (e.Place == store.Binned || e.Place == store.SetAside && e.Tombstone) {
				if err := w.withdraw(c, e, upheld); err != nil {
					return err
				}
			}
			if kin[i] != before[i] {
				if err := w.tx.UpdateEntry(kin[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// upheld returns the ops that stand because of one of these entries.
func upheld(kin []store.Entry) map[crdt.OpID]bool {
	ops := map[crdt.OpID]bool{}
	for _, e := range kin {
		if e.Applied && e.Place == store.Live {
			ops[e.Op] = true
		}
	}
	return ops
}

func (w change) move(c *circle, e *store.Entry, place store.Place) {
	switch {
	case e.Place == place:
		return
	case place == store.Live:
		// Rare, and it may undo a drop made in this same transaction.
		c.live, c.added = nil, append(c.added, e.ID)
	case e.Place == store.Live:
		c.dropped = append(c.dropped, e.ID)
	}
	e.Place, e.Problem, e.Placed = place, "", w.at
}

// withdraw takes back the op of an entry that is no longer live.
func (w change) withdraw(c *circle, e *store.Entry, upheld map[crdt.OpID]bool) error {
	if e.Applied = false; upheld[e.Op] {
		return nil
	}
	switch op, held, err := w.tx.Op(c.Space, e.UID, e.Op); {
	case !held:
		return err
	case op.Device == "" && e.Place == store.SetAside && !w.disowns(c, *e):
		c.Sealed = min(c.Sealed, op.Seq-1) // it is ours too, and needs an entry of ours
		return nil
	}
	return w.tx.Withdraw(c.Space, e.UID, e.Op)
}

// writeAndApply is write for a change that can make entries due.
func (r *Replica) writeAndApply(do func(change) error) error {
	if err := r.write(do); err != nil {
		return err
	}
	return r.applyDue()
}

// applyDue applies the entries that have become live and withdraws those that no
// longer are, a batch to a transaction.
func (r *Replica) applyDue() error {
	circles, err := r.snapshots(r.member)
	if err != nil {
		return err
	}
	for _, seen := range circles {
		if err := r.finishRearranging(seen); err != nil {
			return err
		}
		for {
			if left, err := r.store.EntriesDue(seen.Num, 1); err != nil {
				return err
			} else if len(left) == 0 {
				break
			}
			if err := r.write(func(w change) error { _, err := w.applyBatch(w.byID(seen.id())); return err }); err != nil {
				return err
			}
			store.LetOthersWrite()
		}
	}
	return errors.Join(r.store.ShowBound(), r.scrub())
}

// applyBatch deals with one batch of the entries that are due, and returns its size.
func (w change) applyBatch(c *circle) (int, error) {
	batch, err := w.tx.EntriesDue(c.Num, batchSize)
	if err != nil {
		return 0, err
	}
	arrivals, err := c.reopen(w.tx.View, store.Live, batch)
	if err != nil {
		return 0, err
	}
	w.tx.InBulk()
	return len(batch), w.applying(c, func() error {
		if err := w.withdrawAll(c, batch); err != nil {
			return err
		}
		for i, e := range batch {
			if e.Place != store.Live {
				continue
			}
			// Applying one entry can move others of its record.
			due, err := w.tx.Unchanged(e)
			if due {
				err = w.apply(c, &e, arrivals[i])
				err = errors.Join(err, w.tx.UpdateEntry(e))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// withdrawAll takes back the ops of those of the due entries that are not live.
func (w change) withdrawAll(c *circle, due []store.Entry) error {
	standing := map[entry.Tag]map[crdt.OpID]bool{}
	for _, e := range due {
		if e.Place == store.Live {
			continue
		}
		if standing[e.Tag] == nil {
			kin, err := w.tx.EntriesTagged(c.Num, e.Tag)
			if standing[e.Tag] = upheld(kin); err != nil {
				return err
			}
		}
		err := w.withdraw(c, &e, standing[e.Tag])
		if err := errors.Join(err, w.tx.UpdateEntry(e)); err != nil {
			return err
		}
	}
	return nil
}

// scrub clears forgotten text out of the files. If a reader is in the
// way, the store remembers that for the next call.
func (r *Replica) scrub() error {
	if err := r.store.Scrub(); !errors.Is(err, store.ErrLocked) {
		return err
	}
	return nil
}
