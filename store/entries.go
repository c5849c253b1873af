package store

import (
	"database/sql/driver"

	"engrim/crdt"
)

// A Place says where a sealed entry lies.
type Place int

// Only live entries replicate.
const (
	Live     Place = iota
	Binned         // its record has a tombstone
	SetAside       // its signer was removed, and the removal did not keep it
)

// maxRefusals bounds what a stream of garbage can leave behind.
const maxRefusals = 100

// An Entry is what this machine notes about a sealed entry. It is due while
// it is live and not applied, or the reverse.
type Entry struct {
	Seq       int64
	Roster    int64
	ID        [32]byte
	Tag       [16]byte
	Signer    [32]byte
	Epoch     [16]byte // read from the body
	Tombstone bool
	Place     Place
	Applied   bool
	Problem   string // why it cannot be applied
	UID       crdt.UID
	Op        crdt.OpID
	Received  int64 // Unix milliseconds
	Placed    int64 // when it got its Place, in Unix milliseconds
}

// epochSQL is where an entry's header has its epoch, in every version.
const epochSQL = "substr(body, 35, 16)"

func (v View) entries(rest string, args ...any) ([]Entry, error) {
	return Collect(v, func(e *Entry) []any {
		return []any{&e.Seq, &e.Roster, fixed(e.ID[:]), fixed(e.Tag[:]), fixed(e.Signer[:]), &e.Tombstone, &e.Place,
			&e.Applied, &e.Problem, fixed(e.UID[:]), fixed(e.Op[:]), &e.Received, &e.Placed, fixed(e.Epoch[:])}
	}, "SELECT seq, roster, id, tag, signer, tombstone, place, applied, problem, uid, op, received, placed, "+epochSQL+" FROM entries "+rest, args...)
}

// EntriesTagged returns the entries of one record, wherever they lie.
func (v View) EntriesTagged(roster int64, tag [16]byte) ([]Entry, error) {
	return v.entries("WHERE tag = ? AND +roster = ?", tag[:], roster)
}

// TombstonesTagged returns those of [View.EntriesTagged] that are tombstones.
func (v View) TombstonesTagged(roster int64, tag [16]byte) ([]Entry, error) {
	return v.entries("INDEXED BY entries_tombstones WHERE tag = ? AND tombstone AND roster = ?", tag[:], roster)
}

// PlacesOfOps returns, for each op of one record that has an entry, the first [Place] that any of those is in.
func (v View) PlacesOfOps(roster int64, tag [16]byte) (map[crdt.OpID]Place, error) {
	places := map[crdt.OpID]Place{}
	err := v.borrow(func(row []driver.Value) {
		var op crdt.OpID
		copy(op[:], blob(row[0]))
		place, _ := row[1].(int64)
		if first, known := places[op]; !known || Place(place) < first {
			places[op] = Place(place)
		}
	}, "op, place", "FROM entries WHERE tag = ? AND +roster = ?", tag[:], roster)
	return places, err
}

// HasEntry reports whether an entry is held, wherever it lies.
func (v View) HasEntry(id [32]byte) (bool, error) {
	return scalar[bool](v, "SELECT 1 FROM entries WHERE id = ?", id[:])
}

// Unchanged reports whether an entry is still noted as it was read.
func (v View) Unchanged(e Entry) (bool, error) {
	now, err := v.entries("WHERE seq = ?", e.Seq)
	return len(now) > 0 && now[0] == e, err
}

// EntriesSigned returns the entries of one device, wherever they lie.
func (v View) EntriesSigned(roster int64, signer [32]byte) ([]Entry, error) {
	return v.entries("WHERE roster = ? AND signer = ?", roster, signer[:])
}

// LastSigned returns the Seq of a device's latest entry, or 0.
func (v View) LastSigned(roster int64, signer [32]byte) (int64, error) {
	return scalar[int64](v, "SELECT ifnull(max(seq), 0) FROM entries WHERE roster = ? AND signer = ?", roster, signer[:])
}

// EntriesIn returns the entries that are Binned, or those that are SetAside.
func (v View) EntriesIn(roster int64, place Place) ([]Entry, error) {
	return v.entries("WHERE roster = ? AND place != 0 AND place = ?", roster, place)
}

// EntriesDue returns up to limit entries that are still to be applied or withdrawn.
func (v View) EntriesDue(roster int64, limit int) ([]Entry, error) {
	return v.entries("WHERE roster = ? AND applied != (place = 0) AND problem = '' LIMIT ?", roster, limit)
}

// EntriesUnapplied returns the live entries that have a Problem.
func (v View) EntriesUnapplied(roster int64) ([]Entry, error) {
	return v.entries("WHERE roster = ? AND applied != (place = 0) AND problem > ''", roster)
}

// BinnedByOthers returns the records in the bin whose tombstones are all other devices'.
func (v View) BinnedByOthers(roster int64, device [32]byte) ([]crdt.UID, error) {
	return v.uids(`SELECT max(uid) FROM entries
		WHERE tag IN (SELECT tag FROM entries WHERE roster = ?1 AND place != 0 AND place = ?2) AND +roster = ?1 AND tombstone AND applied AND +place = 0
		GROUP BY tag HAVING NOT max(signer = ?3)`, roster, Binned, device[:])
}

// CountEntries returns how many entries are Binned, or how many SetAside.
func (v View) CountEntries(roster int64, place Place) (int, error) {
	return scalar[int](v, "SELECT count(*) FROM entries WHERE roster = ? AND place != 0 AND place = ?", roster, place)
}

