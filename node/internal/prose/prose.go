// Package prose finds, in a conversation, the sentences that state a decision
// or an open task, and tells whether a record already says the same. It goes by
// cue words, in several languages, and does no I/O.
//
// [Decision] and [OpenTask] find a sentence, [Captures] holds it against a record,
// and [Passage] finds what bears a record out.
package prose

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"engrim/node/internal/likeness"
	"engrim/node/spoken"
	"engrim/store/wordlist"
)

// Decision returns the first sentence of a turn that states a decision, or "".
func Decision(turn string) string {
	return firstWith(turn, decisionCues)
}

// OpenTask returns the first sentence of a turn that leaves work open, or "".
func OpenTask(turn string) string { return firstWith(turn, taskCues) }

// Only so much of a turn is read, and so much of a sentence kept. Longer ones are pasted material.
const (
	maxTurn     = 32 << 10
	maxSentence = 600
)

func firstWith(turn string, cues []string) string {
	for s := range Sentences(turn) {
		if text := wordlist.Fold(s); holdsAny(text, cues) && !holdsAny(text, undecided) && !holdsAny(text, narration) {
			return s
		}
	}
	return ""
}

// Sentences yields the statements of a turn. Questions, code blocks and the
// lines that report a tool's action are none.
func Sentences(turn string) iter.Seq[string] {
	return func(yield func(string) bool) {
		code := false
		for line := range strings.Lines(turn[:min(len(turn), maxTurn)]) {
			line = strings.TrimSpace(line)
			if strings.HasPrefix(line, "```") {
				code = !code
			}
			if code || strings.HasPrefix(line, spoken.Ran) || strings.HasPrefix(line, spoken.Changed) || strings.HasPrefix(line, "#") {
				continue
			}
			for line != "" {
				end := sentenceEnd(line)
				s := strings.TrimLeft(line[:end], "-*>• \t")
				line = line[end:]
				question := strings.HasSuffix(s, "?") || strings.HasSuffix(s, "？")
				if !question && len(s) >= 12 && len(s) <= maxSentence && !yield(s) {
					return
				}
			}
		}
	}
}

func sentenceEnd(line string) int {
	for i, r := range line {
		end := i + utf8.RuneLen(r)
		if r == '。' || r == '！' || r == '？' || (r == '.' || r == '!' || r == '?') && strings.HasPrefix(line[end:], " ") {
			return end
		}
	}
	return len(line)
}

func holdsAny(folded string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(folded, p) })
}

// Captures reports whether a record's text holds most of what a sentence says.
// A decision against something is not captured by one for it, nor the reverse.
func Captures(record, sentence string) bool {
	want := terms(sentence)
	shared := overlap(want, terms(record))
	return strings.Contains(wordlist.Fold(record), wordlist.Fold(sentence)) || shared > 0 && shared*10 >= len(want)*6 && Agree(record, sentence)
}

// Restates reports whether a record that was written just after a sentence is about the same thing, in whatever words.
func Restates(record, sentence string) bool {
	stems := func(text string) map[string]bool {
		set := map[string]bool{}
		for term := range terms(text) {
			if runes := []rune(term); !wordlist.Has(prescribing, term) {
				set[string(runes[:min(len(runes), 4)])] = true
			}
		}
		return set
	}
	summary, _, _ := strings.Cut(record, "\n")
	said, summed := stems(sentence), stems(summary)
	shared, inSummary := overlap(said, stems(record)), overlap(said, summed)
	return shared > 0 && shared*2 >= len(said) && (shared >= 2 || len(said) == 1 || len(summed) <= 3) || inSummary >= 2 && inSummary*2 >= len(summed)
}

