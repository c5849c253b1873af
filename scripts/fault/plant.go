package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A bug is a change to one source file, which the checker must notice.
type bug struct{ file, old, new string }

var plants = map[string]bug{
	// Of two concurrent edits the earlier wins. All machines still agree.
	"earlier-wins": {"crdt/merge.go", "winner := rivals[len(rivals)-1]", "winner := rivals[0]"},
	// An edit from elsewhere is dropped if the record has changed here meanwhile.
	"drop-concurrent": {"store/ops.go", "fresh := len(ops) == 0", `fresh := len(ops) == 0
		if from.Device != "" && len(ops) > 1 && !op.Forget && !slices.Contains(op.Parents, ops[len(ops)-1].ID) {
			return false, nil
		}`},
	// A tombstone from elsewhere is not stored.
	"drop-tombstone": {"store/ops.go", "fresh := len(ops) == 0", `fresh := len(ops) == 0
		if from.Device != "" && op.Forget {
			return false, nil
		}`},
}

// plant returns the flags with which go builds the tree at root with the named
// bug in it, or none for "". It writes only to dir.
func plant(name, root, dir string) (flags []string, err error) {
	if name == "" {
		return nil, nil
	}
	b, ok := plants[name]
	if !ok {
		return nil, fmt.Errorf("no bug is called %q; -help lists them", name)
	}
	original, err := filepath.Abs(filepath.Join(root, b.file))
	if err != nil {
		return nil, err
	}
	source, err := os.ReadFile(original)
	if err != nil {
		return nil, fmt.Errorf("%w; run this from the repository's root", err)
	}
	if strings.Count(string(source), b.old) != 1 {
		return nil, fmt.Errorf("%s no longer has %q exactly once; update the bug %s", b.file, b.old, name)
	}
	planted, overlay := filepath.Join(dir, "planted.go"), filepath.Join(dir, "overlay.json")
	if err := os.WriteFile(planted, []byte(strings.Replace(string(source), b.old, b.new, 1)), 0o600); err != nil {
		return nil, err
	}
	index, err := json.Marshal(map[string]any{"Replace": map[string]string{original: planted}})
	if err != nil {
		return nil, err
	}
	return []string{"-overlay", overlay}, os.WriteFile(overlay, index, 0o600)
}
