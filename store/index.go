package store

import (
	"cmp"
	"maps"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"engrim/store/embed"
	"engrim/store/search"
)

// A shelfKind says which of a project's texts a shelf holds.
type shelfKind int

const (
	activeShelf shelfKind = iota
	staleShelf
	turnShelf
	settledShelf // the passages that settle something
	talkShelf    // and the others
)

// These are added to a turn's or a passage's id to make its key in the index.
const (
	turnKeys    = 1 << 40
	passageKeys = 2 << 40
)

// keyBase is what is added to an id on a shelf of this kind.
func (k shelfKind) keyBase() int64 {
	return [...]int64{turnShelf: turnKeys, settledShelf: passageKeys, talkShelf: passageKeys}[k]
}

// A shelf's blocks have the cards of its docs, and from encodedBlocks on, those of their encodings.
const (
	blocksPerShelf = 1 << 32
	encodedBlocks  = 1 << 31
)

// UseModel has the store embed whatever it indexes, in the same transaction, with the model
// that model returns at the time; that may be nil. Call it before the first write.
func (s *Store) UseModel(model func() *embed.Model) { s.model = model }

type shelfName struct {
	project string
	kind    shelfKind
}

// indexing is the part of a transaction's work on the index that waits for its end, because
// it costs far less in bulk.
type indexing struct {
	model   func() *embed.Model // asked once
	shelves map[shelfName]int64
	cards   map[int64]map[int][]byte // by block and offset; nil for a doc that is gone
	// carried holds the encodings of removed docs, since most come back with the same text.
	carried map[int64]search.Encoding

	added   map[int64]*newDoc // by key
	unread  []*newDoc         // those that no goroutine has been given yet
	reading sync.WaitGroup
	words   []wordChange
	removed int // how many docs have left the index
	waiting int // bytes of text in added and words

	sessions map[sessionName]int64 // those that have become [Unread], and since when
	backlog  bool                  // something has joined the backlog
}

func newIndexing(model func() *embed.Model) indexing {
	return indexing{
		model: model, shelves: map[shelfName]int64{}, cards: map[int64]map[int][]byte{}, carried: map[int64]search.Encoding{},
		added: map[int64]*newDoc{}, sessions: map[sessionName]int64{},
	}
}

// A newDoc is a text on its way into the index. Analysing it is a third of a
// write's work and needs no database, so in bulk that is left to other cores.
type newDoc struct {
	key, shelf int64
	text       search.Text
	search.Doc
}

const (
	docsPerGoroutine = 32
	maxWaiting       = 2 << 20
)

type wordChange struct {
	key    int64
	terms  string
	remove bool
}

func turnText(t Event) search.Text {
	at, _ := time.Parse(time.RFC3339, t.TS) // in its own zone; a turn without a time has no month
	return search.TurnText(t.Session, t.Role, t.Content, at)
}

func (tx *Tx) indexRecord(r Record) error {
	kind := staleShelf
	if r.Status == Active {
		kind = activeShelf
	}
	return tx.addDoc(shelfName{r.Project, kind}, r.ID, recordText(r))
}

// indexTurn leaves other events out: tool output would drown the conversation in a ranking.
func (tx *Tx) indexTurn(t Event) error {
	if t.Kind == KindTurn || t.Kind == KindEdit || t.Kind == KindCommit {
		tx.noteUnread(t.Project, t.Session, t.At)
	}
	if t.Kind != KindTurn {
		return nil
	}
	return tx.addDoc(shelfName{t.Project, turnShelf}, t.ID, turnText(t))
}

func (tx *Tx) unindexTurn(id int64) error {
	return cmp.Or(tx.outdatePassage(id), tx.removeDoc(turnKeys+id))
}

func (tx *Tx) addDoc(name shelfName, id int64, text search.Text) error {
	shelf, err := tx.shelf(name)
	if err != nil {
		return err
	}
	x, doc := &tx.index, &newDoc{key: name.kind.keyBase() + id, shelf: shelf, text: text}
	x.added[doc.key], x.unread = doc, append(x.unread, doc)
	if docs, model := x.unread, x.model(); len(docs) == docsPerGoroutine {
		x.unread = nil
		x.reading.Go(func() {
			// What fails here fails again in flushDocs, where a hook can recover from it.
			debug.SetPanicOnFault(true)
			defer func() { _ = recover() }()
			analyze(docs, model)
		})
	}
	tx.await(len(text.Title) + len(text.Body) + search.CardSize)
	return nil
}

func analyze(docs []*newDoc, model *embed.Model) {
	for _, d := range docs {
		if d.key < passageKeys {
			d.Doc = search.Analyze(d.key%turnKeys, d.text, model)
		} else { // the mean of so many words' vectors says little
			d.Doc = search.Analyze(d.key%turnKeys, d.text, nil)
		}
	}
}

func (tx *Tx) removeDoc(key int64) error {
	if tx.index.added[key] != nil {
		delete(tx.index.added, key)
		return nil
	}
	type row struct {
		shelf           int64
		terms, encoding []byte
	}
	found, err := Collect(tx.View, func(r *row) []any { return []any{&r.shelf, &r.terms, &r.encoding} },
		"SELECT shelf, terms, encoding FROM search_docs WHERE key = ?", key)
	if len(found) == 0 {
		return err
	}
	tx.do("DELETE FROM search_docs WHERE key = ?", key)
	if tx.index.setCards(found[0].shelf, 0, key, nil); found[0].encoding != nil {
		tx.index.setCards(found[0].shelf, encodedBlocks, key, nil)
		tx.index.carried[key] = found[0].encoding
	}
	tx.index.words = append(tx.index.words, wordChange{key, shelved(found[0].shelf, found[0].terms), true})
	tx.index.removed++
	tx.await(len(found[0].terms))
	return nil
}

