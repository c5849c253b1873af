package roster

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"filippo.io/age"
	"golang.org/x/crypto/cryptobyte"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

// MaxRecordSize is the size of the largest record.
const MaxRecordSize = 512 << 10

const (
	version = 1
	purpose = "roster record"
)

// ErrMalformed is wrapped by the error for bytes that are no signed record.
var ErrMalformed = errors.New("malformed roster record")

// An ID is the SHA-256 of a record's bytes, or of an entry's.
type ID = [32]byte

type kind uint8

const (
	kindUnknown kind = iota // from a newer version: passed on, with no effect
	kindFound               // seats card as the first admin, and mints epochs[0] in box
	kindAdmit               // seats card as another device of the signer's person; ids are the epochs from before
	kindInvite              // seats card, a ticket, as a new person until expires; ids likewise. See also token.go
	kindPromote             // makes the person target an admin
	kindRemove              // unseats target; what ids and lists name stays valid; expires holds an Intent
	kindList                // more ids for a removal; expires may hold the edition of its signer
	kindMint                // a new epoch, granted to the seats ids in box
	kindGrant               // older epochs, granted to the seats ids in box
	kindMove                // the space target has taken this one's place
	kindEnd
)

// A record never changes once parsed. Every kind has every field, and leaves
// empty those that it does not use.
type record struct {
	// Every later version keeps these.
	kind    kind
	space   entry.SpaceID // zero in the founding record, whose hash it is
	signer  identity.ID
	seat    ID // the record that admitted the signer; zero in the founding record
	parents []ID

	target  ID
	card    identity.Card
	expires uint64 // Unix seconds; in a founding record or an admission, the edition of card
	ids     []ID   // ascending
	lists   []ID
	epochs  []entry.Epoch
	box     []byte // an age file of epoch keys
	note    []byte // a Note, encrypted to epochs[0]

	id        ID
	bytes     []byte
	recipient age.Recipient // of card
}

func (r *record) seatsDevice() bool { return r.kind == kindFound || r.kind == kindAdmit }

func (r *record) seats() bool { return r.seatsDevice() || r.kind == kindInvite }

// An Intent says what a removal is for. It changes no verdict on the target.
type Intent uint64

const (
	// Plain keeps all that had arrived.
	Plain Intent = iota
	// Undo leaves things out on purpose. Should the device be let in again, it does not bring them back.
	Undo
	// Leave is signed by its target, whose person's other devices are to follow.
	Leave
)

func (r *record) undoes() bool { return r.kind == kindRemove && Intent(r.expires) == Undo }

// needs lists the records that must be known before this one is.
func (r *record) needs() []ID {
	if r.kind == kindFound {
		return nil
	}
	return slices.Concat([]ID{r.seat}, r.parents, r.lists)
}

func (r *record) names(id ID) bool {
	_, found := slices.BinarySearchFunc(r.ids, id, compareIDs)
	return found
}

func compareIDs(a, b ID) int { return bytes.Compare(a[:], b[:]) }

// sign encodes r. It returns the result of parsing that again, so nothing is
// ever written that a peer would refuse.
func (r record) sign(d *identity.Device) (*record, error) {
	signer := d.ID()
	var b cryptobyte.Builder
	field := func(data []byte) {
		b.AddUint24LengthPrefixed(func(b *cryptobyte.Builder) { b.AddBytes(data) })
	}
	idList := func(ids []ID) {
		var flat []byte
		for _, id := range slices.SortedFunc(slices.Values(ids), compareIDs) {
			flat = append(flat, id[:]...)
		}
		field(flat)
	}
	b.AddBytes(slices.Concat([]byte{version, byte(r.kind)}, r.space[:], signer[:], r.seat[:]))
	idList(r.parents)
	b.AddBytes(slices.Concat(r.target[:], r.card.ID[:]))
	if r.seatsDevice() && !r.joins() { // a ticket's use is the same from every release
		r.expires = r.card.Edition
	}
	b.AddUint64(r.expires)
	field([]byte(r.card.Recipient))
	idList(r.ids)
	idList(r.lists)
	var epochs []byte
	for _, e := range r.epochs {
		epochs = append(epochs, e[:]...)
	}
	field(epochs)
	field(r.box)
	field(r.note)
	encoded, err := b.Bytes()
	if err != nil {
		return nil, err
	}
	return parse(append(encoded, d.Sign(purpose, encoded)...))
}

// parse verifies and decodes a record. No length in b can make it allocate more
// than b's own size.
func parse(b []byte) (*record, error) {
	if len(b) > MaxRecordSize {
		return nil, fmt.Errorf("%w: larger than 512 KiB", ErrMalformed)
	}
	end := max(0, len(b)-identity.SignatureSize)
	r := &record{id: sha256.Sum256(b), bytes: b}
	s := cryptobyte.String(b[:end])
	var v, k uint8
	ok := s.ReadUint8(&v) && s.ReadUint8(&k) &&
		s.CopyBytes(r.space[:]) && s.CopyBytes(r.signer[:]) && s.CopyBytes(r.seat[:]) && readIDs(&s, &r.parents)
	if !ok {
		return nil, fmt.Errorf("%w: truncated", ErrMalformed)
	}
	if !r.signer.Verify(purpose, b[:end], b[end:]) {
		return nil, fmt.Errorf("%w: its signature does not match", ErrMalformed)
	}
	if v != version || kind(k) == kindUnknown || kind(k) >= kindEnd {
		return r, nil
	}
	r.kind = kind(k)
	if err := r.parseBody(s); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return r, nil
}

func (r *record) parseBody(s cryptobyte.String) (err error) {
	var recipient, epochs []byte
	ok := s.CopyBytes(r.target[:]) && s.CopyBytes(r.card.ID[:]) && s.ReadUint64(&r.expires) &&
		readField(&s, &recipient) && readIDs(&s, &r.ids) && readIDs(&s, &r.lists) &&
		readField(&s, &epochs) && readField(&s, &r.box) && readField(&s, &r.note)
	if !ok || !s.Empty() || len(epochs)%len(entry.Epoch{}) != 0 {
		return errors.New("its fields do not add up")
	}
	for e := range slices.Chunk(epochs, len(entry.Epoch{})) {
		r.epochs = append(r.epochs, entry.Epoch(e))
	}
	if (r.kind == kindFound || r.kind == kindMint || len(r.note) > 0) && len(r.epochs) != 1 {
		return errors.New("it must name one epoch")
	}
	if r.kind == kindFound && r.card.ID != r.signer {
		return errors.New("its signer is not the founder")
	}
	if r.seatsDevice() {
		r.card.Edition = r.expires
	}
	if r.seats() {
		r.card.Recipient = string(recipient)
		r.recipient, err = r.card.ParseRecipient()
	}
	return err
}

func readField(s *cryptobyte.String, out *[]byte) bool {
	return s.ReadUint24LengthPrefixed((*cryptobyte.String)(out))
}

func readIDs(s *cryptobyte.String, out *[]ID) bool {
	var flat []byte
	if !readField(s, &flat) || len(flat)%len(ID{}) != 0 {
		return false
	}
	*out = make([]ID, 0, len(flat)/len(ID{}))
	for id := range slices.Chunk(flat, len(ID{})) {
		*out = append(*out, ID(id))
	}
	return slices.IsSortedFunc(*out, compareIDs)
}
