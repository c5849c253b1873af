package replica

import (
	"cmp"
	"errors"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
)

// followTeams keeps this device in the teams that the user is in, and the
// user's seats there in step with their devices.
func (w change) followTeams() error {
	teams, err := w.tx.Settings(store.Personal, settingTeam)
	if err != nil {
		return err
	}
	for key, state := range teams {
		var id entry.SpaceID
		if id.UnmarshalText([]byte(key)) == nil && state == inTeam {
			if _, err := w.await(id, 0); err != nil {
				return err
			}
		}
	}
	for _, c := range slices.Clone(w.circles) {
		switch {
		case c.Space == 0 && c.Ticket == "" && teams[c.id().String()] != inTeam:
			err = w.drop(c)
		case c.Space != store.Personal && w.writable(c):
			err = w.mirrorDevices(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mirrorDevices admits the user's new devices to a team.
func (w change) mirrorDevices(c *circle) error {
	personal := w.current(store.Personal)
	if !w.writable(personal) {
		return nil
	}
	lost, err := lostDevices(w.tx.View)
	if err != nil {
		return err
	}
	me, _ := c.roster.SeatOf(w.Device())
	return w.edit(c, func(e *roster.Editor) error {
		for _, s := range personal.devices() {
			// A device that was removed here comes back only by pairing, or when
			// the user has joined anew.
			if _, isLost := lost[s.Card.ID]; !isLost && e.Access(s.Card.ID) != roster.Member && !e.Admitted(s.Card.ID, me.Person) {
				if err := e.Admit(s.Card, roster.Note{}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// enterTeam gives a team that has admitted this device a local space: a new one,
// or that of the team which it replaces.
func (w change) enterTeam(c *circle) (err error) {
	founding := c.founding()
	me, _ := c.roster.SeatOf(w.Device())
	if old := w.predecessor(c); old != nil {
		c.Space = old.Space
		err = w.inherit(old, c)
	} else {
		var name string
		if name, err = w.freeName(cmp.Or(printable(founding.Team), "team")); err == nil {
			c.Space, err = w.tx.AddSpace(name, c.nameOf(me))
		}
	}
	if err != nil {
		return err
	}
	if err := w.install(c); err != nil {
		return err
	}
	return w.bind()
}

// predecessor returns the team that c replaces. All of its records will be
// sealed into c, so c's word is not enough: one of its admins must have founded c.
func (w change) predecessor(c *circle) *circle {
	s := c.founding().Replaces
	if s == nil {
		return nil
	}
	old := w.byID(s.Space)
	if old == nil || old.Role != store.Current || old.Space == store.Personal {
		return nil
	}
	if founder, ok := old.roster.SeatOf(c.roster.Seats()[0].Card.ID); !ok || !founder.Admin {
		return nil
	}
	return old
}

// inherit moves the user's settings from a team to the one that replaces it.
func (w change) inherit(old, c *circle) error {
	shares, err := w.tx.Settings(store.Personal, shareKey(old, ""))
	for project, mode := range shares {
		err = errors.Join(err, w.set(shareKey(c, project), mode))
	}
	return errors.Join(err, w.set(teamKey(old), ""), w.set(teamKey(c), inTeam))
}

// Settings of the personal space, through which the user's devices act as one.
const (
	settings        = "spaces/"
	settingTeam     = settings + "team/"     // + space id: inTeam, or leftTeam + the person's id
	settingShare    = settings + "share/"    // + space id + "/" + project: shareWrite, shareRead or shareOff
	settingLost     = settings + "lost/"     // + device id: the time after which its work is void, or the zero time
	settingUnpaired = settings + "unpaired/" // + device id: when it was unpaired

	inTeam     = "in"
	leftTeam   = "left "
	shareWrite = "write"
	shareRead  = "read"
	shareOff   = "off" // as shareRead, but by the user's word, so that joining no team undoes it
)

func teamKey(c *circle) string { return settingTeam + c.id().String() }

func (w change) set(key, value string) error { return w.tx.Set(store.Personal, key, value, w.now()) }
