// Package entry seals one op for travel: encrypted with age, then signed.
//
// [Seal] makes an entry, [Parse] verifies one, and [Entry.Open] reads it. Parse
// needs no key, so a relay can verify, deduplicate and erase what it cannot
// read. Whether the signer belongs to the space is the roster's business.
//
// The header has a fixed layout that every later version keeps:
//
//	version  1    flags  1    space  32    epoch  16    signer  32    tag  16
//
// An age file follows, then a signature over all that precedes it.
package entry

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"

	"engrim/crypto/identity"
)

const (
	// Version is the version of the entries that Seal makes and Open reads.
	Version = 1
	// MaxSize is the size of the largest entry. It leaves room in a 1 MiB frame.
	MaxSize = 960 << 10

	headerSize    = 98
	flagTombstone = 1
	purpose       = "entry"
)

// Parse fails with one of the first three errors, and Open with the others.
var (
	ErrTooLarge   = errors.New("the change is larger than 960 KiB")
	ErrTruncated  = errors.New("the change is truncated")
	ErrSignature  = errors.New("the change is damaged or forged: its signature does not match")
	ErrNewer      = errors.New("the change was written by a newer engrim: upgrade to read it")
	ErrUnreadable = errors.New("the change does not open with the key that it names")
)

// An ID is the SHA-256 of an entry's bytes.
type ID = [32]byte

// A SpaceID is the hash of the record that founded a space.
type SpaceID [32]byte

// String returns the ID in hexadecimal.
func (id SpaceID) String() string { return hex.EncodeToString(id[:]) }

// MarshalText returns the ID in hexadecimal.
func (id SpaceID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *SpaceID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return errors.New("a space id has 64 hexadecimal digits")
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// A Header is what anyone who holds an entry can read.
type Header struct {
	Version   byte
	Tombstone bool // the other entries with this tag are to be erased
	Space     SpaceID
	Epoch     Epoch
	Signer    identity.ID
	Tag       Tag
}

// An Entry has a well-formed header and a good signature.
type Entry struct {
	Header
	ID    ID
	Bytes []byte
}

// Content is what an entry hides.
type Content struct {
	Op []byte
	// Author is set when the signer seals again what someone else wrote. It is
	// only as true as the signer is honest.
	Author string
}

// Seal encrypts content to key and signs it. It fills in the header's epoch and
// signer, and its version if that is zero.
func Seal(h Header, content Content, key *Key, signer *identity.Device) (Entry, error) {
	if len(content.Author) > math.MaxUint8 {
		return Entry{}, errors.New("the author's name is longer than 255 bytes")
	}
	body, err := key.Encrypt(slices.Concat([]byte{byte(len(content.Author))}, []byte(content.Author), content.Op))
	if err != nil {
		return Entry{}, fmt.Errorf("encrypting an entry: %w", err)
	}
	if headerSize+len(body)+identity.SignatureSize > MaxSize {
		return Entry{}, ErrTooLarge
	}
	h.Epoch, h.Signer = key.Epoch(), signer.ID()
	if h.Version == 0 {
		h.Version = Version
	}
	var flags byte
	if h.Tombstone {
		flags |= flagTombstone
	}
	b := slices.Concat([]byte{h.Version, flags}, h.Space[:], h.Epoch[:], h.Signer[:], h.Tag[:], body)
	b = append(b, signer.Sign(purpose, b)...)
	return Entry{Header: h, ID: sha256.Sum256(b), Bytes: b}, nil
}

// Parse checks the size and signature of b, which it retains. An entry of a
// newer version parses, so that it can be kept and passed on.
func Parse(b []byte) (Entry, error) {
	if len(b) > MaxSize {
		return Entry{}, ErrTooLarge
	}
	end := len(b) - identity.SignatureSize
	if end < headerSize {
		return Entry{}, ErrTruncated
	}
	h, _ := Peek(b)
	if !h.Signer.Verify(purpose, b[:end], b[end:]) {
		return Entry{}, ErrSignature
	}
	return Entry{Header: h, ID: sha256.Sum256(b), Bytes: b}, nil
}

// Peek reads the header at the start of b and verifies nothing. It is for bytes
// that have passed [Parse] before.
func Peek(b []byte) (_ Header, ok bool) {
	if len(b) < headerSize {
		return Header{}, false
	}
	return Header{
		Version:   b[0],
		Tombstone: b[1]&flagTombstone != 0,
		Space:     SpaceID(b[2:34]),
		Epoch:     Epoch(b[34:50]),
		Signer:    identity.ID(b[50:82]),
		Tag:       Tag(b[82:headerSize]),
	}, true
}

// Open decrypts the entry with the key of its epoch.
func (e Entry) Open(key *Key) (Content, error) {
	if e.Version > Version {
		return Content{}, ErrNewer
	}
	b, err := key.Decrypt(e.Bytes[headerSize : len(e.Bytes)-identity.SignatureSize])
	if err != nil || e.Version != Version || len(b) == 0 || len(b) <= int(b[0]) {
		return Content{}, ErrUnreadable
	}
	op := 1 + int(b[0])
	return Content{Author: string(b[1:op]), Op: b[op:]}, nil
}
