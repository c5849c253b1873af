package store

import (
	"encoding/json"
)

// withdrawnField is where an event's data says why it no longer counts.
const withdrawnField = "withdrawn"

// Withdrawn returns why the event was taken back, or "".
func (e Event) Withdrawn() (why string) {
	var data map[string]json.RawMessage
	if e.Outside && json.Unmarshal([]byte(e.Data), &data) == nil {
		_ = json.Unmarshal(data[withdrawnField], &why) // it may have no such field
	}
	return why
}

// SessionMarks returns the events that a source reported of a session, without their content, in the order of their arrival.
func (v View) SessionMarks(projects []string, source, session string) ([]Event, error) {
	w := whereIn("+project", projects)
	w.add("session = ? AND source = ?", session, source)
	return v.marks(w)
}

// MessageMarks is [View.SessionMarks] for the turn with a key, and the events whose keys add "#" and more to that.
func (v View) MessageMarks(projects []string, session, key string) ([]Event, error) {
	w := whereIn("+project", projects)
	w.add("+session = ? AND key >= ? AND key < ? AND (key = ? OR key >= ?)", session, key, key+"$", key, key+"#")
	return v.marks(w)
}

func (v View) marks(w *where) ([]Event, error) {
	return Collect(v, func(e *Event) []any {
		return []any{&e.ID, fixed(e.UID[:]), &e.Session, &e.Key, &e.Kind, &e.Role, &e.Outside, &e.At, &e.Data}
	}, "SELECT id, uid, session, key, kind, role, outside, at, data FROM turns"+w.String()+" ORDER BY +id", w.args...)
}

// WithdrawEvent marks an event as outside text, and says why in its data. Without a reason, it counts
// again: outside says whether it is such text anyway.
func (tx *Tx) WithdrawEvent(id int64, why string, outside bool) error {
	return tx.amend(id, func(e *Event) {
		data := map[string]any{}
		if json.Unmarshal([]byte(e.Data), &data) != nil || data == nil {
			data = map[string]any{}
		}
		if data[withdrawnField] = why; why == "" {
			delete(data, withdrawnField)
		}
		if e.Outside, e.Data = outside || why != "", ""; len(data) > 0 {
			text, _ := json.Marshal(data) // it came from JSON
			e.Data = string(text)
		}
	})
}

// RefileEvent gives an event another session and key.
func (tx *Tx) RefileEvent(id int64, session, key string) error {
	return tx.amend(id, func(e *Event) { e.Session, e.Key = session, key })
}

// amend changes what is said about an event, here and on the devices that have it.
func (tx *Tx) amend(id int64, change func(*Event)) error {
	found, err := tx.Events(id)
	if len(found) == 0 {
		return err
	}
	e := found[0]
	change(&e)
	if err := tx.relabel(found[0], e); err != nil {
		return err
	}
	if ops, err := tx.Ops(Personal, e.UID); len(ops) == 0 {
		return err
	}
	return tx.share(e)
}

// DropEvent deletes an event that should not have been logged, here and on the devices that have it.
func (tx *Tx) DropEvent(e Event) error {
	if err := tx.deleteEvent(e.UID); err != nil {
		return err
	}
	return tx.unshare(e.UID)
}

// relabel gives a stored event the session, the key, the data and the outside mark of another.
func (tx *Tx) relabel(held, as Event) error {
	if err := tx.unindexTurn(held.ID); err != nil {
		return err
	}
	held.Session, held.Key, held.Outside, held.Data = as.Session, as.Key, as.Outside, as.Data
	tx.do("UPDATE turns SET session = ?, key = ?, outside = ?, data = ? WHERE id = ?", held.Session, held.Key, held.Outside, held.Data, held.ID)
	return tx.indexTurn(held)
}
