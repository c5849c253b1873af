// Command fault runs the real binaries as five nodes and a relay in network
// namespaces, under a random mix of writes and faults. It then heals them, and
// compares what they hold with the history of the commands.
//
//	go run ./scripts/fault -seed 1 -for 30m
//
// It needs root, iproute2 and nftables, and runs from the repository's root.
// The seed fixes the choices, not the timing. docs/benchmarks.md has the method.
package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"engrim/scripts/internal/lab"
)

func main() {
	seed := flag.Uint64("seed", 1, "seeds the choice of commands and faults")
	length := flag.Duration("for", 20*time.Second, "how long to go on; longer if a kind of fault has not happened yet")
	rate := flag.Float64("rate", 6, "writes a second, at most")
	bug := flag.String("plant", "", "build the binaries with a `bug`: "+strings.Join(slices.Sorted(maps.Keys(plants)), ", "))
	keep := flag.String("keep", "", "at the end, copy the history, the logs and the homes to this `folder`")
	bin := flag.String("bin", "", "use the binaries in this `folder`, given by its absolute path, and build none; all clocks are then right")
	verbose := flag.Bool("v", false, "print each fault as it happens")
	flag.Parse()
	if flag.NArg() > 0 || *rate <= 0 || *bin != "" && (*bug != "" || !filepath.IsAbs(*bin)) {
		flag.Usage()
		os.Exit(2)
	}

	lab.Script(func(t lab.T) {
		own := *bin == ""
		if own {
			*bin = t.TempDir()
			if err := build(*bin, t.TempDir(), *bug); err != nil {
				t.Fatalf("%v", err)
			}
		}
		w := newWorld(t, *bin, own, *verbose)
		t.Cleanup(func() {
			if *keep != "" {
				w.dump(filepath.Join(*keep, fmt.Sprint("seed-", *seed)))
			}
		})
		w.found()
		started := time.Now()
		w.storm(*seed, *length, *rate)
		stormed := time.Since(started)
		healed, found := w.heal()
		fmt.Printf("seed %d: %.0f s of faults, then %.1f s to heal\n", *seed, stormed.Seconds(), healed.Seconds())

		commands, views := w.history.all(), w.views()
		w.report(views)
		if found = slices.Concat(found, check(commands, views), checkMembers(commands, w.absences, w.departures, views)); len(found) > 0 {
			for _, v := range found {
				fmt.Println(v)
			}
			t.Fatalf("FAILED: %d violations", len(found))
		}
		fmt.Println("PASSED")
	})
}
