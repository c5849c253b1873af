package mailbox_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/sync/mailbox/kinds"
)

func init() { sites["git"] = func(t *testing.T) site { return gitSite(t, newRepository(t)) } }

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
	}}
}
