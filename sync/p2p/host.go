// Package p2p carries frames between devices over libp2p: QUIC and TCP on one
// port, directly or through a circuit relay, with hole punching. It uses no
// bootstrap node, DHT or port mapping.
//
// Start with [New]. A host has a transport key, whose hash is its peer id, and
// each [Stream] opens with both sides proving which device vouches for that
// key. What a device may do is for the caller to decide.
package p2p

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/peerstore"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-libp2p/p2p/net/connmgr"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	ma "github.com/multiformats/go-multiaddr"

	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"

	"engrim/crypto/identity"
)

// Config describes a host.
type Config struct {
	// Device gives the transport key and certifies it.
	Device *identity.Device
	// Listen is HOST:PORT. An empty host is every interface; port 0 is LastPort
	// if that is free, and any other if not.
	Listen   string
	LastPort int
	// Server marks a host that many devices connect to, such as a relay: it
	// keeps their idle connections.
	Server bool
	// Deaf marks a host that only dials, and so has no address.
	Deaf bool
}

// Host is one end of the network. Its methods are safe for concurrent use.
type Host struct {
	host        host.Host
	certificate []byte
	ip          net.IP // nil when listening on every interface
	port        int

	// serving is held for reading by each handler that runs.
	serving sync.RWMutex
	closed  bool

	mu     sync.Mutex
	relays map[peer.ID]reservation
}

// ErrUnreachable is wrapped by the error for a peer that did not answer.
var ErrUnreachable = errors.New("no answer")

const dialTimeout = 10 * time.Second

// New starts a host.
func New(cfg Config) (*Host, error) {
	transport := cfg.Device.TransportKey()
	key, err := crypto.UnmarshalEd25519PrivateKey(transport)
	if err != nil {
		return nil, err
	}
	keep := 16
	if cfg.Server {
		keep = 2048
	}
	connections, err := connmgr.NewConnManager(keep, 2*keep)
	if err != nil {
		return nil, err
	}
	limits, err := resources(cfg.Server, (*rcmgr.ScalingLimitConfig).AutoScale)
	if err != nil {
		return nil, err
	}
	inner, err := libp2p.New(
		libp2p.Identity(key),
		libp2p.NoListenAddrs,
		timelessHandshakes(),
		// With port reuse a second node could take a port that is in use.
		libp2p.Transport(tcp.NewTCPTransport, tcp.DisableReuseport()),
		libp2p.ConnectionManager(connections),
		libp2p.ResourceManager(limits),
		libp2p.SwarmOpts(swarm.WithDialRanker(rank)),
		libp2p.EnableRelay(),
		libp2p.EnableHolePunching(),
		// Peers that are asleep would read as a network that drops UDP or IPv6.
		libp2p.UDPBlackHoleSuccessCounter(nil),
		libp2p.IPv6BlackHoleSuccessCounter(nil),
		libp2p.Ping(false),
		libp2p.DisableMetrics(),
		libp2p.UserAgent("engrim"),
	)
	if err != nil {
		return nil, fmt.Errorf("start the network: %w", err)
	}
	h := &Host{host: inner, relays: map[peer.ID]reservation{}}
	inner.Network().Notify(&network.NotifyBundle{ConnectedF: checkOthers})
	h.certificate = cfg.Device.Certify(transport.Public().(ed25519.PublicKey))
	if cfg.Deaf {
		return h, nil
	}
	if err := h.listen(cfg.Listen, cfg.LastPort); err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	return h, nil
}

func (h *Host) listen(address string, lastPort int) error {
	want, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return fmt.Errorf("%q is no HOST:PORT to listen on: %w", address, err)
	}
	name := "0.0.0.0"
	if want.IP != nil && !want.IP.IsUnspecified() {
		h.ip, name = want.IP, want.IP.String()
	}
	ports := []int{want.Port}
	if want.Port == 0 {
		// Peers remember the port. One below the range that systems hand out for
		// port 0 is unlikely to be taken while the node is stopped.
		ports = slices.DeleteFunc([]int{lastPort}, func(port int) bool { return port == 0 })
		for range 16 {
			ports = append(ports, 20000+rand.N(12000))
		}
	}
	for _, port := range ports {
		if h.port, err = port, checkFree(name, port); err == nil {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("cannot listen on %s: %w", address, err)
	}
	if err := h.host.Network().Listen(multiaddrs(net.JoinHostPort(name, strconv.Itoa(h.port)))...); err != nil {
		return fmt.Errorf("cannot listen on %s: %w", address, err)
	}
	if h.ip == nil {
		// Many networks have no IPv6, and IPv4 is enough.
		_ = h.host.Network().Listen(multiaddrs(net.JoinHostPort("::", strconv.Itoa(h.port)))...)
	}
	// libp2p takes relayed connections only while it listens for them.
	return h.host.Network().Listen(ma.StringCast("/p2p-circuit"))
}

