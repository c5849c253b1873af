package daemon

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"engrim/sync/lan"
	"engrim/sync/p2p"
	"engrim/sync/pairing"
	"engrim/sync/reconcile"
)

// cardProtocol names the stream on which two members swap cards.
const cardProtocol = "/engrim/card/1"

const (
	maxCard      = 256 << 10
	maxCardPeers = 64 // per space
)

// A card tells a member where this node and the others can be found. It covers
// only the spaces that the two share; a stranger gets an empty one.
type card struct {
	Port   int         `json:"port,omitempty"`
	Addrs  []string    `json:"addrs,omitempty"`
	Spaces []spaceCard `json:"spaces,omitempty"`
}

type spaceCard struct {
	ID     string         `json:"id"`
	Gossip string         `json:"gossip,omitempty"`
	Peers  []pairing.Peer `json:"peers,omitempty"`
}

// greet swaps cards with a connected peer, which also tells who it is.
func (d *daemon) greet(ctx context.Context, host *p2p.Host, l *link) error {
	stream, err := host.Open(ctx, l.ID, cardProtocol)
	if err != nil {
		return err
	}
	defer stream.Close()
	d.mu.Lock()
	d.identify(l, stream.Device)
	d.mu.Unlock()
	theirs, err := stream.Exchange(d.writeCard(stream))
	if err != nil {
		return err
	}
	return d.readCard(stream, theirs, true)
}

func (d *daemon) answerCard(stream *p2p.Stream) {
	theirs, err := stream.Receive()
	if err == nil && d.readCard(stream, theirs, false) == nil {
		_ = stream.Send(d.writeCard(stream)) // the peer will ask again
	}
}

// sharedWith returns the spaces whose roster has the device at the stream's other end.
func (d *daemon) sharedWith(stream *p2p.Stream) (shared []*space) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, s := range d.spaces {
		if _, ok := s.member(stream.Device); ok && !s.Transient {
			shared = append(shared, s)
		}
	}
	return shared
}

func (d *daemon) writeCard(stream *p2p.Stream) []byte {
	var c card
	for _, s := range d.sharedWith(stream) {
		part := spaceCard{ID: s.key}
		if gossip := d.startGossip(s, lan.Route(stream.RemoteIP())); gossip != nil {
			part.Gossip = gossip.Addr()
		}
		d.mu.Lock()
		for _, l := range d.links {
			// Hearsay is not passed on, or a peer that is gone would never be forgotten.
			met := !l.Spaces[s.key].LastSync.IsZero() && time.Since(l.Seen) < forgetAfter
			if _, member := s.member(l.device); met && member && l.ID != stream.Remote && len(part.Peers) < maxCardPeers {
				part.Peers = append(part.Peers, l.Peer.Peer)
			}
		}
		d.mu.Unlock()
		c.Spaces = append(c.Spaces, part)
	}
	if host := d.listening(); len(c.Spaces) > 0 {
		c.Port, c.Addrs = host.Port(), host.Addrs()
	}
	data, _ := json.Marshal(c) // strings and numbers always marshal
	if len(data) > maxCard {
		for i := range c.Spaces {
			c.Spaces[i].Peers = nil
		}
		data, _ = json.Marshal(c)
	}
	return data
}

// readCard takes in a member's card. Of the two sides, the one that asked joins
// the other's gossip.
func (d *daemon) readCard(stream *p2p.Stream, data []byte, asked bool) error {
	shared := d.sharedWith(stream)
	if len(shared) == 0 {
		return nil
	}
	var c card
	if len(data) > maxCard || json.Unmarshal(data, &c) != nil {
		return fmt.Errorf("%w: an unreadable card", reconcile.ErrMalformed)
	}
	ip := stream.RemoteIP()

	d.mu.Lock()
	defer d.mu.Unlock()
	l := d.learn(stream.Remote, nil)
	if l == nil || c.Port == 0 {
		return nil
	}
	d.identify(l, stream.Device)
	l.greeted = time.Now()
	// The address that works now comes first; behind a forwarded port it is none
	// of those that the peer knows of.
	addrs := c.Addrs
	if ip != nil {
		addrs = slices.Concat([]string{stream.DialedAddr(), net.JoinHostPort(ip.String(), strconv.Itoa(c.Port))}, addrs)
	}
	d.setAddrs(l, addrs)

	for _, part := range c.Spaces {
		id, _ := hex.DecodeString(part.ID)
		i := slices.IndexFunc(shared, func(s *space) bool { return slices.Equal(s.ID[:], id) })
		if i < 0 {
			continue
		}
		s := shared[i]
		for _, peer := range part.Peers[:min(len(part.Peers), maxCardPeers)] {
			d.introduce(s, peer.ID, peer.Addrs)
		}
		at, err := netip.ParseAddrPort(part.Gossip)
		if gossip := s.gossip; asked && gossip != nil && err == nil && ip.Equal(at.Addr().AsSlice()) {
			// Where a firewall keeps gossip out, every change is pushed instead.
			go func() { _ = gossip.Join(part.Gossip) }()
		}
	}
	return nil
}

// introduce takes word that a peer at addrs is in a space, and contacts it if
// that is news. It needs mu.
func (d *daemon) introduce(s *space, id string, addrs []string) *link {
	var before []string
	if l := d.links[id]; l != nil {
		before = l.Addrs
	}
	l := d.learn(id, addrs)
	if l == nil {
		return nil
	}
	if !l.shares(s) || l.Error != "" && !slices.Equal(before, l.Addrs) {
		l.suggest(s)
		l.hurry()
	}
	return l
}
