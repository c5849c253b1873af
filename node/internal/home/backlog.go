package home

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"engrim/store/durable"
	"engrim/store/embed"
)

// The backlog, of passages to make and of texts to encode, drains whether or not a node runs. The process that adds to it
// does a little itself, and leaves more to one that it starts in the background. A lock lets one work at a time.
const (
	// How long a writer, and a search, work on the backlog themselves.
	writePatience  = 50 * time.Millisecond
	searchPatience = 2 * time.Second
	// smallBacklog is the most records that they try.
	smallBacklog = 200
	// quiet is the pause in its writes after which a process that stays attends to the backlog.
	quiet = 300 * time.Millisecond
)

// A reminder runs a function once it has not been put off for a while, or at the end.
type reminder struct {
	running sync.Mutex
	mu      sync.Mutex
	timer   *time.Timer
	due     bool
	own     bool // this process has added to the backlog
}

// NoteBacklog says that there may be work. It is done, or handed on, soon or by [Home.Close].
func (h *Home) NoteBacklog() { h.remind(false) }

func (h *Home) remind(own bool) {
	h.backlog.mu.Lock()
	defer h.backlog.mu.Unlock()
	if h.backlog.due, h.backlog.own = true, h.backlog.own || own; h.backlog.timer == nil {
		h.backlog.timer = time.AfterFunc(quiet, h.attendToBacklog)
	}
	h.backlog.timer.Reset(quiet)
}

func (h *Home) attendToBacklog() {
	h.backlog.running.Lock()
	defer h.backlog.running.Unlock()
	if due, own := h.backlog.take(); due {
		if own {
			patience := writePatience
			if h.Hurried() {
				patience = 0 // which still takes in the latest exchange
			}
			h.DigestFor(patience)
			h.backlog.take() // what that added is seen to next
		}
		h.workOnBacklog(writePatience)
	}
}

func (r *reminder) take() (due, own bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	due, own, r.due, r.own = r.due, r.own, false, false
	return due, own
}

// DigestFor makes passages for so long. What fails stays in the backlog.
func (h *Home) DigestFor(patience time.Duration) {
	if h.Digest != nil {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		_ = h.Digest(ctx, nil)
	}
}

// waiting returns up to limit texts that the encoder has yet to read, and whether there is any work at all.
func (h *Home) waiting(limit int) (texts []int64, work bool) {
	if source := h.EncoderSource(); !source.Off() {
		if id, err := source.ID(); err == nil {
			texts, _ = h.Store.Backlog(id, limit)
		}
	}
	if len(texts) > 0 {
		return texts, true
	}
	unread, _ := h.Store.Unread(1)
	return nil, len(unread) > 0
}

func (h *Home) backlogLock() *flock.Flock { return durable.NewLock(h.Store.Path() + ".encode") }

// workOnBacklog encodes a small backlog for so long, unless an agent is waiting, and hands on the rest.
// What fails stays in the backlog, and `engrim doctor` tells why.
func (h *Home) workOnBacklog(patience time.Duration) {
	left, work := h.waiting(smallBacklog + 1)
	if !work {
		return
	}
	lock := h.backlogLock()
	if free, _ := lock.TryLock(); !free {
		return // its holder looks again after letting go
	}
	if len(left) > 0 && len(left) <= smallBacklog && !h.Hurried() && embed.Accelerated() {
		if encoder, err := h.EncoderSource().Open(); err == nil {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			_, _ = h.Store.Encode(ctx, encoder, writePatience, func() {})
			cancel()
			_ = encoder.Close()
		}
	}
	_ = lock.Close()
	if _, work = h.waiting(1); work {
		h.Background("embed", "--background")
	}
}

// Drain works through the whole backlog, and returns how many texts it encoded. encoder may be nil. If another process is
// at it, Drain waits for its turn only if it is patient. It ends early if the store is moved, replaced or deleted.
func (h *Home) Drain(ctx context.Context, encoder *embed.Encoder, patient bool, progress func()) (total int, err error) {
	ctx, stop := h.WhileStoreStays(ctx)
	defer stop()
	pause := func() {
		if progress != nil {
			progress()
		}
	}
	for lock := h.backlogLock(); ctx.Err() == nil; pause() {
		var texts []int64
		unread, err := h.Store.Unread(1)
		if encoder != nil && err == nil {
			texts, err = h.Store.Backlog(encoder.ID(), 1)
		}
		if len(unread)+len(texts) == 0 {
			return total, err
		}
		switch free, err := lock.TryLock(); {
		case err != nil || !free && !patient:
			return total, err
		case !free:
			time.Sleep(quiet)
		default:
			done := 0
			if err = h.Digest(ctx, pause); err == nil && encoder != nil {
				done, err = h.Store.Encode(ctx, encoder, h.Config.Wait, pause)
			}
			if total, err = total+done, cmp.Or(err, lock.Unlock()); err != nil {
				return total, cmp.Or(context.Cause(ctx), err)
			}
		}
	}
	return total, context.Cause(ctx)
}

// WhileStoreStays returns a context for work that nobody waits for. It ends once the store is moved, replaced or deleted.
func (h *Home) WhileStoreStays(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancelCause(ctx)
	file, _ := os.Stat(h.Store.Path()) // one that is missing is the same as no other
	go func() {
		for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
			if now, _ := os.Stat(h.Store.Path()); !os.SameFile(file, now) {
				stop(errors.New("the store was moved or replaced meanwhile"))
			}
		}
	}()
	return ctx, func() { stop(nil) }
}
