package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/scripts/internal/lab"
)

var bin string

func TestMain(m *testing.M) { os.Exit(lab.Main(&bin, m.Run)) }

// releases runs test on each release's folder.
func releases(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	kept, err := os.ReadDir("testdata")
	require.NoError(t, err)
	require.NotEmpty(t, kept)
	for _, version := range kept {
		dir, err := filepath.Abs(filepath.Join("testdata", version.Name()))
		require.NoError(t, err)
		t.Run(version.Name(), func(t *testing.T) { test(t, dir) })
	}
}

func opened(t *testing.T, dir string) release { return release{t, lab.New(t, bin), dir} }

func read[T any](t *testing.T, dir, name string) (v T) {
	release{t: t, dir: dir}.read(name, &v)
	return v
}

// decoded returns v as it would be read from a file of JSON.
func decoded(t *testing.T, v any) (plain any) {
	text, err := json.Marshal(v)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &plain))
	return plain
}

// holds checks that got has all that want has. Objects may have gained fields.
func holds(t *testing.T, where string, want, got any) {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key := range want {
			if _, ok := got[key]; assert.True(t, ok, "%s has lost %q", where, key) {
				holds(t, where+"/"+key, want[key], got[key])
			}
		}
	case []any:
		if got, _ := got.([]any); assert.Len(t, got, len(want), where) {
			for i := range want {
				holds(t, fmt.Sprint(where, "/", i), want[i], got[i])
			}
		}
	default:
		assert.Equal(t, want, got, where)
	}
}

func TestReleasedFilesAndCommandsStillWork(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		for name, want := range read[map[string]any](t, dir, "answers.json") {
			t.Run(name, func(t *testing.T) {
				require.NotEmpty(t, want)
				holds(t, name, want, decoded(t, uses[name](opened(t, dir))))
			})
		}
	})
}

func query(t *testing.T, m *lab.Machine, statement string) (column []string) {
	db, err := sql.Open("sqlite", filepath.Join(home(m), "memory.db"))
	require.NoError(t, err)
	defer db.Close()
	rows, err := db.Query(statement)
	require.NoError(t, err)
	for rows.Next() {
		column = append(column, "")
		require.NoError(t, rows.Scan(&column[len(column)-1]))
	}
	require.NoError(t, rows.Err())
	return column
}

// A change to the schema that comes without a migration fails here.
func TestReleasedStoreGetsTheSchemaOfANewOne(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		r := opened(t, dir)
		schema := func(m *lab.Machine) []string {
			m.Add("A write goes through")
			return query(t, m, `
				SELECT name FROM sqlite_schema
				UNION SELECT concat_ws(' ', s.name, c.name, c.type, c."notnull", c.pk) FROM sqlite_schema s, pragma_table_xinfo(s.name) c
				UNION SELECT concat_ws(' ', s.name, c.seqno, c.name) FROM sqlite_schema s, pragma_index_info(s.name) c
				UNION SELECT user_version FROM pragma_user_version
				ORDER BY 1`)
		}
		require.Equal(t, schema(r.blank("new")), schema(r.thaw("laptop")))
	})
}

func TestNewerStoreIsRefusedAndLeftUntouched(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		r := opened(t, dir)
		m := r.thaw("laptop")
		query(t, m, "PRAGMA user_version = 1000")
		file := filepath.Join(home(m), "memory.db")
		before, err := os.ReadFile(file)
		require.NoError(t, err)

		for _, args := range [][]string{
			{"list"}, {"add", "-t", "fact", "-s", "Too late"}, {"forget", "1"}, {"rebuild"}, {"upgrade", "--yes"}, {"prune", "--vacuum"},
			{"import", r.path("export.jsonl")}, {"status"}, {"sync"}, {"node", "run"}, {"home", "move", filepath.Join(m.Home, "moved")},
		} {
			_, err := m.Try(args...)
			require.ErrorContains(t, err, "written by a newer engrim")
		}
		_, err = r.blank("other").Try("restore", file)
		require.ErrorContains(t, err, "written by a newer engrim")
		// A hook lets the agent carry on, and doctor says why it had no memory.
		for _, hook := range [][]string{{"hook"}, {"assist"}, {"log", "--hook"}} {
			require.NotContains(t, m.Pipe(`{"session_id": "s", "prompt": "Why do orders live in Postgres?"}`, hook...), "Postgres")
		}
		report, _ := m.Try("doctor", "--fix")
		require.Contains(t, report, "written by a newer engrim")

		after, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Equal(t, before, after)
	})
}
