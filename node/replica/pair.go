package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

const (
	greetingVersion = 1
	// maxWelcome is how much of a roster rides in a greeting. A larger one comes
	// with the first round instead.
	maxWelcome = 512 << 10
)

// A greeting is what each side of a pairing tells the other, once the code is proved.
type greeting struct {
	Version int             `json:"version"`
	Card    identity.Card   `json:"card"`
	Name    string          `json:"name"`
	Space   entry.SpaceID   `json:"space"` // zero if there is none to offer
	Devices []identity.ID   `json:"devices"`
	Retired []entry.SpaceID `json:"retired"`
	Lost    []identity.ID   `json:"lost"` // the devices that were unpaired

	// In the inviter's answer: whether it has admitted the joiner. If not, the
	// inviter is the one that must change spaces.
	Admitted bool     `json:"admitted"`
	Records  [][]byte `json:"records"`
}

// Found gives the personal space a roster if it has none. Until then the
// device has no spaces and seals nothing.
func (r *Replica) Found() error {
	return r.write(func(w change) (err error) {
		if w.current(store.Personal) == nil {
			_, err = w.found(store.Personal, roster.Note{Device: w.name})
		}
		return err
	})
}

// JoinRequest returns what the joining side of a pairing sends.
func (r *Replica) JoinRequest() (request []byte, err error) {
	err = r.write(func(w change) error {
		g, err := w.greet()
		request, _ = json.Marshal(g) // every field marshals
		return err
	})
	return request, err
}

// Admit answers the request of a peer that has proved the pairing code.
func (r *Replica) Admit(peer identity.ID, request []byte) (welcome []byte, err error) {
	theirs, err := readGreeting(peer, request)
	if err != nil {
		return nil, err
	}
	err = r.write(func(w change) error {
		mine, err := w.greet()
		if err != nil {
			return err
		}
		if mine.yieldsTo(theirs) {
			if theirs.trusts(mine.Lost, peer) {
				return errors.New("each side is still paired with a machine that the other has unpaired; run `engrim unpair` for those first")
			}
			welcome, _ = json.Marshal(mine)
			return w.adopt(theirs)
		}
		c, err := w.admit(theirs)
		if err != nil {
			return err
		}
		mine.Space, mine.Admitted = c.id(), true
		if records := c.roster.Records(); len(slices.Concat(records...)) <= maxWelcome {
			mine.Records = records
		}
		welcome, _ = json.Marshal(mine)
		return nil
	})
	return welcome, err
}

// Adopt takes in the inviter's answer. From then on both are in one space, and
// each brings its records and its other devices.
func (r *Replica) Adopt(peer identity.ID, welcome []byte) error {
	theirs, err := readGreeting(peer, welcome)
	if err != nil {
		return err
	}
	return r.write(func(w change) error {
		if theirs.Admitted {
			return w.adopt(theirs)
		}
		_, err := w.admit(theirs)
		return err
	})
}

func readGreeting(peer identity.ID, b []byte) (g greeting, err error) {
	switch err := json.Unmarshal(b, &g); {
	case g.Version > greetingVersion:
		return g, errors.New("the other machine runs a newer engrim; upgrade this one and pair again")
	case err != nil || g.Card.ID != peer || g.Admitted && g.Space == entry.SpaceID{}:
		return g, errors.New("the other machine sent a malformed pairing message")
	}
	return g, nil
}

func (w change) greet() (greeting, error) {
	g := greeting{Version: greetingVersion, Card: w.device.Card(), Name: w.name}
	for _, c := range w.circles {
		if c.Space == store.Personal && c.Role == store.Retired {
			g.Retired = append(g.Retired, c.id())
		}
	}
	if c := w.current(store.Personal); w.writable(c) {
		g.Space = c.id()
		for _, s := range c.devices() {
			g.Devices = append(g.Devices, s.Card.ID)
		}
	} else if c != nil && len(c.roster.Moves()) > 0 {
		g.Retired = append(g.Retired, c.id())
	}
	lost, err := lostDevices(w.tx.View)
	for device := range lost {
		if !slices.Contains(g.Devices, device) {
			g.Lost = append(g.Lost, device)
		}
	}
	return g, err
}