// LastArrival returns when the latest entry or record of a roster arrived, in Unix milliseconds.
func (v View) LastArrival(roster int64) (int64, error) {
	return scalar[int64](v, `SELECT ifnull(max(received), 0) FROM
		(SELECT received FROM entries WHERE roster = ?1 UNION ALL SELECT received FROM roster_records WHERE roster = ?1)`, roster)
}

// LiveEntries returns the ids of the replicated set.
func (v View) LiveEntries(roster int64) (ids [][32]byte, err error) {
	err = v.borrow(func(row []driver.Value) { ids = append(ids, [32]byte(blob(row[0]))) },
		"id", "FROM entries INDEXED BY entries_signer WHERE roster = ? AND place = 0 AND length(id) = 32", roster)
	return ids, err
}

// Signers returns the devices of which any entry is held.
func (v View) Signers(roster int64) ([][32]byte, error) {
	return Collect(v, func(id *[32]byte) []any { return []any{fixed(id[:])} }, `WITH RECURSIVE hop (signer) AS (VALUES (x'')
		UNION ALL SELECT (SELECT min(signer) FROM entries WHERE roster = ? AND signer > hop.signer) FROM hop WHERE signer NOT NULL)
		SELECT signer FROM hop WHERE signer > x''`, roster)
}

// EntryBodies returns the bytes of each entry that lies in place, and nil for the others.
func (v View) EntryBodies(roster int64, place Place, ids [][32]byte) ([][]byte, error) {
	bodies := make([][]byte, len(ids))
	for i := range ids {
		var err error
		bodies[i], err = scalar[[]byte](v, "SELECT body FROM entries WHERE id = ? AND +roster = ? AND +place = ?", ids[i][:], roster, place)
		if err != nil {
			return nil, err
		}
	}
	return bodies, nil
}

// AddEntry stores an entry that is not held yet.
func (tx *Tx) AddEntry(e Entry, body []byte) error {
	return tx.run("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		e.Roster, e.ID[:], e.Tag[:], e.Signer[:], e.Tombstone, e.Place, e.Applied, e.Problem, e.UID[:], e.Op[:], e.Received, e.Placed, body)
}

// UpdateEntry stores what can change about an entry.
func (tx *Tx) UpdateEntry(e Entry) error {
	return tx.run("UPDATE entries SET place = ?, applied = ?, problem = ?, uid = ?, op = ?, placed = ? WHERE seq = ?",
		e.Place, e.Applied, e.Problem, e.UID[:], e.Op[:], e.Placed, e.Seq)
}

// DropEntry deletes an entry that is not live.
func (tx *Tx) DropEntry(e Entry) error {
	return tx.run("DELETE FROM entries WHERE seq = ? AND place != 0", e.Seq)
}

// RetryEntries makes the entries that have a Problem due again.
func (tx *Tx) RetryEntries(roster int64) error {
	return tx.run("UPDATE entries SET problem = '' WHERE roster = ? AND applied != (place = 0) AND problem > ''", roster)
}

// RetireEntries deletes the entries whose ops are held, and sets the unapplied
// ones aside. Nothing of a retired roster outlives the bin.
func (tx *Tx) RetireEntries(roster, now int64) error {
	tx.do("DELETE FROM entries WHERE roster = ? AND applied", roster)
	return tx.run("UPDATE entries SET place = ?, problem = '', placed = ? WHERE roster = ? AND place != ?", SetAside, now, roster, Binned)
}

// rowsPerErasure is how many entries or graves one transaction takes out of the bin.
const rowsPerErasure = 1000

// EmptyBin deletes some of what was binned or refused before the given time, in Unix milliseconds,
// and returns the number of entries and whether there may be more. It spares a roster that is
// Rearranging, whose bin may be about to come back. Follow it with [Store.Scrub].
func (tx *Tx) EmptyBin(before int64) (n int, more bool, err error) {
	tx.do("DELETE FROM refusals WHERE received < ?", before)
	n, err = tx.Exec(`DELETE FROM entries WHERE seq IN (SELECT seq FROM entries WHERE place != 0 AND NOT applied AND placed < ?
		AND (place = ? OR roster IN (SELECT num FROM rosters WHERE role = ?)) AND roster NOT IN (SELECT num FROM rosters WHERE reviewing) LIMIT ?)`,
		before, Binned, Retired, rowsPerErasure)
	if err != nil || n == 0 {
		return 0, false, err
	}
	return n, n == rowsPerErasure, tx.Erased()
}

// A Refusal names something that was offered as an entry and not kept.
type Refusal struct {
	ID     [32]byte
	Reason string
}

// Refuse notes a refusal. Only the latest ones are remembered.
func (tx *Tx) Refuse(roster int64, r Refusal, now int64) error {
	n, err := tx.Exec("INSERT OR IGNORE INTO refusals (roster, id, reason, received) VALUES (?, ?, ?, ?)", roster, r.ID[:], r.Reason, now)
	if err != nil || n == 0 {
		return err
	}
	return tx.run("DELETE FROM refusals WHERE seq <= (SELECT max(seq) FROM refusals) - ?", maxRefusals)
}

// Refusals lists what was refused and has not been accepted since.
func (v View) Refusals(roster int64) ([]Refusal, error) {
	return Collect(v, func(r *Refusal) []any { return []any{fixed(r.ID[:]), &r.Reason} },
		"SELECT id, reason FROM refusals WHERE roster = ? AND id NOT IN (SELECT id FROM entries) ORDER BY seq", roster)
}
