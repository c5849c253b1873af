package prose

import (
	"iter"
	"slices"
	"strings"

	"engrim/store/wordlist"
)

// A Wording is what a record said, made ready to be looked for in many turns.
type Wording struct {
	folded  string           // all of it
	lines   []string         // its first sentences, folded
	holders map[string][]int // by term: which of lines have it
	sizes   []int            // how many terms each of lines has
	plain   []string
}

const (
	maxLines = 400
	// minEcho is the length below which a text turns up by chance.
	minEcho = 8
)

// NewWording takes the versions of a record's summary and detail.
func NewWording(texts ...string) *Wording {
	w := &Wording{holders: map[string][]int{}}
	for _, text := range texts {
		w.folded += wordlist.Fold(text) + "\n"
		for _, line := range Pieces(text) {
			folded := wordlist.Fold(line)
			if len(w.lines) == maxLines || len(folded) < minEcho+2 || slices.Contains(w.lines, folded) {
				continue
			}
			words := terms(line)
			for term := range words {
				w.holders[term] = append(w.holders[term], len(w.lines))
			}
			w.lines, w.sizes, w.plain = append(w.lines, folded), append(w.sizes, len(words)), append(w.plain, line)
		}
	}
	return w
}

// Telling returns up to limit of its sentences that are too long to be said by chance.
func (w *Wording) Telling(limit int) (lines []string) {
	for i, line := range w.plain {
		if len(lines) < limit && w.telling(i) {
			lines = append(lines, strings.TrimRight(line, ".!。"))
		}
	}
	return lines
}

// telling takes the first sentence, which is the summary, at any length.
func (w *Wording) telling(i int) bool { return i == 0 || w.sizes[i] >= 2 }

// Heard is a turn, made ready to be held against many records.
type Heard []sentence

type sentence struct {
	start  int
	folded string
	words  map[string]bool
}

// Hear reads a turn.
func Hear(turn string) (h Heard) {
	for start, s := range Pieces(turn) {
		h = append(h, sentence{start, wordlist.Fold(s), terms(s)})
	}
	return h
}

// Echoes returns the offsets of those sentences of a turn that repeat or restate the record.
func (w *Wording) Echoes(turn Heard) (starts []int) {
	for _, s := range turn {
		if w.echoedBy(s.words, s.folded) {
			starts = append(starts, s.start)
		}
	}
	return starts
}

func (w *Wording) echoedBy(words map[string]bool, folded string) bool {
	shared, anywhere := map[int]int{}, 0
	for term := range words {
		for _, i := range w.holders[term] {
			shared[i]++
		}
		if lines := w.holders[term]; len(lines) > 0 && lines[0] < 4 {
			anywhere++
		}
	}
	// A sentence may have gone into the summary and the start of the detail together.
	if len(shared) > 0 && len(words) >= 2 && strings.Contains(w.folded, folded) || anywhere >= 2 && anywhere*10 >= len(words)*6 {
		return true
	}
	for i, count := range shared {
		if count >= 2 && count*10 >= len(words)*6 || count >= 3 && count*10 >= w.sizes[i]*8 || w.telling(i) && strings.Contains(folded, w.lines[i]) {
			return true
		}
	}
	return false
}

// Cover returns a turn with the sentences at these offsets replaced by spaces, so that the others keep their offsets.
func Cover(turn string, starts []int) string {
	if len(starts) == 0 {
		return turn
	}
	covered := []byte(turn)
	for start, sentence := range Pieces(turn) {
		if slices.Contains(starts, start) {
			copy(covered[start:], strings.Repeat(" ", len(sentence)))
		}
	}
	return string(covered)
}

// Pieces yields every sentence of a text with its offset. Unlike [Sentences], it passes over nothing.
func Pieces(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		at := 0
		for line := range strings.Lines(text) {
			for line != "" {
				end := sentenceEnd(line)
				s := strings.TrimSpace(line[:end])
				if s != "" && !yield(at+strings.Index(line, s), s) {
					return
				}
				at, line = at+end, line[end:]
			}
		}
	}
}
