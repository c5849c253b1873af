package likeness

import (
	"slices"

	"engrim/store/search"
	"engrim/store/wordlist"
)

// Reverses reports whether two statements give the same things each other's part, as "Ledger calls Billing"
// does to "Billing calls Ledger" and to "Ledger is called by Billing".
func Reverses(a, b string) bool { return reversed(search.Words(a), search.Words(b)) }

// The words whose two sides can change places without a change of meaning.
const mutual = " a an the and or nor is are was were be with equals "

func reversed(a, b []search.Word) bool {
	const longest = 80 // words; a longer text is no one statement
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	for i, pivot := range a {
		same := func(w search.Word) bool { return w.Stem == pivot.Stem }
		j := slices.IndexFunc(b, same)
		if j < 0 || wordlist.Has(mutual, pivot.Text) || slices.IndexFunc(a, same) < i {
			continue
		}
		actsA, takesA := sides(a, i)
		actsB, takesB := sides(b, j)
		crosses := func(from, staysIn, to, leaves []string) bool {
			return slices.ContainsFunc(from, func(stem string) bool {
				return slices.Contains(to, stem) && !slices.Contains(staysIn, stem) && !slices.Contains(leaves, stem)
			})
		}
		if crosses(actsA, actsB, takesB, takesA) && crosses(takesA, takesB, actsB, actsA) && !voiceDiffers(a, b, i) {
			return true
		}
	}
	return false
}

// voiceDiffers reports whether only one of the two is passive, in another verb than the one at a[pivot]. That verb then decides.
func voiceDiffers(a, b []search.Word, pivot int) bool {
	for i, w := range a {
		if j := slices.IndexFunc(b, func(other search.Word) bool { return other.Stem == w.Stem }); i != pivot && j >= 0 && passive(a, i) != passive(b, j) {
			return true
		}
	}
	return false
}

func passive(words []search.Word, at int) bool {
	return at+1 < len(words) && words[at+1].Text == "by" && words[at].Weight > 0 &&
		slices.ContainsFunc(words[max(at-3, 0):at], func(w search.Word) bool { return wordlist.Has("is are was were be been get gets", w.Text) })
}

// sides returns the nearest telling words before and after a word, or for a passive verb, after and before.
func sides(words []search.Word, at int) (acts, takes []string) {
	nearest := func(step int) (stems []string) {
		for i := at + step; i >= 0 && i < len(words) && len(stems) < 4 && !wordlist.Has("and or", words[i].Text); i += step {
			if words[i].Weight > 0 || len(words[i].Text) == 1 {
				stems = append(stems, words[i].Stem)
			}
		}
		return stems
	}
	if passive(words, at) {
		return nearest(+1), nearest(-1)
	}
	return nearest(-1), nearest(+1)
}
