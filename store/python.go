package store

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"engrim/crdt"
)

// The Python engrim's tables stay in the file, and it may go on writing to them.
// Triggers, which its own SQLite runs, queue each row that it adds or changes.
const pythonWatch = `
CREATE TABLE IF NOT EXISTS python_queue (kind TEXT NOT NULL, row INTEGER NOT NULL, PRIMARY KEY (kind, row)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS python_rows (row INTEGER PRIMARY KEY, uid BLOB NOT NULL);
CREATE TRIGGER python_added AFTER INSERT ON memories BEGIN
    INSERT OR IGNORE INTO python_queue VALUES ('record', new.id);
END;
CREATE TRIGGER python_rewritten AFTER UPDATE ON memories
WHEN new.summary IS NOT old.summary OR new.detail IS NOT old.detail OR new.type IS NOT old.type BEGIN
    INSERT OR IGNORE INTO python_queue VALUES ('text', new.id);
END;
CREATE TRIGGER python_restated AFTER UPDATE ON memories WHEN new.status IS NOT old.status BEGIN
    INSERT OR IGNORE INTO python_queue VALUES ('status', new.id);
END;
INSERT OR IGNORE INTO python_queue SELECT 'record', id FROM memories;`

const pythonWatchLog = `
CREATE TRIGGER IF NOT EXISTS python_logged AFTER INSERT ON log BEGIN
    INSERT OR IGNORE INTO python_queue VALUES ('turn', new.id);
END;
INSERT OR IGNORE INTO python_queue SELECT 'turn', id FROM log;`

// PythonState says what the Python engrim has in this file.
type PythonState struct {
	Present, Watched bool
	Records, Turns   bool // whether some are queued
}

func (v View) has(name string) (bool, error) {
	return scalar[bool](v, "SELECT 1 FROM sqlite_schema WHERE name = ?", name)
}

// runIfHas runs a statement if the file has the table or trigger called name.
func (tx *Tx) runIfHas(name, query string, args ...any) error {
	if has, err := tx.has(name); err != nil || !has {
		return err
	}
	return tx.run(query, args...)
}

// Python looks for the Python engrim's tables and for rows to take from them.
func (v View) Python() (s PythonState, err error) {
	names, err := column[string](v, "SELECT name FROM sqlite_schema WHERE name IN ('memories', 'python_added')")
	s.Present, s.Watched = slices.Contains(names, "memories"), len(names) == 2
	if err != nil || !s.Watched {
		return s, err
	}
	err = v.Each(func(rows *sql.Rows) error { return rows.Scan(&s.Records, &s.Turns) },
		"SELECT EXISTS (SELECT 1 FROM python_queue WHERE kind < 'turn'), EXISTS (SELECT 1 FROM python_queue WHERE kind = 'turn')")
	return s, err
}

// WatchPython queues every row of the Python tables, and from now on each new or changed one.
func (tx *Tx) WatchPython() error {
	tx.do(pythonWatch)
	return tx.runIfHas("log", pythonWatchLog)
}

// A PythonRecord is a row of the Python engrim's memories.
type PythonRecord struct {
	ID                                 int64
	TS, Project, Type, Summary, Status string
	Detail                             sql.NullString
	Tags, Links                        string // as stored: JSON, as a rule
	Source, Agent                      string
	Repeat                             int // 1 for the first row with this project, time, type and text

	// For a row that was taken before, its record and what Python has changed since.
	UID                 []byte
	Rewritten, Restated bool
}

// columnOr returns a column of a Python table, or NULL where an old version lacks it.
func (v View) columnOr(table, name string) (string, error) {
	has, err := scalar[bool](v, "SELECT 1 FROM pragma_table_info(?) WHERE name = ?", table, name)
	if !has {
		name = "NULL"
	}
	return name, err
}

// PythonRecords returns the queued rows, or all if the file has not been taken over.
func (v View) PythonRecords() ([]PythonRecord, error) {
	state, err := v.Python()
	if err != nil || !state.Present {
		return nil, err
	}
	agent, err := v.columnOr("memories", "origin_agent")
	if err != nil {
		return nil, err
	}
	queue, filter := "NULL, 0, 0", ""
	if state.Watched {
		queue = `(SELECT uid FROM python_rows WHERE row = m.id), m.id IN (SELECT row FROM python_queue WHERE kind = 'text'),
			m.id IN (SELECT row FROM python_queue WHERE kind = 'status')`
		filter = "WHERE m.id IN (SELECT row FROM python_queue WHERE kind < 'turn')"
	}
	return Collect(v, func(r *PythonRecord) []any {
		return []any{&r.ID, &r.TS, &r.Project, &r.Type, &r.Summary, &r.Status, &r.Detail, &r.Tags, &r.Links, &r.Source, &r.Agent, &r.Repeat,
			&r.UID, &r.Rewritten, &r.Restated}
	}, fmt.Sprintf(`SELECT id, ts, project, type, summary, status, detail, ifnull(tags, ''), ifnull(links, ''), ifnull(source, ''), ifnull(%s, ''), nth, %s
		FROM (SELECT *, row_number() OVER (PARTITION BY project, ts, type, summary, ifnull(detail, '') ORDER BY id) AS nth FROM memories) m
		%s ORDER BY id`, agent, queue, filter))
}

