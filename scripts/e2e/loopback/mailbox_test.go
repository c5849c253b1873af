package loopback

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

func folderIn(t *testing.T, parent, name string) string {
	path := filepath.Join(parent, name)
	require.NoError(t, os.MkdirAll(path, 0o700))
	return path
}

func TestFolderReachesMyOtherDeviceAndSurvivesBeingAway(t *testing.T) {
	_, m := machines(t, "a", "b")
	a, b := m[0], m[1]
	box := filepath.Join(t.TempDir(), "my box")
	refused(t, a, "does not exist", "mailbox", "add", box)
	refused(t, a, "own keys", "mailbox", "add", a.Home)
	refused(t, a, "whole address", "mailbox", "add", "localhost:7373")
	a.Run("mailbox", "add", folderIn(t, box, ""))
	a.Pair(b)
	assert.Contains(t, b.Run("mailbox", "list"), box)

	require.NoError(t, os.Rename(box, box+" away"))
	a.Add("written while it was away")
	refused(t, a, "is missing", "sync")
	assert.Contains(t, a.Run("status"), "is missing")
	require.NoError(t, os.Rename(box+" away", box))
	a.Run("sync")
	b.Run("sync")
	assert.Equal(t, []string{"written while it was away"}, summaries(b))
	assert.NotContains(t, a.Run("status"), "is missing")

	a.Run("mailbox", "remove", box+"/")
	assert.Contains(t, a.Run("mailbox", "list"), "no mailbox")
	assert.NotContains(t, a.Run("status"), box)
	refused(t, a, "no such mailbox", "mailbox", "remove", box)
}

func TestTeamFolderIsUsedOnlyByConsent(t *testing.T) {
	_, m := machines(t, "alice", "bob", "carol")
	alice, bob, carol := m[0], m[1], m[2]
	box := folderIn(t, t.TempDir(), "shared")
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	alice.Run("mailbox", "add", box, "--team", "acme")
	alice.Add("from alice")
	ticket := alice.Ticket("acme", "bob")

	refused(t, bob, "--mailbox PATH", "team", "join", ticket)
	refused(t, bob, "none of this team's files", "team", "join", ticket, "--mailbox", bob.Dir)
	bob.Run("team", "join", ticket, "--mailbox", box)
	assert.Equal(t, []string{"from alice"}, summaries(bob))
	refused(t, carol, "has been used", "team", "join", ticket, "--yes")
	bob.Add("from bob")
	bob.Run("sync")
	alice.Run("sync")
	assert.ElementsMatch(t, []string{"from alice", "from bob"}, summaries(alice))

	alice.Node()
	carol.Run("team", "join", alice.Ticket("acme", "carol"))
	assert.Contains(t, carol.Run("mailbox", "list"), "a teammate uses a folder of this name")
	assert.NotContains(t, carol.Run("status"), box)
}

func TestRelayAdmitsBySecretAndObeysItsOperator(t *testing.T) {
	_, m := machines(t, "server", "a", "b", "outsider")
	server, a, b, outsider := m[0], m[1], m[2], m[3]
	refused(t, server, "no relay has run", "relay", "list")
	relay := server.Relay("--quota", "20KiB", "--max-spaces", "1")
	refused(t, server, "already runs", "relay")
	_, public, _ := strings.Cut(relay.Address, "@")
	refused(t, outsider, "does not serve this memory", "mailbox", "add", "engrim://"+public)
	refused(t, outsider, "secret", "mailbox", "add", "engrim://wrong@"+public)
	assert.Contains(t, outsider.Run("status"), "Not paired")

	a.Run("mailbox", "add", relay.Address)
	refused(t, outsider, "--max-spaces", "mailbox", "add", relay.Address)
	a.Pair(b)
	a.Fill("too much", 60)
	refused(t, a, "quota", "sync")
	assert.Regexp(t, `it was read, but \d+ change.*quota`, a.Run("status"))

	relay.Stop()
	refused(t, a, "check that `engrim relay` runs", "sync")
	again := server.Relay("--http", "127.0.0.1:0")
	assert.Equal(t, relay.Address, again.Address)
	a.Run("sync")
	b.Run("sync")
	assert.Len(t, summaries(b), 60)
	for route, want := range map[string]string{"/healthz": "ok", "/metrics": "engrim_relay_entries 61"} {
		response, err := http.Get("http://" + again.HTTP + route)
		require.NoError(t, err)
		body, _ := io.ReadAll(response.Body)
		assert.Contains(t, string(body), want)
		require.NoError(t, response.Body.Close())
	}

	var spaces []struct{ Space string }
	server.JSON(&spaces, "relay", "list")
	require.Len(t, spaces, 1)
	server.Run("relay", "evict", spaces[0].Space[:6], "--yes")
	refused(t, a, "evicted", "sync")
	server.Run("relay", "readmit", spaces[0].Space[:6])
	assert.NotContains(t, server.Run("relay", "address", "--new-secret"), relay.Address)
	assert.Contains(t, a.Run("sync"), "sent 61")
	refused(t, outsider, "secret", "mailbox", "add", relay.Address)

	a.Run("mailbox", "remove")
	b.Run("sync")
	for _, m := range []*lab.Machine{a, b} {
		assert.Contains(t, m.Run("mailbox", "list"), "no mailbox")
		assert.NotContains(t, m.Run("status", "--json"), `"mailbox"`)
	}
}

