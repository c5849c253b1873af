package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"

	"engrim/crdt"
	"engrim/store/search"
)

// A Remnant is what a record's ops amount to, apart from the store's other records.
type Remnant struct {
	Record
	Fields map[string]string
	Ops    []StoredOp
	// Proposed says that it was put up for approval, which a teammate's plain write is not, even where that waits.
	Proposed bool
	Worded   int64 // when its text was last written, in Unix milliseconds
}

// Remnant merges ops that the store no longer holds. It reports false if they make no record.
func (v View) Remnant(space Space, ops []StoredOp) (_ Remnant, ok bool, err error) {
	j, err := v.judged(ops)
	merged, _ := j.outcome()
	if err != nil || !visible(space, merged.Fields) {
		return Remnant{}, false, err
	}
	r := Remnant{Record: recordOf(merged, ops), Fields: merged.Fields, Ops: ops}
	r.Space, r.UID = space, ops[0].UID
	for _, op := range ops {
		r.Proposed = r.Proposed || op.Set[FieldProposed] != ""
		if op.Set[FieldSummary] != "" || op.Set[FieldDetail] != "" {
			r.Worded = max(r.Worded, op.Time)
		}
	}
	return r, true, nil
}

// A Keeper is called for each record that a tombstone erases, in that transaction, which is the
// last to know its text. seq is the tombstone's.
type Keeper func(tx *Tx, r Remnant, seq int64) error

// OnForget has the store get a Keeper for each transaction from keep. Call it before the first write.
func (s *Store) OnForget(keep func() Keeper) { s.keep = keep }

// AfterBurial has the store call then after each transaction that buried a record, once the write
// lock is free. Call it before the first write.
func (s *Store) AfterBurial(then func()) { s.afterBurial = then }

func (tx *Tx) handOver(space Space, erased []StoredOp, seq int64) error {
	if tx.keep == nil || len(erased) == 0 {
		return nil
	}
	r, ok, err := tx.Remnant(space, erased)
	if !ok {
		return err
	}
	return tx.keep(tx, r, seq)
}

// A Grave is what this machine notes about a record that was forgotten. The schema explains the fields.
type Grave struct {
	Origin    // who forgot it
	Seq       int64
	ID        int64 // the number that it had, or 0
	Space     Space
	SpaceName string
	UID       crdt.UID
	Project   string
	Type      string
	At        int64
	Logged    int64
	Binned    bool // its ops are still there

	// Only [View.GravesFor] gives these.
	Worded int64
	Sketch []byte
}

// Bury notes a forgotten record. ops, which is nil if there is no key to keep them under, must be encrypted.
func (tx *Tx) Bury(r Remnant, seq, at int64, ops []byte) error {
	tx.buried = true
	tx.do("DELETE FROM forgotten WHERE uid = ? AND space = ?", r.UID[:], r.Space)
	return tx.run("INSERT INTO forgotten VALUES (?, ?, ?, ?, ?, ?, ?, -1, nullif(?, x''), NULL)", seq, r.Space, r.UID[:], r.Project, r.Type, at, r.Worded, ops)
}

// Unsought returns the graves for whose text the log has yet to be searched, without what only their tombstone can tell.
func (v View) Unsought() ([]Grave, error) {
	return Collect(v, func(g *Grave) []any { return []any{&g.Seq, &g.Space, fixed(g.UID[:]), &g.Project, &g.Logged} },
		"SELECT seq, space, uid, project, logged FROM forgotten WHERE logged < 0")
}

// Sought notes that the events up to logged have been searched for the text of the grave seq.
func (tx *Tx) Sought(seq, logged int64) error {
	return tx.run("UPDATE forgotten SET logged = max(logged, ?) WHERE seq = ?", logged, seq)
}

// Unsketched returns the graves that still have their ops and lack a sketch, as [View.Unsought] does.
func (v View) Unsketched() ([]Grave, error) {
	return Collect(v, func(g *Grave) []any { return []any{&g.Seq, &g.Space, fixed(g.UID[:])} },
		"SELECT seq, space, uid FROM forgotten WHERE ops NOT NULL AND sketch IS NULL")
}

// SetSketch gives the grave seq its sketch, which may be empty.
func (tx *Tx) SetSketch(seq int64, sketch []byte) error {
	return tx.run("UPDATE forgotten SET sketch = ifnull(?, x'') WHERE seq = ?", sketch, seq)
}

// GravesFor returns the graves of these projects that are unsought, or that were dug since a time in Unix milliseconds.
func (v View) GravesFor(projects []string, since int64) ([]Grave, error) {
	w := whereIn("project", projects)
	w.add("(at >= ? OR logged < 0)", since)
	return Collect(v, func(g *Grave) []any {
		return []any{&g.Seq, &g.Space, fixed(g.UID[:]), &g.Project, &g.At, &g.Worded, &g.Logged, &g.Binned, &g.Sketch}
	}, "SELECT seq, g.space, g.uid, project, at, worded, logged, g.ops NOT NULL, sketch FROM forgotten g CROSS JOIN ops USING (seq)"+w.String(), w.args...)
}

