// Package likeness judges from their words how two statements stand to each other. It is pure.
package likeness

import (
	"slices"
	"strings"

	"engrim/store/search"
)

func among(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// The words after which a statement names what it does not choose.
const against = " not no never nor without instead rather over than from avoid drop dropped replace replaces replaced replacing stop stopped dont doesnt wont cannot cant "

// The words that say that something is chosen or turned down, but not what.
const stance = " use uses used using adopt adopted reject rejected rejecting try tried keep keeping put putting store storing stored run running move moving switch switching "

// Adopts reports whether statement chooses the approach: it has all of the approach's telling
// words, ahead of any word that turns against something.
func Adopts(statement, approach string) bool {
	words := search.Words(statement)
	if cut := slices.IndexFunc(words, func(w search.Word) bool { return among(against, w.Text) }); cut >= 0 {
		words = words[:cut]
	}
	shared := 0
	for _, w := range search.Words(approach) {
		if w.Weight == 0 || among(stance, w.Text) || among(against, w.Text) {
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
