package store

import (
	"embed"
	"fmt"
	"io/fs"
)

// schemaVersion is kept in SQLite's user_version. A new or Python store has 0.
const schemaVersion = 1

//go:embed schema/*.sql
var schemaFiles embed.FS

// migrate brings the file to schemaVersion. A current file takes no lock, and a
// newer one is not touched.
func (s *Store) migrate() error {
	current, err := s.current()
	if err != nil {
		return err
	}
	// A backup, and so a restored or moved store, has the rollback journal, under which a reader fails a write.
	if mode, err := scalar[string](s.view, "PRAGMA journal_mode"); err != nil || current && mode == "wal" {
		return err
	}
	// Switching to WAL does not honour a busy timeout when processes race to create the file.
	if err := whileBusy(s.wait, func() error {
		_, err := s.writer.Exec("PRAGMA journal_mode = WAL")
		return err
	}); err != nil {
		return err
	}
	return s.Write(func(tx *Tx) error {
		if current, err := tx.current(); current || err != nil {
			return err
		}
		files, err := fs.Glob(schemaFiles, "schema/*.sql")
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
		return tx.run(fmt.Sprint("PRAGMA user_version = ", schemaVersion))
	})
}

func (v view) current() (bool, error) {
	version, err := scalar[int](v, "PRAGMA user_version")
	if version > schemaVersion {
		return false, fmt.Errorf("%w (format %d, and this one reads up to %d) and was left as it is; upgrade engrim, and restart whatever still runs the old one", ErrNewer, version, schemaVersion)
	}
	return version == schemaVersion, err
}
