package node

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/jsonl"
	"engrim/node/internal/project"
	"engrim/store"
)

// pythonBackupSuffix names the copy that is made before a Python store is taken over.
const pythonBackupSuffix = ".python-backup"

func (n *Node) pythonBackup() string { return n.store.Path() + pythonBackupSuffix }

// takeOver reads what the Python engrim has written to this file: every record,
// and enough of the latest turns for a review. [Node.CatchUp] reads the older ones.
func (n *Node) takeOver() error {
	state, err := n.store.Python()
	if err != nil || !state.Present {
		return err
	}
	if !state.Watched || state.Records {
		wait := n.cfg.Wait
		if state.Watched && n.hurried() {
			wait = 0
		}
		// Until the first pass is done, a new record could take a Python record's id.
		if err := n.store.WriteWithin(wait, n.takeRecords); !state.Watched && err != nil {
			return fmt.Errorf("cannot take over the Python engrim's store: %w", err)
		} else if err != nil && !errors.Is(err, store.ErrLocked) {
			return err
		}
	}
	if !state.Watched || state.Turns && !n.hurried() {
		if _, err := n.takeTurns(maxReviewed); !errors.Is(err, store.ErrLocked) {
			return err
		}
	}
	return nil
}

// CatchUp reads whatever the Python engrim has written to the store and is still
// unread. Whoever needs the whole transcript log, or stays open for long, calls it.
func (n *Node) CatchUp() error {
	if err := n.takeOver(); err != nil {
		return err
	}
	if queued, _ := n.store.CountPythonTurns(); queued > 4*batchSize && n.cfg.Notify != nil {
		n.cfg.Notify(fmt.Sprintf("reading %d turns from the Python engrim's log; this happens once", queued))
	}
	for {
		if state, err := n.store.Python(); err != nil || !state.Turns {
			return err
		}
		if taken, err := n.takeTurns(4 * batchSize); err != nil || taken == 0 {
			return err
		}
		store.LetOthersWrite()
	}
}

