package node

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"engrim/node/redact"
	"engrim/store"
)

// A Turn is one message of a conversation, as a host reports it.
type Turn struct {
	ID      string // the host's id; a turn without one is never taken for a repeat
	Session string
	Role    string
	Content string
	TS      string // RFC 3339; now if it is anything else
	// Early marks a turn from a hook's payload. When the session's transcript has
	// the same words, before or after, the log keeps them once.
	Early bool
}

// Logged says what came of logging turns.
type Logged struct {
	Added  int
	Masked int // how many secrets were masked in them
}

// batchSize is how many records or turns one transaction of a bulk write takes,
// so that other writers get their turn.
const batchSize = 500

// Log appends turns to the project's transcript log, which stays on this
// machine. It skips those that are blank or already there.
func (n *Node) Log(p Project, turns []Turn) (Logged, error) {
	var total Logged
	for batch := range slices.Chunk(turns, batchSize) {
		rows, masked := make([]store.Turn, len(batch)), make([]int, len(batch))
		for i, t := range batch {
			rows[i], masked[i] = n.turnRow(p.Name, t)
		}
		sum := total
		err := n.write(p, func(tx *store.Tx) error {
			for i, row := range rows {
				if strings.TrimSpace(row.Content) == "" {
					continue
				}
				if added, err := tx.AddTurn(row, p.Names); err != nil {
					return err
				} else if added {
					sum.Added, sum.Masked = sum.Added+1, sum.Masked+masked[i]
				}
			}
			return nil
		})
		if err != nil {
			return total, err
		}
		total = sum
	}
	if total.Added > 0 {
		n.refreshReview(p)
	}
	return total, nil
}

func (n *Node) turnRow(project string, t Turn) (row store.Turn, masked int) {
	at, err := time.Parse(time.RFC3339, t.TS)
	if err != nil {
		at = n.now()
		t.TS = at.Format(timestampLayout)
	}
	content, masked := redact.Text(strings.ToValidUTF8(t.Content, "\uFFFD"))
	return store.Turn{
		Project: project, Session: t.Session, Key: t.ID, Role: cmp.Or(t.Role, "user"), Content: content, TS: t.TS, At: at.UnixMicro(),
		Early: t.Early,
	}, masked
}

// Turns returns the newest limit turns that pass f, newest first, and how many the projects of f hold in all.
func (n *Node) Turns(f store.TurnFilter, limit int) (turns []store.Turn, total int, err error) {
	if turns, err = n.store.Turns(f, max(limit, 0)); err != nil {
		return nil, 0, err
	}
	total, err = n.store.CountTurns(store.TurnFilter{Projects: f.Projects})
	return turns, total, err
}

// Prune deletes the turns that pass f and returns how many there were. Records are never pruned.
func (n *Node) Prune(f store.TurnFilter, dryRun bool) (count int, err error) {
	if dryRun {
		return n.store.CountTurns(f)
	}
	err = n.store.Write(func(tx *store.Tx) error {
		if count, err = tx.DeleteTurns(f); err != nil || count == 0 {
			return err
		}
		return dropReviews(tx)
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
