package store

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"engrim/crdt"
	"engrim/store/search"
)

// KindEdit is the kind of event that an agent's change to files is.
const KindEdit = "file.edit"

// A Passage is a commit's message, or the part of a conversation that is about one matter. It is derived
// from events, and goes in the transaction that changes or deletes any of them.
type Passage struct {
	ID      int64  `json:"-"`
	Project string `json:"-"`
	Session string `json:"-"`
	First   int64  `json:"-"` // the times of its events, in Unix microseconds
	Last    int64  `json:"-"`
	Weight  int    `json:"-"` // how plainly it settles something; 0 if it does not

	Receipt string   `json:"r"`           // the uid of one of its events
	Source  string   `json:"f"`           // the host, or "git"
	Branch  string   `json:"b,omitempty"` // of a commit that the trunk lacks
	Amends  bool     `json:"a,omitempty"` // it says that it changes something settled before
	Subject string   `json:"s,omitempty"` // its most telling words
	Names   []string `json:"n,omitempty"` // the files and symbols that it is about
	Events  []int64  `json:"e"`
	Lines   []Line   `json:"l,omitempty"` // what of it may be quoted, in the order in which it was said

	Text string `json:"-"` // when adding: all that it is to be found by
}

// A Line is a sentence or two of a passage.
type Line struct {
	Event int64  `json:"e"`
	By    string `json:"b"`
	Text  string `json:"t"`
	Rank  int    `json:"r"` // its place in the order in which lines get room
}

// Quoted returns all its lines.
func (p Passage) Quoted() string {
	var all []string
	for _, l := range p.Lines {
		all = append(all, l.Text)
	}
	return strings.Join(all, "\n")
}

// UID returns the receipt.
func (p Passage) UID() crdt.UID {
	uid, _ := crdt.ParseUID(p.Receipt) // it was written as one
	return uid
}

func (v View) passages(rest string, args ...any) ([]Passage, error) {
	type row struct {
		Passage
		body []byte
	}
	rows, err := Collect(v, func(r *row) []any { return []any{&r.ID, &r.Project, &r.Session, &r.First, &r.Last, &r.Weight, &r.body} },
		"SELECT p.id, project, session, first, last, weight, body FROM "+rest, args...)
	all := make([]Passage, len(rows))
	for i, r := range rows {
		all[i] = r.Passage
		_ = json.Unmarshal(r.body, &all[i]) // one that is unreadable has no lines
	}
	return all, err
}

// Passages returns the passages with these ids, in that order. Unknown ids are left out.
func (v View) Passages(ids ...int64) ([]Passage, error) {
	return v.passages("json_each(?) wanted CROSS JOIN passages p ON p.id = wanted.value ORDER BY wanted.key", idArray(ids))
}

// PassageOf returns the passage that an event is in, if there is one.
func (v View) PassageOf(event int64) ([]Passage, error) {
	return v.passages("passages p WHERE id = (SELECT passage FROM passage_events WHERE event = ?)", event)
}

// PassagesNaming returns the ids of the latest passages of these projects that have one of the names, and some weight at least.
func (v View) PassagesNaming(projects, names []string, weight, limit int) ([]int64, error) {
	w := whereIn("project", projects)
	return column[int64](v, "SELECT DISTINCT p.id FROM json_each(?) CROSS JOIN passage_names ON name = value CROSS JOIN passages p ON p.id = passage"+
		w.String()+" AND weight >= ? ORDER BY last DESC LIMIT CAST(? AS INTEGER)", slices.Concat([]any{list(names).text()}, w.args, []any{weight, limit})...)
}

// HasHistory reports whether any passage of these projects settles something.
func (v View) HasHistory(projects []string) (bool, error) {
	index, err := v.shelves(projects, settledShelf)
	return index.size > 0, err
}

// Covered says which passages a search covers.
type Covered []shelfKind

// Settling is those that settle something, and Talk the others.
var Settling, Talk, AllPassages = Covered{settledShelf}, Covered{talkShelf}, Covered{settledShelf, talkShelf}

// SearchPassages ranks some of those of these projects.
func (s *Store) SearchPassages(q search.Query, projects []string, kinds Covered) (hits []search.Hit, err error) {
	err = s.snapshot(func(v View) error {
		index, err := v.shelves(projects, kinds...)
		if err == nil {
			hits, err = search.RankPassages(index, q)
		}
		return err
	})
	return hits, err
}

// An Unread is a session whose passages are out of date from a time on.
type Unread struct {
	seq              int64
	Session, Project string
	since            int64
}

// Unread returns up to limit of them, those that changed last first.
func (v View) Unread(limit int) ([]Unread, error) {
	return Collect(v, func(u *Unread) []any { return []any{&u.seq, &u.Session, &u.Project, &u.since} },
		"SELECT seq, session, project, since FROM unread ORDER BY seq DESC LIMIT CAST(? AS INTEGER)", limit)
}

// CountUnread counts them.
func (v View) CountUnread() (int, error) { return scalar[int](v, "SELECT count(*) FROM unread") }

// A Stretch is the events of which a session's next passages are to be made.
type Stretch struct {
	Events []Event // oldest first, and of a long one only its start

	unread   Unread
	replaces []int64 // passages
	next     int64   // the time from which the session stays unread; 0 if it does not
}

// The events that passages are made of.
const passageKinds = "kind IN ('" + KindTurn + "', '" + KindEdit + "', '" + KindCommit + "')"

