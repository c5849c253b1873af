package replica

import (
	"errors"
	"math"
	"slices"
	"time"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/store"
)

// BinTime is how long the sealed entries of a forgotten record are kept, so
// that a wipe by a device that is then removed can be undone.
const BinTime = 14 * 24 * time.Hour

// Upkeep empties the bin of what is older than [BinTime], and tries the
// unapplied entries again, as an upgrade may have made them readable.
func (r *Replica) Upkeep() error {
	return r.writeAndApply(func(w change) error {
		for _, c := range w.circles {
			if err := errors.Join(w.tx.RetryEntries(c.Num), w.binUnsealed(c)); err != nil {
				return err
			}
		}
		_, err := w.tx.EmptyBin(w.at - BinTime.Milliseconds())
		return err
	})
}

// Purge empties the bin now, and returns how many entries were in it.
func (r *Replica) Purge() (n int, err error) {
	// Entries reach the bin when their tombstone is sealed.
	if _, err := r.Seal(); err != nil {
		return 0, err
	}
	if err := r.applyDue(); err != nil {
		return 0, err
	}
	err = r.write(func(w change) error {
		for _, c := range w.circles {
			if err := errors.Join(w.forgetToo(c), w.binUnsealed(c)); err != nil {
				return err
			}
		}
		n, err = w.tx.EmptyBin(math.MaxInt64)
		return err
	})
	if err != nil {
		return 0, err
	}
	return n, r.store.Scrub()
}

// forgetToo seals a tombstone of this device's for each record in the bin that others forgot.
// Undoing what they did then brings it back from nobody's bin.
func (w change) forgetToo(c *circle) error {
	if !w.writable(c) || c.guest {
		return nil
	}
	uids, err := w.tx.BinnedByOthers(c.Num, w.Device())
	if len(uids) == 0 {
		return err
	}
	ops := make([]store.StoredOp, len(uids))
	for i, uid := range uids {
		ops[i].Body = crdt.Tombstone(uid).Encode()
		if ops[i].Op, err = crdt.Decode(ops[i].Body); err != nil {
			return err
		}
	}
	return w.sealNow(c, ops)
}

// binUnsealed bins the entries of the records that were forgotten on a device that is out, where no
// tombstone is ever sealed.
func (w change) binUnsealed(c *circle) error {
	if c.Role != store.Current || w.member(c) {
		return nil
	}
	tombstones, err := w.tx.TombstonesAfter(c.Space, c.Sealed)
	for _, op := range tombstones {
		kin, err := w.tx.EntriesTagged(c.Num, c.tagKey().Tag(op.UID))
		for _, e := range kin {
			if err == nil && !e.Tombstone && e.Place != store.Binned {
				w.move(c, &e, store.Binned)
				e.Applied = false
				err = w.tx.UpdateEntry(e)
			}
		}
		if err != nil {
			return err
		}
	}
	return err
}

// Binned opens the entries in the bin. Those whose signer was removed without them are left out.
func (r *Replica) Binned() (ops []store.StoredOp, err error) {
	circles, err := r.snapshots(func(c *circle) bool { return c.Space != 0 })
	for _, c := range circles {
		entries, err := r.store.EntriesIn(c.Num, store.Binned)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return !c.accepts(e) })
		for batch := range slices.Chunk(entries, batchSize) {
			arrivals, err := c.reopen(r.store.View, store.Binned, batch)
			if err != nil {
				return nil, err
			}
			for _, a := range arrivals {
				if a.refusal == nil && a.problem == nil {
					ops = append(ops, store.StoredOp{Op: a.op, Origin: r.origin(&c, a.Signer, a.content.Author), Space: c.Space, Body: a.content.Op})
				}
			}
		}
	}
	return ops, err
}

// Replaced returns the ids of the spaces that a local space replicated in before its current one,
// less those that it had left by a time, in Unix milliseconds.
func (r *Replica) Replaced(space store.Space, since int64) (ids []entry.SpaceID, err error) {
	retired, err := r.snapshots(func(c *circle) bool { return c.Space == space && c.Role == store.Retired && c.Changed >= since })
	for _, c := range retired {
		ids = append(ids, c.id())
	}
	return ids, err
}

// ForgottenIn returns the tags that a replaced space has for the records whose tombstone has a Seq
// above after, and the last such Seq. No tombstone is sealed into that space, so its mailboxes keep them.
func (r *Replica) ForgottenIn(replaced entry.SpaceID, after int64) (tags []entry.Tag, last int64, err error) {
	found, err := r.snapshots(func(c *circle) bool { return c.id() == replaced && c.Role == store.Retired })
	if len(found) == 0 {
		return nil, after, err
	}
	if last, err = r.store.LastOp(found[0].Space); err != nil {
		return nil, after, err
	}
	tombstones, err := r.store.TombstonesAfter(found[0].Space, after)
	key := found[0].tagKey()
	for _, op := range tombstones {
		tags = append(tags, key.Tag(op.UID))
	}
	return tags, last, err
}
