package store

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMigrationJoinsTwins(t *testing.T) {
	path := storeOfVersionOne(t, map[string]string{FieldProject: "p", FieldType: "fact", FieldSummary: "twice"})
	old := connect(path, DefaultWait, "")
	require.NoError(t, old.Write(func(tx *Tx) error {
		return tx.run(`INSERT INTO spaces (id, name) VALUES (2, 'acme');
			INSERT INTO bindings VALUES ('p', 2, 1);
			INSERT INTO ops SELECT NULL, 2, uid, id, body, 'other', 'other', 0 FROM ops;
			INSERT INTO record_ids SELECT 2, 2, uid FROM record_ids;
			CREATE TEMP TABLE twin AS SELECT * FROM records;
			UPDATE twin SET id = 2, space = 2;
			INSERT INTO records SELECT * FROM twin`)
	}))
	require.NoError(t, old.Close())

	s, err := Open(path)
	require.NoError(t, err)
	defer s.Close()
	records, err := s.List(Filter{Stale: true}, -1)
	require.NoError(t, err)
	require.Len(t, records, 1)
	require.Equal(t, "acme", records[0].SpaceName)
}
