package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"filippo.io/age"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/node/control"
	"engrim/node/replica"
	"engrim/store"
)

// The bin holds a forgotten record twice over, and encrypted either way: the ops that this machine
// had, under the device's key, and its entries. Only the first has what was never sealed, and
// only the second what arrived after the tombstone or was forgotten under an earlier engrim.

// BinDays is how long a forgotten record can be restored.
const BinDays = int(replica.BinTime / (24 * time.Hour))

// A binnedOp is an op as the bin keeps it.
type binnedOp struct {
	store.Origin
	Body []byte
}

// keeper reads the device's key once for a transaction, since that costs more than encrypting to it.
func (n *Node) keeper() store.Keeper {
	to := sync.OnceValues(func() (age.Recipient, error) {
		device, err := n.Device()
		if err != nil {
			return nil, err
		}
		return device.Card().ParseRecipient()
	})
	return func(tx *store.Tx, r store.Remnant, seq int64) error { return n.bury(tx, r, seq, to) }
}

// bury follows every tombstone that erases a record, wherever that was written.
func (n *Node) bury(tx *store.Tx, r store.Remnant, seq int64, recipient func() (age.Recipient, error)) error {
	ops := make([]binnedOp, len(r.Ops))
	for i, op := range r.Ops {
		ops[i] = binnedOp{op.Origin, op.Body}
	}
	plain, _ := json.Marshal(ops) // plain data always marshals
	var sealed []byte
	// Without a key the record is forgotten all the same, and Forget says that it is not in the bin.
	if to, err := recipient(); err == nil {
		sealed, _ = entry.Encrypt(plain, to)
	}
	if err := cmp.Or(tx.Bury(r, seq, n.cfg.Now().UnixMilli(), sealed), dropMentions(tx, r), barImports(tx, r)); err != nil || sealed != nil {
		return err
	}
	found, err := findEchoes(tx, r, seq) // nothing will know its text afterwards
	return cmp.Or(err, found.note(tx))
}

// passBin gives a restored store's bin the key of the device that takes it over.
func passBin(s *store.Store, from, to *identity.Device) error {
	recipient, err := to.Card().ParseRecipient()
	if err != nil {
		return err
	}
	return s.Write(func(tx *store.Tx) error {
		return tx.Rebin(func(sealed []byte) []byte {
			if plain, err := from.Decrypt(sealed, 0); err == nil {
				sealed, _ = entry.Encrypt(plain, recipient)
			}
			return sealed
		})
	})
}

// buriedOps returns nothing for a grave that has left the bin, or that came with another device's store.
func (n *Node) buriedOps(device *identity.Device, g store.Grave) (ops []store.StoredOp, err error) {
	sealed, err := n.store.BinnedOps(g)
	if sealed == nil {
		return nil, err
	}
	var binned []binnedOp
	if plain, err := device.Decrypt(sealed, 0); err == nil {
		_ = json.Unmarshal(plain, &binned) // written by bury
	}
	for _, b := range binned {
		if op, err := crdt.Decode(b.Body); err == nil {
			ops = append(ops, store.StoredOp{Op: op, Origin: b.Origin, Space: g.Space, Body: b.Body})
		}
	}
	return ops, nil
}

// exhume returns what a grave's record was, which is nothing if its ops cannot be read.
func (n *Node) exhume(g store.Grave) (store.Remnant, error) {
	device, err := n.Device()
	if err != nil {
		return store.Remnant{}, err
	}
	ops, err := n.buriedOps(device, g)
	if err != nil {
		return store.Remnant{}, err
	}
	r, _, err := n.store.Remnant(g.Space, ops)
	return r, err
}

// binStart returns when the oldest record that is still in the bin may have been forgotten, in Unix milliseconds.
func (n *Node) binStart() int64 { return n.cfg.Now().Add(-replica.BinTime).UnixMilli() }

