package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/store"
)

// Delete names what is to go from the log for good.
type Delete struct {
	Events     []string // uids, or their starts, in any project
	Session    string   // a conversation, with its tool events
	Everywhere bool     // look for the conversation in every project
	DryRun     bool
}

// Deleted says what went, and what still holds some of it.
type Deleted struct {
	Events     int     `json:"events"`
	Proposals  int     `json:"proposals"` // that cited those, and that nobody had approved
	Citing     []int64 `json:"citing"`    // the ids of the other records that cite them, which stay
	Unscrubbed bool    `json:"-"`         // a reader kept the text in the write-ahead log; the next write clears it
}

// minRef keeps a record's number, or a number of days, from passing for the start of a uid.
const minRef = 8

// deletedPrefix starts the keys of the personal settings that tell the user's other devices of a deletion.
const deletedPrefix = "deleted/"

// A deletion is of a conversation up to a time, or else of the one event with a mark.
type deletion struct {
	Project string `json:"project"`
	Session string `json:"session,omitempty"`
	Until   int64  `json:"until,omitempty"` // Unix microseconds
	Mark    int64  `json:"mark,omitempty"`
}

func (d deletion) covers(e store.Event) bool {
	return d.Session != "" && d.Session == e.Session && e.At <= d.Until
}

func (d deletion) note(jn *Journal, tx *store.Tx) error {
	value, _ := json.Marshal(d) // plain data always marshals
	return tx.Set(store.Personal, fmt.Sprintf("%s%x", deletedPrefix, uint64(mark(d.Project, d.Session, fmt.Sprint(d.Mark)))), string(value), jn.home.Now())
}

func deletions(v store.View) (all []deletion, err error) {
	settings, err := v.Settings(store.Personal, deletedPrefix)
	for _, value := range settings {
		if d := (deletion{}); json.Unmarshal([]byte(value), &d) == nil {
			all = append(all, d)
		}
	}
	return all, err
}

// Delete erases events, here and on the user's other devices, with the proposals that were made of them.
// No reading of a transcript brings them back. A conversation that goes on is logged from now.
func (jn *Journal) Delete(p project.Project, req Delete) (done Deleted, err error) {
	if len(req.Events) == 0 && req.Session == "" {
		return done, invalid.Errorf("name the turns or the conversation to delete; `engrim logs --ids` shows their ids")
	}
	if i := slices.IndexFunc(req.Events, func(ref string) bool { return len(ref) < minRef }); i >= 0 {
		return done, invalid.Errorf("%q is too short for the id of a turn; `engrim logs --ids` shows them", req.Events[i])
	}
	if err := jn.CatchUp(); err != nil {
		return done, err
	}
	if req.Everywhere {
		p.Names = nil
	}
	if !req.DryRun {
		defer jn.home.Wrote() // also after a refusal, since one that was cut off has taken some of the ids
	}
	var events []store.Event
	var notes []deletion
	if err := jn.store.Read(func(tx *store.Tx) (err error) {
		events, notes, err = jn.chosen(tx, p.Names, req)
		for _, d := range notes {
			err = cmp.Or(err, jn.records.Caller().Certain().NeedPerson(tx, "deleting from the log", d.Project))
		}
		return err
	}); err != nil {
		return done, err
	}
	done, going, err := jn.madeOf(events)
	if err != nil || req.DryRun {
		return done, err
	}
	defer jn.home.Erasing(len(events))()
	if err := store.InBatches(jn.store, notes, home.Batch, func(tx *store.Tx, notes []deletion) (err error) {
		for _, d := range notes {
			err = cmp.Or(err, d.note(jn, tx))
		}
		return err
	}); err != nil {
		return done, err
	}
	if err := jn.store.Write(func(tx *store.Tx) (err error) {
		if req.Session != "" {
			err = tx.ErasePythonSession(p.Names, req.Session)
		}
		return cmp.Or(err, going.note(tx))
	}); err != nil {
		return done, err
	}
	if err := jn.finishDeletions(); err != nil {
		return done, err
	}
	if err = jn.store.Scrub(); errors.Is(err, store.ErrLocked) {
		done.Unscrubbed, err = true, nil
	}
	return done, err
}

