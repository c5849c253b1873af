package replica

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// RemoveOptions steer [Replica.Unpair] and [Replica.Expel].
type RemoveOptions struct {
	// Since voids what has arrived from the removed devices after this time, a
	// wipe included. If it is zero, all that has arrived stays.
	Since time.Time
	// DryRun reports what would happen, and changes nothing.
	DryRun bool
}

// A Removal reports what a removal did in one space.
type Removal struct {
	Space string `json:"space"`
	// Voided counts the entries that Since left out.
	Voided int `json:"voided"`
	// Forgot counts the records that the devices forgot within [BinTime] and that
	// stay forgotten. The first of those tombstones arrived at FirstForgot.
	Forgot      int       `json:"forgot"`
	FirstForgot time.Time `json:"first_forgot,omitzero"`
	// Sponsored names those whom the devices let in, and who stay.
	Sponsored []string `json:"sponsored,omitempty"`
	// Refounded means that a new space took this one's place, as nobody here
	// outranked the devices. Those in Again must pair or be invited again.
	Refounded bool     `json:"refounded"`
	Again     []string `json:"again,omitempty"`
	// Unread counts the entries that this device could not open, and that a new
	// space therefore lacks.
	Unread int `json:"unread,omitempty"`
	// Senior is set if nothing was done, and names who can do it.
	Senior string `json:"senior,omitempty"`
}

// Unpair removes one of the user's devices, given its name or the start of its
// id, from the personal space and from every team. The keys are rotated.
func (r *Replica) Unpair(name string, opts RemoveOptions) (removals []Removal, err error) {
	err = r.removing(opts, func(w change, since time.Time) error {
		personal := w.current(store.Personal)
		device, err := personal.deviceCalled(name)
		if err != nil {
			return err
		}
		lost := []identity.ID{device}
		for _, c := range slices.Concat([]*circle{personal}, w.circles) {
			if c.Role != store.Current || len(removals) > 0 && (c.Space == store.Personal || !w.member(c)) {
				continue
			}
			me, _ := c.roster.SeatOf(w.Device())
			seats := slices.DeleteFunc(c.roster.Seats(), func(s roster.Seat) bool {
				return s.Person != me.Person || !slices.Contains(lost, s.Card.ID)
			})
			if len(seats) == 0 {
				continue
			}
			removal, gone, err := w.remove(c, seats, since)
			if err != nil {
				return err
			}
			removals = append(removals, removal)
			if c == personal {
				lost = append(lost, gone...)
			}
		}
		for _, d := range lost {
			if d != w.Device() {
				err = errors.Join(err, w.set(settingLost+d.String(), since.UTC().Format(time.RFC3339Nano)))
			}
		}
		return err
	})
	return removals, err
}

// Expel removes a person from a team, with all their devices and open tickets.
// The keys are rotated.
func (r *Replica) Expel(team entry.SpaceID, person string, opts RemoveOptions) (removal Removal, err error) {
	err = r.removing(opts, func(w change, since time.Time) error {
		c := w.byID(team)
		if c == nil || c.Role != store.Current {
			return errors.New("the team has just changed; try again")
		}
		me, _ := c.roster.SeatOf(w.Device())
		seats := c.called(person)
		switch {
		case len(seats) == 0:
			return errNobody(person)
		case !me.Admin:
			return errors.New("only an admin can remove someone; `engrim team list` shows who is one")
		case slices.ContainsFunc(seats, func(s roster.Seat) bool { return s.Person == me.Person }):
			return errors.New("that is you; use `engrim team leave`, or `engrim unpair` for one device")
		}
		if removal, _, err = w.remove(c, seats, since); err == nil && removal.Senior != "" {
			return fmt.Errorf("%s is senior to you; ask %s to remove them", person, removal.Senior)
		}
		return err
	})
	return removal, err
}

func (r *Replica) removing(opts RemoveOptions, do func(w change, since time.Time) error) error {
	if _, err := r.Seal(); err != nil {
		return err
	}
	err := r.write(func(w change) error {
		if err := do(w, opts.Since); err != nil {
			return err
		}
		if opts.DryRun {
			return errDiscard
		}
		return errors.Join(w.followTeams(), w.bind())
	})
	if errors.Is(err, errDiscard) {
		return nil
	} else if err != nil {
		return err
	}
	return r.settle()
}

