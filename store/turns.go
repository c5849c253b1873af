package store

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"strings"

	"engrim/crdt"
)

// KindTurn is the kind of event that a message of a conversation is.
const KindTurn = "turn"

// KindCommit is the kind of event that a commit's message is. Its Session is the commit's id, and its Data a [Commit].
const KindCommit = "commit"

// Commit is the data of a [KindCommit].
type Commit struct {
	Files  []string `json:"files"`            // from the project's root, as they are called now
	More   int      `json:"more,omitempty"`   // how many others it changed
	Branch string   `json:"branch,omitempty"` // that it is on, until the trunk has it
}

// An Event is one thing that happened in a session: a message, a tool's call or its result.
type Event struct {
	ID      int64    // grows with every event stored here
	UID     crdt.UID // what records cite; the same on every device
	Project string
	Session string
	Key     string // its source's id for it; an event without one is never taken for a repeat
	Kind    string // [KindTurn] if empty when adding
	Source  string // the host or program that reported it
	Role    string
	Outside bool // the text is neither the user's nor the agent's
	Content string
	Data    string // JSON, or empty
	TS      string
	At      int64 // TS in Unix microseconds
	Early   bool  // when adding: a transcript may bring this turn again, under another key
}

// AddTurn appends a turn and reports whether it was new. names lists every name
// of its project. A key that comes again in its session replaces the content;
// in another session it is a repeat only if the content is too, as when a host
// copies a conversation in order to resume it.
func (tx *Tx) AddTurn(t Event, names []string) (bool, error) {
	if t.Early {
		if final, err := tx.hasFinal(t); final || err != nil {
			return false, err
		}
		t.Key = earlyPrefix(t) + t.Key
	}
	if t.Key != "" {
		w := new(where)
		w.add("key = ? AND +kind = ? AND (+session = ? OR content = ?)", t.Key, KindTurn, t.Session, t.Content)
		w.in("+project", names)
		same, err := tx.turns(w.String()+" ORDER BY content = ? DESC LIMIT 1", append(w.args, t.Content)...)
		if err != nil {
			return false, err
		}
		if len(same) > 0 {
			if same[0].Content == t.Content {
				return false, nil
			}
			same[0].Content = t.Content
			if err := tx.rewriteEvent(same[0]); err != nil {
				return false, err
			}
			return false, tx.shareIfAsked(same[0])
		}
		if replaced, err := tx.replaceEarly(t); replaced || err != nil {
			return false, err
		}
	}
	t.UID = crdt.NewUID()
	if t.Key != "" {
		t.UID = crdt.DeriveUID(KindTurn, t.Project, t.Session, t.Key)
	}
	return tx.addEvent(t)
}

// HasTurnLike reports whether one of these projects has a turn with the role and content of t, in the same second.
func (v View) HasTurnLike(t Event, names []string) (bool, error) {
	w := whereIn("project", names)
	w.add("kind = ? AND at >= ? AND at < ? AND role = ? AND content = ?", KindTurn, t.At, t.At+1e6, t.Role, t.Content)
	return scalar[bool](v, "SELECT 1 FROM turns"+w.String()+" LIMIT 1", w.args...)
}

// AddEvent appends an event unless its source has given that key before, under
// any of its project's names. It returns the uid of the one that is stored.
func (tx *Tx) AddEvent(e Event, names []string) (uid crdt.UID, added bool, err error) {
	e.UID = crdt.NewUID()
	if e.Key != "" {
		w := new(where)
		w.add("key = ? AND source = ?", e.Key, e.Source)
		w.in("+project", names)
		same, err := tx.uids("SELECT uid FROM turns"+w.String(), w.args...)
		if err != nil {
			return uid, false, err
		}
		if len(same) > 0 {
			return same[0], false, nil
		}
		e.UID = crdt.DeriveUID(kindEvent, e.Project, e.Source, e.Key)
	}
	added, err = tx.addEvent(e)
	return e.UID, added, err
}

// addEvent stores an event that was captured here.
func (tx *Tx) addEvent(e Event) (bool, error) {
	e.Kind = cmp.Or(e.Kind, KindTurn)
	if added, err := tx.insertEvent(e); !added || err != nil {
		return false, err
	}
	return true, tx.shareIfAsked(e)
}

