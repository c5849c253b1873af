package hosts

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"engrim/hosts/internal/transcript"
	"engrim/hosts/wiring"
	"engrim/node"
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

// Dir returns the folder that the start of the transcript names, and whether it has any turn.
func (s Source) Dir() (dir string, spoken bool, err error) {
	r, err := s.open(0)
	if err != nil {
		return "", false, err
	}
	defer r.Close()
	for seen := 0; dir == "" && seen < 20; {
		turns, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", false, sourceError{err}
		}
		for _, t := range turns {
			dir, spoken, seen = cmp.Or(dir, t.Dir), true, seen+1
		}
	}
	return dir, spoken, nil
}

// Resume logs what is new in the file since a hook or an import last read it.
// It stops soon after the deadline, and then reports that there is more.
func (s Source) Resume(n *node.Node, p node.Project, deadline time.Time) (in Ingested, more bool, err error) {
	in, err = s.resume(n, p, deadline)
	return in, in.more, err
}

// FilesFault reports whether an error of reading a [Source] is the file's, not the store's.
func FilesFault(err error) bool {
	_, ok := errors.AsType[sourceError](err)
	return ok
}

// Filed returns the project under which each transcript read so far was logged, by path.
func Filed(n *node.Node) (map[string]string, error) {
	cursors, err := n.Cursors(cursorRoot)
	filed := map[string]string{}
	for key := range cursors {
		if project, path, ok := strings.Cut(key, "\n"); ok {
			filed[path] = max(filed[path], project) // the same choice each time
		}
	}
	return filed, err
}

// Log logs the turns of c that are not older than since, and returns the newest one's time.
func (c Conversation) Log(n *node.Node, p node.Project, h Host, since time.Time) (in Ingested, newest time.Time, err error) {
	events, size := newSpine(h, false), 0
	var batch []node.Event
	var stored error
	flush := func() error {
		var logged node.Logged
		logged, stored = n.Log(p, batch)
		in.count(logged)
		batch, size = slices.Delete(batch, 0, len(batch)), 0
		return stored
	}
	err = c.Turns(func(t transcript.Turn) error {
		if t.Time.After(newest) {
			newest = t.Time
		}
		if t.Session = c.ID; !t.Time.IsZero() && t.Time.Before(since) {
			return nil
		}
		t.Text = transcript.Spoken(t.Role, t.Text)
		for _, e := range events.of(t) {
			batch, size = append(batch, e), size+len(e.Content)
		}
		if len(batch) >= batchEvents || size >= batchBytes {
			return flush()
		}
		return nil
	})
	if err == nil {
		err = flush()
	} else if stored == nil {
		err = sourceError{err}
	}
	return in, newest, err
}
