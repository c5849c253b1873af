package archive

import (
	"os"
	"path/filepath"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/require"
)

func TestVersions(t *testing.T) {
	id, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	unpack := func(written string) (string, error) {
		dir, into := t.TempDir(), t.TempDir()
		var paths []string
		for _, member := range [][2]string{{mark, written}, {"a-later-member", "x"}, {Store, "the store"}} {
			paths = append(paths, filepath.Join(dir, member[0]))
			require.NoError(t, os.WriteFile(paths[len(paths)-1], []byte(member[1]), 0o600))
		}
		f, err := os.Create(filepath.Join(dir, "backup"))
		require.NoError(t, err)
		require.NoError(t, write(f, paths, []age.Recipient{id.Recipient()}))
		require.NoError(t, f.Close())
		return into, Unpack(f.Name(), into, func() ([]age.Identity, error) { return []age.Identity{id}, nil })
	}
	dir, err := unpack(version)
	require.NoError(t, err)
	require.FileExists(t, filepath.Join(dir, Store))
	require.NoFileExists(t, filepath.Join(dir, "a-later-member"))
	_, err = unpack("2\n")
	require.ErrorContains(t, err, "a newer engrim wrote it")
}
