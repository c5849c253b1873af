package redact

import (
	"slices"
	"strings"
)

// The words in which the name of a secret ends. A password may be short, or a plain word.
var (
	passwordNames = []string{
		"password", "passwd", "passphrase", "passcode", "pwd", "pass", "pw", "psk",
		"passwort", "kennwort", "wachtwoord", "senha", "contraseña", "mot de passe", "пароль", "Пароль", "パスワード", "密码", "密碼", "비밀번호",
	}
	otherNames = []string{"secret", "token", "key", "credential", "creds", "auth", "pat", "salt", "pepper", "sessionid", "session_id", "sessid", "dockerconfigjson"}
)

const (
	// qualifiers may follow such a word, as may a number: DB_PASSWORD_PROD, client-key-data.
	qualifiers = " prod production staging dev test live old new data value b base hex string plain confirmation confirm wo "
	// properties say that a name is about a secret: token_url, SECRET_KEY_ID.
	properties = " id ids name names url uri endpoint file path dir arn ref hash digest sha checksum fingerprint type version prefix header field pattern regex " +
		"format length count address uuid etag commit rev chars charset alphabet "
)

// keyOwners lists what makes a key a secret one, unlike a cache key or a primary key.
var keyOwners = []string{
	"api", "access", "secret", "private", "priv", "auth", "account", "signing", "encryption", "master", "license", "client", "app", "service", "role", "admin",
	"subscription", "shared", "tls", "ssl", "ssh", "hmac", "jwt", "aes", "deploy", "consumer", "unseal", "recovery", "functions", "application", "server",
}

// otherOwners lists what makes a key or a token public, or a place in a list or a text.
var otherOwners = []string{
	"public", "pub", "publishable", "cache", "idempotency", "partition", "gpg", "page", "next", "progress", "continuation", "starting", "pagination", "forward", "backward",
	"sequence", "request", "creation", "sync", "unexpected", "eos", "bos", "pad",
}

// A name is a word that holds one of those above.
type name struct {
	span
	word     string
	kind     string // which of them
	password bool
	vague    bool // it often names other things
}

func nameCues() (all []cue) {
	for _, kind := range slices.Concat(passwordNames, otherNames) {
		password := slices.Contains(passwordNames, kind)
		all = append(all, cue{kind, func(s *scan, at int) int {
			if n, ok := s.nameAt(at, kind, password); ok {
				return s.assigned(n)
			}
			return at
		}})
	}
	return all
}

// nameAt returns the word around kind, which stands at at, if it names a secret.
func (s *scan) nameAt(at int, kind string, password bool) (name, bool) {
	end := at + len(kind)
	if kind == "credential" && byteAt(s.lower, end) == 's' {
		end++
	}
	plural := byteAt(s.lower, end) == 's' && !isLetter(byteAt(s.text, end+1)) && len(kind) > 2 && kind != "pass"
	if next := byteAt(s.text, end); !plural && (isLower(next) || isUpper(next) && isUpper(s.text[end-1])) {
		return name{}, false
	}
	n := name{span: span{back(s.text, at, isWord), near(s.text, end, isWord)}, kind: kind, password: password}
	n.word = s.at(n.span)
	if len(n.word) > 100 {
		return n, false
	}
	owner := strings.TrimRight(s.lower[max(0, at-24):at], "_-. ")
	if tail := strings.Trim(s.lower[end:n.to], "_-0123456789"); tail != "" && !listed(qualifiers, tail) {
		last := tail[strings.LastIndexAny(tail, "_-")+1:]
		if n.vague = true; listed(properties, last) || endsIn(last, "id", "name", "hash", "file", "path") || !password && !isVariable(n.word) && tail != "s" ||
			len(kind) < 5 && (kind != "key" || !endsIn(owner, keyOwners...)) {
			return n, false
		}
	}
	switch kind {
	case "pass", "pw", "pat", "salt", "pepper": // not bypass or compat
		n.vague = n.vague || !isVariable(n.word) && (!password || strings.EqualFold(n.word, "pass")) || n.word == "PASS" && byteAt(s.text, n.to) != '='
		return n, !isLetter(byteAt(s.text, at-1)) || isUpper(s.text[at]) && isLower(s.text[at-1]) ||
			password && endsIn(owner, "db", "ssh", "smtp", "admin", "root", "user", "bind", "key", "store", "sql", "require")
	case "key":
		if endsIn(owner, keyOwners...) {
			return n, true
		}
		n.vague = true
		return n, !endsIn(owner, otherOwners...) && (isVariable(n.word) || n.from == at && strings.IndexByte("?&", byteAt(s.text, at-1)) >= 0 ||
			s.holdsFile(n))
	case "dockerconfigjson":
		return n, s.holdsFile(n)
	case "token":
		return n, !endsIn(owner, otherOwners...)
	case "sessionid", "session_id", "sessid": // agents name their conversations so, too
		n.vague = true
		return n, endsIn(n.word, "JSESSIONID", "jsessionid", "PHPSESSID")
	case "auth":
		n.vague = n.vague || !isVariable(n.word) && n.word != "masterauth"
	}
	return n, n.word != "OLDPWD" && byteAt(s.text, n.from-1) != '$'
}

