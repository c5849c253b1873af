package node

import "engrim/store"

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
	return n.SetCursors("", map[string]string{source: position})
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
