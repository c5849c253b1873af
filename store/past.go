package store

import (
	"cmp"
	"slices"
	"time"

	"engrim/crdt"
)

// AsKnown returns a record as the ops written up to a time made it, apart from its topic's other
// records. It reports false if the record did not exist or had not been approved.
func (v view) AsKnown(r Record, at time.Time) (Record, bool, error) {
	ops, err := v.Ops(r.Space, r.UID)
	if err != nil {
		return Record{}, false, err
	}
	j, err := v.judged(slices.DeleteFunc(ops, func(op StoredOp) bool { return op.Time > at.UnixMilli() }))
	merged := j.merge()
	then := recordOf(merged, j.ops)
	then.ID, then.UID, then.Space, then.SpaceName = r.ID, r.UID, r.Space, r.SpaceName
	return then, exists(merged.Fields), err
}

// A Past is the records that were true at one time, going by what had been written by another.
type Past struct {
	IDs []int64 // newest first
	// Rewritten has, whole, those that have been changed since.
	Rewritten map[int64]Record

	standing map[int64]Record // outlines, with the status that each was known to have
}

// Restore turns a record as it is now into what was known of it.
func (p Past) Restore(r Record) Record {
	if then, ok := p.Rewritten[r.ID]; ok {
		then.SpaceName = r.SpaceName
		r = then
	}
	s := p.standing[r.ID]
	r.Status, r.SupersededBy, r.Until, r.Displaced = s.Status, s.SupersededBy, s.Until, s.Displaced
	return r
}

// Past finds what was true in these projects at trueAt, as it was known at knownAt. If that is zero,
// everything counts, also what a clock that runs ahead has dated in the future.
func (s *Store) Past(projects []string, trueAt, knownAt time.Time) (past Past, err error) {
	past = Past{Rewritten: map[int64]Record{}, standing: map[int64]Record{}}
	expiry := cmp.Or(knownAt, time.Now()).UnixMicro()
	knownAt = cmp.Or(knownAt, time.UnixMilli(1<<52))
	err = s.snapshot(func(v view) error {
		w := new(where)
		w.in("project", projects)
		w.add("born <= ?", knownAt.UnixMilli())
		outlines, err := v.outlines(w.String(), w.args...)
		if err != nil {
			return err
		}
		known, rewritten := outlines[:0], map[int64]Record{}
		for _, r := range outlines {
			stood := r.Status != Pending && r.Status != Declined
			if r.Changed > knownAt.UnixMilli() {
				if r, stood, err = v.AsKnown(r, knownAt); err != nil {
					return err
				}
				rewritten[r.ID] = r
			}
			if stood {
				known = append(known, r)
			}
		}
		names, err := v.renames()
		for _, r := range trueAmong(known, trueAt.UnixMicro(), names) {
			if past.IDs = append(past.IDs, r.ID); rewritten[r.ID].ID != 0 {
				past.Rewritten[r.ID] = rewritten[r.ID]
			}
		}
		displace(known, names)
		for _, r := range known {
			if r.Status == Active && r.expiredAt(expiry) {
				r.Status = Expired
			}
			past.standing[r.ID] = r
		}
		return err
	})
	return past, err
}

func (r Record) expiredAt(micros int64) bool { return r.ExpiresAt > 0 && r.ExpiresAt <= micros }

// trueAmong returns the records that a read would have given at a time, newest first.
func trueAmong(records []Record, at int64, names renames) []Record {
	begun := slices.DeleteFunc(slices.Clone(records), func(r Record) bool { return r.At > at })
	uids := make(map[crdt.UID]bool, len(begun))
	for _, r := range begun {
		uids[r.UID] = true
	}
	for i := range begun {
		r := &begun[i]
		if successor, _ := crdt.ParseUID(r.SupersededBy); r.Until > at && !uids[successor] {
			r.Status, r.SupersededBy = Active, ""
		}
	}
	displace(begun, names)
	live := slices.DeleteFunc(begun, func(r Record) bool { return r.Status != Active || r.expiredAt(at) })
	own := map[string][]string{} // types, by topic
	for _, r := range live {
		if r.Project != Global && r.Topic != "" {
			own[r.Topic] = append(own[r.Topic], r.Type)
		}
	}
	live = slices.DeleteFunc(live, func(r Record) bool {
		return r.Project == Global && slices.ContainsFunc(own[r.Topic], func(kind string) bool { return Rivals(kind, r.Type) })
	})
	slices.SortFunc(live, func(a, b Record) int { return cmp.Or(cmp.Compare(b.At, a.At), slices.Compare(a.UID[:], b.UID[:])) })
	return live
}

