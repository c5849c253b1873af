package replica

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

var (
	errOtherSpace    = errors.New("it belongs to another team or person")
	errUnknownSigner = errors.New("it was signed by a machine that is not a member")
	errLeftOut       = errors.New("a removal left it out, and a machine on engrim 2.0.0 has taken it back since its signer returned; upgrade that machine")
	errNoKey         = errors.New("this machine has not been given its key yet; it comes with the next sync of a member who has it, or after a restore with `engrim restore --keys FILE`")
	errContradiction = errors.New("its content contradicts its header")
)

// An arrival is an entry after the work that needs no lock.
type arrival struct {
	entry.Entry
	refusal error // it is no entry of this space

	submitted bool  // by a token
	problem   error // it is one, but cannot be applied
	content   entry.Content
	op        crdt.Op
}

// inspect verifies and opens items, on all cores but those that are busy.
func (c *circle) inspect(items [][]byte, busy int) []arrival {
	arrivals := make([]arrival, len(items))
	tags := c.tagKey()
	parallel(len(items), busy, func(i int) {
		a := &arrivals[i]
		if a.Entry, a.refusal = entry.Parse(items[i]); a.refusal != nil {
			a.ID = sha256.Sum256(items[i])
		} else if a.Space != c.id() {
			a.refusal = errOtherSpace
		} else {
			a.problem = a.open(c, tags)
		}
	})
	return arrivals
}

// reopen is inspect for entries that are held. One that does not lie in place comes back refused.
func (c *circle) reopen(from store.View, place store.Place, entries []store.Entry) ([]arrival, error) {
	ids := make([]entry.ID, len(entries))
	for i, e := range entries {
		ids[i] = e.ID
	}
	bodies, err := from.EntryBodies(c.Num, place, ids)
	return c.inspect(bodies, 0), err
}

func (a *arrival) open(c *circle, tags entry.TagKey) (err error) {
	key := c.keys[a.Epoch]
	if a.submitted = !c.roster.EverAdmitted(a.Signer); key == nil {
		return errNoKey
	}
	if a.content, err = a.Open(key); err != nil {
		return err
	}
	op, err := crdt.Decode(a.content.Op)
	if err != nil {
		return err
	}
	if tags.Tag(op.UID) != a.Tag || op.Forget != a.Tombstone {
		return errContradiction
	} else if a.submitted && !store.IsSubmission(op, a.content.Op) {
		return errNoSubmission
	}
	a.op = op
	return nil
}

// parallel calls do for each index below n, and leaves busy cores alone, but for the caller's.
func parallel(n, busy int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
			do(int(i))
		}
	}
	var wg sync.WaitGroup
	const worthAGoroutine = 32
	for range min(runtime.GOMAXPROCS(0)-1-busy, n/worthAGoroutine) {
		wg.Go(work)
	}
	work()
	wg.Wait()
}

// applying runs do, which stores ops that have entries, and spares Seal from
// going through those again.
func (w change) applying(c *circle, do func() error) error {
	sealed := c.Sealed
	last, err := w.tx.LastOp(c.Space)
	if err != nil {
		return err
	}
	if err := w.tx.Together(do); err != nil || last > sealed || c.Sealed != sealed {
		return err
	}
	// The store may have answered an op with one of its own.
	last, err = w.tx.LastReceivedOp(c.Space, sealed)
	c.Sealed = max(sealed, last)
	return err
}

func (w change) receive(c *circle, a arrival, peer *identity.ID) error {
	switch {
	case a.refusal != nil:
		return w.tx.Refuse(c.Num, store.Refusal{ID: a.ID, Reason: a.refusal.Error()}, w.at)
	case c.roster.Accepts(a.Signer, a.Epoch, a.ID, a.Tombstone):
		return w.accept(c, a, peer)
	case c.roster.Access(a.Signer) == roster.Stranger:
		return w.tx.Refuse(c.Num, store.Refusal{ID: a.ID, Reason: errUnknownSigner.Error()}, w.at)
	case c.roster.Access(a.Signer) == roster.Member:
		return w.tx.Refuse(c.Num, store.Refusal{ID: a.ID, Reason: errLeftOut.Error()}, w.at)
	}
	// What a removed device signed later is expected, and dropped in silence.
	return nil
}

// accept stores one valid entry, and applies it unless its record is forgotten.
func (w change) accept(c *circle, a arrival, peer *identity.ID) error {
	if held, err := w.tx.HasEntry(a.ID); held || err != nil {
		return err
	}
	e, err := w.row(c, a.Entry)
	if err != nil {
		return err
	}
	if e.Place == store.Binned && a.problem == nil {
		// A peer sends a record's entries until it has the tombstone, and must not fill a bin that was emptied.
		if purged, err := w.tx.Purged(c.Space, a.op.UID); purged || err != nil {
			return err
		}
	}
	if !c.Synced && a.problem == nil && !a.Tombstone {
		// A first sync brings years at once, and none of it is recent damage.
		e.Received = min(e.Received, a.op.Time)
	}
	if since, doubted := c.distrusted[a.Signer]; doubted {
		// It has come after the news, so it is late unless there is reason to believe its own date.
		if e.Received = min(e.Received, since.UnixMilli()); late(a.op.Time, since) || c.Synced && !w.vouches(c, peer) {
			e.Received, e.Place = max(w.at, since.UnixMilli()+1), store.SetAside
		}
	}
	if e.Place == store.Live {
		if err := w.apply(c, &e, a); err != nil {
			return err
		}
	}
	return w.add(c, e, a.Bytes)
}

// apply stores the op of a live entry, or notes in e why it cannot.
func (w change) apply(c *circle, e *store.Entry, a arrival) error {
	if problem := cmp.Or(a.refusal, a.problem); problem != nil {
		e.Problem = problem.Error()
		return nil //nolint:nilerr // a bad entry is noted, and must not hold up the others
	}
	if a.submitted {
		e.Applied, e.UID = true, a.op.UID
		return w.takeUp(c, a)
	}
	if a.Tombstone {
		if err := w.sealRecord(c, a.op.UID); err != nil {
			return err
		}
	}
	e.Applied, e.UID, e.Op = true, a.op.UID, a.op.ID
	_, err := w.tx.Apply(c.Space, a.content.Op, w.origin(c, a.Signer, a.content.Author))
	return err
}

// origin labels an op by its signer. A signer may say that another person wrote
// it, which nobody can check, so that is never shown without the signer's name.
func (r *Replica) origin(c *circle, signer identity.ID, claimed string) (o store.Origin) {
	if signer != r.Device() {
		o.Device = signer.String()
	}
	if c.Space == store.Personal {
		return o
	}
	me, _ := c.roster.SeatOf(r.Device())
	seat, _ := c.roster.SeatOf(signer)
	if token, ok := c.roster.TokenOf(signer); ok {
		seat, claimed = token, ""
	}
	o.Author = cmp.Or(c.people[seat.Person], signer.Short())
	if claimed = printable(claimed); claimed != "" {
		o.Author = claimed + " via " + o.Author
	} else if o.Device == "" || seat.Person == me.Person {
		o.Author = ""
	}
	return o
}
