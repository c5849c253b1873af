package node_test

import (
	"database/sql/driver"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/node/journal"
	"engrim/store"
)

// A meter watches the connections to stores that are opened during a test.
type meter struct {
	mu      sync.Mutex
	conns   []*metered
	longest int // the most pages that one write has touched
	commits int
	// before, if set, is called before each commit with its number, and fails it by returning false.
	before func(commit int) bool
}

type metered struct {
	connection
	pages, committed int
}

type connection interface {
	sqlite.DBStatus
	sqlite.HookRegisterer
	driver.Validator
}

var watching atomic.Pointer[meter]

func init() {
	sqlite.RegisterConnectionHook(func(conn sqlite.ExecQuerierContext, _ string) error {
		if m := watching.Load(); m != nil {
			m.add(&metered{connection: conn.(connection)})
		}
		return nil
	})
}

func watch(t *testing.T) *meter {
	m := new(meter)
	watching.Store(m)
	t.Cleanup(func() { watching.Store(nil) })
	return m
}

func (m *meter) add(c *metered) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conns = append(m.conns, c)
	c.RegisterCommitHook(func() int32 {
		m.mu.Lock()
		m.longest, c.committed = max(m.longest, c.touched()-c.committed), c.touched()
		m.commits++
		before, commit := m.before, m.commits
		if m.mu.Unlock(); before != nil && !before(commit) {
			return 1
		}
		return 0
	})
}

// touched counts each time that SQLite has asked for a page.
func (c *metered) touched() int {
	if c.IsValid() {
		hits, _, _ := c.Status(sqlite.DBStatusCacheHit, false)
		misses, _, _ := c.Status(sqlite.DBStatusCacheMiss, false)
		c.pages = hits + misses
	}
	return c.pages
}

// work is what a step took, in SQLite and in Go.
type work struct{ pages, bytes, longest int }

func (m *meter) total() (w work) {
	for _, c := range m.conns {
		w.pages, c.committed = w.pages+c.touched(), c.touched()
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	w.bytes, w.longest, m.longest = int(memory.TotalAlloc), m.longest, 0
	return w
}

// grow returns the work of each step of a job, for n and for some times n.
func grow(t *testing.T, j job, n, times int) (small, large map[string]work) {
	m := watch(t)
	run := func(n int) map[string]work {
		steps := map[string]work{}
		j(nodetest.New(t), n, func(step string, _ nodetest.Machine, run func() error) {
			before := m.total()
			require.NoError(t, run(), step)
			after := m.total()
			steps[step] = work{after.pages - before.pages, after.bytes - before.bytes, after.longest}
			require.NotZero(t, steps[step].pages, "nothing was counted of %s", step)
		})
		return steps
	}
	small, large = run(n), run(n*times)
	for step, w := range large {
		t.Logf("%-16s %v %v", step, small[step], w)
		// Twice leaves room for deeper trees and for a sort. The rest is what one pooled buffer or one merge of the index adds.
		assert.LessOrEqual(t, w.pages, 2*times*small[step].pages+1000, "pages of %s", step)
		assert.LessOrEqual(t, w.bytes, 2*times*small[step].bytes+1<<20, "bytes of %s", step)
	}
	return small, large
}

func TestEditsOfOneRecordCostTheirNumber(t *testing.T) {
	for name, kind := range map[string]editing{"plain": rewording, "concurrent": racing, "tags": retagging, "verdicts": judging, "setting": resetting} {
		t.Run(name, func(t *testing.T) { grow(t, edited(kind), 100, 10) })
	}
}

func TestBulkCommandsAreLinearAndWriteInBatches(t *testing.T) {
	const aBatch = 12000 // pages, for the steps whose first batch the smaller job does not fill
	for _, c := range []struct {
		name string
		n    int
		job
		whole []string // the steps that are one transaction, or are so until another writer knocks
	}{
		{"turns", 1000, logged, []string{"tombstones"}},
		{"records", 500, lined(unrelated), []string{"rebuild", "seal", "receive", "tombstones"}},
		{"team", 250, teamed, []string{"hold", "link"}},
		{"proposals", 20, proposed, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			small, large := grow(t, c.job, c.n, 4)
			for step, w := range large {
				if !slices.Contains(c.whole, step) {
					assert.LessOrEqual(t, w.longest, max(5*small[step].longest/2, aBatch), "pages in one write of %s", step)
				}
			}
		})
	}
}

// A cut is a bulk command: it prepares a machine, and returns what runs the command there.
type cut func(m nodetest.Machine) func(nodetest.Machine) error

