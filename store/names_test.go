package store

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRenames(t *testing.T) {
	a := Renames{"~/shop": "old", "old": "new", "other": "elsewhere"}
	require.Equal(t, []string{"new", "old", "~/shop"}, a.Names("~/shop"))

	loop := Renames{"b": "a", "a": "b", "c": "b"}
	require.Equal(t, []string{"a", "b", "c"}, loop.Names("c"))
	require.Equal(t, loop.Names("a"), loop.Names("b"))
}
