package daemon

import (
	"context"
	"fmt"
	"os"
	"time"

	"engrim/crypto/entry"
	"engrim/node/redact"
	"engrim/store"
	"engrim/sync/board"
	"engrim/sync/p2p"
	"engrim/sync/reconcile"
)

// bulletinPause is the least time between two looks at what has been logged.
const bulletinPause = 500 * time.Millisecond

// followLog keeps this device's bulletin up to date between swaps.
func (d *daemon) followLog() {
	for {
		select {
		case <-d.ctx.Done():
			return
		case <-d.logged:
			d.tendBulletins(false)
		}
		select {
		case <-d.ctx.Done():
		case <-time.After(bulletinPause):
		}
	}
}

// tendBulletins posts and reads bulletins, and has any new one passed on. Unless it is forced, it does
// nothing while the store and the masked words look as they did.
func (d *daemon) tendBulletins(force bool) {
	d.posting.Lock()
	defer d.posting.Unlock()
	// A deletion leaves no mark in the store, and a file's time is coarse.
	stamp := time.Now().Truncate(time.Minute).String()
	for _, path := range []string{d.home.Store.Path(), d.home.Store.Path() + "-wal", redact.ListPath(d.home.Config.Home)} {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	if stamp == d.tended && !force || !d.hasSpaces() {
		return
	}
	err := d.node.Handovers.Exchange(d.replica)
	if d.problem("hand-over", err); err == nil {
		d.tended = stamp
	}
	d.mu.Lock()
	var personal *space
	for _, s := range d.spaces {
		if s.hasBulletins() {
			personal = s
		}
	}
	d.mu.Unlock()
	if personal == nil {
		return
	}
	serials := d.serials(personal)
	d.mu.Lock()
	defer d.mu.Unlock()
	if personal.bulletins != serials {
		personal.bulletins = serials
		for _, l := range d.links {
			if l.shares(personal) && !l.dormant() {
				l.stir()
			}
		}
	}
}

func (s *space) hasBulletins() bool { return s.Local == store.Personal && !s.Transient }

// serials names the bulletins that are held. It must be called without mu.
func (d *daemon) serials(s *space) (serials string) {
	d.mu.Lock()
	id := s.ID
	d.mu.Unlock()
	_ = d.replica.WithBoard(id, func(b board.Board) error { // a store that fails is reported elsewhere
		held, err := b.Held()
		for _, h := range held {
			serials += fmt.Sprint(h.Signer.Short(), h.Serial, " ")
		}
		return err
	})
	return serials
}

// swapBulletins follows a round for the personal space. A failure is not the round's: a peer or a relay
// of 2.0.0 knows no bulletins, and the next poll tries again.
func (d *daemon) swapBulletins(ctx context.Context, host *p2p.Host, l *link, s *space) {
	d.tendBulletins(false)
	d.mu.Lock()
	id, before, peer, device := s.ID, s.bulletins, l.ID, l.device
	l.bulletins = before
	swap := func(b board.Board) error {
		stream, err := host.Open(ctx, peer, board.Protocol)
		if err != nil {
			return err
		}
		defer stream.Close()
		if stream.Device != device {
			return reconcile.ErrStranger
		}
		return b.Swap(stream.Exchange)
	}
	if l.Mailbox() {
		box, _ := d.mailboxOf(l, s)
		swap = func(b board.Board) error { return box.Swap(ctx, b) }
	}
	d.mu.Unlock()
	if err := d.replica.WithBoard(id, swap); err != nil {
		d.Log.Debug("no bulletins were swapped", "peer", peer, "error", err)
	}
	d.tendBulletins(d.serials(s) != before)
}

// answerBulletins answers a peer's swap. Each reply waits until what came has been taken in.
func (d *daemon) answerBulletins(stream *p2p.Stream) {
	if len(d.sharedWith(stream)) == 0 {
		return
	}
	board.Answer(stream, stream.Device, func(space entry.SpaceID, use func(board.Board) error) error {
		d.tendBulletins(false)
		defer d.tendBulletins(false)
		return d.replica.WithBoard(space, use)
	})
}
