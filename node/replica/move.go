package replica

import (
	"encoding/json"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// localShunned holds the devices that the other side of the last pairing had unpaired.
const localShunned = "pairing/shunned"

func (w change) enterPersonal(c *circle) error {
	old := w.current(store.Personal)
	if c.MovedFrom != [32]byte{} {
		if old == nil || old.ID != c.MovedFrom || !slices.Contains(old.roster.Moves(), c.id()) {
			return nil
		}
	} else if s := c.founding().Replaces; w.writable(old) && (s == nil || s.Space != old.id()) {
		if err := w.bringAlong(old, c); err != nil {
			return err
		}
	}
	return w.install(c)
}

// bringAlong admits the devices of the old space to the new one, and leaves them
// word to follow.
func (w change) bringAlong(old, c *circle) error {
	text, err := w.tx.Local(localShunned)
	if err != nil {
		return err
	}
	var shunned []identity.ID
	_ = json.Unmarshal([]byte(text), &shunned) // written by adopt
	others := old.devices()
	if len(others) == 1 {
		return nil
	}
	err = w.edit(c, func(e *roster.Editor) error {
		for _, s := range others {
			if e.Access(s.Card.ID) == roster.Stranger && !slices.Contains(shunned, s.Card.ID) {
				if err := e.Admit(s.Card, roster.Note{Device: old.roster.Note(s.ID, old.keys).Device}); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return w.edit(old, func(e *roster.Editor) error { return e.Move(c.id(), nil) })
}

// followMove awaits the space that the user's other devices have moved to.
func (w change) followMove() error {
	old := w.current(store.Personal)
	var moves []entry.SpaceID
	if w.member(old) {
		moves = old.roster.Moves()
	}
	for _, c := range slices.Clone(w.circles) {
		if c.Role == store.Awaited && c.MovedFrom != [32]byte{} && !slices.Contains(moves, c.id()) {
			if err := w.drop(c); err != nil {
				return err
			}
		}
	}
	if len(moves) == 0 || w.byID(moves[0]) != nil {
		return nil
	}
	c, err := w.await(moves[0], store.Personal)
	if err == nil {
		c.MovedFrom = old.ID
	}
	return err
}
