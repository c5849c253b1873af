package store

import (
	"time"
)

// checkpoint moves the write-ahead log into the file and empties it.
func (s *Store) checkpoint() error {
	return s.explain(whileBusy(min(s.wait, 3*time.Second), func() error {
		// A blocked checkpoint is a result row, not an error.
		var blocked, pages, moved int
		err := s.writer.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &pages, &moved)
		if err == nil && blocked != 0 {
			return ErrLocked
		}
		return err
	}))
}

// Vacuum rewrites the file, which gives its free space back. Other writers wait until it is done.
func (s *Store) Vacuum() error {
	if err := whileBusy(s.wait, func() error { _, err := s.writer.Exec("VACUUM"); return err }); err != nil {
		return s.explain(err)
	}
	return s.checkpoint()
}

// Health is what SQLite says of the file.
type Health struct {
	Integrity   string // "ok", or the first problem
	JournalMode string
}

// Check reads the whole file and reports its health.
func (s *Store) Check() (h Health, err error) {
	if h.Integrity, err = scalar[string](s.view, "PRAGMA integrity_check(1)"); err == nil {
		h.JournalMode, err = scalar[string](s.view, "PRAGMA journal_mode")
	}
	return h, s.explain(err)
}
