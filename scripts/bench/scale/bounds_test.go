//go:build linux

package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestCheckFindsWhatIsOverItsLimit(t *testing.T) {
	const size = 40_000
	results := &table[usage]{sizes: []int{size}}
	results.add(job{"cards", search}, size, usage{moved: 100 * size, peak: ceiling})
	results.add(job{"scan", search}, size, usage{moved: 500 * size})
	results.add(job{"hoard", flat}, size, usage{peak: 2 * ceiling})
	require.Equal(t, []string{
		"scan reads and writes 20.0 MB at 40000 records, over its budget of 13.0 MB",
		"hoard takes 600.0 MB at 40000 records, over the ceiling of 300.0 MB",
	}, faults(results))
}

func TestCheckHoldsAFirstSyncToItsBounds(t *testing.T) {
	results := &table[usage]{sizes: []int{small, large}}
	results.add(rebuild, large, usage{wall: 10 * time.Second})
	results.add(sending, small, usage{wall: 2500 * time.Millisecond})
	results.add(sending, large, usage{wall: 30 * time.Second, peak: syncCeiling})
	results.add(receiving, small, usage{wall: 4 * time.Second})
	results.add(receiving, large, usage{wall: 41 * time.Second, peak: 201e6})
	results.add(joining, small, usage{wall: 2 * time.Second})
	results.add(joining, large, usage{wall: 31 * time.Second})
	results.add(meanwhile, large, usage{wall: 3 * time.Second})
	results.add(firstPack, small, usage{wall: 6 * time.Second})
	require.Equal(t, []string{
		"First sync, receiver takes 201.0 MB at 100000 records, over the ceiling of 200.0 MB",
		"First sync, receiver takes 41.0 s at 100000 records, over 4 times their rebuild's 10.0 s",
		"First sync, out of it takes 31.0 s at 100000 records, over 3 times their rebuild's 10.0 s",
		"First sync, out of it takes 31.0 s at 100000 records, over 12 times its 2.0 s at 10000",
		"Slowest `add` during one takes 3.0 s at 100000 records, over 1.0 s",
		"A token's first pack, from Git takes 6.0 s at 10000 records, over 5.0 s",
	}, faults(results))
}
