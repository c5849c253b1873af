//go:build unix

package node_test

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/node/internal/nodetest"
	"engrim/store"
)

// BenchmarkGrowth gives, for each step, the processor time of n and of ten times n, and the longest
// that another writer had to wait for the lock during the latter.
func BenchmarkGrowth(b *testing.B) {
	for _, c := range []struct {
		name string
		n    int
		job
	}{
		{"edits", 300, edited(rewording)}, {"concurrent", 300, edited(racing)}, {"tags", 500, edited(retagging)},
		{"verdicts", 500, edited(judging)}, {"setting", 500, edited(resetting)},
		{"topic", 500, lined(onTopic)}, {"chain", 500, lined(inChain)}, {"records", 200, lined(unrelated)},
		{"turns", 1000, logged}, {"proposals", 50, proposed}, {"team", 300, teamed}, {"unpair", 300, unpaired},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				small := map[string]time.Duration{}
				for _, n := range []int{c.n, 10 * c.n} {
					c.job(nodetest.New(b), n, func(step string, on nodetest.Machine, run func() error) {
						cpu, wait := cost(on, run)
						if n == c.n {
							small[step] = cpu
							return
						}
						fmt.Printf("%-10s %-16s %6d: %5d ms %6d: %6d ms %5.1f times, wait %5d ms\n", c.name, step,
							c.n, small[step].Milliseconds(), n, cpu.Milliseconds(), float64(cpu)/float64(small[step]), wait.Milliseconds())
					})
				}
			}
		})
	}
}

func cost(m nodetest.Machine, run func() error) (cpu, wait time.Duration) {
	used := func() time.Duration {
		var u syscall.Rusage
		require.NoError(m.T, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
		return time.Duration(u.Utime.Nano() + u.Stime.Nano())
	}
	other := ok(store.OpenWaiting(m.Store.Path(), time.Hour))
	defer other.Close()
	done := make(chan error)
	runtime.GC()
	start := used()
	go func() { done <- run() }()
	for {
		select {
		case err := <-done:
			require.NoError(m.T, err)
			return used() - start, wait
		case <-time.After(20 * time.Millisecond):
			asked := time.Now()
			require.NoError(m.T, other.Write(func(*store.Tx) error { return nil }))
			wait = max(wait, time.Since(asked))
		}
	}
}
