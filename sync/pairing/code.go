// Package pairing lets two devices that share only what a person carried from
// one to the other, a [Code] or a [Ticket], prove that to each other.
//
// The inviter makes an [Invitation]; the joiner calls [Join] over an encrypted
// connection. Nothing is encrypted under the code, and nothing but the proof is
// sent before the other side has proven it too.
package pairing

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Code is a secret of 80 bits. There is no PAKE, so whoever poses as the
// inviter can test guesses offline; at this size, behind scrypt, that is hopeless.
type Code [10]byte

const (
	// Crockford's alphabet: no I, L, O or U to misread.
	alphabet    = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength  = 16
	checkLength = 4
	groupLength = 5
)

func encoding() *base32.Encoding { return base32.NewEncoding(alphabet).WithPadding(base32.NoPadding) }

// NewCode returns a random code.
func NewCode() (c Code) {
	_, _ = rand.Read(c[:]) // never fails
	return c
}

// String returns the code and its check digits as four groups of five.
func (c Code) String() string {
	sum := sha256.Sum256(append([]byte("engrim code v1\x00"), c[:]...))
	text := encoding().EncodeToString(c[:]) + encoding().EncodeToString(sum[:])[:checkLength]
	var groups []string
	for ; text != ""; text = text[groupLength:] {
		groups = append(groups, text[:groupLength])
	}
	return strings.Join(groups, "-")
}

// ParseCode reads a code as people type it: in either case, grouped in any
// way, with O for 0 and I or L for 1.
func ParseCode(text string) (Code, error) {
	text = normalise(text)
	if n := len([]rune(text)); n != codeLength+checkLength {
		return Code{}, fmt.Errorf("a pairing code has %d characters and this has %d; copy it again from `engrim pair` on the other machine", codeLength+checkLength, n)
	}
	var c Code
	_, err := encoding().Decode(c[:], []byte(text[:codeLength]))
	if err != nil || normalise(c.String()) != text {
		return Code{}, errors.New("the pairing code has a wrong character; compare it with the one on the other machine")
	}
	return c, nil
}

// normalise undoes what typing, mail and chat do to base32.
func normalise(text string) string {
	return strings.Map(func(c rune) rune {
		switch c = unicode.ToUpper(c); {
		case isFiller(c):
			return -1
		case c == 'O':
			return '0'
		case c == 'I' || c == 'L':
			return '1'
		}
		return c
	}, text)
}

func isFiller(c rune) bool {
	return strings.ContainsRune("`<>*_.,", c) || unicode.In(c, unicode.White_Space, unicode.Dash, unicode.Cf, unicode.Quotation_Mark)
}