// holdsFile reports whether n ends the name of a file that is given with its content in base64, as in ca.key: MIIE….
func (s *scan) holdsFile(n name) bool {
	if byteAt(s.text, n.from-1) != '.' {
		return false
	}
	from := near(s.text, n.to, oneOf(`\": `))
	return strings.Contains(s.text[n.to:from], ":") && near(s.text, from, isBase64) >= from+44
}

// assigned masks the value that is given to n, and returns its end.
func (s *scan) assigned(n name) int {
	if n.from >= s.table.to || n.from < s.table.from { // only a table's first line heads it
		if end := s.column(n); end > 0 {
			s.table = span{near(s.text, n.to, inLine), end}
		}
	}
	s.announced(n)
	how, i := s.linkAfter(n)
	list := s.listAround(n)
	switch {
	case how == unlinked, n.word == "PWD" && list == 0 && byteAt(s.text, i) == '/':
		return n.from
	case how == element:
		return s.elementText(n, i)
	case how != tight && how != nearby:
		if end, ok := s.below(n, how, i); ok {
			return end
		}
	}
	v := s.valueAt(i, list)
	if how != nearby && !n.vague && !v.quoted && (n.password || isVariable(n.word)) {
		if words := s.passphrase(v, how); words.to > v.to {
			return s.mask(words)
		}
	}
	if how == prose || how == nearby { // the sentence keeps its full stop
		list = ' '
	}
	if how <= spaced && !n.vague && !v.quoted && s.leads(n) {
		if all := s.withBlanks(v); all.to > v.to && s.look(v) > talk {
			return s.mask(all)
		}
	}
	if s.passes(n, how, v) {
		return s.maskValue(i, list, v)
	}
	if user := near(s.text, v.from, isDotted); strings.HasPrefix(n.kind, "cred") && user < v.to && s.text[user] == ':' && user > v.from { // user:password
		return s.maskIf(user+1, phrase, 8)
	}
	// A literal may be wrapped, as in SecretStr("…").
	if call := near(s.text, i, func(c byte) bool { return isDotted(c) || strings.IndexByte("[]:", c) >= 0 }); how <= spaced && !n.vague && byteAt(s.text, call) == '(' {
		if v = s.valueAt(call+1, 0); v.quoted && v.to-v.from >= 8 && s.look(v) == random && !strings.Contains(s.at(v.span), " ") {
			return s.maskValue(call+1, 0, v)
		}
	}
	return n.from
}

// passes reports whether v looks enough like a secret for the place where it stands.
func (s *scan) passes(n name, how link, v value) bool {
	text := s.text[v.from : v.to-v.loose]
	least, shortest := s.demand(n, how, v)
	if len(text) < shortest {
		return false
	}
	// Where little speaks for a secret, it must be spelled like one.
	if (n.kind == "pat" || how == nearby && !n.password && !s.stated(v)) && !only(text, func(c byte) bool { return isDotted(c) || isBase64(c) || c == '~' }) {
		return false
	}
	got := s.look(v)
	if how == nearby && got == random {
		r := read(text)
		return r.digits > 0 || r.noise+r.signs > r.sense && !only(text, isLower)
	}
	if how == nearby && (strings.ContainsAny(text, " /") || got == chosen && !has(text, isDigit)) {
		return false
	}
	// Few identifiers are longer than three words, and few passphrases shorter than four.
	if got == phrase && least == phrase && (how == nearby || n.kind == "token") {
		return read(text).words >= 4
	}
	return got >= least
}

