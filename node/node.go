// Package node is what a machine does with its memory: the verbs behind every door, be it the command
// line, MCP or HTTP.
//
// Call [Open], and [Node.As] with the caller that the door has in front of it. Each verb, such as
// [Node.Add], takes the request type of the same name. A door fills that with package request, from which
// its flags or schemas follow too, and encodes the result. So every door has the same fields, checks and
// refusals. What is not about single records is in the node's parts, such as [Node.Journal].
//
// A write that returns without an error is on disk. Its text has been checked, and secrets are masked on
// the way in and out. A refusal of the caller's input matches [ErrInvalid], and says what to do instead.
// Results are JSON that users' programs read: later releases may add keys, and remove none.
package node

import (
	"cmp"
	"errors"

	"engrim/node/bin"
	"engrim/node/brief"
	"engrim/node/code"
	"engrim/node/config"
	"engrim/node/handover"
	"engrim/node/history"
	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/journal"
	"engrim/node/mailboxes"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/replica"
	"engrim/node/status"
	"engrim/node/transfer"
	"engrim/store"
)

// A Node is one machine's memory, as one caller uses it. It is safe for concurrent use.
type Node struct {
	Projects  *project.Registry
	Journal   *journal.Journal
	History   *history.History
	Handovers *handover.Book
	Brief     *brief.Briefer
	Transfer  *transfer.Porter
	Code      *code.Surveyor

	home    *home.Home
	store   *store.Store
	records *record.Book
	bin     *bin.Bin
	by      record.Caller
}

// What every door names.
type (
	// Config says where a node keeps its files.
	Config = config.Config
	// A Project is what records are filed under.
	Project = project.Project
)

// Failures that front doors tell apart.
var (
	// ErrInvalid matches every refusal of the caller's input.
	ErrInvalid = invalid.Err
	// ErrNotFound is an id that names no record.
	ErrNotFound = invalid.ErrNotFound
	// ErrChanged refuses an act on something that is no longer as it was shown.
	ErrChanged = invalid.ErrChanged
	// ErrForgotten refuses a write to a record that was forgotten meanwhile.
	ErrForgotten = store.ErrForgotten
	// ErrLocked says that other writers kept the store for too long.
	ErrLocked = store.ErrLocked
)

// Open opens the node's store, creating it or taking over a Python one if need be. A job's first fetches its memory.
func Open(cfg Config) (*Node, error) {
	h, err := home.Open(cfg)
	if err != nil {
		return nil, err
	}
	n, err := On(h)
	if err == nil {
		n.fetchFirst()
	}
	return n, err
}

// On makes a node of an open home, which it closes if that fails.
func On(h *home.Home) (*Node, error) {
	n := (&Node{home: h}).As(record.Caller{})
	h.Store.OnForget(n.keeper)
	h.Store.AfterBurial(func() { _ = n.bin.SeekEchoes() }) // if it fails, the graves stay unsought
	h.Digest = n.History.Digest
	h.Upkeep = func() error {
		defer func() { _ = h.Store.Scrub() }() // one that a reader has blocked stays pending
		if !h.Config.LateReview {
			_ = n.Handovers.Settle() // it only spares a start some reading
		}
		return errors.Join(n.bin.Expire(), n.Journal.Enforce())
	}
	if err := n.Transfer.TakeOver(); err != nil {
		_ = n.Close()
		return nil, err
	}
	return n, nil
}

// As returns the same node, used by someone else. It needs no Close of its own.
func (n *Node) As(by record.Caller) *Node {
	h := n.home
	n = &Node{home: h, store: h.Store, by: by, Projects: project.New(h)}
	n.records = record.New(h, n.Projects, by)
	n.bin = bin.New(h, n.Projects, n.records)
	n.Journal = journal.New(h, n.Projects, n.records, n.bin)
	n.Code = code.New(h, n.Projects)
	n.History = history.New(h, n.Projects, n.bin)
	n.Handovers = handover.New(h, n.Projects, n.bin, n.Journal)
	n.Brief = brief.New(h, n.Projects, n.bin, n.Journal, n.Code, n.History)
	n.Transfer = transfer.New(h, n.Projects, n.records, n.Journal)
	return n
}

// Close releases the store.
func (n *Node) Close() error { return n.home.Close() }

// Config returns what the node was opened with.
func (n *Node) Config() Config { return n.home.Config }

// Replica returns the store as a replica of its spaces.
func (n *Node) Replica() (*replica.Replica, error) { return n.home.Replica() }

// BadToken says why the token that the node was given is not used, or returns nil.
func (n *Node) BadToken() error {
	a, err := n.home.Acting()
	return cmp.Or(err, a.BadToken)
}

// Mailboxes returns the list of each space's mailboxes.
func (n *Node) Mailboxes() mailboxes.Book { return n.home.Mailboxes() }

// SyncStatus answers "am I in sync?".
func (n *Node) SyncStatus() (status.Report, error) { return status.Of(n.home) }
