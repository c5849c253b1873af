package store

import (
	"cmp"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"engrim/crdt"
)

// The fields that ops set.
const (
	FieldProject      = "project"
	FieldType         = "type"
	FieldStatus       = "status" // active when absent
	FieldSummary      = "summary"
	FieldDetail       = "detail"
	FieldTS           = "ts"   // when it became true, in RFC 3339
	FieldTick         = "tick" // orders records within the second of ts: 0 to 999999
	FieldSource       = "source"
	FieldAgent        = "agent"
	FieldPinned       = "pinned"        // pinned unless empty
	FieldSupersedes   = "supersedes"    // a uid
	FieldSupersededBy = "superseded_by" // a uid
	SetTags           = "tag"
	SetLinks          = "link"
	SetEvidence       = "evidence" // the uids of events

	fieldKind = "kind" // absent for a record
)

// Global is the project whose records every project reads.
const Global = "__global__"

// Active is the status of a record that is still true.
const Active = "active"

// Notable reports whether a conflict over field is worth a person's time.
func Notable(field string) bool {
	return slices.Contains([]string{FieldSummary, FieldDetail, FieldType, FieldStatus, FieldSupersededBy}, field)
}

// Derive makes a record's rows agree with its ops again.
func (tx *Tx) Derive(space Space, uid crdt.UID) error {
	ops, err := tx.Ops(space, uid)
	if err != nil {
		return err
	}
	return tx.derive(space, uid, ops, false)
}

// derive replaces the rows of one record. fresh promises that it has none yet.
func (tx *Tx) derive(space Space, uid crdt.UID, ops []StoredOp, fresh bool) error {
	id, err := scalar[int64](tx.view, "SELECT id FROM record_ids WHERE uid = ? AND space = ?", uid[:], space)
	if err != nil {
		return err
	}
	if !fresh {
		if err := tx.dropDerived(space, uid, id); err != nil {
			return err
		}
	}
	merged := crdt.Merge(Bare(ops))
	if merged.Fields[fieldKind] == kindSetting {
		return tx.deriveSetting(space, uid, merged.Fields)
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
	if id == 0 {
		if id, err = tx.insert("INSERT INTO record_ids (space, uid) VALUES (?, ?)", space, uid[:]); err != nil {
			return err
		}
	}
	r := recordOf(merged, ops)
	r.ID, r.Space, r.UID = id, space, uid
	if err := tx.run(`INSERT INTO records (id, space, uid, project, type, status, at, ts, pinned, conflicted, author, agent,
		supersedes, superseded_by, source, tags, links, summary, detail) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		r.ID, r.Space, uid[:], r.Project, r.Type, r.Status, r.At, r.TS, r.Pinned, r.Conflicted, r.Author, r.Agent,
		r.Supersedes, r.SupersededBy, r.Source, list(r.Tags).text(), list(r.Links).text(), r.Summary,
		sql.NullString{String: r.Detail, Valid: r.HasDetail}); err != nil {
		return err
	}
	return tx.indexRecord(r)
}

func (tx *Tx) dropDerived(space Space, uid crdt.UID, id int64) error {
	if id == 0 {
		return tx.run("DELETE FROM settings WHERE space = ? AND uid = ?", space, uid[:])
	}
	if err := tx.unindexRecord(id); err != nil {
		return err
	}
	return tx.run("DELETE FROM records WHERE id = ?", id)
}

// visible reports whether fields make a record that belongs in space. One whose
// first op has yet to arrive does not, nor does a team's claim on what is personal.
func visible(space Space, f map[string]string) bool {
	if f[fieldKind] != "" || f[FieldProject] == "" || f[FieldType] == "" {
		return false
	}
	return space == Personal || f[FieldProject] != Global && f[FieldType] != "user"
}

func recordOf(merged crdt.Record, ops []StoredOp) Record {
	f := merged.Fields
	r := Record{
		Project: f[FieldProject], Type: f[FieldType], Status: cmp.Or(f[FieldStatus], Active),
		Summary: f[FieldSummary], TS: f[FieldTS], Source: f[FieldSource], Agent: f[FieldAgent],
		Pinned: f[FieldPinned] != "", Supersedes: f[FieldSupersedes], SupersededBy: f[FieldSupersededBy],
		Tags: crdt.Elements(f, SetTags), Links: crdt.Elements(f, SetLinks),
		Conflicted: slices.ContainsFunc(merged.Conflicts, func(c crdt.Conflict) bool { return Notable(c.Field) }),
	}
	r.Detail, r.HasDetail = f[FieldDetail]
	if t, err := time.Parse(time.RFC3339, strings.Replace(r.TS, " ", "T", 1)); err == nil {
		tick, _ := strconv.ParseUint(f[FieldTick], 10, 32)
		r.At = t.Unix()*1e6 + int64(tick%1e6)
	}
	// The author is whoever last wrote the words, so that nobody can edit a record
	// and leave it under another's name.
	var last *StoredOp
	for i := range ops {
		op := &ops[i]
		wrote := op.ID == merged.Writer[FieldSummary] || op.ID == merged.Writer[FieldDetail]
		if wrote && (last == nil || op.Stamp > last.Stamp || op.Stamp == last.Stamp && op.ID == merged.Writer[FieldSummary]) {
			last, r.Author = op, op.Author
		}
	}
	return r
}

// Rebuild derives every row and index again, and returns the number of records.
func (tx *Tx) Rebuild() (int, error) {
	if err := tx.run("DELETE FROM records; DELETE FROM settings"); err != nil {
		return 0, err
	}
	if err := tx.resetIndex(); err != nil {
		return 0, err
	}
	type key struct {
		space Space
		uid   crdt.UID
	}
	keys, err := collect(tx.view, func(k *key) []any { return []any{&k.space, (*uidColumn)(&k.uid)} },
		"SELECT space, uid FROM ops GROUP BY uid, space ORDER BY space, min(seq)")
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
	return scalar[int](tx.view, "SELECT count(*) FROM records")
}
