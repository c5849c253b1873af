package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A bug is a change to one source file, which the checker must notice.
type bug struct{ file, old, new string }

var plants = map[string]bug{
	// Of two concurrent edits the earlier wins. All machines still agree.
	"earlier-wins": {"crdt/merge.go", "r.winner = rivals[len(rivals)-1]", "r.winner = rivals[0]"},
	// An edit from elsewhere is dropped if the record has changed here meanwhile.
	"drop-concurrent": {"store/ops.go", "p, ops, err := tx.pileOf(key)", `p, ops, err := tx.pileOf(key)
		held := ops
		if p != nil {
			held = p.ops
		}
		if from.Device != "" && len(held) > 1 && !op.Forget && !slices.Contains(op.Parents, held[len(held)-1].ID) {
			return false, nil
		}`},
	// A tombstone from elsewhere is not stored.
	"drop-tombstone": {"store/ops.go", "p, ops, err := tx.pileOf(key)", `p, ops, err := tx.pileOf(key)
		if from.Device != "" && op.Forget {
			return false, nil
		}`},
}

// plant returns, by its path, the source of the file under root that has the
// named bug in it, or none for "".
func plant(name, root string) (sources map[string]string, err error) {
	if name == "" {
		return map[string]string{}, nil
	}
	b, ok := plants[name]
	if !ok {
		return nil, fmt.Errorf("no bug is called %q; -help lists them", name)
	}
	path := filepath.Join(root, b.file)
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w; run this from the repository's root", err)
	}
	if strings.Count(string(source), b.old) != 1 {
		return nil, fmt.Errorf("%s no longer has %q exactly once; update the bug %s", b.file, b.old, name)
	}
	return map[string]string{path: strings.Replace(string(source), b.old, b.new, 1)}, nil
}
