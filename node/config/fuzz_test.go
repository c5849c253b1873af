package config_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/node/config"
)

// FuzzSet wants a setting to be written beside all else that the file says, or the file to stay as it is.
func FuzzSet(f *testing.F) {
	f.Add("\ufeff{\r\n // mine\r\n \"a\": {\"x\": 1,}, \"b\": [\"keep\"],}")
	f.Add(`{"version": 2}`)
	f.Add(`{"a": null, "b": 1}`)
	f.Add(`{"a": {"x": 1}, "a": {"x": 2}}`)
	home := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		require.NoError(t, os.WriteFile(config.Path(home), []byte(text), 0o600))
		var before, after any
		unreadable := config.Read(home, "b", &before)
		if err := config.Set(home, "a", "x", "set"); err != nil {
			left, _ := os.ReadFile(config.Path(home))
			require.Equal(t, text, string(left))
			return
		}
		var a map[string]any
		if config.Read(home, "a", &a) == nil {
			require.Equal(t, "set", a["x"])
		}
		require.Equal(t, unreadable, config.Read(home, "b", &after))
		require.Equal(t, before, after)
	})
}
