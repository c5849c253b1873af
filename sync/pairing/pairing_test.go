package pairing

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCodeAsPeopleTypeIt(t *testing.T) {
	code := Code{0, 0x42, 3, 4, 5, 6, 7, 8, 9, 10}
	text := code.String()
	assert.Regexp(t, `^\w{5}(-\w{5}){3}$`, text)
	for _, typed := range []string{
		text, strings.ToLower(text), "\ufeff" + text + "\r\n", "“" + text + "”",
		strings.ReplaceAll(text, "-", ""), strings.ReplaceAll(text, "-", " – "),
		strings.NewReplacer("0", "o", "1", "l").Replace(text),
	} {
		got, peers, err := Parse(typed)
		require.NoError(t, err, typed)
		assert.Equal(t, code, got)
		assert.Nil(t, peers)
	}
	for i := range text {
		for _, c := range alphabet + "Ué" {
			if wrong := text[:i] + string(c) + text[i+1:]; wrong != text {
				_, err := ParseCode(wrong)
				require.Error(t, err, wrong)
			}
		}
	}
	_, err := ParseCode(text[1:])
	assert.ErrorContains(t, err, "this has 19")
}

func TestTicket(t *testing.T) {
	ticket := Ticket{Kind: ForTeam, Payload: []byte("secret"), Peers: []Peer{
		{ID: "a", Addrs: []string{"192.0.2.1:7", "[2001:db8::1]:7"}}, {ID: "r", Addrs: []string{"relay.example:9"}, Relay: true},
	}}
	text := ticket.String()
	got, err := ParseTicket(strings.ToUpper(text[:30])+"\r\n  "+text[30:], ForTeam)
	require.NoError(t, err)
	assert.Equal(t, ticket, got)

	_, _, err = Parse(text)
	assert.ErrorContains(t, err, "team join")
	for i := range text {
		_, err := ParseTicket(text[:i], ForTeam)
		require.Error(t, err)
		for _, c := range "23" {
			if wrong := text[:i] + string(c) + text[i+1:]; wrong != text {
				_, err := ParseTicket(wrong, ForTeam)
				require.Error(t, err, i)
			}
		}
	}
}

type pipe struct{ in, out chan []byte }

func (p pipe) Send(frame []byte) error { p.out <- frame; return nil }

func (p pipe) Receive() ([]byte, error) {
	if frame, ok := <-p.in; ok {
		return frame, nil
	}
	return nil, io.EOF
}

func TestHandshake(t *testing.T) {
	now := time.Now()
	inv, ends := Invite(now), Ends{"a", "b"}
	try := func(key Key, seen Ends, at time.Time) (string, error) {
		there, back := make(chan []byte, 2), make(chan []byte, 2)
		defer close(there)
		go Accept(pipe{there, back}, ends, []*Invitation{inv}, at, func(request []byte) ([]byte, error) { //nolint:errcheck // the joiner's error is checked
			return append([]byte("welcome, "), request...), nil
		})
		welcome, err := Join(pipe{back, there}, seen, key, []byte("b"))
		return string(welcome), err
	}
	_, err := try(NewCode().Key(), ends, now)
	assert.ErrorIs(t, err, ErrWrongCode)
	_, err = try(inv.key, Ends{"in the middle", "b"}, now)
	assert.ErrorIs(t, err, ErrWrongCode)
	_, err = try(inv.key, ends, now.Add(Lifetime+time.Second))
	assert.ErrorIs(t, err, ErrNotWaiting)

	welcome, err := try(inv.Code.Key(), ends, now)
	require.NoError(t, err)
	assert.Equal(t, "welcome, b", welcome)
	_, err = try(inv.key, ends, now)
	assert.ErrorIs(t, err, ErrNotWaiting, "a code works once")
}

func TestJoinerTellsAnImpostorNothing(t *testing.T) {
	key, ends := NewCode().Key(), Ends{"a", "b"}
	conn := pipe{make(chan []byte, 1), make(chan []byte, 2)}
	conn.in <- append([]byte{accepted}, key.proof("joiner", ends)...)
	_, err := Join(conn, ends, key, []byte("request"))
	assert.ErrorIs(t, err, ErrWrongCode)
	assert.Len(t, conn.out, 1)
}
