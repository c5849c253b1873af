package p2p

import (
	"crypto/x509"
	"errors"
	"strings"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
	"github.com/libp2p/go-libp2p/p2p/security/noise"
	tls "github.com/libp2p/go-libp2p/p2p/security/tls"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"
)

// libp2p dates a TLS certificate from an hour ago, and a peer checks that by its
// own clock. The dates prove nothing, since a host signs its own. So QUIC gets a
// certificate that holds at any time. TCP and circuits cannot be given one, and
// prefer Noise, which has none; TLS remains for peers that speak nothing else.
func timelessHandshakes() libp2p.Option {
	always := &x509.Certificate{
		NotBefore: time.Date(1950, time.January, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:  time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
	}
	return libp2p.ChainOptions(
		libp2p.Transport(quic.NewTransport, quic.WithTLSIdentityOption(tls.WithCertTemplate(always))),
		libp2p.Security(noise.ID, noise.New),
		libp2p.Security(tls.ID, tls.New),
	)
}

// renewAfter is well within the hour for which a relay grants a reservation. The
// end that it names is by its own clock, and so is not used.
const renewAfter = 20 * time.Minute

// grantedInThePast reports a reservation that the relay has made, and that libp2p
// takes for expired because this machine's clock is ahead of the relay's.
func grantedInThePast(err error) bool {
	refusal, ok := errors.AsType[client.ReservationError](err)
	return ok && strings.Contains(refusal.Reason, "expiration date in the past")
}
