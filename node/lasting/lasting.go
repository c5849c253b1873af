// Package lasting finds what a user's message lays down for good: a rule, a fact, a decision, or something about themselves.
//
// [Find] takes the sentences that are the user's own words, and scores each by a linear model over its
// words, their classes (words.txt) and their order. scripts/bench/notice fits that model and measures it.
// Nothing is built at start-up, and a message takes some tens of microseconds.
package lasting

import (
	"math"
	"slices"

	"engrim/store/wordlist"
)

// A Kind is what a statement lays down.
type Kind int

// The kinds.
const (
	Rule Kind = iota // how the agent is to work
	Fact
	Decision
	Personal // who the user is, and what they like
)

// Type returns the type of record that holds such a statement.
func (k Kind) Type() string { return [...]string{"feedback", "fact", "decision", "user"}[k] }

// A Statement is a sentence, or a clause of one, that will matter next week.
type Statement struct {
	Text string // as the message has it, without an opening such as "ok, and"
	Kind Kind
	// Odds is by how much it clears the bar, in log-odds.
	Odds float64
}

// Sure reports whether a statement is plain enough to be picked from months of talk, where even rare mistakes add up.
func (s Statement) Sure() bool { return s.Odds >= 0.7 }

const (
	// bar is the score that a message of one sentence must reach.
	bar = 0.3
	// caution raises it with the logarithm of their number, since each is another chance of a false alarm.
	caution = 1.0
)

// Find returns the lasting statements of a user's message, in their order.
func Find(message string) []Statement { return Model(fitted).Find(message) }

// Find is the package's [Find], by another model.
func (m Model) Find(message string) (found []Statement) {
	sentences, count := m.read(message)
	least := bar + caution*math.Log(float64(max(count, 1)))
	for _, s := range sentences {
		if s.retracts {
			found = found[:max(0, len(found)-1)]
		}
		if s.whole.words == nil {
			continue
		}
		// A clause is taken alone if the rest is plainly something else, such as the task in hand.
		best, others := s.whole, false
		odds := m.score(best) - least
		var parts []Statement
		for _, c := range s.clauses {
			if score := m.score(c); score >= least+caution {
				parts = append(parts, Statement{c.text, c.kind(), score - least - caution})
			} else if score < bar-caution {
				others = true
			}
		}
		if odds >= 0 && (!others || parts == nil) {
			parts = []Statement{{best.text, best.kind(), odds}}
		}
		found = append(found, parts...)
	}
	return found
}

// TakesBack reports whether a message opens by withdrawing the one before it, as with "scratch that".
func TakesBack(message string) bool {
	words := withoutOpening(Model(fitted).classify(message[:min(len(message), 60)]))
	return len(words) > 0 && words[0].class == "RETRACT"
}

// kind goes by who or what the clause is about, and whether it prescribes.
func (c clause) kind() Kind {
	has := func(classes ...string) bool {
		return slices.ContainsFunc(c.words, func(w word) bool { return slices.Contains(classes, w.class) })
	}
	opening := c.words[0]
	for _, w := range c.words {
		if opening = w; !wordlist.Has("REMEMBER FYI THIS PREP PROJECT", w.class) {
			break
		}
	}
	switch {
	case wordlist.Has("I IAM MY", opening.class) && !has("DECIDE", "WANT", "WILL", "YOU"):
		return Personal
	case has("DECIDE", "TRIED") || wordlist.Has("WE LETS", opening.class) && has("SWITCH", "GOWITH", "WILL", "LETS") && !has("ALWAYS", "NEVER", "HENCE"):
		return Decision
	case has("ALWAYS", "NEVER", "HENCE", "WHENEVER", "MUST", "SHOULD", "ALLOW", "AVOID", "PREFER", "ENSURE", "TOLD"),
		wordlist.Has("DONT NO STOP KEEP USE PUT TALK RUN TASK ONLY WHEN BEFORE USUALLY NORM BE DO YOU I", opening.class):
		return Rule
	}
	return Fact
}
