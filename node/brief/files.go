package brief

import (
	"slices"

	"engrim/node/brief/internal/curate"
	"engrim/node/brief/internal/told"
	"engrim/node/history"
	"engrim/node/project"
	"engrim/store"
)

// FileBudget is the characters for the records of the files in hand.
const FileBudget = 1500

// maxFiles is how many files one answer looks at.
const maxFiles = 20

// atFiles returns the records of the files that an agent has in hand, to follow a text, what history has of the first that has any, and the marks for that.
// What there is no room for is counted, and is not offered for that file again.
func (br *Briefer) atFiles(p project.Project, ask Ask, before string, given told.Marks) (pack Pack, past history.Found, marks []string, err error) {
	const most = 12
	v, err := br.from()
	if err != nil {
		return Pack{}, past, nil, err
	}
	var offers []curate.Offer
	var files []string
	tellings, passed := given.Records(), map[string][]int64{}
	since, near, spent := given.SincePrompt()
	settled := false
	if spent < ask.HistoryBudget {
		if settled, err = br.store.HasHistory(p.Names); err != nil {
			return Pack{}, past, nil, err
		}
	}
	for _, file := range ask.Files[:min(len(ask.Files), maxFiles)] {
		if file = v.Within(file); file == "" || len(offers) >= most {
			continue
		}
		records, rest, err := v.At(file, given.Passed(file), 3*most)
		if err != nil {
			return Pack{}, past, nil, err
		}
		if len(past.Passages) == 0 && settled && !slices.Contains(since, told.LookedAt(file)) {
			if past, err = br.history.AtFile(br.asker(p, ask, given), file, near); err != nil {
				return Pack{}, past, nil, err
			}
			// What was said before a record of this very file may be what that has replaced.
			past.Passages, marks = slices.DeleteFunc(past.Passages, func(p store.Passage) bool {
				return slices.ContainsFunc(records, func(r store.Record) bool {
					return r.At >= p.Last && (len(r.Paths) == 0 || slices.Contains(r.Paths, file))
				})
			}), append(marks, told.LookedAt(file))
		}
		for _, r := range records {
			o := curate.OfferAt(r, file)
			if slices.Contains(tellings, told.Offered(o)) || br.loaded.has(r) {
				continue
			}
			if rest = append(rest, r.ID); !slices.ContainsFunc(offers, func(other curate.Offer) bool {
				return other.ID == r.ID || other.Detail == r.Detail && curate.Gist(other.Record) == curate.Gist(r)
			}) {
				offers, files = append(offers, o), append(files, file)
			}
		}
		passed[file] = rest
	}
	if offers != nil {
		room := curate.Budget{Chars: FileBudget, Bytes: bytesLeft(ask, before)}
		pack = curate.AtFiles(slices.Compact(files), offers, most, room)
	}
	for file, ids := range passed {
		ids = slices.DeleteFunc(ids, func(id int64) bool {
			return slices.ContainsFunc(pack.Records, func(r store.Record) bool { return r.ID == id })
		})
		if len(ids) > 0 {
			marks = append(marks, told.Pass(file, ids))
		}
	}
	return pack, past, append(marks, detailMarks(pack, offers)...), nil
}
