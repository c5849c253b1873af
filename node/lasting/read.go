package lasting

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"engrim/node/internal/prose"
	"engrim/node/redact"
	"engrim/node/spoken"
	"engrim/store/wordlist"
)

const (
	// maxWords is how many are read at either end of a message. Its middle is mostly the task's particulars.
	maxWords = 120
	// maxSentence is in bytes. A longer one is no single statement.
	maxSentence = 500
	// gap is what is left of a quotation or of private words. The sentence around it is not whole, as one with a mask is not.
	gap = "            "
)

// A word is a word, a phrase that has a class, or a comma or its like.
type word struct {
	text, class string // in lower case
	start, end  int    // in its sentence
}

// The classes that go by a word's shape.
const (
	pause = "," // punctuation within a sentence
	other = "w"
)

// A clause is a sentence or a part of one.
type clause struct {
	text  string
	words []word
}

type sentence struct {
	whole    clause
	clauses  []clause // nil if it has only one
	retracts bool     // it takes back the statement before it. whole may then be empty
}

// read returns the user's own sentences that could state something, and counts the others too.
func (m Model) read(message string) (sentences []sentence, count int) {
	var texts []string
	for _, text := range prose.Pieces(spoken.Own(redact.BlankPrivate(message, message), true)) {
		texts = append(texts, strings.TrimLeft(strings.TrimPrefix(text, redact.Mask), "-*•# \t"))
	}
	for _, text := range atEitherEnd(texts) {
		if len(text) > maxSentence || strings.Contains(text, gap) || strings.Contains(text, redact.Mask) {
			continue
		}
		words := m.classify(text)
		var s sentence
		for part := range clausesOf(words) {
			if c, ok := newClause(text, part); ok && len(c.words) >= 3 && len(part) < len(words) {
				s.clauses = append(s.clauses, c)
			}
		}
		whole, ok := newClause(text, words)
		if opening := withoutOpening(words); len(opening) > 0 && opening[0].class == "RETRACT" {
			s.retracts = true
		}
		if !ok && s.clauses != nil { // a statement and then a question
			whole, s.clauses = s.clauses[0], s.clauses[1:]
		}
		if s.whole = whole; whole.words != nil || s.retracts {
			sentences = append(sentences, s)
		}
	}
	return sentences, len(slices.DeleteFunc(texts, func(text string) bool { return len(text) < 12 }))
}

func atEitherEnd(texts []string) []string {
	head, tail := 0, len(texts)
	for words := 0; head < tail && words < maxWords; head++ {
		words += 1 + len(texts[head])/5
	}
	for words := 0; head < tail && words < maxWords; tail-- {
		words += 1 + len(texts[tail-1])/5
	}
	return slices.Concat(texts[:head], texts[tail:])
}

// newClause refuses a question, a report of what another says, and what leads up to something else.
func newClause(text string, words []word) (c clause, ok bool) {
	if words = withoutOpening(words); len(words) < 2 || asks(words[0], words[1]) {
		return clause{}, false
	}
	if slices.ContainsFunc(words[:min(len(words), 5)], func(w word) bool { return w.class == "REPORT" }) {
		return clause{}, false
	}
	end := words[len(words)-1].end
	if rest := strings.TrimSpace(text[end:]); !strings.ContainsFunc(rest, unicode.IsLetter) {
		if end = len(text); strings.ContainsAny(rest, "?？") || strings.HasSuffix(text, ":") {
			return clause{}, false
		}
	}
	start := len(strings.TrimRight(text[:words[0].start], "`\"'“([./@~$-"))
	return clause{strings.TrimRight(text[start:end], ",;—– "), words}, true
}

// withoutOpening drops such words as "ok, and".
func withoutOpening(words []word) []word {
	for len(words) > 0 && (wordlist.Has("OPENER AND ,", words[0].class) ||
		len(words) > 1 && wordlist.Has(", RETRACT", words[1].class) && (wordlist.Has("NO NUMBER STILL", words[0].class) || words[0].text == "wait")) {
		words = words[1:]
	}
	return words
}

