package redact

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func endsLine(text string, i int) bool { return i == len(text) || text[i] == '\n' || text[i] == '\r' }

// irregular reports a value that no ordinary word would be.
func irregular(v string) bool {
	return (has(v, isLower) || has(v, isUpper)) && (has(v, isDigit) || strings.ContainsAny(v, "!@#$%^&*+"))
}

// valueAt returns the value that starts at i: what lies between quotes, which
// may themselves be escaped, or else the run up to a separator. In a variable's
// value a comma or a semicolon separates only if another assignment follows.
func valueAt(text string, i int, variable bool) (value span, quoted bool) {
	open := skip(text, i, func(c byte) bool { return c == '\\' })
	if open < len(text) && strings.IndexByte("\"'`", text[open]) >= 0 {
		line, _, _ := strings.Cut(text[open+1:min(len(text), open+4096)], "\n")
		if n := strings.Index(line, text[i:open+1]); n >= 0 {
			return span{open + 1, open + 1 + n}, true
		}
		i = open + 1
	}
	run := text[i:]
	if end := strings.IndexFunc(run, func(r rune) bool {
		return r <= ' ' || r >= 0x7f && !unicode.Is(unicode.Latin, r) || strings.ContainsRune("\"'`\\", r) || !variable && (r == ',' || r == ';')
	}); end >= 0 {
		run = run[:end]
	}
	if end := strings.IndexAny(run, ",;"); end >= 0 && strings.Contains(run[end:], "=") {
		run = run[:end]
	}
	value = span{i, i + len(strings.TrimRight(run, ".:)]}>,;"))}
	// In a query string the value ends where the next parameter begins.
	if n := strings.IndexByte(text[i:value.to], '&'); n >= 0 && strings.Contains(text[i+n:value.to], "=") {
		value.to = i + n
	}
	return value, false
}

// reference reports a value that says where the secret is kept, or is code that fetches it.
func reference(v string, quoted bool) bool {
	switch {
	case strings.Contains(v, "://"), strings.HasPrefix(v, "~/"), strings.HasPrefix(v, "./"), strings.HasPrefix(v, "-"), strings.HasPrefix(v, "arn:"),
		slices.Contains([]string{".pem", ".key", ".p12", ".json"}, path.Ext(v)),
		strings.HasPrefix(v, "/") && !has(v, isUpper),
		slices.Contains([]string{"true", "false", "null", "none", "undefined"}, strings.ToLower(v)):
		return true
	case strings.Contains(v, "_") && strings.Trim(v, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == "": // a variable's name
		return true
	case quoted:
		return false
	}
	name := skip(v, 0, func(c byte) bool { return isAlnum(c) || c == '_' || c == '.' })
	if name < len(v) {
		return strings.IndexByte("([<", v[name]) >= 0
	}
	if strings.Contains(v, ".") { // a field such as body.password2
		v = strings.TrimRight(v, "0123456789")
	}
	lower := strings.ToLower(v)
	return !has(v, isDigit) && (strings.Contains(v, ".") || slices.ContainsFunc(secretNames, func(n string) bool {
		return strings.HasSuffix(lower, "_"+n) || strings.HasSuffix(v, strings.ToUpper(n[:1])+n[1:])
	}))
}
