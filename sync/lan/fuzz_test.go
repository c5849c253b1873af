package lan

import (
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/hashicorp/memberlist"
	"github.com/stretchr/testify/require"
)

// FuzzBeacon reads a TXT record, one field a line, that anyone on the LAN can send.
func FuzzBeacon(f *testing.F) {
	f.Add("v=1\nid=peer\npair=1\ns=00\ns=11\nlater=field")
	f.Add("v=2\nid=peer")
	f.Fuzz(func(t *testing.T, text string) {
		if b, ok := readBeacon(strings.Split(text, "\n")); ok {
			again, _ := readBeacon(b.text())
			require.Equal(t, b, again)
		}
	})
}

// FuzzHint wants a hint to be reported only with the usable address of its sender.
func FuzzHint(f *testing.F) {
	f.Add([]byte("peer 24817"), []byte("\x01"+strings.Repeat("d", 32)+"name"))
	f.Add([]byte("peer 65536"), []byte("\x02"))
	f.Fuzz(func(t *testing.T, meta, hint []byte) {
		d := delegate{&Gossip{members: map[string]member{}, cfg: GossipConfig{OnHint: func(h Hint) {
			require.Equal(t, "\x01"+string(h.Digest[:])+"name", string(hint))
			at, err := netip.ParseAddrPort(h.Addr)
			require.NoError(t, err)
			require.True(t, at.Addr().IsLoopback())
		}}}}
		d.NotifyJoin(&memberlist.Node{Name: "name", Addr: net.IPv4(127, 0, 0, 1), Meta: meta})
		d.NotifyMsg(hint)
	})
}