// asks reports whether a clause that opens with these words is a question, even without its mark.
func asks(first, second word) bool {
	return first.class == "WH" && (wordlist.Has("BE DO CAN SHOULD", second.class) || wordlist.Has("what's whats", first.text)) ||
		wordlist.Has("is are does should can could did", first.text) && wordlist.Has("WE I YOU IT THE THIS OUR MY PROJECT", second.class) ||
		first.text == "do" && wordlist.Has("WE I YOU", second.class)
}

// clausesOf cuts a sentence where a task gives way to a general remark, or the reverse.
func clausesOf(words []word) iter.Seq[[]word] {
	return func(yield func([]word) bool) {
		start := 0
		for i := 1; i+2 < len(words); i++ {
			w, next := words[i], words[i+1]
			general := wordlist.Has("HENCE USUALLY REMEMBER FYI WHENEVER WE OUR PROJECT TOLD", next.class) ||
				wordlist.Has("ALWAYS NEVER", next.class) && wordlist.Has("USE PUT RUN TALK KEEP", words[i+2].class)
			request := wordlist.Has("CAN WH", next.class) || wordlist.Has("so please also btw", next.text) || next.class == "AND" && words[i+2].class == "TASK"
			if i-start >= 2 && (w.text == "btw" || w.class == pause && (general || request) || wordlist.Has("AND BECAUSE", w.class) && general) {
				if !yield(words[start:i]) {
					return
				}
				start = i + 1
			}
		}
		yield(words[start:])
	}
}

// split returns the words of a text, of which only those that go by their shape have a class yet.
func split(text string) []word {
	words := make([]word, 0, len(text)/4+2)
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		end := at + size
		switch {
		case unspaced(r):
			words = append(words, word{text[at:end], "", at, end})
		case isLetter(r):
			end = wordEnd(text, end)
			words = append(words, word{strings.ToLower(strings.ReplaceAll(text[at:end], "’", "'")), "", at, end})
		case strings.ContainsRune(",;:—–，、：；", r), r == '-' && strings.HasPrefix(text[end:], " "):
			words = append(words, word{pause, pause, at, end})
		case strings.ContainsRune("{}=<>|[]", r):
			words = append(words, word{"=", "SYNTAX", at, end})
		}
		at = end
	}
	return words
}

// wordEnd takes in an apostrophe, and the punctuation within a path or a version.
func wordEnd(text string, at int) int {
	for end := at; ; {
		r, size := utf8.DecodeRuneInString(text[at:])
		if at += size; isLetter(r) && !unspaced(r) {
			end = at
		} else if at-size > end || !strings.ContainsRune("'’./\\", r) {
			return end
		}
	}
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// unspaced reports whether r is of a script that has no spaces, so that each character counts as a word.
func unspaced(r rune) bool {
	return r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// classify returns the words of a text with their classes. Of the phrases that start at a word, the longest counts.
func (m Model) classify(text string) []word {
	words := split(text)
	classed := words[:0]
	for i := 0; i < len(words); i++ {
		w := words[i]
		if w.class == "" {
			var length int
			if w.text, w.class, length = m.phraseAt(words[i:]); length == 0 {
				w.text, w.class, length = words[i].text, shapeOf(text[w.start:w.end], i == 0), 1
			}
			i += length - 1
			w.end = words[i].end
		}
		classed = append(classed, w)
	}
	return classed
}

func shapeOf(text string, first bool) string {
	r, _ := utf8.DecodeRuneInString(text)
	switch {
	case unicode.IsDigit(r):
		return "NUMBER"
	case strings.ContainsAny(text, `./\`):
		return "PATH"
	case unicode.IsUpper(r) && !first:
		return "NAME"
	case len(text) > 4 && strings.HasSuffix(text, "ing"):
		return "ING"
	case len(text) > 4 && strings.HasSuffix(text, "ed"):
		return "ED"
	case len(text) > 3 && strings.HasSuffix(text, "s") && !strings.HasSuffix(text, "ss"):
		return "S"
	}
	return other
}
