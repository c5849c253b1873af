package node

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"engrim/node/internal/review"
	"engrim/store"
	"engrim/store/search"
)

// A Mention is a sentence of the transcript log that no record holds.
type Mention struct {
	TS   string `json:"timestamp"`
	Text string `json:"summary"`
}

// A Review says which decisions of the latest turns have not been recorded.
type Review struct {
	Turns      int // in the project's log
	Scanned    int
	Active     int // the project's active records
	Uncaptured []Mention
}

// Verdict says in a sentence what to make of the review.
func (r Review) Verdict() string {
	switch {
	case r.Turns == 0:
		return "there is no transcript log to check for this project"
	case len(r.Uncaptured) == 0:
		return "every decision found is in memory: safe to clear"
	}
	return fmt.Sprintf("%d decision(s) are in no record yet; add those that should last", len(r.Uncaptured))
}

// A review reads at least the caller's number of turns, and goes on back to the
// newest record, but no further than maxReviewed.
const (
	DefaultReviewed = 40
	maxReviewed     = 200
)

// Review looks through at least the latest turns turns for decisions that no record holds.
func (n *Node) Review(p Project, turns int) (r Review, err error) {
	window, err := n.reviewWindow(p, turns)
	if err != nil {
		return r, err
	}
	r.Scanned = len(window)
	if r.Turns, err = n.store.CountTurns(store.TurnFilter{Projects: p.Names}); err != nil {
		return r, err
	}
	if r.Active, err = n.store.Count(store.Filter{Projects: p.Names}); err != nil {
		return r, err
	}
	r.Uncaptured, err = n.mentions(p, window, review.Decision, len(window))
	return r, err
}

func (n *Node) reviewWindow(p Project, least int) ([]store.Turn, error) {
	turns, err := n.store.Turns(store.TurnFilter{Projects: p.Names}, max(least, maxReviewed))
	if err != nil || len(turns) <= least {
		return turns, err
	}
	newest, err := n.store.List(store.Filter{Projects: p.Names}, 1)
	end := max(least, 0)
	for end < len(turns) && (len(newest) == 0 || turns[end].At >= newest[0].At) {
		end++
	}
	return turns[:end], err
}

// mentions returns up to limit distinct sentences that pick finds in turns and no record holds.
func (n *Node) mentions(p Project, turns []store.Turn, pick func(turn string) string, limit int) ([]Mention, error) {
	found, seen := []Mention{}, map[string]bool{}
	for _, t := range turns {
		if len(found) == limit {
			break
		}
		sentence := pick(t.Content)
		key := strings.ToLower(sentence[:min(len(sentence), 80)])
		if sentence == "" || seen[key] {
			continue
		}
		seen[key] = true
		if held, err := n.captured(p, sentence); err != nil {
			return nil, err
		} else if !held {
			found = append(found, Mention{t.TS, sentence})
		}
	}
	return found, nil
}

// captured counts stale records too: a decision that was recorded and then
// replaced must not come back into a pack by way of the log.
func (n *Node) captured(p Project, sentence string) (bool, error) {
	near, err := n.store.Search(search.Query{Text: sentence, Limit: 5, Effort: search.Quick}, n.filter(p, Query{Stale: true}))
	return slices.ContainsFunc(near, func(r store.Match) bool { return review.Captures(r.Summary+"\n"+r.Detail, sentence) }), err
}

// Uncaptured is what hooks say about the transcript log.
type Uncaptured struct {
	Decisions int       // how many decisions no record holds, counted up to nine
	Recent    []Mention // the latest three of those or of the open tasks
}

const reviewPrefix = "review/"

// Uncaptured costs one read: it is worked out when turns or records are added.
func (n *Node) Uncaptured(p Project) (u Uncaptured, err error) {
	for _, name := range p.Names {
		if text, err := n.store.Local(reviewPrefix + name); err != nil {
			return u, err
		} else if text != "" {
			err := json.Unmarshal([]byte(text), &u)
			return u, err
		}
	}
	return u, nil
}

// RefreshReview works [Node.Uncaptured] out again. A failure leaves the last result,
// and must not fail the write that it follows.
func (n *Node) RefreshReview(p Project) {
	window, err := n.reviewWindow(p, DefaultReviewed)
	if err != nil {
		return
	}
	decisions, err := n.mentions(p, window, review.Decision, 9)
	if err != nil {
		return
	}
	tasks, err := n.mentions(p, window, review.OpenTask, 1)
	if err != nil {
		return
	}
	tasks = slices.DeleteFunc(tasks, func(m Mention) bool { return slices.Contains(decisions, m) })
	recent := slices.Concat(decisions[:min(len(decisions), 3-len(tasks))], tasks)
	text, _ := json.Marshal(Uncaptured{len(decisions), recent}) // plain data always marshals
	if old, _ := n.store.Local(reviewPrefix + p.Name); old != string(text) {
		_ = n.store.Write(func(tx *store.Tx) error { return tx.SetLocal(reviewPrefix+p.Name, string(text)) })
	}
}

// recheckReview follows new records, which can only shorten the list.
func (n *Node) recheckReview(p Project) {
	if u, _ := n.Uncaptured(p); len(u.Recent) > 0 {
		n.RefreshReview(p)
	}
}

func dropReviews(tx *store.Tx) error {
	reviews, err := tx.Locals(reviewPrefix)
	for name := range reviews {
		if err == nil {
			err = tx.SetLocal(reviewPrefix+name, "")
		}
	}
	return err
}
