package store_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/store"
)

func open(t *testing.T) *store.Store {
	t.Helper()
	s, err := store.Open(filepath.Join(t.TempDir(), "a b#?%", "memory.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func fact(summary string) map[string]string {
	return map[string]string{store.FieldProject: "shop", store.FieldType: "fact", store.FieldSummary: summary}
}

func apply(t *testing.T, s *store.Store, ops ...crdt.Op) {
	t.Helper()
	require.NoError(t, s.Write(func(tx *store.Tx) error {
		for _, op := range ops {
			if _, err := tx.Apply(store.Personal, op.Encode(), store.Origin{}); err != nil {
				return err
			}
		}
		return nil
	}))
}

func all(t *testing.T, s *store.Store) []store.Record {
	t.Helper()
	records, err := s.List(store.Filter{Stale: true}, -1)
	require.NoError(t, err)
	return records
}

func TestEditThatArrivesFirstWaitsForItsRecord(t *testing.T) {
	s, uid := open(t), crdt.NewUID()
	first := crdt.Next(uid, nil, fact("old"), 1)
	apply(t, s, crdt.Op{UID: uid, Stamp: 2, Set: map[string]string{store.FieldSummary: "new"}})
	require.Empty(t, all(t, s))
	apply(t, s, first, first)
	require.Len(t, all(t, s), 1)
	require.Equal(t, "new", all(t, s)[0].Summary)
}

func TestForgottenRecordStaysGone(t *testing.T) {
	s, uid := open(t), crdt.NewUID()
	first := crdt.Next(uid, nil, fact("gone"), 1)
	apply(t, s, first, crdt.Tombstone(uid), first, crdt.Next(uid, nil, fact("back"), 9))
	require.Empty(t, all(t, s))
	require.ErrorIs(t, s.Write(func(tx *store.Tx) error { return tx.Change(store.Personal, uid, fact("again"), time.Now()) }), store.ErrForgotten)
}

// Pages split and merge as records come, change and go, which is when SQLite
// could leave a stray copy behind.
func TestForgottenTextLeavesEveryFile(t *testing.T) {
	s, r := open(t), rand.New(rand.NewPCG(1, 2))
	const count = 1200
	word := func(i int) string { return crdt.DeriveUID("word", fmt.Sprint(i)).String() }
	for round := range 3 {
		var ops []crdt.Op
		for _, i := range r.Perm(count) {
			ops = append(ops, crdt.Next(crdt.DeriveUID(fmt.Sprint(i)), nil, fact(word(i)+strings.Repeat(" filler", r.IntN(60))), int64(round)))
		}
		apply(t, s, ops...)
	}
	gone := r.Perm(count)[:count/2]
	var tombstones []crdt.Op
	for _, i := range gone {
		tombstones = append(tombstones, crdt.Tombstone(crdt.DeriveUID(fmt.Sprint(i))))
	}
	apply(t, s, tombstones...)
	require.NoError(t, s.Scrub())
	require.Len(t, all(t, s), count-len(gone))

	files, err := os.ReadDir(filepath.Dir(s.Path()))
	require.NoError(t, err)
	var content []byte
	for _, f := range files {
		b, err := os.ReadFile(filepath.Join(filepath.Dir(s.Path()), f.Name()))
		require.NoError(t, err)
		content = append(content, b...)
	}
	left := 0
	for _, i := range gone {
		if bytes.Contains(content, []byte(word(i)[6:])) {
			left++
		}
	}
	require.Zero(t, left, "forgotten records still readable")
	require.True(t, bytes.Contains(content, []byte(all(t, s)[0].Summary)))
}

func TestRebuildKeepsRecordsAndIDs(t *testing.T) {
	s := open(t)
	gone := crdt.NewUID()
	apply(t, s, crdt.Next(gone, nil, fact("one"), 1), crdt.Next(crdt.NewUID(), nil, fact("two"), 2), crdt.Tombstone(gone))
	before := all(t, s)
	require.NoError(t, s.Write(func(tx *store.Tx) error {
		require.NoError(t, tx.Set(store.Personal, "alias/a", "b", time.Now()))
		n, err := tx.Rebuild()
		require.Equal(t, 1, n)
		return err
	}))
	require.Equal(t, before, all(t, s))
	settings, err := s.Settings(store.Personal, "alias/")
	require.NoError(t, err)
	require.Equal(t, map[string]string{"a": "b"}, settings)
}

func TestReadsGoOnWhileLocked(t *testing.T) {
	s := open(t)
	require.NoError(t, s.Write(func(*store.Tx) error {
		other, err := store.OpenWaiting(s.Path(), 0)
		require.NoError(t, err)
		defer other.Close()
		require.Empty(t, all(t, other))
		require.ErrorIs(t, other.Write(func(*store.Tx) error { return nil }), store.ErrLocked)
		return nil
	}))
}

func TestUnusableFileIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	garbage, newer := filepath.Join(dir, "garbage.db"), filepath.Join(dir, "newer.db")
	require.NoError(t, os.WriteFile(garbage, bytes.Repeat([]byte("junk"), 2000), 0o600))
	db, err := sql.Open("sqlite", newer)
	require.NoError(t, err)
	_, err = db.Exec("PRAGMA user_version = 99")
	require.NoError(t, err)
	require.NoError(t, db.Close())

	for path, want := range map[string]error{garbage: store.ErrDamaged, newer: store.ErrNewer} {
		before, err := os.ReadFile(path)
		require.NoError(t, err)
		_, err = store.Open(path)
		require.ErrorIs(t, err, want)
		after, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, before, after)
	}
}

func TestStoreMigratedByANewerEngrimTakesNoMoreWrites(t *testing.T) {
	s, err := store.Open(filepath.Join(t.TempDir(), "memory.db"))
	require.NoError(t, err)
	defer s.Close()
	db, err := sql.Open("sqlite", s.Path())
	require.NoError(t, err)
	_, err = db.Exec("PRAGMA user_version = 99")
	require.NoError(t, err)
	require.NoError(t, db.Close())

	require.ErrorIs(t, s.Write(func(tx *store.Tx) error { return tx.SetLocal("key", "value") }), store.ErrNewer)
}
