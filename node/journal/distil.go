package journal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/crdt"
	"engrim/node/internal/consolidate"
	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/store"
	"engrim/store/search"
)

// Distilled is the verdict on one candidate.
type Distilled struct {
	Verdict  string   `json:"verdict"` // "proposed", "approved", "known" or "refused"
	Why      string   `json:"why,omitempty"`
	ID       int64    `json:"id,omitempty"` // of the record, unless the run was dry
	Op       string   `json:"op"`
	Project  string   `json:"project"`
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail,omitempty"`
	Replaces string   `json:"replaces,omitempty"` // the short uid of the record that it replaces or closes
	Evidence []string `json:"evidence"`
	By       string   `json:"by"` // the model's name, or "cues"
	// Destination is "personal" or a team's name: where the record is, or goes once approved. A dry run has none.
	Destination string `json:"destination,omitempty"`
	Private     bool   `json:"private,omitempty"`
}

// The verdicts on a candidate.
const (
	Proposed = "proposed"
	Approved = "approved"
	Known    = "known"
	Refused  = "refused"
)

// A batch is turns that are distilled together.
type batch struct {
	*distiller
	events  []store.Event
	turns   []consolidate.Turn
	covered map[int]bool // the numbers of the turns that a sound candidate cites
}

func (b batch) askModel(ctx context.Context) error {
	var text strings.Builder
	for _, t := range b.turns {
		text.WriteString(strings.ToValidUTF8(t.Text[:min(len(t.Text), 400)], "") + "\n")
	}
	near, err := b.store.Search(search.Query{Text: text.String(), Limit: 15}, store.Filter{Projects: b.projects.Scope(b.project)})
	if err != nil {
		return err
	}
	var records []consolidate.Record
	for _, m := range near {
		records = append(records, distilledView(m.Record))
	}
	found, err := b.model.Propose(ctx, b.turns, records)
	if err != nil {
		return err
	}
	sound, err := b.judge(found, cmp.Or(b.model.Name, "model"))
	if err == nil && sound == 0 && len(found) > 0 {
		return fmt.Errorf("%w: it made %s, and %s up", consolidate.ErrAnswer, english.Plural(len(found), "proposal", ""), english.PluralWord(len(found), "that does not hold", "none holds"))
	}
	return err
}

func distilledView(r store.Record) consolidate.Record {
	return consolidate.Record{
		ID: r.UID.Short(), Type: r.Type, Summary: r.Summary, Since: time.UnixMicro(max(r.Began(), r.Until)),
		Active: r.Status == store.Active, Waiting: r.Status == store.Pending, Declined: r.Status == store.Declined,
	}
}

// judge gives each candidate its verdict, stores those that pass, and counts those that were not refused.
func (b batch) judge(found []consolidate.Candidate, by string) (sound int, err error) {
	faults := make([]error, len(found))
	for i := range found {
		found[i], faults[i] = consolidate.Check(found[i], b.turns)
	}
	for i, c := range found {
		why := faults[i]
		// A proposal cannot replace another, so of two that conflict only the later is made.
		overtaken := slices.ContainsFunc(found, func(later consolidate.Candidate) bool {
			return later.Time.After(c.Time) && c.Op != consolidate.Close && (c.Topic == "" || c.Topic != later.Topic) &&
				consolidate.Overtakes(later, consolidate.Record{Type: c.Op.Type(), Summary: c.Summary})
		})
		if why == nil && overtaken {
			why = errOvertaken
		}
		var target store.Record
		if why == nil {
			var near []store.Record
			if near, err = b.resembling(c); err != nil {
				return sound, err
			}
			c, target, why = b.place(c, near)
		}
		f := Distilled{Op: string(c.Op), Project: b.project.Name, Evidence: []string{}, By: by}
		f.Summary, _ = redact.Head(c.Summary, 1000)
		if why == nil || errors.Is(why, consolidate.ErrKnown) {
			sound++
			for _, number := range c.Turns {
				b.covered[number], f.Evidence = true, append(f.Evidence, b.events[number-1].UID.String())
			}
		}
		if why == nil {
			if why, err = b.keep(c, target, &f); err != nil {
				return sound, err
			}
		}
		if errors.Is(why, consolidate.ErrKnown) {
			f.Verdict, f.Why = Known, why.Error()
		} else if why != nil {
			f.Verdict, f.Why = Refused, why.Error()
		}
		// That something is done is news only if it was open.
		if why == nil || c.Op != consolidate.Close || by != "cues" {
			b.result.Findings = append(b.result.Findings, f)
		}
	}
	return sound, nil
}

var (
	errOvertaken = consolidate.Known("a later turn takes it back")
	errDistilled = consolidate.Known("it was distilled before")
)

