package packs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"engrim/crypto/roster"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

// A session is one round with a store. It is the store's side of that round.
type session struct {
	*Mailbox
	files Files
	ctx   context.Context
	local reconcile.Store

	pending     []item // taken, and not yet in a pack
	pendingSize int
	written     int  // entries that have been put in packs
	disturbed   bool // a file changed or went while it was in use
	failure     error
}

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
		err = s.flush()
	}
	result.Sent = s.written // what is stored, and not what compacting moves
	if err != nil || s.disturbed {
		return result, err
	}
	for _, name := range litter {
		_ = s.files.Remove(name) // it does no harm
	}
	return result, s.compact()
}

// scan reads the files that are new or changed, and forgets those that are gone.
func (s *session) scan() (litter []string, err error) {
	found, err := s.files.List()
	if err != nil {
		return nil, err
	}
	s.awaited = found.Awaited
	verified, err := s.local.Set(reconcile.Entries)
	if err != nil {
		return nil, err
	}
	packs := make(map[string]*pack, len(found.Packs))
	var fresh []*pack
	for _, f := range found.Packs {
		if err := s.ctx.Err(); err != nil {
			return nil, err
		}
		// A program that reserves a file's space fills it without changing its size.
		p := s.packs[f.Name]
		if p == nil || p.File != f || p.problem != nil && !errors.Is(p.problem, errNewer) {
			data, err := s.read(f)
			if errors.Is(err, fs.ErrNotExist) {
				s.disturbed = true
				continue
			} else if _, out := errors.AsType[Outage](err); out {
				return nil, err
			}
			if p = (&pack{File: f, problem: err}); err == nil {
				p.problem = s.index(p, data, verified)
			}
			fresh = append(fresh, p)
		}
		packs[f.Name] = p
	}
	for name, p := range s.packs {
		s.stale = s.stale || packs[name] != p && p.problem == nil
	}
	s.packs = packs
	if s.stale || slices.ContainsFunc(fresh, func(p *pack) bool { return len(p.records) > 0 }) {
		s.rebuild()
		return found.Litter, nil
	}
	var labels []ledger.Label
	for _, p := range fresh {
		for _, e := range p.entries {
			s.home[e.ID], labels = spot{p, e.offset}, append(labels, e.Label)
		}
	}
	s.Add(labels)
	return found.Litter, nil
}

// Set implements [reconcile.Store].
func (s *session) Set(kind reconcile.Kind) (reconcile.Set, error) {
	if kind == reconcile.Roster {
		return reconcile.NewSet(s.Roster.IDs()), nil
	}
	if s.Roster.Access(s.Device) != roster.Member {
		return reconcile.Set{}, nil // it would drop them all, at every round
	}
	return s.Live, nil
}

// Get implements [reconcile.Store].
func (s *session) Get(kind reconcile.Kind, ids []mailbox.ID) ([][]byte, error) {
	if kind == reconcile.Roster {
		return s.Records(ids, reconcile.NewSet(s.Roster.IDs())), nil
	}
	items := make([][]byte, len(ids))
	for i, id := range ids {
		if at, ok := s.home[id]; ok && s.Live.Has(id) {
			items[i] = s.fetch(at, s.Held[id])
		}
	}
	return items, nil
}

// read returns the whole of a pack's file.
func (s *session) read(f File) ([]byte, error) {
	if f.Size > maxPack {
		return nil, errDamaged
	}
	return s.files.Read(f.Name, 0, maxPack)
}

// fetch reads one entry, or returns nil if its file is no longer what it was.
func (s *session) fetch(at spot, e ledger.Label) []byte {
	body, err := s.files.Read(at.pack.Name, int64(at.offset), int64(e.Size))
	if err != nil || sha256.Sum256(body) != e.ID {
		s.distrust(at.pack)
		return nil
	}
	return body
}

// distrust has a pack read again.
func (s *session) distrust(p *pack) {
	delete(s.packs, p.Name)
	s.disturbed, s.stale = true, true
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
	} else {
		var labels []ledger.Label
		bodies, labels = s.Sift(bodies)
		s.Add(labels)
	}
	for _, body := range bodies {
		if s.failure = s.queue(item{kind: kind, body: body}); s.failure != nil {
			return s.failure
		}
	}
	return nil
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
	ids := make([]mailbox.ID, len(items))
	for i, it := range items {
		ids[i] = sha256.Sum256(it.body)
	}
	p := &pack{File: f}
	if err := s.index(p, data, reconcile.NewSet(ids)); err != nil {
		return err
	}
	s.packs[f.Name] = p
	for _, e := range p.entries {
		s.home[e.ID] = spot{p, e.offset}
	}
	s.written += len(p.entries)
	return nil
}
