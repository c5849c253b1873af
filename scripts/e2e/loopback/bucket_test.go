package loopback

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
	"engrim/sync/mailbox/s3/s3test"
)

const bucket = "s3://" + s3test.Bucket + "/acme"

// shell returns the machine as a shell with more variables sees it. It never asks a metadata service.
func shell(m *lab.Machine, variables ...string) *lab.Machine {
	in := *m
	in.Env = slices.Concat(m.Env, []string{"AWS_EC2_METADATA_DISABLED=true"}, variables)
	return &in
}

func withKey(m *lab.Machine, key string, variables ...string) *lab.Machine {
	return shell(m, append([]string{"AWS_ACCESS_KEY_ID=" + key, "AWS_SECRET_ACCESS_KEY=" + s3test.SecretKey}, variables...)...)
}

func TestRunningNodeTakesABucketsCredentialsFromEachCommand(t *testing.T) {
	l, m := machines(t, "a", "b")
	server := s3test.New(t)
	a, b, endpoint := withKey(m[0], s3test.Writer), withKey(m[1], s3test.Writer), "AWS_ENDPOINT_URL="+server.URL
	node := shell(m[0]).Node()
	refused(t, shell(m[0], endpoint), "no credentials", "mailbox", "add", bucket)
	refused(t, shell(a, endpoint), "does not exist", "mailbox", "add", "s3://mistyped")
	refused(t, withKey(a, s3test.Reader, endpoint), "read-only", "mailbox", "add", bucket)
	shell(a, endpoint).Run("mailbox", "add", bucket)
	a.Pair(b)

	want := []string{}
	for key, problem := range map[string]string{"AKIAWRONG": "does not accept these credentials", s3test.Expired: "have expired", s3test.Reader: "read-only"} {
		in := withKey(a, key)
		_, _ = in.Try("sync") // or the node would send the record at once, with the last key
		want = append(want, "written with "+key)
		in.Add("written with " + key)
		refused(t, in, problem, "sync")
		assert.Contains(t, m[0].Run("status"), problem)
		a.Run("sync")
		assert.NotContains(t, m[0].Run("status"), problem)
	}
	shell(m[0]).Run("sync") // a shell without credentials leaves the node those that it has
	node.Stop()
	b.Run("sync")
	assert.ElementsMatch(t, want, summaries(b))
	assert.Empty(t, l.Grep(a.Home, s3test.SecretKey))
	assert.NotContains(t, node.Stderr(), s3test.Writer)
}

func TestBucketKeepsTheProfileThatItWasAddedWith(t *testing.T) {
	_, m := machines(t, "alice")
	server, alice := s3test.New(t), shell(m[0])
	profiles := func(key string) {
		text := fmt.Sprintf("[my-work]\r\naws_access_key_id = %s\r\naws_secret_access_key = %s\r\n", key, s3test.SecretKey)
		require.NoError(t, os.WriteFile(filepath.Join(folderIn(t, alice.Home, ".aws"), "credentials"), []byte(text), 0o600))
	}
	profiles(s3test.Writer)
	alice.Run("team", "create", "acme", "--as", "alice")
	refused(t, shell(alice, "AWS_PROFILE=typo"), `profile "typo"`, "mailbox", "add", bucket+"?endpoint="+server.URL, "--team", "acme")
	shell(alice, "AWS_PROFILE=my-work", "AWS_ENDPOINT_URL="+server.URL).Run("mailbox", "add", bucket, "--team", "acme")
	other := s3test.New(t)
	withKey(alice, "AKIAOTHER", "AWS_ENDPOINT_URL="+other.URL).Run("sync")
	assert.Empty(t, other.Count())

	profiles("AKIAWRONG")
	refused(t, alice, `profile "my-work"`, "sync")
	withKey(alice, s3test.Writer, "AWS_ENDPOINT_URL="+server.URL).Run("mailbox", "add", bucket, "--team", "acme")
}

func TestTeammatesEndpointGetsCredentialsOnlyByConsent(t *testing.T) {
	_, m := machines(t, "alice", "bob")
	first, second := s3test.New(t), s3test.New(t)
	alice, bob := withKey(m[0], s3test.Writer), withKey(m[1], s3test.Writer)
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	shell(alice, "AWS_ENDPOINT_URL="+first.URL).Run("mailbox", "add", bucket, "--team", "acme")
	alice.Add("from alice")
	ticket := alice.Ticket("acme", "bob")
	first.Count()
	refused(t, bob, "--yes", "team", "join", ticket)
	assert.Empty(t, first.Count())
	bob.Run("team", "join", ticket, "--yes")
	assert.Equal(t, []string{"from alice"}, summaries(bob))

	later := "s3://" + s3test.Bucket + "/later?endpoint=" + second.URL
	alice.Run("mailbox", "add", later, "--team", "acme")
	alice.Run("sync")
	second.Count()
	bob.Run("sync")
	bob.Run("sync")
	assert.Contains(t, bob.Run("status"), "if you trust it")
	assert.Empty(t, second.Count())
	bob.Run("mailbox", "add", later, "--team", "acme")
	assert.NotContains(t, bob.Run("status"), "if you trust it")
}

func TestJobTrustsOnlyTheEndpointsThatItsTokensMakerAgreedTo(t *testing.T) {
	_, m := machines(t, "alice", "bob", "job")
	chosen, planted := s3test.New(t), s3test.New(t)
	alice, bob, job := withKey(m[0], s3test.Writer), withKey(m[1], s3test.Writer), withKey(m[2], s3test.Writer)
	foundWith(alice, bucket+"?endpoint="+chosen.URL)
	bob.Run("team", "join", alice.Ticket("acme", "bob"), "--yes")
	bob.Run("mailbox", "add", "s3://"+s3test.Bucket+"/a?endpoint="+planted.URL, "--team", "acme")
	bob.Run("sync")
	alice.Run("sync")
	give(job, alice.Token("acme", "ci", "propose"))
	planted.Count()

	assert.Contains(t, startHook(job), known)
	job.Add("Found out by the job")
	job.Run("sync")
	assert.Empty(t, planted.Count())
	alice.Run("sync")
	assert.Contains(t, alice.Run("inbox"), "Found out by the job")
}
