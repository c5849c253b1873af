package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	"github.com/stretchr/testify/require"

	"engrim/crypto/identity"
	"engrim/scripts/internal/lab"
	"engrim/sync/pairing"
	"engrim/sync/reconcile"
)

func TestReleasedRoundIsAnsweredAndAskedAlike(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		r, w := opened(t, dir), read[wire](t, dir, "wire.json")
		laptop, desktop := r.replica("laptop", w.At), r.replica("desktop", w.At)

		answer := reconcile.Local(responder(laptop, desktop))
		for _, turn := range w.Round {
			reply, err := answer(turn.Request)
			require.NoError(t, err)
			require.Equal(t, turn.Reply, reply)
		}

		left := w.Round
		result := r.round(desktop, laptop, r.personal(desktop), func(request []byte) ([]byte, error) {
			require.NotEmpty(t, left)
			turn := left[0]
			left = left[1:]
			require.Equal(t, turn.Request, request)
			return turn.Reply, nil
		})
		require.Empty(t, left)
		require.True(t, result.Equal)
		require.Positive(t, result.Sent)
		require.Positive(t, result.Received)
	})
}

// The released side is played with libp2p and the recorded bytes alone, so that
// a change to both ends of engrim's transport cannot pass.
func TestReleasedDeviceSyncsWithTheNode(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		w := read[wire](t, dir, "wire.json")
		for name, address := range map[string]string{"tcp": "/ip4/%s/tcp/%s", "quic": "/ip4/%s/udp/%s/quic-v1"} {
			t.Run(name, func(t *testing.T) {
				r := opened(t, dir)
				laptop := r.thaw("laptop")
				require.NoError(t, os.Remove(filepath.Join(home(laptop), "peers.json")))
				require.Contains(t, memory(r, laptop), doomed)
				laptop.Node()
				r.lab.Await("the node listens", func() bool { return len(laptop.Status().Node.Addrs) > 0 })
				ip, port, err := net.SplitHostPort(laptop.Status().Node.Addrs[0])
				require.NoError(t, err)

				stream := dial(t, w, laptop, fmt.Sprintf(address, ip, port))
				var verbs []byte
				for _, turn := range w.Round {
					_, err := stream.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(turn.Request))), turn.Request...))
					require.NoError(t, err)
					reply := take(t, stream, binary.BigEndian.Uint32(take(t, stream, 4)))
					require.Equal(t, turn.Reply[:3], reply[:3], "%q", reply)
					verbs = append(verbs, reply[1])
				}
				require.Subset(t, verbs, []byte{1, 2, 3, 4, 5}, "the round should use every verb")
				require.Contains(t, memory(r, laptop), onWire)
				require.NotContains(t, memory(r, laptop), doomed)
			})
		}
	})
}

// dial opens a sync stream to m as the recorded desktop.
func dial(t *testing.T, w wire, m *lab.Machine, address string) io.ReadWriter {
	key, err := crypto.UnmarshalEd25519PrivateKey(w.Transport)
	require.NoError(t, err)
	host, err := libp2p.New(libp2p.Identity(key), libp2p.ListenAddrStrings("/ip4/127.0.0.1/udp/0/quic-v1"), libp2p.DisableMetrics())
	require.NoError(t, err)
	t.Cleanup(func() { _ = host.Close() })

	device, err := identity.Load(home(m))
	require.NoError(t, err)
	theirs, err := crypto.UnmarshalEd25519PrivateKey(device.TransportKey())
	require.NoError(t, err)
	id, err := peer.IDFromPrivateKey(theirs)
	require.NoError(t, err)
	require.NoError(t, host.Connect(t.Context(), peer.AddrInfo{ID: id, Addrs: []multiaddr.Multiaddr{multiaddr.StringCast(address)}}))

	stream, err := host.NewStream(t.Context(), id, "/engrim/sync/1")
	require.NoError(t, err)
	require.NoError(t, stream.SetDeadline(time.Now().Add(lab.Patience)))
	_, err = stream.Write(w.Certificate)
	require.NoError(t, err)
	require.Equal(t, device.ID(), identity.ID(take(t, stream, 96)))
	return stream
}

func take(t *testing.T, from io.Reader, n uint32) []byte {
	b := make([]byte, n)
	_, err := io.ReadFull(from, b)
	require.NoError(t, err)
	return b
}

func TestReleasedGreetingAndTicketAdmit(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		r, w := opened(t, dir), read[wire](t, dir, "wire.json")
		laptop, newcomer := r.replica("laptop", w.At), r.replica("", w.At)

		_, err := laptop.Admit(w.Greeter, w.Greeting)
		require.NoError(t, err)
		spaces, err := laptop.Spaces()
		require.NoError(t, err)
		require.Equal(t, w.Greeter, spaces[0].Members[len(spaces[0].Members)-1].Device)

		ticket, err := pairing.ParseTicket(w.Ticket, pairing.ForTeam)
		require.NoError(t, err)
		space, err := newcomer.BeginJoin(ticket.Payload)
		require.NoError(t, err)
		r.round(newcomer, laptop, space, reconcile.Local(responder(laptop, newcomer)))
		joined, err := newcomer.EndJoin(space)
		require.NoError(t, err)
		require.Equal(t, []string{team, "newcomer", project}, append([]string{joined.Name, joined.Me}, joined.Projects...))
	})
}
