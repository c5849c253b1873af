package relay

import (
	"cmp"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/board"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/ledger"
	"engrim/sync/reconcile"
)

// reserve is the room beyond a quota for roster records and tombstones, so that
// a full space can still remove a member and forget records.
const reserve = 16 << 20

// Shelf is where a [Box] keeps its space. Ids are the SHA-256 of the bytes.
type Shelf interface {
	board.Shelf
	// Records returns every roster record.
	Records() ([][]byte, error)
	// Heads gives every entry's id, size, and at least its header.
	Heads(each func(id [32]byte, size int, head []byte)) error
	// Entries returns one entry per id, and nil for one that is not held.
	Entries(ids [][32]byte) ([][]byte, error)
	// Update adds records and entries, then erases entries, all or nothing.
	Update(records, entries [][]byte, erase [][32]byte) error
}

// A Box is one space on a relay. It is safe for concurrent use.
type Box struct {
	space mailbox.ID
	shelf Shelf
	quota int64

	mu sync.Mutex
	ledger.Ledger
	used   int64
	loaded bool
}

// NewBox returns the box that keeps a space on shelf, in at most quota bytes.
func NewBox(space mailbox.ID, shelf Shelf, quota int64) *Box {
	return &Box{space: space, shelf: shelf, quota: quota}
}

// with runs use under the lock, with the ledger loaded.
func (b *Box) with(use func() error) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.loaded {
		if err := b.load(); err != nil {
			return err
		}
	}
	return use()
}

func (b *Box) load() error {
	records, err := b.shelf.Records()
	if err != nil {
		return err
	}
	r, err := roster.New(b.space).Reload(records)
	if err != nil {
		return err
	}
	held := map[mailbox.ID]*ledger.Label{}
	b.used = size(records)
	err = b.shelf.Heads(func(id mailbox.ID, size int, head []byte) {
		h, _ := entry.Peek(head)
		held[id] = new(ledger.LabelOf(id, h, size))
		b.used += int64(size)
	})
	b.Ledger, b.loaded = ledger.Judge(r, held), err == nil
	return err
}

func size(items [][]byte) (total int64) {
	for _, item := range items {
		total += int64(len(item))
	}
	return total
}

// commit stores what the ledger has just taken in.
func (b *Box) commit(records, entries [][]byte, erase []mailbox.ID) error {
	if len(records)+len(entries)+len(erase) == 0 {
		return nil
	}
	if err := b.shelf.Update(records, entries, erase); err != nil {
		b.loaded = false // the ledger is ahead of the shelf
		return err
	}
	b.used += size(records) + size(entries)
	for _, id := range erase {
		b.used -= int64(b.Held[id].Size)
		delete(b.Held, id)
	}
	return nil
}

// Roster returns the roster as it is now.
func (b *Box) Roster() (r *roster.Roster, err error) {
	err = b.with(func() error { r = b.Ledger.Roster; return nil })
	return r, err
}

// WithBoard calls use with the box's bulletins, and reports whether that changed them. They count towards no quota.
func (b *Box) WithBoard(use func(board.Board) error) (changed bool, err error) {
	shelf := &watched{Shelf: b.shelf}
	err = b.with(func() error { return use(board.Board{Roster: b.Ledger.Roster, Shelf: shelf}) })
	return shelf.changed, err
}

type watched struct {
	board.Shelf
	changed bool
}

func (w *watched) SetBulletin(signer [32]byte, body []byte) error {
	w.changed = true
	return w.Shelf.SetBulletin(signer, body)
}

// Open returns the box as a device, whose id the connection has proved, may see
// it. A removed device passes the gate, and is shown nothing but its removal.
// changed is called after each Put that stored something.
func (b *Box) Open(device identity.ID, changed func()) (reconcile.Store, reconcile.Gate) {
	w := &window{b, device, changed}
	return w, func() error {
		return b.with(func() error {
			if w.access() == roster.Stranger {
				return reconcile.ErrStranger
			}
			return nil
		})
	}
}

