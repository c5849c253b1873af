package store_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/store"
	"engrim/store/search"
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

// In one transaction, records are indexed on other goroutines, replaced by their topic and
// changed again before any of it reaches the index.
func TestBulkWriteEqualsSingleWrites(t *testing.T) {
	var ops []crdt.Op
	for _, i := range rand.New(rand.NewPCG(3, 4)).Perm(150) {
		fields := fact(fmt.Sprint("cache entry ", word(i)))
		fields[store.FieldTS] = time.Unix(int64(i), 0).UTC().Format(time.RFC3339)
		if i%2 == 0 {
			fields[store.FieldTopic] = fmt.Sprint("topic", i%6)
		}
		first := crdt.Next(crdt.NewUID(), nil, fields, 1)
		switch ops = append(ops, first); i % 5 {
		case 0:
			ops = append(ops, crdt.Tombstone(first.UID))
		case 1:
			ops = append(ops, crdt.Op{UID: first.UID, Stamp: 9, Set: map[string]string{store.FieldSummary: "queue entry"}})
		}
	}
	single, bulk := open(t), open(t)
	for _, op := range ops {
		apply(t, single, op)
	}
	require.NoError(t, bulk.Write(func(tx *store.Tx) error {
		tx.InBulk()
		for _, op := range ops {
			if _, err := tx.Apply(store.Personal, op.Encode(), store.Origin{}); err != nil {
				return err
			}
		}
		return nil
	}))
	require.Equal(t, all(t, single), all(t, bulk))
	for _, text := range []string{"cache", "queue"} {
		for _, f := range []store.Filter{{}, {Stale: true, StaleOnly: true}} {
			want, err := single.Search(search.Query{Text: text, Limit: 200}, f)
			require.NoError(t, err)
			require.NotEmpty(t, want)
			got, err := bulk.Search(search.Query{Text: text, Limit: 200}, f)
			require.NoError(t, err)
			require.Equal(t, want, got)
		}
	}
}

func TestACopyThatBecomesTheStoreIsWrittenBesideAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "restored.db")
	require.NoError(t, open(t).CopyTo(path))
	s, err := store.Open(path)
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.Read(func(tx *store.Tx) error {
		_, err := tx.OpsAfter(0, 1)
		apply(t, s, crdt.Next(crdt.NewUID(), nil, fact("written meanwhile"), 1))
		return err
	}))
}
