package node

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"engrim/node/control"
	"engrim/node/internal/invalid"
	"engrim/node/replica"
	"engrim/store"
	"engrim/store/durable"
)

// A Node is one machine's memory, as one caller uses it. It is safe for concurrent use.
type Node struct {
	*opened
	by Caller
}

// opened is what all callers of a node share.
type opened struct {
	cfg   Config
	store *store.Store
	model modelSlot

	mu   sync.Mutex
	last time.Time // the latest that now has returned

	replica *replica.Replica // made on first use
}

// Open opens the node's store, creating it or taking over a Python one if need
// be. A store that is up to date is opened without taking the write lock.
func Open(cfg Config) (*Node, error) {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	cfg.Wait = cmp.Or(cfg.Wait, store.DefaultWait)
	cfg, err := cfg.followMove() // it may have moved since a server read its configuration
	if err != nil {
		return nil, err
	}
	s, err := store.OpenWaiting(cfg.StorePath(), cfg.Wait)
	if err != nil {
		return nil, err
	}
	n := &Node{opened: &opened{cfg: cfg, store: s}}
	if !n.hurried() {
		durable.Sweep(cfg.Home)
		// A Python store's records, and what an earlier release did not recognise, are stored with their
		// secrets. A hook reads far more than it tells, so there the pack masks what it quotes.
		s.MaskReads(mask)
	}
	s.UseModel(n.localModel)
	s.OnForget(n.keeper)
	s.AfterBurial(func() { _ = n.seekEchoes() }) // if it fails, the graves stay unsought
	if err := n.takeOver(); err != nil {
		_ = n.Close()
		return nil, err
	}
	return n, nil
}

// Close releases the store.
func (n *Node) Close() error { return errors.Join(n.store.Close(), n.model.close()) }

// Config returns what the node was opened with.
func (n *Node) Config() Config { return n.cfg }

// Store returns the node's store.
func (n *Node) Store() *store.Store { return n.store }

// now returns the time, a microsecond further at least on every call, so that
// records written in one go keep their order.
func (n *Node) now() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	t := n.cfg.Now().Truncate(time.Microsecond)
	if behind := n.last.Sub(t); behind >= 0 && behind < time.Second {
		t = n.last.Add(time.Microsecond)
	}
	n.last = t
	return t
}

// write runs change in one transaction, along with what is still to be noted about p.
func (n *Node) write(p Project, change func(*store.Tx) error) error {
	err := n.store.Write(func(tx *store.Tx) error {
		if err := p.notes.save(tx, n.now()); err != nil {
			return err
		}
		return change(tx)
	})
	if err == nil {
		control.Wake(n.cfg.Home)
	}
	if err == nil && !n.hurried() {
		// Finish a scrub that a reader once blocked. Both stay pending if they fail.
		_ = n.ExpireBin()
		_ = n.store.Scrub()
	}
	return err
}

// writeUnless is write, except that a dry run is rolled back.
func (n *Node) writeUnless(dryRun bool, p Project, change func(*store.Tx) error) error {
	undo := errors.New("dry run")
	err := n.write(p, func(tx *store.Tx) error {
		if err := change(tx); err != nil || !dryRun {
			return err
		}
		return undo
	})
	if errors.Is(err, undo) {
		return nil
	}
	return err
}

// hurried reports that an agent is waiting, so that upkeep is left to others.
func (n *Node) hurried() bool { return n.cfg.Wait < time.Second }

// Rebuild derives every row and index again from the ops, and returns the number of records.
func (n *Node) Rebuild() (count int, err error) {
	err = n.store.Write(func(tx *store.Tx) error {
		count, err = tx.Rebuild()
		return err
	})
	return count, err
}

// Failures that front doors tell apart.
var (
	// ErrNotFound is an id that names no record.
	ErrNotFound = errors.New("no such record")
	// ErrInvalid matches every refusal of the caller's input.
	ErrInvalid = invalid.Err
)

func refuse(format string, args ...any) error { return invalid.Errorf(format, args...) }
