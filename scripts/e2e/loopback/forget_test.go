package loopback

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATeammatesForgetIsUndoneFromTheBin(t *testing.T) {
	_, m := machines(t, "alice", "bob")
	alice, bob := m[0], m[1]
	box := t.TempDir()
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	alice.Run("mailbox", "add", box, "--team", "acme")
	ticket := alice.Ticket("acme", "bob")
	alice.Run("sync")
	bob.Run("team", "join", ticket, "--mailbox", box, "--yes")
	alice.Run("sync")
	bob.Run("sync")
	bob.Run("team", "share", "acme")
	uid := bob.Add("Refunds go through Zanzibar")
	bob.Run("sync")
	alice.Run("sync")
	bob.Run("forget", uid)
	assert.Contains(t, bob.Run("sync"), ", received 0.", "what the mailbox offers of a forgotten record is dropped")
	alice.Run("sync")

	assert.Regexp(t, "forgotten .*by bob.*engrim bin restore", alice.Run("since", "yesterday"))
	assert.Regexp(t, `Zanzibar\s+forgotten .* by bob`, alice.Run("bin"))
	alice.Run("bin", "restore", uid)
	alice.Run("sync")
	bob.Run("sync")
	bob.Run("bin", "restore", uid)
	assert.Equal(t, []string{"Refunds go through Zanzibar"}, summaries(bob))
	assert.Contains(t, alice.Run("list"), "bob")
}

func TestWhatWasPurgedDoesNotReturnToTheBinFromAPeer(t *testing.T) {
	_, m := machines(t, "a", "b")
	a, b := m[0], m[1]
	uid := a.Add("Refunds go through Zanzibar")
	a.Pair(b)
	a.Run("forget", uid)
	a.Run("purge")
	b.Node()
	a.Run("sync")
	assert.NotContains(t, a.Run("bin"), "Zanzibar")
	assert.Contains(t, a.Run("purge"), " 0 encrypted changes")
	assert.Contains(t, b.Run("bin"), "by your machine a")
}

func TestForgetReachesTheMailboxOfAReplacedSpace(t *testing.T) {
	for _, kind := range []string{"folder", "relay"} {
		t.Run(kind, func(t *testing.T) {
			_, m := machines(t, "server", "founder", "b")
			server, founder, b := m[0], m[1], m[2]
			box := t.TempDir()
			if kind == "relay" {
				box = server.Relay().Address
			}
			founder.Run("mailbox", "add", box)
			uid := founder.Add("to be forgotten")
			founder.Add("to be kept")
			founder.Pair(b)
			founder.Run("sync")
			old, err := filepath.Glob(filepath.Join(box, "engrim-*", "*"))
			require.NoError(t, err)
			b.Run("unpair", "founder", "--yes")
			b.Run("sync")
			if kind == "relay" {
				forget := b.Start("forget", uid)
				require.NoError(t, forget.Wait())
				_, command, found := strings.Cut(forget.Stderr(), "`engrim relay evict ")
				require.True(t, found, forget.Stderr())
				server.Run("relay", "evict", command[:16], "--yes")
				return
			}
			entries := func() (count int) {
				packs, err := filepath.Glob(filepath.Join(filepath.Dir(old[0]), "*"))
				require.NoError(t, err)
				for _, pack := range packs {
					content, err := os.ReadFile(pack)
					require.NoError(t, err)
					count += strings.Count(string(content), "-> scrypt ")
				}
				return count
			}
			before := entries()
			b.Run("forget", uid)
			b.Run("sync")
			assert.Equal(t, before-1, entries())
		})
	}
}