func (n *Node) takeRecords(tx *store.Tx) error {
	state, err := tx.Python() // another process may have been first
	if err != nil {
		return err
	}
	if !state.Watched {
		if err := n.watchPython(tx); err != nil {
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
		if err := n.takeRecord(tx, r); err != nil {
			return fmt.Errorf("record #%d: %w", r.ID, err)
		}
	}
	if !state.Watched {
		if err := noteBackup(tx, n.pythonBackup()); err != nil {
			return err
		}
	}
	return n.adoptTags(tx, tags)
}

func (n *Node) watchPython(tx *store.Tx) error {
	// Copied under the write lock, through a reader, which sees none of this transaction.
	if _, err := os.Stat(n.pythonBackup()); err == nil {
		if err := os.Rename(n.pythonBackup(), n.pythonBackup()+n.now().Format("-20060102-150405")); err != nil {
			return err
		}
	}
	if err := n.store.CopyTo(n.pythonBackup()); err != nil {
		return err
	}
	seeded, err := tx.WatchPython()
	for _, name := range seeded {
		err = cmp.Or(err, tx.SetLocal(seededPrefix+name, "1"))
	}
	return err
}

func (n *Node) takeRecord(tx *store.Tx, r store.PythonRecord) error {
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
	if err := tx.Change(store.Personal, pythonUID(r), set, n.now()); !errors.Is(err, store.ErrForgotten) {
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
		store.FieldProject: cmp.Or(r.Project, store.Global), store.FieldType: cmp.Or(r.Type, "fact"), store.FieldSummary: cut(r.Summary, MaxRecordSize/2),
		store.FieldTS: r.TS, store.FieldTick: strconv.FormatInt(r.ID, 10),
	}
	if r.Detail.Valid {
		set[store.FieldDetail] = cut(r.Detail.String, MaxRecordSize-len(set[store.FieldSummary]))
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

// adoptTags gives each path that Python used as a project its portable name: now
// if the folder is there, and otherwise once it is.
func (n *Node) adoptTags(tx *store.Tx, tags map[string]bool) error {
	m, err := namingIn(tx)
	if err != nil {
		return err
	}
	for tag := range tags {
		if !filepath.IsAbs(tag) || m.aliases[tag] != "" {
			continue
		}
		if !isFolder(tag) {
			m.expect(tag)
			continue
		}
		f := project.Locate(tag, n.cfg.UserHome)
		if !m.joined(tag, f.Name()) && !m.parted(tag, f.Name()) {
			m.alias(tag, f.Name())
		}
		// Its remote may change before engrim first runs in it.
		if seen, err := tx.Local(folderPrefix + f.Root); err != nil {
			return err
		} else if seen == "" {
			m.sight(sighting{f.Root, f.Birth, f.Name()})
		}
	}
	return m.save(tx, n.now())
}

// takeTurns reads up to limit queued rows of the Python log, newest first.
func (n *Node) takeTurns(limit int) (taken int, err error) {
	tags := map[string]bool{}
	err = n.store.Write(func(tx *store.Tx) error {
		turns, err := tx.PythonTurns(math.MaxInt64, limit)
		if err != nil || len(turns) == 0 {
			return cmp.Or(err, tx.ClaimPythonTurns(math.MinInt64))
		}
		taken = len(turns)
		for _, t := range turns {
			tags[t.Project] = true
		}
		if err := errors.Join(n.adoptTags(tx, tags), tx.ClaimPythonTurns(turns[taken-1].ID)); err != nil {
			return err
		}
		_, err = n.copyTurns(tx, turns)
		return err
	})
	for tag := range tags {
		if p, failed := n.Project(tag, ""); err == nil && failed == nil && limit == maxReviewed {
			n.RefreshReview(p)
		}
	}
	return taken, err
}

// copyTurns adds another log's turns, given newest first, and returns how many were new.
func (n *Node) copyTurns(tx *store.Tx, turns []store.Turn) (count int, err error) {
	m, err := namingIn(tx)
	if err != nil {
		return 0, err
	}
	names := map[string][]string{}
	for _, t := range slices.Backward(turns) {
		if names[t.Project] == nil {
			names[t.Project] = m.all().Names(t.Project)
		}
		byText := crdt.DeriveUID(t.TS, t.Role, t.Content).String()
		row, _ := n.turnRow(t.Project, Event{
			ID: cmp.Or(t.Key, byText), Source: t.Source, Session: t.Session, Role: t.Role, Content: t.Content, Data: []byte(t.Data), TS: t.TS, Outside: t.Outside,
		})
		if row.Key == byText { // logged by hand, perhaps here, and then it has no key to go by
			if had, err := tx.HasTurnLike(row, names[t.Project]); err != nil {
				return 0, err
			} else if had {
				continue
			}
		}
		if added, err := tx.AddTurn(row, names[t.Project]); err != nil {
			return 0, err
		} else if added {
			count++
		}
	}
	return count, nil
}

// PlanUpgrade says what [Open] would add to the store, without changing it.
func PlanUpgrade(cfg Config) (steps []string, err error) {
	if info, _ := os.Stat(cfg.StorePath()); info == nil || info.Size() == 0 {
		return nil, nil
	}
	s, current, err := store.OpenOther(cfg.StorePath())
	if err != nil {
		return nil, err
	}
	defer s.Close()
	state, err := s.Python()
	if err != nil {
		return nil, err
	}
	if state.Present && !state.Watched {
		steps = append(steps, "a copy of the Python engrim's store, as "+cfg.StorePath()+pythonBackupSuffix)
	}
	if !current {
		steps = append(steps, "this version's tables beside the Python engrim's, which stay")
	}
	records, err := s.PythonRecords()
	if err != nil {
		return nil, err
	}
	turns, err := s.CountPythonTurns()
	if len(records)+turns > 0 {
		steps = append(steps, fmt.Sprintf("%d record(s) and %d log turn(s) that the Python engrim wrote", len(records), turns))
	}
	return steps, err
}