// ExpireBin erases the ops that have had their time. Writes call it too, as no node may be running.
// It costs two look-ups when there is nothing to do.
func (n *Node) ExpireBin() error {
	if err := n.seekEchoes(); err != nil {
		return err
	}
	if due, err := n.store.BinnedBefore(n.binStart()); !due {
		return err
	}
	return n.store.Write(func(tx *store.Tx) error { return tx.EmptyGraves(n.binStart()) })
}

type binned struct {
	store.Grave
	was store.Remnant
}

// binned opens all of the bin, latest first.
func (n *Node) binned() (all []binned, err error) {
	r, err := n.Replica()
	if err != nil {
		return nil, err
	}
	device, err1 := n.Device()
	sealed, err2 := r.Binned()
	// A peer that is behind may send the entries of a purged record again, and that does not bring it back.
	graves, err3 := n.store.Graves(store.GraveFilter{Since: n.binStart(), Binned: true}, -1)
	bindings, err4 := n.store.Bindings()
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return nil, err
	}
	type key struct {
		space store.Space
		uid   crdt.UID
	}
	entries := map[key][]store.StoredOp{}
	for _, op := range sealed {
		entries[key{op.Space, op.UID}] = append(entries[key{op.Space, op.UID}], op)
	}
	for k := range entries {
		if g, ok, err := n.store.GraveOf(k.space, k.uid); err != nil {
			return nil, err
		} else if ok && g.At >= n.binStart() {
			graves = append(graves, g)
		}
	}
	slices.SortFunc(graves, func(a, b store.Grave) int { return cmp.Compare(b.Seq, a.Seq) })
	for _, g := range graves {
		ops, err := n.buriedOps(device, g)
		if err != nil {
			return nil, err
		}
		for _, op := range entries[key{g.Space, g.UID}] {
			if !slices.ContainsFunc(ops, func(o store.StoredOp) bool { return o.ID == op.ID }) {
				ops = append(ops, op)
			}
		}
		was, ok, err := n.store.Remnant(g.Space, ops)
		if err != nil {
			return nil, err
		}
		bound := slices.ContainsFunc(bindings, func(b store.Binding) bool { return b.Space == g.Space && b.Project == was.Project })
		if ok && (bound || g.Space == store.Personal) {
			all = append(all, binned{g, was})
		}
	}
	return all, nil
}

// A BinItem is a record that was forgotten and can be restored.
type BinItem struct {
	ID      int64  `json:"id"` // the number that it had
	UID     string `json:"uid"`
	Short   string `json:"-"`
	Space   string `json:"space"`
	Project string `json:"project"`
	Type    string `json:"type"`
	Status  string `json:"status"`
	Summary string `json:"summary"`
	Author  string `json:"author"`

	ForgottenAt string `json:"forgotten_at"` // when the tombstone reached this machine
	ForgottenBy string `json:"forgotten_by"`
	Device      string `json:"device,omitempty"` // the user's other device, if it was forgotten there
	KeptUntil   string `json:"kept_until"`
	Who         string `json:"-"` // the two before, as one says it
}

// Bin lists what can be restored in the projects with these names, or in all if names is nil, latest first.
func (n *Node) Bin(names []string) ([]BinItem, error) {
	all, err1 := n.binned()
	m, err2 := n.naming()
	me, err3 := n.myNames()
	if err := cmp.Or(err1, err2, err3, n.ExpireBin()); err != nil {
		return nil, err
	}
	items, aliases, devices := []BinItem{}, m.all(), n.deviceNames()
	for _, b := range all {
		if lives, err := n.livesOn(b.Grave); err != nil {
			return nil, err
		} else if lives || names != nil && !slices.Contains(names, b.was.Project) {
			continue
		}
		item := BinItem{
			ID: b.ID, UID: b.UID.String(), Short: b.UID.Short(), Space: b.SpaceName, Project: aliases.Current(b.was.Project),
			Type: b.was.Type, Status: b.was.Status, Summary: mask(b.was.Summary), Author: cmp.Or(b.was.Author, me[b.Space]),
			ForgottenAt: timestamp(b.At * 1000), KeptUntil: timestamp(b.At*1000 + replica.BinTime.Microseconds()),
			ForgottenBy: cmp.Or(b.Author, me[b.Space]), Who: who(b.Origin, devices),
		}
		if b.Author == "" {
			item.Device = cmp.Or(devices[b.Device], b.Device[:min(len(b.Device), 8)])
		}
		items = append(items, item)
	}
	return items, nil
}

