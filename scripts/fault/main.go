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
	bin := flag.String("bin", "", "use the binaries in this `folder`, given by its absolute path, and build none")
	verbose := flag.Bool("v", false, "print each fault as it happens")
	flag.Parse()
	if flag.NArg() > 0 || *rate <= 0 || *bin != "" && (*bug != "" || !filepath.IsAbs(*bin)) {
		flag.Usage()
		os.Exit(2)
	}

	lab.Script(func(t lab.T) {
		if *bin == "" {
			*bin = t.TempDir()
			flags, err := plant(*bug, ".", t.TempDir())
			if err == nil {
				err = lab.Build(*bin, flags...)
			}
			if err != nil {
				t.Fatalf("%v", err)
			}
		}
		w := newWorld(t, *bin, *verbose)
		t.Cleanup(func() {
			if *keep != "" {
				w.dump(filepath.Join(*keep, fmt.Sprint("seed-", *seed)))
			}
		})
		w.found()
		started := time.Now()
		w.storm(*seed, *length, *rate)
		stormed := time.Now()
		w.heal()
		fmt.Printf("seed %d: %.0f s of faults, then %.1f s to heal\n", *seed, stormed.Sub(started).Seconds(), time.Since(stormed).Seconds())

		views := w.views()
		w.report(views)
		if found := check(w.history.all(), views); len(found) > 0 {
			for _, v := range found {
				fmt.Println(v)
			}
			t.Fatalf("FAILED: %d violations", len(found))
		}
		fmt.Println("PASSED")
	})
}

// report prints what was done, so that a run that tested little cannot pass for one that tested much.
func (w *world) report(views []view) {
	for _, lane := range w.lanes() {
		for _, f := range lane {
			fmt.Printf("  %-30s %5d\n", f.name, w.faults[f.name])
		}
	}
	fmt.Printf("  %-30s %5d\n", "pairings and joins repeated", w.retries)
	fmt.Printf("  %-8s %12s %8s %7s\n", "", acknowledged, refused, killed)
	commands := w.history.all()
	count := func(is func(c command) bool) (n int) {
		for _, c := range commands {
			if is(c) {
				n++
			}
		}
		return n
	}
	for _, v := range []verb{add, edit, forget} {
		ended := func(o outcome) int { return count(func(c command) bool { return c.Verb == v && c.Outcome == o }) }
		fmt.Printf("  %-8s %12d %8d %7d\n", v, ended(acknowledged), ended(refused), ended(killed))
	}
	causes := map[string]int{}
	for _, c := range commands {
		if c.Outcome == refused {
			causes[c.Cause]++
		}
	}
	for _, cause := range slices.Sorted(maps.Keys(causes)) {
		fmt.Printf("  %d were refused for %s\n", causes[cause], cause)
	}
	held := func(c command) bool { return slices.ContainsFunc(views, func(v view) bool { return v.Stored.has(c) }) }
	excuses := map[string][2]int{}
	for _, c := range commands {
		// What became of a write does not matter once its record is forgotten.
		if c.Outcome == acknowledged && c.Excuse != "" && !c.Barred && (c.Verb == forget || !held(command{Verb: forget, UID: c.UID})) {
			n := excuses[c.Excuse]
			if n[0]++; !held(c) {
				n[1]++
			}
			excuses[c.Excuse] = n
		}
	}
	for _, excuse := range slices.Sorted(maps.Keys(excuses)) {
		fmt.Printf("  a %s excused %d acknowledged commands, and %d of them are gone\n", excuse, excuses[excuse][0], excuses[excuse][1])
	}
	fmt.Printf("  %d were acknowledged on a device after its removal, and had to stay out\n",
		count(func(c command) bool { return c.Outcome == acknowledged && c.Barred }))
	for _, v := range views {
		fmt.Printf("  %-7s %5d records, %4d forgotten, digests %.8s %.8s\n",
			v.Machine, len(v.Records), len(v.Stored.Tombstones), v.Digests[personal(v.Person)], v.Digests[team])
	}
}
