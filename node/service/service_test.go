package service

import (
	"encoding/xml"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	oddProgram = "/opt/R&D 100%/engrimd"
	oddHome    = "/home/zoë/<$a>"
)

func TestSystemdUnitQuotesPaths(t *testing.T) {
	unit := string(systemd("engrim", oddHome, "/home/zoë", "/home/zoë/.config").render(oddProgram))
	assert.Contains(t, unit, `ExecStart="/opt/R&D 100%%/engrimd" --service --home "/home/zoë/<$$a>"`+"\n")
}

func TestLaunchdAgentKeepsPathsWhole(t *testing.T) {
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
	}
	require.NoError(t, xml.Unmarshal(launchd("engrim", oddHome, "/Users/z", 501).render(oddProgram), &plist))
	assert.Equal(t, []string{oddProgram, "--service", "--home", oddHome}, plist.Arguments)
}

func TestLogonTaskKeepsPathsWhole(t *testing.T) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(taskScheduler("engrim", oddHome, `PC\zoë`).render(oddProgram))
	require.NoError(t, err)
	decoder := xml.NewDecoder(strings.NewReader(string(text)))
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	var task struct {
		User      string `xml:"Triggers>LogonTrigger>UserId"`
		Arguments string `xml:"Actions>Exec>Arguments"`
	}
	require.NoError(t, decoder.Decode(&task))
	assert.Equal(t, `PC\zoë`, task.User)
	assert.Equal(t, `--headless "`+oddProgram+`" --service --home "`+oddHome+`"`, task.Arguments)
}

func TestBackgroundNodeKeepsItsSettings(t *testing.T) {
	home := t.TempDir()
	for _, name := range carried() {
		t.Setenv(name, "")
	}
	t.Setenv("ENGRIM_LISTEN", "127.0.0.1:7")
	require.NoError(t, remember(home, filepath.Join(home, "memory.db")))
	require.NoError(t, os.Unsetenv("ENGRIM_LISTEN"))
	require.NoError(t, remember(home, filepath.Join(home, "memory.db")))

	t.Setenv("ENGRIM_DB", "a hook's own store")
	require.NoError(t, RestoreEnv(home))
	assert.Equal(t, "127.0.0.1:7", os.Getenv("ENGRIM_LISTEN"))
	assert.Empty(t, os.Getenv("ENGRIM_DB"))

	assert.True(t, Wanted(home))
	stopped, err := Stop(t.Context(), home)
	require.NoError(t, err)
	assert.False(t, stopped)
	assert.False(t, Wanted(home))
}

func TestNewerSettingsAreLeftAlone(t *testing.T) {
	home := t.TempDir()
	const newer = `{"version": 2, "wanted": true, "env": []}`
	require.NoError(t, os.WriteFile(filepath.Join(home, settingsFile), []byte(newer), 0o600))
	require.ErrorIs(t, remember(home, filepath.Join(home, "memory.db")), errNewer)
	_, err := Stop(t.Context(), home)
	require.NoError(t, err)
	kept, err := os.ReadFile(filepath.Join(home, settingsFile))
	require.NoError(t, err)
	assert.Equal(t, newer, string(kept))
}
