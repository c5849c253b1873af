package replica

import (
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
	// Voided counts the changes that Since undid.
	Voided int `json:"voided"`
	// Stands counts those that it could not, because a senior's removal keeps them.
	Stands int `json:"stands,omitempty"`
	// Forgot counts the records that the devices forgot within [BinTime] and that
	// stay forgotten. The first of those tombstones arrived at FirstForgot.
	Forgot      int       `json:"forgot"`
	FirstForgot time.Time `json:"first_forgot,omitzero"`
	// Sponsored names those whom the devices let in, and who stay.
	Sponsored []string `json:"sponsored,omitempty"`
	// Also names those who are out as well: the devices let them in after Since, or removed them.
	Also []string `json:"also,omitempty"`
	// Tokens names the tokens that no longer work, other than one that was removed by name.
	Tokens []string `json:"tokens,omitempty"`
	// Behind names, for a token, those who came in since with a device that may run 2.0.0.
	Behind []string `json:"behind,omitempty"`
	// Refounded means that a new space took this one's place, as nobody here
	// outranked the devices. Those in Again must pair or be invited again.
	Refounded bool     `json:"refounded"`
	Again     []string `json:"again,omitempty"`
	// Unread counts the entries that this device could not open, and that a new
	// space therefore lacks.
	Unread int `json:"unread,omitempty"`
	// Senior names who can remove the devices if they are still members, or else undo what Stands.
	Senior string `json:"senior,omitempty"`
	// Seated means that the devices are still members.
	Seated bool `json:"seated,omitempty"`
}

// Unpair removes one of the user's devices, given its name or the start of its
// id, from the personal space and from every team. The keys are rotated.
func (r *Replica) Unpair(name string, opts RemoveOptions) (removals []Removal, err error) {
	err = r.removing(opts, func(w change) error {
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
			removal, gone, err := w.remove(c, seats, opts.Since)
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
				err = errors.Join(err, w.set(settingLost+d.String(), opts.Since.UTC().Format(time.RFC3339Nano)),
					w.set(settingUnpaired+d.String(), w.now().UTC().Format(time.RFC3339Nano)))
			}
		}
		return err
	})
	return removals, err
}

// Expel removes a person from a team, with all their devices and open tickets.
// The keys are rotated.
func (r *Replica) Expel(team entry.SpaceID, person string, opts RemoveOptions) (removal Removal, err error) {
	err = r.removing(opts, func(w change) error {
		c := w.byID(team)
		if c == nil || c.Role != store.Current {
			return errTeamChanged
		}
		me, _ := c.roster.SeatOf(w.Device())
		seats := c.called(person)
		switch {
		case c.guest:
			return ErrGuest
		case len(seats) == 0:
			return errNobody(person)
		case !me.Admin:
			return errors.New("only an admin can remove someone; `engrim team list` shows who is one")
		case slices.ContainsFunc(seats, func(s roster.Seat) bool { return s.Person == me.Person }):
			return errors.New("that is you; use `engrim team leave`, or `engrim unpair` for one machine")
		case !opts.Since.IsZero() && !slices.ContainsFunc(seats, func(s roster.Seat) bool { return s.Can == 0 }):
			return errors.New("a token changes nothing by itself, so --since has nothing to undo; withdraw it without, and reject its proposals in `engrim inbox`")
		}
		if removal, _, err = w.remove(c, seats, opts.Since); err == nil && removal.Seated {
			return fmt.Errorf("%s outranks you; ask %s to remove them", person, removal.Senior)
		} else if slices.ContainsFunc(seats, isLiveToken) {
			removal.Behind = w.behind(c)
		}
		return err
	})
	return removal, err
}

func (r *Replica) removing(opts RemoveOptions, do func(change) error) error {
	if _, err := r.Seal(); err != nil {
		return err
	}
	err := r.writeAndApply(func(w change) error {
		if err := do(w); err != nil {
			return err
		}
		if opts.DryRun {
			return errDiscard
		}
		return errors.Join(w.followTeams(), w.heed(), w.bind())
	})
	if errors.Is(err, errDiscard) {
		return nil
	}
	return err
}

// remove gets rid of seats by whatever means this device has, and reports what the roster
// then says. gone are the devices that lose their place because of it.
func (w change) remove(c *circle, targets []roster.Seat, since time.Time) (r Removal, gone []identity.ID, err error) {
	me, in := c.roster.SeatOf(w.Device())
	mayRemove := func(s roster.Seat) bool { return in && (c.roster.Decides(me, s) || s.Card.ID == me.Card.ID) }
	// A seat that is gone for good needs nothing, unless its list is to be cut shorter.
	seats := slices.DeleteFunc(slices.Clone(targets), func(s roster.Seat) bool {
		return s.Removed && (s.Ticket || s.Card.ID == me.Card.ID) || s.Confirmed && (!mayRemove(s) || since.IsZero())
	})
	report, err := w.survey(c, targets, since)
	if err != nil {
		return r, nil, err
	}

	var after *roster.Roster
	if i := slices.IndexFunc(seats, func(s roster.Seat) bool { return !mayRemove(s) }); i < 0 {
		err = w.unseat(c, seats, since)
		after = c.roster
	} else if senior := report.senior(seats[i]); senior != "" && c.Space != store.Personal {
		return Removal{Space: report.Space, Senior: senior, Seated: true}, nil, nil
	} else {
		var unread []store.Entry
		if unread, err = w.tx.EntriesUnapplied(c.Num); err != nil {
			return r, nil, err
		}
		report.Refounded, report.Unread = true, len(unread)
		after, err = w.refound(c, roster.Succession{Space: c.id(), Shed: devicesOf(seats), Since: since})
	}
	if err != nil {
		return r, nil, err
	}
	r, gone = report.conclude(after)
	return r, gone, nil
}

func devicesOf(seats []roster.Seat) (devices []identity.ID) {
	for _, s := range seats {
		if !slices.Contains(devices, s.Card.ID) {
			devices = append(devices, s.Card.ID)
		}
	}
	return devices
}
