package store

import (
	"context"
	"time"

	"engrim/store/embed"
	"engrim/store/search"
)

// Vectors tells how much of the index has a vector of one model.
type Vectors struct {
	Records int // that have one
	Lacking int // records and turns that have none, or another model's
}

// eachCard calls visit for the card of every record and turn of these projects, or of all if projects is nil.
func (v View) eachCard(projects []string, visit func(key int64, card search.Card)) error {
	for _, kinds := range [][]shelfKind{{activeShelf, staleShelf}, {turnShelf}} {
		index, err := v.shelves(projects, kinds...)
		if err != nil {
			return err
		}
		if err := index.Blocks(func(b search.Block) {
			for id, card := range b.All() {
				visit(index.base+id, card)
			}
		}); err != nil {
			return err
		}
	}
	return nil
}

// Vectors counts the vectors of model in these projects, or in all if projects is nil.
func (v View) Vectors(model *embed.Model, projects []string) (n Vectors, err error) {
	err = v.eachCard(projects, func(key int64, card search.Card) {
		if card.Model() != model.ID() {
			n.Lacking++
		} else if key < turnKeys {
			n.Records++
		}
	})
	return n, err
}

// An Embedding says which records and turns [Store.Embed] is to work on.
type Embedding struct {
	Projects []string      // nil for all
	Again    bool          // also those that have a vector of the model
	Wait     time.Duration // for the write lock; 0 for the store's usual wait
}

// Embed gives a vector of model to the records and turns that lack one, and returns how many
// those were. It takes the write lock only if there are any, and for a few hundred at a time.
func (s *Store) Embed(ctx context.Context, model *embed.Model, e Embedding) (int, error) {
	var keys []int64
	if err := s.eachCard(e.Projects, func(key int64, card search.Card) {
		if e.Again || card.Model() != model.ID() {
			keys = append(keys, key)
		}
	}); err != nil {
		return 0, s.explain(err)
	}
	if e.Wait == 0 {
		e.Wait = s.wait
	}
	done := 0
	for batch := range Batches(keys, search.BlockSize) {
		if err := ctx.Err(); err != nil {
			return done, err
		}
		if err := s.WriteWithin(e.Wait, func(tx *Tx) error { return tx.embed(model, batch) }); err != nil {
			return done, err
		}
		done += len(batch)
	}
	return done, nil
}

// embed reads the texts under the write lock, so that no vector outlives an edit or a forget.
func (tx *Tx) embed(model *embed.Model, keys []int64) error {
	texts := map[int64]search.Text{}
	for _, base := range []int64{0, turnKeys} {
		var ids []int64
		for _, key := range keys {
			if key-key%turnKeys == base {
				ids = append(ids, key-base)
			}
		}
		if err := (shelves{View: tx.View, base: base}).Texts(ids, func(id int64, t search.Text) { texts[base+id] = t }); err != nil {
			return err
		}
	}
	type row struct {
		key, shelf int64
		card       []byte
	}
	rows, err := Collect(tx.View, func(r *row) []any { return []any{&r.key, &r.shelf, &r.card} },
		"SELECT key, shelf, card FROM search_docs WHERE key IN (SELECT value FROM json_each(?))", idArray(keys))
	if err != nil {
		return err
	}
	for _, r := range rows {
		doc := search.Doc{Card: r.card}
		doc.Embed(texts[r.key], model)
		tx.do("UPDATE search_docs SET card = ?, vector = ? WHERE key = ?", r.card, doc.Vector, r.key)
		tx.index.setCards(r.shelf, 0, r.key, doc.Card)
	}
	return nil
}
