package replica

import (
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/cryptotest"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/store"
	"engrim/sync/reconcile"
)

var seeds = flag.Int("seeds", 2, "how many seeds each simulation runs")

var errLost = errors.New("the frame was lost")

// A world runs real replicas and the real reconciler over a bad network. Many
// rounds are in flight at once and advance a frame at a time, in any order. A
// frame may be lost on either way or be delivered twice, and partitions come and go.
type world struct {
	*rand.Rand
	t        *testing.T
	clock    *clock
	machines []*machine
	side     map[*machine]int
	flights  []*flight

	written   map[crdt.UID][]write // every acknowledged write
	forgotten map[crdt.UID][]*machine
}

type write struct {
	op crdt.OpID
	by *machine
}

type flight struct {
	from, to *machine
	step     func() (struct{}, bool)
	stop     func()
}

func simulate(t *testing.T, run func(*world)) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			cryptotest.SetGlobalRandom(t, seed)
			w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), t: t, clock: newClock(), side: map[*machine]int{},
				written: map[crdt.UID][]write{}, forgotten: map[crdt.UID][]*machine{}}
			defer w.ground(nil)
			run(w)
		})
	}
}

func pick[T any](w *world, from []T) T { return from[w.IntN(len(from))] }

func (w *world) newMachine() *machine {
	m := w.clock.machine(w.t, fmt.Sprint("m", len(w.machines)))
	w.machines = append(w.machines, m)
	return m
}

// ground cuts the rounds that m takes part in, or all of them if m is nil.
func (w *world) ground(m *machine) {
	w.flights = slices.DeleteFunc(w.flights, func(f *flight) bool {
		if m != nil && f.from != m && f.to != m {
			return false
		}
		f.stop()
		return true
	})
}

func (w *world) launch(from, to *machine) {
	must(from.Seal())
	spaces := must(from.Spaces())
	if from == to || len(spaces) == 0 {
		return
	}
	f, space := &flight{from: from, to: to}, pick(w, spaces).ID
	f.step, f.stop = iter.Pull(func(yield func(struct{}) bool) {
		delivered := func() bool { return yield(struct{}{}) && w.side[from] == w.side[to] && w.IntN(40) > 0 }
		requireOrderly(w.t, from.round(to, space, func(exchange reconcile.Exchange) reconcile.Exchange {
			return func(request []byte) ([]byte, error) {
				if !delivered() {
					return nil, errLost
				}
				if w.IntN(20) == 0 {
					must(exchange(slices.Clone(request)))
				}
				reply := must(exchange(request))
				if !delivered() {
					return nil, errLost
				}
				return reply, nil
			}
		}))
	})
	w.flights = append(w.flights, f)
}

// network lets time pass on the wire.
func (w *world) network() {
	switch n := w.IntN(30); {
	case n == 0:
		sides := 1 + w.IntN(3)
		for _, m := range w.machines {
			w.side[m] = w.IntN(sides)
		}
	case len(w.flights) < 6:
		w.launch(pick(w, w.machines), pick(w, w.machines))
	}
	for range 12 {
		if len(w.flights) > 0 {
			i := w.IntN(len(w.flights))
			if _, more := w.flights[i].step(); !more {
				w.flights = slices.Delete(w.flights, i, i+1)
			}
		}
	}
}

// work has m add, edit or forget a record, and returns the text that it wrote.
func (w *world) work(m *machine, space store.Space) string {
	text, uid := fmt.Sprint(m.name, " says ", w.Uint32()), crdt.NewUID()
	set := fact(text)
	if records := m.records(space); len(records) > 0 && w.IntN(2) == 0 {
		slices.SortFunc(records, func(a, b store.Record) int { return slices.Compare(a.UID[:], b.UID[:]) })
		uid = pick(w, records).UID
		if w.IntN(4) == 0 {
			m.forget(space, uid)
			w.forgotten[uid] = append(w.forgotten[uid], m)
			return ""
		}
		set = map[string]string{pick(w, []string{store.FieldSummary, store.FieldDetail}): text}
	}
	w.written[uid] = append(w.written[uid], write{m.change(space, uid, set), m})
	return text
}

