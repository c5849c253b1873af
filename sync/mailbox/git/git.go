// Package git is the mailbox in a Git remote, reached with the user's own git program.
//
// A space is one ref, refs/engrim/ID, outside branches and tags. It points to a commit with no
// parent, whose tree holds the space's packs. Each change replaces that commit, under a lease.
package git

import (
	"context"
	"encoding/hex"
	"os"
	"path/filepath"
	"time"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/packs"
)

// refs is the start of every space's ref.
const refs = "refs/engrim/"

// Kind implements [mailbox.Kind]. Its addresses are "git+" and a URL.
type Kind struct{}

func (Kind) Traits() mailbox.Traits {
	return mailbox.Traits{Name: "git", Erases: true, Poll: 30 * time.Second, IdlePoll: 10 * time.Minute,
		Discloses: "whoever can read that repository can fetch the encrypted records, and keep them. They learn how many there are, their sizes, " +
			"when they change and which machine's key wrote each, but no text, name or project. The host sees which account pushes, " +
			"and keeps what is forgotten, still encrypted, until it collects garbage"}
}

func (Kind) Open(a mailbox.Address, v mailbox.Visitor) mailbox.Mailbox {
	return packs.New(&remote{at: a, visitor: v, ref: refs + hex.EncodeToString(v.Space[:8]), cache: cache{dir: filepath.Join(v.Cache, "git")}}, v)
}

// A remote is the [packs.Store] of one space in a repository.
type remote struct {
	at      mailbox.Address
	visitor mailbox.Visitor
	ref     string
	route   *route // nil until it is needed, and after a failure
	cache   cache
	looked  time.Time // at the packs, if that was the last visit
	mailbox bool      // the last listing had some space's ref
}

func (r *remote) String() string { return "the Git remote " + r.at.Place }

func (r *remote) Advice() string {
	return "if they stay broken, delete the ref " + r.ref + " there, and the members fill it again"
}

// Prepare proves only that it can be read: that is of use by itself, and only a real push shows what a host takes.
func (r *remote) Prepare(ctx context.Context) error {
	_, err := r.tip(ctx)
	return err
}

// Open costs one fetch, which brings nothing unless the ref has moved.
func (r *remote) Open(ctx context.Context, dir string) (packs.Files, error) {
	if r.visitor.Cache == "" {
		return nil, os.ErrInvalid
	}
	v := &visit{remote: r, ctx: ctx, dir: dir, added: map[string]added{}, removed: map[string]bool{}}
	// Bulletins lie under the same ref, and are swapped right after a look at the packs.
	_, bulletins := packs.BulletinsOf(dir)
	looked := r.looked
	if r.looked = (time.Time{}); bulletins && time.Since(looked) < 10*time.Second {
		return v, nil
	}
	if err := r.refresh(ctx); err != nil {
		return nil, err
	} else if !bulletins {
		r.looked = time.Now()
	}
	return v, nil
}
