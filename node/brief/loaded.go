package brief

import (
	"cmp"
	"strings"
	"sync"

	"engrim/node/record"
	"engrim/store"
)

// Loaded is what a host has given its agent by itself. Records that came from those very files would only repeat it.
type Loaded struct {
	Text   func() string            // its rules files, and the index of its own notes
	Linked func(file string) string // the start of one of those notes, if that index links to it
}

// once returns l for one answer.
func (l Loaded) once() Loaded {
	if text := l.Text; text != nil {
		l.Text = sync.OnceValue(func() string { return flat(text()) })
	}
	return l
}

func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

// has reports whether the agent has all that a record says.
func (l Loaded) has(r store.Record) bool {
	return l.Text != nil && record.FromFile(r.Source) && strings.Contains(l.Text(), flat(cmp.Or(r.Detail, r.Summary)))
}

// lists reports whether it has that, or a link to the note that the record was mirrored from, which it reads when it needs to.
func (l Loaded) lists(r store.Record) bool {
	file, mirrored := strings.CutPrefix(r.Source, "md:file:")
	// Another machine's note can have the same name.
	return l.has(r) || mirrored && l.Linked != nil && !r.Pinned && strings.Contains(flat(l.Linked(file)), flat(r.Summary))
}
