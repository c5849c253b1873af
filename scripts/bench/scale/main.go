//go:build linux

// Command scale measures how engrim's commands grow with the store, on the real
// binaries over loopback. With -devices it simulates a large space instead.
//
//	ENGRIM_EMBED_MODEL=FOLDER go run ./scripts/bench/scale [-records 1000,10000,100000] [-keep DIR] [-check]
//	go run ./scripts/bench/scale -devices 10,100,1000 [-each 4]
//
// Without ENGRIM_EMBED_MODEL, embeddings are off. The encoder always is, since its work is no part of a command.
// It reads /proc, so it needs Linux.
package main

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"

	"engrim/scripts/internal/lab"
)

func main() {
	records := flag.String("records", "1000,10000,100000", "the sizes of store to measure")
	keep := flag.String("keep", "", "a folder that keeps the generated stores between runs; their import is then not measured again")
	check := flag.Bool("check", false, "fail if a job's memory, its bytes read and written, or a first sync's time pass their bounds")
	devices := flag.String("devices", "", "the sizes of team to simulate instead, in ascending order")
	each := flag.Int("each", 4, "with -devices, how many of them a person has")
	flag.Parse()
	lab.Script(func(t lab.T) {
		if *devices != "" {
			fmt.Print(simulate(t, sizes(t, *devices, 3), max(*each, 1)).markdown(func(cell string) string { return cell }))
			return
		}
		results := &table[usage]{title: "Records", sizes: sizes(t, *records, minSize)}
		bin := t.TempDir()
		must(t, lab.Build(bin))
		for _, size := range results.sizes {
			fmt.Fprintf(os.Stderr, "measuring %d records\n", size)
			newRun(t, bin, size, results).measure(*keep)
		}
		fmt.Print(results.markdown(usage.String))
		if *check {
			fmt.Print("\nBytes read and written:\n\n", results.markdown(usage.traffic))
			if found := faults(results); len(found) > 0 {
				t.Fatalf("%s", strings.Join(found, "\n"))
			}
		}
	})
}

func sizes(t lab.T, list string, least int) (sizes []int) {
	for field := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(field)
		if err != nil || size < least {
			t.Fatalf("%q is no size; give numbers from %d up, with commas between", field, least)
		}
		sizes = append(sizes, size)
	}
	return sizes
}

func must(t lab.T, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}
