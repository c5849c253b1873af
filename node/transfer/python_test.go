package transfer_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/node/journal"
	"engrim/node/transfer"
	"engrim/store"
)

// pythonTables has the shape of a store from before origin_agent, with a column that we do not know.
const pythonTables = `
CREATE TABLE memories (id INTEGER PRIMARY KEY, ts TEXT NOT NULL, project TEXT NOT NULL, type TEXT NOT NULL, summary TEXT NOT NULL,
	detail TEXT, status TEXT NOT NULL DEFAULT 'active', tags TEXT, links TEXT, source TEXT, unheard_of TEXT);
CREATE TABLE log (id INTEGER PRIMARY KEY, ts TEXT NOT NULL, project TEXT NOT NULL, session TEXT, role TEXT NOT NULL, content TEXT, msg_uuid TEXT);
CREATE VIRTUAL TABLE memories_fts USING fts5 (summary, detail, tags, content = 'memories', content_rowid = 'id');
CREATE TRIGGER indexed AFTER INSERT ON memories BEGIN INSERT INTO memories_fts (rowid, summary) VALUES (new.id, new.summary); END;`

// python stands in for the Python engrim at a home of its own.
type python struct {
	node.Config
	t *testing.T
}

func newPython(t *testing.T) python {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	py := python{node.Config{Home: home, UserHome: home}, t}
	py.exec(pythonTables)
	return py
}

func (py python) exec(query string, args ...any) {
	py.t.Helper()
	db, err := sql.Open("sqlite", py.StorePath())
	require.NoError(py.t, err)
	defer db.Close()
	_, err = db.Exec(query, args...)
	require.NoError(py.t, err)
}

func (py python) add(id int, project, summary string) {
	py.exec(`INSERT INTO memories (id, ts, project, type, summary, tags) VALUES (?, '2026-07-06T11:22:17+09:00', ?, 'fact', ?, '[2026]')`, id, project, summary)
}

func (py python) open() nodetest.Machine { return nodetest.Open(py.t, py.Config) }

func TestTakeOverKeepsIDsAndFollowsLaterWrites(t *testing.T) {
	py := newPython(t)
	py.add(3, "shop", "three")
	py.add(7, "shop", "seven")
	m := py.open()
	p := m.Named("shop")
	require.FileExists(t, py.StorePath()+".python-backup")
	require.Equal(t, int64(8), m.Remember(p, "ours").ID)
	m.Reword("3", "three, edited")

	py.add(8, "shop", "theirs, with an id that is taken")
	py.add(9, "shop", "nine")
	py.exec("UPDATE memories SET status = 'done' WHERE id = 3; UPDATE memories SET summary = 'seven, rewritten' WHERE id = 7")
	m = py.open()
	for id, want := range map[string]string{
		"3": "three, edited done", "7": "seven, rewritten active", "8": "ours active", "9": "nine active", "10": "theirs, with an id that is taken active",
	} {
		r, err := m.Records.Get(id)
		require.NoError(t, err)
		require.Equal(t, want, r.Summary+" "+r.Status)
	}
}

