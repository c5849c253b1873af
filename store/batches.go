package store

import (
	"iter"
	"slices"
)

// Batches yields items in batches of a size, for a transaction each, and lets others write in between.
func Batches[T any](items []T, size int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		left := len(items)
		for batch := range slices.Chunk(items, size) {
			if left -= len(batch); !yield(batch) {
				return
			} else if left > 0 {
				LetOthersWrite()
			}
		}
	}
}

// InBatches runs change on each of the [Batches] in a transaction of its own. Those before a failure stand.
func InBatches[T any](s *Store, items []T, size int, change func(*Tx, []T) error) error {
	for batch := range Batches(items, size) {
		if err := s.Write(func(tx *Tx) error { return change(tx, batch) }); err != nil {
			return err
		}
	}
	return nil
}
