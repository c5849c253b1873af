package main

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	_ "modernc.org/sqlite"
)

// digests returns a machine's digest of each space, and how many entries it could not apply.
func digests(m *machine) (bySpace map[string]string, unapplied int) {
	bySpace = map[string]string{}
	for _, s := range m.Status().Spaces {
		bySpace[spaceOf(m, s.Name)] = s.Digest
		unapplied += s.Unapplied
	}
	return bySpace, unapplied
}

func spaceOf(m *machine, name string) string {
	if name == "personal" {
		return personal(m.person)
	}
	return name
}

// agree reports whether every space has had one digest for two looks at all machines.
func (w *world) agree() bool {
	first := map[string]string{}
	for range 2 {
		for _, m := range w.inUse() {
			mine, unapplied := digests(m)
			for _, space := range []string{team, personal(m.person)} {
				if first[space] == "" {
					first[space] = mine[space]
				}
				if mine[space] == "" || mine[space] != first[space] || unapplied > 0 {
					return false
				}
			}
		}
	}
	return true
}

var (
	// news matches the line of a pack that says what others have changed, which is each machine's own.
	news = regexp.MustCompile(`(?m)^↻ .*\n`)
	// relayed matches an author's name and the founders who sealed their record again.
	relayed = regexp.MustCompile(`\(by (\w+)(?: via \w+)+ in `)
)

// comparablePack leaves out of a pack what depends on when its machine got a record: that it came
// by way of a founder, and that its person wrote it under an earlier invitation.
func comparablePack(pack, person string) string {
	pack = relayed.ReplaceAllString(news.ReplaceAllString(pack, ""), "(by $1 in ")
	return strings.ReplaceAll(pack, "(by "+person+" in ", "(in ")
}

func recordsOf(m *machine) (records []record) {
	var listed []struct{ UID, Space, Summary, Detail string }
	m.JSON(&listed, "list", "--include-stale", "-k", "1000000")
	for _, r := range listed {
		records = append(records, record{r.UID, spaceOf(m, r.Space), map[string]string{"summary": r.Summary, "detail": r.Detail}})
	}
	return records
}

func (w *world) views() (views []view) {
	for _, m := range w.inUse() {
		v := view{Machine: m.Name, Person: m.person, Key: m.key, Stored: w.holdings(m)}
		// With room for every record, the length of an author's name pushes none out.
		v.Pack = comparablePack(m.Run("context", "--budget", "1000000"), m.person)
		v.Digests, v.Unapplied = digests(m)
		v.Members, _ = rollOf(m)
		v.Records = recordsOf(m)
		w.query(m, "PRAGMA integrity_check(1)", func(rows *sql.Rows) error { return rows.Scan(&v.Integrity) })
		// A node that met a reader or a full disk erases text some seconds later.
		commands := w.history.all()
		within(25*time.Second, func() bool {
			v.Readable = w.readable(m.folder())
			for n := range v.Readable {
				if n < len(commands) && v.Stored.Tombstones[commands[n].UID] {
					return false
				}
			}
			return true
		})
		views = append(views, v)
	}
	mailboxes := []string{w.server.folder()}
	for _, m := range w.machines {
		mailboxes = append(mailboxes, m.copy.dir)
	}
	for _, dir := range mailboxes {
		for _, file := range w.readable(dir) {
			w.t.Fatalf("VIOLATION %s: a mailbox has text in %s, under %s", ruleLeaked, file, dir)
		}
	}
	return views
}

// readable returns the records whose marks are in the files under dir.
func (w *world) readable(dir string) map[int]string {
	files := map[int]string{}
	_, err := os.Stat(dir) // only what lies under it may go meanwhile
	w.must(err)
	w.must(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.Type().IsRegular() {
			return unlessGone(err)
		}
		data, err := os.ReadFile(path)
		records, _ := marksIn(data)
		for _, n := range records {
			files[n] = d.Name()
		}
		return unlessGone(err)
	}))
	return files
}

// holdings reads a machine's ops without decoding them: every write of the run
// has a mark, so an op without one is a tombstone, or else a setting.
func (w *world) holdings(m *machine) holdings {
	h, known := holdings{map[int]bool{}, map[string]bool{}}, map[string]bool{}
	w.query(m, "SELECT lower(hex(uid)), body FROM ops", func(rows *sql.Rows) error {
		var uid string
		var body []byte
		err := rows.Scan(&uid, &body)
		_, commands := marksIn(body)
		for _, n := range commands {
			h.Writes[n] = true
		}
		if len(commands) == 0 {
			h.Tombstones[uid] = true
		}
		return err
	})
	for _, c := range w.history.all() {
		known[c.UID] = true
	}
	for uid := range h.Tombstones {
		if !known[uid] {
			delete(h.Tombstones, uid)
		}
	}
	return h
}

func (w *world) query(m *machine, query string, row func(*sql.Rows) error) {
	db, err := sql.Open("sqlite", "file:"+m.store()+"?mode=ro&_pragma=busy_timeout(60000)")
	w.must(err)
	defer db.Close()
	rows, err := db.Query(query)
	w.must(err)
	defer rows.Close()
	for rows.Next() {
		w.must(row(rows))
	}
	w.must(rows.Err())
}
