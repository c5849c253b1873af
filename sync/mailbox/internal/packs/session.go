package packs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"engrim/crypto/roster"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

// A visit is one sync with a store, in as many rounds as that takes.
type visit struct {
	*Mailbox
	files   Files
	ctx     context.Context
	local   reconcile.Store
	spool   *spool
	reading sync.Mutex
}

func (m *Mailbox) begin(ctx context.Context, local reconcile.Store) (*visit, error) {
	files, err := m.open(ctx)
	return &visit{Mailbox: m, files: files, ctx: ctx, local: local, spool: newSpool(m.Cache)}, err
}

func (v *visit) end() {
	v.files.Close()
	v.spool.close()
	if v.Roster != nil { // it has seen a listing
		v.memos.keepOnly(v.packs)
	}
}

// A session is one round with a store. It is the store's side of that round.
type session struct {
	*visit

	pending     []item // taken, and not yet in a pack
	pendingSize int
	written     int  // entries that have been put in packs
	disturbed   bool // a file changed or went while it was in use
	failure     error

	fetched bool // the replica has been given all that it lacked
	records int  // roster records that were taken
	// What the replica had for the store, and how much of that is in no pack.
	offered, unsent int
}

var errUnknownToken = errors.New("it does not know this token: it has been emptied or rewound, or the token is too new or has ended; " +
	"have a member run `engrim sync`, which fills it again")

func (s *session) run(progress func(reconcile.Progress)) (reconcile.Result, error) {
	litter, err := s.scan()
	if err != nil {
		return reconcile.Result{}, err
	}
	answer := reconcile.Local(&reconcile.Responder{Open: func(mailbox.ID) (reconcile.Store, reconcile.Gate, error) { return s, ledger.NoGate, nil }})
	result, err := reconcile.Run(s.Space, s.local, ledger.NoGate, func(request []byte) ([]byte, error) {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		reply, _ := answer(request)
		// The reconciler would pass a failure of the store off as a peer's refusal.
		return reply, s.failure
	}, progress)
	if err == nil {
		s.fetched, err = true, s.flush()
	}
	if s.offered = cmp.Or(s.written, s.records); err != nil {
		s.offered = cmp.Or(result.Sent+result.Left, s.records)
		s.unsent = s.offered - s.written
	}
	if err == nil && !result.Equal {
		err = s.dropForged()
	}
	result.Sent = s.written // what is stored, and not what compacting moves
	stranger := s.Roster.Access(s.Device) == roster.Stranger
	if err == nil && s.Job && stranger && !s.disturbed {
		s.fetched, err = false, errUnknownToken
	}
	// Jobs come in crowds, and may have no right to write.
	if err != nil || s.disturbed || s.Job || stranger {
		return result, err
	}
	for _, name := range litter {
		_ = s.files.Remove(name) // it does no harm
	}
	return result, s.compact()
}

// dropForged checks the entries that the replica was given and has not kept, and drops those that are forged.
func (s *session) dropForged() error {
	offered, _ := s.Set(reconcile.Entries) // it never fails
	held, err := s.local.Set(reconcile.Entries)
	forged := map[mailbox.ID]bool{}
	for _, id := range offered.IDs() {
		if err != nil {
			return err
		} else if p := s.home(id); !held.Has(id) && p != nil && s.spool.has(p.Hash) {
			var body []byte
			if body, err = s.entry(p, s.Held[id]); err == nil && !genuine(body) {
				forged[id], s.stale, s.disturbed = true, true, true
			}
		}
	}
	for _, p := range s.packs {
		if before := len(p.entries); len(forged) > 0 {
			p.entries = slices.DeleteFunc(slices.Clone(p.entries), func(e ledger.Label) bool { return forged[e.ID] })
			p.junk = p.junk || len(p.entries) < before
		}
	}
	return err
}

// Set implements [reconcile.Store].
func (s *session) Set(kind reconcile.Kind) (reconcile.Set, error) {
	if kind == reconcile.Roster {
		return reconcile.NewSet(s.Roster.IDs()), nil
	}
	if s.Roster.Access(s.Device) < roster.Guest {
		return reconcile.Set{}, nil // it would drop them all, at every round
	}
	return s.Live, nil
}

