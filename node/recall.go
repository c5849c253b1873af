package node

import (
	"math"
	"slices"
	"strings"

	"engrim/node/code"
	"engrim/node/history"
	"engrim/node/internal/invalid"
	"engrim/node/internal/likeness"
	"engrim/node/record"
	"engrim/node/tidy"
	"engrim/store"
	"engrim/store/embed"
	"engrim/store/search"
)

// Recall asks for records of a project and of the global layer.
type Recall struct {
	Query   string   `json:"query" also:"q" short:"q" required:"true" doc:"What to look for; empty lists the newest"`
	Limit   int      `json:"k" also:"limit" short:"k" doc:"At most this many records"`
	Type    string   `json:"type" short:"t" of:"types" doc:"Only this type"`
	Tags    []string `json:"tag" also:"tags" max:"100" doc:"Only records with one of these tags"`
	Stale   bool     `json:"include_stale" doc:"Also records that are no longer active"`
	AsOf    string   `json:"as_of" max:"200" doc:"What was true at this time: a date, yesterday, 3 weeks ago"`
	KnownAt string   `json:"known_at" max:"200" doc:"Go only by what had been recorded at this time"`
	History int      `json:"history" doc:"At most this many passages of past conversations and commits, for a query without filters"`
	Reading

	Unapproved bool `json:"-"` // with Stale: also what is pending or was declined
}

// UsualRecall asks for so many records, and a few passages.
func UsualRecall(records int) Recall { return Recall{Limit: records, History: 3} }

// Recalled is what was found, best or newest first.
type Recalled struct {
	Project string            `json:"project"`
	Records []Match           `json:"records"`
	History []history.Passage `json:"history" doc:"What past conversations and commits settled and no record holds"`
}

// A Match is a record that was found.
type Match struct {
	record.Object
	Score float64 `json:"score" doc:"Compares within one answer only"`
	Parts Parts   `json:"-"`
}

// Parts explains a score, which is the sum of the first three.
type Parts struct {
	Keyword   float64  `json:"keyword"`
	Near      float64  `json:"near"`
	Meaning   float64  `json:"meaning"`
	Relevance float64  `json:"relevance"`
	Words     []string `json:"words"`
}

// Recall returns the records that best match a query, or the newest if that is empty.
func (n *Node) Recall(req Recall) (Recalled, error) {
	_, p, err := n.In(Writing(req.Reading))
	if err != nil {
		return Recalled{}, err
	}
	f := store.Filter{Projects: n.Projects.Scope(p), Type: record.TypeName(req.Type), Tags: req.Tags, Stale: req.Stale, Approved: !req.Unapproved}
	if n.by.Who == record.Model && f.Type != "" && !slices.Contains(record.Types(), f.Type) { // it would take no result for no memory
		return Recalled{}, invalid.Errorf("unknown type %.40q; leave it out, or use one of %s", req.Type, strings.Join(record.Types(), ", "))
	}
	v, err := n.vantage(p)
	if err != nil {
		return Recalled{}, err
	}
	var matches []store.Match
	var sense func() *search.Sense
	if req.Query = strings.TrimSpace(req.Query); req.AsOf+req.KnownAt != "" {
		matches, err = n.pastMatches(p, req, f)
	} else {
		if req.Query != "" {
			sense = n.home.Sense(req.Query)
		}
		matches, err = n.matches(req, f, v, sense)
	}
	if err != nil {
		return Recalled{}, err
	}
	matches = matches[:min(len(matches), req.Limit)]
	records := make([]store.Record, len(matches))
	for i, m := range matches {
		records[i] = m.Record
	}
	if err := v.Label(records); err != nil {
		return Recalled{}, err
	}
	objects, err := n.records.Objects(records...)
	out := Recalled{p.Name, []Match{}, []history.Passage{}}
	if req.Query != "" && req.History > 0 && req.Type+req.AsOf+req.KnownAt == "" && len(req.Tags) == 0 && err == nil {
		n.History.Refresh()
		out.History, err = n.History.Search(p, req.Query, sense, min(req.History, 100))
	}
	for i, o := range objects {
		h := matches[i].Hit
		out.Records = append(out.Records, Match{o, h.Score, Parts{h.Keyword, h.Near, h.Meaning, h.Relevance, append([]string{}, h.Words...)}})
	}
	return out, err
}

// Objects returns the records without their scores.
func (r Recalled) Objects() []record.Object {
	objects := make([]record.Object, len(r.Records))
	for i, m := range r.Records {
		objects[i] = m.Object
	}
	return objects
}

func (n *Node) matches(req Recall, f store.Filter, v *code.Vantage, sense func() *search.Sense) (matches []store.Match, err error) {
	holds := func(id int64) bool { return f.Stale || !v.Hides(id) }
	if req.Query == "" {
		records, err := n.store.List(f, min(req.Limit, math.MaxInt32/2)+v.Hidden())
		for _, r := range records {
			if holds(r.ID) {
				matches = append(matches, store.Match{Record: r})
			}
		}
		return matches, err
	}
	model := n.home.ModelFor(f.Projects)
	matches, err = n.store.Search(search.Query{Text: req.Query, Limit: max(req.Limit, rivalsChecked), Model: model, Sense: sense, Allow: holds}, f)
	successorsFirst(matches[:min(len(matches), rivalsChecked)], model)
	return matches, err
}

// rivalsChecked is how many of the best matches are compared with each other.
const rivalsChecked = 4

// successorsFirst moves a match ahead of an older one that it seems to replace,
// though nobody said so, unless the query asks for something only the older one has.
func successorsFirst(matches []store.Match, model *embed.Model) {
	for j, m := range matches {
		i := slices.IndexFunc(matches[:j], func(old store.Match) bool {
			return m.At > old.At && m.Status == store.Active && tidy.MayReplace(m.Record, old.Record) && len(m.Summary)+len(old.Summary) <= 4000 &&
				len(old.Hit.Words) > 0 && !slices.ContainsFunc(old.Hit.Words, func(w string) bool { return !slices.Contains(m.Hit.Words, w) }) &&
				likeness.Compare(m.Summary, old.Summary, search.Similarity(model, m.Summary, old.Summary)) == likeness.Differs
		})
		if i >= 0 {
			copy(matches[i+1:j+1], matches[i:j])
			matches[i] = m
		}
	}
}
