package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"modernc.org/sqlite"

	"engrim/crdt"
)

// A View holds the reads that a Store and a Tx share.
type View struct {
	db interface {
		Query(query string, args ...any) (*sql.Rows, error)
	}
	mask    func(string) string // see [Store.MaskReads]; nil in a transaction
	earlier *selection          // set for a store that may lack columns, and is not ours to migrate
}

// Each calls row for every result of query.
func (v View) Each(row func(*sql.Rows) error, query string, args ...any) error {
	rows, err := v.db.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := row(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Collect returns every result of query. fields names where the columns go.
func Collect[T any](v View, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var all []T
	err := v.Each(func(rows *sql.Rows) error {
		all = append(all, *new(T))
		return rows.Scan(fields(&all[len(all)-1])...)
	}, query, args...)
	return all, err
}

// column returns the results of a query for one column.
func column[T any](v View, query string, args ...any) ([]T, error) {
	return Collect(v, func(x *T) []any { return []any{x} }, query, args...)
}

// uids is column for uids.
func (v View) uids(query string, args ...any) ([]crdt.UID, error) {
	return Collect(v, func(uid *crdt.UID) []any { return []any{fixed(uid[:])} }, query, args...)
}

// scalar returns the one result of query, or the zero value if it has none.
func scalar[T any](v View, query string, args ...any) (x T, err error) {
	err = v.Each(func(rows *sql.Rows) error { return rows.Scan(&x) }, query, args...)
	return x, err
}

// A where collects the conditions of a query with their arguments.
type where struct {
	conditions []string
	args       []any
}

// whereIn starts with the condition of [where.in].
func whereIn(column string, values []string) *where {
	w := new(where)
	w.in(column, values)
	return w
}

func (w *where) add(condition string, args ...any) {
	w.conditions = append(w.conditions, condition)
	w.args = append(w.args, args...)
}

// in requires column to be one of values, unless values is nil.
func (w *where) in(column string, values []string) {
	if values == nil {
		return
	}
	args := make([]any, len(values))
	for i, v := range values {
		args[i] = v
	}
	w.add(column+" IN ("+strings.TrimPrefix(strings.Repeat(",?", len(values)), ",")+")", args...)
}

func (w *where) String() string { return " WHERE 1" + w.and() }

// and spells the conditions to follow others.
func (w *where) and() string {
	return strings.Join(append([]string{""}, w.conditions...), " AND ")
}

// uidRange returns the least and the greatest uid that start with some hex digits. Nothing lies between what it returns for other text.
func uidRange(prefix string) []any {
	padding := max(0, hex.EncodedLen(len(crdt.UID{}))-len(prefix))
	low, ok := crdt.ParseUID(prefix + strings.Repeat("0", padding))
	high, _ := crdt.ParseUID(prefix + strings.Repeat("f", padding))
	if !ok || prefix == "" {
		return []any{nil, nil}
	}
	return []any{low[:], high[:]}
}

// A list is a column that holds a JSON array of strings.
type list []string

func (l list) text() string {
	if len(l) == 0 {
		return "[]"
	}
	b, _ := json.Marshal(l) // strings always marshal
	return string(b)
}

// Scan implements sql.Scanner.
func (l *list) Scan(src any) error {
	text, ok := src.(string)
	if !ok {
		return errors.New("a list column holds no text")
	}
	if text == "[]" {
		return nil
	}
	return json.Unmarshal([]byte(text), l)
}

// fixed scans a blob into an array of the same length.
type fixed []byte

// Scan implements sql.Scanner.
func (f fixed) Scan(src any) error {
	b, _ := src.([]byte)
	if len(b) != len(f) {
		return fmt.Errorf("%w: %d bytes where %d belong", ErrDamaged, len(b), len(f))
	}
	copy(f, b)
	return nil
}

// A Tx is a write transaction. It is for one goroutine.
//
// Once a write has failed, so does all that follows, and nothing is committed. SQLite may have
// rolled back by itself, as on a full disk, and would then commit each later statement on its own.
type Tx struct {
	View
	stmts   *statements
	index   indexing
	keep    Keeper // see [Store.OnForget]
	knocker knocker

	piles     piles
	disturbed disturbed
	buried    bool // see [Store.AfterBurial]
	bulk      bool // see [Tx.InBulk]
	unshown   bool // see [Store.ShowBound]
}

// newTx begins a transaction. Its statements must be ended.
func newTx(db *sql.DB) (*Tx, error) {
	conn, err := db.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	raw, err := conn.BeginTx(context.Background(), nil)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	stmts := &statements{conn: conn, tx: raw, prepared: map[string]*sql.Stmt{}}
	return &Tx{View: View{db: stmts}, stmts: stmts}, nil
}

// Exec runs one statement and returns how many rows it changed.
func (tx *Tx) Exec(query string, args ...any) (int, error) {
	rows, _, err := tx.stmts.exec(query, args)
	return int(rows), err
}

// run is Exec for a caller that needs no count.
func (tx *Tx) run(query string, args ...any) error {
	_, _, err := tx.stmts.exec(query, args)
	return err
}

// do is run for a caller that leaves a failure to the next statement, or to the transaction's end.
func (tx *Tx) do(query string, args ...any) { _ = tx.run(query, args...) }

// insert runs an INSERT and returns the new rowid, or 0 if it added no row.
func (tx *Tx) insert(query string, args ...any) (int64, error) {
	rows, id, err := tx.stmts.exec(query, args)
	if rows == 0 {
		return 0, err
	}
	return id, err
}

// statements prepares each query once per transaction, since parsing would
// dominate a bulk write. A query must not be run again while its rows are open.
type statements struct {
	conn     *sql.Conn
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	kept     *kept // may be nil
	failed   error // that of the first write to fail
}

func (s *statements) prepare(query string) (stmt *sql.Stmt, err error) {
	if stmt = s.prepared[query]; stmt != nil || s.failed != nil {
		return stmt, s.failed
	}
	if stmt = s.kept.statement(query); stmt != nil {
		stmt = s.tx.Stmt(stmt)
	} else {
		// A query of the sql.Tx itself would start a goroutine, which costs as much as a lookup.
		stmt, err = s.conn.PrepareContext(context.Background(), query)
	}
	if err == nil {
		s.prepared[query] = stmt
	}
	return stmt, err
}

// end rolls back what is not committed, and gives the connection back. It may be called again.
func (s *statements) end() {
	_ = s.tx.Rollback()
	for _, stmt := range s.prepared {
		_ = stmt.Close()
	}
	clear(s.prepared)
	_ = s.conn.Close()
}

func (s *statements) Query(query string, args ...any) (*sql.Rows, error) {
	stmt, err := s.prepare(query)
	if err != nil {
		return nil, err
	}
	rows, err := stmt.Query(args...)
	if cannotWrite(err) { // as a DELETE that returns a row can
		s.failed = err
	}
	return rows, err
}

func (s *statements) exec(query string, args []any) (rows, id int64, err error) {
	var res sql.Result
	stmt, err := s.prepare(query)
	if err == nil {
		res, err = stmt.Exec(args...)
	}
	if s.failed = err; err == nil {
		rows, _ = res.RowsAffected() // the driver has both at hand
		id, _ = res.LastInsertId()
	}
	return rows, id, err
}

// The driver copies every blob that a query returns into new memory, and a short-lived process
// pays a page fault for each 4 kB of that: at 100,000 records, a quarter of the prompt hook.
// The arguments of an SQL function, however, can be read where they lie.

var (
	borrowers    sync.Map // by number: func(row []driver.Value)
	lastBorrower atomic.Int64
)

// registerLend must run before the first connection opens.
var registerLend = sync.OnceFunc(func() {
	sqlite.MustRegisterFunction("lend", &sqlite.FunctionImpl{
		NArgs: -1, VolatileArgs: true,
		Scalar: func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			if len(args) > 0 {
				number, _ := args[0].(int64)
				if visit, ok := borrowers.Load(number); ok {
					visit.(func([]driver.Value))(args[1:])
				}
			}
			return nil, nil
		},
	})
})

// borrow calls visit with the columns of each row of "SELECT columns rest". The values are valid
// only during the call, which must not use the store.
func (v View) borrow(visit func(row []driver.Value), columns, rest string, args ...any) error {
	number := lastBorrower.Add(1)
	borrowers.Store(number, visit)
	defer borrowers.Delete(number)
	_, err := scalar[int](v, "SELECT count(lend(?, "+columns+")) "+rest, append([]any{number}, args...)...)
	return err
}

// blob is a borrowed value as bytes, or nil if it is none.
func blob(value driver.Value) []byte {
	b, _ := value.([]byte)
	return b
}