func TestTakeOverMakesPathsPortable(t *testing.T) {
	py := newPython(t)
	here, later := filepath.Join(py.Home, "here"), filepath.Join(py.Home, "later")
	py.add(1, here, "here")
	py.add(2, later, "later")
	require.NoError(t, os.MkdirAll(filepath.Join(here, ".git"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(here, ".git", "config"), []byte("[remote \"origin\"]\nurl=git@example.com:acme/shop"), 0o600))
	m := py.open()
	require.Equal(t, []string{"here"}, m.Active(m.Named("example.com/acme/shop")))
	require.Equal(t, []string{"later"}, m.Active(m.Named(later)))

	m.File("later/.git/config", "[remote \"origin\"]\nurl=git@example.com:acme/later")
	require.Equal(t, []string{"later"}, m.Active(m.Folder("later")))
	require.NoError(t, os.RemoveAll(here))
	require.Equal(t, []string{"here"}, m.Active(m.Named(here)))
}

func TestCopiesOfAPythonStoreBecomeOne(t *testing.T) {
	one, two := newPython(t), newPython(t)
	for _, py := range []python{one, two} {
		for id, summary := range []string{"twin", "twin", "edited", "retired"} {
			py.add(id+1, "shop", summary)
		}
	}
	two.exec("UPDATE memories SET status = 'superseded' WHERE id = 4")
	a := one.open()
	a.Reword("3", "the edit")
	b := two.open()
	nodetest.Exchange(a, b)
	require.Equal(t, []string{"the edit", "twin", "twin"}, a.Active(a.Named("shop")))
	require.Equal(t, a.Active(a.Named("shop")), b.Active(b.Named("shop")))
	require.Empty(t, a.Disputed())
}

func TestForgetDeletesThePythonRow(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "kept")
	py.add(2, "shop", "zanzibar")
	f := py.open().Erase("2")
	require.Equal(t, []string{py.StorePath() + ".python-backup"}, f.Backups)
	for _, suffix := range []string{"", "-wal"} {
		content, _ := os.ReadFile(py.StorePath() + suffix)
		require.NotContains(t, string(content), "anzibar")
	}
	py.add(2, "shop", "zanzibar") // as a Python merge of an old copy would
	m := py.open()
	require.Equal(t, []string{"kept"}, m.Active(m.Named("shop")))
}

