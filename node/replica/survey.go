package replica

import (
	"slices"
	"time"

	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// A survey is how a space stood before a removal. Compared with the roster afterwards, it says what the removal did.
type survey struct {
	Removal
	change
	before  circle
	targets []roster.Seat
	since   time.Time
	// signed holds the targets' valid entries, but for the tombstones of records that others forgot too.
	signed []store.Entry
}

func (w change) survey(c *circle, targets []roster.Seat, since time.Time) (*survey, error) {
	s := &survey{Removal: Removal{Space: c.Name}, change: w, before: *c, targets: targets, since: since}
	devices := devicesOf(targets)
	byOthers := func(e store.Entry) bool {
		return e.Tombstone && e.Place == store.Live && !slices.Contains(devices, e.Signer)
	}
	for _, device := range devices {
		signed, err := w.validEntries(c, c.roster, device)
		if err != nil {
			return nil, err
		}
		for _, e := range signed {
			var kin []store.Entry
			if e.Tombstone {
				if kin, err = w.tx.TombstonesTagged(c.Num, e.Tag); err != nil {
					return nil, err
				}
			}
			if !slices.ContainsFunc(kin, byOthers) {
				s.signed = append(s.signed, e)
			}
		}
	}
	return s, nil
}

// senior names the member who can remove a seat or cut its list, or returns "" if there is none.
func (s *survey) senior(target roster.Seat) string {
	me, _ := s.before.roster.SeatOf(s.Device())
	for _, seat := range s.before.devices() {
		if !s.before.roster.Decides(seat, target) || slices.Contains(devicesOf(s.targets), seat.Card.ID) {
			continue
		}
		if personal := s.current(store.Personal); personal != nil && seat.Person == me.Person {
			return personal.deviceName(seat.Card.ID)
		}
		return s.before.nameOf(seat)
	}
	return ""
}

// conclude returns the report, and the devices that have lost their place.
func (s *survey) conclude(after *roster.Roster) (r Removal, gone []identity.ID) {
	r = s.Removal
	for _, e := range s.signed {
		switch received := time.UnixMilli(e.Received); {
		case !after.Accepts(e.Signer, e.Epoch, e.ID, e.Tombstone):
			r.Voided++
		case late(e.Received, s.since):
			r.Stands++
		case e.Tombstone && s.undoable(e):
			if r.Forgot++; r.Forgot == 1 || received.Before(r.FirstForgot) {
				r.FirstForgot = received
			}
		}
	}
	me, _ := s.before.roster.SeatOf(s.Device())
	if i := slices.IndexFunc(s.targets, func(t roster.Seat) bool {
		return t.Confirmed && !t.Ticket && !s.before.roster.Decides(me, t)
	}); r.Stands > 0 && i >= 0 {
		r.Senior = s.senior(s.targets[i])
	}

	name := func(names *[]string, seat roster.Seat) {
		if name := s.before.nameOf(seat); !slices.Contains(*names, name) {
			*names = append(*names, name)
		}
	}
	isTarget := func(seat roster.ID) bool {
		return slices.ContainsFunc(s.targets, func(t roster.Seat) bool { return t.ID == seat })
	}
	for _, seat := range s.before.devices() {
		switch {
		case after.Access(seat.Card.ID) != roster.Member:
			if gone = append(gone, seat.Card.ID); !isTarget(seat.ID) {
				name(&r.Also, seat)
			}
		case seat.Card.ID == me.Card.ID || s.before.Space != store.Personal && seat.Person == me.Person:
		case r.Refounded:
			name(&r.Again, seat)
		case isTarget(seat.Sponsor):
			name(&r.Sponsored, seat)
		}
	}
	for _, seat := range s.before.roster.Seats() {
		if isLiveToken(seat) && !isTarget(seat.ID) && (r.Refounded || after.Access(seat.Card.ID) != roster.Guest) {
			name(&r.Tokens, seat)
		}
		now, in := after.SeatOf(seat.Card.ID)
		if seat.Confirmed && !seat.Ticket && isTarget(seat.Remover) && !isTarget(seat.ID) && !in && now.Remover != seat.Remover {
			name(&r.Also, seat)
		}
	}
	return r, gone
}
