package store

import (
	"bytes"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"strings"
	"time"
)

// SQLite's secure_delete zeroes a row where it lies. But when rows move between pages, copies can
// stay in the gap between a page's cell pointers and its cells. Scrubbing finds those gaps as a
// reader and zeroes them through the sqlite_dbpage table, so other writers hardly wait, where
// VACUUM would lock them out while it writes the whole file twice.

// These local values are set while erased text may remain in the files, and change with every erasure.
const (
	scrubKey = "scrub"
	// vacuumKey is set as well if the file must be rewritten, as when the Python
	// engrim has held the text: it deletes without zeroing, so copies can be anywhere.
	vacuumKey = "scrub/vacuum"
)

const (
	pagesPerWipe = 1000
	// scrubPasses bounds how often the search starts again because others keep writing.
	scrubPasses = 3
)

// Erased notes that the transaction has deleted text which [Store.Scrub] must clear out of the files.
func (tx *Tx) Erased() error {
	return tx.SetLocal(scrubKey, time.Now().Format(time.RFC3339Nano))
}

// NeedVacuum is [Tx.Erased], and has the scrub rewrite the file, which also gives the disk back.
func (tx *Tx) NeedVacuum() error {
	return errors.Join(tx.Erased(), tx.SetLocal(vacuumKey, time.Now().Format(time.RFC3339Nano)))
}

// Scrub clears erased text out of the files. That costs one look-up when there is none, and
// otherwise a reading or two of the whole file, however much was erased. If a reader stays in the
// way it returns [ErrLocked]; the work is then still pending for the next call, from any process.
func (s *Store) Scrub() error {
	pending, err := s.Locals(scrubKey)
	if len(pending) == 0 {
		return err
	}
	if err := errors.Join(s.sweep(), s.sweepPython()); err != nil {
		return err
	}
	if err := s.Checkpoint(); err != nil {
		return err
	}
	if err := s.relabel(); err != nil {
		return err
	}
	plain, err := s.plainPages()
	if err != nil {
		return s.explain(err)
	}
	wipe := s.Vacuum
	if plain && pending[strings.TrimPrefix(vacuumKey, scrubKey)] == "" {
		wipe = s.wipeGaps
	}
	if err := wipe(); err != nil {
		return err
	}
	return s.Write(func(tx *Tx) error {
		for suffix, value := range pending {
			tx.do("DELETE FROM local_state WHERE key = ? AND value = ?", scrubKey+suffix, value)
		}
		return nil
	})
}

// plainPages reports whether [gap] can tell this file's pages apart. With auto_vacuum there are pages
// of another kind, and from 2^25 pages on a page number can start like a b-tree's header.
func (v View) plainPages() (bool, error) {
	return scalar[bool](v, "SELECT auto_vacuum = 0 AND page_count < 1 << 25 FROM pragma_auto_vacuum, pragma_page_count")
}

// wipeGaps ends only once it has seen a state of the file with every gap blank, because a
// writer can give a page, gap and all, another number between the search and the wipe.
func (s *Store) wipeGaps() error {
	for range scrubPasses {
		pages, err := s.untidyPages()
		if err != nil {
			return s.explain(err)
		} else if len(pages) == 0 {
			return s.Checkpoint()
		}
		if err := InBatches(s, pages, pagesPerWipe, (*Tx).wipe); err != nil {
			return err
		}
		LetOthersWrite()
	}
	if err := s.Write(func(tx *Tx) error {
		pages, err := tx.untidyPages()
		if err != nil {
			return err
		}
		return tx.wipe(pages)
	}); err != nil {
		return err
	}
	return s.Checkpoint()
}

// untidyPages returns the numbers of the pages whose gap is not blank. The first
// page is left out: it holds the file's header and nothing but the schema.
func (v View) untidyPages() (pages []int64, err error) {
	blank := make([]byte, 1<<16)
	err = v.borrow(func(row []driver.Value) {
		if unused := gap(blob(row[1])); !bytes.Equal(unused, blank[:len(unused)]) {
			pages = append(pages, row[0].(int64))
		}
	}, "pgno, data", "FROM sqlite_dbpage WHERE pgno > 1")
	return pages, err
}

func (tx *Tx) wipe(pages []int64) error {
	for _, number := range pages {
		page, err := scalar[[]byte](tx.View, "SELECT data FROM sqlite_dbpage WHERE pgno = ?", number)
		if unused := gap(page); len(unused) > 0 {
			clear(unused)
			err = tx.run("UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?", page, number)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// gap returns what SQLite's file format calls the unallocated region of a b-tree page,
// and nothing for any other page: those start with a page number, or are blank.
func gap(page []byte) []byte {
	const minPage = 512
	if len(page) < minPage {
		return nil
	}
	var header int
	switch page[0] {
	case 2, 5: // interior
		header = 12
	case 10, 13: // leaf
		header = 8
	default:
		return nil
	}
	from, to := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if to == 0 {
		to = 1 << 16
	}
	if from > to || to > len(page) {
		return nil
	}
	return page[from:to]
}

// Checkpoint moves the write-ahead log into the file and empties it.
func (s *Store) Checkpoint() error {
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
	return s.Checkpoint()
}

// quickVacuum is how many bytes in use [Store.Vacuum] can write again without keeping others waiting for long.
const quickVacuum = 64 << 20

// VacuumIfQuick is [Store.Vacuum] for a store that is small enough, and reports whether it was.
func (s *Store) VacuumIfQuick() (bool, error) {
	quick, err := scalar[bool](s.View, "SELECT (page_count - freelist_count) * page_size <= ? FROM pragma_page_count, pragma_freelist_count, pragma_page_size", quickVacuum)
	if !quick {
		return false, s.explain(err)
	}
	return true, s.Vacuum()
}

// Check reads the whole file, and returns "ok" or the first problem, and its journal mode.
func (s *Store) Check() (integrity, journalMode string, err error) {
	err = s.Read(func(tx *Tx) (err error) {
		if integrity, err = tx.check("integrity_check"); err == nil {
			journalMode, err = scalar[string](tx.View, "PRAGMA journal_mode")
		}
		return err
	})
	return integrity, journalMode, err
}

// check runs one of SQLite's checks, and returns "ok" or the first problem.
func (tx *Tx) check(pragma string) (string, error) {
	// FTS5 checks an index by the list of segments that this connection last read, and takes one that has
	// been merged since for damage. A search renews the list; if it fails, the check says why.
	indexes, err := column[string](tx.View, "SELECT name FROM sqlite_schema WHERE name IN ('search_words', 'memories_fts')")
	if err != nil {
		return "", err
	}
	for _, name := range indexes {
		_, _ = scalar[int64](tx.View, "SELECT rowid FROM "+name+"('a') LIMIT 1")
	}
	return scalar[string](tx.View, "PRAGMA "+pragma+"(1)")
}
