package entry

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crypto/identity"
)

func keys(t *testing.T) (*Key, *identity.Device) {
	key, err := GenerateKey()
	require.NoError(t, err)
	device, err := identity.Generate()
	require.NoError(t, err)
	return key, device
}

func TestSealAndOpen(t *testing.T) {
	key, device := keys(t)
	content := Content{Op: []byte("orders live in postgres"), Author: "alice"}
	sealed, err := Seal(Header{Space: SpaceID{1}, Tag: Tag{2}, Tombstone: true}, content, key, device)
	require.NoError(t, err)
	assert.NotRegexp(t, "postgres|alice", string(sealed.Bytes))

	e, err := Parse(sealed.Bytes)
	require.NoError(t, err)
	assert.Equal(t, sealed, e)
	assert.Equal(t, Header{Version, true, SpaceID{1}, key.Epoch(), device.ID(), Tag{2}}, e.Header)
	opened, err := e.Open(key)
	require.NoError(t, err)
	assert.Equal(t, content, opened)

	other, _ := keys(t)
	_, err = e.Open(other)
	assert.ErrorIs(t, err, ErrUnreadable)
	assert.NotEqual(t, key.TagKey().Tag([16]byte{1}), other.TagKey().Tag([16]byte{1}))
}

func TestEveryByteIsSigned(t *testing.T) {
	key, device := keys(t)
	sealed, err := Seal(Header{}, Content{Op: []byte("op")}, key, device)
	require.NoError(t, err)
	for i := range sealed.Bytes {
		altered := bytes.Clone(sealed.Bytes)
		altered[i] ^= 1
		_, err := Parse(altered)
		require.ErrorIs(t, err, ErrSignature, "byte %d", i)
		_, err = Parse(sealed.Bytes[:i])
		require.Error(t, err, "cut at %d", i)
	}
}

func TestANewerEntryVerifiesButStaysShut(t *testing.T) {
	key, device := keys(t)
	sealed, err := Seal(Header{Version: Version + 1}, Content{}, key, device)
	require.NoError(t, err)
	e, err := Parse(sealed.Bytes)
	require.NoError(t, err)
	_, err = e.Open(key)
	assert.ErrorIs(t, err, ErrNewer)
}

func TestSizeLimit(t *testing.T) {
	key, device := keys(t)
	_, err := Seal(Header{}, Content{Op: make([]byte, MaxSize)}, key, device)
	assert.ErrorIs(t, err, ErrTooLarge)
}
