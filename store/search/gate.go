package search

import (
	"math"
	"strings"
)

// gate weighs the evidence that a doc bears on a query. A ranking always has a first place, so rank says
// nothing of that. The gate asks instead whether the doc shares more with the query than chance would
// give, and chance gives more to a longer query and in a larger corpus.
type gate struct {
	terms    []term
	worth    []float64 // of a full mention of each term
	question float64   // 1 for a short question, whose asker is looking for an answer, and otherwise 0
	length   float64   // the logarithm of the query's words
	size     float64   // and that of the corpus's docs
}

// weights are those of a logistic model, fitted to the tuning sets of the quality and decisions benchmarks.
type weights struct {
	words, identifier, keyword, meaning     float64 // what counts for a doc
	base, question, length, size, docLength float64 // what is needed
	least                                   float64 // however short the question and small the store, one word is not enough
}

// gates has the weights for each way of searching.
type gates struct {
	byEncoder, byStatic, byKeyword weights
	rarity                         float64 // the power of a word's rarity by which it counts
}

var (
	forRecords = gates{
		byEncoder: weights{words: 2.3, identifier: 1.8, meaning: 12, base: 2.1, question: -2.2, length: 0.95, size: 0.58, least: 1.61},
		byStatic:  weights{words: 3.2, identifier: 2.1, meaning: 0.7, base: 0.1, question: -2.1, length: 1.6, size: 0.45, least: 2.24},
		byKeyword: weights{words: 3.5, identifier: 1.7, keyword: 3.3, base: -1.6, question: -1.75, length: 1.1, size: 0.42, docLength: 0.34, least: 2.45},
		rarity:    0.5,
	}
	// Talk has many more words than a record that say nothing of its matter, and there is much more of it.
	forPassages = gates{
		byEncoder: weights{words: 2.6, identifier: 4.5, meaning: 15, base: 0.1, question: -0.6, length: 0.9, size: 1.1, least: 7.5},
		byKeyword: weights{words: 4.6, identifier: 4.5, base: -4.9, question: -0.6, length: 1.6, size: 1.1, least: 5.4},
		rarity:    1.5,
	}
)

// A store of a few records says little about what is usual, so it is treated as part of
// one with so many more, which have nothing in common with the query.
const unseen = 30

func newGate(c *corpus, query string, terms []term, rarity float64) gate {
	larger := corpus{size: c.size + unseen}
	words := strings.Fields(ends(query))
	length := max(len(words), len(terms)) // not every script has spaces
	g := gate{terms: terms, length: math.Log(float64(max(length, 6))), size: math.Log(float64(max(c.size, 20)))}
	if length < 25 && isQuestion(words) {
		g.question = 1
	}
	for _, t := range terms {
		worth := t.specificity
		if worth > 0.4 && listed(promptWords, t.token) {
			worth = min(worth, 0.4+0.25*g.question) // which has few words besides its subject
		}
		g.worth = append(g.worth, worth*math.Pow(larger.idf(t.frequency)/larger.idf(1), rarity))
	}
	return g
}

// isQuestion is false for a request that is only put as one.
func isQuestion(words []string) bool {
	first, _, _ := strings.Cut(fold(strings.ToLower(words[0])), "'")
	if len(words) > 1 && among(" can could would will ", first) && among(" you u ", strings.ToLower(words[1])) {
		return false
	}
	return strings.HasSuffix(fold(words[len(words)-1]), "?") || among(questionWords, first)
}

// relevance is the evidence for a doc, as a multiple of what is needed.
func (g gate) relevance(m match, w weights, meaning float64) float64 {
	dilution := math.Sqrt(m.length) / 12
	var words, identifier float64
	for i, n := range m.counts {
		if n == 0 {
			continue
		}
		// One mention counts in full in a one-line record, and for a third in a page. An
		// identifier is seldom there by chance, and loses less.
		mention := min(1, 1.25*n/(n+dilution))
		if g.terms[i].role == joined {
			identifier += g.worth[i]
		} else {
			mention *= mention
		}
		words += g.worth[i] * mention
	}
	evidence := w.words*words + w.identifier*min(1, identifier) + w.keyword*m.Keyword + w.meaning*meaning
	needed := w.base + w.question*g.question + w.length*g.length + w.size*g.size + w.docLength*math.Log1p(m.length)
	return max(0, evidence) / max(needed, w.least)
}

// hasSubject is false for a prompt of an everyday word or two, such as "run it again", unless it asks about two: "where do orders live?"
func hasSubject(query string, terms []term) bool {
	sum := 0.0
	for _, t := range terms {
		sum += t.specificity
	}
	return sum > 2.5*everyday || len(terms) == 2 && isQuestion(strings.Fields(ends(query)))
}

// relevant returns the hits that are worth offering unasked: those with enough evidence, and
// with a fair share of the best one's. It keeps their order.
func relevant(hits []Hit) []Hit {
	const share = 0.5
	needed := 1.0
	for _, h := range hits {
		needed = max(needed, share*h.Relevance)
	}
	var kept []Hit
	for _, h := range hits {
		if h.Relevance >= needed {
			kept = append(kept, h)
		}
	}
	return kept
}
