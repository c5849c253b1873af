package store

import (
	"cmp"
	"errors"

	"engrim/crdt"
)

// Bar notes the marks of events that must not be logged.
func (tx *Tx) Bar(marks []int64) error {
	return tx.run("INSERT OR IGNORE INTO barred SELECT value FROM json_each(?)", idArray(marks))
}

// Barred reports whether one of the marks was noted.
func (v View) Barred(marks []int64) (bool, error) {
	return scalar[bool](v, "SELECT 1 FROM json_each(?) CROSS JOIN barred ON mark = value LIMIT 1", idArray(marks))
}

// HasBars reports whether any mark was noted.
func (v View) HasBars() (bool, error) { return scalar[bool](v, "SELECT 1 FROM barred LIMIT 1") }

// EraseEvent deletes an event with its copies: on the other devices, and in the Python log.
// Follow the transaction with [Store.Scrub].
func (tx *Tx) EraseEvent(e Event) error {
	if err := cmp.Or(tx.deleteEvent(e.UID), tx.unshare(e.UID), tx.run("DELETE FROM echoes WHERE event = ?", e.ID), tx.Erased()); err != nil || e.Kind != KindTurn {
		return err
	}
	return tx.erasePythonTurns("ifnull(session, '') = ? AND ts = ? AND role = ?", e.Session, e.TS, e.Role)
}

// ErasePythonSession deletes a conversation from the Python log, which also has rows that made no turn.
func (tx *Tx) ErasePythonSession(projects []string, session string) error {
	w := whereIn("project", projects)
	w.add("session = ?", session)
	return tx.erasePythonTurns("id IN (SELECT id FROM log"+w.String()+")", w.args...)
}

func (tx *Tx) erasePythonTurns(condition string, args ...any) error {
	if has, err := tx.has("python_logged"); !has {
		return err
	}
	if count, err := tx.Exec("DELETE FROM log WHERE "+condition, args...); count == 0 {
		return err
	}
	return tx.NeedVacuum()
}

// CensorEvent gives the stored event e.ID the content and data of e, and erases what it said. One that
// is shared takes a new uid, as only a tombstone gets words out of ops. Follow the transaction with [Store.Scrub].
func (tx *Tx) CensorEvent(e Event) error {
	shared, err := tx.Ops(Personal, e.UID)
	if err = cmp.Or(err, tx.rewriteEvent(e), tx.Erased()); err != nil || len(shared) == 0 || forgotten(shared) {
		return err
	}
	old := e.UID
	e.UID = crdt.DeriveUID("censored", old.String())
	tx.do("UPDATE OR IGNORE turns SET uid = ? WHERE id = ?", e.UID[:], e.ID)
	return errors.Join(tx.unshare(old), tx.share(e))
}

// Discard forgets a personal record without a place in the bin. Follow the transaction with [Store.Scrub].
func (tx *Tx) Discard(uid crdt.UID) error {
	keep := tx.keep
	defer func() { tx.keep = keep }()
	tx.keep = nil
	return tx.Forget(Personal, uid)
}

// ReceivedAfter reports whether an op of the user's other devices has a Seq above seq.
func (v View) ReceivedAfter(seq int64) (bool, error) {
	return scalar[bool](v, "SELECT 1 FROM ops WHERE space = ? AND seq > ? AND device != '' LIMIT 1", Personal, seq)
}
