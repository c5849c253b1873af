package p2p

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A line leads to a host, until it is cut without either end being told.
type line struct {
	addrs []string
	cut   atomic.Bool
}

func lineTo(t *testing.T, h *Host) *line {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	l := &line{addrs: []string{listener.Addr().String()}}
	go func() {
		in, err := listener.Accept()
		if err != nil {
			return
		}
		defer in.Close()
		if out, err := net.Dial("tcp", h.Addrs()[0]); err == nil {
			go func() { _, _ = io.Copy(end{l, in}, out) }()
			_, _ = io.Copy(end{l, out}, in)
			out.Close()
		}
	}()
	return l
}

type end struct {
	*line
	to io.Writer
}

func (e end) Write(p []byte) (int, error) {
	if e.cut.Load() {
		return len(p), nil
	}
	return e.to.Write(p)
}

func TestARestartedPeerFreesWhoeverWaitedForIt(t *testing.T) {
	cfg := config()
	a, killed := start(t, config()), start(t, cfg)
	l := lineTo(t, killed)
	waiting := open(t, a, killed.ID(), l.addrs)
	l.cut.Store(true)

	before := time.Now()
	_, err := start(t, cfg).Connect(t.Context(), a.ID(), a.Addrs())
	require.NoError(t, err)
	_, err = waiting.ReceiveWithin(15 * time.Second)
	assert.ErrorIs(t, err, ErrBroken)
	assert.True(t, waiting.stream.Conn().IsClosed(), "and not just timed out")

	assert.True(t, a.DropSuspects(killed.ID(), before))
	_, err = open(t, a, killed.ID(), nil).Exchange([]byte("on the new connection"))
	assert.NoError(t, err)
}

func TestProbeTrustsNoConnection(t *testing.T) {
	a, b := start(t, config()), start(t, config())
	l := lineTo(t, b)
	require.NoError(t, a.Probe(t.Context(), b.ID(), l.addrs))

	l.cut.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, a.Probe(ctx, b.ID(), l.addrs), ErrUnreachable)
}
