package main

import (
	"math/rand/v2"
	"strings"
	"time"
)

// A removal is made by the person's first machine: it outranks the others, so
// no space is founded anew. It may fall into any fault of the network.

func (w *world) seniorAndJunior(r *rand.Rand) (senior, junior *machine) {
	i := []int{1, 2, 4}[r.IntN(3)]
	return w.machines[i/3*3], w.machines[i]
}

// unpair removes one of the junior machines, and lets it write on for a while.
// It returns both ends, what had arrived beforehand, and when the removal was done.
func (w *world) unpair(r *rand.Rand) (senior, junior *machine, arrived holdings, done time.Time) {
	senior, junior = w.seniorAndJunior(r)
	// A restore may have taken the senior back to before it knew the other.
	w.Await(senior.Name+" knows "+junior.Name, func() bool { return strings.Contains(senior.Run("devices", "--json"), junior.key) })
	senior.claim.Lock()
	w.notef("%s unpairs %s", senior.Name, junior.Name)
	arrived = w.holdings(senior)
	senior.Run("unpair", junior.key, "--yes")
	done = time.Now()
	senior.claim.Unlock()
	w.writeOn(r, junior)
	return senior, junior, arrived, done
}

// writeOn has a machine that was just removed go on writing.
func (w *world) writeOn(r *rand.Rand, m *machine) {
	w.write(m, newRecord(r, false), nil)
	for range 4 {
		w.write(m, w.someCommand(r), nil)
	}
	time.Sleep(between(r, 0, 1))
}

// whole runs a step that needs two machines awake and in reach of each other.
func (w *world) whole(a, b *machine, step func()) {
	w.wires.Lock()
	defer w.wires.Unlock()
	for _, m := range []*machine{a, b, w.server} {
		m.claim.Lock()
		defer m.claim.Unlock()
	}
	step()
}

// replaceDevice unpairs a machine, wipes it, and pairs it as a new device.
func (w *world) replaceDevice(r *rand.Rand) {
	senior, junior, arrived, done := w.unpair(r)
	key := junior.key
	if twin := w.spare(); twin.key == key {
		w.wipe(twin, "removal")
	}
	w.whole(senior, junior, func() {
		w.wipe(junior, "removal")
		w.history.removed(key, arrived, done)
		junior.use.Lock()
		defer junior.use.Unlock()
		w.start(junior)
		w.pair(senior, junior)
		junior.key = junior.Status().DeviceID
	})
}

// readmitDevice unpairs a machine and pairs it again as it is. That excuses nothing.
func (w *world) readmitDevice(r *rand.Rand) {
	senior, junior, _, _ := w.unpair(r)
	w.whole(senior, junior, func() { w.pair(senior, junior) })
}

// readmitMember removes Bob from the team and invites him again. That excuses nothing.
func (w *world) readmitMember(r *rand.Rand) {
	alice, bob := w.founder(), w.machines[3]
	w.Await(alice.Name+" knows "+bob.person, func() bool { return strings.Contains(alice.Run("team", "list", "--json"), `"bob"`) })
	alice.claim.Lock()
	w.notef("%s removes %s", alice.Name, bob.person)
	alice.Run("team", "remove", team, bob.person, "--yes")
	alice.claim.Unlock()
	w.writeOn(r, w.machines[3+r.IntN(2)])
	w.whole(alice, bob, func() { w.invite(alice, bob) })
}
