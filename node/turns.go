package node

import (
	"cmp"

	"engrim/store"
)

// Turns returns the newest limit turns that pass f, newest first, and how many the projects of f hold in all.
func (n *Node) Turns(f store.TurnFilter, limit int) (turns []store.Turn, total int, err error) {
	if err := n.CatchUp(); err != nil {
		return nil, 0, err
	}
	if turns, err = n.store.Turns(f, max(limit, 0)); err != nil {
		return nil, 0, err
	}
	total, err = n.store.CountTurns(store.TurnFilter{Projects: f.Projects, Kinds: f.Kinds, AnyKind: f.AnyKind})
	return turns, total, err
}

// Prune deletes the turns that pass f and returns how many there were. Records are never pruned.
func (n *Node) Prune(f store.TurnFilter, dryRun bool) (count int, err error) {
	if err := n.CatchUp(); err != nil {
		return 0, err
	}
	if dryRun {
		return n.store.CountTurns(f)
	}
	err = n.store.Write(func(tx *store.Tx) error {
		if count, err = tx.DeleteTurns(f); err != nil || count == 0 {
			return err
		}
		return cmp.Or(tx.DeletePythonTurns(f), dropReviews(tx))
	})
	return count, err
}

const cursorPrefix = "cursor/"

// Cursor returns how far a source, such as a transcript file, has been read, or "".
func (n *Node) Cursor(source string) (string, error) { return n.store.Local(cursorPrefix + source) }

// Cursors returns the positions of the sources that start with prefix, by the rest of their names.
func (n *Node) Cursors(prefix string) (map[string]string, error) {
	return n.store.Locals(cursorPrefix + prefix)
}

// SetCursor notes how far a source has been read. Call it after [Node.Log] has
// succeeded: a crash in between then repeats turns, which are skipped.
func (n *Node) SetCursor(source, position string) error {
	return n.store.Write(func(tx *store.Tx) error { return tx.SetLocal(cursorPrefix+source, position) })
}

// SetCursors is [Node.SetCursor] for many sources that start with prefix, by the rest of their names.
func (n *Node) SetCursors(prefix string, positions map[string]string) error {
	if len(positions) == 0 {
		return nil
	}
	return n.store.Write(func(tx *store.Tx) error {
		for source, position := range positions {
			if err := tx.SetLocal(cursorPrefix+prefix+source, position); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Summary is what a status line shows.
type Summary struct {
	Active     int  // the project's active records
	HasTurns   bool // whether the project has a transcript log
	Logged     int  // the session's turns
	Uncaptured int  // see [Node.Uncaptured]
}

// Summary sums up a project and one of its sessions.
func (n *Node) Summary(p Project, session string) (s Summary, err error) {
	if s.Active, err = n.store.Count(store.Filter{Projects: p.Names}); err != nil {
		return s, err
	}
	newest, err := n.store.Turns(store.TurnFilter{Projects: p.Names}, 1)
	if s.HasTurns = len(newest) > 0; err != nil || !s.HasTurns {
		return s, err
	}
	if session != "" {
		if s.Logged, err = n.store.CountTurns(store.TurnFilter{Projects: p.Names, Session: session}); err != nil {
			return s, err
		}
	}
	u, err := n.Uncaptured(p)
	s.Uncaptured = u.Decisions
	return s, err
}
