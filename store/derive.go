package store

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
)

// Global is the project whose records every project reads.
const Global = "__global__"

// The statuses that the store gives a meaning. Any but Active keeps a record out of packs.
const (
	Active     = "active"
	Superseded = "superseded"
	Expired    = "expired"  // it would be active, but its time is up
	Pending    = "pending"  // it waits for approval
	Declined   = "declined" // it was refused approval
)

// The types that the store gives a meaning.
const (
	Rejected = "rejected" // an approach that was turned down; the detail says why
	Loop     = "loop"     // work that is left open
)

func conflicted(merged crdt.Record) bool {
	return slices.ContainsFunc(merged.Conflicts, func(c crdt.Conflict) bool { return Notable(c.Field) })
}

// rederive makes a record's rows agree with its ops again.
func (tx *Tx) rederive(space Space, uid crdt.UID) error {
	ops, err := tx.Ops(space, uid)
	if err != nil {
		return err
	}
	if err := tx.derive(space, uid, ops, false); err != nil {
		return err
	}
	return tx.joinTwins(space, uid, false)
}

// A recordKey names a record, whether it has a row or not.
type recordKey struct {
	space Space
	uid   crdt.UID
}

func (v View) recordKeys(query string, args ...any) ([]recordKey, error) {
	return Collect(v, func(k *recordKey) []any { return []any{&k.space, fixed(k.uid[:])} }, query, args...)
}

// rederiveAll is rederive for each space and uid that query returns.
func (tx *Tx) rederiveAll(query string, args ...any) error {
	keys, err := tx.recordKeys(query, args...)
	return tx.atOnce(func() error {
		for i := 0; i < len(keys) && err == nil; i++ {
			err = tx.rederive(keys[i].space, keys[i].uid)
		}
		return err
	})
}

// derive replaces the rows of one record. fresh promises that it has none yet.
func (tx *Tx) derive(space Space, uid crdt.UID, ops []StoredOp, fresh bool) error {
	id, err := scalar[int64](tx.View, "SELECT id FROM record_ids WHERE uid = ? AND space = ?", uid[:], space)
	if err != nil {
		return err
	}
	if !fresh {
		if err := tx.dropDerived(space, uid, id); err != nil {
			return err
		}
	}
	if space != Personal && (len(ops) == 0 || forgotten(ops)) {
		note(&tx.disturbed.vacancies, uid.String())
		note(&tx.disturbed.named, uid.String())
	}
	if err := tx.insertDerived(space, uid, id, ops, fresh); err != nil {
		return err
	}
	return tx.deriveStandings()
}

func (tx *Tx) insertDerived(space Space, uid crdt.UID, id int64, ops []StoredOp, fresh bool) error {
	j, err := tx.judged(ops)
	if err != nil {
		return err
	}
	merged, waiting := j.outcome()
	if merged.Fields[fieldKind] == kindSetting {
		if err := tx.deriveSetting(space, uid, merged.Fields); err != nil {
			return err
		}
		return tx.settingChanged(space, merged.Fields["key"])
	}
	if merged.Fields[fieldKind] == kindEvent {
		return tx.deriveEvent(space, uid, merged.Fields)
	}
	if space == Personal && id == 0 && !fresh { // it may have been an event
		if err := tx.deleteEvent(uid); err != nil {
			return err
		}
	}
	if bound, err := tx.bound(space, merged.Fields[FieldProject]); !bound || !visible(space, merged.Fields) {
		return err
	}
	if _, behind, err := tx.behindOriginal(space, ops); behind || err != nil {
		return err
	}
	if id == 0 {
		if id, err = tx.insert("INSERT INTO record_ids (space, uid) VALUES (?, ?)", space, uid[:]); err != nil {
			return err
		}
	}
	r := recordOf(merged, ops)
	r.ID, r.Space, r.UID, r.Waiting = id, space, uid, waiting
	var arrived int64
	for _, op := range ops {
		if _, held := j.held[op.ID]; op.Device != "" && !held {
			arrived = max(arrived, op.Seq)
		}
	}
	if err := tx.insertRecord(&r, arrived); err != nil {
		return err
	}
	tx.disturbed.around(r)
	tx.placeByPaths(r)
	return tx.indexRecord(r)
}

