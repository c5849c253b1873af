package node

import (
	"cmp"
	"slices"

	"engrim/node/record"
	"engrim/store"
)

// An Overview counts a machine's records.
type Overview struct {
	Project   string             `json:"project" doc:"The current one"`
	Me        map[string]string  `json:"me" doc:"By space, the author that is the user. The counts use the personal one"`
	Types     []string           `json:"types"`
	Counts    []store.FacetCount `json:"counts" doc:"Of every project"`
	Folders   map[string]string  `json:"folders" doc:"For each other project with a checkout on this machine, the folder to name it by where its code or branch matters"`
	Inbox     int                `json:"inbox" doc:"Of the project asked for, or else of all"`
	Team      string             `json:"team,omitempty" doc:"The one that new records of the project asked for go to"`
	Conflicts int                `json:"conflicts" doc:"The same"`
}

// Overview counts the records of each project, status, type and author, and what waits for a person.
func (n *Node) Overview(req Reading) (o Overview, err error) {
	_, own, err1 := n.In(Writing{})
	names, _, err2 := n.scope(req, Everywhere{Unless: true})
	o.Project, o.Types = own.Name, record.Types()
	if o.Counts, o.Me, err = n.facets(); cmp.Or(err1, err2, err) != nil {
		return o, cmp.Or(err1, err2, err)
	}
	if o.Folders, err = n.Projects.Folders(); err != nil {
		return o, err
	} else if n.Projects.Checkout(own).Root != "" {
		delete(o.Folders, own.Name)
	}
	if o.Team, err = n.teamOf(req); err != nil {
		return o, err
	}
	conflicted, err1 := n.store.Conflicted(names)
	o.Conflicts = len(conflicted)
	// The inbox joins some of the records that wait. A long one is not worth reading for that.
	if o.Inbox, err2 = n.store.CountWaiting(names); cmp.Or(err1, err2) != nil || o.Inbox > 100 {
		return o, cmp.Or(err1, err2)
	}
	_, waiting, err1 := n.records.Inbox(names, 0)
	actions, err2 := n.Actions()
	o.Inbox = waiting + len(actions)
	return o, cmp.Or(err1, err2)
}

func (n *Node) teamOf(req Reading) (string, error) {
	if req.Project == "" {
		return "", nil
	}
	_, p, err := n.In(Writing(req))
	if err != nil {
		return "", err
	}
	return n.records.TeamOf(p)
}

// facets counts all records, under their projects' current names, and the user's under
// their name in the personal space. It also returns that name in each space.
func (n *Node) facets() (facets []store.FacetCount, me map[string]string, err error) {
	m, err := n.Projects.Naming()
	if err != nil {
		return nil, nil, err
	}
	names, err := n.home.MyNames()
	if err != nil {
		return nil, nil, err
	}
	spaces, err := n.store.Spaces()
	if err != nil {
		return nil, nil, err
	}
	me = map[string]string{}
	for _, s := range spaces {
		me[s.Name] = names[s.ID]
	}
	counts, err := n.store.FacetCounts()
	aliases, sums := m.All(), map[store.FacetCount]int{}
	for _, c := range counts {
		sums[store.FacetCount{Project: aliases.Current(c.Project), Status: c.Status, Type: c.Type, Author: cmp.Or(c.Author, names[store.Personal])}] += c.Count
	}
	facets = []store.FacetCount{}
	for f, count := range sums {
		if f.Count = count; count > 0 {
			facets = append(facets, f)
		}
	}
	slices.SortFunc(facets, func(a, b store.FacetCount) int {
		return slices.Compare([]string{a.Project, a.Status, a.Type, a.Author}, []string{b.Project, b.Status, b.Type, b.Author})
	})
	return facets, me, err
}
