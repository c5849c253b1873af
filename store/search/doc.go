// Package search ranks records, transcript turns and passages by keyword and by meaning.
//
// [Analyze] turns a text into a [Doc], which the store keeps. [Rank], [RankTurns] and [RankPassages]
// answer a query from an [Index] of such docs. Nothing here does I/O of its own.
package search

import (
	"iter"
	"maps"
	"slices"

	"engrim/store/embed"
)

// titleWeight is how many mentions in the body one in the title is worth.
const titleWeight = 3

// Text is what there is to search in a record, a turn or a passage.
type Text struct {
	Title  string // a record's summary
	Tags   string // count like the title, but not towards the meaning
	Body   string // a record's detail, or all of a turn or a passage
	Facets []string
	Thread string // a turn's session
}

// scan calls visit with each token and what it counts for, and returns the text's length.
func (text Text) scan(visit func(t token, weight int)) (length int) {
	add := func(part string, weight int) {
		tokenize(part, func(t token) {
			visit(t, weight)
			if t.role == plain || t.role == gram {
				length += weight
			}
		})
	}
	add(text.Title, titleWeight)
	add(text.Tags, titleWeight)
	add(text.Body, 1)
	return length
}

// Doc is a text as the index keeps it.
type Doc struct {
	Terms  Terms
	Vector []byte // quantized; empty if there was no model, or it knew none of the words
	Card   Card
	// Encoding comes later, and only for a record or a passage.
	Encoding Encoding
}

// Terms lists a text's distinct terms in order, each as its count, its length and its bytes.
type Terms []byte

// All yields each term with its count.
func (t Terms) All() iter.Seq2[[]byte, int] {
	return func(yield func([]byte, int) bool) {
		for len(t) >= 2 && len(t) >= 2+int(t[1]) && yield(t[2:2+int(t[1])], int(t[0])) {
			t = t[2+int(t[1]):]
		}
	}
}

// Analyze makes the doc of a text. model may be nil.
func Analyze(id int64, text Text, model *embed.Model) Doc {
	counts := map[string]int{}
	length := text.scan(func(t token, weight int) { counts[t.term] += weight })
	for _, facet := range text.Facets {
		counts[facet]++
	}
	var doc Doc
	for _, term := range slices.Sorted(maps.Keys(counts)) {
		doc.Terms = append(append(doc.Terms, byte(min(counts[term], 255)), byte(len(term))), term...)
	}
	doc.Card = newCard(id, length, text.Thread)
	doc.Embed(text, model)
	return doc
}

// Embed gives the doc a vector of model, or none if that is nil.
func (d *Doc) Embed(text Text, model *embed.Model) {
	if model == nil {
		return
	}
	v := vectorOf(text, model)
	d.Card.setVector(model.ID(), v)
	if d.Vector = nil; v != nil {
		d.Vector = embed.Quantize(nil, v)
	}
}

// vectorOf gives the title a fixed share, however long the body. A body of a few words is
// not allowed to outweigh it.
func vectorOf(text Text, model *embed.Model) []float32 {
	title, body := model.Embed(text.Title), model.Embed(text.Body)
	if title == nil {
		return body
	}
	weight := min(2, float32(len(text.Body))/float32(len(text.Title)))
	for i := range body {
		title[i] += weight * body[i]
	}
	return embed.Unit(title)
}
