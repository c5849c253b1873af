package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// What needs the release's own programs is in history_upgrade_test.go.
func TestReleasedHomeUpgradesWithoutANetwork(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		r := opened(t, dir)
		m := r.thaw("laptop")
		require.NoError(t, os.Remove(filepath.Join(home(m), "peers.json"))) // its ports are anyone's by now
		hub := httptest.NewServer(nil)
		hub.Close()
		m.Env = append(m.Env, "ENGRIM_EMBED=", "HF_ENDPOINT="+hub.URL)

		version := query(t, m, "PRAGMA user_version")
		m.Run("upgrade", "--plan")
		require.Equal(t, version, query(t, m, "PRAGMA user_version"))
		said := m.Run("upgrade")
		require.Contains(t, said, "The encoder could not be fetched")
		if version[0] != query(t, m, "PRAGMA user_version")[0] {
			require.Contains(t, said, "added this version's tables")
			require.Contains(t, said, "Restart your agents")
		}
		require.Empty(t, query(t, m, "SELECT session FROM unread"), "all of the log can be searched")

		m.Env = append(m.Env, "ENGRIM_EMBED=off")
		require.Equal(t, "Store: up to date\n", m.Run("upgrade"))
		want := read[map[string]any](t, dir, "answers.json")["store"]
		delete(want.(map[string]any), "devices") // their last syncs were in peers.json
		holds(t, "store", want, decoded(t, survey(r, m)))
		var report struct{ Issues []string }
		m.JSON(&report, "doctor")
		require.Empty(t, report.Issues)
	})
}
