package replica

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/store"
	"engrim/sync/reconcile"
)

func (m *machine) fill(space store.Space, count int) {
	require.NoError(m.t, m.store.Write(func(tx *store.Tx) (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = tx.Change(space, crdt.NewUID(), fact(fmt.Sprint("note ", i)), m.now())
		}
		return err
	}))
}

// A revision is a transaction that added entries.
func TestManyEntriesTakeFewTransactions(t *testing.T) {
	const count = 4000
	c := newClock()
	a, b := c.machine(t, "a"), c.machine(t, "b")
	a.pair(b)
	space := a.circle(store.Personal).id()
	a.fill(store.Personal, count)
	sealing, receiving := a.circle(store.Personal).Revision, b.circle(store.Personal).Revision
	require.Equal(t, count, must(a.Seal()))
	require.EqualValues(t, 1, a.circle(store.Personal).Revision-sealing)
	require.NoError(t, b.round(a, space, nil))
	require.LessOrEqual(t, b.circle(store.Personal).Revision-receiving, int64(4))
	require.Equal(t, count, must(b.store.Count(store.Filter{})))

	t.Run("and what is held back is stored once, at the flush", func(t *testing.T) {
		from := must(a.OpenMailbox(space))
		a.fill(store.Personal, 30)
		must(a.Seal())
		held := must(must(b.OpenMailbox(space)).Set(reconcile.Entries))
		items := must(from.Get(reconcile.Entries, slices.DeleteFunc(must(from.Set(reconcile.Entries)).IDs(), held.Has)))
		to := must(b.OpenMailbox(space)).(reconcile.Queuer)
		require.NoError(t, errors.Join(to.Queue(items[:20]), to.Queue(items[20:25]), to.Queue(items[22:]), to.Flush()))
		require.Equal(t, count+30, must(b.store.Count(store.Filter{})))
		require.Zero(t, b.gathering.Load())
	})
}
