package store

import (
	"crypto/rand"
	"database/sql"
	"slices"
	"strings"
)

// FTS5's secure-delete takes each word of a text off its page at once, at a cost that grows with what was
// deleted before. So many texts are only marked as deleted, which hides them from searches, and a scrub
// sweeps their words out by merging the index, some pages at a time.

// markedKey is a local value that is set while the index may hold such words, and changes with each marking.
const markedKey = "index/marked"

const (
	// manyRemovals is how many texts must go at once for them to be marked.
	manyRemovals = 64
	// fewDocs can be indexed afresh as quickly as a batch is written.
	fewDocs       = 1000
	pagesPerMerge = 100
	sweepPasses   = 3
)

const (
	addWordsSQL    = "INSERT INTO search_words (rowid, terms) VALUES (?, ?)"
	removeWordsSQL = "INSERT INTO search_words (search_words, rowid, terms) VALUES ('delete', ?, ?)"
	commandSQL     = "INSERT INTO search_words (search_words, rank) VALUES (?, ?)"
)

// markRemovals makes the removals among changes, if they are to be marked, and returns what is left to do.
//
// FTS5's two ways of deleting do not mix. Taking a word off its page can uncover an older copy that a mark had
// hidden, so once there are marks all removals make them. And a mark that is written together with the same
// word's return outlasts any merge, to keep the word when its text goes, so marks get a segment to themselves.
func (tx *Tx) markRemovals(changes []wordChange) []wordChange {
	removal := func(c wordChange) bool { return c.remove }
	if !slices.ContainsFunc(changes, removal) {
		return changes
	}
	if mark, err := tx.Local(markedKey); tx.index.removed < manyRemovals && mark == "" && err == nil {
		return changes
	}
	tx.marking(func() {
		for _, c := range changes {
			if c.remove {
				tx.do(removeWordsSQL, c.key, c.terms)
			}
		}
	})
	_ = tx.SetLocal(markedKey, rand.Text()) // a failure is left to the transaction's end
	return slices.DeleteFunc(changes, removal)
}

// marking runs change, in which deleting from the index only marks.
func (tx *Tx) marking(change func()) {
	tx.do(commandSQL, "secure-delete", 0)
	change()
	tx.do(commandSQL, "secure-delete", 1)
}

// sweep takes the words of the marked texts out of the index.
func (s *Store) sweep() error {
	mark, err := s.Local(markedKey)
	if mark == "" {
		return s.explain(err)
	}
	many, err := scalar[bool](s.View, "SELECT 1 FROM search_docs LIMIT 1 OFFSET ?", fewDocs)
	swept := false
	for pass := 0; many && !swept && pass < sweepPasses && err == nil; pass++ {
		swept, err = s.mergeWords()
	}
	if err != nil {
		return s.explain(err)
	}
	return s.Write(func(tx *Tx) error {
		if tx.do("DELETE FROM local_state WHERE key = ? AND value = ?", markedKey, mark); swept {
			return nil
		}
		return tx.rewriteWords()
	})
}

// mergeWords merges the whole index, and reports whether that dropped the marks. FTS5 keeps them unless
// it merges into its top level, which it does not promise, so a word is marked to see what becomes of it.
func (s *Store) mergeWords() (swept bool, err error) {
	probe := strings.ToLower(rand.Text())
	if err := s.Write(func(tx *Tx) error {
		tx.marking(func() {
			// It sorts after all shelves. A page leaves out the start that a word shares with the one before.
			word := "z" + strings.ToLower(rand.Text()) + probe
			tx.do(addWordsSQL, 0, word)
			tx.do(removeWordsSQL, 0, word)
		})
		return tx.run(commandSQL, "merge", -pagesPerMerge) // a negative number starts a merge of everything
	}); err != nil {
		return false, err
	}
	for more := true; more; {
		LetOthersWrite()
		if err := s.Write(func(tx *Tx) error {
			before, _ := scalar[int64](tx.View, "SELECT total_changes()") // if it fails, so does the next
			tx.do(commandSQL, "merge", pagesPerMerge)
			more, err = scalar[bool](tx.View, "SELECT total_changes() - ? >= 2", before)
			return err
		}); err != nil {
			return false, err
		}
	}
	return scalar[bool](s.View, "SELECT NOT EXISTS (SELECT 1 FROM search_words_data WHERE instr(block, ?))", []byte(probe))
}

// rewriteWords indexes the words of all docs afresh.
func (tx *Tx) rewriteWords() error {
	tx.do("INSERT INTO search_words (search_words) VALUES ('delete-all')")
	return tx.Each(func(rows *sql.Rows) error {
		var key, shelf int64
		var terms []byte
		if err := rows.Scan(&key, &shelf, &terms); err != nil {
			return err
		}
		return tx.run(addWordsSQL, key, shelved(shelf, terms))
	}, "SELECT key, shelf, terms FROM search_docs ORDER BY key")
}
