package replica

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
)

// await starts to follow a roster that should soon admit this device. space is
// Personal, or 0 for a team.
func (w change) await(id entry.SpaceID, space store.Space) (*circle, error) {
	if c := w.byID(id); c != nil {
		return c, nil
	} else if w.guest.Space != 0 {
		return nil, ErrGuest
	}
	c := &circle{Roster: store.Roster{ID: id, Space: space, Role: store.Awaited, Changed: w.at}, roster: roster.New(id)}
	w.circles = append(w.circles, c)
	return c, w.tx.SaveRoster(&c.Roster)
}

func (w change) drop(c *circle) error {
	w.circles = slices.DeleteFunc(w.circles, func(other *circle) bool { return other == c })
	return w.tx.DropRoster(c.Num)
}

// found gives a local space a new roster, with this device alone in it. Seal
// then seals every op of the space again.
func (w change) found(space store.Space, note roster.Note) (*circle, error) {
	e, err := roster.Found(w.device, note, w.now())
	if err != nil {
		return nil, err
	}
	c, err := w.await(e.Space(), space)
	if err != nil {
		return nil, err
	}
	if err := w.absorb(c, e.Roster, e.Written); err != nil {
		return nil, err
	}
	c.Synced = true
	return c, w.install(c)
}

// edit changes a roster.
func (w change) edit(c *circle, do func(*roster.Editor) error) error {
	e := c.roster.Edit(w.device, c.keys, w.now())
	if err := do(e); err != nil {
		return err
	}
	c.keys = e.Keys
	return w.absorb(c, e.Roster, e.Written)
}

// absorb stores the records that made next, with those that this device owes in
// return, and puts the entries where the new roster wants them.
func (w change) absorb(c *circle, next *roster.Roster, records [][]byte) error {
	if len(records) == 0 {
		return nil
	}
	received := w.at
	if c.Role == store.Awaited {
		received = 0 // they are older than this device's membership
	}
	if c.Role == store.Current && len(next.Moves()) == 0 {
		e := next.Edit(w.device, c.keys, w.now())
		if err := w.serve(c, e); err != nil {
			return err
		}
		next, records = e.Roster, append(records, e.Written...)
	}
	for _, body := range records {
		if err := w.tx.AddRosterRecord(&c.Roster, store.RosterRecord{Received: received, Body: body}); err != nil {
			return err
		}
	}
	wasIn, held := w.member(c), c.seatsHeld(w.Device())
	c.Changed = w.at
	c.use(next, w.device)
	if err := w.weigh(w.tx.View); err != nil {
		return err
	}
	// A device that is out keeps what it has: its removal may be a thief's doing.
	if !w.member(c) {
		c.Rearranging = false
		return nil
	}
	// The news of a removal can come along with the new seat, or after it.
	if now := c.seatsHeld(w.Device()); !wasIn || slices.ContainsFunc(held, func(id roster.ID) bool { return !slices.Contains(now, id) }) {
		if err := errors.Join(w.dropStrays(c), w.dropForgets(c)); err != nil {
			return err
		}
	}
	return errors.Join(w.tx.RetryEntries(c.Num), w.rearrange(c, batchSize))
}

// enter makes an awaited circle current, once it has admitted this device and
// granted it the keys.
func (w change) enter(c *circle) error {
	_, keyed := c.roster.TagKey(c.keys)
	if c.Role != store.Awaited || !keyed || c.roster.Access(w.Device()) != roster.Member {
		return nil
	}
	if c.Space == store.Personal {
		return w.enterPersonal(c)
	}
	return w.enterTeam(c)
}

// install makes c the current circle of its space, and retires the one before.
func (w change) install(c *circle) error {
	if old := w.current(c.Space); old != nil {
		defer func(actual *roster.Roster) { old.roster = actual }(old.roster)
		if s := c.founding().Replaces; s != nil && s.Space == old.id() {
			verdict, err := w.overruled(old, *s, c.roster.Seats()[0].Card.ID != w.Device())
			if err != nil {
				return err
			}
			old.roster, old.Role, old.Rearranging = verdict, store.Retired, true
		}
		if w.returns(old, c) {
			if err := w.dropForgets(old); err != nil {
				return err
			}
		}
		if old.Rearranging {
			if err := w.rearrange(old, math.MaxInt); err != nil {
				return err
			}
		}
		// Whatever ops remain after this are sealed into the new roster.
		for n := 1; n > 0; {
			var err error
			if n, err = w.applyBatch(old); err != nil {
				return err
			}
		}
		if err := w.tx.RetireEntries(old.Num, w.at); err != nil {
			return err
		}
		old.Role, old.Changed, old.live = store.Retired, w.at, nil
		old.Revision++
	}
	c.Role = store.Current
	return nil
}

// obstacle says why this device must not seal into c, or returns nil.
func (r *Replica) obstacle(c *circle) error {
	name, remedy := "your paired machines", "run `engrim pair` to bring it back"
	if c.Space != store.Personal {
		name, remedy = "the team's members", "ask an admin for a new ticket"
	}
	from := r.byID(c.MovedFrom)
	switch {
	case c.guest:
		return r.guestTrouble(c)
	case !r.member(c):
		return fmt.Errorf("this machine is no longer one of %s, and what it writes stays here; %s", name, remedy)
	case c.leaving:
		return errLeaving
	case len(c.roster.Moves()) > 0:
		return fmt.Errorf("the keys of %s were replaced, and this machine has yet to follow; if a sync does not help, %s", name, remedy)
	case from != nil && !slices.Contains(from.roster.Moves(), c.id()):
		return fmt.Errorf("this machine followed one that has since been unpaired, and has stopped sending; %s", remedy)
	}
	return nil
}

// writable reports whether new ops are sealed into c.
func (r *Replica) writable(c *circle) bool {
	return c != nil && c.Role == store.Current && r.obstacle(c) == nil
}

// tend does the duties that reach across spaces, if anything that bears on them
// has changed: follow a move, and keep the teams in step with the user's devices.
func (r *Replica) tend() error {
	r.tending.Lock()
	defer r.tending.Unlock()
	var now string
	err := r.read(func() error {
		values, err := r.store.Settings(store.Personal, settings)
		if len(values) > 0 {
			now = fmt.Sprint(values)
		}
		for _, c := range r.circles {
			now += fmt.Sprint(c.Num, c.Role, c.LastRecord, ";")
		}
		return err
	})
	if err != nil || now == r.tended {
		return err
	}
	if err := r.write(func(w change) error {
		return errors.Join(w.followMove(), w.followTeams(), w.renewAll(), w.heed(), w.bind())
	}); err != nil {
		return err
	}
	r.tended = now
	return r.applyDue()
}
