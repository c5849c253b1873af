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
	run := unbroken(text[i:], 8<<10, false)
	if variable {
		if more := unbroken(text[i+len(run):], 128, true); !strings.Contains(more, "=") {
			run = text[i : i+len(run)+len(more)]
		}
	}
	value = span{i, i + len(strings.TrimRight(run, ".:)]}>,;"))}
	// In a query string the value ends where the next parameter begins.
	if n := strings.IndexByte(text[i:value.to], '&'); n >= 0 && strings.Contains(text[i+n:value.to], "=") {
		value.to = i + n
	}
	return value, false
}

// unbroken returns the start of text up to a blank, a quote, a separator or a letter
// of another script. The limit keeps a long run full of names from costing its square.
func unbroken(text string, limit int, separators bool) string {
	for i, r := range text {
		if i >= limit || r <= ' ' || r == '"' || r == '\'' || r == '`' || r == '\\' ||
			!separators && (r == ',' || r == ';') || r >= 0x7f && !unicode.Is(unicode.Latin, r) {
			return text[:i]
		}
	}
	return text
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
