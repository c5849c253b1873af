package mailbox_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/kinds"
)

func init() {
	sites["git"] = func(t *testing.T) site { return gitSite(t, newRepository(t)) }
	must(0, errors.Join(os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull), os.Setenv("GIT_CONFIG_NOSYSTEM", "1")))
}

func runGit(t *testing.T, dir string, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "--git-dir", dir}, args...)...).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func newRepository(t *testing.T, options ...string) string {
	dir := filepath.Join(t.TempDir(), "remote.git")
	runGit(t, dir, append([]string{"init", "--bare", "--template="}, options...)...)
	return dir
}

// gitSite stores what its refs lead to. The rest is the host's garbage.
func gitSite(t *testing.T, dir string) site {
	return site{Address: must(kinds.Parse("git+" + dir)), stored: func() string {
		cmd := exec.Command("git", "--git-dir", dir, "cat-file", "--batch")
		cmd.Stdin = strings.NewReader(runGit(t, dir, "rev-list", "--objects", "--no-object-names", "--all"))
		return string(must(cmd.Output()))
	}, empty: func() {
		for ref := range strings.FieldsSeq(runGit(t, dir, "for-each-ref", "--format=%(refname)")) {
			runGit(t, dir, "update-ref", "-d", ref)
		}
	}}
}

// gitConfig is the user's configuration for one test.
func gitConfig(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "gitconfig")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	t.Setenv("GIT_CONFIG_GLOBAL", path)
}

func script(t *testing.T, dir, name, body string) string {
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o700))
	return filepath.Join(dir, name)
}

func commitTo(t *testing.T, dir, ref string) string {
	commit := runGit(t, dir, "commit-tree", "-m", "code", runGit(t, dir, "mktree"))
	runGit(t, dir, "update-ref", ref, commit)
	return commit
}

func mailboxRef(t *testing.T, dir string) string {
	return runGit(t, dir, "for-each-ref", "--format=%(refname)", "refs/engrim")
}

// A visitor is one machine at one address, on terms that the test chooses.
type visitor struct {
	mailbox.Visitor
	m        *machine
	box      mailbox.Mailbox
	checkout string
}

func newVisitor(t *testing.T, m *machine, a mailbox.Address, agreed bool) *visitor {
	id, _ := m.personal()
	v := &visitor{m: m}
	v.Visitor = mailbox.Visitor{Space: id, Device: m.Device(), Cache: t.TempDir(), Agreed: func() bool { return agreed }, Folder: func() string { return v.checkout }}
	v.box = a.Open(v.Visitor)
	return v
}

func (v *visitor) sync() error {
	id, local := v.m.personal()
	round := v.m.Begin(id)
	if _, err := v.box.Sync(v.m.t.Context(), local, nil); err != nil {
		return err
	}
	return round.End([32]byte{})
}

func TestGitKeepsOneRefWithNoHistoryAndNoCacheKeepsWhatIsForgotten(t *testing.T) {
	t.Parallel()
	for _, hash := range []string{"sha1", "sha256"} {
		dir, m := newRepository(t, "--object-format="+hash), paired(t, "a", "b")
		code, s := commitTo(t, dir, "refs/heads/main"), gitSite(t, dir)
		a, b := newVisitor(t, m[0], s.Address, true), newVisitor(t, m[1], s.Address, true)
		objects := func(v *visitor) string {
			return runGit(t, filepath.Join(v.Cache, "git"), "cat-file", "--batch", "--batch-all-objects") + everything(v.Cache)
		}
		uid := m[0].add("a mistake")
		sealed := trace(m[0].entries()[0])
		m[0].add("kept")
		require.NoError(t, errors.Join(a.sync(), b.sync()))
		require.Contains(t, objects(b), sealed)

		m[0].forget(uid)
		require.NoError(t, errors.Join(a.sync(), b.sync()))
		assert.NotContains(t, s.stored()+objects(a)+objects(b), sealed)
		ref := mailboxRef(t, dir)
		assert.Equal(t, "1", runGit(t, dir, "rev-list", "--count", ref))
		assert.Equal(t, ref+"\nrefs/heads/main", runGit(t, dir, "for-each-ref", "--format=%(refname)"))
		assert.Equal(t, code, runGit(t, dir, "rev-parse", "main"))
		runGit(t, dir, "fsck", "--strict")
	}
}

func TestGitLosesNothingOfTwentyAtOnce(t *testing.T) {
	t.Parallel()
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("m", i))
	}
	s, all := gitSite(t, newRepository(t)), paired(t, append(names, "reader")...)
	var pushing sync.WaitGroup
	for i, name := range names {
		all[i].add(name)
		v := newVisitor(t, all[i], s.Address, true)
		pushing.Go(func() { assert.NoError(t, v.sync()) })
	}
	pushing.Wait()
	require.NoError(t, newVisitor(t, all[20], s.Address, true).sync())
	all[20].has(names...)
}