// remove gets rid of seats by whatever means this device has. gone are the
// devices that lose their place because of it.
func (w change) remove(c *circle, seats []roster.Seat, since time.Time) (r Removal, gone []identity.ID, err error) {
	me, in := c.roster.SeatOf(w.Device())
	mayRemove := func(s roster.Seat) bool { return in && (me.Outranks(s) || s.Card.ID == me.Card.ID) }
	// A seat that is gone for good needs nothing, unless its list is to be cut shorter.
	seats = slices.DeleteFunc(seats, func(s roster.Seat) bool {
		return s.Removed && (s.Ticket || s.Card.ID == me.Card.ID) || s.Confirmed && (!mayRemove(s) || since.IsZero())
	})
	var devices []identity.ID
	for _, s := range seats {
		if !slices.Contains(devices, s.Card.ID) {
			devices = append(devices, s.Card.ID)
		}
	}
	if r, err = w.survey(c, devices, since); err != nil {
		return r, nil, err
	}

	before := c.devices()
	var after *roster.Roster
	if i := slices.IndexFunc(seats, func(s roster.Seat) bool { return !mayRemove(s) }); i < 0 {
		err = w.unseat(c, seats, since)
		after = c.roster
	} else if j := slices.IndexFunc(before, func(s roster.Seat) bool {
		return s.Outranks(seats[i]) && !slices.Contains(devices, s.Card.ID)
	}); j >= 0 && c.Space != store.Personal {
		return Removal{Space: r.Space, Senior: c.nameOf(before[j])}, nil, nil
	} else {
		var unread []store.Entry
		if unread, err = w.tx.EntriesUnapplied(c.Num); err != nil {
			return r, nil, err
		}
		r.Refounded, r.Unread = true, len(unread)
		after, err = w.refound(c, roster.Succession{Space: c.id(), Shed: devices, Since: since})
	}
	if err != nil {
		return r, nil, err
	}
	for _, s := range before {
		name := c.nameOf(s)
		switch {
		case after.Access(s.Card.ID) != roster.Member:
			gone = append(gone, s.Card.ID)
		case s.Card.ID == me.Card.ID || c.Space != store.Personal && s.Person == me.Person:
		case r.Refounded && !slices.Contains(r.Again, name):
			r.Again = append(r.Again, name)
		case !r.Refounded && slices.ContainsFunc(seats, func(removed roster.Seat) bool { return removed.ID == s.Sponsor }):
			r.Sponsored = append(r.Sponsored, name)
		}
	}
	return r, gone, nil
}

// late reports whether something arrived after since. Nothing is after the zero time.
func late(received int64, since time.Time) bool {
	return !since.IsZero() && received > since.UnixMilli()
}

// survey counts what removing the devices would void, and which of their recent
// tombstones it would keep.
func (w change) survey(c *circle, devices []identity.ID, since time.Time) (r Removal, err error) {
	spaces, err := w.tx.Spaces()
	if err != nil {
		return r, err
	}
	r.Space = spaceName(spaces, c.Space)
	for _, device := range devices {
		signed, err := w.tx.EntriesSigned(c.Num, device)
		if err != nil {
			return r, err
		}
		for _, e := range signed {
			switch received := time.UnixMilli(e.Received); {
			case e.Place == store.SetAside:
			case late(e.Received, since):
				r.Voided++
			case e.Tombstone && w.now().Sub(received) < BinTime:
				if r.Forgot++; r.Forgot == 1 || received.Before(r.FirstForgot) {
					r.FirstForgot = received
				}
			}
		}
	}
	return r, nil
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
			if s.Card.ID == w.Device() {
				keep = e.Signed(s.ID) // with the removals just written
			}
			signed, err := w.tx.EntriesSigned(c.Num, s.Card.ID)
			if err != nil {
				return err
			}
			for _, held := range signed {
				if !late(held.Received, since) && before.Accepts(s.Card.ID, held.ID) {
					keep = append(keep, held.ID)
				}
			}
			if err := e.Remove(s.ID, keep); err != nil {
				return err
			}
		}
		if e.Access(w.Device()) != roster.Member {
			return nil
		}
		_, err := e.Rotate()
		return err
	})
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