// AnyForgotten reports whether this machine has a grave, or a personal setting whose key starts with prefix.
func (v View) AnyForgotten(prefix string) (bool, error) {
	return scalar[bool](v, "SELECT EXISTS (SELECT 1 FROM forgotten) OR EXISTS (SELECT 1 FROM settings WHERE space = ? AND key >= ? AND key < ?)", Personal, prefix, prefix+"\xff")
}

// A GraveFilter selects graves. Its zero value selects all.
type GraveFilter struct {
	Projects  []string // nil for every project
	UID       crdt.UID
	After     int64 // a Seq
	Since     int64 // Unix milliseconds
	Elsewhere bool  // only what was not forgotten on this machine
	Binned    bool
}

// Graves returns the latest limit graves that pass f, latest first. A negative limit means all. Like its
// records, a team's graves show only in a project that is bound to it, and there they stand for their personal twins.
func (v View) Graves(f GraveFilter, limit int) ([]Grave, error) {
	w := whereIn("g.project", f.Projects)
	if f.UID != (crdt.UID{}) {
		w.add("g.uid = ?", f.UID[:])
	}
	if f.Elsewhere {
		w.add("(o.device != '' OR o.author != '')")
	}
	if f.Binned {
		w.add("g.ops NOT NULL")
	}
	w.add(`g.seq > ? AND g.at >= ? AND iif(g.space = ?,
		NOT EXISTS (SELECT 1 FROM forgotten t INDEXED BY forgotten_record JOIN bindings USING (project, space) WHERE t.uid = g.uid AND t.project = g.project),
		EXISTS (SELECT 1 FROM bindings WHERE project = g.project AND space = g.space))`, f.After, f.Since, Personal)
	return Collect(v, func(g *Grave) []any {
		return []any{&g.Author, &g.Device, &g.Seq, &g.ID, &g.Space, &g.SpaceName, fixed(g.UID[:]), &g.Project, &g.Type, &g.At, &g.Logged, &g.Binned}
	}, `SELECT o.author, o.device, g.seq, ifnull((SELECT id FROM record_ids WHERE uid = g.uid AND space = g.space), 0),
		g.space, (SELECT name FROM spaces WHERE id = g.space), g.uid, g.project, g.type, g.at, g.logged, g.ops NOT NULL
		FROM forgotten g CROSS JOIN ops o ON o.seq = g.seq`+w.String()+" ORDER BY g.seq DESC LIMIT CAST(? AS INTEGER)", append(w.args, limit)...)
}

// GraveOf returns the grave of a record that has a tombstone and an id, but was not buried: its text
// went with its entries, or an earlier engrim erased it. It lacks what only the record's ops can tell.
func (v View) GraveOf(space Space, uid crdt.UID) (g Grave, ok bool, err error) {
	ops, err := v.Ops(space, uid)
	i := slices.IndexFunc(ops, func(op StoredOp) bool { return op.Forget })
	if i < 0 {
		return g, false, err
	}
	found, err := Collect(v, func(g *Grave) []any { return []any{&g.ID, &g.SpaceName} }, `SELECT i.id, s.name FROM record_ids i JOIN spaces s ON s.id = i.space
		WHERE i.uid = ?1 AND i.space = ?2 AND NOT EXISTS (SELECT 1 FROM forgotten f JOIN ops USING (seq) WHERE f.uid = ?1 AND f.space = ?2)`, uid[:], space)
	if len(found) == 0 {
		return g, false, err
	}
	g = found[0]
	g.Origin, g.Seq, g.Space, g.UID, g.At = ops[i].Origin, ops[i].Seq, space, uid, ops[i].Received
	return g, true, err
}

// BinnedOps returns what [Tx.Bury] was given, or nil once that has left the bin.
func (v View) BinnedOps(g Grave) ([]byte, error) {
	return scalar[[]byte](v, "SELECT ops FROM forgotten WHERE seq = ?", g.Seq)
}

// Purged reports whether a record was buried here and has left the bin.
func (v View) Purged(space Space, uid crdt.UID) (bool, error) {
	return scalar[bool](v, "SELECT 1 FROM forgotten g JOIN ops USING (seq) WHERE g.uid = ? AND g.space = ? AND g.ops IS NULL", uid[:], space)
}

// Rebin replaces the encrypted ops of every grave by what change makes of them.
func (tx *Tx) Rebin(change func([]byte) []byte) error {
	seqs, err := column[int64](tx.View, "SELECT seq FROM forgotten WHERE ops NOT NULL")
	for i := 0; i < len(seqs) && err == nil; i++ {
		var ops []byte
		if ops, err = tx.BinnedOps(Grave{Seq: seqs[i]}); err == nil {
			err = tx.run("UPDATE forgotten SET ops = ? WHERE seq = ?", change(ops), seqs[i])
		}
	}
	return err
}

