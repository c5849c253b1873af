// Package bin erases a record, keeps it encrypted for a while so that it can be restored, and keeps
// what it said from coming back by way of the log.
package bin

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"filippo.io/age"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/node/config"
	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/node/replica"
	"engrim/store"
)

// A Bin holds a machine's forgotten records.
type Bin struct {
	home     *home.Home
	cfg      *config.Config
	store    *store.Store
	projects *project.Registry
	records  *record.Book
}

// New is for package node, which wires the parts.
func New(h *home.Home, projects *project.Registry, records *record.Book) *Bin {
	return &Bin{h, &h.Config, h.Store, projects, records}
}

// The bin holds a forgotten record twice over, and encrypted either way: the ops that this machine
// had, under the device's key, and its entries. Only the first has what was never sealed, and
// only the second what arrived after the tombstone or was forgotten under an earlier engrim.

// Days is how long a forgotten record can be restored.
const Days = int(replica.BinTime / (24 * time.Hour))

// A binnedOp is an op as the bin keeps it.
type binnedOp struct {
	store.Origin
	Body []byte
}

// Bury follows every tombstone that erases a record, wherever that was written.
func (bn *Bin) Bury(tx *store.Tx, r store.Remnant, seq int64, recipient func() (age.Recipient, error)) error {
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
	if err := tx.Bury(r, seq, bn.cfg.Now().UnixMilli(), sealed); err != nil || sealed != nil {
		return err
	}
	found, err := findEchoes(tx, r, seq) // nothing will know its text afterwards
	return cmp.Or(err, found.note(tx))
}

