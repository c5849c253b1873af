package main

import (
	"database/sql"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestUpgradeSaysWhatItWouldDoAndWhatItDid(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "ENGRIM_HOME": home, "ENGRIM_DB": "", "ENGRIM_EMBED": "off"} {
		t.Setenv(name, value)
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "CURSOR_CONFIG_DIR", "GEMINI_CLI_HOME", "HERMES_HOME", "XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, "")
	}
	t.Chdir(home)
	db, err := sql.Open("sqlite", filepath.Join(home, "memory.db"))
	require.NoError(t, err)
	_, err = db.Exec(`CREATE TABLE memories (id INTEGER PRIMARY KEY, ts, project, type, summary, detail, status, tags, links, source);
		INSERT INTO memories (ts, project, type, summary, status) VALUES ('2026-01-02T03:04:05+00:00', 'shop', 'fact', 'Orders live in Postgres', 'active')`)
	require.NoError(t, errors.Join(err, db.Close()))
	upgrade := func(args ...string) string {
		var out strings.Builder
		a := &app{stdout: &out, stderr: io.Discard}
		defer a.close()
		cmd := a.upgradeCommand()
		cmd.SetArgs(append([]string{}, args...))
		require.NoError(t, cmd.Execute())
		return out.String()
	}
	require.Contains(t, upgrade("--plan"), "  would add 1 record")
	require.Contains(t, upgrade(), "  added 1 record")
	require.Equal(t, "Store: up to date\n", upgrade())
}
