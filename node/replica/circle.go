package replica

import (
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
	"engrim/sync/reconcile"
)

// A circle is one roster with what follows from it for this device. The values
// of roster, keys and live are immutable, so a copy of a circle is a snapshot.
type circle struct {
	store.Roster
	roster  *roster.Roster
	keys    roster.Keys
	people  map[roster.ID]string      // names by person, as far as the keys open them
	shed    map[identity.ID]time.Time // by the roster's moves
	members []Member                  // the most senior first
	records reconcile.Set             // the roster's replicated records

	guest bool // it is held by a token, whose key is in Guide

	// These follow from the personal space too; see weigh.
	leaving    bool
	distrusted map[identity.ID]time.Time

	live           *reconcile.Set // nil until it is needed
	added, dropped []entry.ID     // changes to live that are not committed yet
}

func (c *circle) id() entry.SpaceID { return entry.SpaceID(c.ID) }

func (c *circle) founding() roster.Note { return c.roster.Note(c.ID, c.keys) }

func (c *circle) tagKey() entry.TagKey {
	key, _ := c.roster.TagKey(c.keys) // a circle becomes current only once it has one
	return key
}

// use makes next the circle's roster.
func (c *circle) use(next *roster.Roster, device *identity.Device) {
	c.roster, c.keys = next, next.Keys(device, c.keys)
	people := map[roster.ID]string{}
	for _, s := range next.Seats() {
		if s.ID != s.Person {
			continue
		}
		if people[s.ID] = c.people[s.ID]; people[s.ID] == "" {
			people[s.ID] = printable(next.Note(s.ID, c.keys).Person)
		}
	}
	c.people, c.shed, c.records, c.members = people, next.Shed(c.keys), reconcile.NewSet(next.IDs()), nil
	for _, s := range c.devices() {
		c.members = append(c.members, Member{Device: s.Card.ID, Name: c.nameOf(s), Person: c.people[s.Person], Me: s.Card.ID == device.ID()})
	}
}

func (c *circle) save(tx *store.Tx, before store.Roster) error {
	if len(c.added)+len(c.dropped) > 0 {
		c.Revision++
		if c.live != nil {
			live := c.live.With(c.added...).Without(c.dropped...)
			c.live = &live
		}
		c.added, c.dropped = nil, nil
	}
	if c.Roster == before {
		return nil
	}
	return tx.SaveRoster(&c.Roster)
}

// seatsHeld returns the ids of the seats that a device holds now.
func (c *circle) seatsHeld(device identity.ID) (ids []roster.ID) {
	for _, s := range c.roster.Seats() {
		if s.Card.ID == device && !s.Removed {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// devices returns the seats that devices hold now, the most senior first.
func (c *circle) devices() (seats []roster.Seat) {
	seen := map[identity.ID]bool{}
	for _, s := range c.roster.Seats() {
		if holdsDevice(s) && !seen[s.Card.ID] {
			seen[s.Card.ID], seats = true, append(seats, s)
		}
	}
	return seats
}
