package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"engrim/store/embed"
)

// A pasted log or file can be any size, and the question is before or after it. So a query is
// cut to its two ends, and then to its most specific terms.
const (
	maxQueryBytes = 4096
	maxQueryTerms = 32
)

// term is one term of a query, with what the index knows of it.
type term struct {
	token
	specificity float64
	prefix      bool    // no doc has the term, so it stands for those that begin with it
	docs        []int64 // which docs have it, if they were read
	frequency   int     // how many docs have it; an estimate if they were not read
	weight      float64 // its share of the keyword score
}

// prefixWorth is what a mention of a longer word is worth, as auth for authentication.
const prefixWorth = 0.5

func ends(query string) string {
	if len(query) > maxQueryBytes {
		return query[:maxQueryBytes/2] + "\n" + query[len(query)-maxQueryBytes/2:]
	}
	return query
}

// parse returns the distinct terms of a query in alphabetical order. With stopWords set, a
// query that has nothing else is searched for those.
func parse(query string, stopWords bool) []term { return parseAtMost(query, stopWords, maxQueryTerms) }

func parseAtMost(query string, stopWords bool, most int) []term {
	var terms, stops []term
	seen := map[string]bool{}
	tokenize(ends(query), func(t token) {
		switch {
		case t.role == single || seen[t.term]:
		case t.role == stop:
			if !slices.ContainsFunc(stops, func(s term) bool { return s.term == t.term }) {
				stops = append(stops, term{token: t, specificity: everyday})
			}
		default:
			seen[t.term] = true
			terms = append(terms, term{token: t, specificity: weigh(t)})
		}
	})
	if len(terms) == 0 && stopWords {
		terms = stops
	}
	return mostSpecific(terms, most)
}

// mostSpecific returns so many of the terms, in alphabetical order. Among equals it takes those nearest to either end.
func mostSpecific(terms []term, most int) []term {
	if len(terms) > most {
		fromEnds := make([]term, len(terms))
		for i := range fromEnds {
			if fromEnds[i] = terms[i/2]; i%2 == 1 {
				fromEnds[i] = terms[len(terms)-1-i/2]
			}
		}
		slices.SortStableFunc(fromEnds, func(a, b term) int { return cmp.Compare(b.specificity, a.specificity) })
		terms = fromEnds[:most]
	}
	slices.SortFunc(terms, func(a, b term) int { return strings.Compare(a.term, b.term) })
	return terms
}

// ContentWords returns the words of a query as they were typed, without the punctuation around
// them, and without the stop words unless there are no others.
func ContentWords(query string) []string {
	var words []string
	for field := range strings.FieldsSeq(query) {
		if len(parse(field, false)) > 0 {
			words = append(words, strings.Trim(field, `.,;:!?"'()[]`))
		}
	}
	if words == nil {
		return strings.Fields(query)
	}
	return words
}

// mayBePrefix reports whether the term is enough of a word to stand for longer ones.
func (t term) mayBePrefix() bool {
	return t.role == plain && t.specificity >= 0.5 && utf8.RuneCountInString(t.term) >= 4
}

// count fills counts with how often doc mentions each of the terms.
func count(counts []float64, terms []term, doc Terms) {
	next := 0
	for word, n := range doc.All() {
		for ; next < len(terms) && terms[next].term <= string(word); next++ {
			if terms[next].term == string(word) {
				counts[next] = float64(n)
			}
		}
		for i := range terms[:next] {
			if t := &terms[i]; t.prefix && len(word) > len(t.term) && string(word[:len(t.term)]) == t.term {
				counts[i] += prefixWorth * float64(n)
			}
		}
	}
}

// meaningOf is the vector of a query: the sum of its words' vectors, each scaled by the root of
// its weight, less what all prose has in common. It is nil if the model knows none of the words.
func meaningOf(terms []term, model *embed.Model) []float32 {
	if model == nil {
		return nil
	}
	sum := make([]float32, model.Dim())
	for _, t := range terms {
		if t.role == joined || t.role == stop || !knows(model, t.word) {
			continue
		}
		weight := float32(math.Sqrt(t.weight))
		for i, x := range model.Sum(t.word) {
			sum[i] += weight * x
		}
	}
	return model.Focus(sum)
}

// knows is false for a word that the model can only spell out. To an English model any two
// Korean sentences are much the same string of letters, with a cosine near 1.
func knows(model *embed.Model, word string) bool {
	tokens := len(model.Tokens(word))
	return tokens > 0 && tokens < utf8.RuneCountInString(word)
}

// Similarity is the cosine of what two texts are about, from -1 to 1. It is 0 if model is nil
// or knows none of the words of either.
func Similarity(model *embed.Model, a, b string) float64 {
	about := func(text string) []float32 {
		terms := parse(text, false)
		for i := range terms {
			terms[i].weight = terms[i].specificity
		}
		return meaningOf(terms, model)
	}
	return embed.Dot(about(a), about(b))
}
