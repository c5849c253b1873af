package bin

import (
	"bytes"
	"cmp"
	"slices"

	"engrim/node/internal/home"
	"engrim/node/internal/prose"
	"engrim/store"
)

// NoteQuotes adds the events of any kind and project that have these records' very words. It reads the whole log, once.
func (bn *Bin) NoteQuotes(records []store.Remnant) error {
	wanted, wordings := quotes{byStart: map[string][]quote{}}, make([]*prose.Wording, len(records))
	for i, r := range records {
		wordings[i] = WordingOf(r)
		for _, text := range append(wordings[i].Telling(20), r.Summary) {
			wanted.add(text[:min(len(text), 1000)], i)
		}
	}
	var ids []int64
	quoted := map[int64][]int{}
	if err := bn.store.EachContent(func(id int64, content string) {
		if found := wanted.in(content); found != nil {
			ids, quoted[id] = append(ids, id), found
		}
	}); err != nil {
		return err
	}
	for batch := range store.Batches(ids, home.Batch) {
		events, err := bn.store.Events(batch...)
		if err != nil {
			return err
		}
		var found []finding
		for _, e := range events {
			heard := prose.Hear(e.Content)
			for _, i := range quoted[e.ID] {
				found = append(found, finding{uid: records[i].UID, echoes: map[int64]echo{e.ID: {e, wordings[i].Echoes(heard)}}})
			}
		}
		if err := store.InBatches(bn.store, found, 4*home.Batch, func(tx *store.Tx, found []finding) (err error) {
			for _, f := range found {
				err = cmp.Or(err, f.noteEchoes(tx))
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}

// quotes finds any number of texts in one pass over another, whatever the case of their ASCII letters.
type quotes struct {
	byStart map[string][]quote
	sizes   []int                // of those starts
	first   [1 << 8][1 << 8]bool // the two bytes that they begin with
	folded  []byte
}

type quote struct {
	text   []byte
	record int
}

func fold(to []byte, text string) []byte {
	to = append(to[:0], text...)
	for i, c := range to {
		if 'A' <= c && c <= 'Z' {
			to[i] += 'a' - 'A'
		}
	}
	return to
}

func (q *quotes) add(text string, record int) {
	folded, size := fold(nil, text), 64
	for size > len(folded) {
		size /= 2
	}
	if size == 0 {
		return
	}
	if !slices.Contains(q.sizes, size) {
		q.sizes = append(q.sizes, size)
	}
	q.byStart[string(folded[:size])] = append(q.byStart[string(folded[:size])], quote{folded, record})
	for next := range 1 << 8 {
		q.first[folded[0]][next] = q.first[folded[0]][next] || size == 1 || folded[1] == byte(next)
	}
}

// in returns the records that content quotes.
func (q *quotes) in(content string) (records []int) {
	q.folded = append(fold(q.folded, content), 0)
	for rest := q.folded; len(rest) > 1; rest = rest[1:] {
		if !q.first[rest[0]][rest[1]] {
			continue
		}
		for _, size := range q.sizes {
			for _, c := range q.byStart[string(rest[:min(size, len(rest))])] {
				if bytes.HasPrefix(rest, c.text) {
					records = append(records, c.record)
				}
			}
		}
	}
	slices.Sort(records)
	return slices.Compact(records)
}