// BinnedBefore reports whether the bin holds the ops of a record that was buried before a time, in Unix milliseconds.
func (v View) BinnedBefore(before int64) (bool, error) {
	return scalar[bool](v, "SELECT 1 FROM forgotten WHERE ops NOT NULL AND at < ? LIMIT 1", before)
}

// EmptyGraves erases the ops of the records that were buried before a time, but for those that
// the search of the log still needs. Follow it with [Store.Scrub].
func (s *Store) EmptyGraves(before int64) error {
	const due = "ops NOT NULL AND at < ? AND logged >= 0"
	seqs, err := column[int64](s.View, "SELECT seq FROM forgotten WHERE "+due, before)
	return cmp.Or(s.explain(err), InBatches(s, seqs, rowsPerErasure, func(tx *Tx, seqs []int64) error {
		tx.do("UPDATE forgotten SET ops = NULL WHERE seq IN (SELECT value FROM json_each(?)) AND "+due, idArray(seqs), before)
		return tx.Erased()
	}))
}

// Saw reports whether this machine has held a record with text that was written at worded or later.
func (v View) Saw(uid crdt.UID, worded int64) (bool, error) {
	return scalar[bool](v, `SELECT EXISTS (SELECT 1 FROM forgotten WHERE uid = ?1 AND worded >= ?2)
		OR EXISTS (SELECT 1 FROM record_ids i JOIN records r USING (id) WHERE i.uid = ?1 AND r.changed >= ?2)`, uid[:], worded)
}

// ForgottenUID returns the uid of a forgotten record that starts with these hex digits.
func (v View) ForgottenUID(prefix string) (uid crdt.UID, ok bool, err error) {
	ops, err := v.storedOps("WHERE uid BETWEEN ? AND ?", uidRange(prefix)...)
	if i := slices.IndexFunc(ops, func(op StoredOp) bool { return op.Forget }); i >= 0 {
		return ops[i].UID, true, err
	}
	return uid, false, err
}

// TombstonesAfter returns the tombstones of a space whose Seq is above seq, in order.
func (v View) TombstonesAfter(space Space, seq int64) ([]StoredOp, error) {
	// No op is shorter than a tombstone, so this spares decoding the others.
	ops, err := v.storedOps("WHERE space = ? AND seq > ? AND length(body) <= ? ORDER BY seq", space, seq, len(crdt.Tombstone(crdt.UID{}).Encode()))
	return slices.DeleteFunc(ops, func(op StoredOp) bool { return !op.Forget }), err
}

// An Echo says where an event has what a forgotten record said. It holds no text.
type Echo struct {
	Size   int   // of the event's content at the time
	Starts []int // the offsets of those sentences
}

// AddEcho notes an echo of the record uid.
func (tx *Tx) AddEcho(e Event, uid crdt.UID, starts []int) error {
	text, _ := json.Marshal(starts) // numbers always marshal
	return tx.run("REPLACE INTO echoes VALUES (?, ?, ?, ?)", e.ID, uid[:], len(e.Content), string(text))
}

// CountEchoes returns how many events have an echo of each forgotten record.
func (v View) CountEchoes() (map[crdt.UID]int, error) {
	counts := map[crdt.UID]int{}
	err := v.Each(func(rows *sql.Rows) error {
		var uid crdt.UID
		var count int
		err := rows.Scan(fixed(uid[:]), &count)
		counts[uid] = count
		return err
	}, "SELECT e.uid, count(*) FROM echoes e CROSS JOIN turns t ON t.id = e.event GROUP BY e.uid")
	return counts, err
}

// Echoes returns the echoes in the events with these ids, by id.
func (v View) Echoes(ids ...int64) (map[int64][]Echo, error) {
	type row struct {
		Echo
		id     int64
		starts []byte
	}
	rows, err := Collect(v, func(r *row) []any { return []any{&r.id, &r.Size, &r.starts} },
		"SELECT event, e.size, starts FROM json_each(?) wanted CROSS JOIN echoes e ON event = wanted.value", idArray(ids))
	echoes := map[int64][]Echo{}
	for _, r := range rows {
		if err == nil {
			err = json.Unmarshal(r.starts, &r.Starts)
		}
		echoes[r.id] = append(echoes[r.id], r.Echo)
	}
	return echoes, err
}

// TurnsLike returns up to limit turns of these projects that have words of text, best first. It
// is quick whatever the size of the log, and does not see the turns that this transaction added.
func (v View) TurnsLike(text string, projects []string, limit int) ([]Event, error) {
	return v.rankTurns(search.Rank, search.Query{Text: text, Limit: limit, Effort: search.Quick}, projects)
}

// TurnTimeBefore returns the At of the turn of these projects that came back turns before a time, or 0 if there are fewer.
func (v View) TurnTimeBefore(projects []string, before int64, back int) (int64, error) {
	w := TurnFilter{Projects: projects, Before: before}.where()
	return scalar[int64](v, "SELECT at FROM turns"+w.String()+" ORDER BY at DESC LIMIT 1 OFFSET ?", append(w.args, back)...)
}