// Pass gives a restored store's bin the key of the device that takes it over.
func Pass(s *store.Store, from, to *identity.Device) error {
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
func (bn *Bin) buriedOps(device *identity.Device, g store.Grave) (ops []store.StoredOp, err error) {
	sealed, err := bn.store.BinnedOps(g)
	if sealed == nil {
		return nil, err
	}
	var binned []binnedOp
	if plain, err := device.Decrypt(sealed, 0); err == nil {
		_ = json.Unmarshal(plain, &binned) // written by Bury
	}
	for _, b := range binned {
		if op, err := crdt.Decode(b.Body); err == nil {
			ops = append(ops, store.StoredOp{Op: op, Origin: b.Origin, Space: g.Space, Body: b.Body})
		}
	}
	return ops, nil
}

// exhume returns what a grave's record was, which is nothing if its ops cannot be read.
func (bn *Bin) exhume(g store.Grave) (store.Remnant, error) {
	device, err := bn.home.Device()
	if err != nil {
		return store.Remnant{}, err
	}
	ops, err := bn.buriedOps(device, g)
	if err != nil {
		return store.Remnant{}, err
	}
	r, _, err := bn.store.Remnant(g.Space, ops)
	return r, err
}

// binStart returns when the oldest record that is still in the bin may have been forgotten, in Unix milliseconds.
func (bn *Bin) binStart() int64 { return bn.cfg.Now().Add(-replica.BinTime).UnixMilli() }

// Expire erases the ops that have had their time. Writes call it too, as no node may be running.
// It costs three look-ups when there is nothing to do.
func (bn *Bin) Expire() error {
	if err := cmp.Or(bn.SeekEchoes(), bn.sketchRest()); err != nil {
		return err
	}
	if due, err := bn.store.BinnedBefore(bn.binStart()); !due {
		return err
	}
	return bn.store.EmptyGraves(bn.binStart())
}

type binned struct {
	store.Grave
	was store.Remnant
}

// binned opens all of the bin, latest first.
func (bn *Bin) binned() (all []binned, err error) {
	r, err := bn.home.Replica()
	if err != nil {
		return nil, err
	}
	device, err1 := bn.home.Device()
	sealed, err2 := r.Binned()
	// A peer that is behind may send the entries of a purged record again, and that does not bring it back.
	graves, err3 := bn.store.Graves(store.GraveFilter{Since: bn.binStart(), Binned: true}, -1)
	bindings, err4 := bn.store.Bindings()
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
		if g, ok, err := bn.store.GraveOf(k.space, k.uid); err != nil {
			return nil, err
		} else if ok && g.At >= bn.binStart() {
			graves = append(graves, g)
		}
	}
	slices.SortFunc(graves, func(a, b store.Grave) int { return cmp.Compare(b.Seq, a.Seq) })
	for _, g := range graves {
		ops, err := bn.buriedOps(device, g)
		if err != nil {
			return nil, err
		}
		seen := map[crdt.OpID]bool{}
		ops = slices.DeleteFunc(append(ops, entries[key{g.Space, g.UID}]...), func(op store.StoredOp) bool {
			repeat := seen[op.ID]
			seen[op.ID] = true
			return repeat
		})
		was, ok, err := bn.store.Remnant(g.Space, ops)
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

// An Item is a record that was forgotten and can be restored.
type Item struct {
	ID      int64  `json:"id"` // the number that it had
	UID     string `json:"uid"`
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

// List lists what can be restored in the projects with these names, or in all if names is nil, latest first.
func (bn *Bin) List(names []string) ([]Item, error) {
	all, err1 := bn.binned()
	m, err2 := bn.projects.Naming()
	me, err3 := bn.home.MyNames()
	if err := cmp.Or(err1, err2, err3, bn.Expire()); err != nil {
		return nil, err
	}
	items, aliases, devices := []Item{}, m.All(), bn.home.DeviceNames()
	for _, b := range all {
		if lives, err := bn.livesOn(b.Grave); err != nil {
			return nil, err
		} else if lives || names != nil && !slices.Contains(names, b.was.Project) {
			continue
		}
		item := Item{
			ID: b.ID, UID: b.UID.String(), Space: b.SpaceName, Project: aliases.Current(b.was.Project),
			Type: b.was.Type, Status: b.was.Status, Summary: redact.Masked(b.was.Summary), Author: cmp.Or(b.was.Author, me[b.Space]),
			ForgottenAt: record.Timestamp(b.At * 1000), KeptUntil: record.Timestamp(b.At*1000 + replica.BinTime.Microseconds()),
			ForgottenBy: cmp.Or(b.Author, me[b.Space]), Who: Who(b.Origin, devices),
		}
		if b.Author == "" {
			item.Device = cmp.Or(devices[b.Device], b.Device[:min(len(b.Device), 8)])
		}
		items = append(items, item)
	}
	return items, nil
}

// Who names the writer of an op to the user. devices, which has their names by their keys, may be nil.
func Who(o store.Origin, devices map[string]string) string {
	switch {
	case o.Author != "":
		return o.Author
	case o.Device == "":
		return "you"
	case devices[o.Device] != "":
		return "your machine " + devices[o.Device]
	}
	return "your other machine"
}

// livesOn reports whether a forgotten record has a later self: it was restored, or made private.
func (bn *Bin) livesOn(g store.Grave) (bool, error) {
	if taken, err := bn.store.Setting(store.Personal, record.TakenBackPrefix+g.UID.String()); err != nil || taken != "" {
		return true, err
	}
	for next := store.RestoredUID(g.UID); ; next = store.RestoredUID(next) {
		if restored, err := bn.store.Known(next); !restored {
			return false, err
		}
		// If a forget was undone, the original may have outlived what was restored of it.
		if graves, err := bn.store.Graves(store.GraveFilter{UID: next}, 1); len(graves) == 0 || graves[0].Seq > g.Seq {
			return true, err
		}
	}
}

// Restorable reports whether a record is in the bin and has not been restored.
func (bn *Bin) Restorable(g store.Grave) (bool, error) {
	lives, err := bn.livesOn(g)
	return g.Binned && g.At >= bn.binStart() && !lives, err
}

// Restore writes a forgotten record anew, in its space and as it last stood. id is the number or the
// uid that it had, or the start of that uid. What was not approved comes back as a proposal.
func (bn *Bin) Restore(id string) (u record.Written, err error) {
	all, err := bn.binned()
	if err != nil {
		return u, err
	}
	b, err := bn.pick(all, id)
	if err != nil {
		return u, err
	}
	err = bn.home.Write(func(tx *store.Tx) error {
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
		already, err := tx.Known(uid)
		if already {
			bn.home.Notify("it had been restored already")
		} else if err == nil {
			u.Masked, err = bn.rewrite(tx, b, from)
		}
		if err == nil {
			u.Record, err = record.Find(tx, uid.String())
		}
		return err
	})
	return u, err
}

func (bn *Bin) pick(all []binned, id string) (binned, error) {
	id = strings.TrimPrefix(strings.TrimSpace(id), "#")
	number, err := strconv.ParseInt(id, 10, 64)
	prefix := strings.ToLower(strings.ReplaceAll(id, "-", ""))
	found := slices.DeleteFunc(slices.Clone(all), func(b binned) bool {
		if err == nil {
			return b.ID != number || number == 0
		}
		return prefix == "" || !strings.HasPrefix(b.UID.String(), prefix) && b.UID != record.ImportedUID(id)
	})
	if i := slices.IndexFunc(found, func(b binned) bool { return b.UID != found[0].UID }); i >= 0 {
		return binned{}, invalid.Errorf("%q starts more than one uid in the bin, such as %s and %s; give more of it", id, found[0].UID, found[i].UID)
	} else if len(found) > 0 {
		return found[0], nil
	}
	if r, err := bn.records.Get(id); err == nil {
		return binned{}, invalid.Errorf("#%d is not forgotten; `engrim bin` shows what is", r.ID)
	} else if !errors.Is(err, invalid.ErrNotFound) && !errors.Is(err, invalid.Err) {
		return binned{}, err
	}
	return binned{}, fmt.Errorf("%w in the bin: %q; `engrim bin` shows what it holds", invalid.ErrNotFound, id)
}

// rewrite stores what a record was under the uid that follows from, and returns how many secrets it masked.
func (bn *Bin) rewrite(tx *store.Tx, b binned, from crdt.UID) (int, error) {
	if err := record.NeedMember(tx, b.was.Space, "restore"); err != nil {
		return 0, err
	}
	for _, uid := range []crdt.UID{b.UID, from} {
		if taken, err := tx.Setting(store.Personal, record.TakenBackPrefix+uid.String()); err != nil || taken != "" {
			return 0, cmp.Or(err, invalid.Errorf("%s was taken back from %s and kept as a private record; `engrim share ID` gives that to the team again", uid.Short(), b.SpaceName))
		}
	}
	f, now, was, uid := record.NewFields(), bn.home.Now(), b.was, store.RestoredUID(from)
	maps.Copy(f.Set, was.Fields)
	f.Set[store.FieldRestoredFrom] = from.String()
	maps.DeleteFunc(f.Set, func(field, value string) bool { return value == "" || field == store.FieldFromTeam })
	f.Text(store.FieldSummary, was.Summary)
	f.Optional(store.FieldDetail, was.Detail)
	unapproved := was.Status == store.Pending || was.Status == store.Declined
	if unapproved {
		delete(f.Set, store.FieldStatus)
	}
	// A teammate's forget waited for no approval, so neither does undoing it. Undoing the user's does.
	if b.Author == "" {
		if err := bn.records.Caller().Hold(tx, f.Set, was.Project); err != nil {
			return 0, err
		}
	}
	// A teammate's plain write that waited for me alone goes on counting for the others.
	if unapproved && (was.Proposed || was.Author == "" || was.Status == store.Declined) {
		f.Set[store.FieldProposed] = "1"
	}
	// The words keep their author: others see that this device passed them on.
	op := crdt.Op{UID: uid, Time: now.UnixMilli(), Stamp: store.RestoreStamp, Set: f.Set}
	if _, err := tx.Apply(was.Space, op.Encode(), store.Origin{Author: was.Author}); err != nil {
		return 0, err
	}
	r, err := record.Find(tx, uid.String())
	if err != nil || unapproved || f.Set[store.FieldProposed] != "" {
		return f.Masked, err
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
	return f.Masked, replaceAgain(tx, uid, now)
}

// replaceAgain retires what a restored record had replaced until its expiry, which the forget gave back.
func replaceAgain(tx *store.Tx, uid crdt.UID, now time.Time) error {
	r, err := record.Find(tx, uid.String())
	if err != nil || r.Status != store.Active || r.ExpiresAt == 0 || r.Supersedes == "" {
		return err
	}
	found, err := tx.RecordsByUID(r.Supersedes)
	if len(found) == 0 || found[0].Status != store.Active {
		return err
	}
	return record.Supersede(tx, r, now)
}
