package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/sync/mailbox"
)

// heldFile, in the visitor's cache, says that the repository has been seen to be a mailbox.
const heldFile = "held"

const howToAgree = "if you trust it, run `engrim mailbox add` on it with --team"

// inert are the settings of a repository that `git init --bare` and `git clone --bare` write, and some that hosts add.
var inert = []string{
	"core.repositoryformatversion", "core.filemode", "core.bare", "core.symlinks", "core.ignorecase", "core.precomposeunicode",
	"core.sharedrepository", "core.logallrefupdates", "extensions.objectformat", "extensions.refstorage", "remote.origin.url",
	"remote.origin.fetch", "remote.origin.mirror", "remote.origin.tagopt", "receive.denynonfastforwards", "receive.denydeletes",
	"receive.fsckobjects", "receive.autogc", "gc.auto", "http.receivepack", "uploadpack.allowfilter", "user.name", "user.email",
}

func (r *remote) agreed() bool { return r.visitor.Agreed != nil && r.visitor.Agreed() }

func (r *remote) noteHeld() {
	if !r.wasHeld() {
		_ = os.WriteFile(filepath.Join(r.visitor.Cache, heldFile), nil, 0o600) // without it, a refill waits for another member
	}
}

func (r *remote) wasHeld() bool {
	_, err := os.Stat(filepath.Join(r.visitor.Cache, heldFile))
	return err == nil
}

// mayPush limits what an address does that only a teammate has chosen. It must not have this user's
// credentials write to a repository that was never a mailbox. And a push to a path runs that
// repository's hooks and configured programs here, where a teammate may have planted it.
func (r *remote) mayPush(ctx context.Context) error {
	if r.agreed() {
		return nil
	}
	if !r.wasHeld() && !r.mailbox {
		return r.unchosen("it holds no mailbox yet")
	}
	if l, _ := locate(r.at.Place); l.scheme == "file" && !runsNothing(ctx, l.path) {
		return r.unchosen("a push would run its hooks or configured programs on this machine")
	}
	return nil
}

func (r *remote) unchosen(why string) error {
	return fmt.Errorf("%s %w from here: a teammate chose it, and %s; new records wait; %s", r, mailbox.ErrReadOnly, why, howToAgree)
}

func (r *remote) unvisited(why string) error {
	return fmt.Errorf("%s is not visited: a teammate chose it, and %s; %s", r, why, howToAgree)
}

// forAnyHost reports a setting that may give a secret to whichever server asks. Helpers that are programs keep theirs by host.
func (s setting) forAnyHost() bool {
	return s.key == "http.extraheader" && s.value != "" || s.key == "credential.helper" && strings.HasPrefix(s.value, "!")
}

// onShare reports a path that Windows would sign in to another computer for.
func (l location) onShare() bool {
	return l.scheme == "file" && strings.HasPrefix(strings.ReplaceAll(l.path, `\`, "/"), "//")
}

// runsNothing reports whether path is itself a bare repository, with no hook and only inert settings.
func runsNothing(ctx context.Context, path string) bool {
	if onDrive(path[1:]) {
		path = path[1:]
	}
	// Git would take the first in place of the path itself, and the hooks and settings from the second.
	for _, name := range []string{".git", "commondir"} {
		if _, err := os.Lstat(path + "/" + name); !os.IsNotExist(err) {
			return false
		}
	}
	hooks, err := os.ReadDir(path + "/hooks")
	if err != nil && !os.IsNotExist(err) || slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return !strings.HasSuffix(hook.Name(), ".sample") }) {
		return false
	}
	// If it is no repository, Git goes on to the path with ".git" added.
	env := []string{"GIT_DIR=" + path}
	if bare, _ := run(ctx, askLimit, env, nil, "rev-parse", "--is-bare-repository"); strings.TrimSpace(bare) != "true" {
		return false
	}
	keys, err := run(ctx, askLimit, env, nil, "config", "--local", "--no-includes", "--name-only", "--list")
	return err == nil && !slices.ContainsFunc(strings.Split(strings.TrimSpace(keys), "\n"), func(key string) bool { return !slices.Contains(inert, key) })
}
