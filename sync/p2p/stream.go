package p2p

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	manet "github.com/multiformats/go-multiaddr/net"

	"engrim/crypto/identity"
	"engrim/sync/reconcile"
)

const (
	// openTimeout is short, because a connection that died silently is found here.
	openTimeout = 5 * time.Second
	// frameTimeout covers a full frame on a slow line, and storing it.
	frameTimeout = 2 * time.Minute
)

// Stream is an encrypted, ordered exchange of frames with a known device.
type Stream struct {
	// Device has certified the transport key at the other end.
	Device identity.ID
	// Local and Remote are the peer ids of the two ends.
	Local, Remote string

	stream network.Stream
	unbind func() bool
}

// Handle serves a protocol, each stream in its own goroutine. Anyone can open
// one: check [Stream.Device]. The stream is closed when serve returns.
func (h *Host) Handle(name string, serve func(*Stream)) {
	h.host.SetStreamHandler(protocol.ID(name), func(inner network.Stream) {
		h.serving.RLock()
		defer h.serving.RUnlock()
		if s, err := h.introduce(context.Background(), inner); err == nil && !h.closed {
			defer s.Close()
			serve(s)
		}
	})
}

// Open starts a stream to a peer that [Host.Connect] has reached. The stream
// breaks when ctx ends.
func (h *Host) Open(ctx context.Context, id, name string) (*Stream, error) {
	target, err := peer.Decode(id)
	if err != nil {
		return nil, fmt.Errorf("%q is no peer id", id)
	}
	opening, cancel := context.WithTimeout(network.WithNoDial(network.WithAllowLimitedConn(ctx, "sync"), "sync"), openTimeout)
	defer cancel()
	inner, err := h.host.NewStream(opening, target, protocol.ID(name))
	if err != nil {
		return nil, broken(err)
	}
	return h.introduce(ctx, inner)
}

// introduce swaps certificates: a device key and its signature of the transport key.
func (h *Host) introduce(ctx context.Context, inner network.Stream) (*Stream, error) {
	remote := inner.Conn().RemotePeer()
	s := &Stream{Local: h.ID(), Remote: remote.String(), stream: inner}
	s.unbind = context.AfterFunc(ctx, func() { _ = inner.Reset() })

	theirs := make([]byte, len(h.certificate))
	_ = inner.SetDeadline(time.Now().Add(openTimeout))
	_, err := inner.Write(h.certificate)
	if err == nil {
		_, err = io.ReadFull(inner, theirs)
	}
	var transport []byte
	if err = broken(err); err == nil {
		transport, err = inner.Conn().RemotePublicKey().Raw()
	}
	if err == nil {
		s.Device, err = identity.CheckCertificate(theirs, transport)
	}
	if err != nil {
		s.unbind()
		_ = inner.Reset()
		return nil, err
	}
	return s, nil
}

// Send writes one frame.
func (s *Stream) Send(frame []byte) error {
	if len(frame) > reconcile.MaxFrame {
		return fmt.Errorf("a frame of %d bytes is over the limit of %d", len(frame), reconcile.MaxFrame)
	}
	_ = s.stream.SetWriteDeadline(time.Now().Add(frameTimeout))
	out := binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(frame)), uint32(len(frame)))
	_, err := s.stream.Write(append(out, frame...))
	return broken(err)
}

// Receive reads one frame.
func (s *Stream) Receive() ([]byte, error) { return s.ReceiveWithin(frameTimeout) }

// ReceiveWithin reads one frame, with a deadline of the caller's.
func (s *Stream) ReceiveWithin(timeout time.Duration) ([]byte, error) {
	_ = s.stream.SetReadDeadline(time.Now().Add(timeout))
	var header [4]byte
	if _, err := io.ReadFull(s.stream, header[:]); err != nil {
		return nil, broken(err)
	}
	size := int64(binary.BigEndian.Uint32(header[:]))
	if size > reconcile.MaxFrame {
		return nil, fmt.Errorf("%w: a frame of %d bytes is over the limit of %d", reconcile.ErrMalformed, size, reconcile.MaxFrame)
	}
	// Memory is taken as bytes come, not as the header claims.
	frame, err := io.ReadAll(io.LimitReader(s.stream, size))
	if err == nil && int64(len(frame)) < size {
		err = io.ErrUnexpectedEOF
	}
	return frame, broken(err)
}

// Exchange sends a frame and returns the answer.
func (s *Stream) Exchange(request []byte) ([]byte, error) {
	if err := s.Send(request); err != nil {
		return nil, err
	}
	return s.Receive()
}

// Respond answers a round until it is over.
func (s *Stream) Respond(r *reconcile.Responder) (reconcile.Result, error) {
	for {
		request, err := s.Receive()
		if err == nil {
			reply, refusal := r.Handle(request)
			if err = s.Send(reply); refusal != nil {
				err = refusal
			}
		}
		if result, done := r.Result(); done || err != nil {
			return result, cmp.Or(r.Close(), err)
		}
	}
}

// RemoteIP returns the other end's address, or nil for a relayed stream.
func (s *Stream) RemoteIP() net.IP {
	addr := s.stream.Conn().RemoteMultiaddr()
	if isRelayed(addr) {
		return nil
	}
	ip, _ := manet.ToIP(addr)
	return ip
}

// DialedAddr returns the HOST:PORT at which this side reached the other, or ""
// if the other side dialed or the stream is relayed.
func (s *Stream) DialedAddr() string {
	conn := s.stream.Conn()
	if addr := conn.RemoteMultiaddr(); conn.Stat().Direction == network.DirOutbound && !isRelayed(addr) && len(addr) >= 2 {
		return net.JoinHostPort(addr[0].Value(), addr[1].Value())
	}
	return ""
}

// Close ends the stream once what was sent has gone.
func (s *Stream) Close() error {
	s.unbind()
	return s.stream.Close()
}

// ErrBroken is wrapped by the error for a stream that ended early or timed out.
var ErrBroken = errors.New("the connection broke")

func broken(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrBroken, err)
}
