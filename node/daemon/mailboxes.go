package daemon

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/node/control"
	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/kinds"
	"engrim/sync/reconcile"
)

// readMailboxes brings the links to mailboxes up to date. It follows sealing, or
// a relay that was just removed would seem to have had that news.
func (d *daemon) readMailboxes() error {
	d.mu.Lock()
	var spaces []replica.Space
	for _, s := range d.spaces {
		spaces = append(spaces, s.Space)
	}
	d.mu.Unlock()
	inUse := map[reconcile.ID][]mailbox.Address{}
	for _, s := range spaces {
		var err error
		if inUse[s.ID], err = d.home.Mailboxes().Tend(d.ctx, s); err != nil {
			return fmt.Errorf("cannot update the list of mailboxes: %w", err)
		}
	}
	d.mu.Lock()
	d.linkMailboxes(inUse)
	d.mu.Unlock()
	return d.sweepCaches()
}

// sweepCaches deletes what is kept of the mailboxes and spaces that have gone out of use. It needs refreshing.
func (d *daemon) sweepCaches() error {
	book, used, kept := d.home.Mailboxes(), map[store.Space][]mailbox.Address{}, []string{}
	d.mu.Lock()
	for _, l := range d.links {
		for _, s := range d.spaces {
			if l.Mailbox() && l.shares(s) {
				used[s.Local], kept = append(used[s.Local], l.At()), append(kept, book.CacheOf(l.At(), s.ID))
			}
		}
	}
	d.mu.Unlock()
	if slices.Sort(kept); d.caches != nil && slices.Equal(kept, d.caches) {
		return nil
	}
	d.caches = kept
	for local, addresses := range used {
		replaced, err := d.replica.Replaced(local, 0) // see eraseReplaced
		if err != nil {
			return err
		}
		for _, id := range replaced {
			for _, a := range addresses {
				kept = append(kept, book.CacheOf(a, id))
			}
		}
	}
	return book.SweepCaches(kept)
}

// linkMailboxes gives each mailbox in use a link, and drops the others. It needs mu.
func (d *daemon) linkMailboxes(inUse map[reconcile.ID][]mailbox.Address) {
	for _, l := range d.links {
		clear(l.secrets)
	}
	held := map[string]*space{}
	for id, s := range d.spaces {
		held[s.key] = s
		for _, a := range inUse[id] {
			l := d.mailboxLink(a)
			if l == nil {
				continue
			}
			l.secrets[s.key] = a.Secret
			if standing := l.Spaces[s.key]; !standing.Listed {
				standing.Listed, d.unsaved = true, true
				l.Spaces[s.key] = standing
				l.hurry()
			}
		}
	}
	for _, l := range d.links {
		if !l.Mailbox() || l.borrowed > 0 {
			continue
		}
		maps.DeleteFunc(l.Spaces, func(key string, standing control.Standing) bool {
			s := held[key]
			if _, listed := l.secrets[key]; listed || s == nil || l.At().Local() {
				return !listed
			}
			// A ticket's mailbox is needed until it has brought the settings that list
			// it, and one that was removed until it has carried that news.
			return !s.Transient && !l.due(s) || standing.Listed && (l.Error != "" || standing.Error != "")
		})
		if len(l.Spaces) == 0 {
			if d.dropLink(l); l.Relay && d.host != nil {
				d.host.Release(l.ID)
			}
		}
	}
}

// borrow has a space synced with a mailbox until release is called. It needs mu;
// release must be called without.
func (d *daemon) borrow(a mailbox.Address, s *space) (release func()) {
	l := d.mailboxLink(a)
	if l == nil {
		return func() {}
	}
	l.borrowed++
	l.lent = a.Secret
	l.suggest(s)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if l.borrowed--; l.borrowed == 0 {
			l.lent = ""
		}
	}
}

// mailboxLink returns the link to a mailbox, new if need be, or nil if there can be none. It needs mu.
func (d *daemon) mailboxLink(a mailbox.Address) *link {
	if a.Peer != "" {
		return d.relayLink(a.Peer, a.Place)
	}
	if d.links[a.ID()] == nil {
		d.addLink(control.MailboxAt(a)).Seen = time.Now()
	}
	return d.links[a.ID()]
}

