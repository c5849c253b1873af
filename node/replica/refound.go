package replica

import (
	"errors"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
)

// refound replaces c by a space with this device alone in it, and returns c's
// roster as it would be without the shed devices.
func (w change) refound(old *circle, s roster.Succession) (*roster.Roster, error) {
	me, _ := old.roster.SeatOf(w.Device())
	if s.Undo = !s.Since.IsZero(); !s.Undo {
		// The others must void what reaches them from now on. All that is here stays,
		// even if the clock has been set back.
		last, err := w.tx.LastArrival(old.Num)
		if err != nil {
			return nil, err
		}
		s.Since = time.UnixMilli(max(last, w.at))
	}
	note := roster.Note{Device: w.name, Replaces: &s}
	if old.Space != store.Personal {
		note = roster.Note{Team: old.founding().Team, Person: old.nameOf(me), Replaces: &s}
	}
	after, err := w.overruled(old, s, false)
	if err != nil {
		return nil, err
	}
	c, err := w.found(old.Space, note)
	if err == nil && old.roster.Access(w.Device()) == roster.Member {
		// Whoever hears of this stops sealing with the keys that the shed devices hold, and
		// stops believing them and those whom they let in.
		why := s
		for _, seat := range old.devices() {
			if id := seat.Card.ID; after.Access(id) != roster.Member && id != w.Device() && !slices.Contains(why.Shed, id) {
				why.Shed = append(slices.Clip(why.Shed), id)
			}
		}
		err = w.edit(old, func(e *roster.Editor) error { return e.Move(c.id(), &why) })
	}
	if err == nil && old.Space != store.Personal {
		err = w.inherit(old, c)
	}
	return after, err
}

// overruled returns c's roster without what the shed devices did after the
// succession's time. No peer would accept that verdict, but c is about to retire.
//
// That time is by the founder's clock, so a device that follows takes none of their
// recent entries along: the founder has sealed again those that stay.
func (w change) overruled(c *circle, s roster.Succession, follows bool) (*roster.Roster, error) {
	recent := map[entry.ID]bool{}
	for _, device := range s.Shed {
		signed, err := w.tx.EntriesSigned(c.Num, device)
		if err != nil {
			return nil, err
		}
		for _, e := range signed {
			recent[e.ID] = follows && device != w.Device() && w.undoable(e) || late(e.Received, s.Since)
		}
	}
	lately := map[entry.ID]bool{}
	err := errors.Join(w.recordsAfter(c, s.Since, recent), w.recordsAfter(c, w.now().Add(-BinTime), lately))
	if !w.member(c) {
		// A thief may have removed everyone, with all that they wrote.
		for _, id := range c.roster.Removals() {
			recent[id] = recent[id] || lately[id]
		}
	}
	return c.roster.Overrule(s, func(id entry.ID) bool { return !recent[id] }), err
}