// stated reports whether a sentence gives v as a value, as "the token for CI is" does, rather than just has it near a name.
func (s *scan) stated(v value) bool {
	return endsIn(s.text[:back(s.text, v.from, isQuote)], ": ", " is ", " to ")
}

// demand returns the least look and length of a secret that is joined to n in this way.
func (s *scan) demand(n name, how link, v value) (look, int) {
	text, variable := s.at(v.span), isVariable(n.word)
	set := how == tight || how == element || v.quoted && how == spaced || how == spaced && s.endsLine(v) // by a program's syntax, unlike in a sentence
	inCode := !v.quoted && !variable && strings.IndexByte(",)", byteAt(s.text, v.to-v.loose)) >= 0
	switch {
	case !v.quoted && isLower(n.word[0]) && has(n.word, isUpper) && endsIn(s.text[:v.from], "= ") && only(text, isLetter): // one variable set to another
		return random, 12
	case n.vague && n.password && set:
		return random, 8
	case n.vague && set && (variable || how == tight), !n.vague && !n.password && how >= prose && s.stated(v):
		return random, 12
	case n.vague, !n.password && how >= prose:
		return random, 16
	case !n.password && set && variable && (how == tight || !v.quoted) && (n.kind == "secret" || n.kind == "key") && text != "" && !isDigit(text[0]):
		return talk, 8
	case !n.password && set && (variable || v.quoted && n.kind != "token") && n.kind != "auth" && !strings.HasPrefix(n.kind, "cred"):
		return plain, 8
	case !n.password && set && !inCode:
		return phrase, 8
	case !n.password:
		return chosen, 8
	case how == nearby:
		return phrase, 8
	case set && (variable && (how == tight || !strings.Contains(text, " ")) || (v.quoted || how == element) && !strings.Contains(text, " ")):
		return talk, 4
	case how == tight && !inCode, v.quoted:
		return plain, 4
	case set, how == prose && s.endsLine(v) && !endsIn(text, "ly", "ive", "ble", "ary", "al", "ent", "ous", "less", "ic", "ure"):
		return plain, 6
	}
	return phrase, 6
}

// announced masks the value of "value is the password", with up to two words before the name.
func (s *scan) announced(n name) {
	if n.vague || byteAt(s.text, n.from-1) != ' ' {
		return
	}
	from := max(0, n.from-32)
	before := s.lower[from:n.from]
	at := strings.LastIndex(before, " is ")
	if at < 0 || prefixOf(before[at+len(" is "):], "the ", "my ", "our ") == 0 || strings.Count(before[at:], " ") > 5 {
		return
	}
	start := back(s.text, from+at, isInk)
	if v := s.valueAt(start, ' '); s.passes(n, nearby, v) && s.look(v) == random && has(s.at(v.span), isUpper) && has(s.at(v.span), isLower) {
		s.maskValue(start, ' ', v)
	}
}

// withBlanks extends v over what follows it and is just as random: an unquoted value may hold blanks, or go on after a backslash.
func (s *scan) withBlanks(v value) span {
	for v.to > v.from {
		from := s.pastGap(v.to - prefixOf(s.text[v.to-1:], `\`))
		next := span{from, near(s.text, from, isInk)}
		text := s.at(next)
		if from <= v.to || len(text) < 5 || strings.Contains(strings.TrimRight(text, "="), "=") || !isAlnum(text[0]) ||
			!has(text, isUpper) || !has(text, isLower) || s.look(value{span: next}) != random {
			break
		}
		v.to = next.to
	}
	return v.span
}

// passphrase extends v over the rest of its line, if that is several words which make no sentence.
func (s *scan) passphrase(v value, how link) span {
	end := near(s.text, v.from, func(c byte) bool { return isAlnum(c) || c == ' ' || c == '-' })
	words := span{v.from, max(v.from, back(s.text, end, isBlank))}
	if byteAt(s.text, end) == '.' && how == prose {
		end++
	}
	text := s.at(words)
	r, count := read(text), strings.Count(text, " ")+1
	if count < 4 || !s.endsLine(value{span: span{v.from, end}}) && byteAt(s.text, end) != '#' || r.talk*5 > count || r.digits > 0 || strings.Contains(text, " -") ||
		lookOf(s.at(v.span)) > plain || how == prose && (r.talk > 0 || lookOf(s.at(v.span)) == talk) {
		return span{}
	}
	return words
}
