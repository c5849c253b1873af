package pairing

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/scrypt"
)

const (
	// Protocol names the stream on which devices pair.
	Protocol = "/engrim/pair/1"
	// Lifetime is how long a code is good for.
	Lifetime = 10 * time.Minute
)

// The ways in which an inviter refuses.
var (
	ErrWrongCode  = errors.New("the other machine is waiting for a different code; use the one that it shows now")
	ErrNotWaiting = errors.New("the code has expired or was already used; run `engrim pair` on the other machine for a new one")
)

// The first byte of each of the inviter's frames.
const (
	accepted = iota
	wrongCode
	notWaiting
	failed
)

// Conn is an encrypted connection that carries frames.
type Conn interface {
	Send(frame []byte) error
	Receive() ([]byte, error)
}

// Ends names the authenticated transport keys of a connection. A proof covers
// both, so it is worthless on any other connection.
type Ends struct{ Inviter, Joiner string }

// Key is a stretched code.
type Key [32]byte

// Key stretches the code, which takes tens of milliseconds.
func (c Code) Key() Key {
	key, err := scrypt.Key(c[:], []byte("engrim pairing v1"), 1<<14, 8, 1, len(Key{}))
	if err != nil {
		panic(err) // the parameters are constants
	}
	return Key(key)
}

func (k Key) proof(role string, ends Ends) []byte {
	mac := hmac.New(sha256.New, k[:])
	fmt.Fprintf(mac, "%s\x00%s\x00%s", role, ends.Inviter, ends.Joiner)
	return mac.Sum(nil)
}

// Invitation is a code that works once, until it expires.
type Invitation struct {
	Code    Code
	Expires time.Time
	key     Key
	used    atomic.Bool
}

// Invite makes a new invitation.
func Invite(now time.Time) *Invitation {
	code := NewCode()
	// Without its monotonic reading, the time also runs out during sleep.
	return &Invitation{Code: code, Expires: now.Round(0).Add(Lifetime), key: code.Key()}
}

// Accept answers a joiner on behalf of the open invitations, of which there may
// be none. If the joiner proves one, admit turns its request into the welcome
// that it gets. Accept returns the invitation that was used up, even with an
// error. A wrong guess uses up none: that would let a stranger block pairing.
func Accept(conn Conn, ends Ends, open []*Invitation, now time.Time, admit func(request []byte) (welcome []byte, err error)) (*Invitation, error) {
	proof, err := conn.Receive()
	if err != nil {
		return nil, err
	}
	verdict, refusal := byte(notWaiting), ErrNotWaiting
	for _, inv := range open {
		if inv.used.Load() || now.After(inv.Expires) {
			continue
		}
		if !hmac.Equal(proof, inv.key.proof("joiner", ends)) {
			verdict, refusal = wrongCode, ErrWrongCode
		} else if !inv.used.Swap(true) {
			return inv, inv.welcome(conn, ends, admit)
		}
	}
	_ = conn.Send([]byte{verdict}) // the refusal is the error that matters
	return nil, refusal
}

func (inv *Invitation) welcome(conn Conn, ends Ends, admit func([]byte) ([]byte, error)) error {
	if err := conn.Send(append([]byte{accepted}, inv.key.proof("inviter", ends)...)); err != nil {
		return err
	}
	request, err := conn.Receive()
	if err != nil {
		return err
	}
	welcome, err := admit(request)
	if err != nil {
		_ = conn.Send(append([]byte{failed}, err.Error()...))
		return err
	}
	return conn.Send(append([]byte{accepted}, welcome...))
}

// Join proves the key, checks the inviter's proof, and only then sends request.
func Join(conn Conn, ends Ends, key Key, request []byte) (welcome []byte, err error) {
	proof, err := ask(conn, key.proof("joiner", ends))
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(proof, key.proof("inviter", ends)) {
		return nil, ErrWrongCode
	}
	return ask(conn, request)
}

func ask(conn Conn, frame []byte) ([]byte, error) {
	if err := conn.Send(frame); err != nil {
		return nil, err
	}
	reply, err := conn.Receive()
	switch {
	case err != nil:
		return nil, err
	case len(reply) == 0:
		return nil, errors.New("the other machine's answer was empty")
	case reply[0] == accepted:
		return reply[1:], nil
	case reply[0] == wrongCode:
		return nil, ErrWrongCode
	case reply[0] == notWaiting:
		return nil, ErrNotWaiting
	}
	return nil, fmt.Errorf("the other machine refused: %.300q", reply[1:])
}
