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

// A removal keeps only what its signer holds, and a device that has been offline, or is an old
// copy, holds too little. So leaving a team and unpairing a device from it are intents, which
// each device carries out just after a round of that team.

// localLeaver + a person's id is set on the machine where they chose to leave. An older copy of it lacks this.
const localLeaver = "leaver/"

// freshFor is how long after its end a round still counts as the team's present state.
const freshFor = time.Minute

var errLeaving = errors.New("you are leaving this team, which hears of that at the next `engrim sync` that reaches a teammate or a mailbox; " +
	"if this stays, run `engrim team leave` here")

func leftState(me roster.Seat) string  { return fmt.Sprintf("%s%x", leftTeam, me.Person) }
func leaverMark(me roster.Seat) string { return fmt.Sprintf("%s%x", localLeaver, me.Person) }

// hasLeft reports whether a device that speaks for the user has told the team that they are leaving.
func (r *Replica) hasLeft(c *circle, me roster.Seat) bool {
	return slices.ContainsFunc(c.roster.Quits(me.Person), func(q roster.Quit) bool { return q.Intent == roster.Leave && !r.unpaired(q.Device) })
}

// others returns the seats of the devices that belong to other people than device does.
func (c *circle) others(device identity.ID) []roster.Seat {
	me, _ := c.roster.SeatOf(device)
	return slices.DeleteFunc(c.devices(), func(s roster.Seat) bool { return s.Person == me.Person })
}

// Leave takes the user out of a team. From now on nothing that they write goes there. The team
// keeps what they wrote, and they keep what they have read.
func (r *Replica) Leave(team entry.SpaceID) error {
	if _, err := r.Seal(); err != nil {
		return err
	}
	return r.write(func(w change) error {
		c := w.byID(team)
		if !w.member(c) {
			return errors.New("you are no longer in that team")
		} else if c.guest {
			return ErrGuest
		}
		me, _ := c.roster.SeatOf(w.Device())
		if others := c.others(w.Device()); me.Admin && len(others) > 0 && !others[0].Admin && len(c.roster.Moves()) == 0 && !c.leaving {
			return errors.New("you are the team's only admin; first make someone else one with `engrim team promote`")
		}
		return errors.Join(w.set(teamKey(c), leftState(me)), w.tx.SetLocal(leaverMark(me), "1"), w.heed(), w.bind())
	})
}

// A departure is a seat of the user's that is due to go.
type departure struct {
	team  *circle
	seat  roster.Seat
	since time.Time
}

// depart signs the removals that the user has asked for and that a round has made safe: of their
// unpaired devices that this one outranks, and of this one.
func (r *Replica) depart() error {
	var due []departure
	err := r.read(func() (err error) { due, err = r.departures(r.store.View); return err })
	if len(due) == 0 {
		return err
	}
	err = r.write(func(w change) error {
		due, err := w.departures(w.tx.View)
		for _, d := range due {
			// One removal can void the admission of the next.
			if err == nil && d.team.roster.Access(d.seat.Card.ID) == roster.Member {
				err = w.unseat(d.team, []roster.Seat{d.seat}, d.since)
			}
		}
		return err
	})
	return errors.Join(err, r.applyDue())
}

func (r *Replica) departures(from store.View) (due []departure, err error) {
	lost, err := lostDevices(from)
	if err != nil {
		return nil, err
	}
	fresh := func(at time.Time) bool { return !at.IsZero() && r.now().Sub(at).Abs() <= freshFor }
	for _, c := range r.circles {
		last := r.rounds[c.id()]
		if !r.member(c) || !fresh(last.ended) {
			continue
		}
		me, _ := c.roster.SeatOf(r.Device())
		var own []departure
		for _, s := range slices.Backward(c.roster.SeatsOf(me.Person)) {
			switch since, isLost := lost[s.Card.ID]; {
			case !holdsDevice(s):
			case s.Card.ID == r.Device():
				own = append(own, departure{team: c, seat: s})
			case isLost && r.confirmsLoss(c, s.Card.ID) && me.Outranks(s) && len(c.roster.Moves()) == 0:
				due = append(due, departure{c, s, since})
			}
		}
		if !c.leaving || !fresh(last.outside) {
			continue
		}
		// Only itself: its list of what the user's other devices wrote would overrule theirs.
		if ready, err := r.mayGo(from, c, me, last); err != nil {
			return nil, err
		} else if ready {
			due = append(due, own...)
		}
	}
	return due, nil
}

// mayGo reports whether this device has delivered all that it wrote, and it is its turn. The
// machine on which the user left goes first. The others wait for its removal: one of them may be an
// old copy of it, whose second and shorter list would void what the first one kept.
func (r *Replica) mayGo(from store.View, c *circle, me roster.Seat, last lastRound) (bool, error) {
	signed, err1 := from.LastSigned(c.Num, r.Device())
	mark, err2 := from.Local(leaverMark(me))
	// 2.0.0 does not say why it removes itself. A device that was unpaired had another reason.
	quit := slices.ContainsFunc(c.roster.Quits(me.Person), func(q roster.Quit) bool { return q.Intent == roster.Leave || !r.unpaired(q.Device) })
	return signed <= last.delivered && (mark != "" || quit), errors.Join(err1, err2)
}
