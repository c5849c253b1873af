// Package identity holds the keys of one device.
//
// Call [Load] with the home folder. A device has a single secret, an age
// X25519 identity: keys are encrypted to it, and its Ed25519 signing key is
// derived from it. Other devices know it by its [Card].
package identity

import (
	"bytes"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
)

// SignatureSize is the length of what [Device.Sign] returns.
const SignatureSize = ed25519.SignatureSize

// An ID is a device's Ed25519 public key.
type ID [ed25519.PublicKeySize]byte

// String returns the ID in hexadecimal.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// Short returns the first eight digits of the ID, for people to read.
func (id ID) Short() string { return id.String()[:8] }

// MarshalText returns the ID in hexadecimal.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(text []byte) error {
	if len(text) != hex.EncodedLen(len(id)) {
		return errors.New("a device id has 64 hexadecimal digits")
	}
	_, err := hex.Decode(id[:], text)
	return err
}

// Verify reports whether the device signed message for this purpose.
func (id ID) Verify(purpose string, message, signature []byte) bool {
	return ed25519.Verify(id[:], signed(purpose, message), signature)
}

// signed ties a message to its purpose, so that a signature made for one
// format can never pass for another.
func signed(purpose string, message []byte) []byte {
	sum := sha256.Sum256(message)
	return append([]byte("engrim "+purpose+"\x00"), sum[:]...)
}

// A Card is the public half of a device: all that is needed to admit it.
type Card struct {
	ID        ID     `json:"id"`
	Recipient string `json:"recipient"` // age1...
	// Edition is the latest [Edition] that the device's program is known to follow.
	Edition uint64 `json:"edition,omitempty"`
}

// Edition numbers the rules of membership that this program follows. Those of 2.0.0 are 0, and 1 has tokens.
const Edition = 1

// ParseRecipient returns the key that secrets for this device are encrypted to.
func (c Card) ParseRecipient() (age.Recipient, error) {
	r, err := age.ParseX25519Recipient(c.Recipient)
	if err == nil {
		// A low-order point parses, and would then fail every grant that includes it.
		_, err = r.Wrap(make([]byte, 16))
	}
	if err != nil {
		return nil, fmt.Errorf("device %s: %w", c.ID.Short(), err)
	}
	return r, nil
}

// A Device is the secret half. It is safe for concurrent use.
type Device struct {
	secret  *age.X25519Identity
	seed    string // what the signing and transport keys are derived from
	signing ed25519.PrivateKey
	place   string // where the key file lies; empty if there is none
}

// Generate returns a new device that exists in memory only.
func Generate() (*Device, error) {
	secret, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	return FromSecret(secret.String())
}

// FromSecret returns the device whose [Device.Secret] is given.
func FromSecret(text string) (*Device, error) {
	secret, err := age.ParseX25519Identity(text)
	if err != nil {
		// The parser's message may quote part of the secret.
		return nil, errors.New("the secret key is malformed")
	}
	d := &Device{secret: secret, seed: secret.String()}
	d.signing = d.derive("signing key")
	return d, nil
}

// FromSeed returns a device for a relay. It signs and connects, with the same
// keys wherever it runs, but has no age identity: it has no card and no secret,
// and nothing can be encrypted to it.
func FromSeed(seed string) *Device {
	d := &Device{seed: seed}
	d.signing = d.derive("signing key")
	return d
}

func (d *Device) derive(purpose string) ed25519.PrivateKey {
	seed, err := hkdf.Key(sha256.New, []byte(d.seed), nil, "engrim "+purpose, ed25519.SeedSize)
	if err != nil {
		panic(err) // only for a length that SHA-256 cannot give
	}
	return ed25519.NewKeyFromSeed(seed)
}

// Secret returns the one string from which every key of the device follows.
func (d *Device) Secret() string { return d.secret.String() }

// ID returns the device's public signing key.
func (d *Device) ID() ID { return ID(d.signing[ed25519.SeedSize:]) }

// Card returns the device's public keys.
func (d *Device) Card() Card {
	return Card{ID: d.ID(), Recipient: d.secret.Recipient().String(), Edition: Edition}
}

// Sign signs message for one purpose, which [ID.Verify] must name too.
func (d *Device) Sign(purpose string, message []byte) []byte {
	return ed25519.Sign(d.signing, signed(purpose, message))
}

// Decrypt opens an age file that was encrypted to the device's card.
// place says which of its recipients d probably is: each one that is tried costs a key exchange.
func (d *Device) Decrypt(file []byte, place int) ([]byte, error) {
	r, err := age.Decrypt(bytes.NewReader(file), hinted{d.secret, place})
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// hinted is an identity that tries one stanza before the others.
type hinted struct {
	age.Identity
	place int
}

// Unwrap implements [age.Identity].
func (h hinted) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	if h.place > 0 && h.place < len(stanzas) {
		if key, err := h.Identity.Unwrap(stanzas[h.place : h.place+1]); err == nil {
			return key, nil
		}
	}
	return h.Identity.Unwrap(stanzas)
}
