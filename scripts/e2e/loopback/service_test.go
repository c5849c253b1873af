//go:build unix

package loopback

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneNodePerHome(t *testing.T) {
	_, m := machines(t, "a", "b")
	a, b := m[0], m[1]
	a.Pair(b)
	node := a.Node()
	refused(t, a, "already running", "node", "run")
	refused(t, a, "ENGRIM_SERVICE is off", "node", "start")

	var syncs sync.WaitGroup
	for range 4 {
		syncs.Go(func() {
			_, err := b.Try("sync")
			assert.NoError(t, err)
		})
	}
	syncs.Wait()

	b.Env = append(b.Env, "ENGRIM_LISTEN="+a.Status().Node.Addrs[0])
	refused(t, b, "set ENGRIM_LISTEN", "node", "run")
	b.Run("sync")

	assert.Contains(t, a.Run("node", "stop"), "has stopped")
	assert.NoError(t, node.Wait())
	assert.Contains(t, a.Run("node", "stop"), "was not running")
}

func TestUnpairedNodeDoesNotListen(t *testing.T) {
	_, m := machines(t, "a")
	a := m[0]
	a.Env = slices.DeleteFunc(a.Env, func(v string) bool { return strings.HasPrefix(v, "ENGRIM_LISTEN=") })
	node := a.Node()
	assert.Empty(t, a.Status().Node.Addrs)

	require.NoError(t, os.RemoveAll(filepath.Join(a.Home, ".engrim")))
	assert.NoError(t, node.Wait(), "a node ends with its home")
}

func TestPairingLeavesANodeThatHooksRevive(t *testing.T) {
	l, m := machines(t, "a", "b")
	a, b := m[0], m[1]
	a.Env, b.Env = append(a.Env, "ENGRIM_SERVICE="), append(b.Env, "ENGRIM_SERVICE=")
	a.Pair(b)
	require.NotNil(t, a.Status().Node)
	running := b.Status().Node
	require.NotNil(t, running)
	a.Add("no command needed")
	l.Await("b has it", func() bool { return len(summaries(b)) == 1 })

	require.NoError(t, syscall.Kill(running.PID, syscall.SIGKILL))
	l.Await("b's node is gone", func() bool { return b.Status().Node == nil })
	a.Add("after the reboot")
	b.Pipe(`{"hook_event_name":"SessionStart"}`, "hook")
	l.Await("b has that too", func() bool { return len(summaries(b)) == 2 })
	assert.Equal(t, running.Addrs, b.Status().Node.Addrs)

	b.Run("node", "stop")
	b.Pipe(`{"hook_event_name":"SessionStart"}`, "hook")
	assert.Contains(t, b.Run("status"), "engrim node start")
	b.Run("node", "start")
	assert.NotNil(t, b.Status().Node)
}

// Package frozen has a node of an earlier release replaced.
func TestUpgradeStartsOnlyANodeThatIsMeantToRun(t *testing.T) {
	l, m := machines(t, "a")
	a := m[0]
	a.Env = append(a.Env, "ENGRIM_SERVICE=")
	assert.NotContains(t, a.Run("upgrade"), "Node")
	a.Run("node", "start")
	before := a.Status().Node.PID
	assert.NotContains(t, a.Run("upgrade"), "Node")
	assert.Equal(t, before, a.Status().Node.PID)

	require.NoError(t, syscall.Kill(before, syscall.SIGKILL))
	l.Await("the node is gone", func() bool { return a.Status().Node == nil })
	assert.Contains(t, a.Run("upgrade", "--plan"), "Node: would start")
	assert.Nil(t, a.Status().Node)
	assert.Contains(t, a.Run("upgrade"), "Node: started")
	assert.NotNil(t, a.Status().Node)

	a.Run("node", "stop")
	a.Run("upgrade")
	assert.Nil(t, a.Status().Node)
}

func TestInstallUnderAServiceManager(t *testing.T) {
	_, m := machines(t, "a")
	a := m[0]
	program, pattern := "systemctl", ".config/systemd/user/engrim.service"
	if runtime.GOOS == "darwin" {
		program, pattern = "launchctl", "Library/LaunchAgents/local.engrim.plist"
	}
	// The stand-in starts the node when told to, as the real one would.
	script := `#!/bin/sh
echo "$*" >>"$HOME/calls"
case "$*" in *" start "*|bootstrap*) engrimd --service --home "$HOME/.engrim" </dev/null >/dev/null 2>&1 & ;; esac
`
	require.NoError(t, os.WriteFile(filepath.Join(a.Home, program), []byte(script), 0o700))
	a.Env = append(a.Env, "ENGRIM_SERVICE=", "PATH="+a.Home+":"+bin)

	assert.Contains(t, a.Run("node", "install"), "will start it at every login")
	require.NotNil(t, a.Status().Node)
	unit, err := os.ReadFile(filepath.Join(a.Home, pattern))
	require.NoError(t, err)
	assert.Contains(t, string(unit), "engrimd")
	calls, err := os.ReadFile(filepath.Join(a.Home, "calls"))
	require.NoError(t, err)
	assert.Contains(t, string(calls), "enable ")

	a.Run("node", "uninstall")
	assert.Nil(t, a.Status().Node)
	assert.NoFileExists(t, filepath.Join(a.Home, pattern))
}
