package store

import "slices"

// A Facet is a set of records that a person can pick by looking. Its zero value is every record.
type Facet struct {
	Projects []string // nil for every project
	Authors  []string // nil for everyone; "" is the user
	Type     string
	Status   string
	Topic    string
}

const (
	expiredSQL   = "r.id IN (SELECT id" + fromExpired + ")"
	returningSQL = "r.id IN (SELECT id" + fromSuspended + ")"
	fromFacets   = " FROM records r INDEXED BY records_browse"
)

func (f Facet) where() *where {
	w := whereIn("r.project", f.Projects)
	w.in("r.author", f.Authors)
	if f.Type != "" {
		w.add("r.type = ?", f.Type)
	}
	if f.Topic != "" {
		w.add("r.id IN (SELECT id FROM records WHERE topic = ? AND topic != '')", f.Topic)
	}
	switch f.Status {
	case "":
	case Active:
		w.add("r.status = 'active' AND NOT " + expiredSQL + " AND NOT " + returningSQL)
	case Superseded:
		w.add("r.status IN ('superseded', 'active') AND (r.status = 'superseded' OR " + returningSQL + ")")
	case Expired:
		w.add("r.status = 'active' AND " + expiredSQL)
	default:
		w.add("r.status = ?", f.Status)
	}
	return w
}

// Page returns up to limit records of f, newest first. Unless afterID is 0, it
// starts after the record that had this At and ID.
func (v View) Page(f Facet, afterAt, afterID int64, limit int) ([]Record, error) {
	w := f.where()
	if afterID != 0 {
		w.add("(r.at, r.id) < (?, ?)", afterAt, afterID)
	}
	ids, err := column[int64](v, "SELECT r.id"+fromFacets+w.String()+" ORDER BY r.at DESC, r.id DESC LIMIT ?", append(w.args, limit)...)
	if err != nil {
		return nil, err
	}
	return v.Records(ids...)
}

// Members returns a test of whether the record with an id is in f.
func (v View) Members(f Facet) (func(id int64) bool, error) {
	w := f.where()
	ids, err := v.idList(fromFacets+w.String(), w.args...)
	slices.Sort(ids)
	return func(id int64) bool { _, ok := slices.BinarySearch(ids, id); return ok }, err
}

// A FacetCount counts the records of one project, status, type and author.
type FacetCount struct {
	Project string `json:"project"`
	Status  string `json:"status"`
	Type    string `json:"type"`
	Author  string `json:"author"`
	Count   int    `json:"count"`
}

// FacetCounts counts all records. Counts with equal keys are to be added up.
func (v View) FacetCounts() ([]FacetCount, error) {
	const lapsed, suspended = fromExpired + " GROUP BY project, type, author", fromSuspended + " GROUP BY project, type, author"
	return Collect(v, func(c *FacetCount) []any { return []any{&c.Project, &c.Status, &c.Type, &c.Author, &c.Count} },
		"SELECT project, status, type, author, count(*)"+fromFacets+" GROUP BY project, status, type, author"+
			" UNION ALL SELECT project, 'active', type, author, -count(*)"+lapsed+
			" UNION ALL SELECT project, 'expired', type, author, count(*)"+lapsed+
			" UNION ALL SELECT project, 'active', type, author, -count(*)"+suspended+
			" UNION ALL SELECT project, 'superseded', type, author, count(*)"+suspended)
}

// Conflicted returns the ID and UID of the records of these projects with an unresolved conflict, the latest changed first.
func (v View) Conflicted(projects []string) ([]Record, error) {
	w := whereIn("+project", projects)
	return Collect(v, func(r *Record) []any { return []any{&r.ID, fixed(r.UID[:])} },
		"SELECT id, uid FROM records INDEXED BY records_conflicted"+w.String()+" AND conflicted ORDER BY changed DESC, uid", w.args...)
}
