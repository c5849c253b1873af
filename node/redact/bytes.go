package redact

import "strings"

// lowerASCII folds case without moving any byte.
func lowerASCII(text string) string {
	if !has(text, isUpper) {
		return text
	}
	b := []byte(text)
	for i, c := range b {
		if isUpper(c) {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
func isWord(c byte) bool   { return isAlnum(c) || c == '_' || c == '-' }
func isDotted(c byte) bool { return isWord(c) || c == '.' }
func isBase64(c byte) bool { return isAlnum(c) || c == '+' || c == '/' || c == '=' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isBlank(c byte) bool  { return c == ' ' || c == '\t' }
func isBreak(c byte) bool  { return c == '\n' || c == '\r' || c == soft }
func isSpace(c byte) bool  { return c <= ' ' }
func isInk(c byte) bool    { return c > ' ' }
func inLine(c byte) bool   { return !isBreak(c) }

func oneOf(set string) func(byte) bool {
	return func(c byte) bool { return strings.IndexByte(set, c) >= 0 }
}

// byteAt returns a line break for what is outside of text.
func byteAt(text string, i int) byte {
	if i < 0 || i >= len(text) {
		return '\n'
	}
	return text[i]
}

// skip returns the first index from i on whose byte does not satisfy in.
func skip(text string, i int, in func(byte) bool) int {
	for i < len(text) && in(text[i]) {
		i++
	}
	return i
}

// reach is how far from a cue the text is read in order to judge it.
const reach = 256

// near is skip, within reach.
func near(text string, i int, in func(byte) bool) int {
	return skip(text[:min(len(text), i+reach)], i, in)
}

// back is near in the other direction: it returns the start of the run that ends at i.
func back(text string, i int, in func(byte) bool) int {
	for stop := max(0, i-reach); i > stop && in(text[i-1]); {
		i--
	}
	return i
}

func has(text string, in func(byte) bool) bool {
	for i := range len(text) {
		if in(text[i]) {
			return true
		}
	}
	return false
}

func only(text string, in func(byte) bool) bool { return skip(text, 0, in) == len(text) }

// prefixOf returns the length of the first of prefixes that text starts with, or 0.
func prefixOf(text string, prefixes ...string) int {
	for _, prefix := range prefixes {
		if text != "" && text[0] == prefix[0] && strings.HasPrefix(text, prefix) {
			return len(prefix)
		}
	}
	return 0
}

func endsIn(text string, suffixes ...string) bool {
	for _, suffix := range suffixes {
		if text != "" && text[len(text)-1] == suffix[len(suffix)-1] && strings.HasSuffix(text, suffix) {
			return true
		}
	}
	return false
}

// listed reports whether word is in list, which has a blank before and after each.
func listed(list, word string) bool { return word != "" && strings.Contains(list, " "+word+" ") }
