package pairing

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/crypto/cryptobyte"
)

// Ticket is an invitation together with where to take it, for use off the LAN.
type Ticket struct {
	Kind Kind
	// Payload is a [Code] for ForDevice, and else the team's own business.
	Payload []byte
	Peers   []Peer
	// Mailboxes are the addresses of the inviter's mailboxes that are no peers, for the user to judge.
	Mailboxes []string
	// Projects are some of a team's, so that their records can be indexed as they arrive.
	Projects []string
}

// Kind says which command a ticket is for.
type Kind uint8

// The kinds of ticket.
const (
	ForDevice Kind = iota + 1 // engrim pair
	ForTeam                   // engrim team join
	ForJobs                   // ENGRIM_TOKEN
)

// Peer is a host to contact.
type Peer struct {
	ID    string   `json:"id"`
	Addrs []string `json:"addrs"`
	// Relay marks a relay, which is no member of the space.
	Relay bool `json:"relay,omitempty"`
}

const (
	ticketPrefix  = "engrim"
	ticketVersion = 1
	checksumSize  = 4
	maxTicket     = 16 << 10

	flagRelay   = 1
	flagMailbox = 2
	flagProject = 3
)

// String returns the ticket as one word. Tickets hold a secret.
func (t Ticket) String() string {
	var b cryptobyte.Builder
	add := func(data []byte) {
		b.AddUint16LengthPrefixed(func(b *cryptobyte.Builder) { b.AddBytes(data) })
	}
	b.AddUint8(ticketVersion)
	b.AddUint8(uint8(t.Kind))
	add(t.Payload)
	for _, p := range t.Peers {
		var flags uint8
		if p.Relay {
			flags = flagRelay
		}
		b.AddUint8(flags)
		add([]byte(strings.Join(append([]string{p.ID}, p.Addrs...), " ")))
	}
	for _, address := range t.Mailboxes {
		b.AddUint8(flagMailbox)
		add([]byte(address))
	}
	for _, project := range t.Projects {
		b.AddUint8(flagProject)
		add([]byte(project))
	}
	body := b.BytesOrPanic() // only for a field of more than 64 KiB
	sum := sha256.Sum256(body)
	return ticketPrefix + strings.ToLower(encoding().EncodeToString(append(body, sum[:checksumSize]...)))
}

// Parse reads what `engrim pair` is given. A ticket also names the inviter; for
// a bare code, peers is nil.
func Parse(text string) (code Code, peers []Peer, err error) {
	if len(normalise(text)) <= 2*(codeLength+checkLength) {
		code, err = ParseCode(text)
		return code, nil, err
	}
	t, err := ParseTicket(text, ForDevice)
	if err != nil {
		return Code{}, nil, err
	}
	return Code(t.Payload), t.Peers, nil
}

// ParseTicket reads a ticket or token of the wanted kind, even one broken over lines.
func ParseTicket(text string, want Kind) (Ticket, error) {
	what := "ticket"
	if want == ForJobs {
		what = "token"
	}
	damaged := fmt.Errorf("the %s is cut short or altered; copy all of it again", what)
	if len(text) > maxTicket {
		return Ticket{}, damaged
	}
	text, ok := strings.CutPrefix(normalise(text), normalise(ticketPrefix))
	if !ok {
		return Ticket{}, fmt.Errorf("that is no %s: one starts with %q; copy all of it again", what, ticketPrefix)
	}
	data, err := encoding().DecodeString(text)
	// Encoding again catches a change to the last character's spare bits.
	if err != nil || len(data) < 2+checksumSize || encoding().EncodeToString(data) != text {
		return Ticket{}, damaged
	}
	body := data[:len(data)-checksumSize]
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:checksumSize], data[len(body):]) {
		return Ticket{}, damaged
	}
	t := Ticket{Kind: Kind(body[1])}
	switch {
	case body[0] != ticketVersion || t.Kind < ForDevice || t.Kind > ForJobs:
		return Ticket{}, fmt.Errorf("the %s is from a newer engrim; upgrade this one", what)
	case t.Kind == ForJobs && want != ForJobs:
		return Ticket{}, errors.New("this is a token; put it in ENGRIM_TOKEN")
	case t.Kind == ForTeam && want != ForTeam:
		return Ticket{}, errors.New("this ticket is for a team; run `engrim team join` with it")
	case t.Kind != want:
		return Ticket{}, errors.New("this ticket pairs one person's machines; run `engrim pair` with it")
	}

	in := cryptobyte.String(body[2:])
	if !in.ReadUint16LengthPrefixed((*cryptobyte.String)(&t.Payload)) || (t.Kind == ForDevice && len(t.Payload) != len(Code{})) {
		return Ticket{}, damaged
	}
	for !in.Empty() {
		var flags uint8
		var peer cryptobyte.String
		if !in.ReadUint8(&flags) || !in.ReadUint16LengthPrefixed(&peer) {
			return Ticket{}, damaged
		}
		switch flags { // a later version's kind of contact is passed over
		case flagMailbox:
			t.Mailboxes = append(t.Mailboxes, string(peer))
		case flagProject:
			t.Projects = append(t.Projects, string(peer))
		case 0, flagRelay:
			fields := strings.Split(string(peer), " ")
			t.Peers = append(t.Peers, Peer{ID: fields[0], Addrs: fields[1:], Relay: flags == flagRelay})
		}
	}
	return t, nil
}
