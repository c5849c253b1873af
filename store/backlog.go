package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"engrim/store/embed"
	"engrim/store/search"
)

// The sentence encoder takes milliseconds for a record, so no write waits for it. The backlog is the
// records and passages that it has yet to read, and the [Unread] sessions.

// OnBacklog has the store call then after each transaction that added to the backlog. Call it before the first write.
func (s *Store) OnBacklog(then func()) { s.onBacklog = then }

// Backlog returns the keys of up to limit texts that this encoder has not read: records if there are any, or else passages, newest first.
func (v View) Backlog(encoder uint32, limit int) ([]int64, error) {
	if keys, err := v.UnencodedRecords(encoder, limit); len(keys) > 0 || err != nil {
		return keys, err
	}
	return v.unencoded("passages_backlog WHERE key >= 2199023255552", encoder, limit)
}

// UnencodedRecords is [View.Backlog] without the passages.
func (v View) UnencodedRecords(encoder uint32, limit int) ([]int64, error) {
	return v.unencoded("search_backlog WHERE key < 1099511627776", encoder, limit)
}

func (v View) unencoded(index string, encoder uint32, limit int) (keys []int64, err error) {
	for _, side := range []string{"<", ">"} {
		more, err := column[int64](v, "SELECT key FROM search_docs INDEXED BY "+index+" AND encoder "+side+
			" ? ORDER BY encoder DESC, key DESC LIMIT CAST(? AS INTEGER)", encoder, limit-len(keys))
		if keys = append(keys, more...); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

// DropEncodings puts the records of these projects, or of all if projects is nil, back into the backlog.
func (s *Store) DropEncodings(projects []string) error {
	w := whereIn("project", projects)
	return s.Write(func(tx *Tx) error {
		return tx.run("UPDATE search_docs SET encoder = 0 WHERE key IN (SELECT id FROM records"+w.String()+")", w.args...)
	})
}

// saveEvery bounds the work that is lost if encoding is cut off.
const saveEvery = time.Second

// Encode works through the backlog on every core until it is empty or ctx is done, and returns how many
// texts that was. It takes the write lock only to save, and waits for it as long as wait. It calls saved after each time.
func (s *Store) Encode(ctx context.Context, encoder *embed.Encoder, wait time.Duration, saved func()) (done int, err error) {
	for ctx.Err() == nil {
		ids, err := s.Backlog(encoder.ID(), search.BlockSize)
		if len(ids) == 0 {
			return done, s.explain(err)
		}
		encodings, err := s.encodeSome(ctx, encoder, ids)
		if len(encodings) > 0 {
			err = cmp.Or(err, s.WriteWithin(wait, func(tx *Tx) error { return tx.saveEncodings(encodings) }))
		}
		if err != nil {
			return done, err
		}
		done += len(encodings)
		saved()
	}
	return done, ctx.Err()
}

// encodeSome begins no text after saveEvery.
func (s *Store) encodeSome(ctx context.Context, encoder *embed.Encoder, ids []int64) (map[int64]search.Encoding, error) {
	var (
		next      atomic.Int64
		workers   sync.WaitGroup
		mu        sync.Mutex
		failure   error
		encodings = map[int64]search.Encoding{}
		until     = time.Now().Add(saveEvery)
	)
	encode := func(id int64) (e search.Encoding, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the encoder failed: %v", cause)
			}
		}()
		text, err := (View{db: s.db}).textOf(id) // as it is stored, unmasked
		if err == nil {
			e, err = search.Encode(ctx, text, encoder)
		}
		return e, err
	}
	for range min(runtime.GOMAXPROCS(0), len(ids)) {
		workers.Go(func() {
			debug.SetPanicOnFault(true) // a mapped file that was cut short
			for i := next.Add(1) - 1; i < int64(len(ids)) && ctx.Err() == nil && (i == 0 || time.Now().Before(until)); i = next.Add(1) - 1 {
				e, err := encode(ids[i])
				mu.Lock()
				if failure = cmp.Or(failure, err); e != nil {
					encodings[ids[i]] = e
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	return encodings, failure
}

// textOf returns what an encoding is made of, which is nothing for a record or passage that is gone.
func (v View) textOf(id int64) (search.Text, error) {
	if id >= passageKeys {
		found, err := v.Passages(id - passageKeys)
		return search.Text{Title: append(found, Passage{})[0].Quoted()}, err
	}
	found, err := Collect(v, func(r *Record) []any { return []any{&r.Summary, &r.Detail} }, "SELECT summary, ifnull(detail, '') FROM records WHERE id = ?", id)
	return recordText(append(found, Record{})[0]), err
}

// saveEncodings reads each text again under the write lock, so that no vector outlives an edit or a forget.
func (tx *Tx) saveEncodings(encodings map[int64]search.Encoding) error {
	type row struct {
		shelf int64
		card  []byte
	}
	for _, id := range slices.Sorted(maps.Keys(encodings)) {
		e := encodings[id]
		text, err := tx.textOf(id)
		if err != nil {
			return err
		} else if !e.Of(text) {
			continue
		}
		docs, err := Collect(tx.View, func(r *row) []any { return []any{&r.shelf, &r.card} },
			"UPDATE search_docs SET encoder = ?, encoding = ? WHERE key = ? RETURNING shelf, card", e.Encoder(), []byte(e), id)
		if err != nil {
			return err
		}
		for _, d := range docs {
			tx.index.setCards(d.shelf, encodedBlocks, id, e.Cards(d.card))
		}
	}
	return nil
}
