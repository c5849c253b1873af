package store

import (
	"database/sql"
	"errors"
	"fmt"
	"time"

	"engrim/crdt"
)

// MaskReads has the text of every record and turn that the store returns pass through mask. A
// transaction still sees what is stored, and so do ops. Call it before the store is shared.
func (s *Store) MaskReads(mask func(string) string) { s.mask = mask }

// Replace forgets a personal record and writes fields under a new uid that keeps
// its integer id. That is the only way to take words out of a record's history.
func (tx *Tx) Replace(old, uid crdt.UID, fields map[string]string, now time.Time) error {
	if has, err := tx.has("python_rows"); err != nil {
		return err
	} else if has {
		moved, err := tx.Exec("UPDATE python_rows SET uid = ? WHERE uid = ?", uid[:], old[:])
		if moved > 0 {
			err = tx.NeedVacuum()
		}
		if err != nil {
			return err
		}
	}
	if err := tx.Discard(old); err != nil { // the record lives on
		return err
	}
	tx.do("UPDATE OR IGNORE record_ids SET uid = ? WHERE uid = ? AND space = ?", uid[:], old[:], Personal)
	return tx.Change(Personal, uid, fields, now)
}

// A Mask returns a column's text without its secrets, and how many there were.
type Mask func(column, text string) (string, int)

// A Leak is one cell of a Python table that holds secrets.
type Leak struct {
	table, column, masked string
	row                   int64
}

// PythonLeaks reads every text of the Python tables, but for the log rows up to
// logAfter. It also returns the last log row that it read.
func (v View) PythonLeaks(mask Mask, logAfter int64) (leaks []Leak, lastLog int64, err error) {
	lastLog = logAfter
	for table, columns := range map[string][]string{"memories": {"summary", "detail", "tags", "links", "source"}, "log": {"content", "raw"}} {
		for _, name := range columns {
			if found, err := v.columnOr(table, name); err != nil {
				return nil, 0, err
			} else if found != name {
				continue
			}
			err := v.Each(func(rows *sql.Rows) error {
				leak, count := Leak{table: table, column: name}, 0
				err := rows.Scan(&leak.row, &leak.masked)
				if leak.masked, count = mask(name, leak.masked); count > 0 {
					leaks = append(leaks, leak)
				}
				if table == "log" {
					lastLog = max(lastLog, leak.row)
				}
				return err
			}, fmt.Sprintf("SELECT id, %[1]s FROM %[2]s WHERE %[1]s != '' AND (? != 'log' OR id > ?)", name, table), table, logAfter)
			if err != nil {
				return nil, 0, err
			}
		}
	}
	return leaks, lastLog, nil
}

// Plug overwrites leaks with their masked text. Follow the transaction with [Store.Vacuum].
func (tx *Tx) Plug(leaks []Leak) error {
	state, err := tx.Python()
	for _, leak := range leaks {
		tx.do(fmt.Sprintf("UPDATE %s SET %s = ? WHERE id = ?", leak.table, leak.column), leak.masked, leak.row)
		if state.Watched && leak.table == "memories" { // it is not Python that rewrote the row
			tx.do("DELETE FROM python_queue WHERE kind = 'text' AND row = ?", leak.row)
		}
	}
	return errors.Join(err, tx.rebuildPythonIndex())
}