func TestHookTakesOnlyTheLatestTurns(t *testing.T) {
	py := newPython(t)
	py.exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)
		INSERT INTO log (ts, project, role, content, msg_uuid) SELECT strftime('%FT%TZ', 1.7e9 + i, 'unixepoch'), 'shop', 'user', 'turn ' || i, i FROM n`)
	py.exec(`INSERT INTO log (ts, project, role, content) VALUES ('2026-01-01T00:00:00Z', 'shop', 'user', 'We decided on API_TOKEN=made-up-value-123456 for it.')`)
	py.Wait = 100 * time.Millisecond
	m := py.open()
	taken, err := m.Store.CountTurns(store.TurnFilter{})
	require.NoError(t, err)
	require.Equal(t, 200, taken)
	require.Contains(t, m.Start().Text, "We decided on API_TOKEN=[redacted]")

	_, err = m.Journal.Search(journal.Filter{}, 1)
	require.NoError(t, err)
	total, err := m.Journal.Count(journal.Filter{})
	require.NoError(t, err)
	require.Equal(t, 1001, total)
	pruned, err := m.Journal.Prune(store.TurnFilter{Before: time.Unix(1.7e9+901, 0).UnixMicro()}, false)
	require.NoError(t, err)
	require.Equal(t, 900, pruned)
	require.NoError(t, m.Store.Vacuum())
	content, err := os.ReadFile(py.StorePath())
	require.NoError(t, err)
	require.False(t, strings.Contains(string(content), "turn 899"), "the Python log still holds a pruned turn")
}

func TestMergingBackRepeatsNoTurn(t *testing.T) {
	a, b := nodetest.New(t), nodetest.New(t)
	_, err := a.Journal.Log(a.Named("shop"), []journal.Event{{Role: "user", Content: "logged by hand"}})
	require.NoError(t, err)
	there, err := b.Transfer.Merge(a.Store.Path(), nil, false)
	require.NoError(t, err)
	back, err := a.Transfer.Merge(b.Store.Path(), nil, false)
	require.NoError(t, err)
	require.Equal(t, []int{1, 0}, []int{there.Turns, back.Turns})
}

func TestMerge(t *testing.T) {
	py, other, m := newPython(t), nodetest.New(t), nodetest.New(t)
	py.add(1, "shop", "from python")
	py.add(2, "blog", "elsewhere")
	py.exec(`INSERT INTO log (ts, project, role, content) VALUES ('2026-01-01T00:00:00Z', 'shop', 'user', 'hello')`)
	other.Remember(other.Named("shop"), "from ours")
	merge := func(path string, dryRun bool) [4]int {
		done, err := m.Transfer.Merge(path, []string{"shop"}, dryRun)
		require.NoError(t, err)
		return [4]int{len(done.Added), len(done.Changed), done.Skipped, done.Turns}
	}
	require.Equal(t, [4]int{1, 0, 0, 1}, merge(py.StorePath(), true))
	require.Equal(t, [4]int{1, 0, 0, 1}, merge(py.StorePath(), false))
	require.Equal(t, [4]int{0, 0, 1, 0}, merge(py.StorePath(), false))
	require.Equal(t, [4]int{1, 0, 0, 0}, merge(other.Store.Path(), false))
	require.Equal(t, []string{"from ours", "from python"}, m.Active(m.Named("shop")))

	py.exec("UPDATE memories SET status = 'done'")
	require.Equal(t, [4]int{0, 1, 0, 0}, merge(py.StorePath(), false))
	py.exec("UPDATE memories SET status = 'active'")
	require.Equal(t, [4]int{0, 0, 1, 0}, merge(py.StorePath(), false))
	require.NoFileExists(t, py.StorePath()+".python-backup")

	m.File("junk.db", strings.Repeat("junk", 2000))
	for _, path := range []string{m.Path("junk.db"), m.Path("missing.db"), m.Store.Path()} {
		_, err := m.Transfer.Merge(path, nil, false)
		require.ErrorContains(t, err, path)
	}
}

func TestScrubSecretsOfAPythonStore(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "clean")
	py.add(2, "shop", "Staging uses postgres://app:madeupword@db/x")
	py.exec(`ALTER TABLE log ADD raw TEXT; INSERT INTO log (ts, project, role, content, raw) VALUES ('', 'shop', 'user', 'hi', '{"password": "madeupword"}')`)
	m := py.open()
	found, err := m.Transfer.FindSecrets()
	require.NoError(t, err)
	require.Equal(t, []int64{2}, found.Records)
	require.Len(t, found.Files, 2)

	require.NoError(t, m.Transfer.ScrubSecrets(found))
	m = py.open()
	r, err := m.Records.Get("2")
	require.NoError(t, err)
	require.Equal(t, "Staging uses postgres://app:[redacted]@db/x", r.Summary)
	require.Len(t, m.Active(m.Named("shop")), 2)
	found, err = m.Transfer.FindSecrets()
	require.NoError(t, err)
	require.False(t, found.Found())
	files, err := filepath.Glob(py.StorePath() + "*")
	require.NoError(t, err)
	for _, file := range files {
		if !strings.HasSuffix(file, "-shm") {
			content, err := os.ReadFile(file)
			require.NoError(t, err)
			require.False(t, strings.Contains(string(content), "adeupword"), file)
		}
	}
}

func TestScrubKeepsWhenARecordEnded(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "Staging uses postgres://app:madeupword@db/x")
	py.exec("UPDATE memories SET status = 'superseded'")
	m := py.open()
	before, err := m.Records.Get("1")
	require.NoError(t, err)
	found, err := m.Transfer.FindSecrets()
	require.NoError(t, err)
	require.NoError(t, m.Transfer.ScrubSecrets(found))
	after, err := m.Records.Get("1")
	require.NoError(t, err)
	require.NotEqual(t, before.UID, after.UID)
	require.Equal(t, before.Until, after.Until)
}

func TestPlanUpgradeChangesNothing(t *testing.T) {
	py := newPython(t)
	py.add(1, "shop", "one")
	before, err := os.ReadFile(py.StorePath())
	require.NoError(t, err)
	plan, err := transfer.PlanUpgrade(py.Config)
	require.NoError(t, err)
	require.Contains(t, strings.Join(plan.Steps, "\n"), "1 record")
	after, err := os.ReadFile(py.StorePath())
	require.NoError(t, err)
	require.Equal(t, before, after)

	py.open()
	plan, err = transfer.PlanUpgrade(py.Config)
	require.NoError(t, err)
	require.Empty(t, plan.Steps)
	require.False(t, plan.Unfinished)
}
