package store

import (
	"strings"
)

// A Turn is one message of a conversation with an agent.
type Turn struct {
	ID      int64
	Project string
	Session string
	Key     string // the host's id for it; a turn without one is never taken for a repeat
	Role    string
	Content string
	TS      string
	At      int64 // TS in Unix microseconds
	Early   bool  // when adding: a transcript may bring this turn again, under another key
}

// AddTurn appends a turn and reports whether it was new. names lists every name
// of its project. A key that comes again in its session replaces the content;
// in another session it is a repeat only if the content is too, as when a host
// copies a conversation in order to resume it.
func (tx *Tx) AddTurn(t Turn, names []string) (bool, error) {
	if t.Early {
		if final, err := tx.hasFinal(t); final || err != nil {
			return false, err
		}
		t.Key = earlyPrefix(t) + t.Key
	}
	if t.Key != "" {
		w := new(where)
		w.add("key = ? AND (+session = ? OR content = ?)", t.Key, t.Session, t.Content)
		w.in("+project", names)
		same, err := tx.turns(w.String()+" ORDER BY content = ? DESC LIMIT 1", append(w.args, t.Content)...)
		if err != nil {
			return false, err
		}
		if len(same) > 0 {
			return false, tx.rewriteTurn(same[0], t.Content)
		}
		if replaced, err := tx.replaceEarly(t); replaced || err != nil {
			return false, err
		}
	}
	var err error
	if t.ID, err = tx.insert("INSERT INTO turns (project, session, key, role, at, ts, content) VALUES (?, ?, ?, ?, ?, ?, ?)",
		t.Project, t.Session, t.Key, t.Role, t.At, t.TS, t.Content); err != nil {
		return false, err
	}
	return true, tx.indexTurn(t)
}

func (tx *Tx) rewriteTurn(t Turn, content string) error {
	if t.Content == content {
		return nil
	}
	if err := tx.unindexTurn(t.ID); err != nil {
		return err
	}
	t.Content = content
	if err := tx.run("UPDATE turns SET content = ? WHERE id = ?", t.Content, t.ID); err != nil {
		return err
	}
	return tx.indexTurn(t)
}

// A TurnFilter selects turns. Its zero value selects all.
type TurnFilter struct {
	Projects []string // nil for every project
	Session  string
	AnyOf    []string // substrings, of which the content holds at least one
	AllOf    []string // substrings, all of which the content holds
	Before   int64    // Unix microseconds; 0 for no bound
}

func (f TurnFilter) where() *where {
	w := new(where)
	w.in("project", f.Projects)
	if f.Session != "" {
		w.add("session = ?", f.Session)
	}
	if f.Before != 0 {
		w.add("at < ?", f.Before)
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

func (v view) turns(rest string, args ...any) ([]Turn, error) {
	return collect(v, func(t *Turn) []any {
		return []any{&t.ID, &t.Project, &t.Session, &t.Key, &t.Role, &t.At, &t.TS, &t.Content}
	}, "SELECT id, project, session, key, role, at, ts, content FROM turns"+rest, args...)
}

// Turns returns the newest limit turns that pass f, newest first. A negative limit means all.
func (v view) Turns(f TurnFilter, limit int) ([]Turn, error) {
	w := f.where()
	return v.turns(" WHERE id IN (SELECT id FROM turns"+w.String()+" ORDER BY at DESC, id DESC LIMIT ?) ORDER BY at DESC, id DESC", append(w.args, limit)...)
}

// CountTurns counts the turns that pass f.
func (v view) CountTurns(f TurnFilter) (int, error) {
	w := f.where()
	return scalar[int](v, "SELECT count(*) FROM turns"+w.String(), w.args...)
}

// DeleteTurns deletes the turns that pass f and returns how many there were.
func (tx *Tx) DeleteTurns(f TurnFilter) (int, error) {
	w := f.where()
	ids, err := column[int64](tx.view, "SELECT id FROM turns"+w.String(), w.args...)
	if err != nil {
		return 0, err
	}
	for _, id := range ids {
		if err := tx.unindexTurn(id); err != nil {
			return 0, err
		}
	}
	return tx.exec("DELETE FROM turns"+w.String(), w.args...)
}
