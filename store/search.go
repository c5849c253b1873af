package store

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"engrim/store/search"
)

// A Match is a record that a search found, with its scores.
type Match struct {
	Record
	Hit search.Hit
}

// snapshot is [Store.Read] with the store's own mask and statements.
func (s *Store) snapshot(read func(View) error) error {
	return s.Read(func(tx *Tx) error {
		tx.mask, tx.earlier, tx.stmts.kept = s.mask, s.earlier, s.kept
		return read(tx.View)
	})
}

// Search returns the records that pass f and best match q, best first.
func (s *Store) Search(q search.Query, f Filter) (found []Match, err error) {
	err = s.snapshot(func(v View) error {
		kinds := []shelfKind{activeShelf}
		if f.Stale {
			kinds = append(kinds, staleShelf)
		}
		if f.Stale && f.StaleOnly {
			kinds = kinds[1:]
		}
		index, err := v.shelves(f.Projects, kinds...)
		if err != nil || len(index.ids) == 0 {
			return err
		}
		if q.Allow, err = v.allowing(f, q.Allow); err != nil {
			return err
		}
		hits, err := search.Rank(index, q)
		if len(hits) == 0 {
			return err
		}
		ids, byID := hitIDs(hits)
		records, err := v.Records(ids...)
		for _, r := range records {
			found = append(found, Match{r, byID[r.ID]})
		}
		return err
	})
	return found, err
}

// allowing narrows allow, which may be nil, by the conditions of f that the shelves do not express.
func (v View) allowing(f Filter, allow func(int64) bool) (func(int64) bool, error) {
	var ids []int64
	var err error
	only := f.Type != "" || len(f.Tags) > 0 || f.Conflicted
	switch {
	case only:
		ids, err = v.IDs(f, -1)
	case !f.Stale:
		ids, err = v.lapsed(f)
	case f.Approved:
		w := whereIn("project", f.Projects)
		ids, err = column[int64](v, "SELECT id FROM records"+w.String()+" AND status IN ('pending', 'declined') AND NOT "+approvedSQL, w.args...)
	}
	if !only && len(ids) == 0 {
		return allow, err
	}
	slices.Sort(ids)
	return func(id int64) bool {
		_, listed := slices.BinarySearch(ids, id)
		return listed == only && (allow == nil || allow(id))
	}, err
}

// SearchTurns returns the turns of these projects that best match q, best first.
func (s *Store) SearchTurns(q search.Query, projects []string) (found []Event, err error) {
	err = s.snapshot(func(v View) (err error) {
		found, err = v.rankTurns(search.RankTurns, q, projects)
		return err
	})
	return found, err
}

func (v View) rankTurns(rank func(search.Index, search.Query) ([]search.Hit, error), q search.Query, projects []string) ([]Event, error) {
	index, err := v.shelves(projects, turnShelf)
	if err != nil {
		return nil, err
	}
	hits, err := rank(index, q)
	if len(hits) == 0 {
		return nil, err
	}
	ids, _ := hitIDs(hits)
	return v.Events(ids...)
}

func hitIDs(hits []search.Hit) ([]int64, map[int64]search.Hit) {
	ids, byID := make([]int64, len(hits)), map[int64]search.Hit{}
	for i, h := range hits {
		ids[i], byID[h.ID] = h.ID, h
	}
	return ids, byID
}

// idArray spells ids for json_each.
func idArray(ids []int64) string { return strings.ReplaceAll(fmt.Sprint(ids), " ", ",") }

// shelves is the [search.Index] of some shelves of records, of turns or of passages. [shelves.Texts] knows no
// passages, which have no static vector: search them without a Model.
type shelves struct {
	View
	ids          []int64
	size, length int
	base         int64 // key less id
}

// shelves finds the shelves of these projects, or of all if projects is nil.
func (v View) shelves(projects []string, kinds ...shelfKind) (shelves, error) {
	w := whereIn("project", projects)
	w.add("size > 0 AND kind IN (?, ?)", kinds[0], kinds[len(kinds)-1])
	s := shelves{View: v, base: kinds[0].keyBase()}
	err := v.Each(func(rows *sql.Rows) error {
		var id int64
		var size, length int
		err := rows.Scan(&id, &size, &length)
		s.ids, s.size, s.length = append(s.ids, id), s.size+size, s.length+length
		return err
	}, "SELECT id, size, length FROM search_shelves"+w.String(), w.args...)
	return s, err
}