// memory is all that a machine knows of a space, in a form that compares.
func (m *machine) memory(space store.Space) map[string]string {
	all := map[string]string{}
	for _, op := range must(m.store.SpaceOpsAfter(space, 0, -1)) {
		all["op "+op.ID.String()] = op.UID.String()
	}
	for _, r := range m.records(space) {
		all["record "+r.UID.String()] = fmt.Sprint(r.Summary, r.Detail, r.Conflicted)
	}
	c, status := m.circle(space), m.status(space)
	for epoch := range c.keys {
		all[fmt.Sprintf("key %x", epoch)] = ""
	}
	all["roster"] = fmt.Sprintf("%x", c.roster.IDs())
	all["digest"] = status.Digest
	require.Zero(m.t, status.Unsealed)
	require.Empty(m.t, must(m.store.EntriesUnapplied(c.Num)))
	// The set that the reconciler sees is a cache, and must not drift from the file.
	require.Equal(m.t, reconcile.NewSet(must(m.store.LiveEntries(c.Num))).Digest(), must(m.liveSet(c)).Digest())
	return all
}

// requireWrites checks that m holds each write of a trusted machine, unless the
// record was forgotten, and nothing of a record that a trusted machine forgot.
func (w *world) requireWrites(m *machine, space store.Space, trusted func(*machine) bool) {
	for uid, writes := range w.written {
		ops := must(m.store.Ops(space, uid))
		gone := len(ops) == 1 && ops[0].Forget
		if slices.ContainsFunc(w.forgotten[uid], trusted) {
			require.True(w.t, gone, "a forgotten record came back")
		} else if gone {
			require.NotEmpty(w.t, w.forgotten[uid], "a record went that nobody forgot")
		}
		for _, written := range writes {
			held := slices.ContainsFunc(ops, func(op store.StoredOp) bool { return op.ID == written.op })
			require.True(w.t, gone || held || !trusted(written.by), "a write of %s is lost", written.by.name)
		}
	}
}

func TestSimulatedDevices(t *testing.T) {
	simulate(t, func(w *world) {
		const year = 365 * 24 * time.Hour
		for i := range 5 {
			m := w.newMachine()
			m.skew = time.Duration(w.IntN(11)-5) * year
			w.work(m, store.Personal)
			if i > 0 {
				pick(w, w.machines[:i]).greet(m)
			}
		}
		backups := map[*machine]string{}
		for range 300 {
			w.network()
			switch m, n := pick(w, w.machines), w.IntN(100); {
			case n < 50:
				w.work(m, store.Personal)
			case n < 55:
				backups[m] = m.backup()
			case n < 58 && backups[m] != "":
				// What only m holds would be gone with its disk, so another gets it first.
				w.ground(m)
				other := w.machines[(slices.Index(w.machines, m)+1)%len(w.machines)]
				require.NoError(w.t, other.post(m, store.Personal))
				m.boot(backups[m], m.device, m.name)
				delete(backups, m)
			case n < 60 && len(w.machines) < 7:
				w.machines = append(w.machines, m.clone())
			case n < 63:
				w.ground(m)
				m.boot(m.store.Path(), m.device, m.name)
			case n < 66:
				must(m.Purge())
			case n < 68:
				m.skew = time.Duration(w.IntN(11)-5) * year
				require.NoError(w.t, m.Upkeep())
			}
		}
		w.ground(nil)
		meet(w.machines...)
		want := w.machines[0].memory(store.Personal)
		for _, m := range w.machines {
			require.Equal(w.t, want, m.memory(store.Personal), m.name)
			w.requireWrites(m, store.Personal, func(*machine) bool { return true })
		}
	})
}
