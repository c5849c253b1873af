package packs

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"engrim/crypto/entry"
	"engrim/sync/mailbox"
	"engrim/sync/reconcile"
)

const (
	// smallPack is the size below which packs are merged, once there are more
	// than maxSmall of them.
	smallPack = 256 << 10
	maxSmall  = 32
)

// A share is what one pack holds that no pack of higher rank does.
type share struct {
	*pack
	ids   map[mailbox.ID]bool
	bytes int
	dirty bool // it holds what must not stay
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
		case sh.dirty, len(sh.ids) == 0, sh.Size > smallPack && int64(sh.bytes) < sh.Size/2:
			replace = append(replace, sh)
		case sh.Size < smallPack:
			small = append(small, sh)
		}
	}
	if len(small) > maxSmall {
		replace = append(replace, small...)
	}
	if len(replace) == 0 {
		return nil
	}
	s.stale = true

	for _, sh := range replace {
		kept, ok := s.reread(sh)
		if !ok {
			return nil // another compaction is ahead; the next attempt sees its result
		}
		for _, it := range kept {
			if err := s.queue(it); err != nil {
				return err
			}
		}
	}
	if err := s.flush(); err != nil {
		return err
	}
	for _, sh := range replace {
		if err := s.files.Remove(sh.Name); err != nil {
			return err
		}
		delete(s.packs, sh.Name)
	}
	return nil
}

// shares gives each item that must stay to the highest pack that holds it.
func (s *session) shares() (all []share) {
	taken := make(map[mailbox.ID]bool, len(s.Held))
	for _, p := range slices.Backward(slices.SortedFunc(maps.Values(s.packs), compareRank)) {
		if p.problem != nil {
			continue // deleting half a copy could delete the whole original elsewhere
		}
		sh := share{pack: p, ids: map[mailbox.ID]bool{}, dirty: p.junk}
		take := func(id mailbox.ID, size int) {
			if !taken[id] {
				taken[id], sh.ids[id] = true, true
				sh.bytes += size
			}
		}
		for id, record := range p.records {
			take(id, len(record))
		}
		for _, e := range p.entries {
			if s.Forgotten(e.Label) {
				sh.dirty = true
			} else {
				take(e.ID, e.Size)
			}
		}
		all = append(all, sh)
	}
	return all
}

// reread returns the items of a share, unless its file has changed or gone.
func (s *session) reread(sh share) (_ []item, ok bool) {
	if len(sh.ids) == 0 {
		return nil, true
	}
	data, err := s.read(sh.File)
	var items []item
	if err == nil {
		_, items, err = decodePack(s.Space, sh.Hash, data)
	}
	if err != nil {
		s.distrust(sh.pack)
		return nil, false
	}
	return slices.DeleteFunc(items, func(it item) bool { return !sh.ids[sha256.Sum256(it.body)] }), true
}

// Erase rewrites the packs that hold such entries.
func (m *Mailbox) Erase(ctx context.Context, local reconcile.Store, tags []entry.Tag) error {
	if err := m.dropBulletins(ctx); err != nil || len(tags) == 0 {
		return err
	}
	files, err := m.open(ctx)
	if err != nil {
		return err
	}
	defer files.Close()
	defer func() { m.stale = true }() // the ledger has buried more than its tombstones do
	for range maxAttempts {
		s := &session{Mailbox: m, files: files, ctx: ctx, local: local}
		if _, err := s.scan(); err != nil {
			return err
		}
		for _, tag := range tags {
			s.Buried[tag] = true
		}
		if err := s.compact(); err != nil {
			return err
		} else if !s.disturbed {
			return files.Commit()
		}
	}
	return fmt.Errorf("%s keeps changing, and still holds forgotten records; run `engrim sync` again", m.store)
}
