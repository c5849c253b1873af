package lan

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/libp2p/zeroconf/v2"
)

const (
	service = "_engrim._udp"
	domain  = "local"
)

// Beacon is what a node says of itself by mDNS. It names no host, person or space.
type Beacon struct {
	Peer string
	IPs  []net.IP
	Port int
	// Tags holds a [Tag] for each of the node's spaces.
	Tags []string
	// Pairing is set while the node waits for a device with its code.
	Pairing bool
}

// Tag lets the members of a space, and nobody else, see that a peer is in it.
func Tag(secret [32]byte, peer string) string {
	mac := hmac.New(sha256.New, secret[:])
	mac.Write([]byte("engrim beacon v1\x00" + peer))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

// Addrs returns the beacon's addresses as HOST:PORT.
func (b Beacon) Addrs() []string {
	var addrs []string
	for _, ip := range b.IPs {
		addrs = append(addrs, net.JoinHostPort(ip.String(), strconv.Itoa(b.Port)))
	}
	return addrs
}

// Advertise answers for the beacon until stop is called. Its addresses and the
// interfaces are fixed from then on: advertise again when the network changes.
func Advertise(b Beacon) (stop func(), err error) {
	var ips []string
	for _, ip := range b.IPs {
		ips = append(ips, ip.String())
	}
	// Browsers report a name once, so a changed beacon needs a new one.
	name := strings.ToLower(rand.Text())
	server, err := zeroconf.RegisterProxy(name, service, domain, b.Port, name, ips, b.text(), nil)
	if err != nil {
		return nil, fmt.Errorf("mDNS: %w", err)
	}
	return server.Shutdown, nil
}

// Browse reports each beacon on the LAN once, this node's too, until ctx ends.
func Browse(ctx context.Context, found func(Beacon)) error {
	entries := make(chan *zeroconf.ServiceEntry)
	failed := make(chan error, 1)
	// Asking for both families fails outright on a machine without IPv6.
	go func() {
		failed <- zeroconf.Browse(ctx, service, domain, entries, zeroconf.SelectIPTraffic(zeroconf.IPv4))
	}()
	for {
		select {
		case entry, ok := <-entries:
			if !ok {
				entries = nil
			} else if b, ok := readBeacon(entry.Text); ok {
				b.IPs, b.Port = slices.Concat(entry.AddrIPv4, entry.AddrIPv6), entry.Port
				found(b)
			}
		case err := <-failed:
			if err != nil {
				return fmt.Errorf("mDNS: %w", err)
			}
			return nil
		}
	}
}

func (b Beacon) text() []string {
	text := []string{"v=1", "id=" + b.Peer}
	if b.Pairing {
		text = append(text, "pair=1")
	}
	for _, tag := range b.Tags {
		text = append(text, "s="+tag)
	}
	return text
}

func readBeacon(text []string) (b Beacon, ok bool) {
	for _, field := range text {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "id":
			b.Peer = value
		case "pair":
			b.Pairing = true
		case "s":
			b.Tags = append(b.Tags, value)
		}
	}
	return b, b.Peer != "" && slices.Contains(text, "v=1")
}
