package p2p

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"
)

// MaxAddrs is the most addresses that a host gives for itself.
const MaxAddrs = 12

// Addrs returns where the host can be reached. An address is HOST:PORT, which
// stands for QUIC and TCP alike, or HOST:PORT/RELAYID for a relay to go through.
func (h *Host) Addrs() []string {
	if h.port == 0 {
		return nil
	}
	var addrs []string
	for _, ip := range h.IPs() {
		addrs = append(addrs, net.JoinHostPort(ip.String(), strconv.Itoa(h.port)))
	}
	circuits := h.circuits()
	circuits = circuits[:min(len(circuits), MaxAddrs/2)]
	return append(addrs[:min(len(addrs), MaxAddrs-len(circuits))], circuits...)
}

// IPs returns the addresses on which the host listens, IPv4 first. Loopback is
// among them only if there is no other.
func (h *Host) IPs() []net.IP {
	if h.ip != nil {
		return []net.IP{h.ip}
	}
	var ips []net.IP
	for _, addr := range localAddrs() {
		ips = append(ips, addr.AsSlice())
	}
	if len(ips) == 0 {
		return []net.IP{net.IPv4(127, 0, 0, 1)}
	}
	return ips
}

// localAddrs lists, in order, the addresses of the interfaces that have a link.
func localAddrs() []netip.Addr {
	interfaces, _ := net.Interfaces() // without a list, there is only loopback
	var out []netip.Addr
	for _, iface := range interfaces {
		if iface.Flags&net.FlagRunning == 0 || iface.Flags&net.FlagLoopback != 0 {
			continue
		}
		addrs, _ := iface.Addrs()
		for _, addr := range addrs {
			if prefix, err := netip.ParsePrefix(addr.String()); err == nil && prefix.Addr().IsGlobalUnicast() {
				out = append(out, prefix.Addr())
			}
		}
	}
	slices.SortFunc(out, netip.Addr.Compare)
	return slices.Compact(out)
}

// multiaddrs turns an address into libp2p's form; a bad one gives none.
func multiaddrs(addr string) []ma.Multiaddr {
	hostPort, relay, relayed := strings.Cut(addr, "/")
	name, port, err := net.SplitHostPort(hostPort)
	// Either could otherwise bring parts of its own into the route, or into a terminal.
	if err != nil || relayed && !ValidID(relay) || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil
	}
	family := "dns"
	if ip, err := netip.ParseAddr(name); err == nil {
		if family = "ip6"; ip.Is4() {
			family = "ip4"
		}
	}
	var out []ma.Multiaddr
	for _, transport := range []string{"udp/" + port + "/quic-v1", "tcp/" + port} {
		text := fmt.Sprintf("/%s/%s/%s", family, name, transport)
		if relayed {
			text += "/p2p/" + relay + "/p2p-circuit"
		}
		if m, err := ma.NewMultiaddr(text); err == nil {
			out = append(out, m)
		}
	}
	return out
}

// ValidAddr reports whether addr has one of the forms that [Host.Addrs] gives.
func ValidAddr(addr string) bool { return len(addr) < 400 && len(multiaddrs(addr)) > 0 }

// ValidID reports whether id is a peer id.
func ValidID(id string) bool {
	_, err := peer.Decode(id)
	return err == nil
}

// rank orders the addresses to dial. It leaves out QUIC on loopback, where TCP
// loses nothing and tells at once, not after seconds, that nobody listens.
func rank(addrs []ma.Multiaddr) []network.AddrDelay {
	return swarm.DefaultDialRanker(slices.DeleteFunc(addrs, func(addr ma.Multiaddr) bool {
		_, err := addr.ValueForProtocol(ma.P_QUIC_V1)
		return err == nil && manet.IsIPLoopback(addr)
	}))
}

func isRelayed(addr ma.Multiaddr) bool {
	_, err := addr.ValueForProtocol(ma.P_CIRCUIT)
	return err == nil
}

// Watch notices that the machine has slept or changed networks. No system
// reports both without cgo, so call Check every few seconds.
type Watch struct {
	addrs []netip.Addr
	last  time.Time
}

// NewWatch starts from the network as it is now.
func NewWatch() *Watch { return &Watch{localAddrs(), time.Now()} }

// Check reports whether peers should be looked for again, and whether the
// connections made so far are probably dead.
func (w *Watch) Check() (changed, cut bool) { return w.check(localAddrs(), time.Now()) }

func (w *Watch) check(addrs []netip.Addr, now time.Time) (changed, cut bool) {
	// The monotonic clock stops during sleep; the wall clock does not.
	now = now.Round(0)
	before := *w
	*w = Watch{addrs, now}
	cut = now.Sub(before.last) > time.Minute ||
		slices.ContainsFunc(before.addrs, func(a netip.Addr) bool { return !slices.Contains(addrs, a) })
	return cut || len(addrs) != len(before.addrs), cut
}