// ChangedSince returns the ids of up to limit approved records of these projects that were
// written to or that expired from a time on, latest first. A negative limit means all.
func (v view) ChangedSince(projects []string, from time.Time, limit int) ([]int64, error) {
	w := new(where)
	w.in("project", projects)
	return column[int64](v, `SELECT id FROM (
		SELECT * FROM (SELECT id, changed FROM records INDEXED BY records_changed`+w.String()+` AND changed >= ? AND `+approvedSQL+` ORDER BY changed DESC, id DESC LIMIT ?)
		UNION ALL SELECT id, expires_at / 1000 FROM records INDEXED BY records_expiring`+w.String()+`
			AND status = 'active' AND expires_at > 0 AND expires_at BETWEEN ? AND `+nowSQL+`)
		GROUP BY id ORDER BY max(changed) DESC, id DESC LIMIT ?`,
		slices.Concat(w.args, []any{from.UnixMilli(), limit}, w.args, []any{from.UnixMicro(), limit})...)
}

// WrittenHere returns when the latest limit records of these projects that no other device has
// touched were first and last written, in Unix milliseconds and latest first.
func (v view) WrittenHere(projects []string, limit int) ([]int64, error) {
	w := new(where)
	w.in("project", projects)
	return column[int64](v, `WITH here AS (SELECT born, changed FROM records WHERE arrived = 0 AND id IN
		(SELECT id FROM records INDEXED BY records_changed`+w.String()+` ORDER BY changed DESC LIMIT ?))
		SELECT born FROM here UNION SELECT changed FROM here ORDER BY 1 DESC`, append(w.args, limit)...)
}

// An Arrival is a change to a record that came from another device.
type Arrival struct {
	Origin
	Seq    int64
	UID    crdt.UID
	Status string
}

// Arrivals returns the latest limit approved records of these projects that another device has
// changed by an op whose Seq is above seq, latest first.
func (v view) Arrivals(projects []string, seq int64, limit int) (all []Arrival, err error) {
	for _, project := range projects { // one range of the index each, so that none is sorted
		some, err := collect(v, func(a *Arrival) []any { return []any{&a.Seq, (*uidColumn)(&a.UID), &a.Status, &a.Author, &a.Device} },
			`SELECT r.arrived, r.uid, `+statusSQL+`, o.author, o.device FROM records r INDEXED BY records_arrived CROSS JOIN ops o ON o.seq = r.arrived
			WHERE r.project = ? AND r.arrived > 0 AND r.arrived > ? AND `+approvedSQL+` ORDER BY r.arrived DESC LIMIT CAST(? AS INTEGER)`, project, seq, limit)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	slices.SortFunc(all, func(a, b Arrival) int { return cmp.Compare(b.Seq, a.Seq) })
	return all[:min(len(all), limit)], nil
}

// TurnMarks returns the Session and At of the latest limit turns of these projects, latest first.
func (v view) TurnMarks(projects []string, limit int) ([]Turn, error) {
	w := TurnFilter{Projects: projects}.where()
	return collect(v, func(t *Turn) []any { return []any{&t.Session, &t.At} },
		"SELECT session, at FROM turns"+w.String()+" ORDER BY at DESC, id DESC LIMIT ?", append(w.args, limit)...)
}

// LastSeq returns the Seq of the latest op.
func (v view) LastSeq() (int64, error) {
	return scalar[int64](v, "SELECT ifnull(max(seq), 0) FROM ops")
}
