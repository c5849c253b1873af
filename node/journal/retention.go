package journal

import (
	"cmp"
	"errors"
	"slices"

	"engrim/crdt"
	"engrim/node/config"
	"engrim/node/internal/home"
	"engrim/store"
)

// EventSettings is what this machine keeps of sessions, and for how long.
type EventSettings struct {
	KeepDays int  `json:"keep_days"` // 0 for ever
	Tools    bool `json:"tools"`     // whether to keep the hosts' tool calls, edits and results
}

const eventSection = "events"

// EventSettings reads the settings, which have their defaults if that fails.
func (jn *Journal) EventSettings() (EventSettings, error) {
	s := EventSettings{Tools: true}
	err := config.Read(jn.cfg.Home, eventSection, &s)
	return s, err
}

// wanted leaves out the events of tools if the user has said so, or may have.
func (jn *Journal) wanted(events []Event) []Event {
	tool := func(e Event) bool { return e.Kind != "" && e.Kind != KindTurn && e.Kind != KindCommit }
	if !slices.ContainsFunc(events, tool) {
		return events
	}
	if s, err := jn.EventSettings(); s.Tools && err == nil {
		return events
	}
	return slices.DeleteFunc(slices.Clone(events), tool)
}

const day = 24 * 60 * 60 * 1e6 // microseconds

// cutoff moves a day at a time, because the scrub after each deletion reads the whole file.
func (jn *Journal) cutoff(days int) int64 {
	return max(1, jn.home.Now().AddDate(0, 0, -min(days, 1e5)).UnixMicro()/day*day)
}

// ExpireEvents deletes the events that are older than the user keeps them, and returns their number.
func (jn *Journal) ExpireEvents() (total int, err error) {
	s, err := jn.EventSettings()
	if s.KeepDays <= 0 || err != nil {
		return 0, err
	}
	cutoff := jn.cutoff(s.KeepDays)
	oldest, found, err := jn.store.OldestEvent()
	if found && oldest < cutoff {
		total, err = jn.Prune(store.TurnFilter{AnyKind: true, NoCommits: true, Before: cutoff}, false)
	}
	return total, cmp.Or(err, jn.store.Scrub())
}

// ShareEvents decides whether this machine sends its events to the user's other
// devices. Turning that on also shares those that it has, and returns their number.
func (jn *Journal) ShareEvents(on bool) (total int, err error) {
	err = jn.store.Write(func(tx *store.Tx) error { return tx.SetSharingEvents(on) })
	for count, after := home.Batch, int64(0); on && err == nil && count == home.Batch; total += count {
		err = jn.home.Write(func(tx *store.Tx) (err error) {
			count, after, err = tx.ShareEvents(after, home.Batch)
			return err
		})
		store.LetOthersWrite()
	}
	return total, err
}

// Prune deletes the turns that pass f and returns how many there were. Records are never pruned.
// It scrubs the file, unless a reader is in the way.
func (jn *Journal) Prune(f store.TurnFilter, dryRun bool) (count int, err error) {
	if err := jn.CatchUp(); err != nil {
		return 0, err
	}
	if dryRun {
		return jn.store.CountTurns(f)
	}
	ids, err := jn.store.TurnIDs(f)
	if len(ids) == 0 {
		return 0, err
	}
	defer jn.home.Erasing(len(ids))()
	if count, err = jn.prune(f, ids); err == nil {
		if err = jn.store.Scrub(); errors.Is(err, store.ErrLocked) {
			err = nil
		}
	}
	return count, err
}

func (jn *Journal) prune(f store.TurnFilter, ids []int64) (count int, err error) {
	if f.Echoing != (crdt.UID{}) { // the Python log cannot be filtered so, and loses just those turns
		return len(ids), store.InBatches(jn.store, ids, home.Batch, func(tx *store.Tx, ids []int64) error {
			events, err := tx.Events(ids...)
			for _, e := range events {
				err = cmp.Or(err, tx.EraseEvent(e))
			}
			return cmp.Or(err, dropReviews(tx))
		})
	}
	// The copies go first: if this is cut off, it is the turns that have the next run do the rest.
	copies, err := jn.store.PythonTurnIDs(f)
	if err = cmp.Or(err, store.InBatches(jn.store, copies, home.Batch, (*store.Tx).DeletePythonTurns)); err != nil {
		return 0, err
	}
	err = store.InBatches(jn.store, ids, home.Batch, func(tx *store.Tx, ids []int64) error {
		deleted, err := tx.DeleteEvents(ids)
		count += deleted
		return cmp.Or(err, dropReviews(tx))
	})
	return count, err
}