// checkFree returns an error unless the port is free for TCP and for UDP.
func checkFree(name string, port int) error {
	listener, err := net.Listen("tcp", net.JoinHostPort(name, strconv.Itoa(port)))
	if err != nil {
		return err
	}
	defer listener.Close()
	packets, err := net.ListenPacket("udp", net.JoinHostPort(name, strconv.Itoa(port)))
	if err != nil {
		return err
	}
	return packets.Close()
}

// ID returns the host's peer id.
func (h *Host) ID() string { return h.host.ID().String() }

// Port returns the port on which the host listens, for QUIC and for TCP.
func (h *Host) Port() int { return h.port }

// IP returns the one address on which the host listens, or nil for all.
func (h *Host) IP() net.IP { return h.ip }

// Libp2p returns the underlying host, on which a relay runs its service.
func (h *Host) Libp2p() host.Host { return h.host }

// Close ends every connection, and waits for the handlers to return.
func (h *Host) Close() error {
	err := h.host.Close()
	h.serving.Lock()
	defer h.serving.Unlock()
	h.closed = true
	return err
}

// Connect reaches a peer, at the given addresses and through every relay on
// which this host has a reservation, unless it is connected already.
//
// It returns the peer id that answered. That differs from id when another host
// now has one of the addresses, as after a home folder was moved.
// So trust [Stream.Device], not the address.
func (h *Host) Connect(ctx context.Context, id string, addrs []string) (string, error) {
	target, err := peer.Decode(id)
	if err != nil {
		return "", fmt.Errorf("%q is no peer id", id)
	}
	err = h.dial(ctx, target, addrs)
	if other, ok := errors.AsType[sec.ErrPeerIDMismatch](err); ok && other.Actual != h.host.ID() {
		target = other.Actual
		err = h.dial(ctx, target, addrs)
	}
	switch {
	case err == nil:
		return target.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	}
	return "", &unreachableError{addrs, err}
}

func (h *Host) dial(ctx context.Context, target peer.ID, addrs []string) error {
	if h.host.Network().Connectedness(target) != network.NotConnected {
		return nil
	}
	// The caller paces its attempts; libp2p's own back-off would reach 5 minutes.
	if s, ok := h.host.Network().(*swarm.Swarm); ok {
		s.Backoff().Clear(target)
	}
	for _, addr := range slices.Concat(addrs, h.circuits()) {
		h.host.Peerstore().AddAddrs(target, multiaddrs(addr), peerstore.TempAddrTTL)
	}
	ctx, cancel := context.WithTimeout(network.WithAllowLimitedConn(ctx, "sync"), dialTimeout)
	defer cancel()
	// A peer that starts calls, while a dial from before may not be repeated for seconds.
	called := &network.NotifyBundle{ConnectedF: func(_ network.Network, conn network.Conn) {
		if conn.RemotePeer() == target && conn.Stat().Direction == network.DirInbound {
			cancel()
		}
	}}
	h.host.Network().Notify(called)
	defer h.host.Network().StopNotify(called)
	if _, err := h.host.Network().DialPeer(ctx, target); err != nil && h.host.Network().Connectedness(target) == network.NotConnected {
		return err
	}
	return nil
}

// Connected reports whether there is a connection to the peer, and whether one
// is direct and not relayed.
func (h *Host) Connected(id string) (connected, direct bool) {
	target, err := peer.Decode(id)
	if err != nil {
		return false, false
	}
	conns := h.host.Network().ConnsToPeer(target)
	return len(conns) > 0, slices.ContainsFunc(conns, func(c network.Conn) bool { return !isRelayed(c.RemoteMultiaddr()) })
}

// Disconnect drops the connections to a peer, which may have died unnoticed.
func (h *Host) Disconnect(id string) {
	if target, err := peer.Decode(id); err == nil {
		_ = h.host.Network().ClosePeer(target)
	}
}

// Forget drops the addresses that a peer was dialled at, or has told of.
func (h *Host) Forget(id string) {
	if target, err := peer.Decode(id); err == nil {
		h.host.Peerstore().ClearAddrs(target)
	}
}

// DisconnectAll drops every connection, as is due after sleep or a move to
// another network.
func (h *Host) DisconnectAll() {
	for _, conn := range h.host.Network().Conns() {
		_ = conn.Close()
	}
}

// unreachableError keeps libp2p's many lines of dial errors out of the message.
type unreachableError struct {
	addrs []string
	cause error
}

func (e *unreachableError) Error() string {
	switch len(e.addrs) {
	case 0:
		return "no address is known for it"
	case 1:
		return "no answer at " + e.addrs[0]
	}
	return fmt.Sprintf("no answer at %s or its other addresses", e.addrs[0])
}

func (e *unreachableError) Unwrap() []error { return []error{ErrUnreachable, e.cause} }
