package git

import (
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// seenRef is the cache's name for the remote's commit.
const seenRef = "refs/seen"

// A cache is a bare repository with what the remote's ref held when it was last seen, and no more.
//
// It is always shallow, with that commit as its edge. Only then does Git leave out of a fetch or
// a push what an unrelated commit of the other side holds.
type cache struct {
	dir    string
	sha256 bool
	// commit is "" while there is none, and tree also if the ref was made to point to something else.
	commit, tree string
	listed       map[string]map[string]blob // by folder, then by path
}

type blob struct {
	id   string
	size int64
}

func (c *cache) path(name string) string { return filepath.Join(c.dir, name) }

// git runs a command that stays on this machine. What fails there is most likely damage, so the cache starts afresh.
func (c *cache) git(ctx context.Context, stdin io.Reader, args ...string) (string, error) {
	out, err := run(ctx, moveLimit, c.env(), stdin, args...)
	if err != nil && ctx.Err() == nil {
		return "", c.broken(err)
	}
	return out, err
}

func (c *cache) env() []string { return []string{"GIT_DIR=" + c.dir} }

func (c *cache) broken(err error) error {
	_ = c.drop()
	if f := (*failure)(nil); errors.As(err, &f) && f.said != "" {
		err = errors.New(gist(f.said))
	}
	return fmt.Errorf("cannot use %s, this machine's copy of a Git mailbox: %w; see that its disk has room, then run `engrim sync`, which makes a new one", c.dir, err)
}

func (c *cache) drop() error {
	c.commit, c.tree, c.listed = "", "", nil
	return os.RemoveAll(c.dir)
}

func (c *cache) config() string {
	if c.sha256 {
		return "[core]\n\trepositoryformatversion = 1\n\tbare = true\n[extensions]\n\tobjectformat = sha256\n"
	}
	return "[core]\n\trepositoryformatversion = 0\n\tbare = true\n"
}

// exists reports whether the repository is there, with the hash that the remote uses.
func (c *cache) exists() bool {
	config, _ := os.ReadFile(c.path("config"))
	return string(config) == c.config()
}

// make writes the repository if need be. `git init` would bring the user's templates and defaults.
// It takes away the locks of a git that was killed: only this process works here.
func (c *cache) make() error {
	var err error
	if !c.exists() {
		err = errors.Join(c.drop(), os.MkdirAll(c.path("objects"), 0o700), os.MkdirAll(c.path("refs"), 0o700),
			os.WriteFile(c.path("HEAD"), []byte("ref: refs/heads/none\n"), 0o600), os.WriteFile(c.path("config"), []byte(c.config()), 0o600))
	}
	for _, name := range []string{"shallow.lock", seenRef + ".lock"} {
		_ = os.Remove(c.path(name))
	}
	if err != nil {
		return c.broken(err)
	}
	return nil
}

// list returns the packs in a folder. Any other name is left alone, and so never reaches a command.
func (c *cache) list(ctx context.Context, dir string) (map[string]blob, error) {
	if found, ok := c.listed[dir]; ok || c.tree == "" {
		return found, nil
	}
	out, err := c.git(ctx, nil, "ls-tree", "-l", "-z", c.tree, dir+"/")
	if err != nil {
		return nil, err
	}
	found := map[string]blob{}
	for line := range strings.SplitSeq(out, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if f := strings.Fields(about); len(f) == 4 && f[1] == "blob" && isPack(strings.TrimPrefix(name, dir+"/")) {
			size, err := strconv.ParseInt(f[3], 10, 64)
			if err != nil {
				return nil, c.broken(errors.New("an object is missing"))
			}
			found[name] = blob{f[2], size}
		}
	}
	if c.listed == nil {
		c.listed = map[string]map[string]blob{}
	}
	c.listed[dir] = found
	return found, nil
}

func isPack(base string) bool {
	digits, ok := strings.CutSuffix(base, ".pack")
	return ok && len(digits) == 2*sha256.Size && isHex(digits)
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// blobOf returns what Git will call data.
func (c *cache) blobOf(data []byte) blob {
	h := sha1.New()
	if c.sha256 {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", len(data))
	h.Write(data)
	return blob{fmt.Sprintf("%x", h.Sum(nil)), int64(len(data))}
}

// build makes a commit of the tree with changes, which are in the language of fast-import. Its
// message is random: a commit that was here before may be an edge, which no server takes.
func (c *cache) build(ctx context.Context, changes io.Reader) (commit string, err error) {
	if err := c.make(); err != nil {
		return "", err
	}
	message := "engrim mailbox " + rand.Text() + "\n"
	head := fmt.Sprintf("commit refs/next\nmark :1\ncommitter engrim <engrim@engrim.invalid> 946684800 +0000\ndata %d\n%s", len(message), message)
	if c.tree != "" {
		head += "M 040000 " + c.tree + " \"\"\n"
	}
	out, err := c.git(ctx, io.MultiReader(strings.NewReader(head), changes, strings.NewReader("\nget-mark :1\nreset refs/next\n\ndone\n")),
		"fast-import", "--quiet", "--done", "--depth=0")
	return strings.TrimSpace(out), err
}

// adopt notes that the remote has taken a commit.
func (c *cache) adopt(ctx context.Context, commit string) error {
	if _, err := c.git(ctx, nil, "update-ref", seenRef, commit); err != nil {
		return err
	}
	return c.settle(ctx)
}

// settle reads which commit the repository holds. If that is news, it erases all that the commit does not hold.
func (c *cache) settle(ctx context.Context) error {
	out, err := c.git(ctx, nil, "for-each-ref", "--format=%(objectname) %(tree)", seenRef)
	commit, tree, _ := strings.Cut(strings.TrimSpace(out), " ")
	if err != nil || commit == c.commit {
		return err
	}
	c.commit, c.tree, c.listed = commit, tree, nil
	if c.tree != "" {
		if err := os.WriteFile(c.path("shallow"), []byte(c.commit+"\n"), 0o600); err != nil {
			return c.broken(err)
		}
	}
	if err = c.prune(ctx); err != nil {
		c.commit = "" // so that it is done again
	}
	return err
}

func (c *cache) prune(ctx context.Context) error {
	// A git that keeps what it fetches in packs, in spite of the overrides, is made to sift those too.
	if kept, _ := os.ReadDir(c.path("objects/pack")); len(kept) > 0 {
		if _, err := c.git(ctx, nil, "repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index"); err != nil {
			return err
		}
	}
	_, err := c.git(ctx, nil, "prune", "--expire=now")
	return err
}