// insertEvent reports false if the uid is taken, as by an early turn that has its final key by now.
func (tx *Tx) insertEvent(e Event) (added bool, err error) {
	e.ID, err = tx.insert(`INSERT INTO turns (uid, project, session, key, kind, source, role, outside, at, ts, data, content)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
		e.UID[:], e.Project, e.Session, e.Key, e.Kind, e.Source, e.Role, e.Outside, e.At, e.TS, e.Data, e.Content)
	if e.ID == 0 {
		return false, err
	}
	return true, tx.indexTurn(e)
}

// rewriteEvent gives the stored event e.ID the content, the data and the outside mark of e.
func (tx *Tx) rewriteEvent(e Event) error {
	if err := tx.unindexTurn(e.ID); err != nil {
		return err
	}
	tx.do("UPDATE turns SET content = ?, data = ?, outside = ? WHERE id = ?", e.Content, e.Data, e.Outside, e.ID)
	return tx.indexTurn(e)
}

// A TurnFilter selects events. Its zero value selects all turns.
type TurnFilter struct {
	Projects  []string // nil for every project
	Session   string
	Kinds     []string // nil for turns alone
	AnyKind   bool     // overrides Kinds
	NoCommits bool     // only what happened in conversations
	Source    string
	AnyOf     []string // substrings, of which the content holds at least one
	AllOf     []string // substrings, all of which the content holds
	Before    int64    // Unix microseconds; 0 for no bound
	Echoing   crdt.UID // a forgotten record, of which they have an [Echo]

	ReceivedAfter *int64 // a Seq, above which another device has sent an op of theirs
}

func (f TurnFilter) where() *where {
	w := whereIn("project", f.Projects)
	if f.Session != "" {
		w.add("session = ?", f.Session)
	}
	if !f.AnyKind && f.Kinds == nil {
		w.add("kind = ?", KindTurn)
	} else if !f.AnyKind {
		w.in("kind", f.Kinds)
	}
	if f.NoCommits {
		w.add("kind != ?", KindCommit)
	}
	if f.Source != "" {
		w.add("source = ?", f.Source)
	}
	if f.Before != 0 {
		w.add("at < ?", f.Before)
	}
	if f.Echoing != (crdt.UID{}) {
		w.add("id IN (SELECT event FROM echoes WHERE uid = ?)", f.Echoing[:])
	}
	if f.ReceivedAfter != nil {
		w.add("id IN (SELECT t.id FROM ops CROSS JOIN turns t USING (uid) WHERE space = ? AND seq > ? AND device != '')", Personal, *f.ReceivedAfter)
	}
	const holds = `content LIKE ? ESCAPE '\'`
	if len(f.AnyOf) > 0 {
		w.add("("+holds+strings.Repeat(" OR "+holds, len(f.AnyOf)-1)+")", patterns(f.AnyOf)...)
	}
	for _, p := range patterns(f.AllOf) {
		w.add(holds, p)
	}
	return w
}

func patterns(substrings []string) []any {
	var all []any
	for _, s := range substrings {
		all = append(all, "%"+strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(s)+"%")
	}
	return all
}

func (v View) turns(rest string, args ...any) ([]Event, error) {
	all, err := Collect(v, func(t *Event) []any {
		return []any{&t.ID, fixed(t.UID[:]), &t.Project, &t.Session, &t.Key, &t.Kind, &t.Source, &t.Role, &t.Outside, &t.At, &t.TS, &t.Data, &t.Content}
	}, "SELECT id, uid, project, session, key, kind, source, role, outside, at, ts, data, content FROM turns"+rest, args...)
	for i := 0; v.mask != nil && i < len(all); i++ {
		all[i].Content = v.mask(all[i].Content)
	}
	return all, err
}

// Turns returns the newest limit turns that pass f, newest first. A negative limit means all.
func (v View) Turns(f TurnFilter, limit int) ([]Event, error) {
	w := f.where()
	return v.turns(" WHERE id IN (SELECT id FROM turns"+w.String()+" ORDER BY at DESC, id DESC LIMIT ?) ORDER BY at DESC, id DESC", append(w.args, limit)...)
}

// EventsAfter returns up to limit events that pass f and whose ID is above id, in the order of their arrival.
func (v View) EventsAfter(id int64, f TurnFilter, limit int) ([]Event, error) {
	w := f.where()
	w.add("id > ?", id)
	return v.turns(" NOT INDEXED"+w.String()+" ORDER BY id LIMIT ?", append(w.args, limit)...)
}

// Events returns the events with these ids, in that order. Unknown ids are left out.
func (v View) Events(ids ...int64) ([]Event, error) {
	return v.turns(" JOIN (SELECT key AS place, value AS wanted FROM json_each(?)) ON id = wanted ORDER BY place", idArray(ids))
}

// EachContent calls visit with what every event says, as it is stored. The text is valid only during the call, which must not use the store.
func (v View) EachContent(visit func(id int64, content string)) error {
	return v.borrow(func(row []driver.Value) {
		content, _ := row[1].(string)
		visit(row[0].(int64), content)
	}, "id, content", "FROM turns")
}

// LastEventID returns the highest ID that an event has had.
func (v View) LastEventID() (int64, error) {
	return scalar[int64](v, "SELECT seq FROM sqlite_sequence WHERE name = 'turns'")
}

// EventsByUID returns the first few events whose uid starts with these hex digits.
func (v View) EventsByUID(prefix string) ([]Event, error) {
	return v.turns(" WHERE uid BETWEEN ? AND ? LIMIT 2", uidRange(prefix)...)
}

// EventProjects returns the project names under which events are filed.
func (v View) EventProjects() ([]string, error) {
	return column[string](v, "SELECT DISTINCT project FROM turns")
}

// CountTurns counts the turns that pass f.
func (v View) CountTurns(f TurnFilter) (int, error) {
	w := f.where()
	return scalar[int](v, "SELECT count(*) FROM turns"+w.String(), w.args...)
}

// TurnIDs returns the ids of the events that pass f, in the order of their arrival.
func (v View) TurnIDs(f TurnFilter) ([]int64, error) {
	w := f.where()
	return column[int64](v, "SELECT id FROM turns"+w.String()+" ORDER BY +id", w.args...)
}

// DeleteEvents deletes the events with these ids and returns how many there were.
// Those that were shared get a tombstone, which deletes them on the other devices too.
// Follow the transaction with [Store.Scrub].
func (tx *Tx) DeleteEvents(ids []int64) (int, error) {
	uids, err := tx.uids("SELECT uid FROM json_each(?) CROSS JOIN turns ON turns.id = value", idArray(ids))
	if len(uids) == 0 || err != nil {
		return 0, err
	}
	for _, uid := range uids {
		if err := tx.DropEvent(Event{UID: uid}); err != nil {
			return 0, err
		}
	}
	return len(uids), tx.Erased()
}

func (tx *Tx) deleteEvent(uid crdt.UID) error {
	id, err := scalar[int64](tx.View, "DELETE FROM turns WHERE uid = ? RETURNING id", uid[:])
	if id == 0 || err != nil {
		return err
	}
	return tx.unindexTurn(id)
}

// OldestEvent returns the At of the oldest event that is no commit, if there is any.
func (v View) OldestEvent() (at int64, found bool, err error) {
	oldest, err := scalar[sql.NullInt64](v, "SELECT min(at) FROM turns WHERE kind != ?", KindCommit)
	return oldest.Int64, oldest.Valid, err
}

// An early turn is one that a hook took from its payload, where it lacks the
// key that the host's transcript will give it. Its key starts with a digest of
// what it says, so that the transcript's copy finds it through the index.
func earlyPrefix(t Event) string {
	sum := sha256.Sum256([]byte(t.Session + "\x00" + t.Role + "\x00" + t.Content))
	return fmt.Sprintf("early:%x:", sum[:12])
}

// AsGiven returns a stored event with the key and the mark that an early turn had when it was added.
func (e Event) AsGiven() Event {
	if parts := strings.SplitN(e.Key, ":", 3); len(parts) == 3 && parts[0] == "early" {
		e.Key, e.Early = parts[2], true
	}
	return e
}

// hasFinal reports whether the session's transcript has supplied these words.
// Should they have been said again, it will supply them again.
func (tx *Tx) hasFinal(t Event) (bool, error) {
	return scalar[bool](tx.View,
		"SELECT EXISTS (SELECT 1 FROM turns WHERE session = ? AND kind = 'turn' AND role = ? AND content = ? AND key NOT LIKE 'early:%')",
		t.Session, t.Role, t.Content)
}

// replaceEarly gives the first early copy of t, if there is one, t's key and time.
func (tx *Tx) replaceEarly(t Event) (bool, error) {
	if t.Early {
		return false, nil
	}
	prefix := earlyPrefix(t)
	ids, err := column[int64](tx.View, "SELECT id FROM turns WHERE key >= ? AND key < ? ORDER BY +id LIMIT 1", prefix, strings.TrimSuffix(prefix, ":")+";")
	if err != nil || len(ids) == 0 {
		return false, err
	}
	return true, tx.run("UPDATE turns SET key = ?, at = ?, ts = ? WHERE id = ?", t.Key, t.At, t.TS, ids[0])
}
