package main

import (
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

// writers is how many commands may run at once, besides those that a fault runs.
const writers = 4

// brisk is the longest that a write takes, with its look at the history, on a machine with time to spare.
const brisk = 100 * time.Millisecond

// A fault strikes, lasts a while, and repairs what would not heal by itself.
type fault struct {
	name   string
	strike func(r *rand.Rand)
}

// lanes lists the faults. Those of one lane follow each other, and the lanes overlap.
func (w *world) lanes() [][]fault {
	lanes := [][]fault{{
		{"partition", w.partition},
		{"only the relay in reach", w.isolate},
		{"only the folders in reach", w.cutCables},
		{"packet loss", w.losePackets},
		{"address change", w.move},
	}, {
		{"command killed in mid-write", w.killCommand},
		{"node killed in mid-sync", w.killNode},
		{"relay killed in mid-sync", w.killRelay},
	}, {
		{"folder out of reach", w.unmount},
		{"files late and in part", w.lag},
	}, w.share(w.disksAndMembers())}
	for _, s := range w.servers {
		lanes = append(lanes, w.serverLane(s))
	}
	if !w.clocks {
		return lanes
	}
	return append(lanes, []fault{
		{"clock set ahead", w.misset(1)},
		{"clock set back", w.misset(-1)},
		{"clocks set right", w.correctClocks},
	})
}

// disksAndMembers is the lane that takes longest. Its slowest faults come first, so that shares are even.
func (w *world) disksAndMembers() []fault {
	return []fault{
		{"team's founder removed", w.replaceFounder},
		{"senior device removed", w.replaceSenior},
		{"member left while cut off", func(r *rand.Rand) { w.leave(r, true) }},
		{"member removed, invited again", w.readmitMember},
		{"device removed for good", w.replaceDevice},
		{"member left, invited again", func(r *rand.Rand) { w.leave(r, false) }},
		{"device removed, paired again", w.readmitDevice},
		{"restored as a new device", w.replaceDisk},
		{"cloned home", w.clone},
		{"full disk", w.fillDisk},
		{"restored backup", w.restore},
	}
}

// share returns this world's part of a lane. Each fault is in the part of one world.
func (p plan) share(lane []fault) (mine []fault) {
	for i := p.part % len(lane); i < len(lane); i += p.parts {
		mine = append(mine, lane[i])
	}
	return mine
}

// storm writes and strikes until the time is up and every fault has happened.
func (w *world) storm(length time.Duration, rate float64) {
	deadline := time.Now().Add(length)
	var calm atomic.Bool
	var writing, striking sync.WaitGroup
	for i := range writers {
		r := rand.New(rand.NewPCG(w.seed, uint64(i)))
		writing.Go(func() {
			for !calm.Load() {
				time.Sleep(time.Duration(r.Float64() * 2 * writers / rate * float64(time.Second)))
				started := time.Now()
				w.writeSomething(r)
				// On a loaded machine the writers give way, or the nodes would never catch up.
				within(10*(time.Since(started)-brisk), calm.Load)
			}
		})
	}
	for i, lane := range w.lanes() {
		r := rand.New(rand.NewPCG(w.seed, uint64(writers+i)))
		striking.Go(func() {
			for round := 0; round == 0 || time.Now().Before(deadline); round++ {
				for _, j := range r.Perm(len(lane)) {
					if round > 0 {
						// With some peace between faults, machines also get to catch up.
						if time.Sleep(min(between(r, 0, 6), time.Until(deadline))); time.Now().After(deadline) {
							return
						}
					}
					lane[j].strike(r)
					w.notef("%s: over", lane[j].name)
					w.mu.Lock()
					w.faults[lane[j].name]++
					w.mu.Unlock()
				}
			}
		})
	}
	striking.Wait()
	calm.Store(true)
	writing.Wait()
}

// between returns a time from least to most seconds.
func between(r *rand.Rand, least, most float64) time.Duration {
	return time.Duration((least + r.Float64()*(most-least)) * float64(time.Second))
}

// outage returns how long a fault lasts. In a long run it is now and then longer
// than the timeouts of a connection.
func (w *world) outage(r *rand.Rand) time.Duration {
	short, long, rare := between(r, 1, 3), between(r, 10, 45), r.IntN(5) == 0
	w.mu.Lock()
	defer w.mu.Unlock()
	if rare && w.faults["partition"] > 2 {
		return long
	}
	return short
}
