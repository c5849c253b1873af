// Package control is how commands talk to a home's node, the engrimd process,
// without linking its network stack.
//
// [Wake] tells a running node about a write. [View] reads what the node knows.
// [Connect] gives a [Client] for everything else, and starts a node for as long
// as it is needed if none runs. The node's own side is [Listen].
package control

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/natefinch/atomic"

	"engrim/crypto/entry"
	"engrim/store/infile"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/kinds"
	"engrim/sync/mailbox/relay"
	"engrim/sync/mailbox/s3"
	"engrim/sync/pairing"
)

// Version is the version of the control messages and of the state file. A
// command and a node may be of different releases, so messages only ever gain
// fields and ops. A node serves every version up to its own, and [OpState] and
// [OpStop] in any. Raise it only for a field that an older node must not ignore.
const Version = 1

// The node's files in the home folder.
const (
	logFile   = "node.log"
	lockFile  = "node.lock"
	addrFile  = "node.addr"
	stateFile = "peers.json"
)

// Op is what a [Request] asks for.
type Op string

// The requests.
const (
	OpState  Op = "state"  // return the State
	OpListen Op = "listen" // start to listen, and return the State, with the addresses to put in a ticket
	OpSync   Op = "sync"   // do one full round with every peer and mailbox; reaching none is no error
	OpInvite Op = "invite" // make a pairing code, and wait until a device has joined with it and synced
	OpPair   Op = "pair"   // join the device that shows Secret, and sync with it
	OpStop   Op = "stop"   // end, without an answer
	OpAdmit  Op = "admit"  // have the mailbox at Secret take Space
	OpStir   Op = "stir"   // someone is at work here, so poll the mailboxes at their first pace
)

// Request is one line of JSON from a command.
type Request struct {
	Version int `json:"version"`
	Op      Op  `json:"op"`
	// Secret is a code, a ticket or a mailbox's address.
	Secret string `json:"secret,omitempty"`
	// Space limits a sync to one space, for which Peers are to be tried too.
	Space entry.SpaceID  `json:"space,omitzero"`
	Peers []pairing.Peer `json:"peers,omitempty"`
	// Mailbox is an address that is to be tried for Space too.
	Mailbox string `json:"folder,omitempty"`
	// Only limits a sync to the peer or mailbox with this id.
	Only string `json:"only,omitempty"`
	// Again marks a command's second sync: a peer that slept through the first is hardly waited for.
	Again bool `json:"again,omitempty"`
	// AWS is the command's part of the environment that has the credentials for buckets.
	AWS s3.Variables `json:"aws,omitzero"`
}

// Event is one line of JSON from the node. The last one for a request is Done.
type Event struct {
	Progress   *Progress   `json:"progress,omitempty"`
	Invitation *Invitation `json:"invitation,omitempty"`

	Done     bool      `json:"done,omitempty"`
	Error    string    `json:"error,omitempty"`
	State    *State    `json:"state,omitempty"`
	Outcomes []Outcome `json:"outcomes,omitempty"`
}

// Outcome returns the outcome of a request that concerns one peer.
func (e Event) Outcome() Outcome { return append(e.Outcomes, Outcome{})[0] }

// Progress counts the entries moved so far in a round with a peer.
type Progress struct {
	Peer string `json:"peer"`
	Done int    `json:"done"`
	Left int    `json:"left"`
}

// Invitation is what a person carries to the other machine.
type Invitation struct {
	Code   string `json:"code"`
	Ticket string `json:"ticket"`
}

// Outcome is how a sync with one peer or mailbox went.
type Outcome struct {
	Name     string `json:"name"`
	Sent     int    `json:"sent"`
	Received int    `json:"received"`
	// Mailbox is set if it is one, and no device.
	Mailbox bool `json:"mailbox,omitempty"`
	// Reached is set if a round ran to its end for at least one space, or fetched all that a mailbox holds.
	Reached bool `json:"reached"`
	// Unsent counts the changes that such a mailbox did not take.
	Unsent int `json:"unsent,omitempty"`
	// Equal is set if both sides then held the same of every space they share.
	Equal bool `json:"equal"`
	// Refusal is the peer's own reason, if it refused a round.
	Refusal string `json:"refusal,omitempty"`
	// Error gives the cause and the next step.
	Error string `json:"error,omitempty"`
}

// State is what a node knows of itself and its peers. It outlives the node in a
// file that holds hints only: losing it loses no memory.
type State struct {
	Version int `json:"version"`
	// Node is nil when no node runs.
	Node *Node `json:"node,omitempty"`
	// Self and Port say where the node listens, or last did.
	Self  pairing.Peer `json:"self"`
	Port  int          `json:"port"`
	Peers []Peer       `json:"peers"`
}