// shelf returns the id of a shelf, which it creates if need be.
func (tx *Tx) shelf(name shelfName) (id int64, err error) {
	if id = tx.index.shelves[name]; id != 0 {
		return id, nil
	}
	id, err = scalar[int64](tx.View, "SELECT id FROM search_shelves WHERE project = ? AND kind = ?", name.project, name.kind)
	if id == 0 && err == nil {
		id, err = tx.insert("INSERT INTO search_shelves (project, kind) VALUES (?, ?)", name.project, name.kind)
	}
	tx.index.shelves[name] = id
	return id, err
}

func shelfPrefix(shelf int64) string { return strconv.FormatInt(shelf, 10) + "_" }

// shelved spells terms as search_words holds them.
func shelved(shelf int64, terms search.Terms) string {
	var b strings.Builder
	prefix := " " + shelfPrefix(shelf)
	for term := range terms.All() {
		b.WriteString(prefix)
		b.Write(term)
	}
	return b.String()
}

// setCards replaces a doc's cards in the blocks that start at first.
func (x *indexing) setCards(shelf, first, key int64, cards []byte) {
	id := key % turnKeys
	block := shelf*blocksPerShelf + first + id/search.BlockSize
	if x.cards[block] == nil {
		x.cards[block] = map[int][]byte{}
	}
	x.cards[block][int(id%search.BlockSize)] = cards
}

// await notes that more text waits to be indexed, and bounds the memory that this takes.
func (tx *Tx) await(size int) {
	if tx.index.waiting += size; tx.index.waiting >= maxWaiting {
		tx.flushDocs()
	}
}

func (tx *Tx) flushDocs() {
	x := &tx.index
	x.reading.Wait()
	for _, key := range slices.Sorted(maps.Keys(x.added)) {
		d := x.added[key]
		if d.Card == nil {
			analyze([]*newDoc{d}, x.model())
		}
		if e := x.carried[key]; e.Of(d.text) {
			d.Encoding = e
			x.setCards(d.shelf, encodedBlocks, key, e.Cards(d.Card))
		}
		delete(x.carried, key)
		x.backlog = x.backlog || key/turnKeys != 1 && d.Encoding == nil
		tx.do("INSERT INTO search_docs (key, shelf, card, vector, terms, encoder, encoding) VALUES (?, ?, ?, ?, ?, ?, ?)",
			key, d.shelf, []byte(d.Card), d.Vector, []byte(d.Terms), d.Encoding.Encoder(), []byte(d.Encoding))
		x.setCards(d.shelf, 0, key, d.Card)
		x.words = append(x.words, wordChange{key: key, terms: shelved(d.shelf, d.Terms)})
	}
	x.added, x.unread = map[int64]*newDoc{}, nil
	tx.flushWords()
}

// flushWords writes in one ascending run, because FTS5 ends a segment at a lower key and at most other statements.
func (tx *Tx) flushWords() {
	slices.SortStableFunc(tx.index.words, func(a, b wordChange) int { return cmp.Compare(a.key, b.key) })
	for _, c := range tx.markRemovals(tx.index.words) {
		query := addWordsSQL
		if c.remove {
			query = removeWordsSQL
		}
		tx.do(query, c.key, c.terms)
	}
	tx.index.words, tx.index.waiting = nil, 0
}

// finishIndex must run before the transaction commits.
func (tx *Tx) finishIndex() error {
	tx.flushDocs()
	tx.flushUnread()
	for _, block := range slices.Sorted(maps.Keys(tx.index.cards)) {
		if err := tx.rewriteBlock(block, tx.index.cards[block]); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) rewriteBlock(block int64, changes map[int][]byte) error {
	old, err := scalar[[]byte](tx.View, "SELECT cards FROM search_blocks WHERE id = ?", block)
	if err != nil {
		return err
	}
	var byOffset [search.BlockSize][]byte
	for card := range slices.Chunk(old, search.CardSize) {
		offset := search.Card(card).Offset()
		byOffset[offset] = append(byOffset[offset], card...)
	}
	for offset, card := range changes {
		byOffset[offset] = card
	}
	cards := slices.Concat(byOffset[:]...)
	if len(cards) == 0 {
		tx.do("DELETE FROM search_blocks WHERE id = ?", block)
	} else {
		tx.do("REPLACE INTO search_blocks (id, cards) VALUES (?, ?)", block, cards)
	}
	if block%blocksPerShelf >= encodedBlocks {
		return nil
	}
	return tx.run("UPDATE search_shelves SET size = size + ?, length = length + ? WHERE id = ?",
		(len(cards)-len(old))/search.CardSize, search.Block{Cards: cards}.Length()-search.Block{Cards: old}.Length(), block/blocksPerShelf)
}

// resetIndex empties the index of records and passages, and builds that of turns again.
func (tx *Tx) resetIndex() error {
	tx.index.reading.Wait()
	tx.index = newIndexing(tx.index.model)
	tx.do(`DELETE FROM search_shelves; DELETE FROM search_docs; DELETE FROM search_blocks;
		DELETE FROM passages; DELETE FROM passage_events; DELETE FROM passage_names; DELETE FROM unread;
		INSERT INTO search_words (search_words) VALUES ('delete-all')`)
	for after := int64(0); ; {
		turns, err := tx.turns(" WHERE id > ? ORDER BY id LIMIT 1000", after)
		if len(turns) == 0 {
			return err
		}
		for _, t := range turns {
			if err := tx.indexTurn(t); err != nil {
				return err
			}
			after = t.ID
		}
	}
}
