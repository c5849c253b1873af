package redact

import (
	"slices"
	"strings"
)

// secretNames lists how the name of a secret ends. Only the end counts, so that
// API_TOKEN is one and max_tokens, token_url and author are not.
var secretNames = []string{
	"password", "passwd", "passphrase", "pwd", "pass", "secret", "token", "key", "key_base", "credential", "credentials", "auth",
	"pw", "psk", "pat", "salt", "passwort", "senha", "contraseña", "mot de passe", "пароль", "パスワード", "密码", "密碼", "비밀번호",
}

// otherSecrets are the secretNames that are no password. A password may be short, or a plain word.
var otherSecrets = []string{"secret", "token", "key", "key_base", "credential", "credentials", "auth", "pat", "salt"}

// qualifiers may follow such a name, as may a number: DB_PASSWORD_PROD, client-key-data.
var qualifiers = []string{"", "prod", "production", "staging", "dev", "test", "live", "old", "new", "data", "value", "b", "base", "hex"}

// keyOwners lists what makes a key a secret one, unlike a cache key or a primary key.
var keyOwners = []string{
	"api", "access", "secret", "private", "auth", "account", "signing", "encryption", "master", "license", "client", "app", "service", "role", "admin", "subscription", "shared",
}

// tokenOwners lists what makes a token a place in a list or a text.
var tokenOwners = []string{"page", "next", "continuation", "unexpected", "eos", "bos", "pad"}

// predicates end a sentence or a line of a schema about a password.
var predicates = []string{
	"string", "optional", "secretstr", "varchar", "hidden", "always", "invalid", "incorrect", "correct", "mandatory", "unknown", "forgotten", "different", "secure", "insecure",
}

// A name is a word that ends in one of secretNames.
type name struct {
	span
	word  string
	kind  string // which of secretNames
	owner string // what comes before that, in lower case
}

// assigned finds the values given to such names: NAME=value, "name": "value",
// --name value, or "the password is value".
func assigned(text, lower string) (found []span) {
	for _, kind := range secretNames {
		for end := 0; ; {
			at := strings.Index(lower[end:], kind)
			if at < 0 {
				break
			}
			at += end
			end = at + len(kind)
			if n, ok := nameAt(text, lower, at, kind); ok {
				if s, ok := valueOf(text, lower, n); ok {
					found = append(found, s)
					end = s.to
				}
			}
		}
	}
	return found
}

// nameAt returns the word around kind, which stands at at, if it names a secret.
func nameAt(text, lower string, at int, kind string) (name, bool) {
	end := at + len(kind)
	n := name{span: span{at, skip(text[:min(len(text), end+16)], end, isWord)}, kind: kind}
	if !slices.Contains(qualifiers, strings.Trim(lower[end:n.to], "_-0123456789")) {
		return n, false
	}
	for n.from > max(0, at-128) && isWord(text[n.from-1]) {
		n.from--
	}
	n.word, n.owner = text[n.from:n.to], strings.TrimRight(lower[max(0, n.from-16):at], "_- ")
	switch kind {
	case "pass", "pw", "pat", "salt": // not bypass or compat
		return n, at == n.from || !isAlnum(text[at-1]) || isUpper(text[at]) && (isLower(text[at-1]) || kind == "pass")
	case "key":
		inQuery := n.from == at && at > 0 && (text[at-1] == '?' || text[at-1] == '&')
		return n, n.ownedBy(keyOwners...) || (inQuery || n.word == strings.ToUpper(n.word)) && !n.ownedBy("public", "cache")
	case "token":
		return n, !n.ownedBy(tokenOwners...)
	}
	return n, n.word != "PWD" && n.word != "OLDPWD"
}

func (n name) ownedBy(owners ...string) bool {
	return slices.ContainsFunc(owners, func(o string) bool { return strings.HasSuffix(n.owner, o) })
}

// isVariable reports a name spelled like an environment variable.
func (n name) isVariable() bool {
	return strings.Contains(n.word, "_") && n.word == strings.ToUpper(n.word)
}

// A link is what joins a name to its value.
type link int

const (
	unlinked link = iota
	tight         // NAME=value, as shells, URLs and .env files set things, and seldom prose or code
	spaced        // name: value, name = value, --name value
	prose         // the name is value
	nearby        // nothing but blanks, a table's bar or a few words
)