func (tx *Tx) dropDerived(space Space, uid crdt.UID, id int64) error {
	if id == 0 {
		key, err := scalar[string](tx.View, "DELETE FROM settings WHERE space = ? AND uid = ? RETURNING key", space, uid[:])
		if forgotten, ok := strings.CutPrefix(key, vacancyPrefix); ok {
			note(&tx.disturbed.named, forgotten)
		}
		return err
	}
	former, err := tx.outlines(" WHERE id = ?", id)
	if len(former) == 0 {
		return err
	}
	tx.disturbed.around(former[0])
	if err := tx.removeDoc(id); err != nil {
		return err
	}
	tx.dropFindings(id)
	return tx.run("DELETE FROM records WHERE id = ?", id)
}

// visible reports whether fields make a record that belongs in space. One whose
// first op has yet to arrive does not, nor does a team's claim on what is personal.
func visible(space Space, f map[string]string) bool {
	if f[fieldKind] != "" || !exists(f) {
		return false
	}
	return space == Personal || f[FieldProject] != Global && f[FieldType] != "user"
}

func recordOf(merged crdt.Record, ops []StoredOp) Record {
	f := merged.Fields
	r := Record{Conflicted: conflicted(merged)}
	r.copyFields(f)
	r.Status = cmp.Or(r.Status, Active)
	_, r.HasDetail = f[FieldDetail]
	if !r.KeepsToBranch() {
		r.Branch = ""
	}
	// The author is whoever last wrote the words, so that nobody can edit a record
	// and leave it under another's name.
	var last *StoredOp
	for i := range ops {
		op := &ops[i]
		if r.Changed = max(r.Changed, op.recorded()); i == 0 || op.recorded() < r.Born {
			r.Born = op.recorded()
		}
		if op.ID == merged.Writer[FieldTS] {
			r.date(*op, f[FieldTick])
		}
		if op.ID == merged.Writer[FieldStatus] && r.Status != Active {
			r.Until = cmp.Or(micros(op.Set[FieldUntil]), op.Time*1000)
		}
		wrote := op.ID == merged.Writer[FieldSummary] || op.ID == merged.Writer[FieldDetail]
		if wrote && (last == nil || op.Stamp > last.Stamp || op.Stamp == last.Stamp && op.ID == merged.Writer[FieldSummary]) {
			last, r.Author = op, op.Author
		}
	}
	return r
}

// version returns r as other ops make it.
func (r Record) version(merged crdt.Record, ops []StoredOp) Record {
	other := recordOf(merged, ops)
	other.ID, other.UID, other.Space, other.SpaceName = r.ID, r.UID, r.Space, r.SpaceName
	return other
}

// micros reads RFC 3339 as Unix microseconds, or returns 0.
func micros(text string) int64 {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return max(1, t.UnixMicro())
	}
	return 0
}

// Rebuild derives every row and index again, and returns the number of records.
func (tx *Tx) Rebuild() (int, error) {
	tx.InBulk()
	tx.do("DELETE FROM records; DELETE FROM settings; DELETE FROM surveys; DELETE FROM findings; DELETE FROM placings")
	if err := tx.resetIndex(); err != nil {
		return 0, err
	}
	keys, err := tx.recordKeys("SELECT space, uid FROM ops GROUP BY uid, space ORDER BY space, min(seq)")
	if err != nil {
		return 0, err
	}
	for _, k := range keys {
		ops, err := tx.Ops(k.space, k.uid)
		if err != nil {
			return 0, err
		}
		if err := tx.derive(k.space, k.uid, ops, true); err != nil {
			return 0, err
		}
	}
	if err := tx.joinAllTwins(); err != nil {
		return 0, err
	}
	return scalar[int](tx.View, "SELECT count(*) FROM records")
}
