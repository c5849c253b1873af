package p2p

import (
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/protocol"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/proto"
	circuit "github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	"github.com/libp2p/go-libp2p/x/rate"
)

// The limits that docs/reference/relay.md states. libp2p has lower ones of its own at
// several levels, most of them scaled by the machine's memory, so each is set here.
const (
	// An office shares one address, and so do all who come through one relay.
	maxPerAddress = 256
	maxNodeConns  = 512

	maxRelayConns      = 4096
	maxReservations    = 2048
	maxCircuits        = 4096
	maxCircuitsPerPeer = 128
	circuitBuffer      = 16 << 10
)

// CircuitResources returns the limits of the circuit relay on a [Config.Server].
func CircuitResources() circuit.Resources {
	limits := circuit.DefaultResources()
	limits.Limit = nil // the default cuts a connection at 128 KiB
	limits.MaxReservations, limits.MaxReservationsPerASN = maxReservations, maxReservations
	limits.MaxReservationsPerIP, limits.MaxCircuits = maxPerAddress, maxCircuitsPerPeer
	limits.BufferSize = circuitBuffer
	return limits
}

// resources returns the limits on what peers may use. scale fits the others to the machine.
func resources(server bool, scale func(*rcmgr.ScalingLimitConfig) rcmgr.ConcreteLimitConfig) (network.ResourceManager, error) {
	limits := rcmgr.DefaultLimits
	libp2p.SetDefaultServiceLimits(&limits)
	conns := func(n rcmgr.LimitVal) rcmgr.ResourceLimits {
		return rcmgr.ResourceLimits{Conns: n, ConnsInbound: n, ConnsOutbound: n, FD: n}
	}
	// A circuit is a stream each way, and as many again leave room for all else.
	streams := func(circuits rcmgr.LimitVal) rcmgr.ResourceLimits {
		return rcmgr.ResourceLimits{Streams: 4 * circuits, StreamsInbound: 2 * circuits, StreamsOutbound: 2 * circuits}
	}
	both := func(l rcmgr.ResourceLimits) map[protocol.ID]rcmgr.ResourceLimits {
		return map[protocol.ID]rcmgr.ResourceLimits{proto.ProtoIDv2Hop: l, proto.ProtoIDv2Stop: l}
	}
	perPeer := streams(maxCircuitsPerPeer)
	chosen := rcmgr.PartialLimitConfig{System: conns(maxNodeConns), Transient: conns(maxPerAddress), ProtocolPeer: both(perPeer)}
	if server {
		all := streams(maxCircuits)
		chosen.System, chosen.Protocol = conns(maxRelayConns), both(all)
		chosen.System.Apply(all)
		limits.SystemBaseLimit.Memory = maxCircuits * 4 * circuitBuffer
		// Only the service's own limit counts the circuits.
		service := rcmgr.ResourceLimits{Streams: 2 * maxCircuits, StreamsInbound: maxCircuits, StreamsOutbound: maxCircuits, Memory: maxCircuits * 4 * circuitBuffer}
		perPeer.Memory = maxCircuitsPerPeer * 4 * circuitBuffer
		chosen.Service = map[string]rcmgr.ResourceLimits{circuit.ServiceName: service}
		chosen.ServicePeer = map[string]rcmgr.ResourceLimits{circuit.ServiceName: perPeer}
	}
	// libp2p's own pace is a connection every 5 seconds, which a script that runs `engrim sync` in a loop exceeds.
	pace := rate.Limit{RPS: 20, Burst: maxPerAddress}
	return rcmgr.NewResourceManager(rcmgr.NewFixedLimiter(chosen.Build(scale(&limits))),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: maxPerAddress}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 56, ConnCount: maxPerAddress}}),
		rcmgr.WithConnRateLimiters(&rate.Limiter{SubnetRateLimiter: rate.SubnetLimiter{
			IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: 32, Limit: pace}},
			IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: 56, Limit: pace}},
			GracePeriod:      time.Minute,
		}}))
}
