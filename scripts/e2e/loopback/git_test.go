package loopback

import (
	"encoding/base64"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
	"engrim/sync/pairing"
)

const gitPassword = "hunter2hunter2"

// A gitRemote is a bare repository, also served over HTTP to the user "me".
type gitRemote struct{ dir, url string }

// newGitRemote puts git on the machines' PATH.
func newGitRemote(t *testing.T, machines []*lab.Machine) gitRemote {
	program, err := exec.LookPath("git")
	require.NoError(t, err)
	r := gitRemote{dir: filepath.Join(t.TempDir(), "shop.git")}
	runGit(t, "init", "--bare", "--template=", r.dir)
	for _, m := range machines {
		m.Env = append(m.Env, "PATH="+bin+string(filepath.ListSeparator)+filepath.Dir(program), "GIT_CONFIG_NOSYSTEM=1")
	}
	server := httptest.NewServer(lab.GitHandler(program, filepath.Dir(r.dir), "me", gitPassword))
	t.Cleanup(server.Close)
	r.url = server.URL + "/shop.git"
	return r
}

func (r gitRemote) as(password string) string {
	return strings.Replace(r.url, "://", "://me:"+password+"@", 1)
}

func runGit(t *testing.T, args ...string) {
	t.Helper()
	out, err := exec.Command("git", args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// clonedFrom makes the machine's folder a checkout that git itself takes.
func clonedFrom(t *testing.T, m *lab.Machine, remote string) {
	runGit(t, "init", "--template=", m.Dir)
	runGit(t, "-C", m.Dir, "config", "remote.origin.url", remote)
}

func TestTicketIsAllThatATeammateNeedsWithAGitRemote(t *testing.T) {
	_, m := machines(t, "alice", "bob", "carol")
	remote, alice, bob, carol := newGitRemote(t, m), m[0], m[1], m[2]
	address := "git+file://" + filepath.ToSlash(remote.dir)
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	alice.Run("mailbox", "add", address, "--team", "acme", "--yes")
	alice.Add("from alice")
	bob.Run("team", "join", alice.Ticket("acme", "bob"), "--yes")
	assert.Equal(t, []string{"from alice"}, summaries(bob))
	ticket := alice.Ticket("acme", "carol")

	hook := filepath.Join(folderIn(t, remote.dir, "hooks"), "pre-receive")
	alice.Add("read without the right to push")
	alice.Run("sync")
	require.NoError(t, os.WriteFile(hook, []byte("#!/bin/sh\nexit 1\n"), 0o700))
	bob.Add("from bob")
	refused(t, bob, "reading works", "sync")
	assert.Contains(t, bob.Run("status"), "is read-only")
	assert.Len(t, summaries(bob), 3)
	joining := carol.Start("team", "join", ticket)
	require.NoError(t, joining.Wait())
	assert.Regexp(t, "has not heard that you joined.*would run its hooks.*add --yes", joining.Stderr())
	require.NoError(t, os.Remove(hook))
	carol.Run("team", "join", ticket)

	require.NoError(t, os.RemoveAll(filepath.Join(remote.dir, "refs", "engrim")))
	for _, m := range []*lab.Machine{bob, carol, alice, carol} {
		m.Run("sync")
	}
	for _, m := range m {
		assert.Len(t, summaries(m), 3, m.Name)
	}
	assert.NotContains(t, bob.Run("status"), "is read-only")

	require.NoError(t, os.Rename(remote.dir, remote.dir+" away"))
	refused(t, alice, "is no repository", "sync")
	assert.Contains(t, alice.Run("status"), "is no repository")
	require.NoError(t, os.Rename(remote.dir+" away", remote.dir))
	alice.Run("mailbox", "remove", address, "--team", "acme")
	bob.Run("sync")
	assert.Contains(t, bob.Run("mailbox", "list"), "no mailbox")
	_, _ = bob.Try("sync")
	caches, _ := os.ReadDir(filepath.Join(bob.Home, ".engrim", "mailbox-cache"))
	assert.Empty(t, caches)
}

func TestPasswordOfAGitRemoteStaysOnItsMachine(t *testing.T) {
	l, m := machines(t, "alice", "bob", "carol")
	remote, alice, bob, carol := newGitRemote(t, m), m[0], m[1], m[2]
	clonedFrom(t, alice, remote.as(gitPassword))
	shown := alice.Run("team", "create", "acme", "--as", "alice")
	assert.Contains(t, shown, "engrim mailbox add git+"+remote.url+" --team acme")
	alice.Run("team", "share", "acme")
	alice.Add("from alice")
	shown += alice.Run("mailbox", "add", "git+"+remote.as(gitPassword), "--team", "acme", "--yes")
	ticket := alice.Ticket("acme", "bob")
	parsed, err := pairing.ParseTicket(ticket, pairing.ForTeam)
	require.NoError(t, err)
	assert.Equal(t, []string{"git+" + remote.url}, parsed.Mailboxes)

	refused(t, bob, "missing, wrong or expired", "team", "join", ticket, "--yes")
	refused(t, bob, "wrong or have expired", "team", "join", ticket, "--mailbox", "git+"+remote.as("mistyped"))
	bob.Run("team", "join", ticket, "--mailbox", "git+"+remote.as(gitPassword))
	bob.Run("sync")

	clonedFrom(t, carol, remote.as(gitPassword))
	carol.Run("team", "join", alice.Ticket("acme", "carol"))
	assert.Equal(t, []string{"from alice"}, summaries(carol))
	assert.Empty(t, l.Grep(filepath.Join(carol.Home, ".engrim"), gitPassword))
	runGit(t, "-C", carol.Dir, "config", "remote.origin.url", remote.as("outdated"))
	refused(t, carol, "missing, wrong or expired", "sync")
	assert.Contains(t, carol.Run("status"), "missing, wrong or expired")

	for _, args := range [][]string{{"status"}, {"status", "--json"}, {"mailbox", "list", "--json"}, {"export", "--all"}} {
		shown += alice.Run(args...)
	}
	assert.NotContains(t, shown, gitPassword)
	for _, file := range l.Grep(filepath.Join(alice.Home, ".engrim"), gitPassword) {
		assert.Equal(t, "mailbox-passwords", filepath.Base(filepath.Dir(file)))
	}
}

func TestJobReachesAGitRemoteWithItsCheckoutsHeader(t *testing.T) {
	l, m := machines(t, "alice", "hooked", "listing", "syncing")
	remote, alice, job := newGitRemote(t, m), m[0], m[1]
	clonedFrom(t, alice, remote.as(gitPassword))
	alice.Run("team", "create", "acme", "--as", "alice")
	alice.Run("team", "share", "acme")
	alice.Run("mailbox", "add", "git+"+remote.url, "--team", "acme", "--yes")
	alice.Add(known)
	token, secret := alice.Token("acme", "ci", "propose"), base64.StdEncoding.EncodeToString([]byte("me:"+gitPassword))
	for _, job := range m[1:] {
		give(job, token)
		clonedFrom(t, job, remote.url)
		runGit(t, "-C", job.Dir, "config", "http."+strings.TrimSuffix(remote.url, "shop.git")+".extraheader", "AUTHORIZATION: basic "+secret)
	}
	assert.Contains(t, startHook(job), known)
	assert.Equal(t, []string{known}, summaries(m[2]))
	m[3].Run("sync")

	job.Add("from the job")
	job.Run("sync")
	alice.Run("sync")
	assert.Contains(t, alice.Run("inbox"), "from the job")
	assert.Empty(t, l.Grep(filepath.Join(job.Home, ".engrim"), secret))
}
