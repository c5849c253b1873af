package loopback

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
	"engrim/sync/mailbox/s3/s3test"
)

func TestAMemberWhoMayOnlyReadTheMailbox(t *testing.T) {
	_, m := machines(t, "alice", "bob")
	alice, bob := m[0], m[1]
	server := s3test.New(t)
	give := func(m *lab.Machine, key string) {
		m.Env = append(m.Env, "AWS_ENDPOINT_URL="+server.URL)
		for name, value := range s3test.Variables(key) {
			m.Env = append(m.Env, name+"="+value)
		}
	}
	give(alice, s3test.Writer)
	give(bob, s3test.Reader)
	box := "s3://" + s3test.Bucket + "/acme"
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	alice.Run("mailbox", "add", box, "--team", "acme", "--yes")
	alice.Add("before")

	joining := bob.Start("team", "join", alice.Ticket("acme", "bob"), "--mailbox", box, "--yes")
	require.NoError(t, joining.Wait())
	assert.Regexp(t, "has not heard that you joined.*read-only", joining.Stderr())
	assert.Equal(t, []string{"before"}, summaries(bob))
	give(bob, s3test.Writer)
	bob.Run("sync")

	give(bob, s3test.Reader)
	alice.Add("after")
	alice.Run("sync")
	assert.Contains(t, bob.Run("sync"), "received 1", "with nothing to send, all is well")
	alice.Add("later")
	alice.Run("sync")
	bob.Add("one")
	bob.Add("two")
	const waiting = `it was read, but 2 changes could not be sent: .* is read-only`
	out, err := bob.Try("sync")
	require.ErrorContains(t, err, "exit status 1")
	assert.Regexp(t, waiting, err.Error())
	assert.Regexp(t, `^Fetched from s3://.*received 1\.\n$`, out)
	assert.Regexp(t, `^Not in sync\.\n- team acme: .*`+waiting, bob.Run("status"))
	assert.Contains(t, bob.Run("status", "--json"), `"unsent":2,"read_only":true`)

	// A fetch is no delivery: to leave on it would set the two records aside.
	bob.Run("team", "leave", "acme", "--yes")
	give(bob, s3test.Writer)
	bob.Run("sync")
	alice.Run("sync")
	assert.ElementsMatch(t, []string{"before", "after", "later", "one", "two"}, summaries(alice))
	assert.NotContains(t, alice.Run("team", "list"), "bob")
}
