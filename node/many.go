package node

import (
	"cmp"
	"errors"
	"slices"

	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/node/request"
	"engrim/store"
)

// findAll returns the records that ids name, each once, or refuses the lot.
func findAll(tx *store.Tx, ids []request.ID) (records []store.Record, _ error) {
	seen := map[int64]bool{}
	for _, id := range ids {
		r, err := record.Find(tx, string(id))
		if err != nil {
			return nil, err
		}
		if !seen[r.ID] {
			records, seen[r.ID] = append(records, r), true
		}
	}
	return records, nil
}

// lessBinned takes from many ids those of records that are in the bin, as a forget that was cut off leaves them.
func (n *Node) lessBinned(ids []request.ID) (left []request.ID, binned []store.Remnant, err error) {
	if len(ids) == 1 {
		return ids, nil, nil
	}
	var unknown []string
	if err := n.store.Read(func(tx *store.Tx) error {
		for _, id := range ids {
			if _, err := record.Find(tx, string(id)); errors.Is(err, invalid.ErrNotFound) {
				unknown = append(unknown, string(id))
			} else {
				left = append(left, id)
			}
		}
		return nil
	}); err != nil || unknown == nil {
		return left, nil, err
	}
	binned, unknown, err = n.bin.Holding(unknown)
	for _, id := range unknown {
		left = append(left, request.ID(id))
	}
	return left, binned, err
}

// Named returns the records that ids name, each once, for a door to show before it changes them all.
func (n *Node) Named(ids []request.ID) ([]record.Object, error) {
	ids, _, err := n.lessBinned(ids)
	if err != nil {
		return nil, err
	}
	var records []store.Record
	if err := n.store.Read(func(tx *store.Tx) (err error) {
		records, err = findAll(tx, ids)
		return err
	}); err != nil {
		return nil, err
	}
	for i, r := range records {
		records[i] = r.Masked(redact.Masked)
	}
	return n.records.Objects(records...)
}

// changeAll refuses the lot if a record is unknown, or if may refuses one. Then it changes each as it
// stands by then, in batches, and returns for how many calls of change that is on disk.
func (n *Node) changeAll(ids []request.ID, may, change func(*store.Tx, store.Record) error) (done int, _ error) {
	var records []store.Record
	if err := n.store.Read(func(tx *store.Tx) (err error) {
		records, err = findAll(tx, ids)
		for i := 0; i < len(records) && err == nil; i++ {
			err = may(tx, records[i])
		}
		return err
	}); err != nil {
		return 0, err
	}
	for batch := range store.Batches(records, home.SlowBatch) {
		changed := 0
		if err := n.store.Write(func(tx *store.Tx) error {
			tx.InBulk()
			for _, r := range batch {
				found, err := tx.Records(r.ID)
				if len(found) > 0 { // or it has gone with another
					err = changeOne(tx, found[0], may, change)
					changed++
				}
				if err != nil {
					return err
				}
			}
			return nil
		}); err != nil {
			return done, err
		}
		done += changed
	}
	return done, nil
}

// changeOne leaves what replaces what to the batch's end, unless taking r out of use can bring another record back.
func changeOne(tx *store.Tx, r store.Record, may, change func(*store.Tx, store.Record) error) error {
	replaced, err := tx.Predecessors(r)
	if err = cmp.Or(err, may(tx, r)); err == nil {
		err = change(tx, r)
	}
	if err == nil && slices.ContainsFunc(replaced, func(o store.Record) bool { return r.Overlays(o) || r.ExpiresAt > 0 || o.ReturnsAt > 0 }) {
		return tx.Stand()
	}
	return err
}

// ArchiveAll takes some records out of use, unless one is unknown. Should it fail later still, it returns those that went before.
func (n *Node) ArchiveAll(ids []request.ID, reason string, w Writing) ([]Written, error) {
	n, _, err := n.In(w)
	edits := Edits{Status: new(record.Archived), Reason: &reason}
	if err := cmp.Or(err, checkReason(edits)); err != nil {
		return nil, err
	}
	var archived []record.Written
	done, failure := n.changeAll(ids, func(*store.Tx, store.Record) error { return nil }, func(tx *store.Tx, r store.Record) error {
		w, err := n.records.EditIn(tx, r, edits, r.Status == store.Pending)
		archived = append(archived, w)
		return err
	})
	if done > 0 {
		n.home.Wrote()
	}
	all := make([]Written, done)
	for i := range all {
		if all[i], err = n.written(archived[i], nil); err != nil {
			return nil, err
		}
	}
	return all, failure
}
