package roster

import (
	"bytes"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"filippo.io/age"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

// These limits keep each record below MaxRecordSize.
const (
	idsPerRecord   = 8192
	seatsPerGrant  = 256
	epochsPerGrant = 1024
)

// Errors of an [Editor] that lacks the right to do something.
var (
	ErrNotMember = errors.New("this machine is not a member")
	ErrNotAdmin  = errors.New("only an admin can do that")
	ErrOutranked = errors.New("a machine can remove only itself or one that it outranks")
)

// An Editor writes records as one device. Its Roster and Keys follow each
// change; the caller stores Written, all or nothing.
type Editor struct {
	*Roster
	Keys    Keys
	Written [][]byte

	device *identity.Device
	now    time.Time
}

// Found starts a space whose first admin is d.
func Found(d *identity.Device, note Note, now time.Time) (*Editor, error) {
	key, err := entry.GenerateKey()
	if err != nil {
		return nil, err
	}
	r := record{kind: kindFound, card: d.Card()}
	recipient, err := r.card.ParseRecipient()
	if err != nil {
		return nil, err
	}
	if r.box, err = entry.Encrypt([]byte(key.Secret()), recipient); err != nil {
		return nil, err
	}
	if err := r.attach(note, key); err != nil {
		return nil, err
	}
	signed, err := r.sign(d)
	if err != nil {
		return nil, err
	}
	e := New(signed.id).Edit(d, Keys{key.Epoch(): key}, now)
	e.add(signed)
	return e, nil
}

// Edit returns an editor for d, which holds keys. The time decides only which
// tickets have expired.
func (r *Roster) Edit(d *identity.Device, keys Keys, now time.Time) *Editor {
	return &Editor{Roster: r, Keys: r.Keys(d, keys), device: d, now: now}
}

func (e *Editor) add(records ...*record) {
	var written [][]byte
	e.Roster, written = e.with(records, false)
	e.Written = append(e.Written, written...)
}

// write signs r as a descendant of every record that counts, and adds it.
func (e *Editor) write(r record) (ID, error) {
	me, ok := e.SeatOf(e.device.ID())
	if !ok {
		return ID{}, ErrNotMember
	}
	if r.seat == (ID{}) {
		r.seat = me.ID
	}
	r.space = e.space
	counted := e.counted()
	covered := e.ancestors(counted...)
	for _, n := range counted {
		if !covered[n.id] {
			covered[n.id], r.parents = true, append(r.parents, n.id)
		}
	}
	signed, err := r.sign(e.device)
	if err != nil {
		return ID{}, err
	}
	e.add(signed)
	return signed.id, nil
}

// Admit seats another device of this device's person, and grants it every key.
func (e *Editor) Admit(card identity.Card, note Note) error {
	_, err := e.seat(record{kind: kindAdmit, card: card}, note)
	return err
}

func (e *Editor) seat(r record, note Note) (ID, error) {
	key, err := e.Rotate()
	if err != nil {
		return ID{}, err
	}
	if err := r.attach(note, key); err != nil {
		return ID{}, err
	}
	r.ids = e.past(r, key)
	id, err := e.write(r)
	if err != nil {
		return ID{}, err
	}
	return id, e.grantMissing()
}

// Promote makes a person an admin, junior to all who already are.
func (e *Editor) Promote(person ID) error {
	if me, _ := e.SeatOf(e.device.ID()); !me.Admin {
		return ErrNotAdmin
	}
	_, err := e.write(record{kind: kindPromote, target: person, parents: []ID{person}})
	return err
}

// Signed returns the valid records of a seat that its removal should keep: all
// but its moves, and the invitations still open, whose secrets it may know.
func (r *Roster) Signed(seat ID) (ids []ID) {
	for _, n := range r.valid {
		if n.seat == seat && n.kind != kindMove && (n.kind != kindInvite || r.byID[n.id].Removed) {
			ids = append(ids, n.id)
		}
	}
	return ids
}

// Remove unseats a junior, or this device itself. Of all that the seat has
// signed or ever will, only the entries and records in keep stay valid. Call
// [Editor.Rotate] after the last removal.
func (e *Editor) Remove(seat ID, keep []ID, intent Intent) (err error) {
	r := record{kind: kindRemove, target: seat, expires: uint64(intent)}
	me, ok := e.SeatOf(e.device.ID())
	switch target := e.byID[seat]; {
	case !ok:
		return ErrNotMember
	case target != nil && me.Outranks(target.Seat):
	case target != nil && target.Card.ID == me.Card.ID:
		r.seat = seat
	default:
		return ErrOutranked
	}
	for ; len(keep) > idsPerRecord; keep = keep[idsPerRecord:] {
		list, err := e.write(record{kind: kindList, seat: r.seat, ids: keep[:idsPerRecord]})
		if err != nil {
			return err
		}
		r.lists = append(r.lists, list)
	}
	r.ids = keep
	_, err = e.write(r)
	return err
}

// Rotate returns the key to seal with, and first mints one if none is safe.
func (e *Editor) Rotate() (*entry.Key, error) {
	if _, ok := e.SeatOf(e.device.ID()); !ok {
		return nil, ErrNotMember
	}
	if key := e.SealingKey(e.device.ID(), e.Keys); key != nil {
		return key, nil
	}
	key, err := entry.GenerateKey()
	if err != nil {
		return nil, err
	}
	e.Keys[key.Epoch()] = key
	return key, e.grant(kindMint, []entry.Epoch{key.Epoch()}, e.entitled())
}

// entitled returns the seats that should hold every key.
func (e *Editor) entitled() (seats []ID) {
	for _, s := range e.seats {
		if !s.Removed && (!s.Ticket || e.now.Before(s.Expires)) {
			seats = append(seats, s.ID)
		}
	}
	return seats
}

func (e *Editor) grant(k kind, epochs []entry.Epoch, seats []ID) error {
	for epochs := range slices.Chunk(epochs, epochsPerGrant) {
		var secrets []string
		for _, epoch := range epochs {
			secrets = append(secrets, e.Keys[epoch].Secret())
		}
		for seats := range slices.Chunk(seats, seatsPerGrant) {
			// In the order of the record's ids, so that a grantee can tell which stanza is its own.
			seats = slices.SortedFunc(slices.Values(seats), compareIDs)
			var to []age.Recipient
			for _, id := range seats {
				to = append(to, e.known[id].recipient)
			}
			box, err := entry.Encrypt([]byte(strings.Join(secrets, "\n")), to...)
			if err != nil {
				return err
			}
			if _, err := e.write(record{kind: k, ids: seats, epochs: epochs, box: box}); err != nil {
				return err
			}
			k = kindGrant
		}
	}
	return nil
}

// grantMissing gives every member the keys that this device holds and they lack.
func (e *Editor) grantMissing() error {
	held := slices.SortedFunc(maps.Keys(e.Keys), func(a, b entry.Epoch) int { return bytes.Compare(a[:], b[:]) })
	place := make(map[entry.Epoch]int, len(held))
	for i, epoch := range held {
		place[epoch] = i
	}
	// A set of places in held for each seat, since there are about as many epochs as people.
	seats := e.entitled()
	granted := make(map[ID]*big.Int, len(seats))
	for _, seat := range seats {
		granted[seat] = new(big.Int)
	}
	for _, n := range e.valid {
		// Nobody but its grantee can tell whether a box is good, so those of
		// removed devices are not relied on.
		if n.kind != kindFound && e.byID[n.seat].Removed {
			continue
		}
		var inBox big.Int
		for _, epoch := range n.epochs {
			if i, ok := place[epoch]; ok {
				inBox.SetBit(&inBox, i, 1)
			}
		}
		for _, seat := range n.grantees() {
			if has := granted[seat]; has != nil {
				has.Or(has, &inBox)
			}
		}
	}
	all := new(big.Int).Lsh(big.NewInt(1), uint(len(held)))
	all.Sub(all, big.NewInt(1))
	common := new(big.Int).Set(all)
	seats = slices.DeleteFunc(seats, func(seat ID) bool {
		common.And(common, granted[seat])
		return granted[seat].Cmp(all) == 0
	})
	return e.grant(kindGrant, slices.DeleteFunc(held, func(epoch entry.Epoch) bool { return common.Bit(place[epoch]) == 1 }), seats)
}

// Tend does what a member owes the space without being asked: it confirms the
// departures of its juniors and the tickets they used, grants the keys that
// others lack, and does what tokens need. It writes nothing when nothing is owed. [Roster.Lapses] are left to
// the caller, who knows the entries.
func (e *Editor) Tend() error {
	for {
		me, ok := e.SeatOf(e.device.ID())
		if !ok {
			return nil
		}
		i := slices.IndexFunc(e.seats, func(s *seat) bool { return s.Removed && !s.Confirmed && !s.Ousted && me.Outranks(s.Seat) })
		if i < 0 {
			if err := errors.Join(e.cite(), e.announce(), e.keyTokens()); err != nil {
				return err
			}
			return e.grantMissing()
		}
		if err := e.Remove(e.seats[i].ID, e.kept(e.seats[i]), Plain); err != nil {
			return err
		}
	}
}

// kept lists what stays valid of a removed seat.
func (r *Roster) kept(s *seat) []ID {
	return slices.DeleteFunc(r.listed(s.removals[0]), func(id ID) bool { return !s.keeps(id) })
}

// listed returns what a removal keeps.
func (r *Roster) listed(removal node) []ID {
	if removal.joins() {
		return []ID{removal.id}
	}
	ids := slices.Clone(removal.ids)
	for _, list := range removal.lists {
		ids = append(ids, r.known[list].ids...)
	}
	return ids
}
