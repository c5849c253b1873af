package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// idleReaders is how many connections stay open, or a server that reads side by side would keep opening new ones.
const idleReaders = 4

// A readerSource opens a store's readers. In WAL mode the first of them must write an index of the log
// to a file, so on a full or read-only disk it falls back on ways of reading that write nothing.
type readerSource struct {
	driver.Connector
	path, query string
	pool        *sql.DB
	cramped     atomic.Bool
	standIn     *Store // set, if at all, before the store is shared
}

func openReaders(path, query string) *readerSource {
	source := &readerSource{path: path, query: query}
	source.Connector, _ = sqlite.NewConnector(dsn(path, query)) // fails only for a malformed query
	source.pool = sql.OpenDB(source)
	source.pool.SetMaxIdleConns(idleReaders)
	return source
}

// Connect implements driver.Connector.
func (r *readerSource) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := r.open(ctx)
	if err != nil || r.standIn == nil {
		return conn, err
	}
	return r.orStandIn(ctx, conn)
}

func (r *readerSource) open(ctx context.Context) (driver.Conn, error) {
	conn, err := r.Connector.Connect(ctx)
	if !cannotWrite(err) && !Unwritable(err) {
		if err == nil && r.cramped.Swap(false) && r.standIn == nil {
			r.pool.SetMaxIdleConns(idleReaders)
		}
		return conn, err
	}
	// This way SQLite keeps the index in memory, and still takes the locks that keep a writer off what it reads.
	query := r.query + "&mode=ro&_pragma=temp_store(memory)"
	conn, failed := r.Driver().Open(dsn(r.path, query+"&readonly_shm=1"))
	if log, err := os.Stat(r.path + "-wal"); failed != nil && (errors.Is(err, fs.ErrNotExist) || err == nil && log.Size() == 0) {
		// Not even an empty file can be made. So nobody is writing, and the store's own file has everything.
		conn, failed = r.Driver().Open(dsn(r.path, query+"&immutable=1"))
	}
	if failed != nil {
		return nil, err
	}
	// Such a connection ends with its query, since it would keep this process from writing once there is room again.
	r.cramped.Store(true)
	r.pool.SetMaxIdleConns(0)
	return conn, nil
}

// cannotWrite reports a failure that a full disk can cause.
func cannotWrite(err error) bool {
	c := code(err)
	return c == sqlite3.SQLITE_FULL || c == sqlite3.SQLITE_IOERR || c == sqlite3.SQLITE_CANTOPEN
}
