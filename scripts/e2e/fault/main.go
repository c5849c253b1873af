// Command fault runs the real binaries as five nodes and a relay in network namespaces,
// with a Git and an S3 server, under a random mix of writes and faults. It then heals
// them, and compares what they hold with the history of the commands.
//
//	ENGRIM_TEST_WEED=$(.ci/seaweed) go run ./scripts/e2e/fault -seed 1 -for 30m
//
// It needs root, iproute2 and nftables, and runs from the repository's root.
// The seed fixes the choices, not the timing. docs/reference/benchmarks.md has the method.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"engrim/scripts/internal/lab"
)

func main() {
	seed := flag.Uint64("seed", 1, "seeds the choice of commands and faults")
	length := flag.Duration("for", 20*time.Second, "how long to go on; longer if a kind of fault has not happened yet")
	worlds := flag.Int("worlds", 1, "how many sets of machines run side by side, and share out the servers and the faults of disks and members")
	rate := flag.Float64("rate", 6, "writes a second in each world, at most")
	bug := flag.String("plant", "", "build the binaries with a `bug`: "+strings.Join(slices.Sorted(maps.Keys(plants)), ", "))
	keep := flag.String("keep", "", "at the end, copy the history, the logs and the homes to this `folder`")
	bin := flag.String("bin", "", "use the binaries in this `folder`, given by its absolute path, and build none; all clocks are then right")
	verbose := flag.Bool("v", false, "print each fault as it happens")
	flag.Parse()
	if flag.NArg() > 0 || *rate <= 0 || *worlds < 1 || *bin != "" && (*bug != "" || !filepath.IsAbs(*bin)) {
		flag.Usage()
		os.Exit(2)
	}

	// A removal syncs twice, and each time waits for the machines that a fault has cut off.
	lab.Patience = 5 * time.Minute
	lab.Script(func(t lab.T) {
		own := *bin == ""
		if own {
			*bin = t.TempDir()
			if err := build(*bin, t.TempDir(), *bug); err != nil {
				t.Fatalf("%v", err)
			}
		}
		var running sync.WaitGroup
		var printing sync.Mutex
		violations, delivered := 0, map[string]int{}
		for i := range *worlds {
			w := newWorld(t, *bin, plan{seed: *seed + uint64(i), part: i, parts: *worlds, clocks: own, verbose: *verbose})
			t.Cleanup(func() {
				if *keep != "" {
					w.dump(filepath.Join(*keep, fmt.Sprint("seed-", w.seed)))
				}
			})
			running.Go(func() {
				w.found()
				started := time.Now()
				w.storm(*length, *rate)
				stormed := time.Since(started)
				healed, found := w.heal()
				commands, views := w.history.all(), w.views()
				found = slices.Concat(found, check(commands, views), checkMembers(commands, w.absences, w.departures, views))
				audited := map[string]int{}
				for _, s := range w.servers {
					records, wrong := w.audit(s)
					audited[s.Kind], found = records, append(found, wrong...)
				}

				printing.Lock()
				defer printing.Unlock()
				maps.Copy(delivered, audited)
				fmt.Printf("seed %d: %.0f s of faults, then %.1f s to heal\n", w.seed, stormed.Seconds(), healed.Seconds())
				w.report(views)
				for _, v := range found {
					fmt.Println(v)
				}
				violations += len(found)
			})
		}
		if running.Wait(); violations > 0 {
			t.Fatalf("FAILED: %d violations", violations)
		}
		for _, kind := range slices.Sorted(maps.Keys(lab.Servers)) {
			if delivered[kind] == 0 {
				t.Fatalf("FAILED: no record came through %s", kind)
			}
			fmt.Printf("%s gave a newcomer the team's %d records\n", kind, delivered[kind])
		}
		fmt.Println("PASSED")
	})
}
