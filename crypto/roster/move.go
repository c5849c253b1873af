package roster

import (
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

// A Succession says which space a new one replaces, and why.
type Succession struct {
	Space entry.SpaceID `json:"space"`
	Shed  []identity.ID `json:"shed"`
	Since time.Time     `json:"since"`          // what came from them later is void
	Undo  bool          `json:"undo,omitempty"` // Since was chosen, to undo what they had done
}

// Move tells the members that another space has taken the place of this one,
// and why, unless that is nil. It counts only from an admin.
func (e *Editor) Move(to entry.SpaceID, why *Succession) error {
	r := record{kind: kindMove, target: ID(to)}
	if why != nil {
		// With the founding epoch: a new one would be granted to the devices that are shed.
		if err := r.attach(Note{Replaces: why}, e.Keys[e.valid[0].epochs[0]]); err != nil {
			return err
		}
	}
	_, err := e.write(r)
	return err
}

// Moves returns the spaces that admins have moved to, the most senior's first.
func (r *Roster) Moves() (to []entry.SpaceID) {
	for _, n := range r.valid {
		if n.kind == kindMove {
			to = append(to, entry.SpaceID(n.target))
		}
	}
	return to
}

// Shed returns the members that moves have left behind, with those whom they have let in
// since, each with the time after which its work is void.
func (r *Roster) Shed(keys Keys) map[identity.ID]time.Time {
	shed := map[identity.ID]time.Time{}
	for _, n := range r.valid {
		if n.kind != kindMove {
			continue
		}
		why := r.Note(n.id, keys).Replaces
		if why == nil {
			continue
		}
		known := r.ancestors(n)
		without := r.Overrule(*why, func(id ID) bool { return known[id] })
		for _, s := range r.seats {
			if !s.Removed && !s.Ticket && without.Access(s.Card.ID) != Member {
				shed[s.Card.ID] = why.Since
			}
		}
	}
	return shed
}

// Overrule returns the roster as it would be if someone senior to all had
// removed the shed devices, and kept those of their records and entries that keep
// accepts. No peer would agree, so it is only good for deciding what to take
// along to a new space.
func (r *Roster) Overrule(why Succession, keep func(ID) bool) *Roster {
	next := &Roster{space: r.space, known: r.known, undoing: why.Undo}
	next.verdict = next.try(func(s *seat) {
		if slices.Contains(why.Shed, s.Card.ID) {
			before := s.keeps
			s.Removed, s.keeps = true, func(id ID) bool { return before(id) && keep(id) }
		}
	})
	return next
}
