package daemon

import (
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// restAfter is how long after its last large job a node gives memory back.
const restAfter = 5 * time.Second

// headroom is how much garbage a large job may leave between collections.
const headroom = 48 << 20

// appetite trades memory for speed during large jobs only. The live heap is so
// small that a first sync would otherwise spend a tenth of its time collecting.
type appetite struct {
	mu     sync.Mutex
	worked time.Time // zero at rest
}

// work notes that a large job is, or may be, under way.
func (a *appetite) work() {
	a.mu.Lock()
	defer a.mu.Unlock()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(400, max(50, 100*headroom/max(1, live[0].Value.Uint64())))))
	a.worked = time.Now()
}

// rest reports, once, that the work is over, having freed the heap.
func (a *appetite) rest() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.worked.IsZero() || time.Since(a.worked) < restAfter {
		return false
	}
	a.worked = time.Time{}
	debug.SetGCPercent(50)
	debug.FreeOSMemory()
	return true
}
