package git

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// maxBusy is how often a command is tried while the host says that it is busy.
const maxBusy = 3

// talk runs a command that goes to the remote. Its URL follows args, and then refspec.
func (r *remote) talk(ctx context.Context, limit time.Duration, refspec string, args ...string) (string, error) {
	way, err := r.way(ctx)
	if err != nil {
		return "", err
	}
	for try := 1; ; try++ {
		out, err := run(ctx, limit, slices.Concat(way.env, r.cache.env()), nil, append(args, "--", way.url, refspec)...)
		if causeOf(err) != busy || try == maxBusy {
			return out, err
		}
		if err := pause(ctx, time.Second<<try); err != nil {
			return "", err
		}
	}
}

// pause waits for a random time up to most.
func pause(ctx context.Context, most time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(rand.N(most)):
		return nil
	}
}

// tip returns where the ref points, or "" if it is not there.
func (r *remote) tip(ctx context.Context) (string, error) {
	out, err := r.talk(ctx, askLimit, refs+"*", "ls-remote", "--refs")
	if err != nil {
		return "", r.explain(err, false)
	}
	r.mailbox = strings.Contains(out, "\t"+refs)
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 2 && f[1] == r.ref && isHex(f[0]) && (len(f[0]) == 2*sha1.Size || len(f[0]) == 2*sha256.Size) {
			return f[0], nil
		}
	}
	return "", nil
}

// refresh brings the cache level with the remote.
func (r *remote) refresh(ctx context.Context) error {
	c := &r.cache
	// A fetch asks for the one ref, where a listing brings the name of every branch and pull request.
	if c.exists() {
		err := r.fetchWithin(ctx, askLimit)
		if cause := causeOf(err); err == nil || cause != unknown && cause != noRef && !errors.Is(err, errTimeout) {
			return r.explain(err, false)
		}
	}
	tip, err := r.tip(ctx)
	if err != nil {
		return err
	} else if tip == "" {
		return c.drop()
	}
	c.sha256 = len(tip) == 2*sha256.Size
	return r.fetch(ctx)
}

// fetch takes whatever the ref points to by now.
func (r *remote) fetch(ctx context.Context) error {
	for {
		used := r.cache.exists()
		err := r.fetchWithin(ctx, moveLimit)
		if cause := causeOf(err); cause == noRef {
			return r.cache.drop()
		} else if err == nil || cause != unknown || !used || ctx.Err() != nil || r.cache.drop() != nil { // else the cache may be at fault
			return r.explain(err, false)
		}
	}
}

func (r *remote) fetchWithin(ctx context.Context, limit time.Duration) error {
	if err := r.cache.make(); err != nil {
		return err
	}
	if _, err := r.talk(ctx, limit, "+"+r.ref+":"+seenRef, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules"); err != nil {
		return err
	}
	r.noteHeld()
	return r.cache.settle(ctx)
}

// push moves the ref to a commit, unless it has moved since it was fetched.
func (r *remote) push(ctx context.Context, commit string) error {
	_, err := r.talk(ctx, moveLimit, commit+":"+r.ref, "push", "--quiet", "--thin", "--no-verify", "--no-signed", "--no-follow-tags",
		"--recurse-submodules=no", "--force-with-lease="+r.ref+":"+r.cache.commit)
	if err == nil {
		r.noteHeld()
	}
	return err
}