// Get implements [reconcile.Store].
func (s *session) Get(kind reconcile.Kind, ids []mailbox.ID) ([][]byte, error) {
	if kind == reconcile.Roster {
		return s.Records(ids, reconcile.NewSet(s.Roster.IDs())), nil
	}
	var from []*pack
	for _, id := range ids {
		if p := s.home(id); p != nil {
			from = append(from, p)
		}
	}
	if s.failure = s.fetch(from); s.failure != nil {
		return nil, s.failure
	}
	items := make([][]byte, len(ids))
	for i, id := range ids {
		if p := s.home(id); p != nil {
			if items[i], s.failure = s.entry(p, s.Held[id]); s.failure != nil {
				return nil, s.failure
			}
		}
	}
	return items, nil
}

// home returns the pack from which an entry of the set can be read, or nil.
func (s *session) home(id mailbox.ID) *pack {
	if !s.Live.Has(id) {
		return nil
	}
	return s.packs[s.Held[id].Pack]
}

// fetch has packs in the spool, but for those that are no longer what they were.
func (s *session) fetch(packs []*pack) error {
	var missing []*pack
	for _, p := range packs {
		if p.problem == nil && !s.spool.has(p.Hash) && !slices.Contains(missing, p) {
			missing = append(missing, p)
		}
	}
	return s.each(missing, func(p *pack) (func(), error) {
		data, err := s.read(p.File)
		if isOutage(err) {
			return nil, err
		} else if err != nil || sha256.Sum256(data) != p.Hash {
			return func() { s.distrust(p) }, nil //nolint:nilerr // the next scan says what is wrong with it
		}
		s.spool.keep(p.Hash, data)
		return func() {}, nil
	})
}

// entry reads from a pack that was fetched.
func (s *session) entry(p *pack, e *ledger.Label) ([]byte, error) {
	return s.spool.read(p.Hash, int(e.Offset), e.Size)
}

// distrust has a pack read again.
func (s *session) distrust(p *pack) {
	delete(s.packs, p.Name)
	s.memos.keepOnly(s.packs)
	p.problem, s.disturbed, s.stale = errDamaged, true, true
}

// Put implements [reconcile.Store].
func (s *session) Put(kind reconcile.Kind, bodies [][]byte) error {
	if kind == reconcile.Roster {
		next, records, _ := s.Roster.Add(bodies...) // bad records are dropped
		if next.Access(s.Device) != roster.Member {
			// Two uses of a ticket cancel each other, so a second must not be written.
			next, records, _ = s.Roster.AddFrom(s.Device, time.Now(), bodies...)
		}
		s.Ledger, bodies = ledger.Judge(next, s.Held), records
		s.records += len(records)
	} else {
		s.fetched = true // entries are sent last
		bodies = s.sift(bodies)
	}
	for _, body := range bodies {
		if s.failure = s.queue(item{kind: kind, body: body}); s.failure != nil {
			return s.failure
		}
	}
	return nil
}

// sift adds the entries that belong there to the ledger, and returns them. It checks them on every core.
func (s *session) sift(bodies [][]byte) [][]byte {
	parts := slices.Collect(slices.Chunk(bodies, 1+len(bodies)/runtime.GOMAXPROCS(0)))
	labels := make([][]ledger.Label, len(parts))
	var checks sync.WaitGroup
	for i := range parts {
		checks.Go(func() { parts[i], labels[i] = s.Sift(parts[i]) })
	}
	checks.Wait()
	s.Add(slices.Concat(labels...))
	return slices.Concat(parts...)
}

// queue adds a checked item to the next pack, and writes that once it is full.
func (s *session) queue(it item) error {
	s.pending = append(s.pending, it)
	if s.pendingSize += len(it.body); s.pendingSize < fullPack {
		return nil
	}
	return s.flush()
}

// flush writes what is queued to a pack that outranks every other seen here.
func (s *session) flush() error {
	items := s.pending
	if len(items) == 0 {
		return nil
	}
	s.pending, s.pendingSize = nil, 0
	var generation uint64
	for _, p := range s.packs {
		generation = max(generation, p.generation)
	}
	if generation >= maxGeneration {
		return fmt.Errorf("%s holds a forged file; empty it, and run `engrim mailbox add` on it again", s.store)
	}
	data := encodePack(s.Space, generation+1, items)
	f, err := s.files.Write(packName(sha256.Sum256(data)), data)
	if err != nil {
		return err
	}
	c, err := survey(s.Space, f, data, func(mailbox.ID) bool { return true })
	if err != nil {
		return err
	}
	s.remember(&pack{File: f}, c)
	s.memos.save(c)
	s.written += len(c.Entries)
	return nil
}
