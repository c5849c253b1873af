package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/jsonl"
	"engrim/node/internal/prose"
	"engrim/node/record"
	"engrim/store"
)

// pythonBackupSuffix names the copy that is made before a Python store is taken over.
const pythonBackupSuffix = ".python-backup"

func (pt *Porter) pythonBackup() string { return pt.store.Path() + pythonBackupSuffix }

// TakeOver reads what the Python engrim has written to this file: every record,
// and enough of the latest turns for a review. [Porter.CatchUp] reads the older ones.
func (pt *Porter) TakeOver() error {
	state, err := pt.store.Python()
	if err != nil || !state.Present {
		return err
	}
	if !state.Watched || state.Records {
		wait := pt.cfg.Wait
		if state.Watched && pt.home.Hurried() {
			wait = 0
		}
		// Until the first pass is done, a new record could take a Python record's id.
		if err := pt.store.WriteWithin(wait, pt.takeRecords); !state.Watched && err != nil {
			return fmt.Errorf("cannot take over the Python engrim's store: %w", err)
		} else if err != nil && !errors.Is(err, store.ErrLocked) {
			return err
		}
	}
	if !state.Watched || state.Turns && !pt.home.Hurried() {
		if _, err := pt.journal.TakeTurns(prose.MaxTurns); !errors.Is(err, store.ErrLocked) {
			return err
		}
	}
	return nil
}

// CatchUp reads whatever the Python engrim has written to the store and is still unread.
func (pt *Porter) CatchUp() error {
	if err := pt.TakeOver(); err != nil {
		return err
	}
	return pt.journal.CatchUp()
}

func (pt *Porter) takeRecords(tx *store.Tx) error {
	state, err := tx.Python() // another process may have been first
	if err != nil {
		return err
	}
	if !state.Watched {
		if err := pt.watchPython(tx); err != nil {
			return err
		}
	}
	rows, err := tx.PythonRecords()
	if err != nil {
		return err
	}
	// Every id is claimed before any record is derived, or one that needs a new id could take a later row's.
	tags := map[string]bool{}
	for _, r := range rows {
		tags[r.Project] = true
		if err := tx.ClaimPythonRow(r.ID, pythonUID(r)); err != nil {
			return err
		}
	}
	for _, r := range rows {
		if err := pt.takeRecord(tx, r); err != nil {
			return fmt.Errorf("record #%d: %w", r.ID, err)
		}
	}
	if !state.Watched {
		if err := noteBackup(tx, pt.pythonBackup()); err != nil {
			return err
		}
	}
	return pt.projects.AdoptTags(tx, tags)
}

func (pt *Porter) watchPython(tx *store.Tx) error {
	// Copied under the write lock, through a reader, which sees none of this transaction.
	if _, err := os.Stat(pt.pythonBackup()); err == nil {
		if err := os.Rename(pt.pythonBackup(), pt.pythonBackup()+pt.home.Now().Format("-20060102-150405")); err != nil {
			return err
		}
	}
	if err := pt.store.CopyTo(pt.pythonBackup()); err != nil {
		return err
	}
	return tx.WatchPython()
}

func (pt *Porter) takeRecord(tx *store.Tx, r store.PythonRecord) error {
	if r.UID == nil {
		if added, _, err := applyPython(tx, r); err != nil || added {
			return err
		}
		return tx.ForgetPythonRow(pythonUID(r))
	}
	// Python changed a row after it was taken. Every open looks, so that is newer than any edit made here.
	set, row := map[string]string{}, pythonFields(r)
	if r.Rewritten {
		for _, field := range []string{store.FieldType, store.FieldSummary, store.FieldDetail, store.FieldTS} {
			set[field] = row[field]
		}
	}
	if r.Restated {
		set[store.FieldStatus] = r.Status
	}
	if err := tx.Change(store.Personal, pythonUID(r), set, pt.home.Now()); !errors.Is(err, store.ErrForgotten) {
		return err
	}
	return nil
}

// pythonUID is the same for the same row in every copy of a Python store.
func pythonUID(r store.PythonRecord) crdt.UID {
	if len(r.UID) == len(crdt.UID{}) {
		return crdt.UID(r.UID)
	}
	return crdt.DeriveUID("python", r.Project, r.TS, r.Type, r.Summary, r.Detail.String, strconv.Itoa(r.Repeat))
}

// pythonFields keeps a row's text as it is, unchecked and unmasked. Only what is
// over the size limit is cut; the Python table keeps the whole of it.
func pythonFields(r store.PythonRecord) map[string]string {
	cut := func(text string, limit int) string {
		return strings.ToValidUTF8(text[:min(len(text), limit)], "\uFFFD")
	}
	set := map[string]string{
		store.FieldProject: cmp.Or(r.Project, store.Global), store.FieldType: cmp.Or(r.Type, "fact"), store.FieldSummary: cut(r.Summary, record.MaxSize/2),
		store.FieldTS: r.TS, store.FieldTick: strconv.FormatInt(r.ID, 10),
	}
	if r.Detail.Valid {
		set[store.FieldDetail] = cut(r.Detail.String, record.MaxSize-len(set[store.FieldSummary]))
	}
	for field, value := range map[string]string{store.FieldSource: r.Source, store.FieldAgent: r.Agent} {
		if value != "" {
			set[field] = cut(value, 4096)
		}
	}
	crdt.SetElements(set, store.SetTags, nil, jsonl.ParseList(cut(r.Tags, 8192)))
	crdt.SetElements(set, store.SetLinks, nil, jsonl.ParseList(cut(r.Links, 8192)))
	return set
}

// applyPython writes a row as ops that follow from the row alone, with the lowest
// stamps: copies of a store then end as one record, and no edit loses to them.
// The status is an op of its own, since copies may differ in nothing else.
func applyPython(tx *store.Tx, r store.PythonRecord) (added, restated bool, err error) {
	uid := pythonUID(r)
	known, err := tx.Known(uid)
	if err != nil {
		return false, false, err
	}
	at, _ := time.Parse(time.RFC3339, r.TS)
	body := crdt.Op{UID: uid, Time: at.UnixMilli(), Set: pythonFields(r)}.Encode()
	if !known {
		if added, err = tx.Apply(store.Personal, body, store.Origin{}); err != nil {
			return false, false, err
		}
	}
	if r.Status == store.Active {
		return added, false, nil
	}
	first, err := crdt.Decode(body)
	if err != nil {
		return false, false, err
	}
	status := crdt.Op{UID: uid, Time: first.Time, Stamp: 1, Parents: []crdt.OpID{first.ID}, Set: map[string]string{store.FieldStatus: r.Status}}
	restated, err = tx.Apply(store.Personal, status.Encode(), store.Origin{})
	return added, restated, err
}