// linkAfter returns how n is joined to what follows, and where that begins.
func linkAfter(text, lower string, n name) (link, int) {
	closed := skip(text, n.to, func(c byte) bool { return strings.IndexByte("\\\"'`]*", c) >= 0 })
	i := skip(text, closed, isBlank)
	rest := lower[i:min(len(lower), i+64)]
	starts := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(rest, prefix) {
				i += len(prefix)
				return true
			}
		}
		return false
	}
	// Kubernetes and XML settings give the name and the value as a pair.
	paired := strings.TrimLeft(rest, " \t\r\n,\"")
	switch {
	case starts("==", "::"):
	case starts(":=", "=>", "is:", "：", ": string =", ": str =", ": &str =", "--body "):
		return spaced, i
	case starts("="):
		if i == n.to+1 && i < len(text) && !isBlank(text[i]) {
			return tight, i
		}
		return spaced, i
	case starts(":"):
		return spaced, i
	case starts("is ", "is\n", "is\r", "to ", "は", "是"):
		return prose, i
	case (strings.HasPrefix(paired, "value:") || strings.HasPrefix(paired, `value":`)) && n.isVariable(), strings.HasPrefix(paired, `value="`) && closed > n.to:
		return spaced, i + len(rest) - len(paired) + strings.IndexAny(paired, ":=") + 1
	case n.isVariable() && closed > n.to && (strings.HasPrefix(rest, `, "`) || strings.HasPrefix(rest, ", '")):
		return spaced, i + 1
	case strings.HasPrefix(n.word, "--") && i > n.to:
		return spaced, i
	case n.kind == "pass", n.kind == "auth":
	case strings.HasPrefix(rest, "for "):
		line, _, _ := strings.Cut(rest, "\n")
		line, _, _ = strings.Cut(line, ". ")
		for _, verb := range []string{" is ", ": "} {
			if at := strings.Index(line, verb); at >= 0 {
				return nearby, i + at + len(verb)
			}
		}
	case starts("|"), i > n.to:
		return nearby, i
	}
	return unlinked, 0
}

// valueOf returns the secret that follows n.
func valueOf(text, lower string, n name) (span, bool) {
	how, i := linkAfter(text, lower, n)
	if how == unlinked {
		return span{}, false
	}
	i = skip(text, i, func(c byte) bool { return isBlank(c) || c == '*' })
	password := !slices.Contains(otherSecrets, n.kind)
	// A vague name or link takes only a value that is plainly a secret.
	vague := how == nearby || how == prose && !password || n.kind == "auth" || n.kind == "key" && !n.ownedBy(keyOwners...) ||
		(n.kind == "pat" || n.kind == "salt") && (how != tight || !n.isVariable()) ||
		strings.EqualFold(n.word, "pass") && (n.word != "PASS" || how != tight)
	below := how != nearby && how != tight && (endsLine(text, i) || text[i-1] == '\n')
	if below {
		i = skip(text, i, func(c byte) bool { return c <= ' ' || c == '`' })
	}
	value, quoted := valueAt(text, i, how == tight && n.isVariable())
	v := text[value.from:value.to]
	switch {
	case placeholder(v), reference(v, quoted), below && (!endsLine(text, value.to) || strings.Contains(strings.TrimRight(v, "="), "=")):
		return span{}, false
	case vague && password && n.kind != "pass" && !below:
		return value, len(v) >= 8 && has(v, isDigit) && irregular(v) && !strings.ContainsAny(v, " /") && v != strings.ToUpper(v)
	case vague, below:
		return value, len(v) >= 20 && has(v, isDigit) && keyLike(v, 16) && !strings.Contains(v, " ")
	case password && (quoted || how == tight):
		return value, len(v) >= 4 && (!strings.Contains(v, " ") || !strings.Contains(strings.ToLower(v), "password"))
	case password:
		return value, len(v) >= 6 && (irregular(v) || endsLine(text, value.to) && !describes(strings.ToLower(v)))
	default:
		return value, len(v) >= 8 && !strings.Contains(v, " ") && (has(v, isDigit) || how == tight || quoted && len(v) >= 12 || len(v) >= 20)
	}
}

// describes reports a word that says something about a password, such as "expired".
func describes(word string) bool {
	return slices.Contains(predicates, word) || strings.HasSuffix(word, "ed") || strings.HasSuffix(word, "ing") || strings.Contains(word, "password")
}
