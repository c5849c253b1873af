package record

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"engrim/crdt"
	"engrim/node/redact"
	"engrim/store"
)

// A Version is a record as the author of one change left it.
type Version struct {
	Op      string   `json:"op"`
	TS      string   `json:"ts"` // when the change was made, by its author's clock
	Author  string   `json:"author"`
	Device  string   `json:"device"` // empty for this one; a name if it is the user's, else a key
	Changed []string `json:"changed"`
	// Lost reports that a concurrent change won one of the fields in Changed.
	Lost bool `json:"lost"`
	// Held is pending or declined for a change that does not count.
	Held string `json:"held,omitempty"`

	UID          string   `json:"uid"`
	Type         string   `json:"type"`
	Status       string   `json:"status"`
	Summary      string   `json:"summary"`
	Detail       string   `json:"detail"`
	Tags         []string `json:"tags"`
	SupersededBy string   `json:"superseded_by,omitempty"`
	Reason       string   `json:"reason,omitempty"`
}

// Versions returns every version of a record, oldest first, those that lost to a concurrent change included.
func (bk *Book) Versions(r store.Record) ([]Version, error) {
	stored, err := bk.store.Ops(r.Space, r.UID)
	if err != nil {
		return nil, err
	}
	me, err := bk.home.MyNames()
	if err != nil {
		return nil, err
	}
	origins := map[crdt.OpID]store.Origin{}
	for _, op := range stored {
		origins[op.ID] = op.Origin
	}
	var devices map[string]string
	if slices.ContainsFunc(stored, func(op store.StoredOp) bool { return op.Device != "" }) {
		devices = bk.home.DeviceNames()
	}
	held, err := bk.store.Held(stored)
	if err != nil {
		return nil, err
	}
	// A change that does not count shows in its own version and in no later one.
	ops := counting(stored, held)
	asked := sync.OnceValue(func() []crdt.Step { return crdt.History(store.Bare(stored), store.VerdictPrefix) })
	var versions []Version
	for i, step := range crdt.History(ops, store.VerdictPrefix) {
		if held[step.ID] != "" || step.Fields[store.FieldType] == "" {
			step = asked()[i]
		}
		f, from := step.Fields, origins[step.ID]
		versions = append(versions, Version{
			Op: step.ID.String(), TS: time.UnixMilli(step.Time).Format(store.TimestampLayout),
			Author: cmp.Or(from.Author, me[r.Space]), Device: cmp.Or(devices[from.Device], from.Device),
			Changed: changedFields(step.Set), Lost: slices.ContainsFunc(step.Lost, store.Notable), Held: held[step.ID],
			UID: r.UID.String(), Type: f[store.FieldType], Status: cmp.Or(f[store.FieldStatus], store.Active),
			Summary: redact.Masked(f[store.FieldSummary]), Detail: redact.Masked(f[store.FieldDetail]), Tags: append([]string{}, MaskEach(crdt.Elements(f, store.SetTags))...),
			SupersededBy: f[store.FieldSupersededBy], Reason: redact.Masked(f[store.FieldReason]),
		})
	}
	return versions, nil
}

// counting returns the ops with the held ones emptied. Those stay in the graph, so that the others do not look concurrent.
func counting(stored []store.StoredOp, held map[crdt.OpID]string) []crdt.Op {
	ops := store.Bare(stored)
	for i := range ops {
		if held[ops[i].ID] != "" {
			ops[i].Set = nil
		}
	}
	return ops
}

func changedFields(set map[string]string) []string {
	names := []string{}
	for _, field := range slices.Sorted(maps.Keys(set)) {
		if name, _, element := strings.Cut(field, ":"); name == "verdict" {
			names = append(names, "approval")
		} else if element {
			names = append(names, name+"s")
		} else if field != store.FieldTick && field != store.FieldProposed {
			names = append(names, field)
		}
	}
	return slices.Compact(names)
}
