package replica

import (
	"errors"
	"slices"

	"engrim/crypto/roster"
	"engrim/store"
)

// A device that is let in again brings what it wrote in between, by sealing it anew. It does
// not bring its forgets, which are a current member's to make, nor what its removal undid.

// disowns reports whether an entry that is set aside is one of those.
func (w change) disowns(c *circle, e store.Entry) bool {
	return e.Signer == w.Device() && (e.Tombstone || c.roster.Undone(w.Device()))
}

// returns reports whether this device, which is out of old, joins its former fellows in c.
func (w change) returns(old, c *circle) bool {
	return old.roster.Access(w.Device()) != roster.Member && slices.ContainsFunc(c.devices(), func(s roster.Seat) bool {
		return s.Card.ID != w.Device() && old.roster.Access(s.Card.ID) != roster.Stranger
	})
}

// dropStrays deletes the entries that this device sealed with a key of its own minting while it was out
// and did not know. Its new seat does not refuse that key, which nobody else has heard of.
func (w change) dropStrays(c *circle) error {
	signed, err := w.tx.EntriesSigned(c.Num, w.Device())
	minted := c.roster.Minted()
	for _, e := range signed {
		if err == nil && !minted[e.Epoch] && c.accepts(e) {
			w.move(c, &e, store.SetAside)
			c.Sealed, err = 0, errors.Join(w.tx.UpdateEntry(e), w.tx.DropEntry(e))
		}
	}
	return err
}

// dropForgets takes back the tombstones that were written here and that c has not accepted.
// Their records come back from the entries that are held, or else from the peers.
func (w change) dropForgets(c *circle) error {
	tombstones, err := w.tx.TombstonesAfter(c.Space, 0)
	tags := c.tagKey()
	for _, op := range tombstones {
		if err == nil && op.Device == "" {
			err = w.dropForget(c, op, tags.Tag(op.UID))
		}
	}
	return err
}

func (w change) dropForget(c *circle, op store.StoredOp, tag [16]byte) error {
	kin, err := w.tx.EntriesTagged(c.Num, tag)
	if err != nil || c.dead(kin) {
		return err
	}
	if err := w.tx.Withdraw(c.Space, op.UID, op.ID); err != nil {
		return err
	}
	for _, e := range kin {
		e.Applied = false // the tombstone had erased their ops
		if err := w.tx.UpdateEntry(e); err != nil {
			return err
		}
	}
	return w.arrange(c, tag)
}
