package store

import (
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"

	"engrim/crdt"
)

// HasTag reports whether the record has any of tags, in any letter case.
func (r Record) HasTag(tags ...string) bool {
	return slices.ContainsFunc(r.Tags, func(have string) bool {
		return slices.ContainsFunc(tags, func(want string) bool { return strings.EqualFold(have, want) })
	})
}

// A Filter selects records. Its zero value selects every active one.
type Filter struct {
	Projects   []string // nil for every project
	Type       string
	Tags       []string // any of them
	Stale      bool     // also the records that are not active
	Conflicted bool     // only those with an unresolved conflict
	Approved   bool     // with Stale: not those that are pending or were declined
	Suspended  bool     // without Stale: also those that are superseded until their successor expires
	StaleOnly  bool     // with Stale, for [Store.Search]: not the active ones
}

// where gives the conditions on "records r". Tags are left to the caller,
// because SQLite folds the case of ASCII alone.
func (f Filter) where() *where {
	w := whereIn("r.project", f.Projects)
	if !f.Stale {
		lapsed, args := lapsedSQL(f)
		w.add("r.status = 'active' AND r.id NOT IN ("+lapsed+")", args...)
	}
	if f.Stale && f.Approved {
		w.add(approvedSQL)
	}
	if f.Type != "" {
		w.add("r.type = ?", f.Type)
	}
	if f.Conflicted {
		w.add("r.conflicted")
	}
	if len(f.Tags) > 0 {
		w.add("r.tags != '[]'")
	}
	return w
}

// approvedSQL leaves out what waits for approval or was declined. A Python store can call anything pending.
const approvedSQL = "NOT (status = 'pending' AND waiting OR status = 'declined')"

// statusSQL is the status of "records r" at this moment.
const statusSQL = "CASE WHEN r.status != 'active' THEN r.status WHEN r.returns_at > " + nowSQL + " THEN 'superseded'" +
	" WHEN r.expires_at BETWEEN 1 AND " + nowSQL + " THEN 'expired' ELSE 'active' END"

// Records returns the records with these ids, in that order. Unknown ids are left out.
func (v View) Records(ids ...int64) ([]Record, error) {
	return v.records("JOIN json_each(?) wanted ON r.id = wanted.value ORDER BY wanted.key", idArray(ids))
}

// RecordsByUID returns the first few records, of any space, whose uid starts
// with these hex digits.
func (v View) RecordsByUID(prefix string) ([]Record, error) {
	return v.records("JOIN record_ids i ON i.id = r.id WHERE i.uid BETWEEN ? AND ? ORDER BY i.uid, i.space LIMIT 5", uidRange(prefix)...)
}

// Among returns those of the records with these uids that pass f, whose Tags it ignores.
func (v View) Among(f Filter, uids []string) ([]Record, error) {
	w := f.where()
	w.add("r.id IN (SELECT i.id FROM json_each(?) j CROSS JOIN record_ids i ON i.uid = unhex(j.value))", list(uids).text())
	return v.records("NOT INDEXED"+w.String(), w.args...)
}

// Standing returns those of the records with these ids that are active in these projects. It is quicker than a [Filter], unless it finds a global record on a topic.
func (v View) Standing(projects []string, ids []int64) ([]Record, error) {
	all, err := v.Records(ids...)
	all = slices.DeleteFunc(all, func(r Record) bool { return r.Status != Active || !slices.Contains(projects, r.Project) })
	if err != nil || !slices.ContainsFunc(all, func(r Record) bool { return r.Project == Global && r.Topic != "" }) {
		return all, err
	}
	lapsed, err := v.lapsed(Filter{Projects: projects})
	return slices.DeleteFunc(all, func(r Record) bool { return slices.Contains(lapsed, r.ID) }), err
}

// IDs returns the ids of the newest limit records that pass f, newest first. A
// negative limit means all.
func (v View) IDs(f Filter, limit int) ([]int64, error) {
	w := f.where()
	from := " FROM records r INDEXED BY records_newest"
	if f.Conflicted {
		from = " FROM records r INDEXED BY records_conflicted"
	}
	rest := from + w.String() + " ORDER BY r.at DESC, r.uid"
	if len(f.Tags) == 0 {
		return column[int64](v, "SELECT r.id"+rest+" LIMIT CAST(? AS INTEGER)", append(w.args, limit)...)
	}
	var ids []int64
	err := v.Each(func(rows *sql.Rows) error {
		var r Record
		err := rows.Scan(&r.ID, (*list)(&r.Tags))
		if len(ids) != limit && r.HasTag(f.Tags...) {
			ids = append(ids, r.ID)
		}
		return err
	}, "SELECT r.id, r.tags"+rest, w.args...)
	return ids, err
}

// List is [Store.IDs] with the records themselves.
func (v View) List(f Filter, limit int) ([]Record, error) {
	ids, err := v.IDs(f, limit)
	if err != nil {
		return nil, err
	}
	return v.Records(ids...)
}

// A Tally counts the records of one project, type and status.
type Tally struct {
	Project, Type, Status string
	Count                 int
	Newest                int64  // the greatest At among them
	NewestTS              string // that record's TS
}

// Tallies counts the records that pass f, whose Tags it ignores.
func (v View) Tallies(f Filter) ([]Tally, error) {
	f.Tags = nil
	w := f.where()
	return Collect(v, func(t *Tally) []any { return []any{&t.Project, &t.Type, &t.Status, &t.Count, &t.Newest, &t.NewestTS} },
		"SELECT r.project, r.type, "+statusSQL+", count(*), max(r.at), r.ts FROM records r"+w.String()+" GROUP BY 1, 3, 2", w.args...)
}

