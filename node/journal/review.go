package journal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/node/bin"
	"engrim/node/internal/prose"
	"engrim/node/project"
	"engrim/node/spoken"
	"engrim/store"
)

// A Mention is a sentence of the transcript log that no record holds.
type Mention struct {
	TS   string `json:"timestamp"`
	Text string `json:"summary"`
}

// said is in Unix microseconds. A mention without a time is taken for old.
func (m Mention) said() int64 {
	at, _ := time.Parse(time.RFC3339, m.TS)
	return at.UnixMicro()
}

// A Review says which decisions of the latest turns have not been recorded.
type Review struct {
	Project    string    `json:"project"`
	Turns      int       `json:"total_log_turns"`
	Scanned    int       `json:"scanned_turns"`
	Active     int       `json:"active_curated"`
	Safe       *bool     `json:"safe_to_clear" doc:"Null without a log"`
	Count      int       `json:"uncaptured_count"`
	Uncaptured []Mention `json:"uncaptured"`
	Message    string    `json:"message"`
	Withheld   int       `json:"-"` // turns that were not read, since a record that another device forgot may have come from them
}

func (r Review) verdict() string {
	switch {
	case r.Turns == 0:
		return "no conversation of this project has been logged, so there is nothing to check"
	case len(r.Uncaptured) == 0 && r.Withheld > 0:
		return fmt.Sprintf("every decision found is in memory, but %s left out: another machine forgot a record that may have come from %s, and `engrim logs` shows %s", english.Plural(r.Withheld, "turn was", "turns were"), english.PluralWord(r.Withheld, "it", "them"), english.PluralWord(r.Withheld, "it", "them"))
	case len(r.Uncaptured) == 0:
		return "every decision found is in memory: safe to clear"
	}
	return fmt.Sprintf("%s in no record yet; add %s should last", english.Plural(len(r.Uncaptured), "decision is", "decisions are"), english.PluralWord(len(r.Uncaptured), "it if it", "those that"))
}

// DefaultReviewed is how many turns a review reads at least. It goes on back to the newest record, but no further than prose.MaxTurns.
const DefaultReviewed = 40

// Review looks through at least the latest turns turns for decisions that no record holds.
func (jn *Journal) Review(p project.Project, turns int) (r Review, err error) {
	window, err := jn.reviewWindow(p, turns)
	if err != nil {
		return r, err
	}
	if r.Withheld, err = jn.bin.Hush(p, window, false); err != nil {
		return r, err
	}
	r.Scanned = len(window) - r.Withheld
	if r.Turns, err = jn.store.CountTurns(store.TurnFilter{Projects: p.Names}); err != nil {
		return r, err
	}
	if r.Active, err = jn.store.Count(store.Filter{Projects: p.Names}); err != nil {
		return r, err
	}
	v, err := jn.newReviewer(p)
	if err == nil {
		r.Uncaptured, err = v.mentions(decisionsIn(window), math.MaxInt)
	}
	if r.Project, r.Count, r.Message = p.Name, len(r.Uncaptured), r.verdict(); r.Turns > 0 {
		r.Safe = new(r.Count == 0)
	}
	return r, err
}

func (jn *Journal) reviewWindow(p project.Project, least int) ([]store.Event, error) {
	turns, err := jn.store.Turns(store.TurnFilter{Projects: p.Names}, max(least, prose.MaxTurns))
	if err != nil || len(turns) <= least {
		return turns, err
	}
	newest, err := jn.store.List(store.Filter{Projects: p.Names}, 1)
	end := max(least, 0)
	for end < len(turns) && (len(newest) == 0 || turns[end].At >= newest[0].Began()) {
		end++
	}
	return turns[:end], err
}

// settledPrefix keys, by project, the marks of the latest sentences that a record has held. They stay
// settled whatever becomes of that record, or it would come back into the pack by way of the log.
const settledPrefix = "settled/"

// A reviewer holds the sentences of a project's log against its records.
type reviewer struct {
	*Journal
	project project.Project
	settled []string // a turn's short uid, then a colon and which of its sentences
}

func (jn *Journal) newReviewer(p project.Project) (*reviewer, error) {
	v := &reviewer{Journal: jn, project: p}
	for _, name := range p.Names {
		marks, err := jn.store.Local(settledPrefix + name)
		if err != nil {
			return nil, err
		}
		v.settled = append(v.settled, strings.Fields(marks)...)
	}
	return v, nil
}

