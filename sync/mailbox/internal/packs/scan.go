package packs

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

const (
	// maxListings bounds how often a scan begins again because files were replaced under it.
	maxListings = 5
	// At most maxReads files, of inFlight bytes in all, are on their way at once.
	maxReads = 16
	inFlight = 16 << 20
	// fewPacks can be added to the ledger for less than it costs to derive that anew.
	fewPacks = 4
)

// scan reads the files that are new or changed, and forgets those that are gone.
func (s *session) scan() (litter []string, err error) {
	held, err := s.local.Set(reconcile.Entries)
	if err != nil {
		return nil, err
	}
	// What replaces a file is there before that goes. Without it, a round would send all its entries again.
	for range maxListings {
		found, err := s.files.List()
		if err != nil {
			return nil, err
		}
		s.awaited, litter, s.disturbed = found.Awaited, found.Litter, false
		fresh := s.unknown(found.Packs)
		s.stale = s.stale || len(fresh) > fewPacks
		if err := s.each(fresh, func(p *pack) (func(), error) { return s.learn(p, held) }); err != nil {
			return nil, err
		} else if !s.disturbed {
			break
		}
	}
	if s.stale {
		s.rebuild()
	}
	return litter, nil
}

// unknown forgets the packs that are not as a listing shows them, and returns the files that are to be read.
func (s *session) unknown(listed []File) (fresh []*pack) {
	known := make(map[string]*pack, len(listed))
	for _, f := range listed {
		// A program that reserves a file's space fills it without changing its size.
		if p := s.packs[f.Name]; p != nil && p.File == f && (p.problem == nil || errors.Is(p.problem, errNewer)) {
			known[f.Name] = p
		} else {
			fresh = append(fresh, &pack{File: f})
		}
	}
	for name, p := range s.packs {
		s.stale = s.stale || known[name] == nil && p.problem == nil
	}
	s.packs = known
	return fresh
}

// each does some work for several packs at once. The functions that it returns run one at a time.
func (s *session) each(packs []*pack, work func(*pack) (then func(), err error)) error {
	group, ctx := errgroup.WithContext(s.ctx)
	room := semaphore.NewWeighted(inFlight)
	var turn sync.Mutex
	for _, p := range packs {
		weight := min(max(p.Size, inFlight/maxReads), inFlight)
		if room.Acquire(ctx, weight) != nil {
			break
		}
		group.Go(func() error {
			defer room.Release(weight)
			then, err := work(p)
			if err == nil {
				turn.Lock()
				defer turn.Unlock()
				then()
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return s.ctx.Err()
}

// read returns the whole of a pack's file.
func (s *session) read(f File) ([]byte, error) {
	if f.Size > maxPack {
		return nil, errDamaged
	} else if _, ok := s.files.(Concurrent); !ok {
		s.reading.Lock()
		defer s.reading.Unlock()
	}
	return s.files.Read(f.Name, maxPack)
}

// learn finds out what a pack holds, and keeps its bytes if they will be asked for.
func (s *session) learn(p *pack, held reconcile.Set) (then func(), err error) {
	if c, ok := s.memos.load(p.File); ok {
		return func() { s.adopt(p, c) }, nil
	}
	data, err := s.read(p.File)
	if isOutage(err) {
		return nil, err
	} else if errors.Is(err, fs.ErrNotExist) {
		return func() { s.disturbed = true }, nil
	}
	var c contents
	if p.problem = err; err == nil {
		c, p.problem = survey(s.Space, p.File, data, held.Has)
	}
	if p.problem == nil {
		s.memos.save(c)
		if s.spool.roomy(len(data)) || slices.ContainsFunc(c.Entries, func(e labelled) bool { return !held.Has(e.ID) }) {
			s.spool.keep(p.Hash, data)
		}
	}
	return func() { s.adopt(p, c) }, nil
}

// contents are what a pack holds, without the entries themselves.
type contents struct {
	File       File
	Generation uint64
	Records    [][]byte
	Entries    []labelled
	Junk       bool
}

type labelled struct {
	ID           mailbox.ID
	Signer       identity.ID
	Epoch        entry.Epoch
	Tag          entry.Tag
	Tombstone    bool
	Size, Offset int
}

// survey reads a pack's bytes. It checks the signatures of tombstones only, since the mailbox acts on those.
// Any other entry is checked by the replica that takes it, or else by [session.dropForged].
func survey(space mailbox.ID, f File, data []byte, verified func(mailbox.ID) bool) (contents, error) {
	generation, items, err := decodePack(space, f.Hash, data)
	c := contents{File: f, Generation: generation}
	for _, it := range items {
		if it.kind == reconcile.Roster {
			c.Records = append(c.Records, slices.Clone(it.body))
			continue
		}
		id := sha256.Sum256(it.body)
		if h, ok := entry.Peek(it.body); ok && h.Space == space && (!h.Tombstone || verified(id) || genuine(it.body)) {
			c.Entries = append(c.Entries, labelled{id, h.Signer, h.Epoch, h.Tag, h.Tombstone, len(it.body), it.offset})
		} else {
			c.Junk = true
		}
	}
	return c, err
}

func genuine(body []byte) bool {
	_, err := entry.Parse(body)
	return err == nil
}

// remember fills p in, and makes it one of the packs.
func (m *Mailbox) remember(p *pack, c contents) {
	p.generation, p.junk, p.records, p.entries = c.Generation, c.Junk, map[mailbox.ID][]byte{}, make([]ledger.Label, len(c.Entries))
	for _, record := range c.Records {
		p.records[sha256.Sum256(record)] = record
	}
	origins := map[ledger.Origin]*ledger.Origin{}
	for i, e := range c.Entries {
		origin := ledger.Origin{Signer: e.Signer, Epoch: e.Epoch, Pack: p.Name}
		if origins[origin] == nil {
			origins[origin] = new(origin)
		}
		p.entries[i] = ledger.Label{Origin: origins[origin], ID: e.ID, Tag: e.Tag, Size: e.Size, Offset: uint32(e.Offset), Tombstone: e.Tombstone}
		m.Held[e.ID] = &p.entries[i]
	}
	m.packs[p.Name] = p
}

// adopt is remember for a pack that the ledger does not know.
func (m *Mailbox) adopt(p *pack, c contents) {
	m.remember(p, c)
	if m.stale = m.stale || len(c.Records) > 0; !m.stale {
		m.Add(p.entries)
	}
}

// rebuild derives the ledger from the packs.
func (m *Mailbox) rebuild() {
	records := map[mailbox.ID][]byte{}
	clear(m.Held)
	for _, p := range m.packs {
		maps.Copy(records, p.records)
		for i, e := range p.entries {
			m.Held[e.ID] = &p.entries[i]
		}
	}
	r, _, _ := roster.New(m.Space).Add(slices.Collect(maps.Values(records))...) // bad records have no effect
	m.Ledger, m.stale = ledger.Judge(r, m.Held), false
}
