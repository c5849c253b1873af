package likeness

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"engrim/store/search"
	"engrim/store/wordlist"
)

// These bound the work for one statement, so that a crowd costs in proportion to its size.
const (
	maxScanned = 300
	maxNear    = 12
)

// minShared is how much of the shorter of two statements the other must have, to be near it.
const minShared = 0.33

// A Crowd is many statements, known by their indexes. Only those that have joined it are found.
type Crowd struct {
	all     []statement
	stems   [][]int          // each statement's, by number
	byStem  [][]int          // the statements that have joined
	byKey   map[string][]int // the same, by all of their stems
	keys    []string
	weights []float64 // by stem

	asked []float64 // for Near: the weight of each stem in the statement asked about
	seen  []int     // for Near: the call that last met each statement
	calls int
}

// NewCrowd reads the statements. None has joined yet.
func NewCrowd(texts []string) *Crowd {
	c := &Crowd{byKey: map[string][]int{}, stems: make([][]int, len(texts)), seen: make([]int, len(texts))}
	numbers := map[string]int{}
	for i, text := range texts {
		s := read(text)
		stems := slices.Sorted(maps.Keys(s.weights))
		c.all, c.keys = append(c.all, s), append(c.keys, strings.Join(stems, " "))
		for _, stem := range stems {
			if _, known := numbers[stem]; !known {
				numbers[stem], c.weights = len(numbers), append(c.weights, s.weights[stem])
			}
			c.stems[i] = append(c.stems[i], numbers[stem])
		}
	}
	c.byStem, c.asked = make([][]int, len(numbers)), make([]float64, len(numbers))
	return c
}

// Join lets a statement be found.
func (c *Crowd) Join(i int) {
	for _, stem := range c.stems[i] {
		c.byStem[stem] = append(c.byStem[stem], i)
	}
	c.byKey[c.keys[i]] = append(c.byKey[c.keys[i]], i)
}

// Scatter has every statement leave, so that they can join in another order.
func (c *Crowd) Scatter() {
	clear(c.byStem)
	clear(c.byKey)
}

// Near returns the few statements that share the most with i, closest first. It looks among those that have i's rarest words.
func (c *Crowd) Near(i int) []int {
	type scored struct {
		index int
		score float64
	}
	var near []scored
	c.calls++
	c.seen[i] = c.calls
	left := maxScanned
	scan := func(joined []int) {
		joined = joined[max(len(joined)-left, 0):]
		left -= len(joined)
		for _, j := range joined {
			if c.seen[j] == c.calls {
				continue
			}
			shared := 0.0
			for _, stem := range c.stems[j] {
				shared += c.asked[stem]
			}
			if c.seen[j] = c.calls; shared >= minShared*min(c.all[i].total, c.all[j].total) {
				near = append(near, scored{j, shared / (c.all[i].total + c.all[j].total + 1e-9)})
			}
		}
	}
	for _, stem := range c.stems[i] {
		c.asked[stem] = c.weights[stem]
	}
	scan(c.byKey[c.keys[i]])
	for _, stem := range slices.SortedStableFunc(slices.Values(c.stems[i]), func(a, b int) int { return len(c.byStem[a]) - len(c.byStem[b]) }) {
		scan(c.byStem[stem])
	}
	for _, stem := range c.stems[i] {
		c.asked[stem] = 0
	}
	slices.SortFunc(near, func(a, b scored) int { return cmp.Or(cmp.Compare(b.score, a.score), a.index-b.index) })
	indexes := make([]int, min(len(near), maxNear))
	for k := range indexes {
		indexes[k] = near[k].index
	}
	return indexes
}

// Size is how many telling words i has.
func (c *Crowd) Size(i int) int { return len(c.all[i].weights) }

// Judge is [Compare] for a list of findings, where a false alarm costs more than it does in a hint.
func (c *Crowd) Judge(newer, older int) Relation {
	a, b := c.all[newer], c.all[older]
	if len(a.words) > 0 && slices.EqualFunc(a.words, b.words, func(x, y search.Word) bool { return x.Text == y.Text }) {
		return Same
	}
	switch compare(a, b, 0) {
	case Same:
		if narrows(a, b) || narrows(b, a) {
			return Unrelated
		}
		return Same
	case Differs:
		if repeats(a, b) || revises(a, b) {
			return Differs
		}
	default:
	}
	if chooses(a, b) || refills(a, b) {
		return Differs
	}
	return Unrelated
}

// chooses reports whether two statements are word for word alike but for what is chosen, as in "Use MySQL for orders".
func chooses(a, b statement) bool {
	x, y := a.words, b.words
	var verb string
	for len(x) > 0 && len(y) > 0 && x[0].Stem == y[0].Stem {
		verb, x, y = x[0].Text, x[1:], y[1:]
	}
	purpose := 0
	for ; len(x) > 0 && len(y) > 0 && x[len(x)-1].Stem == y[len(y)-1].Stem; purpose++ {
		x, y = x[:len(x)-1], y[:len(y)-1]
	}
	named := func(words []search.Word) bool {
		return len(words) <= 2 && slices.ContainsFunc(words, func(w search.Word) bool { return w.Weight == 1 })
	}
	return wordlist.Has("use uses using", verb) && purpose > 1 && named(x) && named(y)
}

