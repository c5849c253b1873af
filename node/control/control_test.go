package control

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/sync/pairing"
)

func TestSocketBelongsToOneHome(t *testing.T) {
	home := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	assert.False(t, Wake(home))
	lock, err := Acquire(t.Context(), home, nil)
	require.NoError(t, err)
	defer func() { assert.NoError(t, lock.Release()) }()
	t.Setenv("TMPDIR", home)
	listener, err := Listen(lock)
	require.NoError(t, err)
	assert.True(t, Wake(home))

	clone := t.TempDir()
	require.NoError(t, os.CopyFS(clone, os.DirFS(home)))
	assert.False(t, Wake(clone), "a copy must not talk to the original's node")

	assert.False(t, listener.Lost())
	require.NoError(t, listener.Close())
	assert.True(t, listener.Lost())
	assert.False(t, Wake(home))
}

func TestStateOutlivesTheNode(t *testing.T) {
	home := t.TempDir()
	peer := Peer{Peer: pairing.Peer{ID: "a", Addrs: []string{"192.0.2.1:7"}}, Route: "direct"}
	require.NoError(t, State{Version: Version, Node: &Node{PID: 1}, Port: 7, Peers: []Peer{peer}}.Save(home))
	got, err := View(home)
	require.NoError(t, err)
	peer.Route = ""
	assert.Equal(t, State{Version: Version, Port: 7, Peers: []Peer{peer}}, got)

	require.NoError(t, os.WriteFile(filepath.Join(home, stateFile), []byte("{"), 0o600))
	_, err = View(home)
	assert.ErrorContains(t, err, "delete it")
}
