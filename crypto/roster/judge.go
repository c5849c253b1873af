package roster

import (
	"maps"
	"slices"
	"time"

	"engrim/crypto/identity"
)

// A Seat is one admission of one device. A device that is admitted again after
// a removal gets a new seat.
type Seat struct {
	ID      ID // of the record that gave it
	Card    identity.Card
	Person  ID  // of the founding record or the invitation
	Sponsor ID  // the seat that gave it; zero for the founder's
	Rank    int // 0 is the most senior
	Admin   bool

	// A Ticket's seat is held by an invitation. All it can do is admit the
	// invited person's first device, which removes the ticket.
	Ticket  bool
	Expires time.Time
	// Can is set if the ticket is a token, which admits nobody. Card then has the token's keys.
	Can Right

	Removed bool
	// Confirmed means that a senior removed the seat. Until then, the holder of
	// a seat that removed itself could still withdraw what it had kept.
	Confirmed bool
	Remover   ID // the seat of that senior
	// Ousted means that its removal has lapsed, and waits for a senior to sign it again.
	Ousted bool
}

// Outranks reports whether s may remove other.
func (s Seat) Outranks(other Seat) bool {
	return s.Rank < other.Rank && (s.Admin || s.Person == other.Person)
}

type seat struct {
	Seat
	node     node
	removals []node        // those in force
	keeps    func(ID) bool // whether a record or entry that it signed is valid
	oustedBy *node         // the lapsed removal of this seat or of a sponsor
	bars     []node        // the records that list epochs from before it
}

// reasons returns the records that put the seat out.
func (s *seat) reasons() []node {
	if s.Ousted {
		return []node{*s.oustedBy}
	}
	return s.removals
}

// A verdict is what follows from a set of records.
type verdict struct {
	seats    []*seat // by rank
	byID     map[ID]*seat
	byDevice map[identity.ID][]*seat // by rank, without tickets
	tokens   map[identity.ID]*seat
	valid    []node      // by their signer's rank, then parents first
	lapsed   []node      // the removals that oust a seat
	shared   map[ID]bool // the valid and lapsed records, and their ancestors

	quits      map[ID][]Quit          // by person
	admissions map[identity.ID][]node // of each device, valid or not, oldest first
}

// A trial goes through the seats from the most senior down. Whatever gives,
// promotes or removes a seat must come from a senior one, so all that bears on a
// seat is decided by the time its turn comes, and nothing is ever revisited.
type trial struct {
	*Roster
	verdict  verdict
	signed   map[ID][]node // records by seat
	queue    []*seat       // given, and not yet judged
	admins   map[ID]node   // by person: the earliest record that made them one
	removals map[ID][]node // by target, the most senior signer's first
}

// judge decides who belongs, and which records replicate.
func (r *Roster) judge() verdict {
	v := r.try(nil)
	r.oust(&v)
	v.shared = r.lineage(v.counted())
	v.quits = map[ID][]Quit{}
	for id := range v.shared {
		if n, s := r.known[id], v.byID[r.known[id].seat]; n.kind == kindRemove && n.target == n.seat && s != nil {
			v.quits[s.Person] = append(v.quits[s.Person], Quit{n.signer, Intent(n.expires)})
		}
	}
	return v
}

// counted returns the records that have an effect.
func (v *verdict) counted() []node { return slices.Concat(v.valid, v.lapsed) }

// try finds the seats and the valid records. If overrule is not nil, it has the last word on each seat.
func (r *Roster) try(overrule func(*seat)) verdict {
	founding, ok := r.known[ID(r.space)]
	if !ok {
		return verdict{}
	}
	t := trial{Roster: r, signed: map[ID][]node{}, removals: map[ID][]node{}, admins: map[ID]node{founding.id: founding}}
	v := &t.verdict
	v.byID, v.byDevice, v.valid = map[ID]*seat{}, map[identity.ID][]*seat{}, []node{founding}
	v.admissions, v.tokens = map[identity.ID][]node{}, map[identity.ID]*seat{}
	for _, n := range slices.SortedFunc(maps.Values(r.known), node.compare) {
		t.signed[n.seat] = append(t.signed[n.seat], n)
		if n.seatsDevice() {
			v.admissions[n.card.ID] = append(v.admissions[n.card.ID], n)
		}
	}
	for t.give(founding, founding.id); len(t.queue) > 0; {
		s := slices.MinFunc(t.queue, t.compareRank)
		t.queue = slices.DeleteFunc(t.queue, func(q *seat) bool { return q == s })
		_, s.Admin = t.admins[s.Person]
		s.Rank = len(v.seats)
		v.seats, v.byID[s.ID] = append(v.seats, s), s
		if !s.Ticket {
			v.byDevice[s.Card.ID] = append(v.byDevice[s.Card.ID], s)
		} else if s.Can != 0 && v.tokens[s.Card.ID] == nil && v.admissions[s.Card.ID] == nil {
			v.tokens[s.Card.ID] = s
		}
		t.findRemovals(s)
		if overrule != nil {
			overrule(s)
		}
		for _, n := range t.signed[s.ID] {
			if s.keeps(n.id) && t.enact(s, n) || slices.Contains(s.removals, n) {
				v.valid = append(v.valid, n)
			}
		}
	}
	return *v
}

