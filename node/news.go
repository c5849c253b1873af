package node

import (
	"cmp"
	"path/filepath"
	"slices"

	"engrim/node/internal/curate"
	"engrim/node/internal/told"
	"engrim/node/internal/when"
	"engrim/store"
)

// looked returns the file that notes what start packs have told about a subject, such as a project.
func (n *Node) looked(subject string) told.Looked {
	return told.News(cmp.Or(n.cfg.Home, filepath.Dir(n.store.Path())), n.store.Path(), subject)
}

// maxNews bounds how many changes a start pack counts.
const maxNews = 100

// news returns what other devices have changed since the last start pack, and the Seq of the latest change.
func (n *Node) news(p Project) (news curate.News, latest int64, err error) {
	seq := n.looked(p.Name).Seq()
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
	graves, err := n.store.Graves(store.GraveFilter{Projects: n.Scope(p), After: seq, Elsewhere: true}, maxNews)
	if err != nil {
		return news, 0, err
	}
	news.MoreForgotten = len(graves) == maxNews
	for _, g := range graves {
		restorable, err := n.restorable(g)
		if err != nil {
			return news, 0, err
		}
		latest = max(latest, g.Seq)
		news.Forgotten = append(news.Forgotten, curate.Forgetting{UID: g.UID, By: who(g.Origin, nil), Restorable: restorable})
	}
	conflicted, err := n.store.Conflicted(n.Scope(p))
	if err != nil {
		return news, 0, err
	}
	for _, r := range conflicted {
		news.Conflicted = append(news.Conflicted, r.UID)
	}
	news.Waiting, err = n.store.CountWaiting(n.Scope(p))
	return news, latest, err
}

// answer makes the pack for a prompt that asks what changed or where the work stopped. It reports
// false for any other prompt.
func (n *Node) answer(p Project, req Request) (Pack, bool, error) {
	if when.AsksLeftOff(req.Prompt) {
		b, err := n.bookmark(p)
		records := slices.Concat(b.Pointer, b.Loops, b.Latest)
		return packFrom(curate.LeftOff(records, req.budget()), 0), len(records) > 0, err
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
		if d.Kind == Erased {
			changes[i].Forgetting = &curate.Forgetting{UID: d.UID, By: d.By, Restorable: d.Restore != ""}
		}
	}
	return packFrom(curate.Changes(phrase, changes, more, req.budget()), 0), true, nil
}