// refills reports whether two statements open with the same words up to a value, as in "Orders are stored in", and then part.
func refills(a, b statement) bool {
	fromSubject := func(s statement) []search.Word {
		return s.words[max(slices.IndexFunc(s.words, func(w search.Word) bool { return w.Weight > 0 }), 0):]
	}
	x, y := fromSubject(a), fromSubject(b)
	telling, claims, last := 0, false, ""
	for ; len(x) > 0 && len(y) > 0 && x[0].Stem == y[0].Stem; x, y = x[1:], y[1:] {
		if last = x[0].Text; x[0].Weight > 0 {
			telling++
		}
		claims = claims || wordlist.Has("is are", last)
	}
	parts := func(rest []search.Word, other statement) bool {
		i := slices.IndexFunc(rest, func(w search.Word) bool { return w.Weight > 0 })
		return i >= 0 && other.weights[rest[i].Stem] == 0
	}
	return claims && telling > 1 && wordlist.Has("in on with through to by at", last) && a.negated == b.negated && parts(x, b) && parts(y, a)
}

// Small words that tell nothing of the subject, but turn a statement around.
var opposites = [][2]string{
	{"before", "after"}, {"above", "below"}, {"over", "under"}, {"on", "off"}, {"up", "down"}, {"more", "less"}, {"most", "least"},
	{"may", "must"}, {"all", "some"},
}

func (s statement) says(word string) bool {
	return slices.ContainsFunc(s.words, func(w search.Word) bool { return w.Text == word })
}

// opposed reports whether two statements of the same telling words say different things with them.
func opposed(a, b statement) bool {
	for _, pair := range opposites {
		if x, y := pair[0], pair[1]; a.says(x) != b.says(x) && a.says(y) != b.says(y) && a.says(x) != a.says(y) {
			return true
		}
	}
	// Two words have changed places, as in "pnpm, not npm", unless they are a list.
	x, y := a.shared(b), b.shared(a)
	var moved []int
	for i := range min(len(x), len(y)) {
		if x[i] != y[i] {
			moved = append(moved, i)
		}
	}
	if len(moved) != 2 || x[moved[0]] != y[moved[1]] {
		return false
	}
	between := a.between(x[moved[0]], x[moved[1]])
	return numeric(x[moved[0]]) && numeric(x[moved[1]]) || between != "" && between != "and" && between != "or" && between == b.between(y[moved[0]], y[moved[1]]) ||
		slices.ContainsFunc(strings.Fields(between), func(word string) bool { return wordlist.Has(against, word) })
}

// telling returns the stems of the telling words, in order and each once.
func (s statement) telling() (stems []string) {
	for _, w := range s.words {
		if s.weights[w.Stem] > 0 && w.Weight > 0 && !slices.Contains(stems, w.Stem) {
			stems = append(stems, w.Stem)
		}
	}
	return stems
}

func (s statement) shared(other statement) []string {
	return slices.DeleteFunc(s.telling(), func(stem string) bool { return other.weights[stem] == 0 })
}

func (s statement) place(stem string) int {
	return slices.IndexFunc(s.words, func(w search.Word) bool { return w.Stem == stem && w.Weight > 0 })
}

func (s statement) between(first, second string) string {
	var words []string
	for _, w := range s.words[s.place(first)+1 : s.place(second)] {
		words = append(words, w.Text)
	}
	return strings.Join(words, " ")
}

// narrows reports whether long opens with a word that short lacks, right before short's subject, as "staging server" does to "server".
func narrows(long, short statement) bool {
	if len(short.subject) == 0 {
		return false
	}
	at := long.place(short.subject[0])
	if at < 1 {
		return false
	}
	w := long.words[at-1]
	return w.Weight >= 0.5 && w.Stem == long.subject[0] && short.weights[w.Stem] == 0 && !wordlist.Has(stance, w.Text)
}

// revises reports whether a reads like b with another value, or says no to it.
func revises(a, b statement) bool {
	x, y := a.telling(), b.telling()
	var own []string // what b alone has
	runs := 0
	for i, stem := range y {
		if a.weights[stem] == 0 {
			if own = append(own, stem); i == 0 || a.weights[y[i-1]] > 0 {
				runs++
			}
		}
	}
	shared := len(y) - len(own)
	added := len(x) - shared
	// "Instead of" tells of a change only to what it names, and "for now" of none.
	changing := false
	for i, w := range a.words {
		changing = changing || wordlist.Has(change, w.Text) && (w.Text != "instead" || len(own) == 0) && (i == 0 || a.words[i-1].Text != "for")
	}
	switch {
	case max(added, len(own)) > 2*shared+1: // they have little in common
		return false
	case len(own) == 0 || added == 0:
		return !narrows(a, b) && !narrows(b, a) && (changing || a.negated != b.negated && len(own)+added <= 2)
	case changing:
		return a.weights[y[0]] > 0 && len(own) <= 3
	case runs > 1 || len(own) > min(shared, 2) || a.negated != b.negated:
		return false
	}
	at := b.place(own[0])
	if at == 0 || x[0] != y[0] {
		return false
	}
	last := own[len(own)-1] == y[len(y)-1]
	for i := at - 1; i >= 0 && b.words[i].Weight == 0; i-- {
		// A statement that says much else has to lead up to its value in the same words.
		// What follows "the" in the middle of a statement is its subject.
		if word := b.words[i].Text; added > 3 && !a.says(word) || word == "the" && !last {
			return false
		}
	}
	// A value is a number, or follows a verb or a small word.
	before := b.words[at-1]
	return slices.ContainsFunc(own, numeric) || before.Weight == 0 || wordlist.Has(stance, before.Text)
}

func numeric(stem string) bool { return strings.ContainsAny(stem, "0123456789") }
