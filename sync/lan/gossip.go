// Package lan finds peers on the local network with mDNS, and tells when to
// sync with them with memberlist.
//
// Both give hints only. A wrong hint costs one round of reconciliation, and a
// lost one a delay.
package lan

import (
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// Digest stands for all that a peer holds of a space.
type Digest = [32]byte

// Hint says that a peer, which takes streams at Addr, holds a certain state.
type Hint struct {
	Peer, Addr string
	Digest     Digest
}

// GossipConfig describes this node's part in one space's gossip.
type GossipConfig struct {
	// Secret must never change: memberlist cannot join across a key rotation.
	Secret [32]byte
	// Peer and Port say where this node takes streams. It gossips on IP.
	Peer string
	IP   net.IP
	Port int
	// Digest is the state at the start.
	Digest Digest
	// OnHint and OnLeave must not block.
	OnHint  func(Hint)
	OnLeave func(peer string)
}

// Gossip keeps track of which of a space's members are alive on the LAN, and
// passes their digests round.
type Gossip struct {
	cfg  GossipConfig
	name string
	addr string
	list *memberlist.Memberlist

	mu      sync.Mutex
	digest  Digest
	members map[string]member // the others, by name
}

type member struct {
	peer    string
	streams string // where it takes streams
	gossip  string
}

const (
	hintVersion = 1
	// maxHinted bounds the packets per change. Each receiver announces in turn,
	// which reaches the rest of a larger group.
	maxHinted = 32
)

// StartGossip starts a group of one, on a free port.
func StartGossip(cfg GossipConfig) (*Gossip, error) {
	// A new name at each start, or a restarted or cloned node would be taken for the old one.
	g := &Gossip{cfg: cfg, name: rand.Text(), digest: cfg.Digest, members: map[string]member{}}
	c := memberlist.DefaultLANConfig()
	var err error
	if c.SecretKey, err = hkdf.Key(sha256.New, cfg.Secret[:], nil, "engrim gossip v1", 32); err != nil {
		return nil, err
	}
	c.Name, c.BindAddr, c.BindPort = g.name, cfg.IP.String(), 0
	c.Delegate, c.Events = delegate{g}, delegate{g}
	c.LogOutput = io.Discard
	c.EnableCompression = false
	// Hints go out at once, so these timers can be slow enough for a laptop's battery.
	c.GossipInterval, c.ProbeInterval, c.ProbeTimeout = time.Second, 3*time.Second, time.Second
	if g.list, err = memberlist.Create(c); err != nil {
		return nil, fmt.Errorf("start gossip: %w", err)
	}
	g.addr = g.list.LocalNode().Address()
	return g, nil
}

// Addr returns the address that others pass to [Gossip.Join].
func (g *Gossip) Addr() string { return g.addr }

// Join merges this group with that of the node at addr, unless that node is in
// it already. memberlist does not heal a partition by itself, so call it again
// whenever a peer is met.
func (g *Gossip) Join(addr string) error {
	if slices.ContainsFunc(g.others(), func(m member) bool { return m.gossip == addr }) {
		return nil
	}
	_, err := g.list.Join([]string{addr})
	return err
}

// Peers returns the peer ids of the other members that are alive.
func (g *Gossip) Peers() map[string]bool {
	peers := map[string]bool{}
	for _, m := range g.others() {
		peers[m.peer] = true
	}
	return peers
}

func (g *Gossip) others() []member {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.members))
}

// Announce tells the members, but for those that skip names, of a new digest.
func (g *Gossip) Announce(digest Digest, skip map[string]bool) {
	g.mu.Lock()
	g.digest = digest
	g.mu.Unlock()
	hint := g.hint()
	others := g.others() // in a map's random order
	for _, m := range others[:min(len(others), maxHinted)] {
		if !skip[m.peer] {
			// The periodic exchange of state makes up for a lost packet.
			_ = g.list.SendToAddress(memberlist.Address{Addr: m.gossip}, hint)
		}
	}
}

// hint names its sender, since memberlist does not.
func (g *Gossip) hint() []byte {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Concat([]byte{hintVersion}, g.digest[:], []byte(g.name))
}

// Close stops gossiping. The others notice within seconds.
func (g *Gossip) Close() error { return g.list.Shutdown() }

// delegate keeps memberlist's callbacks out of Gossip's methods.
type delegate struct{ *Gossip }

func (d delegate) NodeMeta(int) []byte { return fmt.Appendf(nil, "%s %d", d.cfg.Peer, d.cfg.Port) }

func (d delegate) GetBroadcasts(int, int) [][]byte { return nil }

func (d delegate) LocalState(bool) []byte { return d.hint() }

func (d delegate) MergeRemoteState(hint []byte, _ bool) { d.NotifyMsg(hint) }

func (d delegate) NotifyMsg(hint []byte) {
	const size = 1 + len(Digest{})
	if len(hint) < size || hint[0] != hintVersion {
		return
	}
	d.mu.Lock()
	m, known := d.members[string(hint[size:])]
	d.mu.Unlock()
	if known {
		d.cfg.OnHint(Hint{Peer: m.peer, Addr: m.streams, Digest: Digest(hint[1:])})
	}
}

func (d delegate) NotifyJoin(n *memberlist.Node) {
	meta := strings.Fields(string(n.Meta))
	if len(meta) < 2 || meta[0] == d.cfg.Peer {
		return
	}
	if _, err := strconv.ParseUint(meta[1], 10, 16); err != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.members[n.Name] = member{peer: meta[0], streams: net.JoinHostPort(n.Addr.String(), meta[1]), gossip: n.Address()}
}

func (d delegate) NotifyUpdate(n *memberlist.Node) { d.NotifyJoin(n) }

func (d delegate) NotifyLeave(n *memberlist.Node) {
	d.mu.Lock()
	m, known := d.members[n.Name]
	delete(d.members, n.Name)
	d.mu.Unlock()
	if known {
		d.cfg.OnLeave(m.peer)
	}
}

// Route returns the local address from which a peer on a private network or on
// loopback is reached, and nil for any other peer.
func Route(peer net.IP) net.IP {
	if !peer.IsPrivate() && !peer.IsLoopback() {
		return nil
	}
	// Connecting a UDP socket asks the routing table and sends nothing.
	conn, err := net.DialUDP("udp", nil, &net.UDPAddr{IP: peer, Port: 9})
	if err != nil {
		return nil
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).IP
}