var cuts = map[string]cut{
	"prune": func(m nodetest.Machine) func(nodetest.Machine) error {
		talk(m, 1100, 0)
		return func(m nodetest.Machine) error {
			if _, err := m.Journal.Prune(journal.Filter{Session: "long"}, false); err != nil {
				return err
			}
			return second(m.Vacuum(false))
		}
	},
	"prune --session": func(m nodetest.Machine) func(nodetest.Machine) error {
		talk(m, 1100, 0)
		return func(m nodetest.Machine) error {
			_, err := m.Journal.Delete(m.Named("shop"), journal.Delete{Session: "long"})
			if err != nil && strings.Contains(err.Error(), "has no conversation") {
				return nil
			}
			return err
		}
	},
	"forget": func(m nodetest.Machine) func(nodetest.Machine) error {
		ids := lining(unrelated).write(m, 200)
		return func(m nodetest.Machine) error { return second(m.ForgetAll(ids[:170], node.Forget{Writing: m.Work})) }
	},
	"archive": func(m nodetest.Machine) func(nodetest.Machine) error {
		ids := lining(onTopics).write(m, 250)
		return func(m nodetest.Machine) error { return second(m.ArchiveAll(ids[:220], "Over", m.Work)) }
	},
	"purge": func(m nodetest.Machine) func(nodetest.Machine) error {
		ok(m.ForgetAll(lining(unrelated).write(m, 50)[:30], node.Forget{Writing: m.Work}))
		return func(m nodetest.Machine) error { _, _, err := m.Purge(); return err }
	},
	"mask": func(m nodetest.Machine) func(nodetest.Machine) error {
		lining(inChain).write(m, 120)
		talk(m, 100, 0)
		return mask
	},
	"merge": func(m nodetest.Machine) func(nodetest.Machine) error {
		other := nodetest.New(m.T)
		lining(inChain).write(other, 520)
		talk(other, 520, 0)
		return func(m nodetest.Machine) error { return second(m.Transfer.Merge(other.Store.Path(), nil, false)) }
	},
}

// holdings spells what a machine has, less the uids.
func holdings(m nodetest.Machine) (all []string) {
	summaries := map[string]string{}
	records := ok(m.Store.List(store.Filter{Stale: true}, -1))
	for _, r := range records {
		summaries[r.UID.String()] = r.Summary
	}
	for _, r := range records {
		all = append(all, fmt.Sprint(r.Status, r.Summary, r.Detail, summaries[r.Supersedes], summaries[r.SupersededBy]))
	}
	for _, e := range ok(m.Store.Turns(store.TurnFilter{AnyKind: true}, -1)) {
		all = append(all, e.Content)
	}
	for _, item := range ok(m.Bin(node.Bin{Reading: nodetest.Shop})).Records {
		all = append(all, "in the bin: "+item.Summary)
	}
	slices.Sort(all)
	return append(all, fmt.Sprint("to scrub: ", len(ok(m.Store.Locals("scrub")))))
}

// Each run gets one commit further than the last, and nothing after that reaches the disk.
func TestABulkCommandThatIsCutOffCanBeRunAgain(t *testing.T) {
	for name, prepare := range cuts {
		t.Run(name, func(t *testing.T) {
			meter, whole, m := watch(t), nodetest.New(t), nodetest.New(t)
			require.NoError(t, prepare(whole)(whole))
			run, allowed := prepare(m), 0
			for ; ; allowed++ {
				require.Less(t, allowed, 40, "it never ends")
				meter.commits, meter.before = 0, func(commit int) bool { return commit <= allowed+1 }
				if err := run(m); meter.commits <= allowed+1 {
					require.NoError(t, err)
					break
				}
			}
			meter.before = nil
			require.NotZero(t, allowed, "it was never cut off")
			require.Equal(t, holdings(whole), holdings(m))
			integrity, _, err := m.Integrity()
			require.NoError(t, err)
			require.Equal(t, "ok", integrity)
		})
	}
}

func TestAWriteLeavesUpkeepToWhoeverErasesInBatches(t *testing.T) {
	m := nodetest.New(t)
	other := nodetest.Open(t, m.Config())
	done := m.Home.Erasing(1000)
	require.NoError(t, m.Store.Write((*store.Tx).Erased))
	other.Put(node.Add{Summary: "Carts last a week"})
	require.NotEmpty(t, ok(m.Store.Locals("scrub")))
	done()
	other.Put(node.Add{Summary: "Prices are in cents"})
	require.Empty(t, ok(m.Store.Locals("scrub")))
}
