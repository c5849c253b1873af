package history

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"engrim/node/spoken"
	"engrim/store"
	"engrim/store/search"
)

// A turn is an event with what its speaker said in it.
type turn struct {
	store.Event
	own string // its content with blanks for the rest
}

func turnOf(e store.Event) turn { return turn{e, spoken.Own(e.Content, byUser(e))} }

func byUser(e store.Event) bool { return e.Kind == store.KindTurn && e.Role == User }

// question returns the agent's, if the turn is a [spoken.Answer] to one.
func (t turn) question() string {
	line, answer, _ := strings.Cut(t.Content, "\n")
	if question, ok := strings.CutPrefix(line, "> "); ok && isQuestion(question) && len(question) < longSentence/2 && !strings.HasPrefix(answer, ">") {
		return question
	}
	return ""
}

// An exchange is what the user said at one time, and what the agent said and did about it.
type exchange struct {
	asked, answered []turn
	spoken          []turn // those of answered that are [telling]
	edits           []turn
	response        folded // the start of the agent's
	opening         folded // of the user's words
	words           bag
	stems           []string // of its words that are not everyday ones, in order
	next            *exchange
}

// A bag holds what each word of a text says of its subject, by stem.
type bag map[string]float64

func (b bag) read(text string, weight float64) {
	for _, w := range search.Words(text[:min(len(text), 4096)]) {
		if w.Weight > 0 {
			b[w.Stem] = max(b[w.Stem], weight*w.Weight)
		}
	}
}

func (b bag) mass() (sum float64) {
	for _, w := range b {
		sum += w * w
	}
	return sum
}

// within returns those of its words that the other has too.
func (b bag) within(o bag) bag {
	shared := maps.Clone(b)
	maps.DeleteFunc(shared, func(stem string, _ float64) bool { return o[stem] == 0 })
	return shared
}

// likeness is the cosine of two bags.
func (b bag) likeness(o bag) float64 {
	shared := 0.0
	for stem, w := range b {
		shared += w * o[stem]
	}
	return shared / max(math.Sqrt(b.mass()*o.mass()), 1e-9)
}

func exchangesOf(events []store.Event) (all []*exchange) {
	for _, e := range events {
		t, user := turnOf(e), byUser(e)
		if user && spoken.By(User, e.Content) == "" {
			continue // a host's notice that an earlier release took for the user's
		}
		if len(all) == 0 || user && len(all[len(all)-1].answered) > 0 {
			all = append(all, &exchange{words: bag{}})
		}
		switch x := all[len(all)-1]; {
		case user:
			if x.asked = append(x.asked, t); len(x.opening) <= 2 {
				x.opening = fold(t.own[:min(len(t.own), 300)])
			}
		case e.Kind == store.KindEdit:
			x.edits = append(x.edits, t)
		case e.Role == "assistant":
			x.answered = append(x.answered, t)
		}
	}
	for i, x := range all {
		if i > 0 {
			all[i-1].next = x
		}
		x.spoken = telling(x.answered)
		x.asked, x.answered, x.edits = ends(x.asked, nil), ends(x.answered, x.spoken), ends(x.edits, nil)
		for _, t := range x.asked {
			x.words.read(t.question()+"\n"+t.own, 1)
		}
		for _, t := range x.spoken {
			// The agent may look at the code before it answers.
			if x.words.read(t.own, 0.7); !x.response.opens(heeds + "|" + concedes) {
				x.response = fold(t.own[:min(len(t.own), 100)])
			}
		}
		x.stems = slices.DeleteFunc(slices.Sorted(maps.Keys(x.words)), func(stem string) bool { return x.words[stem] <= 0.3 })
	}
	return all
}

// ends leaves out the middle of a very long run, but for the turns to keep. A passage is read again
// whenever it grows, which for an agent that works alone for days would cost the square of its length.
func ends(run, keep []turn) []turn {
	const each = 200
	if len(run) <= 2*each {
		return run
	}
	middle := slices.DeleteFunc(slices.Clone(run[each:len(run)-each]), func(t turn) bool {
		return !slices.ContainsFunc(keep, func(k turn) bool { return k.ID == t.ID })
	})
	return slices.Concat(run[:each], middle, run[len(run)-each:])
}

// telling returns the agent's first and last turns that say more than what it is about to do, as those between them seldom do.
func telling(answered []turn) (turns []turn) {
	for _, t := range answered {
		if own := strings.TrimSpace(t.own); own != "" && (len(own) > 120 || !fold(own).opens(narrates)) {
			turns = append(turns, t)
		}
	}
	if len(turns) > 3 {
		return append(turns[:1], turns[len(turns)-2:]...)
	}
	return turns
}

// corrects reports whether the user turned down what came before. Few say "no", but the agent's answer shows it.
func (x *exchange) corrects() bool {
	return x.opening.opens(objects) || x.opening.has(retracts) || x.response.opens(concedes)
}

// isGivenUp reports whether the user's next words drop what they have said here: on second thought, or because the agent objected.
func (x *exchange) isGivenUp() bool {
	answer := x.lastWords()
	if x.next.opening.opens(rethinks) {
		return len(answer) <= 2 && !slices.ContainsFunc(answer, sentence.proposes) && x.response.opens(heeds+"|"+assents+"|done")
	}
	return x.next.opening.opens(yields) && !x.response.opens(restates) && slices.ContainsFunc(answer, func(s sentence) bool { return s.proposes() && s.folded.has("instead|rather") })
}

func (x *exchange) wasAsked(event int64) bool {
	return slices.ContainsFunc(x.asked, func(t turn) bool { return t.ID == event })
}

// picks returns the label of the option that the user chooses, if that is what they do.
func (x *exchange) picks() string {
	words := strings.Fields(string(x.opening))
	for i, word := range words[:min(len(words), 8)] {
		label := cmp.Or(map[string]string{"first": "1", "second": "2", "third": "3"}[word], word)
		if len(label) > 1 || !strings.Contains("123456abcd", label) {
			continue
		}
		before, after := fold(strings.Join(words[max(0, i-2):i], " ")), fold(strings.Join(words[i+1:min(i+2, len(words))], " "))
		if len(words) == 1 || before.has("option|number") || after.has("please|one|option") || label != "a" && before.has("go with|go for|lets do|do") && label == word && (len(words) == i+1 || after.has("but|and|then")) {
			return label
		}
	}
	return ""
}

// asks reports whether the agent's last words were a question.
func (x *exchange) asks() bool {
	turns := x.spoken
	if len(turns) == 0 {
		return false
	}
	last := strings.TrimSpace(turns[len(turns)-1].own)
	return strings.ContainsAny(last[max(0, len(last)-120):], "?？")
}

func (x *exchange) times() (first, last int64) {
	first = math.MaxInt64
	for _, e := range x.events() {
		first, last = min(first, e.At), max(last, e.At)
	}
	return first, last
}

func (x *exchange) events() (all []store.Event) {
	for _, turns := range [][]turn{x.asked, x.answered, x.edits} {
		for _, t := range turns {
			all = append(all, t.Event)
		}
	}
	return all
}
