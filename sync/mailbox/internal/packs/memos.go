package packs

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

// memos is a folder with the [contents] of each pack that was read, so that a node which has just started
// fetches only new ones. It may be "". Whatever fails here costs a download and no more.
type memos string

func (m memos) name(f File) string { return hex.EncodeToString(f.Hash[:]) }

func (m memos) load(f File) (c contents, ok bool) {
	if m == "" {
		return c, false
	}
	data, err := os.ReadFile(filepath.Join(string(m), m.name(f)))
	if err != nil || len(data) < sha256.Size || sha256.Sum256(data[sha256.Size:]) != [sha256.Size]byte(data) {
		return c, false
	}
	err = msgpack.Unmarshal(data[sha256.Size:], &c)
	return c, err == nil && c.File == f
}

func (m memos) save(c contents) {
	if m == "" {
		return
	}
	var body bytes.Buffer
	out := msgpack.NewEncoder(&body)
	out.UseArrayEncodedStructs(true) // so that one with other fields, of another release, does not load
	if out.Encode(c) == nil && os.MkdirAll(string(m), 0o700) == nil {
		sum := sha256.Sum256(body.Bytes())
		_ = os.WriteFile(filepath.Join(string(m), m.name(c.File)), slices.Concat(sum[:], body.Bytes()), 0o600)
	}
}

// keepOnly deletes those of all other packs.
func (m memos) keepOnly(packs map[string]*pack) {
	wanted := make(map[string]bool, len(packs))
	for _, p := range packs {
		wanted[m.name(p.File)] = true
	}
	all, _ := os.ReadDir(string(m))
	for _, memo := range all {
		if !wanted[memo.Name()] {
			_ = os.Remove(filepath.Join(string(m), memo.Name()))
		}
	}
}
