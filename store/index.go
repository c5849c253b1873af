package store

import (
	"slices"
	"strings"
	"unicode"
)

func (tx *Tx) indexRecord(r Record) error {
	return tx.run("INSERT INTO record_words (rowid, summary, detail, tags) VALUES (?, ?, ?, ?)", r.ID, r.Summary, r.Detail, strings.Join(r.Tags, " "))
}

// unindexRecord runs while the record's row, if it has one, is still there.
func (tx *Tx) unindexRecord(id int64) error {
	return tx.run("DELETE FROM record_words WHERE rowid = ?", id)
}

func (tx *Tx) indexTurn(t Turn) error {
	return tx.run("INSERT INTO turn_words (rowid, content) VALUES (?, ?)", t.ID, t.Content)
}

// unindexTurn runs while the turn's row is still there.
func (tx *Tx) unindexTurn(id int64) error {
	return tx.run("DELETE FROM turn_words WHERE rowid = ?", id)
}

// resetIndex empties the index of records and builds that of turns again.
func (tx *Tx) resetIndex() error {
	return tx.run("DELETE FROM record_words; DELETE FROM turn_words; INSERT INTO turn_words (rowid, content) SELECT id, content FROM turns")
}

func anyWord(query string) string {
	words := strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
	return `"` + strings.Join(words, `" OR "`) + `"`
}

// Search returns the limit records that pass f and best match the query's words.
func (v view) Search(query string, f Filter, limit int) ([]Record, error) {
	w := f.where()
	w.add("record_words MATCH ?", anyWord(query))
	found, err := v.records("JOIN record_words ON record_words.rowid = r.id"+w.String()+" ORDER BY bm25(record_words)", w.args...)
	found = slices.DeleteFunc(found, func(r Record) bool { return len(f.Tags) > 0 && !r.HasTag(f.Tags...) })
	return found[:min(limit, len(found))], err
}

// SearchTurns returns the limit turns of these projects that best match the query's words.
func (v view) SearchTurns(query string, projects []string, limit int) ([]Turn, error) {
	w := TurnFilter{Projects: projects}.where()
	return v.turns(" JOIN (SELECT rowid AS hit, bm25(turn_words) AS score FROM turn_words WHERE turn_words MATCH ?) ON hit = id"+w.String()+" ORDER BY score LIMIT ?",
		slices.Concat([]any{anyWord(query)}, w.args, []any{limit})...)
}
