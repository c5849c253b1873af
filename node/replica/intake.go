package replica

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"engrim/store"
)

// maxIntake is the size of the entries that all rounds together gather before they are stored. A
// transaction costs as much as the indexes are large, so a first sync needs few, and each costs memory.
const maxIntake = 4 << 20

// An intake is a round's entries on their way into the store. One lot is written, on one core, while
// the next is fetched and opened on the others.
type intake struct {
	mu       sync.Mutex
	gathered []dated
	size     int        // of those
	taken    int        // the size of the lots before them
	written  chan error // nil unless a lot has been handed over

	// frozen is the circle as it was when that lot's writing began, and nil once it is over.
	// The round reads it meanwhile, since the replica is locked.
	frozen   atomic.Pointer[circle]
	scrubbed bool // the round has paid for one scrub
}

type dated struct {
	*arrival
	at int64 // Unix milliseconds
}

// Queue implements [reconcile.Queuer].
func (p *port) Queue(items [][]byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var seen *circle
	if err := p.read(func(c *circle) error {
		if p.carries(c) {
			seen = new(*c)
		}
		return nil
	}); seen == nil {
		return err
	}
	// When both sides start a round at once, everything comes twice.
	if seen.live != nil {
		items = slices.DeleteFunc(slices.Clone(items), func(item []byte) bool { return seen.live.Has(sha256.Sum256(item)) })
	}
	if len(items) == 0 {
		return nil
	}
	if p.gathered == nil {
		p.r.gathering.Add(1)
	}
	writing := 0
	if p.frozen.Load() != nil {
		writing = 1 // the whole round waits for that core
	}
	for i, a := range seen.inspect(items, writing) {
		p.gathered, p.size = append(p.gathered, dated{&a, a.date()}), p.size+len(items[i])
		if !a.submitted {
			a.op.Set = nil // a third of a lot's memory, and the store decodes the op itself
		}
	}
	// Lots start small and double, so that records show at once and a kill undoes little.
	if p.size < min(p.taken, maxIntake/int(p.r.gathering.Load())) {
		return nil
	}
	return p.handOver()
}

// Flush implements [reconcile.Queuer].
func (p *port) Flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.gathered != nil {
		if err := p.handOver(); err != nil {
			return err
		}
	}
	return p.wait()
}

// handOver starts writing what is gathered, once the lot before it is stored.
func (p *port) handOver() error {
	lot := p.gathered
	p.gathered, p.size, p.taken = nil, 0, p.taken+p.size
	p.r.gathering.Add(-1)
	// Four indexes go by the records' dates. In that order each of their pages is touched in one go.
	slices.SortFunc(lot, func(a, b dated) int { return cmp.Compare(a.at, b.at) })
	if err := p.wait(); err != nil {
		return err
	}
	if err := p.read(func(c *circle) error { p.frozen.Store(new(*c)); return nil }); err != nil {
		return err
	}
	written := make(chan error, 1)
	p.written = written
	go func() {
		err := p.receive(lot)
		p.frozen.Store(nil)
		written <- err
	}()
	return nil
}

func (p *port) wait() (err error) {
	if p.written != nil {
		err, p.written = <-p.written, nil
	}
	return err
}

// date returns that of the record, if the op gives it, and else the op's own.
func (a *arrival) date() int64 {
	if at, err := time.Parse(time.RFC3339, a.op.Set[store.FieldTS]); err == nil {
		return at.UnixMilli()
	}
	return a.op.Time
}

// receive stores a lot, in one transaction unless others want to write.
func (p *port) receive(lot []dated) error {
	forgot := slices.ContainsFunc(lot, func(a dated) bool { return a.Tombstone })
	for len(lot) > 0 {
		err := p.r.write(func(w change) error {
			c := w.byID(p.space)
			if !p.carries(c) {
				lot = nil
				return nil
			}
			return w.applying(c, func() (err error) {
				lot, err = store.WhileUnwanted(w.tx, lot, func(a dated) error {
					if a.refusal == nil && (a.submitted || errors.Is(a.problem, errNoKey)) { // its key or its signer's admission may have come meanwhile
						a.problem = a.open(c, c.tagKey())
					}
					return w.receive(c, *a.arrival, p.peer)
				})
				return err
			})
		})
		if err != nil {
			return err
		} else if len(lot) > 0 {
			store.LetOthersWrite()
		}
	}
	// Scrubbing reads the whole file. What later lots of a round forget waits for [Round.End].
	if !forgot || p.scrubbed {
		return nil
	}
	p.scrubbed = true
	return p.r.scrub()
}
