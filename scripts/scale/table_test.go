//go:build linux

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCheckFindsWhatGrowsWrongly(t *testing.T) {
	for _, c := range []struct {
		growth growth
		large  usage
		fault  string
	}{
		{flat, usage{moved: 120}, ""},
		{flat, usage{moved: 400}, "moves 4.0 times"},
		{search, usage{moved: 400}, "moves 4.0 times"},
		{linear, usage{moved: 500}, ""},
		{linear, usage{moved: 1600}, "moves 16.0 times"},
		{flat, usage{moved: 100, peak: ceiling + 1}, "over the ceiling"},
	} {
		results := &table[usage]{sizes: []int{1000, 4000}}
		results.add(job{"job", c.growth}, 1000, usage{moved: 100})
		results.add(job{"job", c.growth}, 4000, c.large)
		if found := faults(results); c.fault == "" {
			require.Empty(t, found)
		} else {
			require.Len(t, found, 1)
			require.Contains(t, found[0], c.fault)
		}
	}
}
