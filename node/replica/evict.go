package replica

import (
	"errors"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// evict removes the user's lost devices from the teams in which the device that
// unpaired them could not. It waits for a round of the team, because a removal
// keeps only what this device holds. synced has just had one.
func (r *Replica) evict(synced entry.SpaceID) error {
	type eviction struct {
		team  *circle
		seat  roster.Seat
		since time.Time
	}
	due := func(from settingSource) (all []eviction, err error) {
		lost, err := lostDevices(from)
		personal := r.current(store.Personal)
		for _, c := range r.circles {
			if len(lost) == 0 || personal == nil || c == personal || !r.writable(c) || r.now().Sub(r.synced[c.id()]).Abs() > time.Minute {
				continue
			}
			me, _ := c.roster.SeatOf(r.Device())
			for _, s := range c.devices() {
				// Any device can write the setting, so the roster must agree.
				if since, ok := lost[s.Card.ID]; ok && s.Person == me.Person && me.Outranks(s) && personal.shed(s.Card.ID) {
					all = append(all, eviction{c, s, since})
				}
			}
		}
		return all, err
	}
	var evictions []eviction
	err := r.read(func() (err error) {
		r.synced[synced] = r.now()
		evictions, err = due(r.store)
		return err
	})
	if len(evictions) == 0 {
		return err
	}
	err = r.write(func(w change) error {
		evictions, err := due(w.tx)
		for _, e := range evictions {
			// One removal can void the admission of the next.
			if err == nil && e.team.roster.Access(e.seat.Card.ID) == roster.Member {
				err = w.unseat(e.team, []roster.Seat{e.seat}, e.since)
			}
		}
		return err
	})
	return errors.Join(err, r.settle())
}

// shed reports whether c's roster, or the reason for its founding, puts a device out.
func (c *circle) shed(device identity.ID) bool {
	if access := c.roster.Access(device); access != roster.Stranger {
		return access == roster.Former
	}
	s := c.founding().Replaces
	return s != nil && slices.Contains(s.Shed, device)
}
