package p2p

import (
	"context"
	"errors"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multistream"
)

// A connection outlives a peer that was killed or has fallen asleep: over QUIC or a
// relay nothing tells of that, and whoever waits on it waits for a timeout.

const (
	// noProtocol is served by nobody. A host of any release says so, and that is an answer.
	noProtocol = "/engrim/are-you-there/1"
	// probeTimeout is how long a connection may be silent once its peer has made another.
	probeTimeout = 2 * time.Second
)

// answers reports whether the other end of a connection does, before ctx ends.
func answers(ctx context.Context, conn network.Conn) bool {
	stream, err := conn.NewStream(network.WithAllowLimitedConn(ctx, "sync"))
	if err != nil {
		return false
	}
	defer context.AfterFunc(ctx, func() { _ = stream.Reset() })()
	err = multistream.SelectProtoOrFail(noProtocol, stream)
	_ = stream.Reset()
	reset, _ := errors.AsType[*network.StreamError](err) // as by a peer that has too many
	return errors.Is(err, multistream.ErrNotSupported[string]{}) || reset != nil && reset.Remote
}

// checkOthers closes the dead connections of a peer that has made a new one, as after a
// restart. Most are reset by the first packet, which frees whoever waits on them.
func checkOthers(n network.Network, fresh network.Conn) {
	for _, conn := range n.ConnsToPeer(fresh.RemotePeer()) {
		if conn == fresh {
			continue
		}
		go func() {
			ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
			defer cancel()
			if !answers(ctx, conn) && ctx.Err() != nil {
				_ = conn.Close()
			}
		}()
	}
}

// Probe connects to a peer until it has answered on a connection. If that has not happened
// when ctx ends, the error wraps [ErrUnreachable].
func (h *Host) Probe(ctx context.Context, id string, addrs []string) error {
	for {
		answered, _ := h.Connect(ctx, id, addrs)
		target, _ := peer.Decode(answered) // after a failure it is nobody
		conns := h.host.Network().ConnsToPeer(target)
		alive := make(chan bool, len(conns))
		for _, conn := range conns {
			go func() { alive <- answers(ctx, conn) }()
		}
		for range conns {
			if <-alive {
				return nil
			}
		}
		select {
		case <-ctx.Done():
			return &unreachableError{addrs, ctx.Err()}
		case <-time.After(100 * time.Millisecond): // it may be starting
		}
	}
}

// DropSuspects drops the connections to a peer with whom a stream has broken, but for
// those that the peer itself has made since a time. It reports whether there are such.
func (h *Host) DropSuspects(id string, since time.Time) (called bool) {
	target, _ := peer.Decode(id) // nobody is connected under a bad one
	for _, conn := range h.host.Network().ConnsToPeer(target) {
		if stat := conn.Stat(); stat.Direction == network.DirInbound && stat.Opened.After(since) {
			called = true
		} else {
			_ = conn.Close()
		}
	}
	return called
}
