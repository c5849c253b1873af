package daemon

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"engrim/node/control"
	"engrim/sync/board"
	"engrim/sync/lan"
	"engrim/sync/mailbox/relay"
	"engrim/sync/p2p"
	"engrim/sync/pairing"
	"engrim/sync/reconcile"
)

// listening returns the host, or nil if the node does not listen yet.
func (d *daemon) listening() *p2p.Host {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.host
}

// online starts listening, unless the node does already.
func (d *daemon) online() (*p2p.Host, error) {
	d.starting.Lock()
	defer d.starting.Unlock()
	if host := d.listening(); host != nil || d.ctx.Err() != nil {
		return host, d.ctx.Err()
	}
	cfg := p2p.Config{Device: d.device, Listen: cmp.Or(d.Listen, ":0"), LastPort: d.state().Port, Deaf: d.job}
	host, err := p2p.New(cfg)
	if name, _, bad := net.SplitHostPort(cfg.Listen); err != nil && bad == nil && d.temporary() {
		// One command's work is not worth failing for a port that another home has.
		cfg.Listen = net.JoinHostPort(name, "0")
		host, err = p2p.New(cfg)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set ENGRIM_LISTEN to a free HOST:PORT, or unset it", err)
	}
	self := pairing.Peer{ID: host.ID(), Addrs: host.Addrs()}

	d.mu.Lock()
	before := d.self
	d.host, d.self, d.port = host, self, host.Port()
	if l := d.links[self.ID]; l != nil {
		d.dropLink(l)
	}
	if before.ID != "" && before.ID != self.ID && before.Addrs != nil && !slices.Equal(before.Addrs, self.Addrs) {
		// This home is a copy, and the original may be where it always was.
		twin := control.Peer{Peer: before, Device: d.device.ID().String(), Seen: time.Now()}
		d.rename(d.addLink(twin))
	}
	if d.Discovery && !d.job {
		d.readvertise, d.browsing = make(chan struct{}, 1), time.Now()
		d.spawnLocked(func() { d.discover(host) })
	}
	d.mu.Unlock()

	host.Handle(reconcile.Protocol, d.respond)
	host.Handle(board.Protocol, d.answerBulletins)
	host.Handle(cardProtocol, d.answerCard)
	host.Handle(pairing.Protocol, d.answerJoiner)
	host.Handle(relay.NewsProtocol, d.answerNews)
	if !d.temporary() {
		d.Log.Info("listening", "addresses", self.Addrs)
	}
	d.save()
	d.hurryAll()
	return host, nil
}

// hurryAll has every peer contacted, and told where this node is now.
func (d *daemon) hurryAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, l := range d.links {
		l.greeted = time.Time{}
		l.hurry()
	}
}

// networkChanged finds the peers again. cut says that the old ways to them are dead.
func (d *daemon) networkChanged(cut bool) {
	host := d.listening()
	if host == nil || host.IP().IsLoopback() {
		return
	}
	d.Log.Info("the network changed, or the machine slept", "addresses", host.Addrs())
	if cut {
		d.stopGossip()
		host.DisconnectAll()
	}
	d.mu.Lock()
	d.advertise()
	d.mu.Unlock()
	d.hurryAll()
}

// advertise has the beacon sent afresh. It needs mu.
func (d *daemon) advertise() { signal(d.readvertise) }

// tags returns what the beacon says of the spaces, which does not depend on
// who is in them. It needs mu.
func (d *daemon) tags() (tags []string) {
	for _, s := range d.spaces {
		if !s.Transient {
			tags = append(tags, lan.Tag(s.Secret, d.self.ID))
		}
	}
	slices.Sort(tags)
	return tags
}

// discover runs mDNS, and starts it again whenever what it says or where it
// says it has changed.
func (d *daemon) discover(host *p2p.Host) {
	for d.ctx.Err() == nil {
		beacon := lan.Beacon{Peer: host.ID(), IPs: host.IPs(), Port: host.Port()}
		d.mu.Lock()
		changed := d.readvertise
		beacon.Pairing, beacon.Tags = len(d.invitations) > 0, d.tags()
		d.mu.Unlock()

		ctx, cancel := context.WithCancel(d.ctx)
		go func() {
			defer cancel()
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}()
		d.problem("discovery", nil)
		stop, err := lan.Advertise(beacon)
		if err == nil {
			err = lan.Browse(ctx, d.found)
			stop()
		}
		if err != nil {
			d.problem("discovery", fmt.Errorf("other machines cannot be discovered on this network (%w); known addresses and tickets still work", err))
		}
		<-ctx.Done()
	}
}

// found contacts a node whose beacon shows that it is in one of our spaces.
func (d *daemon) found(beacon lan.Beacon) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.spaces {
		if !s.Transient && slices.Contains(beacon.Tags, lan.Tag(s.Secret, beacon.Peer)) {
			if l := d.introduce(s, beacon.Peer, beacon.Addrs()); l != nil && l.Error != "" {
				l.hurry()
			}
		}
	}
}
