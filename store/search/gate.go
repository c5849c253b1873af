package search

import "math"

// gate weighs the evidence that a doc bears on a query. A ranking always has a first place,
// so rank says nothing of that. The gate asks instead how much more the doc shares with the
// query than chance would give in a corpus of this size.
type gate struct {
	terms    []term
	worth    []float64 // of a full mention of each term
	expected float64   // what a doc of mean length gets by chance
	total    float64   // the worth of all the terms
	anyWord  float64   // how likely so large a corpus is to have any given word somewhere
	meaning  bool
	luck     float64 // the Meaning that the luckiest unrelated doc reaches
}

// The evidence needed from words alone, and from words and meaning together.
const (
	neededFromWords = 0.27
	neededFromBoth  = 0.19
)

func newGate(c *corpus, terms []term, meaning bool) gate {
	// A store of a few records says little about which words are common, so it is treated as
	// part of a larger one in which they are not.
	const unseen = 30
	larger := corpus{size: c.size + unseen}
	g := gate{terms: terms, meaning: meaning, luck: math.Sqrt(2 * math.Log(float64(max(c.size, 10))))}
	g.anyWord = min(0.9, max(0, math.Log(float64(c.size)/500)/3))
	for _, t := range terms {
		worth := t.specificity * math.Sqrt(larger.idf(t.frequency)/larger.idf(1))
		if t.role == joined && t.frequency == 0 {
			worth = 0 // its parts already count against every doc that lacks them
		}
		g.worth = append(g.worth, worth)
		g.expected += worth * float64(max(0, t.frequency-1)) / float64(larger.size)
		g.total += worth
	}
	return g
}

func (g gate) wordEvidence(counts []float64, length float64) float64 {
	dilution := math.Sqrt(length) / 12
	var sum, covered, best float64
	for i, n := range counts {
		if n == 0 {
			continue
		}
		// One mention counts in full in a one-line record, and for a third in a page. An
		// identifier is seldom there by chance, and loses less.
		mention := min(1, 1.25*n/(n+dilution))
		if g.terms[i].role != joined {
			mention *= mention
		}
		sum, covered, best = sum+g.worth[i]*mention, covered+g.worth[i], max(best, g.worth[i]*mention)
	}
	if sum == 0 {
		return 0
	}
	// Among thousands of docs, one word of several will be found in some. The evidence is in the second.
	sum -= g.anyWord * best * min(1, 2*(1-covered/g.total))
	// Chance matches add up like noise, with the root of the query's length: one word in three
	// is evidence, and so are three in thirty.
	return max(0, sum-g.expected/2) / math.Sqrt(g.total+1)
}

func (g gate) relevance(words, meaning float64) float64 {
	if !g.meaning {
		return words / neededFromWords
	}
	// A model can miss what a rare name means, so it may count against a doc only so far.
	const weight, mostAgainst = 0.135, 2.5
	return max(0, words+weight*max(meaning-g.luck, -mostAgainst)) / neededFromBoth
}

// hasSubject is false for a prompt of an everyday word or two, such as "run it again".
func hasSubject(terms []term) bool {
	sum := 0.0
	for _, t := range terms {
		sum += t.specificity
	}
	return sum > 2.5*everyday
}

// relevant returns the hits that are worth offering unasked: those with enough evidence, and
// with a fair share of the best one's. It keeps their order.
func relevant(hits []Hit) []Hit {
	const share = 0.4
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
