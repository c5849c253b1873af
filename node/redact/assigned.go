package redact

import (
	"slices"
	"strings"
)

// secretNames lists how the name of a secret ends. Only the end counts, so that
// API_TOKEN is one and max_tokens, token_url and author are not.
var secretNames = []string{
	"password", "passwd", "passphrase", "pwd", "pass", "secret", "token", "key", "key_base", "credential", "credentials", "auth",
}

// keyOwners lists what makes a key a secret one, unlike a cache key or a primary key.
var keyOwners = []string{
	"api", "access", "secret", "private", "auth", "account", "signing", "encryption", "master", "license", "client", "app", "service", "role", "admin", "subscription",
}

// assigned finds the values given to such names: NAME=value, "name": "value",
// --name value, or "the password is value".
func assigned(text, lower string) (found []span) {
	for _, name := range secretNames {
		for end := 0; ; {
			at := strings.Index(lower[end:], name)
			if at < 0 {
				break
			}
			at += end
			end = at + len(name)
			if end < len(text) && isWord(text[end]) {
				continue
			}
			start := at
			for start > 0 && isWord(text[start-1]) {
				start--
			}
			if s, ok := valueOf(text, lower, span{start, end}, name); ok {
				found = append(found, s)
				end = s.to
			}
		}
	}
	return found
}

// valueOf returns the secret that follows the word at name, which ends in kind.
func valueOf(text, lower string, name span, kind string) (span, bool) {
	word := text[name.from:name.to]
	before := strings.TrimRight(lower[max(0, name.from-16):name.to-len(kind)], "_- ")
	password := strings.HasPrefix(kind, "pass") || kind == "pwd"
	// A vague name takes only a value that is plainly a secret.
	vague := kind == "auth" || word == "pass" || word == "Pass" ||
		kind == "key" && !slices.ContainsFunc(keyOwners, func(o string) bool { return strings.HasSuffix(before, o) })
	switch {
	case kind == "pass" && len(word) > 4 && isLower(word[len(word)-4]) && isAlnum(word[len(word)-5]), // bypass
		kind == "key" && vague && (word != strings.ToUpper(word) || strings.HasSuffix(before, "public") || strings.HasSuffix(before, "cache")),
		word == "PWD" || word == "OLDPWD":
		return span{}, false
	}

	i := skip(text, name.to, func(c byte) bool { return strings.IndexByte("\\\"'`]*", c) >= 0 })
	i = skip(text, i, isBlank)
	rest := lower[i:]
	tight := false // NAME=value is how shells, URLs and .env files set things, and seldom prose or code
	switch {
	case strings.HasPrefix(rest, "=="), strings.HasPrefix(rest, "::"):
		return span{}, false
	case strings.HasPrefix(rest, ":="), strings.HasPrefix(rest, "=>"), strings.HasPrefix(rest, "is:"):
		i += len(rest) - len(strings.TrimLeft(rest[2:], ":"))
	case strings.HasPrefix(rest, "="):
		tight = i == name.to && i+1 < len(text) && !isBlank(text[i+1])
		i++
	case strings.HasPrefix(rest, ":"):
		i++
	case strings.HasPrefix(rest, "is "), strings.HasPrefix(rest, "to "):
		i, vague = i+2, vague || !password
	case strings.HasPrefix(word, "--") && i > name.to:
	case i > name.to && kind != "pass" && kind != "auth":
		vague = true
	default:
		return span{}, false
	}
	value, quoted := valueAt(text, skip(text, i, func(c byte) bool { return isBlank(c) || c == '*' }))
	v := text[value.from:value.to]
	switch {
	case placeholder(v), reference(v, quoted):
		return span{}, false
	case vague && password && kind != "pass":
		return value, len(v) >= 8 && has(v, isDigit) && irregular(v) && !strings.ContainsAny(v, " /") && v != strings.ToUpper(v)
	case vague:
		return value, len(v) >= 20 && has(v, isDigit) && keyLike(v, 16) && !strings.Contains(v, " ")
	case password && (quoted || tight):
		return value, len(v) >= 4 && (!strings.Contains(v, " ") || !strings.Contains(strings.ToLower(v), "password"))
	case password:
		return value, len(v) >= 6 && irregular(v) || len(v) >= 6 && endsLine(text, value.to) && !slices.Contains(typeWords, strings.ToLower(v))
	default:
		return value, len(v) >= 8 && !strings.Contains(v, " ") && (has(v, isDigit) || tight || quoted && len(v) >= 12 || len(v) >= 20)
	}
}

// typeWords stand after "password:" in schemas and forms.
var typeWords = []string{"string", "required", "optional", "secretstr", "varchar", "hashed", "hidden", "unchanged", "encrypted"}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func endsLine(text string, i int) bool { return i == len(text) || text[i] == '\n' || text[i] == '\r' }

// irregular reports a value that no ordinary word would be.
func irregular(v string) bool {
	return (has(v, isLower) || has(v, isUpper)) && (has(v, isDigit) || strings.ContainsAny(v, "!@#$%^&*+"))
}

// valueAt returns the value that starts at i: what lies between quotes, which
// may themselves be escaped, or else the run up to a separator.
func valueAt(text string, i int) (value span, quoted bool) {
	open := skip(text, i, func(c byte) bool { return c == '\\' })
	if open < len(text) && strings.IndexByte("\"'`", text[open]) >= 0 {
		line, _, _ := strings.Cut(text[open+1:min(len(text), open+4096)], "\n")
		if n := strings.Index(line, text[i:open+1]); n >= 0 {
			return span{open + 1, open + 1 + n}, true
		}
		i = open + 1
	}
	end := skip(text, i, func(c byte) bool { return c > ' ' && c < 0x7f && strings.IndexByte("\"'`,;\\", c) < 0 })
	value = span{i, i + len(strings.TrimRight(text[i:end], ".:)]}>"))}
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
	lower := strings.ToLower(v)
	return !has(v, isDigit) && (strings.Contains(v, ".") || slices.ContainsFunc(secretNames, func(n string) bool {
		return strings.HasSuffix(lower, "_"+n) || strings.HasSuffix(v, strings.ToUpper(n[:1])+n[1:])
	}))
}
