package mailbox_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/kinds"
)

// A gitHost serves one repository with git's own HTTP backend.
type gitHost struct {
	dir, url        string
	password        atomic.Value // of the user "me", unless it is ""
	status          atomic.Int64 // if set, the answer to everything
	noPush          atomic.Bool
	requests, bytes atomic.Int64
}

func newGitHost(t *testing.T) *gitHost {
	h := &gitHost{dir: newRepository(t)}
	h.password.Store("")
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(h.dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=me"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // CGI takes no chunks
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		h.requests.Add(1)
		switch user, password, _ := r.BasicAuth(); {
		case h.status.Load() != 0:
			w.WriteHeader(int(h.status.Load()))
		case h.password.Load() != "" && (user != "me" || password != h.password.Load()):
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "no user has the password "+password, http.StatusUnauthorized)
		case h.noPush.Load() && strings.Contains(r.URL.String(), "receive-pack"):
			w.WriteHeader(http.StatusForbidden)
		default:
			answer := httptest.NewRecorder()
			backend.ServeHTTP(answer, r)
			h.bytes.Add(int64(len(body) + answer.Body.Len()))
			w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w)
		}
	}))
	t.Cleanup(server.Close)
	h.url = server.URL + "/remote.git"
	return h
}

// as returns the host's address with credentials, or for "" without.
func (h *gitHost) as(credentials string) mailbox.Address {
	a := must(kinds.Parse("git+" + h.url))
	a.Secret = credentials
	return a
}

func (h *gitHost) backend(t *testing.T, credentials string) *backend {
	s := gitSite(t, h.dir)
	s.Address = h.as(credentials)
	return prepared(t, s)
}

// cost returns the bytes that do moves.
func (h *gitHost) cost(do func()) int64 {
	before := h.bytes.Load()
	do()
	return h.bytes.Load() - before
}

func TestGitMovesOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), paired(t, "a", "b")
	b := h.backend(t, "")
	m[0].add(slices.Repeat([]string{"old"}, 300)...)
	assert.Greater(t, h.cost(func() { m[0].sync(b) }), int64(100_000))
	m[1].sync(b)
	var branches strings.Builder
	code := commitTo(t, h.dir, "refs/heads/main")
	for i := range 500 {
		fmt.Fprintf(&branches, "%s refs/pull/%d/head\n", code, i)
	}
	for i := range 4 {
		m[i%2].add("new")
		assert.Less(t, h.cost(func() { m[i%2].sync(b) }), int64(10_000), "a push")
		assert.Less(t, h.cost(func() { m[1-i%2].sync(b) }), int64(10_000), "a fetch")
	}
	assert.Len(t, m[1].summaries(), 304)

	require.NoError(t, os.WriteFile(filepath.Join(h.dir, "packed-refs"), []byte(branches.String()), 0o600))
	id, _ := m[0].personal()
	before := h.requests.Load()
	assert.Less(t, h.cost(func() { must(b.open(m[0].Device(), id).Stamp(t.Context())) }), int64(1000), "a poll, however many refs there are")
	assert.EqualValues(t, 2, h.requests.Load()-before)
}

func TestGitCredentialsAreNeitherShownNorKeptNorAskedFor(t *testing.T) {
	asked := filepath.Join(t.TempDir(), "asked")
	t.Setenv("GIT_ASKPASS", script(t, t.TempDir(), "askpass", "touch '"+asked+"'"))
	stored := filepath.Join(t.TempDir(), "credentials")
	gitConfig(t, "[credential]\nhelper = store --file '"+filepath.ToSlash(stored)+"'\n")
	h, m := newGitHost(t), paired(t, "a")[0]
	h.password.Store("hunter@2")

	v := newVisitor(t, m, h.as("me:hunter%402"), true)
	require.NoError(t, v.sync())
	assert.NotContains(t, everything(v.Cache), "hunter")
	assert.NoFileExists(t, stored)
	assert.ErrorContains(t, newVisitor(t, m, h.as(""), true).sync(), "missing, wrong or expired")

	h.password.Store("renewed")
	err := v.sync()
	require.ErrorContains(t, err, "wrong or have expired")
	assert.NotContains(t, err.Error(), "hunter")
	assert.NoFileExists(t, asked)

	require.NoError(t, os.WriteFile(stored, []byte(strings.Replace(strings.TrimSuffix(h.url, "/remote.git"), "://", "://me:renewed@", 1)+"\n"), 0o600))
	assert.NoError(t, newVisitor(t, m, h.as(""), true).sync(), "by the user's own helper")
}

func TestGitShowsATeammatesHostNoSecretThatIsForEveryHost(t *testing.T) {
	h, m := newGitHost(t), paired(t, "a")[0]
	for _, config := range []string{"[http]\nextraHeader = X-Token: hunter2\n", "[credential]\nhelper = !echo password=hunter2\n"} {
		gitConfig(t, config)
		before := h.requests.Load()
		assert.ErrorContains(t, newVisitor(t, m, h.as(""), false).sync(), "is not visited")
		assert.Equal(t, before, h.requests.Load())
		assert.NoError(t, newVisitor(t, m, h.as(""), true).sync())
	}
}

func TestGitUsesTheCredentialsOfAJobsCheckout(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), paired(t, "a")[0]
	h.password.Store("hunter2")
	header := "AUTHORIZATION: basic " + base64.StdEncoding.EncodeToString([]byte("me:hunter2"))
	key := "http." + strings.TrimSuffix(h.url, "remote.git") + ".extraheader"
	for name, lend := range map[string]func(gitDir string){
		"a header": func(gitDir string) { runGit(t, gitDir, "config", key, header) },
		"a header in an included file": func(gitDir string) {
			file := filepath.Join(t.TempDir(), "credentials.config")
			runGit(t, gitDir, "config", "--file", file, key, header)
			runGit(t, gitDir, "config", "includeIf.gitdir:"+filepath.ToSlash(must(filepath.EvalSymlinks(gitDir)))+".path", file)
		},
		"a password in the remote": func(gitDir string) {
			runGit(t, gitDir, "config", "remote.origin.url", strings.Replace(h.url, "://", "://me:hunter2@", 1))
		},
	} {
		checkout := t.TempDir()
		gitDir := filepath.Join(checkout, ".git")
		runGit(t, gitDir, "init", "--template=")
		runGit(t, gitDir, "config", "remote.origin.url", h.url)
		v := newVisitor(t, m, h.as(""), true)
		v.checkout = checkout
		require.Error(t, v.sync(), name)
		lend(gitDir)
		m.add(name)
		assert.NoError(t, v.sync(), name)
	}
}

func TestGitSaysWhatIsWrongAndLosesNothing(t *testing.T) {
	t.Parallel()
	h, m := newGitHost(t), paired(t, "a", "b")
	b := h.backend(t, "")
	m[0].add("from a")
	m[0].sync(b)
	m[1].add("from b")

	h.noPush.Store(true)
	_, err := m[1].try(b)
	require.ErrorIs(t, err, mailbox.ErrReadOnly)
	assert.ErrorContains(t, err, "reading works")
	m[1].has("from a", "from b")
	h.noPush.Store(false)

	for status, want := range map[int64]string{429: "throttles", 404: "is no repository", 403: "refuses this machine", 500: "cannot read"} {
		h.status.Store(status)
		_, err := m[1].try(b)
		assert.ErrorContains(t, err, want)
	}
	h.status.Store(0)
	syncAll(b, m[1], m[0])
	m[0].has("from a", "from b")
}
