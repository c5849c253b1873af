package p2p

import (
	"net/netip"
	"slices"
	"time"
)

// Watch notices that the machine has slept or changed networks. No system
// reports both without cgo, so call Check every few seconds.
type Watch struct {
	addrs []netip.Addr
	last  time.Time
}

// NewWatch starts from the network as it is now.
func NewWatch() *Watch { return &Watch{localAddrs(), time.Now()} }

// Check reports whether peers should be looked for again, and whether the
// connections made so far are probably dead.
func (w *Watch) Check() (changed, cut bool) { return w.check(localAddrs(), time.Now()) }

func (w *Watch) check(addrs []netip.Addr, now time.Time) (changed, cut bool) {
	// The monotonic clock stops during sleep; the wall clock does not.
	now = now.Round(0)
	before := *w
	*w = Watch{addrs, now}
	cut = now.Sub(before.last) > time.Minute ||
		slices.ContainsFunc(before.addrs, func(a netip.Addr) bool { return !slices.Contains(addrs, a) })
	return cut || len(addrs) != len(before.addrs), cut
}
