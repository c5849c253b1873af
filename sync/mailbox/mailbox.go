// Package mailbox says what a mailbox is: a place that holds a space's roster and sealed
// entries for devices that are not awake together. It has no keys: it checks signatures,
// and obeys the roster and the tombstones, by what headers show.
//
// Each [Kind] is a package below this one, and package kinds lists them. Have that parse an
// [Address], and open it to get a [Mailbox]. docs/reference/protocol.md gives the formats.
package mailbox

import (
	"cmp"
	"context"
	"errors"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/sync/board"
	"engrim/sync/reconcile"
)

// ID names a space, an entry or a roster record.
type ID = reconcile.ID

// A Kind is one kind of mailbox. Its values must be comparable.
type Kind interface {
	Traits() Traits
	// Claims reports whether text is meant as one of its addresses, be it a faulty one.
	Claims(text string) bool
	// Parse reads what Spell wrote, or what a person made of that. A teammate may have chosen text.
	Parse(text string) (Address, error)
	// Spell writes an address, with its secret.
	Spell(Address) string
	// Open touches nothing.
	Open(Address, Visitor) Mailbox
}

// A Completer is a [Kind] whose addresses leave something to the environment.
type Completer interface {
	// Complete adds that to an address which the user has typed, so that it holds on other machines.
	Complete(Address) (Address, error)
}

// Traits are all that other packages may ask about a kind.
type Traits struct {
	// Name is shown by `mailbox list`, and is part of the keys of stored settings.
	Name string
	// Local says that an address is a path of this machine: each machine chooses its own, and a
	// command may look there. Any other address is a setting of the space, which every member
	// uses, and only the node goes there.
	Local bool
	// Erases says that [Mailbox.Erase] works.
	Erases bool
	// SharesSecret says that an address's secret is no credential of the user's, and so goes to their other devices.
	SharesSecret bool
	// Discloses tells what people outside the space can learn there. If it is set, the user is asked first.
	Discloses string
	// Poll is the longest pause between two visits while things happen. While nothing does, or visits
	// fail, the pauses grow up to IdlePoll, if that is set. See [Traits.Pause].
	Poll, IdlePoll time.Duration
}

// An Address says where a mailbox is.
type Address struct {
	Kind Kind
	// Place is the path, the HOST:PORT or the like. A space has one mailbox of a kind at a place.
	Place string
	// Via, if set, names the server that has Place, for a kind that shows the user's credentials to it.
	// See [Visitor.Agreed].
	Via string
	// Peer is the id of the libp2p host that answers at Place, if one does. The node then
	// connects to it before each visit, and is reached through it.
	Peer string
	// Secret is kept from teammates, tickets and output. It may be empty.
	Secret string
}

// ID returns what the node and the settings know the mailbox by.
func (a Address) ID() string {
	if a.Via != "" {
		a.Place += "?" + a.Via
	}
	return cmp.Or(a.Peer, a.Kind.Traits().Name+":"+a.Place)
}

// Local is [Traits.Local] of the address's kind.
func (a Address) Local() bool { return a.Kind.Traits().Local }

// String returns the address without its secret.
func (a Address) String() string {
	a.Secret = ""
	return a.Whole()
}

// Whole returns the address with its secret.
func (a Address) Whole() string { return a.Kind.Spell(a) }

// Open returns the mailbox as v sees it.
func (a Address) Open(v Visitor) Mailbox { return a.Kind.Open(a, v) }

// A Visitor is a device that comes to a mailbox about one space.
type Visitor struct {
	Space ID
	// Device is needed only to sync.
	Device identity.ID
	// Job says that Device is a token's key.
	Job bool
	// Agreed, if set, reports whether the user has named or agreed to the address, which else is a teammate's choice.
	Agreed func() bool
	// Folder, if set, returns a checkout of the address on this machine, which may know the way there, or "".
	Folder func() string
	// Dial opens a stream to the address's Peer, and done closes it. Only the node has one.
	Dial func(ctx context.Context, protocol string) (exchange reconcile.Exchange, done func(), err error)
	// Cache is a folder, not yet made, for what a kind keeps of this space at this address between
	// visits. It may be deleted at any time. Only the node has one, which no other process uses.
	Cache string
}

// ErrReadOnly matches the error of a mailbox that does not let this visitor write.
var ErrReadOnly = errors.New("is read-only")

// Unwritten is the error of a sync that has fetched all, and then could not write, as to a
// mailbox that is read-only or full. Its [Result] holds.
type Unwritten struct {
	Err error
	// Unsent counts the entries that the mailbox still lacks, or if there are none the roster records.
	Unsent int
}

func (u Unwritten) Error() string { return u.Err.Error() }

func (u Unwritten) Unwrap() error { return u.Err }

// A Mailbox is one space's part of a mailbox. It may remember what it has read, and is for one
// goroutine at a time, but any number of machines may be at the same place at once.
// Its errors give the cause and the next step.
type Mailbox interface {
	// Prepare makes the place take the space. The zero space stands for one that is yet to be founded.
	Prepare(ctx context.Context) error
	// Holds reports whether something of the space can be seen there without a sync.
	Holds(ctx context.Context) (bool, error)
	// Stamp returns a text that changes whenever the contents do, or "" if finding
	// that out costs as much as a sync.
	Stamp(ctx context.Context) (string, error)
	// Sync makes the mailbox and a replica hold the same, or fetches and fails with [Unwritten]. progress may be nil.
	Sync(ctx context.Context, local reconcile.Store, progress func(reconcile.Progress)) (Result, error)
	// Swap makes the mailbox and a device hold the same bulletins. It follows a Sync.
	Swap(ctx context.Context, local board.Board) error
	// Erase takes out all bulletins, and the entries that have these tags. It is for a space that was replaced, into
	// which nobody seals tombstones any more. All else stays, for the devices yet to follow.
	Erase(ctx context.Context, local reconcile.Store, tags []entry.Tag) error
}

// Result describes a sync.
type Result struct {
	reconcile.Result
	// Stamp equals [Mailbox.Stamp] for as long as there is nothing new. It is
	// empty if the mailbox should be read again anyway.
	Stamp string
	// Note names what could not be used, with the next step.
	Note string
}
