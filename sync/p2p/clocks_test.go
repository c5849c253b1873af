package p2p

import (
	"crypto/x509"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	"github.com/libp2p/go-libp2p/p2p/security/noise"
	tls "github.com/libp2p/go-libp2p/p2p/security/tls"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	ma "github.com/multiformats/go-multiaddr"
	"github.com/quic-go/quic-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQUICCertificateHoldsByAnyClock(t *testing.T) {
	h := start(t, config())
	key, _, err := crypto.GenerateEd25519Key(nil)
	require.NoError(t, err)
	caller, err := tls.NewIdentity(key)
	require.NoError(t, err)
	conf, _ := caller.ConfigForPeer(h.host.ID())
	conn, err := quic.DialAddr(t.Context(), h.Addrs()[0], conf, nil)
	require.NoError(t, err)
	shown := conn.ConnectionState().TLS.PeerCertificates[0].Raw
	require.NoError(t, conn.CloseWithError(0, ""))

	// The clock of a bubble starts in the year 2000.
	synctest.Test(t, func(t *testing.T) {
		for range 2 {
			certificate, err := x509.ParseCertificate(shown)
			require.NoError(t, err)
			_, err = tls.PubKeyFromCertChain([]*x509.Certificate{certificate})
			assert.NoError(t, err, "in %d", time.Now().Year())
			time.Sleep(100 * 365 * 24 * time.Hour)
		}
	})
}

func TestTCPNeedsNoCertificateButTakesOne(t *testing.T) {
	a, b := start(t, config()), start(t, config())
	old, err := libp2p.New(libp2p.ListenAddrStrings("/ip4/127.0.0.1/tcp/0"), libp2p.Transport(tcp.NewTCPTransport), libp2p.Security(tls.ID, tls.New))
	require.NoError(t, err)
	defer old.Close()
	overTCP := peer.AddrInfo{ID: b.host.ID(), Addrs: []ma.Multiaddr{ma.StringCast(fmt.Sprint("/ip4/127.0.0.1/tcp/", b.Port()))}}

	require.NoError(t, a.host.Connect(t.Context(), overTCP))
	assert.EqualValues(t, noise.ID, a.host.Network().ConnsToPeer(b.host.ID())[0].ConnState().Security)
	assert.NoError(t, old.Connect(t.Context(), overTCP))
	assert.NoError(t, a.host.Connect(t.Context(), peer.AddrInfo{ID: old.ID(), Addrs: old.Addrs()}))
}

func TestReservationByARelayWithAnotherClock(t *testing.T) {
	for _, ahead := range []time.Duration{-2 * time.Hour, 2 * time.Hour} {
		h, r := start(t, config()), start(t, config())
		resources := relay.DefaultResources()
		hour := resources.ReservationTTL
		resources.ReservationTTL += ahead
		service, err := relay.New(r.Libp2p(), relay.WithResources(resources))
		require.NoError(t, err)
		t.Cleanup(func() { service.Close() })
		_, err = h.Connect(t.Context(), r.ID(), r.Addrs())
		require.NoError(t, err)

		require.NoError(t, h.Reserve(t.Context(), r.ID(), r.Addrs()))
		assert.Len(t, h.Addrs(), 2)
		assert.Less(t, time.Until(h.relays[r.host.ID()].renew), hour)
	}
}
