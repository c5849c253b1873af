package store

import (
	"os"
	"time"
)

// A commit writes every page that was touched, twice, and rows that come in no order touch every page of
// an index. So a bulk write is cheap only in long transactions, and a hook can wait only for short ones.
// To have both, a writer that finds the lock taken knocks, by making a file, and a bulk write then commits.

const (
	// bulkStep is how many items are written between two looks at that file.
	bulkStep = 128
	// bulkBacklog is how many of them may leave their indexing to the commit, for which a knocker waits too.
	bulkBacklog = 8 * bulkStep

	longestPoll = 5 * time.Millisecond
)

// LetOthersWrite pauses between the transactions of a bulk write, for as long as a waiting writer sleeps.
func LetOthersWrite() { time.Sleep(longestPoll) }

// WhileUnwanted hands items to write until another writer wants the lock. It returns
// the rest, which is for a later transaction, after [LetOthersWrite].
func WhileUnwanted[T any](tx *Tx, items []T, write func(T) error) (rest []T, err error) {
	tx.InBulk()
	for i, item := range items {
		if i > 0 && i%bulkStep == 0 {
			if tx.knocker.answer() {
				return items[i:], nil
			}
			// Changing or removing a record costs several times as much as adding one.
			if i%bulkBacklog == 0 || len(tx.index.words)+len(tx.piles.order) >= bulkStep {
				err = tx.catchUp()
			}
		}
		if err == nil {
			err = write(item)
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// catchUp does the work that a bulk write has put off so far.
func (tx *Tx) catchUp() error {
	if err := tx.settleAll(); err != nil {
		return err
	}
	err := tx.Stand()
	tx.flushDocs()
	return err
}

// A knocker is the path of that file. If it cannot be made, writers only wait longer.
type knocker string

func (k knocker) knock() {
	if f, err := os.OpenFile(string(k), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = f.Close()
	}
}

// answer reports whether anyone has knocked. Whoever goes on waiting knocks again.
func (k knocker) answer() bool { return os.Remove(string(k)) == nil }