// compareRank puts admins before other people, people in the order in which
// they got that role, and a person's devices in the order of their admission.
func (t *trial) compareRank(a, b *seat) int {
	if a.Person == b.Person {
		return a.node.compare(b.node)
	}
	adminA, okA := t.admins[a.Person]
	adminB, okB := t.admins[b.Person]
	switch {
	case okA && okB:
		return adminA.compare(adminB)
	case okA:
		return -1
	case okB:
		return 1
	}
	return t.known[a.Person].compare(t.known[b.Person])
}

func (t *trial) give(n node, person ID) {
	s := &seat{node: n, Seat: Seat{ID: n.id, Card: n.card, Person: person, Sponsor: n.seat}}
	if n.kind == kindInvite {
		s.Ticket, s.Expires = true, time.Unix(int64(min(n.expires, never)), 0)
		s.Card.ID, s.Can = n.holder()
	}
	if sponsor := t.verdict.byID[n.seat]; sponsor != nil {
		if s.bars = sponsor.bars; len(n.ids) > 0 {
			s.bars = append(slices.Clip(s.bars), n)
		}
	}
	t.queue = append(t.queue, s)
}

// findRemovals finds the removals in force for s: those of the most senior seat that
// removed it, or else its own. What stays valid is what all of them keep.
func (t *trial) findRemovals(s *seat) {
	for _, n := range t.removals[s.ID] {
		if t.verdict.byID[n.seat].Outranks(s.Seat) && (!s.Confirmed || n.seat == s.removals[0].seat) {
			s.Confirmed, s.Remover, s.removals = true, n.seat, append(s.removals, n)
		}
	}
	if !s.Confirmed {
		for _, n := range t.signed[s.ID] {
			if s.Ticket && n.joins() || !s.Ticket && n.kind == kindRemove && n.target == s.ID {
				s.removals = append(s.removals, n)
			}
		}
	}
	s.Removed = len(s.removals) > 0
	roster := t.Roster
	s.keeps = func(id ID) bool {
		return !slices.ContainsFunc(s.removals, func(n node) bool { return !roster.keptBy(n, id) })
	}
}

func (r *Roster) keptBy(removal node, id ID) bool {
	if removal.joins() {
		// Using a ticket keeps that use alone, so two uses cancel each other.
		return id == removal.id
	}
	return removal.names(id) || slices.ContainsFunc(removal.lists, func(list ID) bool { return r.known[list].names(id) })
}

// enact applies a record of s, and reports whether s had the right to write it.
func (t *trial) enact(s *seat, n node) bool {
	if s.Ticket != n.joins() {
		return false
	}
	// An admin cannot date a record before its own promotion, and thereby make
	// someone senior to itself.
	asAdmin := s.Admin && n.height > t.admins[s.Person].height
	switch n.kind {
	case kindAdmit:
		t.give(n, s.Person)
	case kindInvite:
		if asAdmin {
			t.give(n, n.id)
		}
		return asAdmin
	case kindPromote:
		if !asAdmin || !slices.Contains(n.parents, n.target) {
			return false
		}
		if earlier, ok := t.admins[n.target]; !ok || n.compare(earlier) < 0 {
			t.admins[n.target] = n
		}
	case kindList:
		s.Card.Edition = max(s.Card.Edition, n.expires)
	case kindMove:
		return s.Admin
	case kindRemove:
		t.removals[n.target] = append(t.removals[n.target], n)
	}
	return true
}
