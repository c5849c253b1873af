package packs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/crypto/entry"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

// maxAttempts bounds the rounds of one sync while others change the files.
const maxAttempts = 3

// Mailbox implements [mailbox.Mailbox]. It remembers the files that it has read.
type Mailbox struct {
	store Store
	mailbox.Visitor

	packs   map[string]*pack // by name
	awaited []File
	ledger.Ledger
	stale bool // the ledger does not follow from packs alone
	memos memos
	// tidyAfter is when to try again to merge packs, after that has failed.
	tidyAfter time.Time

	bulletins map[File]entry.Bulletin // without their bytes
}

// New returns a visitor's space in a store. It touches nothing.
func New(store Store, v mailbox.Visitor) *Mailbox {
	m := &Mailbox{store: store, Visitor: v, packs: map[string]*pack{}, stale: true}
	if m.Held = map[mailbox.ID]*ledger.Label{}; v.Cache != "" {
		m.memos = memos(filepath.Join(v.Cache, "pack-contents"))
	}
	return m
}

// Forgetful has m read each file once itself, where it would go by what an earlier process has found there.
func (m *Mailbox) Forgetful() *Mailbox {
	m.memos = ""
	return m
}

// Prepare is the same for every space.
func (m *Mailbox) Prepare(ctx context.Context) error { return m.store.Prepare(ctx) }

func (m *Mailbox) open(ctx context.Context) (Files, error) {
	return m.store.Open(ctx, dirPrefix+hex.EncodeToString(m.Space[:8]))
}

// list returns the packs, whether they are here or awaited.
func (m *Mailbox) list(ctx context.Context) ([]File, error) {
	files, err := m.open(ctx)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	found, err := files.List()
	return append(found.Packs, found.Awaited...), err
}

// Holds reads no file.
func (m *Mailbox) Holds(ctx context.Context) (bool, error) {
	found, err := m.list(ctx)
	return len(found) > 0, err
}

// Stamp returns a hash of the listing. It reads no file.
func (m *Mailbox) Stamp(ctx context.Context) (string, error) {
	found, err := m.list(ctx)
	return stamp(found), err
}

func stamp(files []File) string {
	lines := make([]string, len(files))
	for i, f := range files {
		lines[i] = fmt.Sprintf("%q %d %d", f.Name, f.Size, f.Modified)
	}
	slices.Sort(lines)
	sum := sha256.Sum256(fmt.Append(nil, lines))
	return hex.EncodeToString(sum[:16])
}

// Sync also compacts the files. It reads before it writes, so a store that is
// read-only or full still delivers.
func (m *Mailbox) Sync(ctx context.Context, local reconcile.Store, progress func(reconcile.Progress)) (result mailbox.Result, err error) {
	v, err := m.begin(ctx, local)
	if err != nil {
		return result, err
	}
	defer v.end()
	var offered, unsent int
	var fetched bool
	for attempt := 1; attempt <= maxAttempts; attempt++ {
		s := &session{visit: v}
		var round reconcile.Result
		round, err = s.run(progress)
		round.Sent, round.Received = result.Sent+round.Sent, result.Received+round.Received
		result.Result, fetched = round, s.fetched && (err == nil || !s.disturbed)
		offered, unsent = offered-unsent+s.offered, s.unsent
		if m.stale = m.stale || err != nil; err != nil && !s.fetched {
			break
		}
		if !s.disturbed {
			known := slices.Clone(m.awaited)
			for _, p := range m.packs {
				known = append(known, p.File)
			}
			result.Stamp = stamp(known)
			break
		} else if attempt == maxAttempts && s.Job { // it has nothing else to go by
			fetched, err = false, cmp.Or(err, errors.New("its files kept changing while they were read; `engrim sync` tries again"))
		}
	}
	if fetched {
		if failed := v.files.Commit(); failed != nil {
			result.Sent, unsent, err = 0, offered, failed
		}
	}
	if result.Note = m.note(); result.Note != "" || err != nil {
		result.Stamp = ""
	}
	if err == nil || !fetched {
		return result, err
	}
	if unsent > 0 {
		result.Equal, result.Theirs = false, mailbox.ID{}
	}
	return result, mailbox.Unwritten{Err: err, Unsent: unsent}
}

func (m *Mailbox) note() string {
	var unusable []*pack
	whole := map[mailbox.ID]bool{}
	for _, name := range slices.Sorted(maps.Keys(m.packs)) {
		if p := m.packs[name]; errors.Is(p.problem, errNewer) {
			return "it holds files from a newer engrim; upgrade this one to read them"
		} else if p.problem != nil {
			unusable = append(unusable, p)
		} else {
			whole[p.Hash] = true
		}
	}
	for _, stand := range m.awaited {
		unusable = append(unusable, &pack{File: stand, problem: errAwaited})
	}
	unusable = slices.DeleteFunc(unusable, func(p *pack) bool { return whole[p.Hash] })
	if len(unusable) == 0 {
		return ""
	}
	return fmt.Sprintf("skipped %s, such as %q (%v); a file is read once it is whole: %s",
		english.Plural(len(unusable), "file", ""), filepath.FromSlash(unusable[0].Name), unusable[0].problem, m.store.Advice())
}