// who names the writer of an op to the user. devices, which has their names by their keys, may be nil.
func who(o store.Origin, devices map[string]string) string {
	switch {
	case o.Author != "":
		return o.Author
	case o.Device == "":
		return "you"
	case devices[o.Device] != "":
		return "your device " + devices[o.Device]
	}
	return "your other device"
}

// livesOn reports whether a forgotten record has a later self: it was restored, or made private.
func (n *Node) livesOn(g store.Grave) (bool, error) {
	if taken, err := n.store.Setting(store.Personal, takenBackPrefix+g.UID.String()); err != nil || taken != "" {
		return true, err
	}
	for next := store.RestoredUID(g.UID); ; next = store.RestoredUID(next) {
		if restored, err := n.store.Known(next); !restored {
			return false, err
		}
		// If a forget was undone, the original may have outlived what was restored of it.
		if graves, err := n.store.Graves(store.GraveFilter{UID: next}, 1); len(graves) == 0 || graves[0].Seq > g.Seq {
			return true, err
		}
	}
}

// restorable reports whether a record is in the bin and has not been restored.
func (n *Node) restorable(g store.Grave) (bool, error) {
	lives, err := n.livesOn(g)
	return g.Binned && g.At >= n.binStart() && !lives, err
}

// Purge empties the bin now, and returns how many records and how many entries were in it.
func (n *Node) Purge() (records, entries int, err error) {
	r, err := n.Replica()
	if err != nil {
		return 0, 0, err
	}
	all, err := n.Bin(nil)
	if err = cmp.Or(err, n.store.Write(func(tx *store.Tx) error { return cmp.Or(barPages(tx), tx.EmptyGraves(math.MaxInt64)) })); err != nil {
		return 0, 0, err
	}
	defer control.Wake(n.cfg.Home)
	entries, err = r.Purge()
	return len(all), entries, err
}

// Unbinned is a record that was restored.
type Unbinned struct {
	Written
	Already bool // it had been restored before, here or elsewhere
}

// Unbin writes a forgotten record anew, in its space and as it last stood. id is the number or the
// uid that it had, or the start of that uid. What was not approved comes back as a proposal.
func (n *Node) Unbin(id string) (u Unbinned, err error) {
	all, err := n.binned()
	if err != nil {
		return u, err
	}
	b, err := n.pick(all, id)
	if err != nil {
		return u, err
	}
	err = n.write(Project{}, func(tx *store.Tx) error {
		// What was restored may have been forgotten in its turn, and that version is the later.
		from, uid := b.UID, store.RestoredUID(b.UID)
		for {
			if gone, err := tx.Forgotten(uid); err != nil {
				return err
			} else if !gone {
				break
			}
			if i := slices.IndexFunc(all, func(later binned) bool { return later.UID == uid && later.Seq > b.Seq }); i >= 0 {
				b = all[i]
			}
			from, uid = uid, store.RestoredUID(uid)
		}
		if u.Already, err = tx.Known(uid); err == nil && !u.Already {
			u.Masked, err = n.rewrite(tx, b, from)
		}
		if err == nil {
			u.Record, err = find(tx, uid.String())
		}
		return err
	})
	return u, err
}

