package reconcile

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"sort"
)

const (
	fanout   = 16 // a range splits by the next hex digit of its ids
	leafSize = 32 // a range of at most this many ids is listed, not split
	maxDepth = 64 // the hex digits in an id
)

// Set is an immutable set of ids that knows the fingerprint of each of its
// ranges. A range is all the ids that start with some hex digits. Changing a
// Set gives a new one that shares most of its memory, in logarithmic time. The
// zero Set is empty.
//
// The fingerprints form a Merkle tree, not the usual sum or XOR of ids, because
// a member could craft entries whose sum cancels, and so hide them.
type Set struct{ root *span }

// span is a range that is not empty. Its shape depends on its ids alone.
type span struct {
	count int
	hash  ID
	ids   []ID           // sorted; for a range of at most leafSize
	parts *[fanout]*span // for a larger one
}

// NewSet returns the set of the given ids.
func NewSet(ids []ID) Set { return Set{}.With(ids...) }

// With returns s plus ids.
func (s Set) With(ids ...ID) Set { return Set{s.root.change(0, sorted(ids), true)} }

// Without returns s less ids.
func (s Set) Without(ids ...ID) Set { return Set{s.root.change(0, sorted(ids), false)} }

// Len returns the number of ids.
func (s Set) Len() int { return s.root.len() }

// Digest returns a hash that is equal for equal sets only.
func (s Set) Digest() ID { return s.root.fingerprint() }

// IDs returns the ids in ascending order.
func (s Set) IDs() []ID { return s.root.appendIDs(nil) }

// Has reports whether id is in the set.
func (s Set) Has(id ID) bool {
	n := s.root
	for depth := 0; n != nil && n.parts != nil; depth++ {
		n = n.parts[digit(id, depth)]
	}
	return n != nil && slices.Contains(n.ids, id)
}

// at returns the range of ids that start with the digits of prefix.
func (s Set) at(prefix []byte) *span {
	n := s.root
	for depth, d := range prefix {
		n = n.part(depth, d)
	}
	return n
}

// part returns the ids of n, a range at the given depth, whose next digit is d.
func (n *span) part(depth int, d byte) *span {
	switch {
	case n == nil:
		return nil
	case n.parts != nil:
		return n.parts[d]
	}
	return leaf(withDigit(n.ids, depth, d))
}

// change returns n with the sorted ids added or removed.
func (n *span) change(depth int, ids []ID, add bool) *span {
	if len(ids) == 0 {
		return n
	}
	var parts [fanout]*span
	switch {
	case n != nil && n.parts != nil:
		parts = *n.parts
	case !add:
		return leaf(missing(n.appendIDs(nil), ids))
	default:
		if n != nil {
			ids = sorted(slices.Concat(n.ids, ids))
		}
		if len(ids) <= leafSize {
			return leaf(slices.Clone(ids))
		}
	}

	next := &span{parts: &parts}
	hashes := []byte{1}
	for d := range byte(fanout) {
		parts[d] = parts[d].change(depth+1, withDigit(ids, depth, d), add)
		next.count += parts[d].len()
		hash := parts[d].fingerprint()
		hashes = append(hashes, hash[:]...)
	}
	if next.count <= leafSize {
		return leaf(next.appendIDs(nil))
	}
	next.hash = sha256.Sum256(hashes)
	return next
}

func leaf(ids []ID) *span {
	if len(ids) == 0 {
		return nil
	}
	return &span{count: len(ids), ids: ids, hash: sha256.Sum256(packIDs([]byte{0}, ids))}
}

func (n *span) len() int {
	if n == nil {
		return 0
	}
	return n.count
}

// fingerprint is all zeros for an empty range.
func (n *span) fingerprint() ID {
	if n == nil {
		return ID{}
	}
	return n.hash
}

func (n *span) appendIDs(to []ID) []ID {
	if n == nil {
		return to
	}
	if n.parts == nil {
		return append(to, n.ids...)
	}
	for _, part := range n.parts {
		to = part.appendIDs(to)
	}
	return to
}

func digit(id ID, depth int) byte {
	if depth%2 == 0 {
		return id[depth/2] >> 4
	}
	return id[depth/2] & 0xf
}

// withDigit returns those of the sorted ids, which agree before depth, that
// have d there.
func withDigit(ids []ID, depth int, d byte) []ID {
	from := sort.Search(len(ids), func(i int) bool { return digit(ids[i], depth) >= d })
	to := sort.Search(len(ids), func(i int) bool { return digit(ids[i], depth) > d })
	return ids[from:to]
}

// missing returns the ids of a that the sorted b lacks.
func missing(a, b []ID) []ID {
	var out []ID
	for _, id := range a {
		if _, found := slices.BinarySearchFunc(b, id, compare); !found {
			out = append(out, id)
		}
	}
	return out
}

func sorted(ids []ID) []ID {
	ids = slices.Clone(ids)
	slices.SortFunc(ids, compare)
	return slices.Compact(ids)
}

func compare(a, b ID) int { return bytes.Compare(a[:], b[:]) }
