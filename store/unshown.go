package store

import (
	"strconv"

	"engrim/crdt"
)

// Whoever joins a team has its ops before its projects are bound. Making the rows of them all takes as
// long as a rebuild, so it is a bulk write that goes on after the transaction which binds them.

// unshownKey, with a space's number, is a local value: the Seq after which its records may lack their rows.
const unshownKey = "unshown/"

// showStep is the most records that one transaction shows.
const showStep = 8 * bulkBacklog

// rebind hides the records of a team that are no longer bound, and begins to show those that now are.
func (tx *Tx) rebind(space Space) error {
	err := tx.rederiveAll("SELECT space, uid FROM records WHERE space = ?1 AND project NOT IN (SELECT project FROM bindings WHERE space = ?1)", space)
	if err != nil {
		return err
	}
	bulk := tx.bulk
	more, err := tx.show(space, 0)
	if tx.bulk, tx.unshown = bulk, tx.unshown || more; err != nil {
		return err
	}
	return tx.deriveStandings()
}

// show derives the next records that have no row and whose first op comes after a Seq, and notes how far it got.
func (tx *Tx) show(space Space, after int64) (more bool, err error) {
	type first struct {
		seq int64
		uid crdt.UID
	}
	hidden, err := Collect(tx.View, func(f *first) []any { return []any{&f.seq, fixed(f.uid[:])} }, `SELECT seq, uid FROM ops WHERE space = ?1 AND seq > ?2
		AND NOT EXISTS (SELECT 1 FROM ops o INDEXED BY ops_record WHERE o.uid = ops.uid AND o.space = ?1 AND o.seq < ops.seq)
		AND NOT EXISTS (SELECT 1 FROM record_ids i JOIN records r ON r.id = i.id WHERE i.uid = ops.uid AND i.space = ?1)
		ORDER BY seq LIMIT ?3`, space, after, showStep)
	if err != nil {
		return false, err
	}
	rest, err := WhileUnwanted(tx, hidden, func(f first) error { after = f.seq; return tx.rederive(space, f.uid) })
	if err != nil {
		return false, err
	}
	place := ""
	if more = len(rest) > 0 || len(hidden) == showStep; more {
		place = strconv.FormatInt(after, 10)
	}
	return more, tx.SetLocal(unshownKey+strconv.FormatInt(int64(space), 10), place)
}

// ShowBound finishes what [Tx.SetBindings] has begun. [Store.Write] calls it, so it is needed only after a kill.
func (s *Store) ShowBound() error {
	for ; ; LetOthersWrite() {
		if left, err := s.Locals(unshownKey); len(left) == 0 {
			return s.explain(err)
		}
		// Two processes may be at this, and knocking would leave both with short transactions.
		if err := s.write(s.wait, false, (*Tx).showNext); err != nil {
			return err
		}
	}
}

func (tx *Tx) showNext() error {
	left, err := tx.Locals(unshownKey)
	for number, place := range left {
		space, _ := strconv.ParseInt(number, 10, 64) // show wrote both
		after, _ := strconv.ParseInt(place, 10, 64)
		_, err = tx.show(Space(space), after)
		break
	}
	return err
}
