package p2p

import (
	"errors"
	"fmt"
	"testing"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	ma "github.com/multiformats/go-multiaddr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARelayPassesOnAsManyCircuitsAsItSays(t *testing.T) {
	cfg := config()
	cfg.Server = true
	r, target := start(t, cfg), start(t, config())
	service, err := circuit.New(r.Libp2p(), circuit.WithResources(CircuitResources()))
	require.NoError(t, err)
	defer service.Close()
	_, err = target.Connect(t.Context(), r.ID(), r.Addrs())
	require.NoError(t, err)
	require.NoError(t, target.Reserve(t.Context(), r.ID(), r.Addrs()))

	for i := 1; i <= 129; i++ {
		_, err := start(t, config()).Connect(t.Context(), target.ID(), target.Addrs()[1:])
		require.Equal(t, i <= 128, err == nil, "circuit %d: %v", i, err)
	}
}

// The limits are only counted here, as on the smallest machine: nothing is dialled.
func TestLimitsHoldWithLittleMemory(t *testing.T) {
	small := func(server bool) network.ResourceManager {
		m, err := resources(server, func(l *rcmgr.ScalingLimitConfig) rcmgr.ConcreteLimitConfig { return l.Scale(0, 1024) })
		require.NoError(t, err)
		t.Cleanup(func() { m.Close() })
		return m
	}
	count := func(try func(i int) error) (n int) {
		for n < 10_000 && try(n) == nil {
			n++
		}
		return n
	}
	connections := func(server bool, addresses int) int {
		m := small(server)
		return count(func(i int) error {
			conn, err := m.OpenConnection(network.DirInbound, true, ma.StringCast(fmt.Sprintf("/ip4/192.0.2.%d/tcp/1", i%addresses)))
			if err != nil {
				return err
			}
			return conn.SetPeer(peer.ID(fmt.Sprint(i)))
		})
	}
	assert.Equal(t, 256, connections(true, 1))
	assert.Equal(t, 4096, connections(true, 200))
	assert.Equal(t, 256, connections(false, 1), "a node's callers through one relay")

	relay := small(true)
	assert.Equal(t, 4096, count(func(i int) error {
		hop, err := relay.OpenStream(peer.ID(fmt.Sprint("from", i/128)), network.DirInbound)
		if err != nil {
			return err
		}
		stop, err := relay.OpenStream(peer.ID(fmt.Sprint("to", i/128)), network.DirOutbound)
		if err != nil {
			return err
		}
		return errors.Join(hop.SetProtocol(proto.ProtoIDv2Hop), hop.SetService(circuit.ServiceName), hop.ReserveMemory(4096, network.ReservationPriorityAlways),
			stop.SetProtocol(proto.ProtoIDv2Stop), stop.SetService(circuit.ServiceName),
			relay.ViewService(circuit.ServiceName, func(s network.ServiceScope) error {
				return s.ReserveMemory(2*circuitBuffer, network.ReservationPriorityHigh)
			}))
	}))
}
