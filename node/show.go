package node

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"engrim/node/history"
	"engrim/node/internal/invalid"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/store"
)

// Show asks for one record, or for a passage by its receipt.
type Show struct {
	One
	History bool `json:"history" doc:"Also every version of it"`
	Reading
}

// A Dossier is a record with what stands behind and around it.
type Dossier struct {
	Record     record.Object    `json:"record,omitzero"`
	Passage    *history.Passage `json:"passage,omitempty" doc:"In the place of all else, for the receipt of a passage"`
	History    []record.Version `json:"history" doc:"Oldest first, those that lost to a concurrent change included"`
	Evidence   journal.Evidence `json:"evidence"`
	Edges      []Edge           `json:"edges"`
	Conflicted bool             `json:"conflicted"`
	Version    string           `json:"version,omitempty" doc:"What a write to the record gives back, so as to change nothing that was not read"`
	Checkout   *Checkout        `json:"checkout,omitempty" doc:"The one that the record was held against, if the request's project has one here"`
}

// A Checkout is a folder that has a project's code.
type Checkout struct {
	Folder string   `json:"folder"`
	Branch string   `json:"branch"`
	Files  []string `json:"files" doc:"Some of those in it that the record is about"`
}

// An Edge joins a record to another.
type Edge struct {
	Relation string        `json:"relation" doc:"supersedes, overrides, or a link's own word"`
	Incoming bool          `json:"incoming" doc:"The other record is the subject of the relation"`
	Record   record.Object `json:"record"`
}

// Show returns a record of any status. A model is not shown what nobody has approved, which it would take for memory.
func (n *Node) Show(req Show) (d Dossier, err error) {
	r, version, err := n.records.GetVersion(string(req.ID))
	if _, number := strconv.Atoi(strings.TrimPrefix(string(req.ID), "#")); errors.Is(err, ErrNotFound) && number != nil {
		if p, err := n.History.Open(string(req.ID)); !errors.Is(err, ErrNotFound) {
			return Dossier{Passage: &p, History: []record.Version{}, Evidence: journal.Evidence{Citations: []journal.Citation{}}, Edges: []Edge{}}, err
		}
	}
	if err != nil {
		return d, err
	}
	if n.by.Who == record.Model && (r.Status == store.Declined || r.Status == store.Pending && r.Waiting) {
		return d, invalid.Errorf("#%d is %s, so it is no part of memory; the inbox lists what waits", r.ID, r.Status)
	}
	if _, p, err := n.In(Writing(req.Reading)); err == nil && slices.Contains(p.Names, r.Project) {
		r, d.Checkout = n.inCheckout(p, r)
	}
	d.Version = version
	var err1, err2, err3 error
	if d.Conflicted, d.History = r.Conflicted, []record.Version{}; req.History {
		d.History, err = n.records.Versions(r)
	}
	d.Record, err1 = n.records.Object(r)
	d.Evidence, err2 = n.Journal.Evidence(r)
	d.Edges, err3 = n.edges(r)
	return d, cmp.Or(err, err1, err2, err3)
}

// inCheckout labels r with what p's checkout says of it. A record is worth showing without, so a failure goes unsaid.
func (n *Node) inCheckout(p Project, r store.Record) (store.Record, *Checkout) {
	one := []store.Record{r}
	v, err := n.vantage(p)
	if err != nil || v.Label(one) != nil {
		return r, nil
	}
	files, err := v.Files(r)
	if err != nil || v.Root == "" {
		return one[0], nil
	}
	return one[0], &Checkout{v.Root, v.Desk, append([]string{}, files...)}
}

// edges returns what r replaced and links to, and what replaced it or links to it.
func (n *Node) edges(r store.Record) (edges []Edge, err error) {
	var records []store.Record
	add := func(relation string, incoming bool, others ...store.Record) {
		for _, o := range others {
			if o.ID != r.ID && !slices.ContainsFunc(edges, func(e Edge) bool { return e.Record.ID == o.ID && e.Relation == relation }) {
				edges, records = append(edges, Edge{relation, incoming, record.Object{ID: o.ID}}), append(records, o)
			}
		}
	}
	follow := func(relation string, incoming bool, uid string) {
		found, lookup := n.store.RecordsByUID(uid)
		if err = cmp.Or(err, lookup); len(found) == 1 {
			add(relation, incoming, found[0])
		}
	}
	follow("supersedes", false, r.Supersedes)
	follow("supersedes", true, r.SupersededBy)
	for _, link := range r.Links {
		if relation, uid, ok := strings.Cut(link, ":#"); ok {
			follow(relation, false, uid)
		}
	}
	pointing, lookup := n.store.PointingAt(r.UID)
	for _, o := range pointing {
		if o.SupersededBy == r.UID.String() {
			add("supersedes", false, o)
		}
		for _, link := range o.Links {
			if relation, ok := strings.CutSuffix(link, ":#"+r.UID.Short()); ok {
				add(relation, true, o)
			}
		}
	}
	onTopic, topicErr := n.store.OnTopic(nil, r.Topic)
	for _, o := range onTopic {
		if o.Status == store.Active && r.Status == store.Active && store.Rivals(r.Type, o.Type) && (o.Project == store.Global) != (r.Project == store.Global) {
			add("overrides", r.Project == store.Global, o)
		}
	}
	objects, objectErr := n.records.Objects(records...)
	for i, o := range objects {
		edges[i].Record = o
	}
	return append([]Edge{}, edges...), cmp.Or(err, lookup, topicErr, objectErr)
}