// Count counts the records that pass f, whose Tags it ignores.
func (v View) Count(f Filter) (int, error) {
	f.Tags = nil
	w := f.where()
	return scalar[int](v, "SELECT count(*) FROM records r"+w.String(), w.args...)
}

// HasProject reports whether any record or turn is filed under this name.
func (v View) HasProject(name string) (bool, error) {
	return scalar[bool](v, "SELECT EXISTS (SELECT 1 FROM records WHERE project = ?1) OR EXISTS (SELECT 1 FROM turns WHERE project = ?1)", name)
}

// PointingAt returns the records that uid superseded, and those with a link that ends in its short form.
func (v View) PointingAt(uid crdt.UID) ([]Record, error) {
	return v.records("INDEXED BY records_pointing WHERE (r.superseded_by != '' OR r.links != '[]') AND (r.superseded_by = ? OR instr(r.links, ?)) ORDER BY r.at, r.uid", uid.String(), "#"+uid.Short()+`"`)
}

// SupersededBy returns the records that uid superseded.
func (v View) SupersededBy(uid crdt.UID) ([]Record, error) {
	return v.records("INDEXED BY records_pointing WHERE r.superseded_by != '' AND r.superseded_by = ? ORDER BY r.at, r.uid", uid.String())
}

// Referring returns the personal records that have any link, or that name one of these uids as their predecessor or successor.
func (v View) Referring(uids []string) ([]Record, error) {
	return v.records(`WHERE +r.space = ?1 AND r.id IN (
		SELECT id FROM records INDEXED BY records_pointing WHERE (superseded_by != '' OR links != '[]') AND (links != '[]' OR +superseded_by IN (SELECT value FROM json_each(?2)))
		UNION ALL SELECT o.id FROM json_each(?2) j CROSS JOIN records o INDEXED BY records_replacing ON o.supersedes = j.value AND o.supersedes != '')`, Personal, list(uids).text())
}

// The lanes besides the types. A record is in one lane: the first of these that applies, or else its type.
const (
	PinnedLane = "+pinned"
	ResumeLane = "+resume" // tagged resume-pointer; a teammate's is in no lane
)

const laneSQL = `(CASE WHEN pinned THEN '+pinned' WHEN instr(tags, '"resume-pointer"') THEN '+resume' ELSE r.type END)`

// Lanes returns, for each lane, the ids of its newest limit active records in these projects,
// in an order that is the same on every machine. It costs the same in a store of any size.
func (v View) Lanes(projects, lanes []string, limit int) ([][]int64, error) {
	w := whereIn("project", projects)
	lapsed, args := lapsedSQL(Filter{Projects: projects})
	w.add("r.id NOT IN ("+lapsed+")", args...)
	w.add("status = 'active' AND " + laneSQL + " = lane.value")
	w.add("(lane.value != '" + ResumeLane + "' OR author = '')")
	texts, err := column[string](v, `SELECT (SELECT ifnull(group_concat(id), '') FROM
		(SELECT r.id FROM records r INDEXED BY records_lane`+w.String()+` ORDER BY at DESC, uid LIMIT CAST(? AS INTEGER))) FROM json_each(?) lane`,
		append(w.args, limit, list(lanes).text())...)
	return idLists(texts, 0), err
}

// Pointer returns the user's newest active resume pointer of a branch, if there is one. One that was
// written outside Git, or by an earlier release, is every branch's.
func (v View) Pointer(projects []string, branch string) ([]Record, error) {
	w := Filter{Projects: projects}.where()
	w.add(laneSQL+" IN ('"+PinnedLane+"', '"+ResumeLane+`') AND instr(tags, '"`+ResumeTag+`"') AND author = '' AND (branch = ? OR head = '')`, branch)
	return v.records("INDEXED BY records_lane"+w.String()+" ORDER BY at DESC, uid LIMIT 1", w.args...)
}

// CountActive is [Store.Count] for the active records of these projects, without visiting them.
func (v View) CountActive(projects []string) (int, error) {
	w := whereIn("project", projects)
	w.add("kind = ?", activeShelf)
	lapsed, args := lapsedSQL(Filter{Projects: projects})
	return scalar[int](v, "SELECT ifnull(sum(size), 0) - (SELECT count(*) FROM ("+lapsed+")) FROM search_shelves"+w.String(), append(args, w.args...)...)
}

// CountStale counts, without visiting them, the records of these projects that were retired or never approved. If all of them only wait, it is 0.
func (v View) CountStale(projects []string) (int, error) {
	w := whereIn("project", projects)
	w.add("kind = ? AND EXISTS (SELECT 1 FROM records r INDEXED BY records_browse WHERE r.project = search_shelves.project AND status > 'active' AND status != 'pending')", staleShelf)
	return scalar[int](v, "SELECT ifnull(sum(size), 0) FROM search_shelves"+w.String(), w.args...)
}

// A Headline is a record's id, the start of its summary, and the uids that it cites as one text.
type Headline struct {
	ID                int64
	Summary, Evidence string
}

// Headlines returns those of all the records of these projects that do not wait for approval, or false if there are more records than most.
func (v View) Headlines(projects []string, most int) (all []Headline, few bool, err error) {
	index, err := v.shelves(projects, activeShelf, staleShelf)
	if err != nil || index.size == 0 || index.size > most {
		return nil, index.size == 0, err
	}
	w := whereIn("project", projects)
	err = v.borrow(func(row []driver.Value) {
		all = append(all, Headline{row[0].(int64), string(blob(row[1])), string(blob(row[2]))})
	}, "id, CAST(substr(summary, 1, 400) AS BLOB), CAST(evidence AS BLOB)", "FROM records"+w.String()+" AND NOT (status = 'pending' AND waiting)", w.args...)
	return all, true, err
}
