package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// No junior can remove a senior, so a senior that was unpaired stays a member: of a space that
// is founded anew until this device has followed, and of a team until someone removes it. What
// it writes meanwhile is set aside here, although the roster accepts it.

// localHeeded + a roster's number holds the stance that heed last acted on, in JSON.
const localHeeded = "heeded/"

// A stance is what puts a circle's entries elsewhere than its roster alone would.
type stance struct {
	Leaving    bool                  `json:"leaving"`
	Distrusted map[identity.ID]int64 `json:"distrusted"` // since when, in Unix milliseconds
}

// accepts reports whether an entry counts on this device.
func (c *circle) accepts(e store.Entry) bool {
	return c.roster.Accepts(e.Signer, e.Epoch, e.ID, e.Tombstone) && !late(e.Received, c.distrusted[e.Signer])
}

// weigh works out what the personal space means for each circle: whether the user is leaving it,
// and which of its members they have unpaired.
func (r *Replica) weigh(from store.View) error {
	for _, c := range r.circles {
		c.leaving, c.distrusted = false, nil
		if !r.member(c) {
			continue
		}
		if c.distrusted = maps.Clone(c.shed); r.leftBehind(c) {
			clear(c.distrusted)
		}
		if c.Space == store.Personal {
			continue
		}
		me, _ := c.roster.SeatOf(r.Device())
		state, err := from.Setting(store.Personal, teamKey(c))
		c.leaving = r.hasLeft(c, me) || state == leftState(me)
		if err := errors.Join(err, r.distrustUnpaired(from, c, me)); err != nil {
			return err
		}
	}
	return nil
}

// leftBehind reports whether a move of c sheds this device. It then distrusts nobody on c's word,
// and so keeps what it has, as one that is removed does.
func (r *Replica) leftBehind(c *circle) bool {
	_, shed := c.shed[r.Device()]
	return shed
}

// distrustUnpaired adds the user's devices that were unpaired, and are still in a team, to those that it distrusts.
func (r *Replica) distrustUnpaired(from store.View, team *circle, me roster.Seat) error {
	personal := r.current(store.Personal)
	if personal == nil || r.leftBehind(personal) {
		return nil
	}
	for _, s := range team.roster.SeatsOf(me.Person) {
		if !holdsDevice(s) || s.Card.ID == r.Device() {
			continue
		}
		since, err := personal.unpairedSince(from, s.Card.ID)
		if err != nil {
			return err
		} else if !since.IsZero() {
			team.distrusted[s.Card.ID] = since
		}
	}
	return nil
}

// vouches reports whether a peer is another device of the user's, and not distrusted itself.
func (r *Replica) vouches(c *circle, peer *identity.ID) bool {
	if peer == nil {
		return false
	}
	me, _ := c.roster.SeatOf(r.Device())
	them, _ := c.roster.SeatOf(*peer)
	return them.Person == me.Person && c.distrusted[*peer].IsZero()
}

// heed acts on what [Replica.weigh] has found, where that has changed.
func (w change) heed() error {
	if err := w.weigh(w.tx.View); err != nil {
		return err
	}
	for _, c := range w.circles {
		if w.member(c) {
			if err := w.takeStance(c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w change) takeStance(c *circle) error {
	now := stance{c.leaving, map[identity.ID]int64{}}
	for device, since := range c.distrusted {
		now.Distrusted[device] = since.UnixMilli()
	}
	var before stance
	key := fmt.Sprint(localHeeded, c.Num)
	text, err := w.tx.Local(key)
	_ = json.Unmarshal([]byte(text), &before) // it is empty until there has been something to heed
	if err != nil || before.Leaving == now.Leaving && maps.Equal(before.Distrusted, now.Distrusted) {
		return err
	}
	if before.Leaving && !now.Leaving { // the device that chose to leave has been undone
		if err := w.dropForgets(c); err != nil {
			return err
		}
	}
	encoded, _ := json.Marshal(now) // plain data always marshals
	return errors.Join(w.tx.SetLocal(key, string(encoded)), w.rearrange(c, batchSize))
}
