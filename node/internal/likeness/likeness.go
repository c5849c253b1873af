// Package likeness judges from their words how two statements stand to each other. It is pure.
//
// [Compare] tells a repeat from a replacement, and [Adopts] a choice from a rejection. A [Crowd] finds such pairs among many.
package likeness

import (
	"slices"
	"strings"

	"engrim/store/search"
	"engrim/store/wordlist"
)

// The words after which a statement names what it does not choose.
const against = " not no never nor without instead rather over than from avoid drop dropped replace replaces replaced replacing stop stopped dont doesnt wont cannot cant "

// The words that say that something is chosen or turned down, but not what.
const stance = " use uses used using adopt adopted reject rejected rejecting try tried keep keeping put putting store storing stored run running move moving switch switching "

// Adopts reports whether statement chooses the approach: it has all of the approach's telling
// words in its first clause, ahead of any word that turns against something.
func Adopts(statement, approach string) bool {
	for _, end := range []string{"; ", " because ", " since ", ", but ", ", as "} {
		statement, _, _ = strings.Cut(statement, end)
	}
	words := search.Words(statement)
	if cut := slices.IndexFunc(words, func(w search.Word) bool { return wordlist.Has(against, w.Text) }); cut >= 0 {
		words = words[:cut]
	}
	shared := 0
	for _, w := range search.Words(approach) {
		if w.Weight == 0 || wordlist.Has(stance, w.Text) || wordlist.Has(against, w.Text) {
			continue
		}
		if !slices.ContainsFunc(words, func(have search.Word) bool { return have.Stem == w.Stem }) {
			return false
		}
		shared++
	}
	return shared > 0
}

// Covers returns the share of query's telling words that text has, from 0 to 1.
func Covers(text, query string) float64 {
	have := map[string]bool{}
	for _, w := range search.Words(text) {
		have[w.Stem] = true
	}
	var shared, all float64
	for _, w := range search.Words(query) {
		if all += w.Weight; have[w.Stem] {
			shared += w.Weight
		}
	}
	return shared / max(all, 1e-9)
}

// A Relation is how a new statement stands to an older one.
type Relation int

// The relations.
const (
	Unrelated Relation = iota
	Same               // it says the same
	Differs            // it says something else about the same thing
)

// The words that announce a change.
const change = " now longer instead moved move switched switch migrated replaced replaces changed upgraded raised lowered renamed dropped anymore "

const negation = " not no never nor without dont doesnt wont cannot cant "

// The labels that make a statement a step to take, and no claim about how things are.
const plans = " next todo to-do then later remaining pending plan "

type statement struct {
	words             []search.Word
	weights           map[string]float64 // by stem
	subject           []string           // the stems of the first telling words
	total             float64
	negated, changing bool
	planned           bool
}

func read(text string) statement {
	s := statement{words: search.Words(text), weights: map[string]float64{}}
	if label, _, ok := strings.Cut(text, ":"); ok {
		words := strings.Fields(strings.ToLower(label))
		s.planned = len(words) <= 3 && slices.ContainsFunc(words, func(w string) bool { return wordlist.Has(plans, w) })
	}
	for _, w := range s.words {
		s.negated = s.negated != wordlist.Has(negation, w.Text)
		s.changing = s.changing || wordlist.Has(change, w.Text)
		if w.Weight > 0 && !wordlist.Has(change, w.Text) && s.weights[w.Stem] == 0 {
			// Even an everyday word can be the whole difference, as "two" is to "three".
			s.weights[w.Stem] = max(w.Weight, 0.4)
			if s.total += s.weights[w.Stem]; len(s.subject) < 2 {
				s.subject = append(s.subject, w.Stem)
			}
		}
	}
	return s
}

// mentions counts the words of other's subject that s has.
func (s statement) mentions(other statement) (count int) {
	for _, stem := range other.subject {
		if s.weights[stem] > 0 {
			count++
		}
	}
	return count
}

// Compare judges a new statement against an older one. cosine is the likeness of their meaning, or 0 if that is unknown.
func Compare(newer, older string, cosine float64) Relation {
	a, b := read(newer), read(older)
	// Two services may well call each other, but only one of two things is preferred, or comes first.
	ranks := slices.ContainsFunc(a.words, func(w search.Word) bool { return wordlist.Has(against+"before after to ", w.Text) })
	if repeats(a, b) && !ranks && reversed(a.words, b.words) {
		return Unrelated
	}
	return compare(a, b, cosine)
}

// repeats reports whether one has all the telling words of the other, and few besides.
func repeats(a, b statement) bool {
	shared, count := a.shares(b)
	return count == min(len(a.weights), len(b.weights)) && a.negated == b.negated && !a.changing && shared >= 0.6*max(a.total, b.total)
}

func (s statement) shares(other statement) (weight float64, count int) {
	for stem, w := range s.weights {
		if other.weights[stem] > 0 {
			weight, count = weight+w, count+1
		}
	}
	return weight, count
}

func compare(a, b statement, cosine float64) Relation {
	shared, count := a.shares(b)
	if count == 0 || a.planned != b.planned {
		return Unrelated
	}
	overlap := shared / min(a.total, b.total)
	switch {
	case repeats(a, b):
		if opposed(a, b) {
			return Differs
		} else if reversed(a.words, b.words) { // both may hold
			return Unrelated
		}
		return Same
	case a.mentions(b)+b.mentions(a) == 0: // the same thing said of something else
		return Unrelated
	case overlap >= 0.5 && (count > 1 || len(b.weights) <= 2), overlap >= 0.33 && (a.changing && count > 1 || cosine >= 0.5):
		return Differs
	}
	return Unrelated
}

// Echoes reports, for each text, whether it shares half its words with each of two earlier texts that are no echoes.
func Echoes(texts []string) []bool {
	echoes := make([]bool, len(texts))
	var kept []map[string]bool
	for i, text := range texts {
		stems, alike := map[string]bool{}, 0
		search.EachStem(text, func(word, stem string) {
			if !wordlist.Has(change, word) {
				stems[stem] = true
			}
		})
		for _, earlier := range kept {
			shared := 0
			for stem := range stems {
				if earlier[stem] {
					shared++
				}
			}
			if shared > 0 && 2*shared >= len(stems) {
				alike++
			}
		}
		if echoes[i] = alike >= 2; !echoes[i] {
			kept = append(kept, stems)
		}
	}
	return echoes
}
