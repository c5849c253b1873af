package store

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
)

func TestBindingGivesWayAndOutlivesAKill(t *testing.T) {
	const count = 3 * bulkStep
	s, err := Open(filepath.Join(t.TempDir(), "memory.db"))
	require.NoError(t, err)
	defer s.Close()
	var team Space
	require.NoError(t, s.Write(func(tx *Tx) (err error) {
		team, err = tx.AddSpace("acme", "me")
		for i := 0; i < 2*count && err == nil; i++ {
			project := []string{"shop", "blog"}[i%2]
			err = tx.Change(team, crdt.NewUID(), map[string]string{FieldProject: project, FieldType: "fact", FieldSummary: fmt.Sprint("note ", i)}, time.Now())
		}
		return err
	}))
	shown := func() int {
		n, err := s.Count(Filter{})
		require.NoError(t, err)
		return n
	}
	bind := func(killed bool, projects ...string) {
		require.NoError(t, s.Write(func(tx *Tx) error {
			var bindings []Binding
			for _, project := range projects {
				bindings = append(bindings, Binding{Project: project, Space: team})
			}
			tx.knocker.knock()
			err := tx.SetBindings(bindings)
			tx.unshown = tx.unshown && !killed
			return err
		}))
	}

	bind(true, "shop")
	require.Equal(t, bulkStep/2, shown())
	require.NoError(t, s.ShowBound())
	require.Equal(t, count, shown())

	bind(false, "shop", "blog")
	require.Equal(t, 2*count, shown())

	bind(true) // hiding never waits
	require.Zero(t, shown())
	require.NoError(t, s.ShowBound())
	left, err := s.Locals(unshownKey)
	require.NoError(t, err)
	require.Empty(t, left)
}