// Agree reports whether the first line of a record and a sentence are both negated, or neither is, and give
// the things that they name the same parts.
func Agree(record, sentence string) bool {
	summary, _, _ := strings.Cut(record, "\n")
	if likeness.Reverses(summary, sentence) {
		return false
	}
	a, b := negated(summary), negated(sentence)
	if (a == nil) != (b == nil) {
		// "Use MySQL, not Postgres" still agrees with "use MySQL".
		other := terms(sentence)
		if a == nil {
			a, other = b, terms(summary)
		}
		return len(a) > 0 && !slices.ContainsFunc(a, func(term string) bool { return other[term] })
	}
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, func(term string) bool { return slices.Contains(b, term) })
}

// negated returns the terms of the clause that follows a negation. It is nil
// without a negation, and empty where the language puts the negation last.
func negated(text string) []string {
	for clause := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;:(", r) }) {
		folded := wordlist.Fold(clause)
		for _, word := range negations {
			if _, after, found := strings.Cut(folded, word); found {
				return slices.AppendSeq([]string{}, maps.Keys(terms(after)))
			}
		}
	}
	return nil
}

// terms returns the words that carry a text's meaning, cut to a crude stem.
// Scripts without spaces give pairs of characters.
func terms(text string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(wordlist.Fold(text)) {
		runes := []rune(word)
		if slices.ContainsFunc(runes, func(r rune) bool {
			return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
		}) {
			for i := range runes[1:] {
				if pair := runes[i : i+2]; !slices.ContainsFunc(pair, func(r rune) bool { return unicode.Is(unicode.Hiragana, r) }) {
					set[string(pair)] = true
				}
			}
		} else if len(runes) >= 3 && !wordlist.Has(filler, word) {
			set[strings.TrimSuffix(string(runes[:min(len(runes), 6)]), "s")] = true
		}
	}
	return set
}

// MaxTurns is how far back a review reads.
const MaxTurns = 200

// Dated opens the note of when a statement with a relative date was made. It is no part of the claim.
const Dated = " (said "

// Passage returns the sentence of text, or the run of up to three, that has the
// most words of claim, and whether it bears the claim out: it has at least half
// of them, text has every name and number among them, and neither negates what
// the other affirms. That last test is left out for a claim that only names a subject.
func Passage(text, claim string, subject bool) (passage string, supports bool) {
	claim, _, _ = strings.Cut(claim, Dated)
	text = text[:min(len(text), 4*maxTurn)]
	var parts []string
	for _, sentence := range Pieces(text) {
		parts = append(parts, sentence)
	}
	folded := wordlist.Fold(claim)
	if folded == "  " {
		return "", false
	}
	for _, part := range parts {
		if before, _, found := strings.Cut(wordlist.Fold(part), folded); found {
			before = strings.NewReplacer(" don't forget", "", " not forget", "", " never forget", "").Replace(strings.TrimPrefix(before, " no"))
			return part, subject || !holdsAny(before+" ", negations)
		}
	}
	want, best := terms(claim), -1
	for length := 1; length <= 3; length++ {
		for i := 0; i+length <= len(parts); i++ {
			run := strings.Join(parts[i:i+length], " ")
			if shared := overlap(want, terms(run)); shared > best {
				passage, best = run, shared
			}
		}
	}
	return passage, best > 0 && best*2 >= len(want) && hasNames(wordlist.Fold(text), claim) && (subject || Agree(claim, passage))
}

func overlap(a, b map[string]bool) (shared int) {
	for term := range a {
		if b[term] {
			shared++
		}
	}
	return shared
}

// hasNames reports whether folded text has each word of claim that is spelled
// like a name or a number. Those are what a paraphrase must not change.
func hasNames(folded, claim string) bool {
	for i, word := range strings.Fields(claim) {
		word = strings.TrimFunc(strings.TrimSuffix(word, "'s"), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
		name := strings.ContainsAny(word, "0123456789-_./") || i > 0 && len(word) > 1 && word != "User" && strings.ContainsFunc(word, unicode.IsUpper)
		if name && len(word) < 60 && !strings.Contains(folded, strings.TrimSpace(wordlist.Fold(word))) {
			return false
		}
	}
	return true
}
