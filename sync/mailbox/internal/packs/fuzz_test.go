package packs

import (
	"crypto/sha256"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/scripts/e2e/allocs"
	"engrim/sync/mailbox"
	"engrim/sync/reconcile"
)

// FuzzPack names any bytes by their hash, as whoever can write to the folder may.
func FuzzPack(f *testing.F) {
	var space mailbox.ID
	f.Add(encodePack(space, 1, []item{{kind: reconcile.Roster, body: []byte("record")}, {kind: reconcile.Entries, body: make([]byte, 200)}}))
	f.Add(append(encodePack(space, maxGeneration, nil), 1, 0xff, 0xff, 0xff))
	f.Add([]byte(packMagic + "\x02"))
	f.Fuzz(func(t *testing.T, data []byte) {
		box, p := New(nil, mailbox.Visitor{Space: space}), &pack{File: File{Hash: sha256.Sum256(data)}}
		allocs.Within(t, 200*len(data), func() {
			c, _ := survey(space, p.File, data, reconcile.Set{}.Has)
			box.adopt(p, c)
			box.rebuild()
		})
		require.Zero(t, box.Live.Len(), "nothing counts without a roster")
		generation, items, err := decodePack(space, p.Hash, data)
		if err != nil {
			require.Empty(t, p.records)
			return
		}
		for _, it := range items {
			require.Equal(t, it.body, data[it.offset:][:len(it.body)])
		}
		again, salt := encodePack(space, generation, items), len(packMagic)+1+len(space)
		copy(again[salt:salt+saltSize], data[salt:])
		require.Equal(t, data, again)
	})
}

func TestPackOfMillionsOfEmptyItemsIsRefused(t *testing.T) {
	data := slices.Concat(encodePack(mailbox.ID{}, 1, nil), make([]byte, maxPack-100))
	var err error
	allocs.Within(t, 2*maxPack, func() { _, _, err = decodePack(mailbox.ID{}, sha256.Sum256(data), data) })
	require.ErrorIs(t, err, errDamaged)
}

// FuzzName reads the name of a file, which anyone with the folder can choose.
func FuzzName(f *testing.F) {
	f.Add(strings.ToUpper(packName(mailbox.ID{1})) + " (conflicted copy)")
	f.Fuzz(func(t *testing.T, text string) {
		if hash, ok := HashIn(text); ok {
			require.True(t, strings.HasPrefix(strings.ToLower(text), strings.TrimSuffix(packName(hash), packSuffix)))
		}
	})
}
