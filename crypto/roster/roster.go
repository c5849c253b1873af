// Package roster says who belongs to a space, and which keys they share.
//
// A roster is a hash graph of signed records, rooted in the founding record,
// whose hash is the space's id. Who belongs is a pure function of the set of
// records: neither the order of arrival nor any clock matters.
//
// A holder with no keys, such as a relay, calls [New], feeds [Roster.Add], and
// asks [Roster.Access] and [Roster.Accepts]. A device calls [Found] or
// [Roster.Edit] to write records, and [Roster.Keys] to read what was granted
// to it. Names appear only in encrypted notes.
package roster

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

// ErrOtherSpace means that a record belongs to another roster.
var ErrOtherSpace = errors.New("the roster record belongs to another space")

// A Roster never changes, so it is safe for concurrent use: adding records
// returns a new one.
type Roster struct {
	space entry.SpaceID
	known map[ID]node // every record that counts, or once did
	verdict

	undoing bool // it comes from Overrule, for a succession that undoes
}

// A node is a record whose ancestors are all known.
type node struct {
	*record
	height int // the length of the longest path to the founding record
}

// compare orders records so that each follows its ancestors.
func (n node) compare(m node) int {
	return cmp.Or(cmp.Compare(n.height, m.height), compareIDs(n.id, m.id))
}

// New returns the empty roster of a space.
func New(space entry.SpaceID) *Roster { return &Roster{space: space} }

// Reload returns r with records that Add once returned. Unlike Add, it also
// keeps those that no longer count.
func (r *Roster) Reload(records [][]byte) (*Roster, error) {
	parsed, err := r.parseNew(records)
	next, _ := r.with(parsed, true)
	return next, err
}

// Add returns the roster with records added, which may come in any order, and
// those among them that the caller should store. A record that lacks an ancestor,
// or whose signer has no say, is left out: if it comes to count, peers offer it
// again. The error describes the first malformed record; the other results are
// good even then.
func (r *Roster) Add(records ...[]byte) (next *Roster, store [][]byte, err error) {
	parsed, err := r.parseNew(records)
	next, store = r.with(parsed, false)
	return next, store, err
}

func (r *Roster) parseNew(records [][]byte) (parsed []*record, err error) {
	for _, b := range records {
		id := sha256.Sum256(b)
		if _, ok := r.known[id]; ok {
			continue
		}
		rec, bad := parse(b)
		switch {
		case bad != nil:
		case rec.kind == kindFound && id != ID(r.space), rec.kind != kindFound && rec.space != r.space:
			bad = ErrOtherSpace
		default:
			parsed = append(parsed, rec)
			continue
		}
		err = cmp.Or(err, fmt.Errorf("record %x: %w", id[:4], bad))
	}
	return parsed, err
}

func (r *Roster) with(records []*record, keepVoid bool) (next *Roster, store [][]byte) {
	if len(records) == 0 {
		return r, nil
	}
	next = &Roster{space: r.space, known: map[ID]node{}}
	maps.Copy(next.known, r.known)
	linked := next.link(records)
	next.verdict = next.judge()
	for _, n := range linked {
		if next.shared[n.id] || keepVoid {
			store = append(store, n.bytes)
		} else {
			delete(next.known, n.id)
			if n.seats() {
				next.admissions[n.card.ID] = slices.DeleteFunc(next.admissions[n.card.ID], func(a node) bool { return a == n })
			}
		}
	}
	return next, store
}

// link makes known each record whose ancestors are, parents first.
func (r *Roster) link(records []*record) (linked []node) {
	var ready []*record
	missing := map[ID]int{}
	blocked := map[ID][]*record{}
	for _, rec := range records {
		if _, twice := missing[rec.id]; twice || r.Record(rec.id) != nil {
			continue
		}
		missing[rec.id] = 0
		for _, id := range rec.needs() {
			if _, ok := r.known[id]; !ok {
				missing[rec.id]++
				blocked[id] = append(blocked[id], rec)
			}
		}
		if missing[rec.id] == 0 {
			ready = append(ready, rec)
		}
	}
	for ; len(ready) > 0; ready = ready[1:] {
		n := node{record: ready[0]}
		if n.kind != kindFound {
			if seat := r.known[n.seat]; !seat.seats() || seat.card.ID != n.signer {
				continue
			}
		}
		for _, id := range n.needs() {
			n.height = max(n.height, r.known[id].height+1)
		}
		r.known[n.id] = n
		linked = append(linked, n)
		for _, child := range blocked[n.id] {
			if missing[child.id]--; missing[child.id] == 0 {
				ready = append(ready, child)
			}
		}
	}
	slices.SortFunc(linked, node.compare)
	return linked
}

// ancestors returns the set of all that the given records descend from.
func (r *Roster) ancestors(of ...node) map[ID]bool {
	seen := map[ID]bool{}
	for stack := slices.Clone(of); len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, id := range n.needs() {
			if !seen[id] {
				seen[id] = true
				stack = append(stack, r.known[id])
			}
		}
	}
	return seen
}

