// Package store keeps everything in one SQLite file: the ops, which are the
// truth, and the rows and indexes derived from them.
//
// Call [Open] first. Reads are methods of [Store] and never wait for a writer.
// Changes happen inside [Store.Write], whose [Tx] offers the same reads; when
// it returns nil the change is on disk. Several processes may share a file.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"engrim/store/durable"
	"engrim/store/embed"
	"engrim/store/infile"
)

// Failures that callers tell apart.
var (
	ErrLocked  = errors.New("another process holds the store's write lock")
	ErrDamaged = errors.New("the store is damaged")
	ErrNewer   = errors.New("the store was written by a newer engrim")
)

// DefaultWait is how long a write waits for other writers.
const DefaultWait = 30 * time.Second

// leastReadWait is how long even a hurried reader waits. Only the last process to close the
// store holds it up, while that one moves the log into the file, which a busy disk drags out.
const leastReadWait = 2 * time.Second

// A Store is an open database. It is safe for concurrent use.
type Store struct {
	View
	path        string
	wait        time.Duration
	readers     *sql.DB
	source      *readerSource
	kept        *kept   // see KeepStatements
	writer      *sql.DB // one connection, opened by the first write
	model       func() *embed.Model
	keep        func() Keeper // see OnForget
	afterBurial func()
	onBacklog   func()

	unmigrated atomic.Bool // the file could not be written when the store was opened
}

// Open opens the store at path, creating it and its folder if need be.
func Open(path string) (*Store, error) { return OpenWaiting(path, DefaultWait) }

// OpenWaiting is [Open] for a caller that can wait only so long for a lock.
func OpenWaiting(path string, wait time.Duration) (*Store, error) {
	s, err := create(path, wait)
	if err != nil {
		return nil, err
	}
	if err = s.explain(s.migrate()); Unwritable(err) {
		if s.useStandIn() == nil { // it can still be read and rescued
			s.unmigrated.Store(true)
			return s, nil
		}
	}
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

// create connects to the file at path, which it first makes if need be.
func create(path string, wait time.Duration) (*Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("cannot create the store: %w", err)
	}
	if err := infile.Check(path); err != nil {
		return nil, fmt.Errorf("cannot open the store: %w", err)
	}
	return connect(path, wait, ""), nil
}

// useWAL polls, since switching does not honour a busy timeout when processes race to create the file.
func (s *Store) useWAL() error {
	return whileBusy(s.wait, func() error { _, err := s.writer.Exec("PRAGMA journal_mode = WAL"); return err })
}

func connect(path string, wait time.Duration, options string) *Store {
	s := &Store{path: path, wait: wait, model: func() *embed.Model { return nil }}
	registerLend()
	// Without this, macOS leaves a write in the drive's cache. Readers need it too: the last to close makes a checkpoint.
	options += "&_pragma=fullfsync(ON)&_pragma=checkpoint_fullfsync(ON)"
	// Readers keep few pages: reading one again from the system's cache costs a hook less than fresh memory to hold it.
	s.source = openReaders(path, fmt.Sprintf("_pragma=busy_timeout(%d)&_pragma=cache_size(48)%s", max(wait, leastReadWait).Milliseconds(), options))
	s.readers = s.source.pool
	// The writer has no busy timeout: SQLite's own backs off for so long that a
	// busy process starves the others. It polls instead. sql.Open fails only for an unknown driver.
	// A full cache takes twice its size, since the driver's allocator rounds each page with its header up to two.
	s.writer, _ = sql.Open("sqlite", dsn(path,
		"_txlock=immediate&_pragma=synchronous(FULL)&_pragma=secure_delete(ON)&_pragma=cache_size(-12288)&_pragma=journal_size_limit(8388608)"+options))
	s.writer.SetMaxOpenConns(1)
	s.View = View{db: s.readers}
	return s
}

func dsn(path, query string) string {
	path = "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: path, RawQuery: query}).String()
}

// createPrivate makes an empty file that only its owner can read. It never opens
// an existing one: closing that would drop this process's SQLite locks on it.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	durable.SyncDir(filepath.Dir(path))
	return f.Close()
}

// Path returns the database file's absolute path.
func (s *Store) Path() string { return s.path }

// Close releases the file.
func (s *Store) Close() error {
	err := errors.Join(s.readers.Close(), s.writer.Close())
	if s.source.standIn != nil {
		err = errors.Join(err, s.source.standIn.Close())
	}
	return err
}