// ClaimPythonRow ties a queued row to its record, which takes the row's id unless
// that or the record is already numbered, and takes the row off the queue.
func (tx *Tx) ClaimPythonRow(row int64, uid crdt.UID) error {
	tx.do("INSERT OR IGNORE INTO record_ids (id, space, uid) VALUES (?, ?, ?)", row, Personal, uid[:])
	tx.do("INSERT OR REPLACE INTO python_rows (row, uid) VALUES (?, ?)", row, uid[:])
	return tx.run("DELETE FROM python_queue WHERE kind IN ('record', 'text', 'status') AND row = ?", row)
}

// PythonTurns returns up to limit rows of the Python log with ids below before,
// newest first: the queued ones, or any if the file has not been taken over.
func (v View) PythonTurns(before int64, limit int) ([]Event, error) {
	state, err := v.Python()
	if has, _ := v.has("log"); err != nil || !state.Present || !has {
		return nil, err
	}
	key, err := v.columnOr("log", "msg_uuid")
	if err != nil {
		return nil, err
	}
	from := "log WHERE id < ? ORDER BY id"
	if state.Watched {
		from = "python_queue JOIN log ON id = row WHERE kind = 'turn' AND row < ? ORDER BY row"
	}
	return Collect(v, func(t *Event) []any { return []any{&t.ID, &t.TS, &t.Project, &t.Session, &t.Role, &t.Content, &t.Key} },
		fmt.Sprintf("SELECT id, ts, project, ifnull(session, ''), role, ifnull(content, ''), ifnull(%s, '') FROM %s DESC LIMIT ?", key, from), before, limit)
}

// CountPythonTurns counts the rows that [Store.PythonTurns] has to give.
func (v View) CountPythonTurns() (int, error) {
	if has, err := v.has("python_logged"); err != nil {
		return 0, err
	} else if has {
		return scalar[int](v, "SELECT count(*) FROM python_queue WHERE kind = 'turn'")
	}
	if has, err := v.has("log"); err != nil || !has {
		return 0, err
	}
	return scalar[int](v, "SELECT count(*) FROM log")
}

// ClaimPythonTurns takes the log rows from this id up off the queue.
func (tx *Tx) ClaimPythonTurns(from int64) error {
	return tx.run("DELETE FROM python_queue WHERE kind = 'turn' AND row >= ?", from)
}

// erasePython deletes the Python row of a forgotten record.
func (tx *Tx) erasePython(uid crdt.UID) error {
	if state, err := tx.Python(); err != nil || !state.Watched {
		return err
	}
	const rows = " IN (SELECT row FROM python_rows WHERE uid = ?)"
	if held, err := scalar[bool](tx.View, "SELECT 1 FROM python_rows WHERE uid = ?", uid[:]); err != nil || !held {
		return err
	}
	tx.do("DELETE FROM memories WHERE id"+rows, uid[:])
	if err := tx.runIfHas("embedding", "DELETE FROM embedding WHERE memory_id"+rows, uid[:]); err != nil {
		return err
	}
	return errors.Join(tx.SetLocal(pythonWordsKey, "1"), tx.run("DELETE FROM python_rows WHERE uid = ?", uid[:]), tx.NeedVacuum())
}

// pythonWordsKey is a local value that is set while Python's index has the words of an erased row.
const pythonWordsKey = "index/python"

// sweepPython is for a scrub, so that forgetting many records rebuilds that index once.
func (s *Store) sweepPython() error {
	if due, err := s.Local(pythonWordsKey); due == "" {
		return s.explain(err)
	}
	return s.Write(func(tx *Tx) error { return errors.Join(tx.rebuildPythonIndex(), tx.SetLocal(pythonWordsKey, "")) })
}

// rebuildPythonIndex drops the deleted words that FTS5 keeps until it merges. Its
// secure-delete option would make the table unreadable to an older Python's SQLite.
func (tx *Tx) rebuildPythonIndex() error {
	return tx.runIfHas("memories_fts", "INSERT INTO memories_fts (memories_fts) VALUES ('rebuild')")
}

// ForgetPythonRow deletes the Python row of a record that was forgotten before the row was taken.
func (tx *Tx) ForgetPythonRow(uid crdt.UID) error {
	ops, err := tx.Ops(Personal, uid)
	if err != nil || !forgotten(ops) {
		return err
	}
	return tx.erasePython(uid)
}

// PythonTurnIDs returns the rows of the Python log that pass f's Projects and
// Before. They hold each turn again, with its tool output.
func (v View) PythonTurnIDs(f TurnFilter) ([]int64, error) {
	if has, err := v.has("python_logged"); !has {
		return nil, err
	}
	w := whereIn("project", f.Projects)
	if f.Before != 0 {
		w.add("unixepoch(ts) * 1000000 < ?", f.Before)
	}
	return column[int64](v, "SELECT id FROM log"+w.String(), w.args...)
}

// DeletePythonTurns deletes rows of the Python log. Follow the transaction with [Store.Scrub].
func (tx *Tx) DeletePythonTurns(ids []int64) error {
	tx.do("DELETE FROM log WHERE id IN (SELECT value FROM json_each(?))", idArray(ids))
	return tx.Erased()
}
