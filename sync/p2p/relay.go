package p2p

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
)

// reservation is a relay's promise to pass connections on to this host. It
// lasts only as long as the connection on which it was made.
type reservation struct {
	addrs []string
	conn  network.Conn
	renew time.Time
}

// Reserve makes the host reachable through a relay that it is connected to at
// addrs, and adds that way in to [Host.Addrs]. Call it every few minutes and
// after each reconnection; it does nothing while the reservation is fresh.
//
// libp2p's AutoRelay is not used, because it drops relays on private addresses.
func (h *Host) Reserve(ctx context.Context, id string, addrs []string) error {
	relay, err := peer.Decode(id)
	if err != nil {
		return fmt.Errorf("%q is no peer id", id)
	}
	h.mu.Lock()
	held, ok := h.relays[relay]
	h.mu.Unlock()
	if ok && !held.conn.IsClosed() && time.Now().Before(held.renew) {
		return nil
	}
	if _, err := client.Reserve(ctx, h.host, peer.AddrInfo{ID: relay}); err != nil && !grantedInThePast(err) {
		return fmt.Errorf("the relay gave no reservation: %w", err)
	}
	conns := h.host.Network().ConnsToPeer(relay)
	if len(conns) == 0 {
		return &unreachableError{addrs, network.ErrNoConn}
	}
	h.host.ConnManager().Protect(relay, "relay")
	h.mu.Lock()
	defer h.mu.Unlock()
	h.relays[relay] = reservation{addrs, conns[0], time.Now().Add(renewAfter)}
	return nil
}

// Repunch drops an idle connection that is only relayed, and reports whether it
// did. libp2p tries to punch a hole once per connection, and that try fails if a
// side has yet to learn its public address. Only QUIC teaches that, so a relay
// that was reached over TCP and carries nothing else is dropped too: connect
// and reserve again afterwards.
func (h *Host) Repunch(id string) bool {
	target, err := peer.Decode(id)
	conns := h.host.Network().ConnsToPeer(target)
	if err != nil || len(conns) == 0 || slices.ContainsFunc(conns, func(c network.Conn) bool {
		return !isRelayed(c.RemoteMultiaddr()) || len(c.GetStreams()) > 0
	}) {
		return false
	}
	h.mu.Lock()
	relays := slices.Collect(maps.Values(h.relays))
	h.mu.Unlock()
	for _, held := range relays {
		if held.conn.ConnState().Transport == "tcp" && len(held.conn.GetStreams()) <= len(conns) {
			_ = held.conn.Close()
		}
	}
	h.Disconnect(id)
	return true
}

// Release stops using a relay.
func (h *Host) Release(id string) {
	if relay, err := peer.Decode(id); err == nil {
		h.host.ConnManager().Unprotect(relay, "relay")
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.relays, relay)
	}
}

// circuits returns the addresses that lead through the relays in use.
func (h *Host) circuits() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var addrs []string
	for relay, held := range h.relays {
		for _, addr := range held.addrs {
			addrs = append(addrs, addr+"/"+relay.String())
		}
	}
	slices.Sort(addrs)
	return addrs
}
