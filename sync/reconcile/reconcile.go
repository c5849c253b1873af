// Package reconcile makes two replicas of a space hold the same items, at a
// cost that follows their difference and not their size.
//
// One side calls [Run] and drives the round; the other passes each frame to a
// [Responder]. The two take turns, one frame each, and neither does any I/O of
// its own, so the same code runs over a stream, in one process and in a
// simulator. The roster is reconciled first, then the entries. A round may be
// cut at any frame: what was stored stays, and the next round finds the rest.
//
// Items are opaque here. docs/reference/protocol.md gives the frames.
package reconcile

import (
	"crypto/sha256"
	"errors"
	"slices"
)

// ID names a space or an item. An item's id is a hash of its bytes, so ids
// spread evenly.
type ID = [32]byte

// Kind says which of a space's two sets is meant.
type Kind uint8

// The sets of a space, in the order in which they are reconciled.
const (
	Roster Kind = iota
	Entries
)

// Store is one replica of one space. It may change between any two calls.
type Store interface {
	// Set returns the ids held now. It is called for every frame, so keep the
	// Set and update it with [Set.With] and [Set.Without].
	Set(kind Kind) (Set, error)

	// Get returns one item per id, in order, and nil for one no longer held.
	Get(kind Kind, ids []ID) ([][]byte, error)

	// Put offers items that come from an untrusted source, in any order and
	// perhaps again. It drops the bad ones and keeps the rest; an error means
	// that storing failed, and ends the round. All of a round's new roster
	// records come in one call. The text of a [*Refusal] is told to the peer,
	// that of any other error is not.
	Put(kind Kind, items [][]byte) error
}

// Picky is a Store that at times holds a roster alone, as of a space that it has
// left. [Run] then fetches no entries, which would be dropped at every round.
type Picky interface{ TakesEntries() bool }

// Queuer is a Store that takes many entries at less cost than few. A round gives it entries through
// Queue, and calls Flush after the last of a run of them, or when it is cut.
type Queuer interface {
	// Queue is [Store.Put] for entries, but may store them later, and report a failure in a later call.
	Queue(items [][]byte) error
	// Flush returns once all that was queued is stored.
	Flush() error
}

// Gate says whether the peer belongs to the space, by the roster as it is now:
// nil, [ErrStranger] or [ErrRemoved]. It is asked before each step, because a
// round can itself bring the record that admits or removes the peer. A peer
// that fails it is given nothing, and only signed roster records are taken
// from it.
type Gate func() error

// Progress counts the entries of a round, as one side sees them.
type Progress struct {
	Sent, Received int
	// Left is the number still to move, in both directions.
	Left int
}

// Result describes a round that ran to its end.
type Result struct {
	Progress
	// Equal reports that both sides then held the same roster and entries. It
	// is false if one of them dropped an item, or was written to meanwhile.
	Equal bool
	// Theirs is the peer's [Summary] at that moment.
	Theirs ID
}

// Code is the reason for a [Refusal].
type Code uint8

// The codes are part of the wire format.
const (
	CodeFailed Code = iota
	CodeStranger
	CodeRemoved
	CodeVersion
	CodeMalformed
	CodeQuota
	CodeUnserved
)

// Refusal is a reason to end a round that the peer is told. [errors.Is]
// compares refusals by code.
type Refusal struct {
	Code Code
	Text string
	// Remote is set when the peer refused, and not this side.
	Remote bool
}

func (r *Refusal) Error() string {
	if r.Remote {
		return "the other side refused: " + r.Text
	}
	return r.Text
}

// Is reports whether target is a refusal with the same code.
func (r *Refusal) Is(target error) bool {
	t, ok := target.(*Refusal)
	return ok && t.Code == r.Code
}

// The refusals that this package and a [Gate] give.
var (
	ErrStranger  error = &Refusal{Code: CodeStranger, Text: "not a member"}
	ErrRemoved   error = &Refusal{Code: CodeRemoved, Text: "removed as a member"}
	ErrVersion   error = &Refusal{Code: CodeVersion, Text: "the two sides speak different protocol versions; upgrade engrim on both"}
	ErrMalformed error = &Refusal{Code: CodeMalformed, Text: "malformed sync message"}
)

// Excluded reports whether err is one of those that a [Gate] gives.
func Excluded(err error) bool { return errors.Is(err, ErrStranger) || errors.Is(err, ErrRemoved) }

// Refused returns the peer's refusal in err, or nil if there is none.
func Refused(err error) *Refusal {
	if r, ok := errors.AsType[*Refusal](err); ok && r.Remote {
		return r
	}
	return nil
}

// Summary returns one hash for a store's roster and entries. Two stores with the
// same one have nothing to reconcile.
func Summary(s Store) (ID, error) {
	parts, err := digests(s)
	return summarise(parts), err
}

// summarise hashes the two digests. A later version may send more parts after them.
func summarise(digests [][]byte) ID {
	return sha256.Sum256(slices.Concat(digests[:min(len(digests), 2)]...))
}

// digests returns the store's roster digest and entry digest, as frame parts.
func digests(s Store) ([][]byte, error) {
	var parts [][]byte
	for _, kind := range []Kind{Roster, Entries} {
		set, err := s.Set(kind)
		if err != nil {
			return nil, err
		}
		digest := set.Digest()
		parts = append(parts, digest[:])
	}
	return parts, nil
}

// load reads a frame's worth of items from the front of ids, and says how many
// ids that used up: at least one, unless there are none.
func load(s Store, kind Kind, ids []ID) (items [][]byte, used int, err error) {
	// Reading a few at a time bounds memory when items are large.
	const step = 32
	ids = ids[:min(len(ids), maxBatch)]
	size := headerSize
	for used < len(ids) {
		chunk := ids[used:min(used+step, len(ids))]
		got, err := s.Get(kind, chunk)
		if err != nil {
			return nil, 0, err
		}
		if len(got) != len(chunk) {
			return nil, 0, errors.New("the store did not return one item per id")
		}
		for _, item := range got {
			// An item that fits no frame must not hold up the others.
			if item != nil && len(item) <= MaxItem {
				if size += partOverhead + len(item); size > MaxFrame {
					return items, used, nil
				}
				items = append(items, item)
			}
			used++
		}
	}
	return items, used, nil
}
