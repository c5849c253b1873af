package roster

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

// Keys are the epoch keys that a device holds.
type Keys map[entry.Epoch]*entry.Key

// Keys opens what was granted to d, or to a ticket or token if d is one. It starts from
// held, which may be nil and is left unchanged. A key is named by its own hash,
// so a grant can withhold a key but cannot substitute one.
func (r *Roster) Keys(d *identity.Device, held Keys) Keys {
	keys := Keys{}
	maps.Copy(keys, held)
	lacks := func(e entry.Epoch) bool { return keys[e] == nil }
	mine := func(seat ID) bool {
		n, ok := r.known[seat]
		if !ok {
			return false
		}
		holder, _ := n.holder()
		return holder == d.ID()
	}
	// Void grants are read too: members may have sealed with such a key before
	// they heard that its minter was removed.
	for _, n := range r.known {
		if !slices.ContainsFunc(n.epochs, lacks) {
			continue
		}
		place := slices.IndexFunc(n.grantees(), mine)
		if place < 0 {
			continue
		}
		secrets, _ := d.Decrypt(n.box, place) // a box that does not open grants nothing
		for secret := range strings.FieldsSeq(string(secrets)) {
			if key, err := entry.ParseKey(secret); err == nil && slices.Contains(n.epochs, key.Epoch()) {
				keys[key.Epoch()] = key
			}
		}
	}
	return keys
}

// grantees returns the seats that the record's box is for.
func (r *record) grantees() []ID {
	switch r.kind {
	case kindFound:
		return []ID{r.id}
	case kindMint, kindGrant:
		return r.ids
	}
	return nil
}

// TagKey returns the space's tag key, if keys holds the founding epoch.
func (r *Roster) TagKey(keys Keys) (_ entry.TagKey, ok bool) {
	if len(r.valid) == 0 || keys[r.valid[0].epochs[0]] == nil {
		return entry.TagKey{}, false
	}
	return keys[r.valid[0].epochs[0]].TagKey(), true
}

// SealingKey returns a key that no removed device can hold, or nil if a new one
// must be minted. Such a key was minted by a member who knew of every removal
// in force, has been granted to members only, and is not from before device's seat.
func (r *Roster) SealingKey(device identity.ID, keys Keys) *entry.Key {
	me, ok := r.SeatOf(device)
	if r.Access(device) == Guest {
		me = r.tokens[device].Seat
	} else if !ok {
		return nil
	}
	gone := func(seat ID) bool { return r.byID[seat] == nil || r.byID[seat].Removed }
	// A member on 2.0.0 grants an ousted seat every new key, so minting another would never end.
	barred := func(seat ID) bool { return gone(seat) && (r.byID[seat] == nil || !r.byID[seat].Ousted) }
	exposed := map[entry.Epoch]bool{}
	var minted, removals []node
	for _, n := range r.valid {
		if slices.ContainsFunc(n.grantees(), barred) || n.kind == kindMint && (gone(n.seat) || slices.ContainsFunc(n.ids, gone)) {
			for _, e := range n.epochs {
				exposed[e] = true
			}
		}
		if n.kind == kindFound || n.kind == kindMint {
			minted = append(minted, n)
		}
	}
	for _, s := range r.seats {
		removals = append(removals, s.reasons()...)
	}
	// The oldest safe key wins, and an epoch counts where it was first minted:
	// announcing an old key again does not make it new.
	slices.SortFunc(minted, node.compare)
	for _, n := range minted {
		e := n.epochs[0]
		if keys[e] != nil && !exposed[e] && !r.byID[me.ID].refuses(e) {
			knew := r.ancestors(n)
			if !slices.ContainsFunc(removals, func(removal node) bool { return !knew[removal.id] }) {
				return keys[e]
			}
		}
		exposed[e] = true
	}
	return nil
}

// A Note is the part of a seat's record that only members can read.
type Note struct {
	Device string `json:"device,omitempty"`
	Person string `json:"person,omitempty"` // in a founding record or an invitation
	Team   string `json:"team,omitempty"`   // in a team's founding record
	// Replaces is set in the founding record of a space that was founded to
	// shed devices which nobody outranked, and in the move that leads there.
	Replaces *Succession `json:"replaces,omitempty"`
}

// Note returns the note of a seat, or an empty one if keys cannot open it. The
// space's id names the founder's seat, and a person's id their first seat.
func (r *Roster) Note(seat ID, keys Keys) (note Note) {
	n, ok := r.known[seat]
	if !ok || len(n.note) == 0 || keys[n.epochs[0]] == nil {
		return Note{}
	}
	text, err := keys[n.epochs[0]].Decrypt(n.note)
	if err != nil || json.Unmarshal(text, &note) != nil {
		return Note{}
	}
	return note
}

// attach encrypts a note into r, padded to hide the length of the names.
func (r *record) attach(note Note, key *entry.Key) error {
	text, err := json.Marshal(note)
	if err != nil {
		return err
	}
	const block = 128
	r.epochs = []entry.Epoch{key.Epoch()}
	r.note, err = key.Encrypt(append(text, strings.Repeat(" ", block-len(text)%block)...))
	return err
}