// A window is a box as one device sees it.
type window struct {
	*Box
	device  identity.ID
	changed func()
}

func (w *window) access() roster.Access { return w.Ledger.Roster.Access(w.device) }

func (w *window) shown(kind reconcile.Kind) reconcile.Set {
	switch access := w.access(); {
	case access >= roster.Guest && kind == reconcile.Entries:
		return w.Live
	case access >= roster.Guest:
		return reconcile.NewSet(w.Ledger.Roster.IDs())
	case access == roster.Former && kind == reconcile.Roster:
		return reconcile.NewSet(w.Ledger.Roster.Farewell(w.device))
	}
	return reconcile.Set{}
}

// Set implements [reconcile.Store].
func (w *window) Set(kind reconcile.Kind) (set reconcile.Set, err error) {
	err = w.with(func() error { set = w.shown(kind); return nil })
	return set, err
}

// Get implements [reconcile.Store].
func (w *window) Get(kind reconcile.Kind, ids []mailbox.ID) (items [][]byte, err error) {
	err = w.with(func() (err error) {
		switch {
		case kind == reconcile.Roster:
			items = w.Records(ids, w.shown(kind))
		case w.access() < roster.Guest:
			err = reconcile.ErrRemoved
		default:
			items, err = w.shelf.Entries(ids)
		}
		return err
	})
	return items, err
}

// Put implements [reconcile.Store].
func (w *window) Put(kind reconcile.Kind, items [][]byte) error {
	put, stored := w.putEntries, false
	if kind == reconcile.Roster {
		put = w.putRecords
	}
	err := w.with(func() error {
		before, used := w.Live.Digest(), w.used
		err := put(items)
		stored = w.loaded && (used != w.used || before != w.Live.Digest())
		return err
	})
	if stored {
		w.changed()
	}
	return err
}

func (w *window) putRecords(items [][]byte) error {
	next, records, refused := w.Ledger.Roster.AddFrom(w.device, time.Now(), items...)
	if len(records) > 0 {
		if w.used+size(records) > w.quota+reserve {
			return w.full()
		}
		w.Ledger = ledger.Judge(next, w.Held)
		var erase []mailbox.ID
		for id := range w.Held {
			if !w.Live.Has(id) {
				erase = append(erase, id) // if it becomes valid again, the members offer it again
			}
		}
		if err := w.commit(records, nil, erase); err != nil {
			return err
		}
	}
	if ticket, ok := errors.AsType[roster.TicketError](refused); ok {
		return &reconcile.Refusal{Code: reconcile.CodeFailed, Text: ticket.Error()}
	}
	return nil // a record that is merely bad is dropped
}

func (w *window) putEntries(items [][]byte) error {
	if w.access() < roster.Guest {
		return reconcile.ErrRemoved
	}
	items, labels := w.Sift(items)
	// Tombstones go first, as they may make room.
	refusal := w.take(items, labels, true, w.quota+reserve)
	if refusal != nil && !errors.Is(refusal, ErrQuota) {
		return refusal
	}
	return cmp.Or(w.take(items, labels, false, w.quota), refusal)
}

// take stores the tombstones among items, or the others, as far as limit allows.
func (b *Box) take(items [][]byte, labels []ledger.Label, tombstones bool, limit int64) (refusal error) {
	var bodies [][]byte
	var taken []ledger.Label
	used := b.used
	for i, e := range labels {
		switch {
		case e.Tombstone != tombstones || b.Forgotten(e):
		case used+int64(e.Size) > limit:
			refusal = b.full()
		default:
			used += int64(e.Size)
			bodies, taken = append(bodies, items[i]), append(taken, e)
		}
	}
	return cmp.Or(b.commit(nil, bodies, b.Add(taken)), refusal)
}

func (b *Box) full() error {
	return &reconcile.Refusal{Code: reconcile.CodeQuota, Text: fmt.Sprintf(
		"this memory has filled its quota of %s on the relay, so new records stay on the machines; forget some, or have the operator raise --quota",
		humanize.IBytes(uint64(b.quota)))}
}
