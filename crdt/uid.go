package crdt

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// A UID names a record on every machine.
type UID [16]byte

// NewUID returns a random UID.
func NewUID() UID {
	var u UID
	_, _ = rand.Read(u[:]) // documented never to fail
	return u.lettered()
}

// DeriveUID returns the UID that every machine derives from the same parts.
// Imports use it, so that one source read in two places ends as one record.
func DeriveUID(parts ...string) UID {
	h := sha256.New()
	for _, p := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(p))))
		h.Write([]byte(p))
	}
	return UID(h.Sum(nil)).lettered()
}

// lettered makes the first hex digit a letter, so that no prefix of the text
// can be taken for an integer id.
func (u UID) lettered() UID {
	u[0] = (0xa+(u[0]>>4)%6)<<4 | u[0]&0x0f
	return u
}

// ParseUID reads 32 hex digits in either case. Dashes, as in a UUID, are ignored.
func ParseUID(s string) (UID, bool) {
	b, err := hex.DecodeString(strings.ReplaceAll(s, "-", ""))
	if err != nil || len(b) != len(UID{}) {
		return UID{}, false
	}
	return UID(b), true
}

// String returns the UID as 32 hex digits.
func (u UID) String() string { return hex.EncodeToString(u[:]) }

// Short returns the form that people cite: eight digits, or more when an
// imported UID needs more to stop looking like a number.
func (u UID) Short() string { return Short(u.String()) }

// Short is [UID.Short] for a UID's text.
func Short(uid string) string {
	letter := strings.IndexAny(uid, "abcdef")
	if letter < 0 {
		return uid
	}
	return uid[:min(len(uid), max(8, letter+1))]
}
