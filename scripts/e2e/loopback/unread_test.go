package loopback

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFolderWithUnreadFilesIsNotInSync(t *testing.T) {
	_, m := machines(t, "a")
	a := m[0]
	box := folderIn(t, t.TempDir(), "box")
	a.Run("mailbox", "add", box)
	a.Add("something")
	inSync := func() bool {
		var s struct {
			InSync bool `json:"in_sync"`
			Why    []string
		}
		a.JSON(&s, "status")
		assert.Equal(t, s.InSync, len(s.Why) == 0, s.Why)
		return s.InSync
	}
	assert.NotContains(t, a.Run("sync"), "in sync")
	require.True(t, inSync())
	spaces, _ := filepath.Glob(filepath.Join(box, "engrim-*", "*.pack"))
	dir, pack := filepath.Dir(spaces[0]), strings.Repeat("ab", 32)+".pack"

	for _, name := range []string{pack, "." + pack + ".icloud", ".syncthing." + pack + ".tmp", "~syncthing~" + pack + ".tmp", pack + ".partial"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("engrim pack\n\x01half"), 0o600))
		assert.False(t, inSync(), "before it was read: %s", name)
		for _, command := range []string{"sync", "status"} {
			assert.Regexp(t, `Not in sync\.\n- .*skipped 1 file.*`+pack, a.Run(command))
		}
		assert.False(t, inSync(), name)
		require.NoError(t, os.Remove(filepath.Join(dir, name)))
		a.Run("sync")
		assert.True(t, inSync(), name)
	}

	require.NoError(t, os.Rename(box, box+" away"))
	assert.Regexp(t, `^Not in sync\.\n- .*is missing`, a.Run("status"))
	require.NoError(t, os.Rename(box+" away", box))
	require.NoError(t, os.Remove(filepath.Join(a.Home, ".engrim", "peers.json")))
	assert.False(t, inSync())
}

func TestMachinesThatShareOnlyAMailboxAreInSyncWithIt(t *testing.T) {
	_, m := machines(t, "a", "b", "c")
	m[0].Run("mailbox", "add", t.TempDir())
	m[0].Pair(m[1])
	m[0].Pair(m[2])
	for _, m := range m {
		m.Add("from " + m.Name)
		assert.Regexp(t, `^Not in sync`, m.Run("status"))
		m.Run("sync")
	}
	assert.Regexp(t, `(?s)^Not in sync\..*files have changed`, m[0].Run("status"))
	for _, one := range m {
		assert.Regexp(t, `^Synced with [^\n]*\n$`, one.Run("sync"))
		assert.Len(t, summaries(one), 3)
		status := one.Run("status")
		assert.Regexp(t, `^In sync with the mailbox\. Whether \w and \w fetched`, status)
		assert.NotContains(t, status, "differ")
		assert.Contains(t, one.Run("status", "--json"), `"paired":true,"in_sync":true`)
	}
}
