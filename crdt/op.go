// Package crdt holds the rules by which replicas agree on a record. It does no
// I/O and reads no clock.
//
// Every change is an [Op]. Make one with [Next], store and send the bytes of
// [Op.Encode], read them back with [Decode], and pass all ops of one record to
// [Merge]. Replicas that hold the same ops get the same [Record], whatever the
// order, duplicates or gaps.
package crdt

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

// MaxOpSize bounds an encoded op, so that it fits one frame when sealed.
const MaxOpSize = 900 << 10

const (
	opVersion = 1
	opItems   = 7 // version, uid, time, stamp, parents, set, forget
)

// The reasons for which Decode refuses an op.
var (
	ErrMalformed = errors.New("malformed op")
	ErrNewer     = errors.New("op written by a newer engrim")
	ErrTooLarge  = errors.New("op is too large")
)

// An OpID is the SHA-256 of an op's stored bytes.
type OpID [32]byte

// String returns the id in hex.
func (id OpID) String() string { return hex.EncodeToString(id[:]) }

func compareIDs(a, b OpID) int { return bytes.Compare(a[:], b[:]) }

// A Stamp orders the ops of one record. It follows the wall clock in
// milliseconds, but never falls behind what the author had seen.
type Stamp uint64

// An Op is one change to one record. It names no space or key, so it can be
// sealed again elsewhere.
type Op struct {
	// ID is filled in by Decode and is not part of the encoding.
	ID OpID

	UID     UID
	Time    int64 // the author's clock in Unix milliseconds; shown, never compared
	Stamp   Stamp
	Parents []OpID            // the newest ops of this record that the author had seen
	Set     map[string]string // field to value
	Forget  bool              // a tombstone, which holds nothing but the UID
}

// Tombstone returns the op that forgets a record for ever.
func Tombstone(uid UID) Op { return Op{UID: uid, Forget: true} }

// Next returns the op that sets fields after seen, the known ops of the record.
// now is the wall clock in Unix milliseconds.
func Next(uid UID, seen []Op, set map[string]string, now int64) Op {
	op := Op{UID: uid, Time: now, Stamp: Stamp(max(now, 0)), Set: set}
	for _, s := range seen {
		op.Stamp = max(op.Stamp, min(s.Stamp, math.MaxUint64-1)+1)
	}
	g := newGraph(seen)
	for i, children := range g.children {
		if children == 0 {
			op.Parents = append(op.Parents, g.ops[i].ID)
		}
	}
	return op
}

// Encode returns the bytes to store. Equal ops give equal bytes.
func (op Op) Encode() []byte {
	parents := make([]byte, 0, len(op.Parents)*len(OpID{}))
	for _, p := range slices.SortedFunc(slices.Values(op.Parents), compareIDs) {
		parents = append(parents, p[:]...)
	}
	set := make([]string, 0, 2*len(op.Set))
	for _, field := range slices.Sorted(maps.Keys(op.Set)) {
		set = append(set, field, op.Set[field])
	}
	// Marshal fails only for types that it does not know.
	b, _ := msgpack.Marshal([]any{opVersion, op.UID[:], op.Time, uint64(op.Stamp), parents, set, op.Forget})
	return b
}

// Decode reads an op from bytes that may be hostile. Items that a later release
// appends to version 1 are skipped here and travel on in the stored bytes.
func Decode(b []byte) (Op, error) {
	if len(b) > MaxOpSize {
		return Op{}, fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, len(b), MaxOpSize)
	}
	in := bytes.NewReader(b)
	r := reader{in: in, dec: msgpack.NewDecoder(in)}
	items := r.length(r.dec.DecodeArrayLen)
	if v := read(&r, r.dec.DecodeUint64); r.err == nil && v > opVersion {
		return Op{}, fmt.Errorf("%w (version %d)", ErrNewer, v)
	} else if v != opVersion || items < opItems {
		return Op{}, ErrMalformed
	}

	op := Op{ID: sha256.Sum256(b)}
	uid := r.bytes()
	op.Time = read(&r, r.dec.DecodeInt64)
	op.Stamp = Stamp(read(&r, r.dec.DecodeUint64))
	parents := r.bytes()
	pairs := r.length(r.dec.DecodeArrayLen)
	op.Set = make(map[string]string, min(pairs/2, 16))
	for i := 0; i < pairs/2 && r.err == nil; i++ {
		field := string(r.bytes())
		op.Set[field] = string(r.bytes())
	}
	op.Forget = read(&r, r.dec.DecodeBool)

	switch {
	case r.err != nil, len(uid) != len(op.UID), len(parents)%len(op.ID) != 0, len(op.Set)*2 != pairs,
		items == opItems && in.Len() > 0,
		op.Forget && (pairs > 0 || len(parents) > 0):
		return Op{}, ErrMalformed
	}
	op.UID = UID(uid)
	for p := range slices.Chunk(parents, len(op.ID)) {
		op.Parents = append(op.Parents, OpID(p))
	}
	return op, nil
}

// A reader decodes item by item and keeps the first error. msgpack allocates
// whatever a length asks for, so each length is checked against the input first.
type reader struct {
	in  *bytes.Reader
	dec *msgpack.Decoder
	err error
}

func read[T any](r *reader, decode func() (T, error)) (v T) {
	if r.err == nil {
		v, r.err = decode()
	}
	return v
}

func (r *reader) length(decode func() (int, error)) int {
	n := read(r, decode)
	if r.err != nil || n < 0 || n > r.in.Len() {
		r.err = ErrMalformed
		return 0
	}
	return n
}

func (r *reader) bytes() []byte {
	b := make([]byte, r.length(r.dec.DecodeBytesLen))
	if r.err == nil && len(b) > 0 {
		r.err = r.dec.ReadFull(b)
	}
	return b
}
