package node

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"engrim/node/excerpt"
	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/request"
	"engrim/store"
	"engrim/store/search"
)

// Browse asks for a page of what a person looks through. Unlike [Recall] it spans projects unless
// it names one, and can hold records that no agent is given.
type Browse struct {
	Query  string `json:"q" also:"query" doc:"What to look for; empty for the newest first"`
	Type   string `json:"type" of:"types" doc:"Only this type"`
	Topic  string `json:"topic" doc:"Only those on this topic"`
	Author string `json:"author" doc:"Only this author's"`
	Status string `json:"status" doc:"active, superseded, done, archived, expired, pending, declined or any"`
	Global bool   `json:"global" doc:"With a project: the global records too"`
	Limit  int    `json:"limit" also:"k" doc:"At most this many records"`
	Cursor string `json:"cursor" doc:"The next of the page before"`
	Clip   int    `json:"clip" doc:"Cut each summary and detail to this many characters"`
	Reading
}

// A RecordPage is a part of the records.
type RecordPage struct {
	Records []record.Object `json:"records"`
	Next    string          `json:"next,omitempty" doc:"Absent on the last page"`
}

// cursorLayout holds the time and the id of the last record, or for a search, how many were given.
const cursorLayout = "%d_%d_%d"

// Browse returns a page of records, newest or best match first.
func (n *Node) Browse(req Browse) (page RecordPage, err error) {
	var at, id int64
	var rank int
	if _, err := fmt.Sscanf(cmp.Or(req.Cursor, "0_0_0"), cursorLayout, &at, &id, &rank); err != nil || rank < 0 || rank > 1<<24 {
		return page, request.Malformed("the cursor is not one that a page gave; start again without it")
	}
	var p Project
	if req.Project != "" {
		if _, p, err = n.In(Writing(req.Reading)); err != nil {
			return page, err
		}
	}
	f, err := n.facet(p, req)
	if err != nil {
		return page, err
	}
	var records []store.Record
	if strings.TrimSpace(req.Query) == "" {
		records, err = n.store.Page(f, at, id, req.Limit+1)
	} else {
		records, err = n.searchFacet(f, req.Query, rank+req.Limit+1)
		records = records[min(rank, len(records)):]
	}
	if err != nil {
		return page, err
	}
	if more := len(records) > req.Limit; more && req.Limit > 0 {
		page.Next = fmt.Sprintf(cursorLayout, records[req.Limit-1].At, records[req.Limit-1].ID, rank+req.Limit)
	}
	records = records[:min(len(records), req.Limit)]
	for i := 0; i < len(records) && req.Clip > 0; i++ {
		records[i].Summary, records[i].Detail = excerpt.Clip(records[i].Summary, req.Clip), excerpt.Clip(records[i].Detail, req.Clip)
	}
	if v, err := n.Code.From(p); err == nil && v.Root != "" {
		_ = v.Label(records) // they are worth showing without
	}
	page.Records, err = n.records.Objects(records...)
	return page, err
}

func (n *Node) facet(p Project, req Browse) (f store.Facet, err error) {
	f = store.Facet{Projects: p.Names, Type: record.TypeName(req.Type), Topic: record.TopicName(req.Topic), Status: cmp.Or(req.Status, store.Active)}
	if f.Status == "any" {
		f.Status = ""
	} else if !slices.Contains(append(record.Statuses(), store.Expired, store.Pending, store.Declined), f.Status) {
		return f, invalid.Errorf("unknown status %q; use any, or a status that a record can have", f.Status)
	}
	if req.Global && p.Names != nil {
		f.Projects = n.Projects.Scope(p)
	}
	me, err := n.home.MyNames()
	if req.Author != "" {
		if f.Authors = []string{req.Author}; slices.Contains(slices.Collect(maps.Values(me)), req.Author) {
			f.Authors = append(f.Authors, "")
		}
	}
	return f, err
}

func (n *Node) searchFacet(f store.Facet, text string, limit int) (records []store.Record, err error) {
	q := search.Query{Text: text, Limit: limit, Model: n.home.ModelFor(f.Projects), Sense: n.home.Sense(text)}
	if f.Type+f.Topic != "" || f.Authors != nil || f.Status != "" && f.Status != store.Active {
		if q.Allow, err = n.store.Members(f); err != nil {
			return nil, err
		}
	}
	matches, err := n.store.Search(q, store.Filter{Projects: f.Projects, Stale: f.Status != store.Active})
	for _, m := range matches {
		records = append(records, m.Record)
	}
	return records, err
}
