package lan

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGossip(t *testing.T) {
	hints := make(chan Hint, 100)
	start := func(peer string, secret byte, onHint func(Hint)) *Gossip {
		g, err := StartGossip(GossipConfig{
			Secret: [32]byte{secret}, Peer: peer, IP: net.IPv4(127, 0, 0, 1), Port: 7, Digest: Digest{1},
			OnHint: onHint, OnLeave: func(string) {},
		})
		require.NoError(t, err)
		t.Cleanup(func() { g.Close() })
		return g
	}
	await := func(want Hint) {
		for deadline := time.After(time.Minute); ; {
			select {
			case hint := <-hints:
				if hint == want {
					return
				}
			case <-deadline:
				require.Fail(t, "no hint", "%v", want)
			}
		}
	}
	a, b := start("a", 1, func(h Hint) { hints <- h }), start("b", 1, func(Hint) {})
	require.NoError(t, b.Join(a.Addr()))
	await(Hint{Peer: "b", Addr: "127.0.0.1:7", Digest: Digest{1}})
	b.Announce(Digest{2}, nil)
	await(Hint{Peer: "b", Addr: "127.0.0.1:7", Digest: Digest{2}})

	assert.Error(t, start("stranger", 2, func(Hint) {}).Join(a.Addr()))
	assert.Equal(t, map[string]bool{"b": true}, a.Peers())
}

func TestBeacon(t *testing.T) {
	secret := [32]byte{1}
	assert.NotEqual(t, Tag(secret, "a"), Tag(secret, "b"), "a tag cannot be copied to another peer")
	assert.NotEqual(t, Tag(secret, "a"), Tag([32]byte{2}, "a"))

	want := Beacon{Peer: "a", Pairing: true, Tags: []string{Tag(secret, "a"), "other"}}
	got, ok := readBeacon(append(want.text(), "later=field"))
	assert.True(t, ok)
	assert.Equal(t, want, got)
	_, ok = readBeacon([]string{"v=2", "id=a"})
	assert.False(t, ok)
}
