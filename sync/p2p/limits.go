package p2p

import (
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/network"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/x/rate"
)

// resources returns the limits on what peers may use. libp2p's own allow an
// address 8 connections and a new one every 5 seconds, which an office behind
// one NAT exceeds, and so does a script that runs `engrim sync` in a loop.
func resources(server bool) (network.ResourceManager, error) {
	limits := rcmgr.DefaultLimits
	libp2p.SetDefaultServiceLimits(&limits)
	perAddress, chosen := 64, rcmgr.PartialLimitConfig{}
	if server {
		const conns = 4096
		perAddress = 256
		chosen.System = rcmgr.ResourceLimits{Conns: conns, ConnsInbound: conns, FD: conns}
	}
	pace := rate.Limit{RPS: 20, Burst: perAddress}
	return rcmgr.NewResourceManager(rcmgr.NewFixedLimiter(chosen.Build(limits.AutoScale())),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: perAddress}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 56, ConnCount: perAddress}}),
		rcmgr.WithConnRateLimiters(&rate.Limiter{SubnetRateLimiter: rate.SubnetLimiter{
			IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: 32, Limit: pace}},
			IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: 56, Limit: pace}},
			GracePeriod:      time.Minute,
		}}))
}
