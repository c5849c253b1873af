package store_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/store"
)

func TestBulkWriteGivesWayOnlyToAWaitingWriter(t *testing.T) {
	s := open(t)
	other, err := store.Open(s.Path())
	require.NoError(t, err)
	defer other.Close()
	items := make([]int, 5000)
	bulk := func(first func()) (written int) {
		require.NoError(t, s.Write(func(tx *store.Tx) error {
			first()
			rest, err := store.WhileUnwanted(tx, items, func(int) error { written++; return nil })
			require.Len(t, rest, len(items)-written)
			return err
		}))
		return written
	}
	require.Equal(t, len(items), bulk(func() {}))

	waited := make(chan error)
	written := bulk(func() {
		go func() { waited <- other.SetLocals("note", map[string]string{"": "written"}) }()
		require.Eventually(t, func() bool { _, err := os.Stat(s.Path() + "-knock"); return err == nil }, time.Minute, time.Millisecond)
	})
	require.NoError(t, <-waited)
	require.Less(t, written, 200)
	require.NoFileExists(t, s.Path()+"-knock")
	require.Equal(t, len(items), bulk(func() {}))
}
