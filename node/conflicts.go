package node

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/store"
)

// A Conflict is a record with concurrent changes that nobody has resolved.
type Conflict struct {
	record.Object
	Version string  `json:"version" doc:"What resolve takes, so as to end no conflict that was not read"`
	Sides   []Side  `json:"sides" doc:"What each machine had, the latest first. If none is in use, the record is a mixture of them"`
	Losers  []Loser `json:"losers"`
	// Successors lists the records that each superseded this one.
	Successors []record.Object `json:"successors,omitempty"`
}

// A Side is what one machine had in the fields that are in conflict.
type Side struct {
	Op     string      `json:"op" doc:"What resolve takes"`
	TS     string      `json:"ts"`
	Author string      `json:"author"`
	Device string      `json:"device"`
	InUse  bool        `json:"in_use"`
	Fields []SideField `json:"fields" doc:"Those in which the sides differ, which are all that taking it changes"`
}

// A SideField is one field as a side has it.
type SideField struct {
	Field string `json:"field"`
	Value string `json:"value"`
	Text  string `json:"text" doc:"The value, for a person"`
	InUse bool   `json:"in_use"`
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

// Conflicts asks for the records with concurrent changes that nobody has resolved.
type Conflicts struct {
	Everywhere
	Limit int `json:"k" also:"limit" short:"k" doc:"At most this many"`
	Reading
}

// Disputes is the newest of them, and their number.
type Disputes struct {
	Conflicts []Conflict `json:"conflicts"`
	Total     int        `json:"total"`
}

// Conflicts lists the conflicts in a project and the global layer.
func (n *Node) Conflicts(req Conflicts) (d Disputes, err error) {
	names, _, err1 := n.scope(req.Reading, req.Everywhere)
	records, err2 := n.store.List(store.Filter{Projects: names, Stale: true, Conflicted: true}, req.Limit)
	if err := cmp.Or(err1, err2); err != nil {
		return d, err
	}
	d.Conflicts = []Conflict{}
	for _, r := range records {
		if c, err := n.conflict(r); err == nil {
			d.Conflicts = append(d.Conflicts, c)
		} else if !errors.Is(err, ErrNotFound) { // as one that was forgotten meanwhile is
			return d, err
		}
	}
	all, err := n.store.Conflicted(names)
	d.Total = len(all)
	return d, err
}

// A dispute is a record's conflicts, with the records that each replaced it, and the version that stands for all of that.
type dispute struct {
	record.Dispute
	successors []store.Record
	version    string
}

func disputeOf(tx *store.Tx, r store.Record) (d dispute, err error) {
	if d.Dispute, err = record.DisputeOf(tx, r); err != nil {
		return d, err
	}
	var uids []string
	for _, lost := range d.Losers {
		if lost.Field == store.FieldSupersededBy {
			uids = append(uids, r.SupersededBy, lost.Value)
		}
	}
	for _, uid := range slices.Compact(slices.Sorted(slices.Values(uids))) {
		found, err := tx.RecordsByUID(uid)
		if err != nil {
			return d, err
		}
		d.successors = append(d.successors, found...)
	}
	for _, each := range append([]store.Record{r}, d.successors...) {
		version, err := record.VersionOf(tx, each)
		if err != nil {
			return d, err
		}
		d.version = store.VersionOf(nil, d.version, version)
	}
	return d, nil
}

func (n *Node) conflict(r store.Record) (c Conflict, err error) {
	var d dispute
	if err := n.store.Read(func(tx *store.Tx) error {
		if r, err = record.Find(tx, fmt.Sprint(r.ID)); err == nil {
			d, err = disputeOf(tx, r)
		}
		return err
	}); err != nil {
		return c, err
	}
	records := append([]store.Record{r}, d.successors...)
	for i := range records {
		records[i] = records[i].Masked(redact.Masked)
	}
	versions, err1 := n.records.Versions(r)
	objects, err2 := n.records.Objects(records...)
	if err := cmp.Or(err1, err2); err != nil {
		return c, err
	}
	byOp := map[string]record.Version{}
	for _, v := range versions {
		byOp[v.Op] = v
	}
	c = Conflict{Object: objects[0], Version: d.version, Sides: []Side{}, Successors: objects[1:]}
	for _, lost := range d.Losers {
		v := byOp[lost.Op.String()]
		c.Losers = append(c.Losers, Loser{lost.Field, redact.Masked(lost.Value), v.Op, v.TS, v.Author, v.Device})
	}
	for _, s := range d.Sides {
		v := byOp[s.Op.String()]
		side := Side{v.Op, v.TS, v.Author, v.Device, s.InUse, []SideField{}}
		for _, field := range d.Differing() {
			value := redact.Masked(s.Fields[field])
			side.Fields = append(side.Fields, SideField{field, value, n.worded(field, value), s.Fields[field] == d.Fields[field]})
		}
		c.Sides = append(c.Sides, side)
	}
	return c, nil
}

// worded spells a field's value, as an op has it, for a person.
func (n *Node) worded(field, value string) string {
	switch field {
	case store.FieldStatus:
		return cmp.Or(value, store.Active)
	case store.FieldPinned:
		return map[bool]string{true: "no", false: "yes"}[value == ""]
	case store.FieldExpires:
		if at, err := time.Parse(time.RFC3339, value); err == nil {
			return at.In(n.home.Now().Location()).Format("2006-01-02 15:04")
		}
		return cmp.Or(value, "never")
	case store.FieldSupersededBy:
		if heir, err := n.records.Get(value); err == nil {
			return fmt.Sprintf("#%d %s", heir.ID, heir.Summary)
		}
	}
	return cmp.Or(value, "(nothing)")
}

// Resolve asks that a record's conflicts be ended.
type Resolve struct {
	One
	Seen
	Take string `json:"take" max:"100" doc:"The side of the conflict that should stand, or a version from the record's history; without it the winners stay"`
	Only bool   `json:"only" doc:"If several records replaced it, archive all but that side's"`
	Writing
}

// Resolve ends a record's conflicts. It writes nothing if there is nothing to do.
func (n *Node) Resolve(req Resolve) (Written, error) {
	n, _, err := n.In(req.Writing)
	if err != nil {
		return Written{}, err
	}
	var w record.Written
	err = n.home.Write(func(tx *store.Tx) error {
		if w.Record, err = record.Find(tx, string(req.ID)); err == nil {
			w, err = n.resolve(tx, w.Record, req)
		}
		return err
	})
	if w.Repeated {
		n.home.Notify("#%d has no conflict", w.ID)
	}
	return n.written(w, err)
}

func (n *Node) resolve(tx *store.Tx, r store.Record, req Resolve) (w record.Written, _ error) {
	if r.Conflicted || req.Take != "" {
		if err := cmp.Or(record.NeedMember(tx, r.Space, "change"), n.by.Certain().NeedPerson(tx, "resolving a conflict", r.Project)); err != nil {
			return w, err
		}
	}
	d, err := disputeOf(tx, r)
	if err != nil {
		return w, err
	}
	set, err := taken(tx, r, d, req.Take)
	switch {
	case err != nil:
		return w, err
	case !r.Conflicted && len(set) == 0:
		return record.Written{Record: r, Repeated: true}, nil
	case req.Version != "" && req.Version != d.version:
		return w, record.Changed(r.ID)
	}
	// An op that sets nothing ends the conflicts of the fields that stay as they are.
	for _, set := range []map[string]string{set, {}} {
		if len(set) == 0 && !r.Conflicted {
			continue
		}
		if err := tx.Change(r.Space, r.UID, set, n.home.Now()); err != nil {
			return w, err
		}
		if r, err = record.Find(tx, fmt.Sprint(r.ID)); err != nil {
			return w, err
		}
	}
	for _, other := range d.successors {
		if req.Only && other.Status == store.Active && other.UID.String() != r.SupersededBy {
			archived := Edits{Status: new(record.Archived), Reason: new("#" + crdt.Short(r.SupersededBy) + " was kept instead")}
			if _, err := n.records.EditIn(tx, other, archived, false); err != nil {
				return w, err
			}
		}
	}
	return record.Written{Record: r}, nil
}

// taken returns the fields to set for the op that starts with take, which may be empty.
func taken(tx *store.Tx, r store.Record, d dispute, take string) (map[string]string, error) {
	if take == "" {
		return nil, nil
	}
	ops, err := tx.Ops(r.Space, r.UID)
	if err != nil {
		return nil, err
	}
	if ops = slices.DeleteFunc(ops, func(op store.StoredOp) bool { return !strings.HasPrefix(op.ID.String(), take) }); len(ops) != 1 {
		return nil, invalid.Errorf("%q does not name one version of #%d; `engrim history %d` lists them", take, r.ID, r.ID)
	}
	return d.Take(ops[0]), nil
}
