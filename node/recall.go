package node

import (
	"context"
	"slices"
	"strings"
	"time"

	"engrim/node/internal/likeness"
	"engrim/store"
	"engrim/store/embed"
	"engrim/store/search"
)

// Recall returns the records that best match q, or the newest if q has no text.
// Even with q.Stale it leaves out those that are pending or were declined.
func (n *Node) Recall(p Project, q Query) ([]store.Record, error) {
	matches, err := n.Matches(p, q)
	var records []store.Record
	for _, m := range matches {
		records = append(records, m.Record)
	}
	return records, err
}

// Matches is [Node.Recall] with the scores.
func (n *Node) Matches(p Project, q Query) (matches []store.Match, err error) {
	if q.inPast() {
		return n.pastMatches(p, q)
	}
	f := n.filter(p, q)
	f.Approved = true
	if strings.TrimSpace(q.Text) == "" {
		records, err := n.store.List(f, max(q.Limit, 0))
		for _, r := range records {
			matches = append(matches, store.Match{Record: r})
		}
		return matches, err
	}
	model := n.modelFor(n.Scope(p))
	matches, err = n.store.Search(search.Query{Text: q.Text, Limit: max(q.Limit, rivalsChecked), Model: model}, f)
	successorsFirst(matches[:min(len(matches), rivalsChecked)], model)
	return matches[:min(len(matches), max(q.Limit, 0))], err
}

// rivalsChecked is how many of the best matches are compared with each other.
const rivalsChecked = 4

// successorsFirst moves a match ahead of an older one that it seems to replace,
// though nobody said so, unless the query asks for something only the older one has.
func successorsFirst(matches []store.Match, model *embed.Model) {
	for j, m := range matches {
		i := slices.IndexFunc(matches[:j], func(old store.Match) bool {
			return m.At > old.At && m.Status == store.Active && mayReplace(m.Record, old.Record) && len(m.Summary)+len(old.Summary) <= 4000 &&
				len(old.Hit.Words) > 0 && !slices.ContainsFunc(old.Hit.Words, func(w string) bool { return !slices.Contains(m.Hit.Words, w) }) &&
				likeness.Compare(m.Summary, old.Summary, search.Similarity(model, m.Summary, old.Summary)) == likeness.Differs
		})
		if i >= 0 {
			copy(matches[i+1:j+1], matches[i:j])
			matches[i] = m
		}
	}
}

// RankTurns returns the turns of the project's log that best match text.
func (n *Node) RankTurns(p Project, text string, limit int) ([]store.Turn, error) {
	matches, err := n.store.SearchTurns(search.Query{Text: text, Limit: limit, Model: n.modelFor(p.Names)}, p.Names)
	var turns []store.Turn
	for _, m := range matches {
		turns = append(turns, m.Turn)
	}
	return turns, err
}

// modelFor returns the model, if any, after giving vectors to what was written to these projects
// without it. That is a courtesy with a time limit: a search works on what is left as well.
func (n *Node) modelFor(projects []string) *embed.Model {
	m := n.localModel()
	if m != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		_, _ = n.store.Embed(ctx, m, store.Embedding{Projects: projects, Wait: 50 * time.Millisecond})
	}
	return m
}