// chosen returns the events that req names, and what other devices must know of them.
func (jn *Journal) chosen(tx *store.Tx, names []string, req Delete) (events []store.Event, notes []deletion, err error) {
	if req.Session != "" {
		if events, err = tx.Turns(store.TurnFilter{Projects: names, Session: req.Session, AnyKind: true}, -1); err == nil && len(events) == 0 {
			err = invalid.Errorf("the project's log has no conversation %q; `engrim logs --ids` shows their ids", req.Session)
		}
		now := jn.home.Now().UnixMicro()
		for _, e := range events {
			if d := (deletion{Project: e.Project, Session: req.Session, Until: now}); !slices.Contains(notes, d) {
				notes = append(notes, d)
			}
		}
	}
	seen := map[int64]bool{}
	for _, e := range events {
		seen[e.ID] = true
	}
	for i := 0; i < len(req.Events) && err == nil; i++ {
		var e store.Event
		if e, err = eventIn(tx.View, req.Events[i]); err != nil || seen[e.ID] {
			continue
		}
		seen[e.ID] = true
		d := deletion{Project: e.Project}
		if marks := idMarks(e.AsGiven(), []string{e.Project}); marks != nil {
			d.Mark = marks[0]
		}
		events, notes = append(events, e), append(notes, d)
	}
	return events, notes, err
}

// madeOf says what erasing events comes to, and returns them with the proposals that go too.
func (jn *Journal) madeOf(events []store.Event) (done Deleted, going doomed, err error) {
	done, gone := Deleted{Events: len(events), Citing: []int64{}}, map[string]bool{}
	for _, e := range events {
		gone[e.UID.String()], going.Events = true, append(going.Events, e.ID)
	}
	err = jn.store.Read(func(tx *store.Tx) error {
		records, err := tx.List(store.Filter{Stale: true}, -1)
		for _, r := range records {
			switch {
			case !slices.ContainsFunc(r.Evidence, func(uid string) bool { return gone[uid] }):
			case unapproved(r):
				going.Proposals = append(going.Proposals, r.ID)
			default:
				done.Citing = append(done.Citing, r.ID)
			}
		}
		return err
	})
	done.Proposals = len(going.Proposals)
	return done, going, err
}

func unapproved(r store.Record) bool {
	return r.Space == store.Personal && (r.Status == store.Pending || r.Status == store.Declined)
}

// doomedPrefix starts the keys of the local values that hold a [doomed].
const doomedPrefix = "events/doomed/"

// doomed is what a deletion is to erase. It is noted first, so that [Journal.Enforce] can finish one that was cut off.
type doomed struct{ Events, Proposals []int64 }

func (d doomed) note(tx *store.Tx) error {
	value, _ := json.Marshal(d) // plain data always marshals
	return tx.SetLocal(doomedPrefix+crdt.NewUID().String(), string(value))
}

// finishDeletions erases all that is doomed.
func (jn *Journal) finishDeletions() error {
	all, err := jn.store.Locals(doomedPrefix)
	for key, value := range all {
		var d doomed
		_ = json.Unmarshal([]byte(value), &d) // written by note
		if err := jn.erase(d); err != nil {
			return err
		}
		err = cmp.Or(err, jn.store.SetLocal(doomedPrefix+key, ""))
	}
	return err
}

// erase takes the proposals first, since only their events lead to them. Each batch is read again under the lock.
func (jn *Journal) erase(d doomed) error {
	if err := store.InBatches(jn.store, d.Proposals, home.Batch, func(tx *store.Tx, ids []int64) error {
		records, err := tx.Records(ids...)
		for _, r := range records {
			if unapproved(r) {
				err = cmp.Or(err, tx.Discard(r.UID))
			}
		}
		return err
	}); err != nil {
		return err
	}
	return store.InBatches(jn.store, d.Events, home.Batch, func(tx *store.Tx, ids []int64) error {
		events, err := tx.Events(ids...)
		for _, e := range events {
			e = e.AsGiven()
			err = cmp.Or(err, tx.Bar(append(idMarks(e, []string{e.Project}), textMarks(e, true)...)), tx.EraseEvent(e))
		}
		return cmp.Or(err, dropReviews(tx))
	})
}

// followDeletions erases what this machine has of the conversations that were deleted: it may have
// logged more of one than the device that deleted it had, and a sync may have brought more since.
func (jn *Journal) followDeletions() error {
	all, err1 := deletions(jn.store.View)
	m, err2 := jn.projects.Naming()
	err := cmp.Or(err1, err2)
	for i := 0; i < len(all) && err == nil; i++ {
		if all[i].Session == "" {
			continue
		}
		f := store.TurnFilter{Projects: m.All().Names(all[i].Project), Session: all[i].Session, Before: all[i].Until + 1, AnyKind: true}
		var events []store.Event
		var going doomed
		if events, err = jn.store.Turns(f, -1); len(events) > 0 && err == nil {
			if _, going, err = jn.madeOf(events); err == nil {
				err = jn.erase(going)
			}
		}
	}
	return err
}