// Write runs change in one durable transaction, which an error rolls back.
// change must read through its Tx and must not call Write.
func (s *Store) Write(change func(*Tx) error) error { return s.WriteWithin(s.wait, change) }

// WriteWithin is [Store.Write], but returns [ErrLocked] once it has waited this long.
func (s *Store) WriteWithin(wait time.Duration, change func(*Tx) error) error {
	return s.write(wait, wait > 0, change)
}

func (s *Store) write(wait time.Duration, knocks bool, change func(*Tx) error) error {
	if s.unmigrated.Load() {
		if err := s.migrateFile(); err != nil {
			return s.explain(err)
		}
		s.unmigrated.Store(false)
	}
	tx, err := s.begin(wait, knocks)
	if err != nil {
		return s.explain(err)
	}
	defer tx.stmts.end()
	// A server can outlive an upgrade, and must not write to what a newer engrim has migrated.
	if _, err := tx.version(); err != nil {
		return s.explain(err)
	}
	if tx.index = newIndexing(sync.OnceValue(s.model)); s.keep != nil {
		tx.keep = s.keep()
	}
	defer tx.index.reading.Wait() // or the model could be closed under them
	err = change(tx)
	if err == nil {
		err = tx.finish()
	}
	// A failed write is the cause of whatever came after it.
	if failed := tx.stmts.failed; failed != nil && !errors.Is(err, failed) {
		err = failed
	}
	if err == nil {
		err = tx.stmts.tx.Commit()
	}
	tx.stmts.end() // what follows may write
	if err == nil && tx.buried && s.afterBurial != nil {
		s.afterBurial()
	}
	if err == nil && tx.index.backlog && s.onBacklog != nil {
		s.onBacklog()
	}
	if err == nil && tx.unshown {
		return s.ShowBound()
	}
	return s.explain(err)
}

// begin takes the write lock.
func (s *Store) begin(wait time.Duration, knocks bool) (tx *Tx, err error) {
	knocked := false
	err = whileBusy(wait, func() (err error) {
		if tx, err = newTx(s.writer); knocks && code(err) == sqlite3.SQLITE_BUSY {
			s.knocker().knock()
			knocked = true
		}
		return err
	})
	if knocked {
		s.knocker().answer()
	}
	if err == nil {
		tx.knocker = s.knocker()
	}
	return tx, err
}

func (s *Store) knocker() knocker { return knocker(s.path + "-knock") }

// finish does the work that waits for the transaction's end.
func (tx *Tx) finish() error {
	if err := tx.Stand(); err != nil {
		return err
	}
	return tx.finishIndex()
}

// Read runs many reads on one snapshot, and parses each query once. look must
// not change anything.
func (s *Store) Read(look func(*Tx) error) error {
	tx, err := newTx(s.readers)
	if err != nil {
		return s.explain(err)
	}
	defer tx.stmts.end()
	return s.explain(look(tx))
}

// Shrink gives back the memory of the writer's page cache.
func (s *Store) Shrink() {
	_, _ = s.writer.Exec("PRAGMA shrink_memory") // if it fails, the cache just stays
}

func whileBusy(wait time.Duration, try func() error) error {
	for deadline := time.Now().Add(wait); ; {
		err := try()
		if !errors.Is(err, ErrLocked) && code(err) != sqlite3.SQLITE_BUSY || !time.Now().Before(deadline) {
			return err
		}
		time.Sleep(time.Millisecond + rand.N(longestPoll-time.Millisecond))
	}
}

// code returns SQLite's primary result code for err, or 0.
func code(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() & 0xff
	}
	return 0
}

// Unwritable reports whether a write failed because the store's disk is full or read-only.
func Unwritable(err error) bool {
	return errors.Is(err, durable.ErrFull) || code(err) == sqlite3.SQLITE_READONLY || code(err) == sqlite3.SQLITE_CANTOPEN
}

// explain turns SQLite's failures into ones that a person can act on.
func (s *Store) explain(err error) error {
	if code(err) == sqlite3.SQLITE_FULL || cannotWrite(err) && durable.Full(filepath.Dir(s.path)) {
		return durable.FullError(s.path)
	}
	switch code(err) {
	case sqlite3.SQLITE_BUSY:
		return fmt.Errorf("%w (%s); try again", ErrLocked, s.path)
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%w: %s: %v; it was left as it is: move it aside, then restore a backup or sync from another machine", ErrDamaged, s.path, err.Error())
	case sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY:
		return fmt.Errorf("cannot use %s: %w; check that the file and its folder are yours and writable", s.path, err)
	}
	return err
}
