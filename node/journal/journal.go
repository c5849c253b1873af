// Package journal is the log of what was said and done in conversations: it takes events in, keeps them
// for as long as the user wants, finds the decisions in them that no record holds, and distils those.
package journal

import (
	"engrim/node/bin"
	"engrim/node/config"
	"engrim/node/internal/home"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/store"
)

// A Journal is a machine's log.
type Journal struct {
	home     *home.Home
	cfg      *config.Config
	store    *store.Store
	projects *project.Registry
	records  *record.Book
	bin      *bin.Bin
}

// New is for package node, which wires the parts.
func New(h *home.Home, projects *project.Registry, records *record.Book, bin *bin.Bin) *Journal {
	return &Journal{h, &h.Config, h.Store, projects, records, bin}
}

const cursorPrefix = "cursor/"

// Cursor returns how far a source, such as a transcript file, has been read, or "".
func (jn *Journal) Cursor(source string) (string, error) {
	return jn.store.Local(cursorPrefix + source)
}

// Cursors returns the positions of the sources that start with prefix, by the rest of their names.
func (jn *Journal) Cursors(prefix string) (map[string]string, error) {
	return jn.store.Locals(cursorPrefix + prefix)
}

// SetCursor notes how far a source has been read. Call it after [Journal.Log] has
// succeeded: a crash in between then repeats turns, which are skipped.
func (jn *Journal) SetCursor(source, position string) error {
	return jn.store.SetLocal(cursorPrefix+source, position)
}

// SetCursors is [Journal.SetCursor] for many sources that start with prefix, by the rest of their names.
func (jn *Journal) SetCursors(prefix string, positions map[string]string) error {
	return jn.store.SetLocals(cursorPrefix+prefix, positions)
}
