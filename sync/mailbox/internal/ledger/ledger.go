// Package ledger decides, without any key, which entries a mailbox keeps and hands on.
package ledger

import (
	"crypto/sha256"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/reconcile"
)

// A Label is what a mailbox knows of an entry. One is in memory for each, so it is small.
type Label struct {
	*Origin
	ID        reconcile.ID
	Tag       entry.Tag
	Size      int
	Offset    uint32 // in its pack
	Tombstone bool
}

// An Origin is what many labels can share.
type Origin struct {
	Signer identity.ID
	Epoch  entry.Epoch
	// Pack names the file that holds the entries, if one does.
	Pack string
}

// LabelOf labels an entry that was checked before.
func LabelOf(id reconcile.ID, h entry.Header, size int) Label {
	return Label{Origin: &Origin{Signer: h.Signer, Epoch: h.Epoch}, ID: id, Tag: h.Tag, Tombstone: h.Tombstone, Size: size}
}

// Inspect labels an entry of the space. An id in verified is spared the check
// of its signature, which costs far more than its hash.
func Inspect(space reconcile.ID, item []byte, verified reconcile.Set) (_ Label, ok bool) {
	id := sha256.Sum256(item)
	h, ok := entry.Peek(item)
	if !ok || h.Space != space {
		return Label{}, false
	}
	if !verified.Has(id) {
		if _, err := entry.Parse(item); err != nil {
			return Label{}, false
		}
	}
	return LabelOf(id, h, len(item)), true
}

// A Ledger decides which of the entries held are in the replicated set: those
// that the roster accepts, less those whose record has an accepted tombstone.
type Ledger struct {
	Roster *roster.Roster
	Held   map[reconcile.ID]*Label
	Buried map[entry.Tag]bool
	Live   reconcile.Set
}

// Judge returns the ledger of a roster and the entries held.
func Judge(r *roster.Roster, held map[reconcile.ID]*Label) Ledger {
	l := Ledger{Roster: r, Held: held, Buried: map[entry.Tag]bool{}}
	for _, e := range held {
		if e.Tombstone && r.Accepts(e.Signer, e.Epoch, e.ID, e.Tombstone) {
			l.Buried[e.Tag] = true
		}
	}
	ids := make([]reconcile.ID, 0, len(held))
	for _, e := range held {
		if l.wants(*e) {
			ids = append(ids, e.ID)
		}
	}
	l.Live = reconcile.NewSet(ids)
	return l
}

// Forgotten reports an entry whose record has a tombstone.
func (l *Ledger) Forgotten(e Label) bool { return !e.Tombstone && l.Buried[e.Tag] }

func (l *Ledger) wants(e Label) bool {
	return !l.Forgotten(e) && l.Roster.Accepts(e.Signer, e.Epoch, e.ID, e.Tombstone)
}

// Add takes in entries, and returns those that left the set through tombstones
// among them. It leaves them in Held, which points into entries from then on.
func (l *Ledger) Add(entries []Label) (erased []reconcile.ID) {
	fresh := map[entry.Tag]bool{}
	var ids []reconcile.ID
	for i, e := range entries {
		if l.Held[e.ID] = &entries[i]; !l.wants(e) {
			continue
		}
		if ids = append(ids, e.ID); e.Tombstone && !l.Buried[e.Tag] {
			l.Buried[e.Tag], fresh[e.Tag] = true, true
		}
	}
	if len(fresh) > 0 {
		for _, e := range l.Held {
			if !e.Tombstone && fresh[e.Tag] {
				erased = append(erased, e.ID)
			}
		}
	}
	l.Live = l.Live.With(ids...).Without(erased...)
	return erased
}

// Sift returns those of the offered items that are new and belong in the set,
// with their labels.
func (l *Ledger) Sift(items [][]byte) (kept [][]byte, labels []Label) {
	seen := map[reconcile.ID]bool{}
	for _, item := range items {
		e, ok := Inspect(l.Roster.Space(), item, reconcile.Set{})
		if _, held := l.Held[e.ID]; ok && !held && !seen[e.ID] && l.wants(e) {
			seen[e.ID] = true
			kept, labels = append(kept, item), append(labels, e)
		}
	}
	return kept, labels
}

// Records returns one roster record per id, and nil for one that is not in shown.
func (l *Ledger) Records(ids []reconcile.ID, shown reconcile.Set) [][]byte {
	items := make([][]byte, len(ids))
	for i, id := range ids {
		if shown.Has(id) {
			items[i] = l.Roster.Record(id)
		}
	}
	return items
}

// NoGate is the gate of a round with a mailbox, which can read nothing.
func NoGate() error { return nil }
