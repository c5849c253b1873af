// Package mailbox holds a space's roster and sealed entries for devices that are
// not awake together. A mailbox has no keys: it checks signatures, and obeys the
// roster and the tombstones, by what headers show.
//
// There are two kinds. A [Folder] is files that something else carries between
// machines, and each device works on its own copy. A [Box] is one space on a
// relay, which devices reach with [Visit]. Both speak to a replica through the
// reconciler. docs/protocol.md gives the formats.
package mailbox

import (
	"crypto/sha256"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/reconcile"
)

// ID names a space, an entry or a roster record.
type ID = reconcile.ID

// A label is what a mailbox knows of an entry whose signature is good.
type label struct {
	id        ID
	signer    identity.ID
	epoch     entry.Epoch
	tag       entry.Tag
	tombstone bool
	size      int
}

func labelOf(id ID, h entry.Header, size int) label {
	return label{id: id, signer: h.Signer, epoch: h.Epoch, tag: h.Tag, tombstone: h.Tombstone, size: size}
}

// inspect labels an entry of the space. An id in verified is spared the check
// of its signature, which costs far more than its hash.
func inspect(space ID, item []byte, verified reconcile.Set) (_ label, ok bool) {
	id := sha256.Sum256(item)
	h, ok := entry.Peek(item)
	if !ok || h.Space != space {
		return label{}, false
	}
	if !verified.Has(id) {
		if _, err := entry.Parse(item); err != nil {
			return label{}, false
		}
	}
	return labelOf(id, h, len(item)), true
}

// A ledger decides which of the entries held are in the replicated set: those
// that the roster accepts, less those whose record has an accepted tombstone.
type ledger struct {
	roster *roster.Roster
	held   map[ID]label
	buried map[entry.Tag]bool
	live   reconcile.Set
}

// judge returns the ledger of a roster and the entries held.
func judge(r *roster.Roster, held map[ID]label) ledger {
	l := ledger{roster: r, held: held, buried: map[entry.Tag]bool{}}
	for _, e := range held {
		if e.tombstone && r.Accepts(e.signer, e.epoch, e.id) {
			l.buried[e.tag] = true
		}
	}
	ids := make([]ID, 0, len(held))
	for _, e := range held {
		if l.wants(e) {
			ids = append(ids, e.id)
		}
	}
	l.live = reconcile.NewSet(ids)
	return l
}

func (l *ledger) forgotten(e label) bool { return !e.tombstone && l.buried[e.tag] }

func (l *ledger) wants(e label) bool {
	return !l.forgotten(e) && l.roster.Accepts(e.signer, e.epoch, e.id)
}

// add takes in entries, and returns those that left the set through tombstones
// among them. It leaves them in held.
func (l *ledger) add(entries []label) (erased []ID) {
	fresh := map[entry.Tag]bool{}
	var ids []ID
	for _, e := range entries {
		if l.held[e.id] = e; !l.wants(e) {
			continue
		}
		if ids = append(ids, e.id); e.tombstone && !l.buried[e.tag] {
			l.buried[e.tag], fresh[e.tag] = true, true
		}
	}
	if len(fresh) > 0 {
		for _, e := range l.held {
			if !e.tombstone && fresh[e.tag] {
				erased = append(erased, e.id)
			}
		}
	}
	l.live = l.live.With(ids...).Without(erased...)
	return erased
}

// sift returns those of the offered items that are new and belong in the set,
// with their labels.
func (l *ledger) sift(items [][]byte) (kept [][]byte, labels []label) {
	seen := map[ID]bool{}
	for _, item := range items {
		e, ok := inspect(l.roster.Space(), item, reconcile.Set{})
		if _, held := l.held[e.id]; ok && !held && !seen[e.id] && l.wants(e) {
			seen[e.id] = true
			kept, labels = append(kept, item), append(labels, e)
		}
	}
	return kept, labels
}

// records returns one roster record per id, and nil for one that is not in shown.
func (l *ledger) records(ids []ID, shown reconcile.Set) [][]byte {
	items := make([][]byte, len(ids))
	for i, id := range ids {
		if shown.Has(id) {
			items[i] = l.roster.Record(id)
		}
	}
	return items
}

// open is the gate of a round with a mailbox, which can read nothing.
func open() error { return nil }