// trusts reports whether g's space holds one of the lost devices, other than but.
func (g greeting) trusts(lost []identity.ID, but identity.ID) bool {
	return slices.ContainsFunc(g.Devices, func(d identity.ID) bool { return d != but && slices.Contains(lost, d) })
}

// yieldsTo reports whether the inviter must take the joiner's space, against the
// usual direction. So it never matters on which device the code was printed.
func (g greeting) yieldsTo(joiner greeting) bool {
	switch {
	case joiner.Space == entry.SpaceID{}:
		return false
	case g.Space == joiner.Space:
		return slices.Contains(joiner.Lost, g.Card.ID)
	case slices.Contains(g.Retired, joiner.Space):
		return false
	}
	return g.Space == entry.SpaceID{} || slices.Contains(joiner.Retired, g.Space) || g.trusts(joiner.Lost, g.Card.ID)
}

// admit lets a device into the personal space and the user's teams.
func (w change) admit(g greeting) (c *circle, err error) {
	if c = w.current(store.Personal); !w.writable(c) || slices.Contains(g.Retired, c.id()) {
		if c, err = w.found(store.Personal, roster.Note{Device: w.name}); err != nil {
			return nil, err
		}
	}
	if err := w.set(settingLost+g.Card.ID.String(), ""); err != nil {
		return nil, err
	}
	return c, w.seatEverywhere(g.Card, g.Name)
}

// seatEverywhere admits a device of the user's wherever this one can.
func (w change) seatEverywhere(card identity.Card, name string) error {
	for _, c := range w.circles {
		var note roster.Note
		if c.Space == store.Personal {
			note.Device = name
		}
		if w.writable(c) && c.roster.Access(card.ID) != roster.Member {
			if err := w.edit(c, func(e *roster.Editor) error { return e.Admit(card, note) }); err != nil {
				return fmt.Errorf("cannot admit the machine: %w", err)
			}
		}
	}
	return nil
}

// adopt awaits the other side's space, and enters it if the records suffice.
func (w change) adopt(g greeting) error {
	c, err := w.await(g.Space, store.Personal)
	if err != nil {
		return err
	}
	if c.Space != store.Personal || c.Role == store.Retired {
		return errors.New("the other machine offers a memory that this one cannot use; pair again")
	}
	c.Guide, c.MovedFrom, c.Changed = g.Card.ID, [32]byte{}, w.at
	// Until their settings arrive, this keeps their lost devices from being brought along.
	lost, _ := json.Marshal(g.Lost)
	if err := w.tx.SetLocal(localShunned, string(lost)); err != nil {
		return err
	}
	next, records, _ := c.roster.Add(g.Records...) // a round fetches whatever is refused here
	if err := w.absorb(c, next, records); err != nil {
		return err
	}
	return w.enter(c)
}

// Enroll admits a device to every space without pairing, for a machine that has
// been given a copy of this store.
func (r *Replica) Enroll(card identity.Card, name string) error {
	return r.write(func(w change) error { return w.seatEverywhere(card, name) })
}

// Inherit takes over the keys that were granted to former, the device whose backup
// this one was restored from, and returns how many were new. If former changed a
// key after the backup, there may be nobody else left to grant it.
func (r *Replica) Inherit(former *identity.Device) (n int, err error) {
	err = r.writeAndApply(func(w change) error {
		for _, c := range w.circles {
			keys := c.roster.Keys(former, c.keys)
			if !w.member(c) || len(keys) == len(c.keys) {
				continue
			}
			n, c.keys = n+len(keys)-len(c.keys), keys
			// This grants them to this device, so former's own key need not be kept.
			if err := w.edit(c, (*roster.Editor).Tend); err != nil {
				return err
			}
		}
		return nil
	})
	return n, err
}
