package daemon

import (
	"runtime/debug"
	"sync"
	"time"
)

// restAfter is how long after its last large job a node gives memory back.
const restAfter = 5 * time.Second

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
	if a.worked.IsZero() {
		debug.SetGCPercent(400)
	}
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
