//go:build linux

// Command scale measures how engrim's commands grow with the store, on the real
// binaries over loopback. With -devices it simulates a large space instead.
//
//	ENGRIM_EMBED_MODEL=FOLDER go run ./scripts/scale [-records 1000,10000,100000] [-keep DIR] [-check]
//	go run ./scripts/scale -devices 1000
//
// Without ENGRIM_EMBED_MODEL, embeddings are off. It reads /proc, so it needs Linux.
package main

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"

	"engrim/scripts/lab"
)

func main() {
	records := flag.String("records", "1000,10000,100000", "the sizes of store to measure")
	keep := flag.String("keep", "", "a folder that keeps the generated stores between runs; their import is then not measured again")
	check := flag.Bool("check", false, "fail if memory passes its ceiling, or the bytes read and written grow faster than they may")
	flag.Parse()
	lab.Script(func(t lab.T) {
		bin := t.TempDir()
		must(t, lab.Build(bin))
		var results table
		for field := range strings.SplitSeq(*records, ",") {
			size, err := strconv.Atoi(field)
			if err != nil || size < minSize {
				t.Fatalf("-records takes numbers from %d up, not %q", minSize, field)
			}
			fmt.Fprintf(os.Stderr, "measuring %d records\n", size)
			results.sizes = append(results.sizes, size)
			newRun(t, bin, size, &results).measure(*keep)
		}
		fmt.Print(results.markdown(usage.String))
		if *check {
			fmt.Print("\nBytes read and written:\n\n", results.markdown(func(u usage) string { return megabytes(u.moved) }))
			if faults := results.faults(); len(faults) > 0 {
				t.Fatalf("%s", strings.Join(faults, "\n"))
			}
		}
	})
}

func must(t lab.T, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}
