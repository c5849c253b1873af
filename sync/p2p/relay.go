package p2p

import (
	"context"
	"fmt"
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
	granted, err := client.Reserve(ctx, h.host, peer.AddrInfo{ID: relay})
	if err != nil {
		return fmt.Errorf("the relay gave no reservation: %w", err)
	}
	conns := h.host.Network().ConnsToPeer(relay)
	if len(conns) == 0 {
		return &unreachableError{addrs, network.ErrNoConn}
	}
	h.host.ConnManager().Protect(relay, "relay")
	h.mu.Lock()
	defer h.mu.Unlock()
	h.relays[relay] = reservation{addrs, conns[0], time.Now().Add(time.Until(granted.Expiration) / 2)}
	return nil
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