// Stretch returns about limit of the unread events, after those of the open passages that came last before them.
func (v View) Stretch(u Unread, open, limit int) (s Stretch, err error) {
	s.unread = u
	const ours = " WHERE session = ?1 AND project = ?2"
	s.replaces, err = column[int64](v, "SELECT id FROM passages"+ours+" AND last >= ?3"+
		" UNION ALL SELECT * FROM (SELECT id FROM passages"+ours+" AND last < ?3 ORDER BY last DESC LIMIT CAST(?4 AS INTEGER))", u.Session, u.Project, u.since, open)
	if err != nil {
		return s, err
	}
	until := int64(math.MaxInt64)
	const unread = " FROM turns INDEXED BY turns_session" + ours + " AND " + passageKinds + " AND at >= ?3"
	last, err := column[int64](v, "SELECT at"+unread+" ORDER BY at LIMIT 1 OFFSET CAST(?4 AS INTEGER)", u.Session, u.Project, u.since, limit)
	if err != nil {
		return s, err
	} else if len(last) > 0 {
		until, s.next = last[0], last[0]+1
	}
	s.Events, err = Collect(v, func(e *Event) []any {
		return []any{&e.ID, fixed(e.UID[:]), &e.Project, &e.Session, &e.Kind, &e.Source, &e.Role, &e.At, &e.Data, &e.Content}
	}, "SELECT id, uid, project, session, kind, source, role, at, data, CASE kind WHEN '"+KindEdit+"' THEN '' ELSE substr(content, 1, 32768) END"+
		" FROM turns NOT INDEXED"+ours+" AND at <= ?4 AND NOT outside AND id IN (SELECT event FROM json_each(?5) CROSS JOIN passage_events ON passage = value"+
		" UNION ALL SELECT id"+unread+" AND at <= ?4 AND NOT EXISTS (SELECT 1 FROM passage_events WHERE event = turns.id))"+
		" ORDER BY at, id", u.Session, u.Project, u.since, until, idArray(s.replaces))
	return s, err
}

// SetPassages stores what was made of a stretch, unless its session has changed meanwhile, and so stays unread.
func (tx *Tx) SetPassages(s Stretch, passages []Passage) error {
	ids := make([]int64, len(s.Events))
	for i, e := range s.Events {
		ids[i] = e.ID
	}
	if left, err := scalar[int](tx.View, "SELECT count(*) FROM json_each(?) CROSS JOIN turns ON turns.id = value", idArray(ids)); err != nil || left < len(ids) {
		return err
	}
	if changed, err := tx.Exec("DELETE FROM unread WHERE seq = ?", s.unread.seq); changed == 0 {
		return err
	} else if s.next != 0 {
		tx.noteUnread(s.unread.Project, s.unread.Session, s.next)
	}
	old, err := tx.Passages(s.replaces...)
	if err != nil {
		return err
	}
	for _, o := range old {
		if i := slices.IndexFunc(passages, func(p Passage) bool { return slices.Equal(p.Events, o.Events) && slices.Equal(p.Lines, o.Lines) }); i >= 0 {
			passages = slices.Delete(passages, i, i+1) // it keeps its vector
		} else if err := tx.dropPassage(o.ID); err != nil {
			return err
		}
	}
	for _, p := range passages {
		if err := tx.addPassage(p); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) addPassage(p Passage) (err error) {
	body, _ := json.Marshal(p) // plain data always marshals
	if p.ID, err = tx.insert("INSERT INTO passages (project, session, first, last, weight, body) VALUES (?, ?, ?, ?, ?, ?)",
		p.Project, p.Session, p.First, p.Last, p.Weight, string(body)); err != nil {
		return err
	}
	tx.do("REPLACE INTO passage_events SELECT value, ? FROM json_each(?)", p.ID, idArray(p.Events))
	if len(p.Lines) == 0 {
		return nil
	}
	kind := talkShelf
	if p.Weight > 0 {
		kind = settledShelf
		tx.do("REPLACE INTO passage_names SELECT value, ? FROM json_each(?)", p.ID, list(p.Names).text())
	}
	return tx.addDoc(shelfName{p.Project, kind}, p.ID, search.Text{Body: p.Text})
}

func (tx *Tx) dropPassage(id int64) error {
	tx.do("DELETE FROM passages WHERE id = ?", id)
	tx.do("DELETE FROM passage_events WHERE passage = ?", id)
	tx.do("DELETE FROM passage_names WHERE passage = ?", id)
	return tx.removeDoc(passageKeys + id)
}

type sessionName struct{ project, session string }

func (tx *Tx) noteUnread(project, session string, since int64) {
	if earlier, noted := tx.index.sessions[sessionName{project, session}]; !noted || since < earlier {
		tx.index.sessions[sessionName{project, session}] = since
	}
}

// outdatePassage follows a change to an event.
func (tx *Tx) outdatePassage(event int64) error {
	found, err := tx.PassageOf(event)
	if len(found) == 0 {
		return err
	}
	tx.noteUnread(found[0].Project, found[0].Session, found[0].First)
	return tx.dropPassage(found[0].ID)
}

func (tx *Tx) flushUnread() {
	for _, name := range slices.SortedFunc(maps.Keys(tx.index.sessions), func(a, b sessionName) int { return cmp.Compare(tx.index.sessions[a], tx.index.sessions[b]) }) {
		tx.do(`REPLACE INTO unread (session, project, since)
			VALUES (?1, ?2, min(?3, ifnull((SELECT since FROM unread WHERE session = ?1 AND project = ?2), ?3)))`, name.session, name.project, tx.index.sessions[name])
		tx.index.backlog = true
	}
}
