//go:build unix

package loopback

import (
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node/control"
	"engrim/scripts/internal/lab"
)

// sleep stops a node, whose port then takes connections and answers none.
func sleep(t *testing.T, node *lab.Process) {
	require.NoError(t, syscall.Kill(node.PID(), syscall.SIGSTOP))
	t.Cleanup(node.Kill)
}

func TestNoCommandWaitsForASleeperThatHasAMailbox(t *testing.T) {
	for _, kind := range []string{"folder", "relay"} {
		t.Run(kind, func(t *testing.T) {
			_, m := machines(t, "server", "alice", "bob", "bob2", "carol")
			alice, bob, bob2, carol := m[1], m[2], m[3], m[4]
			box := t.TempDir()
			if kind == "relay" {
				box = m[0].Relay().Address
			}
			node := alice.Node()
			alice.Run("team", "create", "acme", "--as", "alice")
			alice.Run("mailbox", "add", box, "--team", "acme")
			carol.Run("team", "join", alice.Ticket("acme", "carol"), "--mailbox", box)
			alice.Run("team", "promote", "acme", "carol")
			carol.Run("sync")
			ticket := alice.Ticket("acme", "bob")
			sleep(t, node)

			// A node logs this of each peer that it has waited for in vain.
			run := func(m *lab.Machine, args ...string) (stderr string) {
				p := m.Start(args...)
				require.NoError(t, p.Wait())
				log, err := os.ReadFile(filepath.Join(m.Home, ".engrim", "node.log"))
				require.NoError(t, err)
				assert.NotRegexp(t, `peer lost.*(alice|`+strconv.Itoa(portOf(t, alice))+`)`, string(log), args[:min(len(args), 2)])
				return p.Stderr()
			}
			run(bob, "team", "join", ticket, "--mailbox", box)
			assert.Contains(t, run(bob, "sync"), "no answer")
			bob.Pair(bob2)
			run(bob, "mailbox", "add", t.TempDir())
			run(bob, "unpair", "bob2", "--yes")
			run(bob, "team", "leave", "acme", "--yes")
			run(carol, "team", "invite", "acme", "dave")
		})
	}
}

func portOf(t *testing.T, m *lab.Machine) int {
	state, err := control.LoadState(filepath.Join(m.Home, ".engrim"))
	require.NoError(t, err)
	return state.Port
}

func TestAPeerThatIsAwakeIsHeardBesideASleeperAndAMailbox(t *testing.T) {
	_, m := machines(t, "a", "awake", "lost")
	a, awake, lost := m[0], m[1], m[2]
	a.Pair(awake)
	a.Pair(lost)
	awake.Node()
	lost.Add("only the awake one has this")
	lost.Run("sync")
	sleep(t, lost.Node())

	box := t.TempDir()
	a.Run("mailbox", "add", box)
	a.Run("unpair", "lost", "--yes")
	assert.Equal(t, []string{"only the awake one has this"}, summaries(a))
	assert.Contains(t, a.Run("sync"), "Synced with awake")
}
