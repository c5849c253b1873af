//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"
)

// The most memory that any one process may use, and that of a first sync.
const ceiling, syncCeiling int64 = 300e6, 200e6

// A first sync of large records may take so many times their rebuild, and so many times that of small records.
const (
	small, large           = 10_000, 100_000
	perRebuild, perTenfold = 3, 12
	// A first pairing also seals every record, and here both of its machines share the cores.
	pairingPerRebuild = 4
)

// longest is the wall time that some jobs may take at any size.
var longest = map[job]time.Duration{meanwhile: time.Second, firstPack: 5 * time.Second}

// A budget is how many bytes a job may read and write.
type budget struct{ fixed, perRecord int64 }

// A record's row takes about 500 bytes, so a scan of the table breaks any of the first three.
var (
	flat      = budget{500e3, 0}     // a few paths through trees
	search    = budget{5e6, 200}     // a card of every record, and a bounded number of whole ones
	wholeList = budget{5e6, 400}     // an index or two from end to end
	wholeFile = budget{1e6, 8e3}     // two readings of the file
	firstSync = budget{5e6, 30_000}  // ten times what the store grows by
	bulk      = budget{1e6, 120_000} // for every record, a page of each index through the write-ahead log
)

// faults lists what passes a bound.
func faults(t *table[usage]) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	for _, r := range t.rows {
		syncs, memory := r.budget == firstSync, ceiling
		if syncs {
			memory = syncCeiling
		}
		for _, size := range t.sizes {
			u := r.bySize[size]
			if u.peak > memory {
				fault("%s takes %s at %d records, over the ceiling of %s", r.name, volume(u.peak), size, volume(memory))
			}
			if allowed := r.fixed + r.perRecord*int64(size); u.moved > allowed {
				fault("%s reads and writes %s at %d records, over its budget of %s", r.name, volume(u.moved), size, volume(allowed))
			}
			if limit, ok := longest[r.job]; ok && u.wall > limit {
				fault("%s takes %s at %d records, over %s", r.name, duration(u.wall), size, duration(limit))
			}
		}
		if !syncs {
			continue
		}
		took, times := r.bySize[large].wall, perRebuild
		if r.job == sending || r.job == receiving {
			times = pairingPerRebuild
		}
		if base := t.cell(rebuild, large).wall; took > time.Duration(times)*base {
			fault("%s takes %s at %d records, over %d times their rebuild's %s", r.name, duration(took), large, times, duration(base))
		}
		if base := r.bySize[small].wall; slices.Contains(t.sizes, small) && took > perTenfold*base {
			fault("%s takes %s at %d records, over %d times its %s at %d", r.name, duration(took), large, perTenfold, duration(base), small)
		}
	}
	return faults
}
