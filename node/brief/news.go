package brief

import (
	"cmp"
	"hash/crc32"
	"path/filepath"
	"slices"

	"engrim/node/bin"
	"engrim/node/brief/internal/curate"
	"engrim/node/brief/internal/told"
	"engrim/node/project"
	"engrim/node/when"
	"engrim/store"
)

// looked returns the file that notes what start packs have told about a subject, such as a project.
func (br *Briefer) looked(subject string) told.Looked {
	return told.News(cmp.Or(br.cfg.Home, filepath.Dir(br.store.Path())), br.store.Path(), subject)
}

// maxNews bounds how many changes a start pack counts.
const maxNews = 100

// news returns what other devices have changed since the last start pack, and the Seq of the latest change.
func (br *Briefer) news(p project.Project) (news curate.News, latest int64, err error) {
	if guest, err := br.store.Guest(); err != nil || guest.Space != 0 { // a job has never looked, and can settle nothing
		return news, 0, err
	}
	seq := br.looked(p.Name).Seq()
	if seq > 0 {
		if last, err := br.store.LastSeq(); err != nil || last < seq { // another store has taken this one's place
			seq = 0
		}
	}
	arrivals, err := br.store.Arrivals(br.projects.Scope(p), seq, maxNews)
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
		if by := cmp.Or(a.Author, "your other machine"); !slices.Contains(news.By, by) {
			news.By = append(news.By, by)
		}
	}
	graves, err := br.store.Graves(store.GraveFilter{Projects: br.projects.Scope(p), After: seq, Elsewhere: true}, maxNews)
	if err != nil {
		return news, 0, err
	}
	news.MoreForgotten = len(graves) == maxNews
	for _, g := range graves {
		restorable, err := br.bin.Restorable(g)
		if err != nil {
			return news, 0, err
		}
		latest = max(latest, g.Seq)
		news.Forgotten = append(news.Forgotten, curate.Forgetting{UID: g.UID, By: bin.Who(g.Origin, nil), Restorable: restorable})
	}
	conflicted, err := br.store.Conflicted(br.projects.Scope(p))
	if err != nil {
		return news, 0, err
	}
	for _, r := range conflicted {
		news.Conflicted = append(news.Conflicted, r.UID)
	}
	news.Waiting, err = br.store.CountWaiting(br.projects.Scope(p))
	return news, latest, err
}

// answer makes the pack for a prompt that asks what changed or where the work stopped. It reports
// false for any other prompt.
func (br *Briefer) answer(p project.Project, ask Ask, room curate.Budget) (Pack, bool, error) {
	if when.AsksLeftOff(ask.Prompt) {
		b, err := br.bookmark(p, ask.Session)
		if ask.Subagent {
			b.Handover = nil
		}
		records := slices.Concat(b.Pointer, b.Loops, b.Latest)
		return curate.LeftOff(b.Handover, br.home.Now().Location(), records, room), len(records) > 0 || b.Handover != nil, err
	}
	now := br.home.Now()
	phrase, asked := when.AsksChanges(ask.Prompt, now, func(text string) bool { _, err := when.Parse(text, now); return err == nil })
	if !asked {
		return Pack{}, false, nil
	}
	span, err := br.journal.ParseWhen(p, phrase, ask.Session)
	if err != nil {
		return Pack{}, false, err
	}
	deltas, more, err := br.Since(p, span.First, max(room.Chars/40, 1))
	if err != nil {
		return Pack{}, false, err
	}
	if len(deltas) == 0 {
		if active, err := br.store.CountActive(br.projects.Scope(p)); active == 0 {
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
	return curate.Changes(phrase, changes, more, room), true, nil
}

// notice returns a line about a change of p's name to end a start pack with, if no pack has carried it yet
// and this one has room, and what notes that one has.
func (br *Briefer) notice(p project.Project, room curate.Budget) (line string, noticed func(), err error) {
	text, err := br.projects.Notice(p)
	if text == "" {
		return "", func() {}, err
	}
	line = "\n✎ Tell the user, and leave the commands to them: " + curate.Quote(text, 600)
	file, mark := br.looked("shift/"+p.Folder), int64(crc32.ChecksumIEEE([]byte(text)))
	if file.Seq() == mark || 2*len(line) > min(room.Chars, cmp.Or(room.Bytes, room.Chars)) {
		return "", func() {}, nil
	}
	return line, func() { file.Set(mark) }, nil
}
