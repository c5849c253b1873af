package main

import (
	"math/rand/v2"
	"slices"
	"time"

	"engrim/scripts/internal/lab"
)

// heal has the nodes agree by themselves, with no `engrim sync` and with their
// clocks as wrong as the faults left them: first over the network alone, then on
// new records through the folders alone. It returns how long the first took.
func (w *world) heal() (took time.Duration, found []violation) {
	await := func(way string, done func() bool) {
		if !within(lab.Patience, done) {
			found = append(found, violation{ruleDiffers, "the machines", "they do not come to agree " + way})
		}
	}
	for _, s := range w.servers {
		defer s.Throttle().End()
	}
	started, back := time.Now(), withoutDrive(w.machines...)
	await("over the network", w.agree)
	took = time.Since(started)

	for _, m := range w.machines {
		m.cable.Cut()
	}
	back()
	// Whoever has read the new records has then read all that the folders held before.
	r := rand.New(rand.NewPCG(0, 0))
	w.must(w.drive.carry(r))
	var last []command
	for _, person := range []string{alice, bob} {
		last = append(last, w.writeSurely(r, w.senior[person], true), w.writeSurely(r, w.juniorOf(r, person), false))
	}
	await("through the folders", func() bool {
		for _, m := range w.inUse() {
			held := w.holdings(m)
			if slices.ContainsFunc(last, func(c command) bool { return c.readBy(m.person) && !held.has(c) }) {
				return false
			}
		}
		return w.agree()
	})

	for _, m := range append(w.inUse(), w.server) {
		w.alive(m)
		w.setClock(m, 0) // a pack tells a record's age
	}
	return took, found
}
