package adapter

import (
	"io/fs"
	"os"
	"path/filepath"

	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
)

// An Archivist is a host whose past conversations can be found on disk.
type Archivist interface {
	// Archives lists the files that hold them. It is called often, and opens none.
	Archives(wiring.Env) []Archive
}

// An Archive is a file that holds a host's history.
type Archive struct {
	Path string
	// Dir finds where the agent ran, for a file that does not say. It may be nil, or find nothing.
	Dir func() string
	// Each visits the conversations of a database, and stops at the first error.
	// It is nil for a transcript in the host's [Historian] format.
	Each func(visit func(Conversation) error) error
}

// A Conversation is one session in a database.
type Conversation struct {
	ID    string
	Stamp string        // changes whenever it does
	Dir   func() string // where the agent ran, or ""
	// Turns visits its turns in order, and stops at the first error.
	Turns func(visit func(transcript.Turn) error) error
}

// Files returns the files below root that match any of the patterns, which are
// those of [fs.Glob]. Unlike [filepath.Glob], it takes root as it is.
func Files(root string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(root), pattern) // fails only for a bad pattern
		for _, name := range found {
			paths = append(paths, filepath.Join(root, filepath.FromSlash(name)))
		}
	}
	return paths
}

// Transcripts is [Files] for transcripts that say where the agent ran.
func Transcripts(root string, patterns ...string) (archives []Archive) {
	for _, path := range Files(root, patterns...) {
		archives = append(archives, Archive{Path: path})
	}
	return archives
}
