package node

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"engrim/node/curate"
	"engrim/node/when"
	"engrim/store"
	"engrim/store/search"
)

// A lookedFile holds the Seq of the latest op that a start pack of one project has taken into
// account. It is a file so that a hook need not wait for the write lock. If it is lost, the news
// is told once more.
type lookedFile string

func (n *Node) looked(p Project) lookedFile {
	sum := sha256.Sum256([]byte(n.store.Path() + "\x00" + p.Name))
	return lookedFile(filepath.Join(cmp.Or(n.cfg.Home, filepath.Dir(n.store.Path())), "looked", fmt.Sprintf("%x", sum[:12])))
}

func (f lookedFile) seq() int64 {
	text, _ := os.ReadFile(string(f))
	seq, _ := strconv.ParseInt(string(text), 10, 64)
	return seq
}

func (f lookedFile) set(seq int64) {
	_ = os.MkdirAll(filepath.Dir(string(f)), 0o700)
	_ = os.WriteFile(string(f), strconv.AppendInt(nil, seq, 10), 0o600)
}

// maxNews bounds how many changes a start pack counts.
const maxNews = 100

// news returns what other devices have changed since the last start pack, and the Seq of the latest change.
func (n *Node) news(p Project) (news curate.News, latest int64, err error) {
	seq := n.looked(p).seq()
	if seq > 0 {
		if last, err := n.store.LastSeq(); err != nil || last < seq { // another store has taken this one's place
			seq = 0
		}
	}
	arrivals, err := n.store.Arrivals(n.Scope(p), seq, maxNews)
	if err != nil {
		return news, 0, err
	}
	news.More = len(arrivals) == maxNews
	for _, a := range arrivals {
		if latest = max(latest, a.Seq); a.Status == store.Active {
			news.Written = append(news.Written, a.UID)
		} else {
			news.Retired++
		}
		if by := cmp.Or(a.Author, "your other device"); !slices.Contains(news.By, by) {
			news.By = append(news.By, by)
		}
	}
	news.Waiting, err = n.store.CountWaiting(n.Scope(p))
	return news, latest, err
}

// answer makes the pack for a prompt that asks what changed or where the work stopped. It reports
// false for any other prompt.
func (n *Node) answer(p Project, req Request) (Pack, bool, error) {
	if when.AsksLeftOff(req.Prompt) {
		b, err := n.LeftOff(p, req.Session)
		records := slices.Concat(b.Pointer, b.Loops, b.Latest)
		return Pack{Pack: curate.LeftOff(records, req.budget())}, len(records) > 0, err
	}
	now := n.now()
	phrase, asked := when.AsksChanges(req.Prompt, now, func(text string) bool { _, err := ParseTime(text, now); return err == nil })
	if !asked {
		return Pack{}, false, nil
	}
	span, err := n.ParseWhen(p, phrase, req.Session)
	if err != nil {
		return Pack{}, false, err
	}
	deltas, more, err := n.Since(p, span.First, max(req.Budget/40, 1))
	if err != nil {
		return Pack{}, false, err
	}
	if len(deltas) == 0 {
		if active, err := n.store.CountActive(n.Scope(p)); active == 0 {
			return Pack{}, false, err
		}
	}
	changes := make([]curate.Change, len(deltas))
	for i, d := range deltas {
		changes[i] = curate.Change{Record: d.Record, Kind: d.Kind}
	}
	return Pack{Pack: curate.Changes(phrase, changes, more, req.budget())}, true, nil
}

// successors returns the active records that took the place of superseded ones which match the
// prompt. Someone who asks in the words of last year's fact needs this year's most of all.
func (n *Node) successors(p Project, query search.Query) (matches []store.Match, err error) {
	scope := n.Scope(p)
	stale, err := n.store.Search(query, store.Filter{Projects: scope, Stale: true, StaleOnly: true})
	for _, m := range stale {
		for hops := 0; m.Status == Superseded && m.SupersededBy != "" && hops < 20 && err == nil; hops++ {
			var next []store.Record
			if next, err = n.store.RecordsByUID(m.SupersededBy); len(next) == 0 {
				break
			}
			m.Record = next[0]
		}
		if m.Status == store.Active && slices.Contains(scope, m.Project) && (m.Project != store.Global || m.Topic == "") {
			matches = append(matches, m)
		}
	}
	return matches, err
}

// bearingOn returns up to limit active records that bear on a prompt, best first.
func (n *Node) bearingOn(p Project, prompt string, limit int) ([]store.Match, error) {
	query := search.Query{Text: prompt, Limit: limit, Model: n.readyModel(), Effort: search.Quick, Unasked: true}
	matches, err := n.store.Search(query, n.filter(p, Query{}))
	if err != nil || strings.TrimSpace(prompt) == "" {
		return matches, err
	}
	heirs, err := n.successors(p, query)
	for _, heir := range heirs {
		if slices.ContainsFunc(matches, func(m store.Match) bool { return m.ID == heir.ID }) {
			continue
		}
		// Scores from two searches do not compare, but their relevance does.
		place := slices.IndexFunc(matches, func(m store.Match) bool { return m.Hit.Relevance < heir.Hit.Relevance })
		if place < 0 {
			place = len(matches)
		}
		matches = slices.Insert(matches, place, heir)
	}
	return matches[:min(len(matches), max(limit, 0))], err
}
