package entry

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"io"

	"filippo.io/age"
)

// An Epoch names a [Key] by the hash of its public half.
type Epoch [16]byte

// A Key is one epoch key of a space. Every member holds it.
type Key struct {
	secret *age.X25519Identity
	epoch  Epoch
	sealer *age.ScryptRecipient
	opener *age.ScryptIdentity
}

// workFactor is the least that age allows. Whoever seals also holds the secret,
// so a file is encrypted with the secret as its passphrase: that is many times
// faster than X25519, and 256 random bits need no stretching.
const workFactor = 1

// GenerateKey returns a new epoch key.
func GenerateKey() (*Key, error) {
	secret, err := age.GenerateX25519Identity()
	if err != nil {
		return nil, err
	}
	return ParseKey(secret.String())
}

// ParseKey returns the key whose [Key.Secret] is given.
func ParseKey(text string) (*Key, error) {
	secret, err := age.ParseX25519Identity(text)
	if err != nil {
		return nil, errors.New("malformed epoch key")
	}
	sum := sha256.Sum256([]byte(secret.Recipient().String()))
	k := &Key{secret: secret, epoch: Epoch(sum[:])}
	if k.sealer, err = age.NewScryptRecipient(k.Secret()); err != nil {
		return nil, err
	}
	if k.opener, err = age.NewScryptIdentity(k.Secret()); err != nil {
		return nil, err
	}
	k.sealer.SetWorkFactor(workFactor)
	k.opener.SetMaxWorkFactor(workFactor) // or an entry could demand minutes of work
	return k, nil
}

// Secret returns the key as an age identity.
func (k *Key) Secret() string { return k.secret.String() }

// Epoch returns the name of the key.
func (k *Key) Epoch() Epoch { return k.epoch }

// Encrypt returns an age file that the key opens.
func (k *Key) Encrypt(plaintext []byte) ([]byte, error) {
	return Encrypt(plaintext, k.sealer)
}

// Decrypt opens what Encrypt returned.
func (k *Key) Decrypt(file []byte) ([]byte, error) {
	// This way allocates one buffer of 64 KiB, and age.Decrypt two, which is a third of its time for an op.
	r, size, err := age.DecryptReaderAt(bytes.NewReader(file), int64(len(file)), k.opener)
	if err != nil {
		return nil, err
	}
	plaintext := make([]byte, size)
	if _, err := io.ReadFull(io.NewSectionReader(r, 0, size), plaintext); err != nil {
		return nil, err
	}
	return plaintext, nil
}

// Encrypt returns an age file for the recipients.
func Encrypt(plaintext []byte, to ...age.Recipient) ([]byte, error) {
	var file bytes.Buffer
	w, err := age.Encrypt(&file, to...)
	if err != nil {
		return nil, err
	}
	if _, err := w.Write(plaintext); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return file.Bytes(), nil
}

// A Tag is shared by the entries of one record, and says nothing else about it.
type Tag [16]byte

// A TagKey turns uids into tags. A space has one for its whole life, so that a
// tombstone finds entries of every epoch.
type TagKey [32]byte

// TagKey derives the tag key from the key that a space was founded with.
func (k *Key) TagKey() TagKey {
	return TagKey(mac([]byte(k.Secret()), []byte("engrim tag key")))
}

// Tag returns the tag of a record.
func (k TagKey) Tag(uid [16]byte) Tag { return Tag(mac(k[:], uid[:])) }

func mac(key, message []byte) []byte {
	h := hmac.New(sha256.New, key)
	h.Write(message)
	return h.Sum(nil)
}
