package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node/config"
)

func TestEditsKeepWhatPeopleWrote(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.WriteFile(config.Path(home), []byte("\ufeff{\r\n// mine\r\n\"a\": {\"x\": 1,},\r\n\"later\": [2],\r\n}\r\n"), 0o600))
	require.NoError(t, config.Set(home, "a", "y", 2))
	require.NoError(t, config.Set(home, "b", "z", 3))
	values := map[string]int{}
	require.NoError(t, config.Read(home, "a", &values))
	require.NoError(t, config.Read(home, "b", &values))
	assert.Equal(t, map[string]int{"x": 1, "y": 2, "z": 3}, values)
	data, err := os.ReadFile(config.Path(home))
	require.NoError(t, err)
	assert.Contains(t, string(data), "// mine")
	assert.Contains(t, string(data), `"later"`)
}

func TestAFileThatCannotBeReadIsLeftAlone(t *testing.T) {
	for text, want := range map[string]string{`{"a": {`: "correct it", `[]`: "correct it", `null`: "no object", `{"version": 2}`: "upgrade engrim"} {
		home := t.TempDir()
		require.NoError(t, os.WriteFile(config.Path(home), []byte(text), 0o600))
		assert.ErrorContains(t, config.Write(home, "a", 1), want)
		data, err := os.ReadFile(config.Path(home))
		require.NoError(t, err)
		assert.Equal(t, text, string(data))
	}
}

func TestSetWritesThroughALinkAndOverNull(t *testing.T) {
	home, kept := t.TempDir(), filepath.Join(t.TempDir(), "engrim.json")
	require.NoError(t, os.WriteFile(kept, []byte(`{"events": null}`), 0o600))
	require.NoError(t, os.Symlink(kept, config.Path(home)))
	require.NoError(t, config.Set(home, "events", "keep_days", 3))
	require.NoError(t, config.Set(home, "events", "tools", false))
	text, err := os.ReadFile(kept)
	require.NoError(t, err)
	require.JSONEq(t, `{"version": 1, "events": {"keep_days": 3, "tools": false}}`, string(text))
}

func TestAMisspeltVersionIsNamed(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.WriteFile(config.Path(home), []byte(`{"version": "1"}`), 0o600))
	require.ErrorContains(t, config.Read(home, "events", new(any)), `"version" must be a whole number`)
}