func TestGitHeals(t *testing.T) {
	t.Parallel()
	for name, harm := range map[string]func(t *testing.T, dir, ref, first, cache string){
		"a deleted ref": func(t *testing.T, dir, ref, _, _ string) {
			runGit(t, dir, "update-ref", "-d", ref)
			runGit(t, dir, "prune")
		},
		"a rewound ref":       func(t *testing.T, dir, ref, first, _ string) { runGit(t, dir, "update-ref", ref, first) },
		"a ref to other work": func(t *testing.T, dir, ref, _, _ string) { commitTo(t, dir, ref) },
		"a ref to no commit":  func(t *testing.T, dir, ref, _, _ string) { runGit(t, dir, "update-ref", ref, runGit(t, dir, "mktree")) },
		"a deleted cache":     func(t *testing.T, _, _, _, cache string) { require.NoError(t, os.RemoveAll(cache)) },
		"a damaged cache": func(t *testing.T, _, _, _, cache string) {
			require.NoError(t, os.RemoveAll(filepath.Join(cache, "git", "objects")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, m := newRepository(t), paired(t, "a", "b")
			s := gitSite(t, dir)
			a := newVisitor(t, m[0], s.Address, true)
			mistake := m[0].add("a mistake")
			sealed := trace(m[0].entries()[0])
			require.NoError(t, a.sync())
			ref := mailboxRef(t, dir)
			first := runGit(t, dir, "rev-parse", ref)
			m[0].add("kept")
			m[0].forget(mistake)
			require.NoError(t, a.sync())

			harm(t, dir, ref, first, a.Cache)
			require.NoError(t, a.sync())
			require.NoError(t, newVisitor(t, m[1], s.Address, true).sync())
			m[1].has("kept")
			assert.NotContains(t, s.stored(), sealed)
		})
	}
}

func TestGitThatATeammateChoseIsReadButRunsAndStartsNothing(t *testing.T) {
	t.Parallel()
	dir, m := newRepository(t), paired(t, "a", "b")
	s := gitSite(t, dir)
	a, b := newVisitor(t, m[0], s.Address, true), newVisitor(t, m[1], s.Address, false)
	assert.ErrorContains(t, b.sync(), "holds no mailbox yet")
	assert.Empty(t, mailboxRef(t, dir))
	require.NoError(t, a.sync())
	m[1].add("one")
	require.NoError(t, b.sync())
	runGit(t, dir, "update-ref", "-d", mailboxRef(t, dir))
	require.NoError(t, b.sync(), "it was a mailbox")

	m[0].add("two")
	require.NoError(t, a.sync())
	ran := filepath.Join(t.TempDir(), "ran")
	script(t, filepath.Join(dir, "hooks"), "pre-receive", "touch '"+ran+"'; echo only branches here; exit 1")
	m[1].add("three")
	assert.ErrorContains(t, b.sync(), "would run its hooks")
	assert.NoFileExists(t, ran)
	m[1].has("one", "two", "three")

	m[0].add("four")
	err := a.sync()
	assert.ErrorIs(t, err, mailbox.ErrReadOnly)
	assert.ErrorContains(t, err, "only branches here")
}

func TestGitGoesByTheUsersSSHAndRunsNoneOfTheirHooks(t *testing.T) {
	dir, m, bin := newRepository(t), paired(t, "a", "b"), t.TempDir()
	script(t, bin, "ssh", `echo "$@" >>"$0.log"; for last; do :; done; unset GIT_DIR; exec sh -c "$last"`)
	script(t, bin, "pre-push", "exit 1")
	gitConfig(t, "[core]\nhooksPath = "+filepath.ToSlash(bin)+"\n[push]\ngpgSign = true\npushOption = x\n[transfer]\nunpackLimit = 1\n")
	t.Setenv("PATH", bin+string(filepath.ListSeparator)+os.Getenv("PATH"))
	t.Setenv("GIT_SSH_COMMAND", "")
	t.Setenv("GIT_SSH", "")
	m[0].add("over ssh")
	for i, url := range []string{"git@host.invalid:" + dir, "ssh://git@host.invalid:2222" + dir} {
		require.NoError(t, newVisitor(t, m[i], must(kinds.Parse("git+"+url)), true).sync())
	}
	m[1].has("over ssh")
	assert.Contains(t, string(must(os.ReadFile(filepath.Join(bin, "ssh.log")))), "BatchMode=yes")
}
