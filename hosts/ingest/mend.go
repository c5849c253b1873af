package ingest

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"engrim/hosts/internal/transcript"
	"engrim/node"
	"engrim/node/journal"
)

// Version 2.0 took some of the hosts' own text for the user's, passed over some of the user's, and knew no rewinds.
// So what it has read is read once more. That corrects what the log has, and brings back nothing that was pruned.

// mending is the part of a cursor that says how far that has come.
type mending struct {
	Version int   `json:"version"`
	Until   int64 `json:"until,omitempty"` // where 2.0 stopped
	// Neighbour is whether the log still has the latest turn that 2.0 logged, or nil before the first.
	Neighbour *bool `json:"neighbour,omitempty"`
}

const cursorVersion = 2

// parseCursor returns no cursor for a broken one: reading from the start is always safe.
func parseCursor(text string) (c cursor) {
	if json.Unmarshal([]byte(text), &c) != nil {
		return cursor{}
	}
	if c.Version == 0 {
		c.mending, c.State = mending{Version: 1, Until: c.Offset}, transcript.State{Session: c.Session}
	}
	return c
}

func (c cursor) text() string {
	text, _ := json.Marshal(c) // plain data always marshals
	return string(text)
}

// A mender takes the turns that 2.0 has read.
type mender struct {
	mending
	batch   *batch
	reader  *transcript.Reader
	waiting []journal.Event // passed over, and before any turn that was not
}

func newMender(b *batch, r *transcript.Reader, c cursor) *mender {
	if c.Version = cursorVersion; r.Offset != c.Offset || !r.EndsLine(c.Until) { // it is another file by now
		c.Until, c.Neighbour = 0, nil
	}
	return &mender{mending: c.mending, batch: b, reader: r}
}

// mend logs what 2.0 passed over only beside a turn that is still there.
func (m *mender) mend(t transcript.Turn) error {
	b := m.batch
	if b.correct(t); t.Void != "" {
		return nil
	}
	undone := slices.ContainsFunc(t.Settled().Calls, func(c transcript.Call) bool { return c.Undone != "" })
	for _, e := range b.spine.Of(t) {
		if e.Kind != journal.KindTurn {
			continue
		}
		has, err := b.node.Journal.Has(b.into, e.Session, e.ID)
		if !has && err == nil && t.FormerID != "" && e.ID == t.ID {
			has, err = b.node.Journal.Has(b.into, t.Former, t.FormerID)
		}
		if err != nil {
			return err
		}
		if t.Missed || strings.Contains(e.ID, saidSuffix) {
			m.waiting = append(m.waiting, e)
		} else if t.Text != "" {
			m.Neighbour = &has
		}
		if m.Neighbour != nil {
			m.release(*m.Neighbour)
		}
		// The agent's other words were read right, and may have its reasoning beside them.
		if has && (t.Role == transcript.User || t.Early || t.FormerID != "" || undone) {
			b.keep(e)
		}
	}
	return nil
}

func (m *mender) release(wanted bool) {
	for _, e := range m.waiting {
		if wanted {
			m.batch.keep(e)
		}
	}
	m.waiting = nil
}

func (m *mender) finish() {
	m.release(true)
	m.Until, m.Neighbour = 0, nil
	m.reader.Branched = m.reader.Branched || m.reader.Sheds
}

// Mend puts right what version 2.0 logged from those of a project's transcripts that are still on disk, and stops
// soon after the deadline. Once that is done, it costs one read.
func Mend(n *node.Node, p node.Project, hurried bool, deadline time.Time) error {
	for _, name := range p.Names {
		key := "mended\n" + name
		if done, err := n.Journal.Cursor(key); err != nil {
			return err
		} else if done != "" {
			continue
		}
		cursors, err := n.Journal.Cursors(cursorPrefix(name))
		if err != nil {
			return err
		}
		whole := len(cursors) > 0
		for _, path := range slices.Sorted(maps.Keys(cursors)) {
			if c := parseCursor(cursors[path]); c.Until == 0 && !c.Branched {
				continue
			} else if Past(deadline) {
				return nil
			}
			s := Source{Host: parseCursor(cursors[path]).Host, Path: path, Hurried: hurried, mendOnly: true}
			more, err := s.mend(n, p, deadline)
			if err != nil && !FilesFault(err) {
				return err
			}
			whole = whole && !more
		}
		if whole {
			if err := n.Journal.SetCursor(key, "1"); err != nil {
				return err
			}
		}
	}
	return nil
}

// MendAll is [Mend] for every project, however long that takes.
func MendAll(n *node.Node) error {
	cursors, err := n.Journal.Cursors(cursorRoot)
	if err != nil {
		return err
	}
	seen := map[string]bool{}
	for key := range cursors {
		if name, _, _ := strings.Cut(key, "\n"); !seen[name] {
			seen[name] = true
			p, err := n.Project(name, "")
			if err == nil {
				err = Mend(n, p, false, time.Time{})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Source) mend(n *node.Node, p node.Project, deadline time.Time) (more bool, err error) {
	c, err := s.cursor(n, p.Names) // under the project's present name, it may be further on
	if err != nil || c.Until == 0 && !c.Branched {
		return false, err
	}
	in, err := s.ingest(n, p, c, deadline)
	return in.More, err
}
