// Package home is an engrim home once it is open: the store, the clock, the model and the device's
// keys, which all the parts of a node share. It is internal, so that no door can reach the store.
package home

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/redact"
	"engrim/store"
	"engrim/store/durable"
)

// Batch is how many records or turns one transaction of a bulk write takes,
// so that other writers get their turn.
const Batch = 500

// SlowBatch is the same for a write that makes several ops of each record, or erases it.
const SlowBatch = 100

// A Home is safe for concurrent use.
type Home struct {
	Config config.Config
	Store  *store.Store
	// Upkeep, if set, follows each write that no agent waits for.
	Upkeep func() error
	// Digest makes passages of the log until ctx is done, and calls stored, if set, after each write.
	Digest func(ctx context.Context, stored func()) error

	model    modelSlot
	backlog  reminder
	starting sync.WaitGroup // background commands

	mu    sync.Mutex
	last  time.Time // the latest that Now has returned
	actor Actor     // made on first use
}

// Open opens the store, creating it if need be. One that is up to date is opened without taking the write lock.
func Open(cfg config.Config) (*Home, error) {
	if cfg.Now == nil {
		cfg.Now = time.Now
	}
	cfg.Wait = cmp.Or(cfg.Wait, store.DefaultWait)
	cfg, err := cfg.FollowMove() // it may have moved since a server read its configuration
	if err != nil {
		return nil, err
	}
	redact.UseListOf(cfg.Home)
	s, err := store.OpenWaiting(cfg.StorePath(), cfg.Wait)
	if err != nil {
		return nil, err
	}
	h := &Home{Config: cfg, Store: s}
	if !h.Hurried() {
		durable.Sweep(cfg.Home)
		// A Python store's records, and what an earlier release did not recognise, are stored with their
		// secrets. A hook reads far more than it tells, so there the pack masks what it quotes.
		s.MaskReads(redact.Masked)
	}
	s.UseModel(h.LocalModel)
	s.OnBacklog(func() { h.remind(true) })
	return h, nil
}

// Close releases the store and the models.
func (h *Home) Close() error {
	h.attendToBacklog()
	h.starting.Wait()
	return errors.Join(h.Store.Close(), h.model.close())
}

// Now returns the time, a microsecond further at least on every call, so that
// records written in one go keep their order.
func (h *Home) Now() time.Time {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.Config.Now().Truncate(time.Microsecond)
	if behind := h.last.Sub(t); behind >= 0 && behind < time.Second {
		t = h.last.Add(time.Microsecond)
	}
	h.last = t
	return t
}

// Hurried reports that an agent is waiting, so that upkeep is left to others.
func (h *Home) Hurried() bool { return h.Config.Wait < time.Second }

// Write runs change in one transaction, and has the daemon pass on what it wrote.
func (h *Home) Write(change func(*store.Tx) error) error {
	if err := h.Store.Write(change); err != nil {
		return err
	}
	h.Wrote()
	return nil
}

// Background starts a command of engrim on this store, if the program can be found, and does not wait for it.
func (h *Home) Background(args ...string) {
	if h.Config.Program == nil {
		return
	}
	if program, err := h.Config.Program(); err == nil {
		h.starting.Go(func() { _ = control.Background(program, h.Config.Home, append(args, "--db", h.Store.Path())...) }) // the work stays due
	}
}

// Notify tells the user something beside a result, if anyone is listening.
func (h *Home) Notify(format string, args ...any) {
	if h.Config.Notify != nil {
		h.Config.Notify(fmt.Sprintf(format, args...))
	}
}
