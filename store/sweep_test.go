package store_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"engrim/crdt"
	"engrim/store"

	"github.com/stretchr/testify/require"
)

// Changes to many records only mark words in the index, and a lone forget takes them off their pages. No order of the two may leave one.
func TestForgottenWordsLeaveAfterChangesInBulk(t *testing.T) {
	const count, changed = 1200, 100
	s, random := open(t), rand.New(rand.NewPCG(1, 1))
	uid := func(i int) crdt.UID { return crdt.DeriveUID(fmt.Sprint(i)) }
	var ops []crdt.Op
	for i := range count {
		ops = append(ops, crdt.Next(uid(i), nil, fact(word(i)), 0))
	}
	apply(t, s, ops...)
	var gone []int
	for round := range 12 {
		for range 1 + random.IntN(3) {
			set := map[string]string{store.FieldDetail: fmt.Sprint("round ", round), store.FieldStatus: []string{store.Active, store.Superseded}[random.IntN(2)]}
			require.NoError(t, s.Write(func(tx *store.Tx) (err error) {
				for i := len(gone); i < changed && err == nil; i++ {
					err = tx.Change(store.Personal, uid(i), set, time.Now())
				}
				return err
			}))
		}
		for range 2 { // the first finds the index marked, and the second swept
			apply(t, s, crdt.Tombstone(uid(len(gone))))
			gone = append(gone, len(gone))
			require.NoError(t, s.Scrub())
			require.Zero(t, readable(t, s, gone), "forgotten records still readable in round %d", round)
		}
	}
	integrity, _, err := s.Check()
	require.NoError(t, err)
	require.Equal(t, "ok", integrity)
	for _, i := range []int{changed - 1, changed, count - 1} {
		hits, err := store.Collect(s.View, func(id *int64) []any { return []any{id} },
			"SELECT rowid FROM search_words(?)", fmt.Sprintf("1_%s OR 2_%[1]s", word(i)))
		require.NoError(t, err)
		require.Len(t, hits, 1)
	}
}
