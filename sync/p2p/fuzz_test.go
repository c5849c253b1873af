package p2p

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzAddress wants an address from a card or a ticket to give one of the routes
// that engrim dials, and nothing that it smuggles in.
func FuzzAddress(f *testing.F) {
	f.Add("192.168.1.20:24817")
	f.Add("[::1]:1/12D3KooWDpJ7As7BWAwRMfu1VU2WCqNjvq387JEYKDBj4kx6nXTN")
	f.Add("relay.example.com:1/12D3KooWDpJ7As7BWAwRMfu1VU2WCqNjvq387JEYKDBj4kx6nXTN/unix/tmp")
	route := regexp.MustCompile(`^/(ip4|ip6|dns)/[!-.0-~]+/(udp/\d+/quic-v1|tcp/\d+)(/p2p/\w+/p2p-circuit)?$`)
	f.Fuzz(func(t *testing.T, addr string) {
		for _, m := range multiaddrs(addr) {
			require.Regexp(t, route, m.String())
		}
	})
}
