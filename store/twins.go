package store

import (
	"maps"
	"slices"

	"engrim/crdt"
)

// An import keeps a record's uid, so one uid can have ops in several spaces: whoever imports a
// team's export and then joins has each record twice. Such twins are one record. The team's shows,
// and the personal ops stay as they are, so the record is back if the team's is withdrawn.

// FieldFromTeam is set on a personal record that was imported from a team's export.
const FieldFromTeam = "from_team"

// CopyUID returns the uid of the record that stands in project for one whose own uid is taken.
func CopyUID(uid crdt.UID, project string) crdt.UID {
	return crdt.DeriveUID("copy", uid.String(), project)
}

// ForgetTwins erases the twins of a record that is being forgotten: those that would show in its
// place and, if it is a team's, the personal one.
func (tx *Tx) ForgetTwins(r Record) error {
	if err := tx.forgetRestored(r); err != nil || r.Space == Personal {
		return err
	}
	spaces, err := tx.holders(r.UID)
	for _, space := range spaces {
		rows, err := tx.rowIn(space, r.UID)
		if err != nil {
			return err
		}
		fields, err := tx.Fields(space, r.UID)
		if err == nil && (space == Personal || len(rows) == 0 && fields[FieldProject] == r.Project) {
			err = tx.Forget(space, r.UID)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// holders returns the spaces that have an op of this uid, Personal first.
func (v View) holders(uid crdt.UID) ([]Space, error) {
	return column[Space](v, "SELECT DISTINCT space FROM ops WHERE uid = ? ORDER BY space", uid[:])
}

// TwinOf returns the records that show in place of the one that had this id.
func (v View) TwinOf(id int64) ([]Record, error) {
	return v.records("JOIN record_ids i ON i.id = r.id WHERE i.uid = (SELECT uid FROM record_ids WHERE id = ?)", id)
}

// PassID gives r's integer id to a record that is about to be changed or written. r gets a new one.
func (tx *Tx) PassID(r Record, space Space, uid crdt.UID) error {
	if err := tx.dropDerived(r.Space, r.UID, r.ID); err != nil {
		return err
	}
	rows, err := tx.rowIn(space, uid)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = tx.hide(rows[i])
	}
	if err != nil {
		return err
	}
	tx.do("UPDATE OR REPLACE record_ids SET space = ?, uid = ? WHERE id = ?", space, uid[:], r.ID)
	ops, err := tx.Ops(r.Space, r.UID)
	if err != nil {
		return err
	}
	return tx.derive(r.Space, r.UID, ops, false)
}

// A twin is what one space has of a uid.
type twin struct {
	space Space
	ops   []StoredOp
	rows  []Record // one, if it shows
}

// joinAllTwins is [Tx.joinTwins] for the whole store.
func (tx *Tx) joinAllTwins() error {
	uids, err := tx.uids(`SELECT DISTINCT r.uid FROM records r JOIN record_ids i ON i.uid = r.uid AND i.space != r.space
		WHERE EXISTS (SELECT 1 FROM spaces WHERE id != ?1) AND r.space != ?1`, Personal)
	for i := 0; i < len(uids) && err == nil; i++ {
		err = tx.joinTwins(0, uids[i], false)
	}
	return err
}

// joinTwins leaves a uid one row in each project. It follows every change to the record's ops in a
// space; forgot says that the change was a tombstone.
func (tx *Tx) joinTwins(changed Space, uid crdt.UID, forgot bool) error {
	spaces, err := tx.holders(uid)
	if err != nil || !slices.ContainsFunc(spaces, func(s Space) bool { return s != changed }) {
		return err
	}
	names, err := tx.renames()
	if err != nil {
		return err
	}
	var mine twin
	var teams []twin
	for _, space := range spaces {
		t := twin{space: space}
		if t.ops, err = tx.Ops(space, uid); err != nil {
			return err
		}
		if err := tx.derive(space, uid, t.ops, false); err != nil {
			return err
		}
		if t.rows, err = tx.rowIn(space, uid); err != nil {
			return err
		}
		if space == Personal {
			mine = t
			continue
		}
		if t.behind(teams, names) {
			if err := tx.hide(t.rows[0]); err != nil {
				return err
			}
		}
		teams = append(teams, t)
	}
	if len(mine.rows) == 0 || len(teams) == 0 {
		return nil
	}
	bindings, err := tx.Bindings()
	if err != nil {
		return err
	}
	forgot = forgot && slices.ContainsFunc(bindings, func(b Binding) bool { return b.Space == changed && names.Same(b.Project, mine.rows[0].Project) })
	return tx.yield(mine, teams, names, forgot)
}

// yield lets a personal twin give way to a team's. forgot says that the team of its project has just forgotten it.
func (tx *Tx) yield(mine twin, teams []twin, names Renames, forgot bool) error {
	r := mine.rows[0]
	parted, err := tx.Known(CopyUID(r.UID, r.Project))
	if err != nil {
		return err
	}
	fromTeam := slices.ContainsFunc(mine.ops, func(op StoredOp) bool { return op.Set[FieldFromTeam] != "" })
	gone := !slices.ContainsFunc(teams, func(t twin) bool { return !forgotten(t.ops) })
	switch worded := slices.ContainsFunc(mine.ops, words); {
	case gone && (forgot && (parted || !worded) || fromTeam && !worded):
		// A teammate's forget takes my copy of the team's words along, and never words of my own.
		return tx.Forget(Personal, r.UID)
	case !mine.behind(teams, names):
		return nil
	case worded && !slices.ContainsFunc(teams, func(t twin) bool { return t.said(r) }):
		if err := tx.part(r, mine.ops, parted); err != nil {
			return err
		}
		if mine.rows, err = tx.rowIn(Personal, r.UID); err != nil {
			return err
		}
	}
	return tx.hide(mine.rows[0])
}

func (v View) rowIn(space Space, uid crdt.UID) ([]Record, error) {
	return v.records("JOIN record_ids i ON i.id = r.id WHERE i.uid = ? AND i.space = ?", uid[:], space)
}

// behind reports whether one of the others shows in t's project.
func (t twin) behind(others []twin, names Renames) bool {
	return len(t.rows) > 0 && slices.ContainsFunc(others, func(o twin) bool {
		return len(o.rows) > 0 && names.Same(o.rows[0].Project, t.rows[0].Project)
	})
}

// said reports whether t has had r's words at some time.
func (t twin) said(r Record) bool {
	had := func(field, value string) bool {
		return value == "" || slices.ContainsFunc(t.ops, func(op StoredOp) bool { return op.Set[field] == value })
	}
	return had(FieldSummary, r.Summary) && had(FieldDetail, r.Detail)
}

// words reports whether op holds text that no file has. An import takes the lowest stamp, and so
// does a row of a Python store, whose op alone is dated as the record is.
func words(op StoredOp) bool {
	return (op.Set[FieldSummary] != "" || op.Set[FieldDetail] != "") && (op.Stamp > 0 || op.Time == micros(op.Set[FieldTS])/1000)
}

func (tx *Tx) hide(r Record) error {
	if err := tx.dropDerived(r.Space, r.UID, r.ID); err != nil {
		return err
	}
	tx.disturbed.around(r)
	return tx.deriveStandings()
}

// part keeps a personal twin that its owner has reworded as a record of its own, since the team
// must not get those words and the owner must not lose them. Every device writes the same op.
func (tx *Tx) part(r Record, ops []StoredOp, parted bool) error {
	uid := CopyUID(r.UID, r.Project)
	fields, err := tx.Fields(Personal, r.UID)
	if err != nil {
		return err
	}
	maps.DeleteFunc(fields, func(field, value string) bool { return value == "" || field == FieldFromTeam })
	if r.Status == Pending {
		fields[FieldProposed] = "1"
		delete(fields, FieldStatus)
	}
	if !parted {
		if err := tx.PassID(r, Personal, uid); err != nil {
			return err
		}
	}
	last := slices.MaxFunc(ops, byStamp)
	_, err = tx.Apply(Personal, crdt.Op{UID: uid, Time: last.Time, Stamp: last.Stamp, Set: fields}.Encode(), Origin{})
	return err
}
