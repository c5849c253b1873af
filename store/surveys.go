package store

import (
	"engrim/store/glob"
)

// A Survey is this machine's last look at one checkout of a project. Package code makes it, and gives Stamp and Branches their meaning.
type Survey struct {
	ID       int64  // 0 if there has been none
	Checkout string // its key
	Seq      int64  // the latest op that it took into account
	At       int64  // Unix milliseconds
	Current  bool   // no op has come since
	Stamp    string
	Branches string
}

// Survey returns that of a checkout.
func (v View) Survey(checkout string) (Survey, error) {
	found, err := Collect(v, func(s *Survey) []any { return []any{&s.ID, &s.Seq, &s.At, &s.Stamp, &s.Branches, &s.Current} },
		"SELECT id, seq, at, stamp, branches, seq >= (SELECT ifnull(max(seq), 0) FROM ops) FROM surveys WHERE checkout = ?", checkout)
	s := append(found, Survey{})[0]
	s.Checkout = checkout
	return s, err
}

// Checkouts returns the keys of all that were surveyed.
func (v View) Checkouts() ([]string, error) { return column[string](v, "SELECT checkout FROM surveys") }

// SaveSurvey stores s, and returns its id.
func (tx *Tx) SaveSurvey(s Survey) (int64, error) {
	return scalar[int64](tx.View, `INSERT INTO surveys VALUES (NULL, ?1, ?2, ?3, ?4, ?5)
		ON CONFLICT (checkout) DO UPDATE SET seq = ?2, stamp = ?3, at = ?4, branches = ?5 RETURNING id`, s.Checkout, s.Seq, s.Stamp, s.At, s.Branches)
}

// DropSurvey deletes all that is known of a checkout.
func (tx *Tx) DropSurvey(checkout string) error {
	for _, table := range []string{"findings", "placings"} {
		tx.do("DELETE FROM "+table+" WHERE survey = (SELECT id FROM surveys WHERE checkout = ?)", checkout)
	}
	return tx.run("DELETE FROM surveys WHERE checkout = ?", checkout)
}

// A Placing ties a record to a file or a folder. One that follows from the record's own paths has the Glob.
type Placing struct {
	ID         int64
	Path, Glob string
	Rank       int
}

// SaveFinding notes what a survey has found of a record, unless that has changed since it was read.
func (tx *Tx) SaveFinding(survey int64, r Record, flagged bool, finding string, places []Placing) error {
	if same, err := scalar[bool](tx.View, "SELECT EXISTS (SELECT 1 FROM records WHERE id = ? AND changed = ?)", r.ID, r.Changed); !same {
		return err
	}
	tx.do("DELETE FROM placings INDEXED BY placings_record WHERE id = ? AND survey = ?", r.ID, survey)
	for _, p := range places {
		tx.do("INSERT OR IGNORE INTO placings VALUES (?, ?, ?, '', ?)", survey, p.Path, r.ID, p.Rank)
	}
	return tx.run("INSERT OR REPLACE INTO findings VALUES (?, ?, ?, ?)", r.ID, survey, flagged, finding)
}

func (tx *Tx) placeByPaths(r Record) {
	for _, pattern := range r.Paths {
		tx.do("INSERT OR IGNORE INTO placings VALUES (0, ?, ?, ?, 0)", glob.Key(pattern), r.ID, pattern)
	}
}

func (tx *Tx) dropFindings(id int64) {
	tx.do("DELETE FROM findings WHERE id = ?", id)
	tx.do("DELETE FROM placings WHERE id = ?", id)
}

// Findings returns a survey's for these records, or for all if ids is nil; if so asked, only the flagged ones.
func (v View) Findings(survey int64, ids []int64, flagged bool) (map[int64]string, error) {
	type row struct {
		id      int64
		finding string
	}
	query, args := "SELECT id, finding FROM findings WHERE survey = ? AND flagged >= ?", []any{survey, flagged}
	if ids != nil {
		query, args = query+" AND id IN (SELECT value FROM json_each(?))", append(args, idArray(ids))
	}
	rows, err := Collect(v, func(r *row) []any { return []any{&r.id, &r.finding} }, query, args...)
	findings := make(map[int64]string, len(rows))
	for _, r := range rows {
		findings[r.id] = r.finding
	}
	return findings, err
}

