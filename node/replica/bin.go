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
	if err := r.write(func(w change) (err error) {
		for _, c := range w.circles {
			err = errors.Join(err, w.tx.RetryEntries(c.Num), w.binUnsealed(c))
		}
		return err
	}); err != nil {
		return err
	}
	if _, err := r.emptyBin(r.now().Add(-BinTime).UnixMilli()); err != nil {
		return err
	}
	return r.applyDue()
}

// emptyBin is [store.Tx.EmptyBin] until nothing is left.
func (r *Replica) emptyBin(before int64) (total int, err error) {
	for more := true; more && err == nil; {
		n := 0
		err = r.write(func(w change) (err error) { n, more, err = w.tx.EmptyBin(before); return err })
		if total += n; more {
			store.LetOthersWrite()
		}
	}
	return total, err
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
	circles, err := r.snapshots(func(*circle) bool { return true })
	if err != nil {
		return 0, err
	}
	for _, seen := range circles {
		uids, err := r.store.BinnedByOthers(seen.Num, r.Device())
		if err != nil {
			return 0, err
		}
		for batch := range store.Batches(uids, batchSize) {
			if err := r.write(func(w change) error { return w.forgetToo(w.byID(seen.id()), batch) }); err != nil {
				return 0, err
			}
		}
	}
	if err := r.write(func(w change) (err error) {
		for _, c := range w.circles {
			err = errors.Join(err, w.binUnsealed(c))
		}
		return err
	}); err != nil {
		return 0, err
	}
	if n, err = r.emptyBin(math.MaxInt64); err != nil {
		return 0, err
	}
	return n, r.store.Scrub()
}

// forgetToo seals a tombstone of this device's for records in the bin that others forgot.
// Undoing what they did then brings them back from nobody's bin.
func (w change) forgetToo(c *circle, uids []crdt.UID) (err error) {
	if c == nil || !w.writable(c) || c.guest {
		return nil
	}
	// A sync may have undone a forget since the bin was read.
	uids = slices.DeleteFunc(slices.Clone(uids), func(uid crdt.UID) bool {
		tombstones, failed := w.tx.TombstonesTagged(c.Num, c.tagKey().Tag(uid))
		err = errors.Join(err, failed)
		return !c.dead(tombstones)
	})
	if len(uids) == 0 || err != nil {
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
