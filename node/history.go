package node

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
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
}

// History returns every version of a record, oldest first, those that lost to a
// concurrent change included.
func (n *Node) History(id string) ([]Version, error) {
	r, err := n.Get(id)
	if err != nil {
		return nil, err
	}
	versions, _, err := n.versions(r)
	return versions, err
}

func (n *Node) versions(r store.Record) ([]Version, crdt.Record, error) {
	stored, err := n.store.Ops(r.Space, r.UID)
	if err != nil {
		return nil, crdt.Record{}, err
	}
	me, err := n.myNames()
	if err != nil {
		return nil, crdt.Record{}, err
	}
	origins := map[crdt.OpID]store.Origin{}
	for _, op := range stored {
		origins[op.ID] = op.Origin
	}
	var devices map[string]string
	if slices.ContainsFunc(stored, func(op store.StoredOp) bool { return op.Device != "" }) {
		devices = n.deviceNames()
	}
	held, err := n.store.Held(stored)
	if err != nil {
		return nil, crdt.Record{}, err
	}
	// A change that does not count shows in its own version and in no later one.
	ops := store.Bare(stored)
	asked := crdt.History(ops)
	for i := range ops {
		if held[ops[i].ID] != "" {
			ops[i].Set = nil
		}
	}
	var versions []Version
	for i, step := range crdt.History(ops) {
		if held[step.ID] != "" || step.Fields[store.FieldType] == "" {
			step = asked[i]
		}
		f, from := step.Fields, origins[step.ID]
		versions = append(versions, Version{
			Op: step.ID.String(), TS: time.UnixMilli(step.Time).Format(timestampLayout),
			Author: cmp.Or(from.Author, me[r.Space]), Device: cmp.Or(devices[from.Device], from.Device),
			Changed: changedFields(step.Set), Lost: slices.ContainsFunc(step.Lost, store.Notable), Held: held[step.ID],
			UID: r.UID.String(), Type: f[store.FieldType], Status: cmp.Or(f[store.FieldStatus], store.Active),
			Summary: mask(f[store.FieldSummary]), Detail: mask(f[store.FieldDetail]), Tags: append([]string{}, maskEach(crdt.Elements(f, store.SetTags))...),
			SupersededBy: f[store.FieldSupersededBy],
		})
	}
	return versions, crdt.Merge(ops), nil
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

// A Conflict is a record with concurrent changes that nobody has reviewed.
type Conflict struct {
	Object
	Losers []Loser `json:"losers"`
	// Successors lists the records that each superseded this one.
	Successors []Object `json:"successors,omitempty"`
}

// A Loser is a value that a concurrent change replaced.
type Loser struct {
	Field  string `json:"field"`
	Value  string `json:"value"`
	Op     string `json:"op"`
	TS     string `json:"ts"`
	Author string `json:"author"`
	Device string `json:"device"`
}

// Conflicts lists the newest limit conflicts in the projects with these names, or in all if names
// is nil, and counts them all. A negative limit means all.
func (n *Node) Conflicts(names []string, limit int) (conflicts []Conflict, total int, err error) {
	records, err := n.store.List(store.Filter{Projects: names, Stale: true, Conflicted: true}, limit)
	if err != nil {
		return nil, 0, err
	}
	conflicts = make([]Conflict, len(records))
	for i, r := range records {
		if conflicts[i], err = n.conflict(r); err != nil {
			return nil, 0, err
		}
	}
	total, err = n.store.CountConflicted(names)
	return conflicts, total, err
}

func (n *Node) conflict(r store.Record) (Conflict, error) {
	versions, merged, err := n.versions(r)
	if err != nil {
		return Conflict{}, err
	}
	var c Conflict
	var successors []string
	for _, lost := range merged.Conflicts {
		if !store.Notable(lost.Field) {
			continue
		}
		v := versions[slices.IndexFunc(versions, func(v Version) bool { return v.Op == lost.Op.String() })]
		c.Losers = append(c.Losers, Loser{lost.Field, mask(lost.Value), v.Op, v.TS, v.Author, v.Device})
		if lost.Field == store.FieldSupersededBy {
			successors = append(successors, r.SupersededBy, lost.Value)
		}
	}
	records := []store.Record{r}
	for _, uid := range slices.Compact(slices.Sorted(slices.Values(successors))) {
		found, err := n.store.RecordsByUID(uid)
		if err != nil {
			return Conflict{}, err
		}
		records = append(records, found...)
	}
	objects, err := n.Objects(records...)
	if err != nil {
		return Conflict{}, err
	}
	c.Object, c.Successors = objects[0], objects[1:]
	return c, nil
}

// Resolve marks a record's conflicts as reviewed. With take empty the winners
// stay; otherwise the version whose op id starts with take gets its changes back.
// It reports false, and writes nothing, if there was nothing to do.
func (n *Node) Resolve(id, take string) (r store.Record, changed bool, err error) {
	err = n.write(Project{}, func(tx *store.Tx) error {
		if r, err = find(tx, id); err != nil || !r.Conflicted && take == "" {
			return err
		}
		if err := n.by.certain().needPerson(tx, "resolving a conflict", r.Project); err != nil {
			return err
		}
		set := map[string]string{}
		if take != "" {
			ops, err := tx.Ops(r.Space, r.UID)
			if err != nil {
				return err
			}
			ops = slices.DeleteFunc(ops, func(op store.StoredOp) bool { return !strings.HasPrefix(op.ID.String(), take) })
			if len(ops) != 1 {
				return refuse("%q does not name one version of #%d; `engrim history %d` lists them", take, r.ID, r.ID)
			}
			set = ops[0].Set
			delete(set, store.FieldProposed)
		}
		if err := tx.Change(r.Space, r.UID, set, n.now()); err != nil {
			return err
		}
		changed = true
		if r, err = byID(tx, r.ID); err != nil || !r.Conflicted {
			return err
		}
		// The other fields stay as they are.
		if err := tx.Change(r.Space, r.UID, nil, n.now()); err != nil {
			return err
		}
		r, err = byID(tx, r.ID)
		return err
	})
	return r.Masked(mask), changed, err
}