// Node describes a running node.
type Node struct {
	PID int `json:"pid"`
	// Release is the version of engrim that it is from.
	Release string `json:"release"`
	Store   string `json:"store"`
	// Device is the key that it syncs with, in hexadecimal: this device's, or a token's.
	Device string `json:"device,omitempty"`
	// Temporary marks a node that ends with the command that started it.
	Temporary bool `json:"temporary"`
	Listening bool `json:"listening"`
	// Problems each give a cause and the next step.
	Problems []string `json:"problems,omitempty"`
}

// Peer is another node, or a mailbox. A cloned home is a second Peer with the
// same Device.
type Peer struct {
	pairing.Peer
	// Address is that of a mailbox which is no peer on the network, without its secret.
	Address string `json:"folder,omitempty"`
	// Device is the key that the peer has proven, in hexadecimal.
	Device string `json:"device,omitempty"`
	Name   string `json:"name,omitempty"`
	// Spaces is keyed by space id, in hexadecimal.
	Spaces map[string]Standing `json:"spaces,omitempty"`
	// Seen is when the peer last answered, or else when it was first heard of.
	Seen time.Time `json:"seen,omitzero"`
	// Error is why the last attempt to reach it failed, with the next step.
	Error string `json:"error,omitempty"`
	// Route is "direct" or "relayed" while there is a connection.
	Route string `json:"route,omitempty"`
}

// Mailbox reports whether p is a mailbox and no device.
func (p Peer) Mailbox() bool { return p.Relay || p.Address != "" }

// MailboxAt returns the Peer that stands for a mailbox.
func MailboxAt(a mailbox.Address) Peer {
	p := Peer{Peer: pairing.Peer{ID: a.ID(), Relay: a.Peer != ""}, Name: a.String()}
	if !p.Relay {
		p.Address = a.String()
	}
	return p
}

// At returns a mailbox's address, with no Kind if that is one from a newer engrim.
// A relay's has no Place, since it may have many.
func (p Peer) At() mailbox.Address {
	if p.Relay {
		return mailbox.Address{Kind: relay.Kind{}, Peer: p.ID}
	}
	a, _ := kinds.Parse(p.Address)
	return a
}

// Standing is how a peer stands in one space.
type Standing struct {
	// LastSync is when a round last ran to its end, or fetched all that a mailbox holds.
	LastSync time.Time `json:"last_sync,omitzero"`
	// Summary is the peer's last known reconcile.Summary, in hexadecimal.
	Summary string `json:"summary,omitempty"`
	// Error is why the last round failed, with the next step.
	Error string `json:"error,omitempty"`
	// Unsent counts the changes that a mailbox, once read, did not take. ReadOnly says that it does not let this machine write.
	Unsent   int  `json:"unsent,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`
	// Unequal says that the last round left the two sides different.
	Unequal bool `json:"unequal,omitempty"`
	// Listed marks a mailbox that has been on the space's list, and not just in a ticket.
	Listed bool `json:"listed,omitempty"`
	// Stamp stands for a mailbox's contents as the last round left them, and Note
	// names what it could not use.
	Stamp string `json:"stamp,omitempty"`
	Note  string `json:"note,omitempty"`
}

// Synced returns LastSync as JSON output gives it, which is nil for never.
func (s Standing) Synced() *time.Time {
	if s.LastSync.IsZero() {
		return nil
	}
	return new(s.LastSync.UTC().Truncate(time.Millisecond))
}

// Contacts returns whom a ticket for a space should name: this node, the
// space's relays, and the members that answered last.
func (s State) Contacts(space entry.SpaceID) []pairing.Peer {
	const members = 3
	contacts, others := []pairing.Peer{s.Self}, 0
	for _, p := range slices.SortedFunc(slices.Values(s.Peers), func(a, b Peer) int { return b.Seen.Compare(a.Seen) }) {
		standing, shared := p.Spaces[space.String()]
		if !shared || len(p.Addrs) == 0 {
			continue
		}
		if p.Relay {
			contacts = append(contacts, p.Peer)
		} else if !standing.LastSync.IsZero() && others < members {
			contacts = append(contacts, p.Peer)
			others++
		}
	}
	return contacts
}

// View returns the running node's state, or else what the last one saved. It
// starts nothing.
func View(home string) (State, error) {
	c, err := Dial(home)
	if errors.Is(err, ErrNotRunning) {
		return LoadState(home)
	}
	if err != nil {
		return State{}, err
	}
	defer c.Close()
	return c.State, nil
}

// LoadState reads the saved state, which is empty before the first pairing.
func LoadState(home string) (State, error) {
	path := filepath.Join(home, stateFile)
	data, err := infile.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return State{Version: Version}, nil
	}
	var s State
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		return State{Version: Version}, fmt.Errorf("cannot read %s: %w; delete it, and the other machines are found again", path, err)
	}
	return s, nil
}

// Save writes the parts of the state that outlive the node.
func (s State) Save(home string) error {
	s.Node, s.Peers = nil, append([]Peer{}, s.Peers...)
	for i := range s.Peers {
		s.Peers[i].Route = ""
	}
	data, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(home, stateFile), bytes.NewReader(data))
}
