package roster

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"engrim/crypto/identity"
)

// A token is seated by an invitation that never expires and that nobody can use: the signing key of its card is
// a hash, and the token's own stands in the target. So whoever holds it can sign no roster record, and every
// release grants it the keys and changes them when it is withdrawn, as for any open ticket.

// A Right is what a token can do.
type Right byte

// The rights.
const (
	Read Right = iota + 1
	Propose
)

var rightNames = [...]string{Read: "read", Propose: "propose"}

func (can Right) String() string { return rightNames[can] }

// MarshalText returns the right's name.
func (can Right) MarshalText() ([]byte, error) { return []byte(can.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (can *Right) UnmarshalText(text []byte) error {
	i := slices.Index(rightNames[:], string(text))
	if i < int(Read) {
		return fmt.Errorf("a token can %s or %s, not %q", Read, Propose, text)
	}
	*can = Right(i)
	return nil
}

func tokenCard(token identity.ID, can Right) identity.ID {
	return sha256.Sum256(slices.Concat([]byte("engrim token\x00"), []byte{byte(can)}, token[:]))
}

// holder returns the key of whoever holds the record's seat, and for a token what it can do.
func (r *record) holder() (identity.ID, Right) {
	if r.kind == kindInvite && r.target != (ID{}) {
		for can := Read; can <= Propose; can++ {
			if r.card.ID == tokenCard(r.target, can) {
				return r.target, can
			}
		}
	}
	return r.card.ID, 0
}

// Token seats a token under the name that note gives a person, and returns its keys.
func (e *Editor) Token(note Note, can Right) (*identity.Device, error) {
	if me, _ := e.SeatOf(e.device.ID()); !me.Admin {
		return nil, ErrNotAdmin
	}
	holder, err := identity.Generate()
	if err != nil {
		return nil, err
	}
	card := holder.Card()
	card.ID = tokenCard(holder.ID(), can)
	_, err = e.seat(record{kind: kindInvite, card: card, target: holder.ID(), expires: never}, note)
	return holder, err
}

// TokenOf returns the seat of the token with this key, withdrawn or not.
func (r *Roster) TokenOf(holder identity.ID) (_ Seat, ok bool) {
	if s := r.tokens[holder]; s != nil {
		return s.Seat, true
	}
	return Seat{}, false
}

// EverAdmitted reports whether a key was ever admitted as a device, validly or not. No token is.
func (r *Roster) EverAdmitted(key identity.ID) bool { return len(r.admissions[key]) > 0 }

// lastWords returns the records that show a token why it no longer works.
func (r *Roster) lastWords(token *seat) []ID {
	reasons := append([]node{token.node}, token.reasons()...)
	for _, n := range r.valid {
		if n.kind == kindMove {
			reasons = append(reasons, n)
		}
	}
	return sortedIDs(r.lineage(reasons))
}

// keyTokens sees to it that a token which proposes has a safe key to seal with, since it can mint none.
func (e *Editor) keyTokens() (err error) {
	if slices.ContainsFunc(e.seats, func(s *seat) bool { return s.Can == Propose && !s.Removed }) {
		_, err = e.Rotate()
	}
	return err
}

// Unannounced reports whether a device is a member whose program the roster takes for an older one.
func (r *Roster) Unannounced(device identity.ID) bool {
	me, ok := r.SeatOf(device)
	return ok && me.Card.Edition < identity.Edition
}

func (e *Editor) announce() (err error) {
	if e.Unannounced(e.device.ID()) {
		_, err = e.write(record{kind: kindList, expires: identity.Edition})
	}
	return err
}
