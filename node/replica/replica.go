// Package replica turns a store into one replica of each of its spaces. It seals
// the ops written here, applies the entries that arrive, and keeps the rosters.
//
// Call [New], then [Replica.Seal] after every local change, and hand what
// [Replica.Open] returns to the reconciler. Nothing here touches a network. The
// store holds all state, so any number of processes may each have a Replica of it.
package replica

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
	"engrim/sync/reconcile"
)

// batchSize is the number of entries in one transaction: large enough to spread
// the cost of a commit, small enough that other writers hardly wait.
const batchSize = 256

// Options are what a Replica cannot learn from its store.
type Options struct {
	// Name is what the user's other devices call this one. Teams never see it.
	Name string
	// Now is the clock; nil means the system's.
	Now func() time.Time
}

// A Replica is safe for concurrent use.
type Replica struct {
	store  *store.Store
	device *identity.Device
	name   string
	now    func() time.Time

	sealing sync.Mutex // keeps two goroutines from sealing the same ops

	gathering atomic.Int32 // the rounds that hold entries back; see intake

	tending sync.Mutex
	tended  string // the state for which duties were last done

	mu      sync.Mutex
	rounds  map[entry.SpaceID]lastRound
	circles []*circle // a cache, checked against the store at every use
	guest   store.Guest
}

// New returns the replica that a device keeps in a store.
func New(s *store.Store, device *identity.Device, opts Options) *Replica {
	if opts.Now == nil {
		opts.Now = time.Now
	}
	return &Replica{store: s, device: device, name: opts.Name, now: opts.Now, rounds: map[entry.SpaceID]lastRound{}}
}

// Device returns the id of this device.
func (r *Replica) Device() identity.ID { return r.device.ID() }

// refresh brings the cache up to what any process has written.
func (r *Replica) refresh(from store.View) error {
	rows, err := from.Rosters()
	if err != nil {
		return err
	}
	if r.guest, err = from.Guest(); err != nil {
		return err
	}
	circles := make([]*circle, len(rows))
	for i, row := range rows {
		c := r.find(func(c *circle) bool { return c.Num == row.Num })
		if c == nil {
			c = &circle{roster: roster.New(row.ID)}
		}
		if c.LastRecord != row.LastRecord {
			records, err := from.RosterRecords(row, c.LastRecord)
			if err != nil {
				return err
			}
			bodies := make([][]byte, len(records))
			for i, record := range records {
				bodies[i] = record.Body
			}
			next, err := c.roster.Reload(bodies)
			if err != nil {
				return fmt.Errorf("%w: %w", store.ErrDamaged, err)
			}
			c.use(next, r.device)
		}
		if c.Revision != row.Revision {
			c.live = nil
		}
		c.Roster, c.guest, circles[i] = row, r.guest.Space != 0, c
	}
	r.circles = circles
	return r.weigh(from)
}

func (r *Replica) find(match func(*circle) bool) *circle {
	if i := slices.IndexFunc(r.circles, match); i >= 0 {
		return r.circles[i]
	}
	return nil
}

func (r *Replica) byID(id entry.SpaceID) *circle {
	return r.find(func(c *circle) bool { return c.id() == id })
}

// current returns the circle that a local space replicates in, or nil.
func (r *Replica) current(space store.Space) *circle {
	return r.find(func(c *circle) bool { return c.Space == space && c.Role == store.Current })
}

// member reports whether c is a current circle that this device belongs to, if only as a guest.
func (r *Replica) member(c *circle) bool {
	return c != nil && c.Role == store.Current && c.roster.Access(r.Device()) >= roster.Guest
}

// read runs look with the circles up to date.
func (r *Replica) read(look func() error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.refresh(r.store.View); err != nil {
		return err
	}
	return look()
}

// snapshots returns a copy of each circle that match accepts.
func (r *Replica) snapshots(match func(*circle) bool) (copies []circle, err error) {
	err = r.read(func() error {
		for _, c := range r.circles {
			if match(c) {
				copies = append(copies, *c)
			}
		}
		return nil
	})
	return copies, err
}

// A change is a write transaction, during which the circles are up to date and
// may be modified.
type change struct {
	*Replica
	tx *store.Tx
	at int64 // now, in Unix milliseconds
}

// errDiscard rolls a transaction back on purpose.
var errDiscard = errors.New("discarded")

// write runs do in a transaction, and saves what it changed in the circles.
func (r *Replica) write(do func(change) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	err := r.store.Write(func(tx *store.Tx) error {
		if err := r.refresh(tx.View); err != nil {
			return err
		}
		before := map[int64]store.Roster{}
		for _, c := range r.circles {
			before[c.Num] = c.Roster
		}
		if err := do(change{r, tx, r.now().UnixMilli()}); err != nil {
			return err
		}
		for _, c := range r.circles {
			if err := c.save(tx, before[c.Num]); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		r.circles = nil // they hold changes that were rolled back
	}
	return err
}

// liveSet returns the replicated entries of c. The caller holds r.mu.
func (r *Replica) liveSet(c *circle) (reconcile.Set, error) {
	if c.live == nil {
		ids, err := r.store.LiveEntries(c.Num)
		if err != nil {
			return reconcile.Set{}, err
		}
		live := reconcile.NewSet(ids)
		c.live = &live
	}
	return *c.live, nil
}
