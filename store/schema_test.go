package store

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
)

// versionOne makes a store as 2.0.0 did, with a row for each record that says "as it was" whatever its op says.
func versionOne(t *testing.T, records ...map[string]string) (path string) {
	path = filepath.Join(t.TempDir(), "memory.db")
	s := connect(path, DefaultWait, "")
	defer s.Close()
	require.NoError(t, s.Write(func(tx *Tx) error {
		require.NoError(t, tx.runScripts("schema/1/*.sql"))
		for i, f := range records {
			uid := crdt.NewUID()
			body := crdt.Next(uid, nil, f, time.Now().UnixMilli()).Encode()
			op, err := crdt.Decode(body)
			require.NoError(t, err)
			require.NoError(t, tx.run("INSERT INTO ops VALUES (NULL, 1, ?, ?, ?, '', '', 0)", uid[:], op.ID[:], body))
			require.NoError(t, tx.run("INSERT INTO record_ids VALUES (?, 1, ?)", i+1, uid[:]))
			require.NoError(t, tx.run(`INSERT INTO records VALUES (?, 1, ?, 'p', 'fact', 'active', 0, '', 0, 0, 0, 0, 0, ?, 0, 0, 0, ?,
				'', '', '', '', '', '[]', '[]', '[]', '', 'as it was', NULL)`, i+1, uid[:], micros(f[FieldExpires]), f[FieldTopic]))
		}
		return tx.run("PRAGMA user_version = 1")
	}))
	return path
}

func TestMigrationDerivesOnlyTheOutdatedRecordsAgain(t *testing.T) {
	path := versionOne(t,
		map[string]string{FieldProject: "p", FieldType: "fact", FieldSummary: "plain"},
		map[string]string{FieldProject: "p", FieldType: "fact", FieldSummary: "freeze", FieldTopic: "deploys", FieldExpires: "2999-01-01T00:00:00Z"})

	other, native, err := OpenOther(path)
	require.NoError(t, err)
	require.True(t, native)
	version, err := other.version()
	require.NoError(t, err)
	require.Equal(t, 1, version)
	require.NoError(t, other.Close())

	s, err := Open(path)
	require.NoError(t, err)
	defer s.Close()
	version, err = s.version()
	require.NoError(t, err)
	require.Equal(t, schemaVersion, version)
	records, err := s.Records(1, 2)
	require.NoError(t, err)
	require.Equal(t, "as it was", records[0].Summary)
	require.Equal(t, "freeze", records[1].Summary)
}