func (n *Node) pick(all []binned, id string) (binned, error) {
	id = strings.TrimPrefix(strings.TrimSpace(id), "#")
	number, err := strconv.ParseInt(id, 10, 64)
	prefix := strings.ToLower(strings.ReplaceAll(id, "-", ""))
	found := slices.DeleteFunc(slices.Clone(all), func(b binned) bool {
		if err == nil {
			return b.ID != number || number == 0
		}
		return prefix == "" || !strings.HasPrefix(b.UID.String(), prefix) && b.UID != importedUID(id)
	})
	if i := slices.IndexFunc(found, func(b binned) bool { return b.UID != found[0].UID }); i >= 0 {
		return binned{}, refuse("%q starts more than one uid in the bin, such as %s and %s; give more of it", id, found[0].UID, found[i].UID)
	} else if len(found) > 0 {
		return found[0], nil
	}
	if r, err := n.Get(id); err == nil {
		return binned{}, refuse("#%d is not forgotten; `engrim bin` shows what is", r.ID)
	} else if !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrInvalid) {
		return binned{}, err
	}
	return binned{}, fmt.Errorf("%w in the bin: %q; `engrim bin` shows what it holds", ErrNotFound, id)
}

// rewrite stores what a record was under the uid that follows from, and returns how many secrets it masked.
func (n *Node) rewrite(tx *store.Tx, b binned, from crdt.UID) (int, error) {
	for _, uid := range []crdt.UID{b.UID, from} {
		if taken, err := tx.Setting(store.Personal, takenBackPrefix+uid.String()); err != nil || taken != "" {
			return 0, cmp.Or(err, refuse("%s was taken back from %s and kept as a private record; `engrim share ID` gives that to the team again", uid.Short(), b.SpaceName))
		}
	}
	f, now, was, uid := newFields(), n.now(), b.was, store.RestoredUID(from)
	maps.Copy(f.set, was.Fields)
	f.set[store.FieldRestoredFrom] = from.String()
	maps.DeleteFunc(f.set, func(field, value string) bool { return value == "" || field == store.FieldFromTeam })
	f.text(store.FieldSummary, was.Summary)
	f.optional(store.FieldDetail, was.Detail)
	unapproved := was.Status == store.Pending || was.Status == store.Declined
	if unapproved {
		delete(f.set, store.FieldStatus)
	}
	// A teammate's forget waited for no approval, so neither does undoing it. Undoing the user's does.
	if b.Author == "" {
		if err := n.by.hold(tx, f.set, was.Project); err != nil {
			return 0, err
		}
	}
	// A teammate's plain write that waited for me alone goes on counting for the others.
	if unapproved && (was.Proposed || was.Author == "" || was.Status == store.Declined) {
		f.set[store.FieldProposed] = "1"
	}
	// The words keep their author: others see that this device passed them on.
	op := crdt.Op{UID: uid, Time: now.UnixMilli(), Stamp: store.RestoreStamp, Set: f.set}
	if _, err := tx.Apply(was.Space, op.Encode(), store.Origin{Author: was.Author}); err != nil {
		return 0, err
	}
	r, err := find(tx, uid.String())
	if err != nil || unapproved || f.set[store.FieldProposed] != "" {
		return f.masked, err
	}
	if r.Waiting { // a teammate's words that I had approved
		ops, err := tx.Ops(r.Space, uid)
		if err != nil {
			return 0, err
		}
		if err := tx.Judge(r, ops, true, now); err != nil {
			return 0, err
		}
	}
	return f.masked, replaceAgain(tx, uid, now)
}

// replaceAgain retires what a restored record had replaced until its expiry, which the forget gave back.
func replaceAgain(tx *store.Tx, uid crdt.UID, now time.Time) error {
	r, err := find(tx, uid.String())
	if err != nil || r.Status != store.Active || r.ExpiresAt == 0 || r.Supersedes == "" {
		return err
	}
	found, err := tx.RecordsByUID(r.Supersedes)
	if len(found) == 0 || found[0].Status != store.Active {
		return err
	}
	return supersede(tx, r, now)
}
