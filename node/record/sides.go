package record

import (
	"cmp"
	"maps"
	"slices"

	"engrim/crdt"
	"engrim/store"
)

// A Side is what one machine had in the fields that are in conflict.
type Side struct {
	Op     crdt.OpID   // that machine's last change to one of them
	Ops    []crdt.OpID // that, and the earlier ones that it stands for
	Fields map[string]string
	InUse  bool
}

// A Dispute is a record's open conflicts.
type Dispute struct {
	Losers []crdt.Conflict
	// Sides has each version that somebody had, the latest first. If one machine has won one field and another the next, none is in use.
	Sides []Side
	// Fields are the record's as they stand.
	Fields map[string]string

	steps []crdt.Step
}

// DisputeOf works out the sides of a record's conflicts.
func DisputeOf(tx *store.Tx, r store.Record) (d Dispute, err error) {
	stored, err1 := tx.Ops(r.Space, r.UID)
	held, err2 := tx.Held(stored)
	if err := cmp.Or(err1, err2); err != nil {
		return d, err
	}
	ops := counting(stored, held)
	merged := crdt.Merge(ops)
	d.Fields, d.steps = merged.Fields, crdt.History(ops, store.VerdictPrefix)
	d.Losers = slices.DeleteFunc(merged.Conflicts, func(c crdt.Conflict) bool { return !store.Notable(c.Field) })
	var fields []string
	wrote := map[crdt.OpID][]string{}
	for _, lost := range d.Losers {
		fields = append(fields, lost.Field)
		for _, op := range []crdt.OpID{lost.Op, merged.Writer[lost.Field]} {
			wrote[op] = append(wrote[op], lost.Field)
		}
	}
	for _, step := range slices.Backward(d.steps) {
		if wrote[step.ID] == nil {
			continue
		}
		// A later save on the same machine still has what this one wrote.
		i := slices.IndexFunc(d.Sides, func(s Side) bool { return agree(s.Fields, step.Fields, wrote[step.ID]) })
		if i < 0 {
			i, d.Sides = len(d.Sides), append(d.Sides, Side{Op: step.ID, Fields: pick(step.Fields, fields), InUse: agree(step.Fields, merged.Fields, fields)})
		}
		d.Sides[i].Ops = append(d.Sides[i].Ops, step.ID)
	}
	return d, nil
}

// Differing returns the fields in which the sides differ, the summary first, but for when a status was set.
func (d Dispute) Differing() (fields []string) {
	for _, first := range d.Sides[:min(len(d.Sides), 1)] {
		for _, field := range slices.Sorted(maps.Keys(first.Fields)) {
			if field == store.FieldUntil || !slices.ContainsFunc(d.Sides, func(s Side) bool { return s.Fields[field] != first.Fields[field] }) {
				continue
			} else if field == store.FieldSummary {
				fields = slices.Insert(fields, 0, field)
			} else {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func agree(a, b map[string]string, fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return a[field] != b[field] })
}

// pick returns some of a record's fields. A status goes with its reason, its time and its successor.
func pick(all map[string]string, fields []string) map[string]string {
	if slices.Contains(fields, store.FieldStatus) {
		fields = append(slices.Clip(fields), store.FieldReason, store.FieldUntil, store.FieldSupersededBy)
	}
	picked := map[string]string{}
	for _, field := range fields {
		picked[field] = all[field]
	}
	return picked
}

// Take returns the fields to set so that an op of the record stands. For one in the conflict, that is its side. For one
// that lost an earlier conflict it is what it lost, since its machine may have changed the rest again, and for any other all that it set.
func (d Dispute) Take(op store.StoredOp) map[string]string {
	set := op.Set
	if i := slices.IndexFunc(d.Sides, func(s Side) bool { return slices.Contains(s.Ops, op.ID) }); i >= 0 {
		set = d.Sides[i].Fields
	} else if i := slices.IndexFunc(d.steps, func(s crdt.Step) bool { return s.ID == op.ID }); i >= 0 && slices.ContainsFunc(d.steps[i].Lost, store.Notable) {
		set = pick(d.steps[i].Fields, d.steps[i].Lost)
	}
	changes := map[string]string{}
	for field, value := range set {
		if field != store.FieldProposed && value != d.Fields[field] {
			changes[field] = value
		}
	}
	return changes
}
