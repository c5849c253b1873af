package replica

import (
	"errors"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
)

// A Round is one reconciliation of a space, from either side.
type Round struct {
	r      *Replica
	space  entry.SpaceID
	signed int64 // this device's latest entry when it began; negative if that is unknown
	oneWay bool
}

// lastRound is what the latest completed rounds of a space have proved.
type lastRound struct {
	ended time.Time
	// The same for one with a mailbox or another person, who then got this device's entries up to delivered.
	outside   time.Time
	delivered int64
}

// Begin notes that a round starts. Call [Round.End] if it runs to its end.
func (r *Replica) Begin(space entry.SpaceID) Round {
	round := Round{r: r, space: space, signed: -1}
	_ = r.read(func() (err error) { // a store that fails also fails the round
		if c := r.byID(space); c != nil {
			round.signed, err = r.store.LastSigned(c.Num, r.Device())
		}
		return err
	})
	return round
}

// Fetched is [Round.End] for a mailbox that has given all that it holds, but has not taken what is here.
func (o Round) Fetched() error {
	o.oneWay = true
	return o.End(identity.ID{})
}

// End does what had to wait for a completed round. peer is zero for a mailbox.
func (o Round) End(peer identity.ID) error {
	r := o.r
	if err := errors.Join(o.note(peer), r.tend(), r.depart(), r.scrub()); err != nil {
		return err
	}
	due, err := r.snapshots(func(c *circle) bool {
		return c.id() == o.space && r.member(c) && (!c.Synced || c.guest || len(c.roster.Overdue(r.Device(), r.now())) > 0)
	})
	if len(due) == 0 {
		return err
	}
	guest := false
	err = r.write(func(w change) error {
		c := w.byID(o.space)
		if !w.member(c) {
			return nil
		}
		if !c.Synced && w.inherited(c) {
			c.Sealed = 0 // what the others wrote and nobody brought is now ours to seal
		}
		if c.Synced, guest = true, c.guest; guest {
			return w.showOffered(c)
		}
		return w.edit(c, (*roster.Editor).CloseExpired)
	})
	if err != nil || !guest {
		return err
	}
	if err := r.store.ShowBound(); err != nil { // another process may have begun that
		return err
	}
	return r.write(func(w change) error { return w.fetched(o) })
}

func (o Round) note(peer identity.ID) error {
	r := o.r
	return r.read(func() error {
		c := r.byID(o.space)
		if !r.member(c) {
			return nil
		}
		me, _ := c.roster.SeatOf(r.Device())
		them, member := c.roster.SeatOf(peer)
		if mailbox := peer == (identity.ID{}); mailbox || member {
			last := r.rounds[o.space]
			if last.ended = r.now(); !o.oneWay && (mailbox || them.Person != me.Person) {
				last.outside, last.delivered = last.ended, o.signed
			}
			r.rounds[o.space] = last
		}
		return nil
	})
}