// DependsOnCheckout reports whether a survey has any finding, or these projects have a record that waits for its branch.
func (v View) DependsOnCheckout(survey int64, projects []string) (bool, error) {
	w := onBranches(projects)
	return scalar[bool](v, "SELECT EXISTS (SELECT 1 FROM records INDEXED BY records_branch"+w.String()+") OR EXISTS (SELECT 1 FROM findings WHERE survey = ?)", append(w.args, survey)...)
}

// Placings returns those of a survey, and of the records' own paths, that are filed under one of the
// paths, whatever the record's project and status.
func (v View) Placings(survey int64, paths []string) ([]Placing, error) {
	return Collect(v, func(p *Placing) []any { return []any{&p.ID, &p.Path, &p.Glob, &p.Rank} },
		"SELECT id, path, glob, rank FROM placings WHERE survey IN (0, ?) AND path IN (SELECT value FROM json_each(?))", survey, list(paths).text())
}

// Unsurveyed returns, latest first, the ids of up to limit active records of these projects that have had an op
// since a survey, and have no finding. A negative limit means all; with another, it may miss some that are far back.
func (v View) Unsurveyed(s Survey, projects []string, limit int) ([]int64, error) {
	w := whereIn("r.project", projects)
	w.add("r.status = 'active' AND NOT EXISTS (SELECT 1 FROM findings WHERE id = r.id AND survey = ?)", s.ID)
	args := append([]any{s.Seq, 8 * limit}, append(w.args, limit)...)
	return column[int64](v, `SELECT DISTINCT r.id FROM (SELECT uid, space FROM ops WHERE seq > ? ORDER BY seq DESC LIMIT CAST(? AS INTEGER)) o
		CROSS JOIN record_ids i ON i.uid = o.uid AND i.space = o.space CROSS JOIN records r NOT INDEXED ON r.id = i.id`+w.String()+" LIMIT CAST(? AS INTEGER)", args...)
}

func onBranches(projects []string) *where {
	w := whereIn("project", projects)
	w.add(`branch != '' AND NOT waiting AND (status = 'active' OR status = 'superseded' AND NOT instr(tags, '"` + ResumeTag + `"'))`)
	return w
}

// OnBranches returns the records of these projects that keep to a branch: the active ones, and the superseded but for resume pointers.
func (v View) OnBranches(projects []string) ([]Record, error) {
	w := onBranches(projects)
	return v.records("INDEXED BY records_branch"+w.String(), w.args...)
}

// Challenged returns the outlines of the records of these branches that have a topic or name a record that they
// replace, and of all the records that have such a topic or are so named.
func (v View) Challenged(projects, branches []string) (challengers, others []Record, err error) {
	w := whereIn("project", projects)
	w.in("branch", branches)
	w.add("branch != '' AND (topic != '' OR supersedes != '') AND " + approvedSQL)
	if challengers, err = v.outlines("INDEXED BY records_branch"+w.String(), w.args...); len(challengers) == 0 {
		return nil, nil, err
	}
	var topics, named list
	for _, r := range challengers {
		topics, named = append(topics, r.Topic), append(named, r.Supersedes)
	}
	others, err = v.outlines(`WHERE id IN (SELECT id FROM records WHERE topic IN (SELECT value FROM json_each(?)) AND topic != ''
		UNION SELECT i.id FROM json_each(?) j CROSS JOIN record_ids i ON i.uid = unhex(j.value))`, topics.text(), named.text())
	return challengers, others, err
}

// PlacesOf returns the paths under which any survey, or their own paths, have filed these records.
func (v View) PlacesOf(ids []int64) ([]string, error) {
	return column[string](v, "SELECT DISTINCT iif(glob = '', placings.path, glob) FROM json_each(?) CROSS JOIN placings INDEXED BY placings_record ON placings.id = value ORDER BY 1", idArray(ids))
}
