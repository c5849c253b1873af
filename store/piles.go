package store

import (
	"slices"

	"engrim/crdt"
)

// Deriving a record reads all its ops, so doing it for each op that comes or goes would cost their square.

// A pile is the ops of a record whose rows wait for the end of [Tx.Together].
type pile struct {
	recordKey
	ops     []StoredOp
	places  map[crdt.OpID]int // in ops, of those that stand
	changed bool
}

type piles struct {
	open  bool
	byKey map[recordKey]*pile
	order []recordKey
}

// Together runs change, and derives a record only once however many of its ops are applied or withdrawn.
// Until then, reads may show it as it was. A record's first op and its tombstone take effect at once.
func (tx *Tx) Together(change func() error) error {
	if tx.piles.open {
		return change()
	}
	tx.piles.open = true
	err := change()
	if tx.piles.open = false; err != nil {
		return err
	}
	return tx.settleAll()
}

// pileOf returns the pile of a record, or else its ops if a change to them is to be derived at once.
func (tx *Tx) pileOf(key recordKey) (*pile, []StoredOp, error) {
	if p := tx.piles.byKey[key]; p != nil {
		return p, nil, nil
	}
	ops, err := tx.Ops(key.space, key.uid)
	if err != nil || !tx.piles.open || len(ops) == 0 || forgotten(ops) {
		return nil, ops, err
	}
	p := &pile{recordKey: key, ops: ops, places: make(map[crdt.OpID]int, len(ops))}
	for i := range ops {
		p.places[ops[i].ID] = i
	}
	if tx.piles.byKey == nil {
		tx.piles.byKey = map[recordKey]*pile{}
	}
	tx.piles.byKey[key], tx.piles.order = p, append(tx.piles.order, key)
	return p, nil, nil
}

// standing returns the ops less those that were withdrawn.
func (p *pile) standing() []StoredOp {
	if len(p.places) == len(p.ops) {
		return p.ops
	}
	return slices.DeleteFunc(slices.Clone(p.ops), func(op StoredOp) bool {
		i, stands := p.places[op.ID]
		return !stands || p.ops[i].Seq != op.Seq
	})
}

// settle derives a record that has a pile.
func (tx *Tx) settle(key recordKey) error {
	p := tx.piles.byKey[key]
	if delete(tx.piles.byKey, key); p == nil || !p.changed {
		return nil
	}
	ops := p.standing()
	if err := tx.derive(p.space, p.uid, ops, false); err != nil {
		return err
	}
	if err := tx.joinTwins(p.space, p.uid, false); err != nil || len(ops) == len(p.ops) {
		return err
	}
	return tx.joinRestored(p.space, p.uid, false)
}

func (tx *Tx) settleAll() error {
	for len(tx.piles.order) > 0 {
		key := tx.piles.order[0]
		tx.piles.order = tx.piles.order[1:]
		if err := tx.settle(key); err != nil {
			return err
		}
	}
	return nil
}
