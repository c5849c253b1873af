package brief

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"engrim/node/brief/internal/curate"
	"engrim/node/project"
	"engrim/store"
)

// A start is a start pack that has yet to be handed over.
type start struct {
	Pack
	// handedOver notes that its news has been told.
	handedOver func()
}

// digest changes when the pack's records do.
func (s start) digest() string {
	var marks []string
	for _, r := range s.Records {
		marks = append(marks, r.UID.String()+r.Summary)
	}
	slices.Sort(marks)
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(marks, "\x00"))))
}

// start makes what an agent should know when a conversation starts. It only reads.
func (br *Briefer) start(p project.Project, room curate.Budget, ask Ask) (_ start, err error) {
	s, rulesOnly := curate.Session{Project: p.Name, Zone: br.cfg.Now().Location()}, ask.Subagent
	var passed int
	if s.Candidates, passed, err = br.candidates(p, room.Chars, rulesOnly); err != nil || rulesOnly && len(s.Candidates) == 0 {
		return start{}, err
	} else if rulesOnly {
		return start{Pack: curate.Start(s, room)}, nil
	}
	if s.Active, err = br.store.CountActive(br.projects.Scope(p)); err != nil {
		return start{}, err
	}
	s.Active -= passed
	var arrived int64
	if s.News, arrived, err = br.news(p); err != nil {
		return start{}, err
	}
	if s.Handover, err = br.handover(p, ask.Session, true); err != nil {
		return start{}, err
	}
	log, err := br.journal.Uncaptured(p)
	if err != nil {
		return start{}, err
	}
	if s.Recent = log.Recent; log.Decisions > 0 {
		s.Note = captureNote(log.Decisions)
	}
	notice, noticed, err := br.notice(p, room)
	if err != nil {
		return start{}, err
	}
	pack := curate.Start(s, room.Less(notice))
	pack.Text, pack.Blank = pack.Text+notice, pack.Blank && notice == ""
	return start{pack, func() {
		if noticed(); arrived > 0 && pack.News != "" {
			br.looked(p.Name).Set(arrived)
		}
	}}, nil
}

func captureNote(decisions int) string {
	return fmt.Sprintf("✎ %s not recorded: run `engrim review`, then `engrim add` %s.", english.Plural(decisions, "decision", ""), english.PluralWord(decisions, "it if it lasts", "those that last"))
}

// candidates reads this branch's newest resume pointer, the pinned records, the rules, and then the newest of each
// other type in rounds, until there are more than the budget could hold. The newest rules are read in
// any case, since the pack names those that it leaves out. It also counts those that are not for this checkout.
func (br *Briefer) candidates(p project.Project, budget int, rulesOnly bool) (records []store.Record, passed int, err error) {
	const batchSize, maxIdle = 48, 1000
	const pinned, rules, others = 1, 2, 4 // where their lanes start
	lanes := append([]string{store.ResumeLane, store.PinnedLane}, curate.Types()...)
	if rulesOnly {
		lanes = lanes[:others]
	}
	v, err := br.from()
	if err != nil {
		return nil, 0, err
	}
	read, said := map[int64]bool{}, map[string]bool{}
	isRead := func(id int64) bool { return read[id] }
	// take reports whether the budget is spent. The pack's frame takes a part of it, which leaves a few candidates to spare.
	take := func(ids []int64) (spent bool, err error) {
		more, err := br.store.Records(ids...)
		if err = cmp.Or(err, v.Label(more)); err != nil {
			return true, err
		}
		for _, r := range more {
			fits := !v.Hides(r.ID) && !br.loaded.lists(r) && !r.Here.Outside && (!r.Resumes() || v.Resumes(r) && !rulesOnly)
			if read[r.ID] = true; fits {
				records = append(records, r)
			} else {
				passed++
			}
			if gist := curate.Gist(r); fits && !said[gist] || len(read)-len(said) > maxIdle {
				said[gist], budget = true, budget-curate.LeastCost(r)
			}
			if spent = spent || budget < 0 && !r.Pinned; spent && !r.IsRule() {
				break
			}
		}
		return spent, nil
	}
	for depth := 48; ; depth *= 4 {
		ids, err := br.store.Lanes(br.projects.Scope(p), lanes, depth)
		if err != nil {
			return nil, 0, err
		}
		var order []int64
		if len(ids[0]) > 0 && !rulesOnly {
			pointer, err := br.store.Pointer(br.projects.Scope(p), v.Desk)
			if err != nil {
				return nil, 0, err
			} else if len(pointer) > 0 && !pointer[0].Pinned {
				order = []int64{pointer[0].ID}
			}
		}
		deeper := func(lane []int64) bool { return len(lane) == depth }
		for _, group := range [][][]int64{ids[pinned:rules], ids[rules:others], ids[others:]} {
			if order = append(order, inRounds(group)...); slices.ContainsFunc(group, deeper) {
				break
			}
		}
		for batch := range slices.Chunk(slices.DeleteFunc(order, isRead), batchSize) {
			if spent, err := take(batch); spent {
				if unread := slices.DeleteFunc(slices.Concat(ids[rules:others]...), isRead); err == nil && len(unread) > 0 {
					_, err = take(unread[:min(len(unread), batchSize/2)])
				}
				return withoutChallengers(records), passed, err
			}
		}
		if !slices.ContainsFunc(ids[pinned:], deeper) {
			return withoutChallengers(records), passed, nil
		}
	}
}

// withoutChallengers leaves out other branches' records that would replace one of the rest. A pack must not say both.
func withoutChallengers(records []store.Record) []store.Record {
	all := slices.Clone(records)
	return slices.DeleteFunc(records, func(r store.Record) bool {
		return r.Here.Elsewhere && (r.Supersedes != "" || r.Topic != "" && slices.ContainsFunc(all, func(o store.Record) bool {
			return !o.Here.Elsewhere && o.Topic == r.Topic && r.Vies(o)
		}))
	})
}

// inRounds takes the first id of each lane, then the second of each, and so on.
func inRounds(lanes [][]int64) (ids []int64) {
	for round, before := 0, -1; len(ids) > before; round++ {
		before = len(ids)
		for _, lane := range lanes {
			ids = append(ids, lane[min(round, len(lane)):min(round+1, len(lane))]...)
		}
	}
	return ids
}
