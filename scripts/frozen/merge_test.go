package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// The other store is read as it is, so a query for a later version's column fails here.
func TestReleasedStoreIsMergedAndLeftAsItIs(t *testing.T) {
	releases(t, func(t *testing.T, dir string) {
		r := opened(t, dir)
		file := filepath.Join(home(r.thaw("laptop")), "memory.db")
		before, err := os.ReadFile(file)
		require.NoError(t, err)

		m := r.blank("other")
		m.Run("merge", file)
		require.Contains(t, query(t, m, "SELECT group_concat(summary) FROM records")[0], "Postgres")
		after, err := os.ReadFile(file)
		require.NoError(t, err)
		require.Equal(t, before, after)
	})
}
