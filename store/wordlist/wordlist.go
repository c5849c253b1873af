// Package wordlist looks words up in lists that are plain strings, so that no hook builds a table as it starts.
//
// A list has spaces between its words. [Fold] makes such a list of any text, in which [HasAny] then finds cues.
package wordlist

import (
	"strings"
	"unicode"
)

// Fold returns text as lower-case words with a space before and after each. An apostrophe is part of its word.
func Fold(text string) string {
	words := strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(text), "’", "'"), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '\''
	})
	return " " + strings.Join(words, " ") + " "
}

// Index returns the offset at which list first has a word, or a run of words, whole. It is -1 if it has not.
func Index(list, word string) int {
	for at := 0; word != ""; at++ {
		i := strings.Index(list[at:], word)
		if i < 0 {
			break
		}
		at += i
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return at
		}
	}
	return -1
}

// Has reports whether list has a word, or a run of words.
func Has(list, word string) bool { return Index(list, word) >= 0 }

// HasAny reports whether folded text has one of some phrases, which bars part.
// One in a script without spaces may stand within a word.
func HasAny(folded, phrases string) bool {
	for phrase := range strings.SplitSeq(phrases, "|") {
		if Has(folded, phrase) || Unspaced(phrase) && strings.Contains(folded, phrase) {
			return true
		}
	}
	return false
}

// Unspaced reports whether a phrase is Chinese, Japanese or Korean, by its first byte.
func Unspaced(phrase string) bool { return phrase != "" && phrase[0] >= 0xe3 }
