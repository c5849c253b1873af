package store

import (
	"embed"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"
)

// schema/N holds the scripts that lead from version N-1 to N, run in the order of their names. A new
// store goes through them all, so it cannot differ from a migrated one. A script that outdates a
// record's rows inserts its space and uid into the table "outdated", and only those are derived
// again: a hook may be the first to open the store.
//
//go:embed schema/*/*.sql
var schemaFiles embed.FS

// schemaVersion is the last of those, and is kept in SQLite's user_version. A new or Python store has 0.
func schemaVersion() int {
	versions, _ := schemaFiles.ReadDir("schema") // it is embedded
	return len(versions)
}

// migrate brings the file to schemaVersion. A current file takes no lock, and a
// newer one is not touched.
func (s *Store) migrate() error {
	version, err := s.version()
	if err != nil {
		return err
	}
	// A backup, and so a restored or moved store, has the rollback journal, under which a reader fails a write.
	if mode, err := scalar[string](s.View, "PRAGMA journal_mode"); err != nil || version == schemaVersion() && mode == "wal" {
		return err
	}
	if err := s.useWAL(); err != nil {
		return err
	}
	return s.Write((*Tx).upgrade)
}

func (tx *Tx) upgrade() error {
	version, err := tx.version()
	if version == schemaVersion() || err != nil {
		return err
	}
	tx.InBulk()
	tx.do("CREATE TEMP TABLE outdated (space INTEGER NOT NULL, uid BLOB NOT NULL)")
	from := version
	for version < schemaVersion() {
		version++
		if err := tx.runScripts(fmt.Sprintf("schema/%d/*.sql", version)); err != nil {
			return err
		}
	}
	if from == 1 {
		if err := tx.deriveForTwo(); err != nil {
			return err
		}
	}
	if err := tx.rederiveAll("SELECT DISTINCT space, uid FROM outdated"); err != nil {
		return err
	}
	if from > 0 {
		if err := tx.SetLocal(migratedKey, "1"); err != nil {
			return err
		}
	}
	return tx.run(fmt.Sprint("DROP TABLE outdated; PRAGMA user_version = ", schemaVersion()))
}

// migratedKey is set from a migration, which any command may bring about, until [Store.EndUpgrade].
const migratedKey = "migrated"

// Upgrading reports whether the store has an earlier version's tables, and whether what follows their migration is still to be done.
func (v View) Upgrading() (earlier, unfinished bool, err error) {
	version, err := v.version()
	if err != nil || version < schemaVersion() {
		return version > 0, version > 0, err
	}
	migrated, err := v.Local(migratedKey)
	return false, migrated != "", err
}

// EndUpgrade notes that it has been done.
func (s *Store) EndUpgrade() error { return s.SetLocal(migratedKey, "") }

func (tx *Tx) runScripts(pattern string) error {
	files, err := fs.Glob(schemaFiles, pattern)
	if err != nil {
		return err
	}
	for _, name := range files {
		script, err := schemaFiles.ReadFile(name)
		if err != nil {
			return err
		}
		if err := tx.run(string(script)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// version returns the file's schema version, or [ErrNewer].
func (v View) version() (int, error) {
	version, err := scalar[int](v, "PRAGMA user_version")
	if version > schemaVersion() {
		return 0, fmt.Errorf("%w (format %d, and this one reads up to %d) and was left as it is; upgrade engrim, and restart whatever still runs the old one", ErrNewer, version, schemaVersion())
	}
	return version, err
}

// OpenFile opens a database with a schema of its own, for a package below this one that brings its
// own queries. It is locked, written and scrubbed as any store is. A new one gets the schema and its
// version, and the table local_state, where pending scrubs are noted beside the caller's own values.
func OpenFile(path string, version int, schema string) (*Store, error) {
	s, err := create(path, DefaultWait)
	if err != nil {
		return nil, err
	}
	if err = s.explain(s.useWAL()); err == nil {
		err = s.Write(func(tx *Tx) error {
			switch found, err := scalar[int](tx.View, "PRAGMA user_version"); {
			case err != nil || found == version:
				return err
			case found > version:
				return fmt.Errorf("%w (%s has format %d, and this one reads up to %d); upgrade engrim", ErrNewer, filepath.Base(path), found, version)
			}
			return tx.run(fmt.Sprint("CREATE TABLE local_state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;", schema, "PRAGMA user_version = ", version))
		})
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// deriveForTwo applies version 2's rules to the rows that they can change. It indexes no text
// again, but for the few records that were dated by a clock that ran ahead.
func (tx *Tx) deriveForTwo() error {
	ahead := time.Now().Add(time.Second).UnixMilli()
	rows, err := tx.outlines(` WHERE at / 1000 > born + 1000 OR changed > ?1 OR expires_at > 0 OR supersedes != '' AND EXISTS (SELECT 1 FROM spaces WHERE id != ?2)
		OR topic != '' AND (displaced AND space != ?2 OR instr(tags, '"`+ResumeTag+`"'))`, ahead, Personal)
	if err != nil {
		return err
	}
	for _, r := range rows {
		if tx.disturbed.around(r); r.At/1000 > r.Born+1000 || r.Changed > ahead {
			if err := tx.rederive(r.Space, r.UID); err != nil {
				return err
			}
		}
	}
	// Version 1 let any write dismiss a conflict. One takes a first op and two more from different devices.
	raced, err := tx.recordKeys(`SELECT space, uid FROM (SELECT space, uid FROM ops INDEXED BY ops_record GROUP BY uid, space HAVING count(*) > 2) edited
		WHERE (SELECT min(device) != max(device) FROM ops WHERE uid = edited.uid AND space = edited.space)`)
	if err != nil {
		return err
	}
	for _, r := range raced {
		j, err := tx.judgedRecord(r.space, r.uid)
		if merged, _ := j.outcome(); err == nil && conflicted(merged) {
			err = tx.run("UPDATE records SET conflicted = 1 WHERE id = (SELECT id FROM record_ids WHERE uid = ? AND space = ?)", r.uid[:], r.space)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
