package daemon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"engrim/sync/mailbox"
	"engrim/sync/p2p"
)

// Besides being a mailbox, a relay is a peer on the network, through which others reach this node.

// errOtherRelay is a relay's address at which someone else answers.
var errOtherRelay = errors.New("another relay or node answers there; run `engrim mailbox add` with the address that `engrim relay` prints now")

// relayLink is [daemon.learn] for a relay. The word of a teammate or a ticket is
// not enough to make a known device one. It needs mu.
func (d *daemon) relayLink(id string, addrs ...string) *link {
	if l := d.links[id]; l != nil && l.Device != "" && !l.Relay {
		return nil
	}
	l := d.learn(id, addrs)
	if l != nil {
		l.Relay = true
	}
	return l
}

func connectRelay(ctx context.Context, host *p2p.Host, id string, addrs ...string) error {
	switch answered, err := host.Connect(ctx, id, addrs); {
	case err != nil:
		return fmt.Errorf("%w; check that `engrim relay` runs there and that its port is open", err)
	case answered != id:
		return errOtherRelay
	}
	return nil
}

// tryRelay connects to a relay by an address that the user has just given.
func (d *daemon) tryRelay(ctx context.Context, a mailbox.Address) error {
	if !p2p.ValidID(a.Peer) {
		return errors.New("the id at the end of the address is altered; copy the line that `engrim relay` prints")
	}
	host, err := d.online()
	if err != nil {
		return err
	}
	// A connection by another address would prove nothing about this one.
	host.Disconnect(a.Peer)
	host.Forget(a.Peer)
	return connectRelay(ctx, host, a.Peer, a.Place)
}

// reserve makes this node reachable through a relay that has taken it as a member.
func (d *daemon) reserve(ctx context.Context, host *p2p.Host, l *link, addrs []string) error {
	d.mu.Lock()
	member := slices.ContainsFunc(d.spacesFor(l, true), func(s *space) bool { return !s.Transient && !s.Guest && l.served[s.ID] })
	d.mu.Unlock()
	if !member {
		return nil
	}
	before := host.Addrs()
	if err := host.Reserve(ctx, l.ID, addrs); err != nil {
		return fmt.Errorf("%w, so this machine cannot be reached through it; records still pass, and the node keeps trying", err)
	}
	if !slices.Equal(before, host.Addrs()) {
		d.hurryAll()
	}
	return nil
}

// repunch has a peer that is only relayed connected afresh, ever more seldom,
// since between strict NATs it never helps.
func (d *daemon) repunch(l *link) {
	host := d.listening()
	_, direct := host.Connected(l.ID)
	d.mu.Lock()
	if direct {
		l.punches = 0
	}
	due := !direct && time.Since(l.punched) > 5*time.Second<<min(l.punches, 10)
	d.mu.Unlock()
	if !due || !host.Repunch(l.ID) {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	l.punches, l.punched = l.punches+1, time.Now()
	for _, other := range d.links {
		if other.Relay {
			other.hurry()
		}
	}
}

// answerNews takes a relay's word that it has something new.
func (d *daemon) answerNews(stream *p2p.Stream) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if l := d.links[stream.Remote]; l != nil && l.Relay {
		l.hurry()
	}
}
