package daemon

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"engrim/node"
)

// followWrites seals and spreads each write as soon as it hears of one.
func (d *daemon) followWrites() {
	for {
		if d.refresh() == nil && d.hasSpaces() {
			_, err := d.online()
			d.problem("listen", err)
		}
		signal(d.logged)
		select {
		case <-d.ctx.Done():
			return
		case <-d.written:
		}
	}
}

func (d *daemon) upkeep() {
	for {
		d.problem("upkeep", errors.Join(d.home.Upkeep(), d.replica.Upkeep()))
		// Entries get their vectors as they are applied; these are the ones from
		// before a model was installed. Doctor reports a model's problems.
		_, _ = d.node.Embed(d.ctx, node.EmbedOptions{Later: true})
		d.prune()
		for range upkeepEvery / choresEvery {
			select {
			case <-d.ctx.Done():
				return
			case <-time.After(choresEvery):
				// A reader may have blocked the scrub that follows a forget.
				_ = d.home.Store.Scrub()
				d.problem("python", d.node.Transfer.CatchUp())
				if d.appetite.rest() {
					d.home.Store.Shrink()
				}
			}
		}
	}
}

func (d *daemon) repeat(name string, job node.Job) {
	for {
		pause, err := job(d.ctx, d.node)
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
		d.problem(name, err)
		select {
		case <-d.ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// restAfter is how long after its last large job a node gives memory back.
const restAfter = 5 * time.Second

// headroom is how much garbage a large job may leave between collections.
const headroom = 32 << 20

// appetite trades memory for speed during large jobs only. The live heap is so
// small that a first sync would otherwise spend a tenth of its time collecting.
type appetite struct {
	mu     sync.Mutex
	worked time.Time // zero at rest
	pacing bool      // pace will run after the next collection
}

// work notes that a large job is, or may be, under way.
func (a *appetite) work() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.worked = time.Now(); !a.pacing {
		a.pace()
	}
}

// pace sets the headroom, and again after each collection until the work is over: the
// runtime takes it as a share of the live heap, which a large job multiplies. It needs mu.
func (a *appetite) pace() {
	if a.pacing = !a.worked.IsZero(); !a.pacing {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	heap := max(1, int64(live[0].Value.Uint64()))
	debug.SetGCPercent(int(min(400, max(50, 100*headroom/heap))))
	// The limit makes the runtime give freed pages back at once.
	debug.SetMemoryLimit(heap + max(heap, 2*headroom)*4/5)
	runtime.AddCleanup(new([64]byte), func(a *appetite) {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.pace()
	}, a)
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
	debug.SetMemoryLimit(math.MaxInt64)
	debug.FreeOSMemory()
	return true
}
