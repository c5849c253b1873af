package replica

import (
	"crypto/sha256"
	"maps"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// late reports whether something arrived after since. Nothing is after the zero time.
func late(received int64, since time.Time) bool {
	return !since.IsZero() && received > since.UnixMilli()
}

// undoable reports whether an entry is so recent that even a tombstone could be undone.
func (w change) undoable(e store.Entry) bool { return w.at-e.Received < BinTime.Milliseconds() }

// validEntries returns the entries of a device that are held and that a roster accepts. It leaves out
// those whose key has not even been announced: once their signer is out, nobody could open them. Nor does a token leave its junk behind.
func (w change) validEntries(c *circle, by *roster.Roster, device identity.ID) ([]store.Entry, error) {
	signed, err := w.tx.EntriesSigned(c.Num, device)
	minted := by.Minted()
	return slices.DeleteFunc(signed, func(e store.Entry) bool {
		return !by.Accepts(e.Signer, e.Epoch, e.ID, e.Tombstone) || c.keys[e.Epoch] == nil && !minted[e.Epoch] ||
			e.Problem != "" && !by.EverAdmitted(e.Signer)
	}), err
}

// unseat removes seats that this device outranks or holds, keeps what has
// arrived from them until since, and rotates the key.
func (w change) unseat(c *circle, seats []roster.Seat, since time.Time) error {
	if len(seats) == 0 {
		return nil
	}
	recent := map[entry.ID]bool{}
	if err := w.recordsAfter(c, since, recent); err != nil {
		return err
	}
	// What is valid must be read before the first removal changes it, and this
	// device can sign nothing after its own.
	before := c.roster
	return w.edit(c, func(e *roster.Editor) error {
		for _, s := range slices.Backward(seats) {
			keep := slices.DeleteFunc(before.Signed(s.ID), func(id entry.ID) bool { return recent[id] })
			intent := roster.Plain
			if !since.IsZero() {
				intent = roster.Undo
			} else if c.leaving && s.Card.ID == w.Device() {
				intent = roster.Leave
			}
			if s.Card.ID == w.Device() {
				// With the removals just written, and its open tickets, which may have been used by now.
				keep = append(e.Signed(s.ID), openTickets(e.Roster, s.ID)...)
			}
			signed, err := w.validEntries(c, before, s.Card.ID)
			if err != nil {
				return err
			}
			for _, held := range signed {
				if !late(held.Received, since) {
					keep = append(keep, held.ID)
				}
			}
			if err := e.Remove(s.ID, keep, intent); err != nil {
				return err
			}
		}
		if e.Access(w.Device()) != roster.Member {
			return nil
		}
		if err := w.renew(c, e); err != nil {
			return err
		}
		_, err := e.Rotate()
		return err
	})
}

// openTickets leaves out tokens, with which their maker could go on reading for ever.
func openTickets(r *roster.Roster, sponsor roster.ID) (tickets []roster.ID) {
	for _, s := range r.Seats() {
		if s.Ticket && s.Can == 0 && !s.Removed && s.Sponsor == sponsor {
			tickets = append(tickets, s.ID)
		}
	}
	return tickets
}

// renew signs again the removals that have lapsed. Nobody can tell an honest one from a
// thief's, so nothing that is held here is left out, except for the recent tombstones that
// they left out: those may be a wipe.
func (w change) renew(c *circle, e *roster.Editor) error {
	before := e.Roster
	for _, l := range e.Lapses(w.Device()) {
		signed, err := w.validEntries(c, before, l.Seat.Card.ID)
		if err != nil {
			return err
		}
		keep, due := map[entry.ID]bool{}, l.Seat.Ousted
		for _, id := range l.Keep {
			keep[id] = true
		}
		for _, held := range signed {
			if held.Tombstone && w.undoable(held) && !l.Kept(held.ID) {
				due = due || keep[held.ID]
				delete(keep, held.ID)
			} else if l.Seat.Ousted {
				keep[held.ID] = true
			}
		}
		if due {
			if err := e.Remove(l.Seat.ID, slices.Collect(maps.Keys(keep)), l.Intent); err != nil {
				return err
			}
		}
	}
	return nil
}

// renewAll does what an earlier release left undone: it deals with the removals that have lapsed, and tells of the upgrade.
func (w change) renewAll() error {
	for _, c := range w.circles {
		if !w.member(c) || !c.roster.Ousting() && !c.roster.Unannounced(w.Device()) || len(c.roster.Moves()) > 0 {
			continue
		}
		if err := w.edit(c, func(e *roster.Editor) error { return w.serve(c, e) }); err != nil {
			return err
		}
	}
	return nil
}

// serve does what this device owes a roster without being asked.
func (w change) serve(c *circle, e *roster.Editor) error {
	if err := w.renew(c, e); err != nil {
		return err
	}
	return e.Tend()
}

// recordsAfter adds to ids the roster records that arrived after since.
func (w change) recordsAfter(c *circle, since time.Time, ids map[entry.ID]bool) error {
	records, err := w.tx.RosterRecords(c.Roster, 0)
	for _, r := range records {
		if late(r.Received, since) {
			ids[sha256.Sum256(r.Body)] = true
		}
	}
	return err
}