// hasMailboxFor reports whether every space shared with a peer has a mailbox. It needs mu.
func (d *daemon) hasMailboxFor(peer *link) bool {
	links, shared := slices.Collect(maps.Values(d.links)), d.spacesFor(peer, true)
	for _, s := range shared {
		if !s.Transient && !slices.ContainsFunc(links, func(l *link) bool { return l.Mailbox() && l.shares(s) }) {
			return false
		}
	}
	return slices.ContainsFunc(links, func(l *link) bool { return l.Mailbox() && slices.ContainsFunc(shared, l.shares) })
}

// open returns a space's part of a mailbox. Its peer, if it has one, must be connected before it is used.
func (d *daemon) open(a mailbox.Address, space reconcile.ID) mailbox.Mailbox {
	dial := func(ctx context.Context, protocol string) (reconcile.Exchange, func(), error) {
		stream, err := d.listening().Open(ctx, a.Peer, protocol)
		if err != nil {
			return nil, nil, err
		}
		return stream.Exchange, func() { _ = stream.Close() }, nil
	}
	v := d.home.Mailboxes().Visitor(a, space)
	v.Device, v.Job, v.Dial = d.device.ID(), d.job, dial
	return a.Open(v)
}

// An opening is what a mailbox was opened with.
type opening struct {
	mailbox.Address
	space reconcile.ID
}

// mailboxOf returns a space's part of a link's mailbox. It needs mu.
func (d *daemon) mailboxOf(l *link, s *space) (mailbox.Mailbox, opening) {
	at := opening{l.At(), s.ID}
	if at.Secret = cmp.Or(l.secrets[s.key], l.lent); l.opened[at] == nil {
		l.opened[at] = d.open(at.Address, at.space)
	}
	return l.opened[at], at
}

// roundWithMailbox goes no further than the stamp if neither side has changed since the last round.
func (d *daemon) roundWithMailbox(ctx context.Context, l *link, s *space) (reconcile.Result, error) {
	d.mu.Lock()
	now, summary, standing, due := s.Space, s.summary, l.Spaces[s.key], l.due(s)
	box, at := d.mailboxOf(l, s)
	d.mu.Unlock()

	stamp, err := box.Stamp(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	if !due && stamp != "" && stamp == standing.Stamp && standing.Error == "" {
		var theirs reconcile.ID
		last, _ := hex.DecodeString(standing.Summary)
		copy(theirs[:], last)
		return reconcile.Result{Equal: theirs == summary, Theirs: theirs}, nil
	}
	local, err := d.replica.OpenMailbox(now.ID)
	if err != nil {
		return reconcile.Result{}, err
	}
	result, err := box.Sync(ctx, local, func(p reconcile.Progress) { d.progress(l, p) })
	if err == nil && !now.Transient && at.Kind.Traits().Erases {
		if err = d.eraseReplaced(ctx, l, at.Address, now); err != nil {
			err = mailbox.Unwritten{Err: err}
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	standing = l.Spaces[s.key]
	standing.Stamp, standing.Note = result.Stamp, result.Note
	l.Spaces[s.key] = standing
	return result.Result, err
}

// admit has a mailbox take a space, before it is listed.
func (d *daemon) admit(ctx context.Context, request control.Request) error {
	a, err := kinds.Parse(request.Secret)
	if err != nil {
		return err
	}
	if a.Peer != "" {
		if err := d.tryRelay(ctx, a); err != nil {
			return err
		}
	}
	return d.open(a, request.Space).Prepare(ctx)
}

func (d *daemon) erase(ctx context.Context, box mailbox.Mailbox, space entry.SpaceID, tags []entry.Tag) error {
	if held, err := box.Holds(ctx); !held {
		return err
	}
	local, err := d.replica.OpenMailbox(space)
	if err != nil {
		return err
	}
	return box.Erase(ctx, local, tags)
}

// eraseReplaced takes forgotten records out of what a mailbox holds of the spaces that s
// has left behind. The caller has the link's turn.
func (d *daemon) eraseReplaced(ctx context.Context, l *link, at mailbox.Address, s replica.Space) error {
	replaced, err := d.replica.Replaced(s.Local, 0)
	for _, id := range replaced {
		tags, last, err := d.replica.ForgottenIn(id, l.erased[id])
		if err != nil {
			return err
		}
		if _, visited := l.erased[id]; len(tags) > 0 || !visited && s.Local == store.Personal {
			if err := d.erase(ctx, d.open(at, id), id, tags); err != nil {
				return err
			}
		}
		l.erased[id] = last
	}
	return err
}
