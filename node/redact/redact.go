// Package redact masks secrets in text before it is stored or shown to a model.
//
// [Text] finds a secret by its own shape, as with a vendor's key prefix, or by
// what stands before it, as with PASSWORD=. It does not guess from randomness
// alone, since commit hashes and ids are just as random and are worth keeping.
// Later releases may find more secrets; [Mask] stays as it is.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

// Mask stands where a secret stood.
const Mask = "[redacted]"

// A span is the byte range of one secret.
type span struct{ from, to int }

// Text returns text with each secret replaced by [Mask], and how many there were.
// Masking twice changes nothing more.
func Text(text string) (string, int) {
	lower := lowerASCII(text)
	found := slices.Concat(vendorKeys(text), patterned(text, lower), assigned(text, lower))
	if len(found) == 0 {
		return text, 0
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done, count := 0, 0
	for _, s := range found {
		if s.from >= done {
			out.WriteString(text[done:s.from])
			out.WriteString(Mask)
			count++
		}
		done = max(done, s.to)
	}
	out.WriteString(text[done:])
	return out.String(), count
}

// lowerASCII folds case without moving any byte.
func lowerASCII(text string) string {
	b := []byte(text)
	for i, c := range b {
		if isUpper(c) {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isUpper(c) || isLower(c) || isDigit(c) }
func isWord(c byte) bool  { return isAlnum(c) || c == '_' || c == '-' }

// skip returns the first index from i on whose byte does not satisfy in.
func skip(text string, i int, in func(byte) bool) int {
	for i < len(text) && in(text[i]) {
		i++
	}
	return i
}

func has(text string, in func(byte) bool) bool {
	return skip(text, 0, func(c byte) bool { return !in(c) }) < len(text)
}

// placeholder reports a value that only stands for a secret: a variable, a
// template, a row of stars, or our own mask.
func placeholder(value string) bool {
	if value == "" || strings.Trim(value, "*xX.…•_-") == "" || strings.ContainsAny(value[:1], "<[{(%") {
		return true
	}
	if name, ok := strings.CutPrefix(value, "$"); ok {
		return name == "" || strings.ContainsAny(name[:1], "{(") || !has(name, isDigit) || !has(name, isLower)
	}
	lower := strings.ToLower(value)
	return strings.HasPrefix(lower, "your") || slices.Contains([]string{"password", "passwort", "passwd", "pass", "secret", "token", "redacted"}, lower)
}