// A remark is a sentence of the log that may belong in a record.
type remark struct {
	text   string
	turn   store.Event
	stated bool // it is one of the user's [statements]
}

// cued returns the sentence that pick finds in each of the turns.
func cued(turns []store.Event, pick func(turn string) string) (remarks []remark) {
	for _, t := range turns {
		if t.Outside { // what a web page says is no decision of the user's
			continue
		}
		text := t.Content
		if t.Role == "user" {
			text = spoken.Own(text, true)
		}
		if sentence := pick(text); sentence != "" {
			remarks = append(remarks, remark{sentence, t, false})
		}
	}
	return remarks
}

// decisionsIn returns what the user laid down in turns, and then what anyone announced as decided.
// A statement that is in doubt counts only while it is among the last things said.
func decisionsIn(turns []store.Event) (remarks []remark) {
	const lately = 10 // turns
	for _, s := range statements(turns) {
		if s.Sure() || s.turn.At >= turns[min(len(turns), lately)-1].At {
			remarks = append(remarks, remark{s.Text, s.turn, true})
		}
	}
	for _, r := range cued(turns, prose.Decision) {
		// The turn's statement may be that very sentence, which is then given whole.
		if i := slices.IndexFunc(remarks, func(s remark) bool { return s.turn.ID == r.turn.ID && strings.Contains(r.text, s.text) }); i >= 0 {
			remarks[i].text = r.text
		} else {
			remarks = append(remarks, r)
		}
	}
	return remarks
}

// mentions returns up to limit distinct remarks that no record holds.
func (v *reviewer) mentions(remarks []remark, limit int) ([]Mention, error) {
	found, held := []Mention{}, map[string]bool{}
	for _, r := range remarks {
		if len(found) == limit {
			break
		}
		mark, key := settledMark(r.turn, r.text), strings.ToLower(r.text[:min(len(r.text), 80)])
		if slices.Contains(v.settled, mark) {
			continue
		}
		if _, seen := held[key]; !seen {
			var err error
			if held[key], err = v.captured(r); err != nil {
				return nil, err
			} else if !held[key] && (!r.stated || !slices.ContainsFunc(found, func(later Mention) bool { return overtakes(later.Text, r.text) })) {
				found = append(found, Mention{r.turn.TS, r.text})
			}
		}
		if held[key] {
			v.settled = append(v.settled, mark)
		}
	}
	return found, nil
}

func settledMark(t store.Event, sentence string) string {
	return fmt.Sprint(t.UID.Short(), ":", strings.Index(t.Content, sentence))
}

// addSettled keeps as many marks as the turns of one review can have.
func addSettled(tx *store.Tx, project string, marks ...string) error {
	old, err := tx.Local(settledPrefix + project)
	all := strings.Fields(old)
	for _, mark := range marks {
		if !slices.Contains(all, mark) {
			all = append(all, mark)
		}
	}
	return cmp.Or(err, tx.SetLocal(settledPrefix+project, strings.Join(all[max(0, len(all)-2*prose.MaxTurns):], " ")))
}

// captured counts stale records too: a decision that was recorded and then
// replaced must not come back into a pack by way of the log.
func (v *reviewer) captured(r remark) (bool, error) {
	if r.stated {
		holders, err := v.holders(v.project, r.text, r.turn.At)
		return slices.ContainsFunc(holders, func(h store.Record) bool { return !noticed(h) }), err
	}
	near, err := v.near(v.project, r.text, true)
	return slices.ContainsFunc(near, func(m store.Match) bool { return !noticed(m.Record) && prose.Captures(m.Summary+"\n"+m.Detail, r.text) }), err
}

// Uncaptured is what hooks say about the transcript log.
type Uncaptured struct {
	Decisions int       // how many decisions no record holds, counted up to nine
	Recent    []Mention // the latest three of those or of the open tasks
}

// drop takes mentions out, and reports whether there were any.
func (u *Uncaptured) drop(gone func(Mention) bool) bool {
	before := len(u.Recent)
	u.Recent = slices.DeleteFunc(u.Recent, gone)
	if u.Decisions = max(0, u.Decisions-before+len(u.Recent)); len(u.Recent) == 0 {
		u.Decisions = 0
	}
	return len(u.Recent) < before
}