// resembling returns the records of any status that c might repeat or replace.
func (b batch) resembling(c consolidate.Candidate) (near []store.Record, err error) {
	scope := append(slices.Clone(b.project.Names), store.Global)
	matches, err := b.store.Search(search.Query{Text: c.Summary, Limit: 12}, store.Filter{Projects: scope, Stale: true})
	for _, m := range matches {
		near = append(near, m.Record)
	}
	if err != nil || len(c.Target) < 8 {
		return near, err
	}
	named, err := b.store.RecordsByUID(c.Target)
	for _, r := range named {
		if slices.Contains(scope, r.Project) && !slices.ContainsFunc(near, func(o store.Record) bool { return o.ID == r.ID }) {
			near = append(near, r)
		}
	}
	return near, err
}

func (b batch) place(c consolidate.Candidate, near []store.Record) (_ consolidate.Candidate, target store.Record, why error) {
	views := b.planned.like(c.Summary)
	for _, r := range near {
		view := distilledView(r)
		// What is said in one project does not end what holds in all of them, nor the reverse.
		if (r.Project == store.Global) != c.Global && view.Active {
			view.Active, view.Waiting = false, true
		}
		views = append(views, view)
	}
	c, why = consolidate.Place(c, views)
	if i := slices.IndexFunc(near, func(r store.Record) bool { return r.UID.Short() == c.Target }); i >= 0 {
		target = near[i]
	}
	return c, target, why
}

// keep stores a candidate, unless why says that there is no need.
func (b batch) keep(c consolidate.Candidate, target store.Record, f *Distilled) (why, err error) {
	// The uid follows from the turn, so that neither a crash nor another device
	// makes a second copy, and what was forgotten stays forgotten.
	uid := crdt.DeriveUID("distilled", f.Evidence[0], string(c.Op), c.Summary)
	if known, err := b.store.Known(uid); known || err != nil {
		return errDistilled, err
	}
	touched := []string{b.project.Name}
	if c.Global {
		touched = append(touched, store.Global)
	}
	held, err := b.records.Caller().Held(b.store, touched...)
	if err != nil {
		return nil, err
	}
	retires, err := b.wouldRetire(c, target)
	if err != nil {
		return nil, err
	}
	// That it ends another record is a guess, so a person decides.
	approve := b.Approve && !held && !retires
	if c.Op == consolidate.Close && (target.Space > store.Personal || target.Waiting) {
		f.ID = target.ID
		return consolidate.Known("#" + c.Target + " is left for you to close"), nil
	}
	f.Verdict, f.Replaces = Proposed, c.Target
	f.Detail, _ = redact.Text(c.Detail)
	if approve {
		f.Verdict = Approved
	}
	if c.Global {
		f.Project = store.Global
	}
	var w record.Written
	switch {
	case b.DryRun:
		b.planned.add(consolidate.Record{ID: uid.Short(), Type: c.Op.Type(), Summary: c.Summary, Waiting: true})
	case c.Op == consolidate.Close:
		change := record.Change{Status: new(record.Done), Reason: &c.Summary, Evidence: new(slices.Concat(target.Evidence, f.Evidence))}
		err = b.projects.Write(b.project, func(tx *store.Tx) (err error) {
			w, err = b.records.EditIn(tx, target, change, f.Verdict == Proposed)
			return err
		})
	default:
		draft := record.Draft{
			Type: c.Op.Type(), Summary: c.Summary, Detail: c.Detail, Topic: c.Topic, Global: c.Global, Evidence: f.Evidence,
			Source: record.DistilledSource + f.By, Pending: !approve || b.Share, Private: true,
		}
		if c.Time.Before(b.home.Now()) {
			draft.At = c.Time
		}
		if target.ID != 0 {
			draft.Supersedes = target.UID.String()
		}
		if w, err = b.records.AddAs(b.project, draft, uid); err == nil {
			err = b.deliver(w.Record, approve, f)
		}
	}
	if f.ID = w.ID; errors.Is(err, invalid.Err) {
		return err, nil
	}
	return nil, err
}

// wouldRetire reports whether c would take out of use, as its target or by its topic, a record that
// somebody wrote, edited or approved. What was distilled unread is itself a guess, and may be revised.
func (b batch) wouldRetire(c consolidate.Candidate, target store.Record) (bool, error) {
	others, err := b.store.OnTopic(append([]string{store.Global}, b.project.Names...), record.TopicName(c.Topic))
	others = slices.DeleteFunc(others, func(o store.Record) bool {
		return o.Status != store.Active && o.ReturnsAt == 0 || !store.Rivals(c.Op.Type(), o.Type)
	})
	return slices.ContainsFunc(append(others, target), func(o store.Record) bool {
		return o.ID != 0 && (o.Space != store.Personal || !strings.HasPrefix(o.Source, record.DistilledSource) || o.Changed != o.Born)
	}), err
}

// deliver notes where a new record belongs, and approves it if it waits only in order to get there.
func (b batch) deliver(r store.Record, approve bool, f *Distilled) error {
	if f.Destination, f.Private = r.SpaceName, true; !r.Waiting {
		return nil
	}
	p, err := b.records.ProposalOf(r)
	if f.Destination, f.Private = p.Destination, p.Private; err == nil && approve {
		_, err = b.records.Approve(p.UID, p.Version, nil)
	}
	return err
}
