package home

import (
	"os"

	"github.com/gofrs/flock"

	"engrim/node/control"
	"engrim/store/durable"
)

// Wrote does what follows a write.
func (h *Home) Wrote() {
	control.Wake(h.Config.Home)
	if !h.Hurried() && h.Upkeep != nil && !h.erasing() {
		_ = h.Upkeep() // what fails stays pending
	}
}

// Erasing keeps other writes from doing upkeep while count things are erased in batches, since each would
// join in and scrub the file. The caller scrubs, and then calls done. If it dies, the next write takes over.
func (h *Home) Erasing(count int) (done func()) {
	lock := h.erasureLock()
	if count > SlowBatch {
		_, _ = lock.TryLock() // without it, others are only slower
	}
	return func() { _ = lock.Unlock() }
}

func (h *Home) erasing() bool {
	lock := h.erasureLock()
	if _, err := os.Lstat(lock.Path()); err != nil {
		return false
	}
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return !free && err == nil
}

func (h *Home) erasureLock() *flock.Flock { return durable.NewLock(h.Store.Path() + ".erase") }
