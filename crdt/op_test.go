package crdt_test

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
)

var sample = crdt.Op{UID: uid, Time: 5, Stamp: 7, Parents: []crdt.OpID{{1}, {2}}, Set: map[string]string{"summary": "決済", "later": ""}}

func TestOpRoundTrip(t *testing.T) {
	got := stored(t, sample)
	require.NotZero(t, got.ID)
	got.ID = crdt.OpID{}
	require.Equal(t, sample, got)
}

func TestDecodeRefuses(t *testing.T) {
	good := sample.Encode()
	for n := range good {
		_, err := crdt.Decode(good[:n])
		require.ErrorIs(t, err, crdt.ErrMalformed, "cut at %d", n)
	}
	for name, c := range map[string]struct {
		in   []byte
		want error
	}{
		"trailing byte":       {append(slices.Clone(good), 0), crdt.ErrMalformed},
		"4 GB uid":            {[]byte{0x97, 1, 0xc6, 0xff, 0xff, 0xff, 0xff, 0, 0, 0}, crdt.ErrMalformed},
		"4 G items":           {[]byte{0xdd, 0xff, 0xff, 0xff, 0xff, 1}, crdt.ErrMalformed},
		"tombstone with text": {crdt.Op{UID: uid, Forget: true, Set: sample.Set}.Encode(), crdt.ErrMalformed},
		"newer":               {[]byte{0x91, 2}, crdt.ErrNewer},
		"oversized":           {make([]byte, crdt.MaxOpSize+1), crdt.ErrTooLarge},
	} {
		_, err := crdt.Decode(c.in)
		require.ErrorIs(t, err, c.want, name)
	}
}

func TestDecodeSkipsAppendedItems(t *testing.T) {
	longer := append(sample.Encode(), 42)
	longer[0]++
	op, err := crdt.Decode(longer)
	require.NoError(t, err)
	require.Equal(t, sample.Set, op.Set)
}

func TestShortUIDIsNeverANumber(t *testing.T) {
	imported, ok := crdt.ParseUID("12345678-90AB-0000-0000-000000000000")
	require.True(t, ok)
	require.Equal(t, "1234567890a", imported.Short())
	for i := range 500 {
		require.Regexp(t, "^[a-f][0-9a-f]{7}$", crdt.DeriveUID(strconv.Itoa(i)).Short())
	}
}
