package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/store"
)

// A Conflict is a record with concurrent changes that nobody has resolved.
type Conflict struct {
	record.Object
	Losers []Loser `json:"losers"`
	// Successors lists the records that each superseded this one.
	Successors []record.Object `json:"successors,omitempty"`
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
	d.Conflicts = make([]Conflict, len(records))
	for i, r := range records {
		if d.Conflicts[i], err = n.conflict(r); err != nil {
			return d, err
		}
	}
	all, err := n.store.Conflicted(names)
	d.Total = len(all)
	return d, err
}

func (n *Node) conflict(r store.Record) (Conflict, error) {
	versions, merged, err := n.records.Versions(r)
	if err != nil {
		return Conflict{}, err
	}
	var c Conflict
	var successors []string
	for _, lost := range merged.Conflicts {
		if !store.Notable(lost.Field) {
			continue
		}
		v := versions[slices.IndexFunc(versions, func(v record.Version) bool { return v.Op == lost.Op.String() })]
		c.Losers = append(c.Losers, Loser{lost.Field, redact.Masked(lost.Value), v.Op, v.TS, v.Author, v.Device})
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
	objects, err := n.records.Objects(records...)
	if err != nil {
		return Conflict{}, err
	}
	c.Object, c.Successors = objects[0], objects[1:]
	return c, nil
}

// Resolve asks that a record's conflicts be ended.
type Resolve struct {
	One
	Take string `json:"take" max:"100" doc:"The version whose changes should stand, from the record's history; without it the winners stay"`
	Writing
}

// Resolve ends a record's conflicts. It writes nothing if there is nothing to do.
func (n *Node) Resolve(req Resolve) (Written, error) {
	n, _, err := n.In(req.Writing)
	if err != nil {
		return Written{}, err
	}
	var r store.Record
	idle := false
	err = n.home.Write(func(tx *store.Tx) error {
		if r, err = record.Find(tx, string(req.ID)); err != nil || !r.Conflicted && req.Take == "" {
			idle = err == nil
			return err
		}
		if err := cmp.Or(record.NeedMember(tx, r.Space, "change"), n.by.Certain().NeedPerson(tx, "resolving a conflict", r.Project)); err != nil {
			return err
		}
		set := map[string]string{}
		if req.Take != "" {
			ops, err := tx.Ops(r.Space, r.UID)
			if err != nil {
				return err
			}
			ops = slices.DeleteFunc(ops, func(op store.StoredOp) bool { return !strings.HasPrefix(op.ID.String(), req.Take) })
			if len(ops) != 1 {
				return invalid.Errorf("%q does not name one version of #%d; `engrim history %d` lists them", req.Take, r.ID, r.ID)
			}
			set = ops[0].Set
			delete(set, store.FieldProposed)
		}
		if err := tx.Change(r.Space, r.UID, set, n.home.Now()); err != nil {
			return err
		}
		if r, err = record.Find(tx, fmt.Sprint(r.ID)); err != nil || !r.Conflicted {
			return err
		}
		// The other fields stay as they are.
		if err := tx.Change(r.Space, r.UID, nil, n.home.Now()); err != nil {
			return err
		}
		r, err = record.Find(tx, fmt.Sprint(r.ID))
		return err
	})
	if idle {
		n.home.Notify("#%d has no conflict", r.ID)
	}
	return n.written(record.Written{Record: r}, err)
}