func (s shelves) Size() (docs, length int) { return s.size, s.length }

// eachBlock calls visit with the number, counted from first, of each block of a kind, and one more column.
func (s shelves) eachBlock(first int64, column string, visit func(number int64, value driver.Value)) error {
	for _, shelf := range s.ids {
		from := shelf*blocksPerShelf + first
		if err := s.borrow(func(row []driver.Value) { visit(row[0].(int64)-from, row[1]) }, "id, "+column,
			"FROM search_blocks WHERE id BETWEEN ? AND ?", from, from+encodedBlocks-1); err != nil {
			return err
		}
	}
	return nil
}

func (s shelves) Blocks(visit func(search.Block)) error        { return s.cards(0, visit) }
func (s shelves) EncodedBlocks(visit func(search.Block)) error { return s.cards(encodedBlocks, visit) }

func (s shelves) cards(first int64, visit func(search.Block)) error {
	return s.eachBlock(first, "cards", func(number int64, cards driver.Value) { visit(search.Block{Number: number, Cards: blob(cards)}) })
}

func (s shelves) BlockSizes(visit func(number int64, docs int)) error {
	return s.eachBlock(0, "length(cards)", func(number int64, size driver.Value) { visit(number, int(size.(int64))/search.CardSize) })
}

func (s shelves) Postings(terms []string, limit int) ([][]int64, error) {
	matches := make(list, len(terms))
	for i, term := range terms {
		term, isPrefix := strings.CutSuffix(term, "*")
		var either []string
		for _, shelf := range s.ids {
			quoted := `"` + shelfPrefix(shelf) + term + `"`
			if isPrefix {
				quoted += "*"
			}
			either = append(either, quoted)
		}
		matches[i] = strings.Join(either, " OR ")
	}
	// One text for each term crosses the driver many times faster than a row for each doc.
	// A bare parameter as the limit would have SQLite compile the query twice.
	texts, err := column[string](s.View, `SELECT (SELECT ifnull(group_concat(key), '') FROM
		(SELECT rowid AS key FROM search_words WHERE search_words MATCH value LIMIT CAST(? AS INTEGER))) FROM json_each(?)`, limit, matches.text())
	return idLists(texts, s.base), err
}

// idList returns the results of "SELECT id rest", as one text.
func (v View) idList(rest string, args ...any) ([]int64, error) {
	text, err := scalar[string](v, "SELECT ifnull(group_concat(id), '')"+rest, args...)
	return idLists([]string{text}, 0)[0], err
}

// idLists reads the results of group_concat, and takes base off each number.
func idLists(texts []string, base int64) [][]int64 {
	lists := make([][]int64, len(texts))
	for i, text := range texts {
		lists[i] = make([]int64, 0, strings.Count(text, ",")+1)
		for field := range strings.SplitSeq(text, ",") {
			if key, err := strconv.ParseInt(field, 10, 64); err == nil {
				lists[i] = append(lists[i], key-base)
			}
		}
	}
	return lists
}

func (s shelves) Docs(ids []int64, visit func(int64, search.Doc)) error {
	return s.borrow(func(row []driver.Value) {
		visit(row[0].(int64)-s.base, search.Doc{Card: blob(row[1]), Vector: blob(row[2]), Terms: blob(row[3]), Encoding: blob(row[4])})
	}, "d.key, card, vector, terms, encoding", "FROM json_each(?) wanted CROSS JOIN search_docs d ON d.key = wanted.value + ? WHERE length(card) = ?",
		idArray(ids), s.base, search.CardSize)
}

func (s shelves) Texts(ids []int64, visit func(int64, search.Text)) error {
	if s.base == turnKeys {
		turns, err := s.Events(ids...)
		for _, t := range turns {
			visit(t.ID, turnText(t))
		}
		return err
	}
	records, err := s.Records(ids...)
	for _, r := range records {
		visit(r.ID, recordText(r))
	}
	return err
}
