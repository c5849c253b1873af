package loopback

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

const known = "Refunds go through the ledger service"

// foundWith makes a team with one decision, and returns that decision's uid.
func foundWith(admin *lab.Machine, mailbox string) string {
	admin.Run("team", "create", "acme", "--as", "alice")
	admin.Run("team", "share", "acme")
	admin.Run("mailbox", "add", mailbox, "--team", "acme")
	return admin.Add(known)
}

func give(job *lab.Machine, token string) { job.Env = append(job.Env, "ENGRIM_TOKEN="+token) }

func startHook(m *lab.Machine) string {
	return m.Pipe(fmt.Sprintf(`{"hook_event_name":"SessionStart","session_id":"s1","cwd":%q}`, m.Dir), "hook")
}

func TestAJobReadsAndProposesByToken(t *testing.T) {
	for _, kind := range []string{"folder", "relay"} {
		t.Run(kind, func(t *testing.T) {
			l, m := machines(t, "server", "alice", "job", "next", "late")
			alice, job, next, late := m[1], m[2], m[3], m[4]
			box := t.TempDir()
			if kind == "relay" {
				box = m[0].Relay().Address
			}
			uid := foundWith(alice, box)
			alice.Run("add", "-t", "fact", "-s", "Alice keeps this to herself", "--private")
			token := alice.Token("acme", "cloud", "propose")
			team := alice.Run("team", "list", "--json")
			for _, m := range m[2:] {
				give(m, token)
			}

			assert.Contains(t, startHook(job), known)
			assert.Empty(t, l.Grep(job.Home, "to herself"))
			refused(t, job, "a token cannot change", "edit", uid, "-s", "edited")
			refused(t, job, "a token cannot forget", "forget", uid, "--yes")
			refused(t, job, "by a token", "team", "invite", "acme", "mallory")
			refused(t, job, "by a token", "pair")
			proposal := job.Add("Webhooks are retried three times")
			refused(t, job, "a token cannot approve", "approve", proposal)
			job.Run("sync")
			assert.Empty(t, l.Grep(job.Home, token[len(token)-40:]))
			assert.Equal(t, []string{known}, summaries(next))

			alice.Run("sync")
			assert.Regexp(t, "(?s)cloud.*Webhooks are retried|Webhooks are retried.*cloud", alice.Run("inbox"))
			assert.Equal(t, team, alice.Run("team", "list", "--json"))
			alice.Run("approve", proposal)
			alice.Run("sync")
			assert.Contains(t, startHook(next), "Webhooks are retried")

			alice.Run("team", "remove", "acme", "cloud", "--yes")
			alice.Add("After the withdrawal")
			alice.Run("sync")
			refused(t, job, "withdrawn", "sync")
			assert.Contains(t, job.Run("status"), "withdrawn")
			assert.Empty(t, l.Grep(job.Home, "After the withdrawal"))
			assert.NotContains(t, startHook(late), known)
			refused(t, late, "withdrawn", "sync")
		})
	}
}

func TestAReadTokenWritesNothing(t *testing.T) {
	l, m := machines(t, "alice", "job")
	alice, job := m[0], m[1]
	box := t.TempDir()
	foundWith(alice, box)
	give(job, alice.Token("acme", "ci", "read"))
	files := l.Grep(box, "")

	assert.Equal(t, []string{known}, summaries(job))
	refused(t, job, "can only read", "add", "-t", "fact", "-s", "Something new")
	job.Run("add", "-t", "fact", "-s", "For this job alone", "--private")
	job.Run("sync")
	assert.Equal(t, files, l.Grep(box, ""))
}

func TestTokensThatAreOfNoUse(t *testing.T) {
	_, m := machines(t, "alice", "mistyped", "ticket", "cut-off", "bob")
	alice, mistyped, ticket, cutOff, bob := m[0], m[1], m[2], m[3], m[4]
	bob.Run("team", "create", "solo", "--as", "bob")
	refused(t, bob, "mailbox add", "team", "token", "solo", "ci", "--can", "read")
	box := folderIn(t, t.TempDir(), "box")
	foundWith(alice, box)
	token := alice.Token("acme", "ci", "propose")

	give(mistyped, token[:len(token)-9]+token[len(token)-8:])
	assert.NotContains(t, startHook(mistyped), "memory")
	refused(t, mistyped, "cut short or altered", "sync")
	assert.Contains(t, mistyped.Run("status"), "cut short or altered")
	give(ticket, alice.Ticket("acme", "carol"))
	refused(t, ticket, "team join", "sync")
	refused(t, alice, "ENGRIM_TOKEN", "team", "join", token)

	give(bob, token)
	bob.Add("Bob's own work goes on")
	assert.Equal(t, []string{"Bob's own work goes on"}, summaries(bob))
	assert.Contains(t, bob.Run("status"), "ENGRIM_TOKEN is not used")

	give(cutOff, " "+strings.ToUpper(token[:50])+"\r\n"+token[50:]+"\n")
	require.NoError(t, os.Rename(box, box+" away"))
	cutOff.Add("Written with no mailbox in reach")
	refused(t, cutOff, "1 proposal", "sync")
	require.NoError(t, os.Rename(box+" away", box))
	cutOff.Run("sync")
	alice.Run("sync")
	assert.Contains(t, alice.Run("inbox"), "Written with no mailbox in reach")
}

func TestAJobsProposalIsHandedInOrItsSyncFails(t *testing.T) {
	l, m := machines(t, "alice", "job")
	alice, job := m[0], m[1]
	box := t.TempDir()
	foundWith(alice, box)
	first, second := alice.Token("acme", "first", "propose"), alice.Token("acme", "second", "propose")
	give(job, first)
	job.Add("Handed in at once")
	job.Run("sync")
	alice.Run("sync")

	for _, pack := range l.Grep(box, "") {
		if filepath.Dir(pack) != box {
			require.NoError(t, os.Remove(pack))
		}
	}
	job.Add("Written while the mailbox was empty")
	refused(t, job, "1 proposal was not handed in", "sync")
	assert.Contains(t, job.Run("status"), "emptied or rewound")

	alice.Run("team", "remove", "acme", "first", "--yes")
	refused(t, job, "withdrawn", "sync")
	give(job, second)
	job.Run("sync")
	job.Add("Written just before the token changed")
	job.Run("status")
	alice.Run("team", "remove", "acme", "second", "--yes")
	give(job, alice.Token("acme", "third", "propose"))
	job.Run("sync")
	alice.Run("sync")
	for _, proposal := range []string{"at once", "was empty", "token changed"} {
		assert.Contains(t, alice.Run("inbox"), proposal)
	}
}