// lineage is ancestors with the given records themselves.
func (r *Roster) lineage(of []node) map[ID]bool {
	ids := r.ancestors(of...)
	for _, n := range of {
		ids[n.id] = true
	}
	return ids
}

// Space returns the id of the space.
func (r *Roster) Space() entry.SpaceID { return r.space }

// IDs returns the replicated set, in ascending order: the records that count,
// the lapsed removals that oust someone, and their ancestors.
func (r *Roster) IDs() []ID { return sortedIDs(r.shared) }

func sortedIDs(set map[ID]bool) []ID { return slices.SortedFunc(maps.Keys(set), compareIDs) }

// Record returns the bytes of a record, or nil.
func (r *Roster) Record(id ID) []byte {
	if n, ok := r.known[id]; ok {
		return n.bytes
	}
	return nil
}

// Records returns the replicated set, parents first.
func (r *Roster) Records() [][]byte {
	var records [][]byte
	for _, n := range slices.SortedFunc(maps.Values(r.known), node.compare) {
		if r.shared[n.id] {
			records = append(records, n.bytes)
		}
	}
	return records
}

// Access is how far a device may sync a space.
type Access int

const (
	// Stranger may do nothing.
	Stranger Access = iota
	// Former may exchange roster records, and no entries. That is how a device
	// announces that it has left, or learns that it was removed.
	Former
	// Guest holds a token. It may fetch everything, and hand in what [Roster.Accepts] takes of it.
	Guest
	// Member may exchange everything.
	Member
)

// Access says how far a device may sync.
func (r *Roster) Access(device identity.ID) Access {
	if _, ok := r.SeatOf(device); ok {
		return Member
	}
	token := r.tokens[device]
	if token != nil && !token.Removed && len(r.Moves()) == 0 {
		return Guest
	}
	if token != nil || len(r.admissions[device]) > 0 {
		return Former
	}
	return Stranger
}

// Farewell returns the records that show a former device why it is out, and
// nothing that came after.
func (r *Roster) Farewell(device identity.ID) []ID {
	seats := r.byDevice[device]
	if token := r.tokens[device]; token != nil {
		return r.lastWords(token)
	} else if len(seats) == 0 {
		seats = r.seats // its admission is void, by the removal of another
	}
	var removals []node
	for _, s := range seats {
		removals = append(removals, s.reasons()...)
	}
	return sortedIDs(r.lineage(removals))
}

// Accepts reports whether an entry belongs in the space: its signer is a member that sealed it as one, or
// the removal of its signer kept it. The same goes for a token that may propose, except that it forgets nothing.
func (r *Roster) Accepts(signer identity.ID, epoch entry.Epoch, id entry.ID, tombstone bool) bool {
	valid := func(s *seat) bool { return s.keeps(id) && !s.refuses(epoch) }
	if token := r.tokens[signer]; token != nil {
		return token.Can == Propose && !tombstone && valid(token)
	}
	return slices.ContainsFunc(r.byDevice[signer], valid)
}

// Seats returns every seat that was validly given, the most senior first.
func (r *Roster) Seats() []Seat {
	seats := make([]Seat, len(r.seats))
	for i, s := range r.seats {
		seats[i] = s.Seat
	}
	return seats
}

// SeatsOf returns the seats of one person, the most senior first.
func (r *Roster) SeatsOf(person ID) (seats []Seat) {
	for _, s := range r.seats {
		if s.Person == person {
			seats = append(seats, s.Seat)
		}
	}
	return seats
}

// SeatOf returns the most senior seat that a device holds now. If it holds
// none, ok is false and the seat is one that it was removed from, or zero.
func (r *Roster) SeatOf(device identity.ID) (_ Seat, ok bool) {
	var former Seat
	for _, s := range r.byDevice[device] {
		if !s.Removed {
			return s.Seat, true
		}
		former = s.Seat
	}
	return former, false
}

// Dismissed reports whether a device is out with nothing left to tell: seniors have removed all its
// seats, and it knows of no lapsed removal.
func (r *Roster) Dismissed(device identity.ID) bool {
	seats := r.byDevice[device]
	return len(seats) > 0 && !r.Ousting() && !slices.ContainsFunc(seats, func(s *seat) bool { return !s.Confirmed })
}

// A Quit is a device's removal of itself.
type Quit struct {
	Device identity.ID
	Intent Intent
}

// Quits returns those of a person's devices, in no order.
func (r *Roster) Quits(person ID) []Quit { return r.quits[person] }

// Removals returns the removals that are in force.
func (r *Roster) Removals() (ids []ID) {
	for _, s := range r.seats {
		for _, n := range s.removals {
			if n.kind == kindRemove {
				ids = append(ids, n.id)
			}
		}
	}
	return ids
}

// Newer reports whether a member wrote records that this version cannot read.
func (r *Roster) Newer() bool {
	return slices.ContainsFunc(r.valid, func(n node) bool { return n.kind == kindUnknown })
}
