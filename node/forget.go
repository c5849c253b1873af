package node

import (
	"cmp"
	"errors"
	"fmt"

	"engrim/crdt"
	"engrim/node/control"
	"engrim/store"
)

// Forgotten says what forgetting a record left behind on this machine.
type Forgotten struct {
	store.Record
	Unscrubbed bool           // a reader kept its text in the write-ahead log; the next write clears it
	Turns      int            // how many transcript turns quote its summary
	Backups    []string       // the copies that engrim made and that still hold it
	Copies     []store.Record // its copy in a team, or the original that it is a copy of
}

// Forget erases a record for good, here and on every replica.
func (n *Node) Forget(id string) (f Forgotten, err error) {
	err = n.store.Write(func(tx *store.Tx) error {
		if f.Record, err = find(tx, id); err != nil {
			return err
		}
		if err := n.by.needPerson(tx, "forgetting a record", f.Project); err != nil {
			return err
		}
		if f.Backups, err = backupsOf(tx, f.Record); err != nil {
			return err
		}
		if f.Copies, err = copiesOf(tx, f.Record); err != nil {
			return err
		}
		if err := cmp.Or(keepReplaced(tx, f.Record, n.now()), settle(tx, f.Record), tx.ForgetTwins(f.Record)); err != nil {
			return err
		}
		_, err = tx.Apply(f.Space, crdt.Tombstone(f.UID).Encode(), store.Origin{})
		return err
	})
	if err != nil {
		return f, err
	}
	defer control.Wake(n.cfg.Home)
	if m, err := n.naming(); err == nil {
		n.recheckReview(m.project(f.Project, ""))
	}
	if err := n.store.Scrub(); errors.Is(err, store.ErrLocked) {
		f.Unscrubbed = true
	} else if err != nil {
		return f, fmt.Errorf("the record is forgotten, but its text may remain in the file's free space: %w", err)
	}
	f.Turns, err = n.store.CountTurns(store.TurnFilter{AnyKind: true, AllOf: []string{f.Summary[:min(len(f.Summary), 1000)]}})
	return f, err
}