func TestJoiningThroughARelayThatTheTicketDoesNotName(t *testing.T) {
	_, m := machines(t, "server", "alice", "bob")
	relay, alice, bob := m[0].Relay(), m[1], m[2]
	alice.Run("team", "create", "acme", "--as", "alice")
	ticket := alice.Ticket("acme", "bob")
	alice.Run("mailbox", "add", relay.Address, "--team", "acme")
	refused(t, bob, "could be reached", "team", "join", ticket)
	bob.Run("team", "join", ticket, "--mailbox", relay.Address)
	assert.Contains(t, bob.Run("mailbox", "list"), "relay")
}

func TestTeamLivesOnARelayWithNoTwoMembersAwake(t *testing.T) {
	l, m := machines(t, "server", "alice", "bob", "bob2", "carol")
	server, alice, bob, bob2, carol := m[0], m[1], m[2], m[3], m[4]
	relay := server.Relay()
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	alice.Run("mailbox", "add", relay.Address, "--team", "acme")
	alice.Add("from alice")
	bob.Run("mailbox", "add", folderIn(t, t.TempDir(), "bob's own"))
	bob.Pair(bob2)

	ticket := alice.Ticket("acme", "bob")
	bob.Run("team", "join", ticket)
	refused(t, carol, "has been used", "team", "join", ticket)
	carol.Run("team", "join", alice.Ticket("acme", "carol"))
	secret, _, _ := strings.Cut(strings.TrimPrefix(relay.Address, "engrim://"), "@")
	assert.Empty(t, l.Grep(bob.Home, secret))

	// Bob's other device follows him in, by way of his folder and the team's relay.
	bob.Run("sync")
	bob2.Run("sync")
	assert.Equal(t, []string{"from alice"}, summaries(bob2))

	carol.Add("carol, before")
	carol.Run("sync")
	alice.Run("team", "remove", "acme", "carol", "--yes")
	alice.Add("after the removal")
	alice.Run("sync")
	carol.Add("carol, after")
	_, _ = carol.Try("sync")
	assert.Empty(t, l.Grep(carol.Home, "after the removal"))
	assert.Contains(t, carol.Run("status"), "no longer")
	bob2.Run("sync")
	assert.ElementsMatch(t, []string{"from alice", "carol, before", "after the removal"}, summaries(bob2))
}

func TestMailboxesOutliveTheLossOfTheFoundingDevice(t *testing.T) {
	for _, kind := range []string{"folder", "relay"} {
		t.Run(kind, func(t *testing.T) {
			_, m := machines(t, "server", "founder", "b", "c")
			founder, b, c := m[1], m[2], m[3]
			box := t.TempDir()
			if kind == "relay" {
				box = m[0].Relay().Address
			}
			founder.Run("mailbox", "add", box)
			founder.Add("before")
			founder.Pair(b)
			b.Run("unpair", "founder", "--yes")
			b.Pair(c)
			b.Add("after")
			b.Run("sync")
			c.Run("sync")
			assert.ElementsMatch(t, []string{"before", "after"}, summaries(c))
			_, _ = founder.Try("sync")
			assert.Equal(t, []string{"before"}, summaries(founder))
		})
	}
}

func TestSyncClaimsNoMoreThanItDid(t *testing.T) {
	_, m := machines(t, "laptop", "desktop")
	laptop, desktop := m[0], m[1]
	laptop.Run("team", "create", "acme", "--as", "alice")
	laptop.Run("mailbox", "add", t.TempDir(), "--team", "acme")
	laptop.Pair(desktop)
	notes := func(m *lab.Machine) string {
		p := m.Start("sync")
		require.NoError(t, p.Wait())
		return p.Stderr()
	}
	away := notes(laptop)
	assert.Contains(t, away, "desktop: no answer")
	assert.NotContains(t, away, "changes wait", "the personal space has no mailbox")

	laptop.Run("unpair", "desktop")
	assert.Contains(t, notes(desktop), "acme: this machine is no longer one of")
}

func TestReplacedSpaceIsNotFetchedAgain(t *testing.T) {
	_, m := machines(t, "old", "a")
	old, a := m[0], m[1]
	old.Fill("fact", 30)
	old.Run("mailbox", "add", t.TempDir())
	old.Pair(a)
	a.Run("unpair", "old", "--yes")
	a.Run("sync")
	assert.Regexp(t, `^Synced with .*: nothing new\.\n$`, a.Run("sync"))
}
