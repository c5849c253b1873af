package store

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAStoreThatIsReadOnlyCountsAsUnwritable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "memory.db")
	require.NoError(t, createPrivate(path))
	s := connect(path, DefaultWait, "&mode=ro") // permissions would not stop root
	defer s.Close()
	require.True(t, Unwritable(s.explain(s.migrate())))
	require.False(t, Unwritable(ErrLocked))
}

func TestAnEarlierStoreIsReadBeforeItCanBeMigrated(t *testing.T) {
	path := filepath.Join(t.TempDir(), "memory.db")
	s := connect(path, DefaultWait, "")
	defer s.Close()
	require.NoError(t, s.Write(func(tx *Tx) error {
		require.NoError(t, tx.runScripts("schema/1/*.sql"))
		require.NoError(t, tx.SetLocal("note", "old"))
		return tx.run("PRAGMA user_version = 1")
	}))
	require.NoError(t, s.useStandIn())
	s.unmigrated.Store(true)
	note := func() string {
		_, err := s.List(Filter{}, 1)
		require.NoError(t, err)
		value, err := s.Local("note")
		require.NoError(t, err)
		return value
	}
	require.Equal(t, "old", note())
	require.NoError(t, s.Write(func(tx *Tx) error { return tx.SetLocal("note", "new") }))
	require.Equal(t, "new", note())
}