const reviewPrefix = "review/"

// Uncaptured costs a few reads: it is worked out when turns or records are added.
func (jn *Journal) Uncaptured(p project.Project) (u Uncaptured, err error) {
	for _, name := range p.Names {
		if text, err := jn.store.Local(reviewPrefix + name); err != nil {
			return u, err
		} else if text != "" {
			if err := json.Unmarshal([]byte(text), &u); err != nil || len(u.Recent) == 0 {
				return u, err
			}
			oldest := slices.MinFunc(u.Recent, func(a, b Mention) int { return cmp.Compare(a.said(), b.said()) })
			times, err := jn.bin.Unseen(p, oldest.said())
			u.drop(func(m Mention) bool { return len(times) > 0 && m.said() <= slices.Max(times) })
			return u, err
		}
	}
	return u, nil
}

// RefreshReview works [Journal.Uncaptured] out again. A failure leaves the last result,
// and must not fail the write that it follows.
func (jn *Journal) RefreshReview(p project.Project) {
	window, err := jn.reviewWindow(p, DefaultReviewed)
	if err == nil {
		_, err = jn.bin.Hush(p, window, false)
	}
	if err != nil {
		return
	}
	v, err := jn.newReviewer(p)
	if err != nil {
		return
	}
	before := len(v.settled)
	decisions, err := v.mentions(decisionsIn(window), 9)
	if err != nil {
		return
	}
	tasks, err := v.mentions(cued(window, prose.OpenTask), 1)
	if err != nil {
		return
	}
	tasks = slices.DeleteFunc(tasks, func(m Mention) bool { return slices.Contains(decisions, m) })
	recent := slices.Concat(decisions[:min(len(decisions), 3-len(tasks))], tasks)
	text, _ := json.Marshal(Uncaptured{len(decisions), recent}) // plain data always marshals
	if old, _ := jn.store.Local(reviewPrefix + p.Name); old != string(text) || len(v.settled) > before {
		_ = jn.store.Write(func(tx *store.Tx) error {
			return cmp.Or(tx.SetLocal(reviewPrefix+p.Name, string(text)), addSettled(tx, p.Name, v.settled[before:]...))
		})
	}
}

// RecheckReview follows new records, which can only shorten the list, and the inbox.
func (jn *Journal) RecheckReview(p project.Project) {
	_ = jn.withdrawNoticed(p) // a proposal that stays can still be rejected
	jn.refreshIfOpen(p)
}

func (jn *Journal) refreshIfOpen(p project.Project) {
	if u, _ := jn.Uncaptured(p); len(u.Recent) > 0 {
		jn.RefreshReview(p)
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

// A Summary is what a status line shows.
type Summary struct {
	Active     int  // the project's active records
	HasTurns   bool // whether the project has a transcript log
	Logged     int  // the session's turns
	Uncaptured int  // see [Journal.Uncaptured]
}

// Summary sums up a project and one of its sessions.
func (jn *Journal) Summary(p project.Project, session string) (s Summary, err error) {
	if s.Active, err = jn.store.Count(store.Filter{Projects: p.Names}); err != nil {
		return s, err
	}
	newest, err := jn.store.Turns(store.TurnFilter{Projects: p.Names}, 1)
	if s.HasTurns = len(newest) > 0; err != nil || !s.HasTurns {
		return s, err
	}
	if session != "" {
		if s.Logged, err = jn.store.CountTurns(store.TurnFilter{Projects: p.Names, Session: session}); err != nil {
			return s, err
		}
	}
	u, err := jn.Uncaptured(p)
	s.Uncaptured = u.Decisions
	return s, err
}

// DropMentions takes a record that is being erased out of what hooks say about the log.
func DropMentions(tx *store.Tx, r store.Remnant) error {
	reviews, err := tx.Locals(reviewPrefix)
	wording := sync.OnceValue(func() *prose.Wording { return bin.WordingOf(r) })
	for name, text := range reviews {
		var u Uncaptured
		if err == nil && json.Unmarshal([]byte(text), &u) == nil && u.drop(func(m Mention) bool { return wording().Echoes(prose.Hear(m.Text)) != nil }) {
			text, _ := json.Marshal(u) // plain data always marshals
			err = tx.SetLocal(reviewPrefix+name, string(text))
		}
	}
	return err
}
