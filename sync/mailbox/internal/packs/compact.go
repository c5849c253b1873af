package packs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

const (
	// smallPack is the size below which packs are merged, once there are more
	// than maxSmall of them.
	smallPack = 256 << 10
	maxSmall  = 32
)

// tidyPause is how long a store is left alone after packs could not be merged.
const tidyPause = time.Hour

// A share is what one pack holds that no pack of higher rank does.
type share struct {
	*pack
	records [][]byte
	entries []*ledger.Label
	bytes   int
	dirty   bool // it holds what must not stay
}

// compact replaces the packs that hold forgotten entries, are mostly copies, or
// are many and small. It writes before it deletes.
//
// It drops only what is forged or has a valid tombstone. An entry that the
// roster does not accept is carried along, because the file with its signer's
// admission may still be on its way.
func (s *session) compact() error {
	var replace, small []share
	for _, sh := range s.shares() {
		switch {
		case sh.dirty, sh.bytes == 0, sh.Size > smallPack && int64(sh.bytes) < sh.Size/2:
			replace = append(replace, sh)
		case sh.Size < smallPack:
			small = append(small, sh)
		}
	}
	if len(small) > maxSmall {
		replace = append(replace, small...)
	}
	needed := slices.ContainsFunc(replace, func(sh share) bool { return sh.dirty })
	if len(replace) == 0 || !needed && time.Now().Before(s.tidyAfter) {
		return nil
	}
	s.stale = true
	err := s.replace(replace)
	if err != nil && !needed {
		// Whoever may only read, or is throttled, is in sync all the same.
		s.tidyAfter, err = time.Now().Add(tidyPause), s.ctx.Err()
	}
	return err
}

// replace writes shares to new packs, and deletes the ones that they were in.
func (s *session) replace(shares []share) error {
	var from []*pack
	for _, sh := range shares {
		if len(sh.entries) > 0 {
			from = append(from, sh.pack)
		}
	}
	if err := s.fetch(from); err != nil || s.disturbed {
		return err // if another compaction is ahead, the next attempt sees its result
	}
	for _, sh := range shares {
		for _, record := range sh.records {
			if err := s.queue(item{kind: reconcile.Roster, body: record}); err != nil {
				return err
			}
		}
		for _, e := range sh.entries {
			body, err := s.entry(sh.pack, e)
			if err == nil {
				err = s.queue(item{kind: reconcile.Entries, body: body})
			}
			if err != nil {
				return err
			}
		}
	}
	if err := s.flush(); err != nil {
		return err
	}
	var kept error
	for _, sh := range shares {
		if err := s.files.Remove(sh.Name); err != nil && !errors.Is(err, ErrKept) {
			return err
		} else if err != nil && sh.dirty {
			kept = err
		}
		delete(s.packs, sh.Name)
	}
	return kept
}

// shares gives each item that must stay to the highest pack that holds it.
func (s *session) shares() (all []share) {
	taken := make(map[mailbox.ID]bool, len(s.Held))
	for _, p := range slices.Backward(slices.SortedFunc(maps.Values(s.packs), compareRank)) {
		if p.problem != nil {
			continue // deleting half a copy could delete the whole original elsewhere
		}
		sh := share{pack: p, dirty: p.junk}
		for id, record := range p.records {
			if !taken[id] {
				taken[id], sh.records, sh.bytes = true, append(sh.records, record), sh.bytes+len(record)
			}
		}
		for i, e := range p.entries {
			if s.Forgotten(e) {
				sh.dirty = true
			} else if !taken[e.ID] {
				taken[e.ID], sh.entries, sh.bytes = true, append(sh.entries, &p.entries[i]), sh.bytes+e.Size
			}
		}
		all = append(all, sh)
	}
	return all
}

// Erase rewrites the packs that hold such entries.
func (m *Mailbox) Erase(ctx context.Context, local reconcile.Store, tags []entry.Tag) error {
	if err := m.dropBulletins(ctx); err != nil || len(tags) == 0 {
		return err
	}
	v, err := m.begin(ctx, local)
	if err != nil {
		return err
	}
	defer v.end()
	defer func() { m.stale = true }() // the ledger has buried more than its tombstones do
	for range maxAttempts {
		s := &session{visit: v}
		if _, err := s.scan(); err != nil {
			return err
		}
		for _, tag := range tags {
			s.Buried[tag] = true
		}
		if err := s.compact(); err != nil {
			return err
		} else if !s.disturbed {
			return v.files.Commit()
		}
	}
	return fmt.Errorf("%s keeps changing, and still holds forgotten records; run `engrim sync` again", m.store)
}
