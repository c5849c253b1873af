package redact

import (
	"path"
	"strings"
)

// A password may start with any character, so each rule here asks for the whole of a form.

// placeholder reports a value that only stands for a secret: a variable, a template, a row of
// stars, or our own mask. line is the text from the value's start on, since a template may hold blanks.
func placeholder(v, line string) bool {
	lower := lowerASCII(v)
	switch {
	case strings.Trim(v, "*xX.…•_-#") == "", prefixOf(line, Mask, "****") > 0, len(v) < 6 && !has(v, isAlnum),
		len(v) <= 11 && prefixOf(v, "0x", "-0x") > 0 && only(lower, oneOf("-x0123456789abcdef")), // a constant
		listed(" password passwort passwd passphrase pass pwd secret token key contraseña senha redacted masked true false null nil none undefined yes no on off "+
			"string str required optional todo tbd n/a %s %v %q ", lower),
		(strings.HasPrefix(lower, "your") && !has(v, isDigit) || endsIn(lower, "_here", "-here", "xxxx", "****", "...", "…")) && wordy(strings.TrimRight(v, "xX")):
		return true
	}
	if name := strings.TrimPrefix(v, "$"); name != v && only(name, func(c byte) bool { return isDotted(c) || c == ':' || c == '>' }) {
		return isVariable(name) && (len(name) < 8 || strings.Contains(name, "_") || !has(name, isDigit) || wordy(name)) || len(name) <= 3 || wordy(name) && !has(name, isDigit)
	}
	for _, marks := range [][2]string{{"${", "}"}, {"$(", ")"}, {"{{", "}}"}, {"{%", "%}"}, {"#{", "}"}, {"%{", "}"}, {"%(", ")s"}, {"<%", "%>"}, {"((", "))"},
		{"<", ">"}, {"{", "}"}, {"[", "]"}, {"(", ")"}, {"%", "%"}, {"@", "@"}, {"__", "__"}} {
		rest, opened := strings.CutPrefix(line, marks[0])
		if !opened {
			continue
		}
		switch inside, after, closed := strings.Cut(rest, marks[1]); {
		case !closed:
		case marks[0] == "${" && (len(inside) < 4 || isVariable(strings.Split(inside, ":-")[0])), marks[0] == "$(" && strings.Contains(inside, " ") && only(inside[:strings.IndexByte(inside, ' ')], isLower):
			return true
		case len(marks[0]) > 1:
			return wordy(inside) || isVariable(inside)
		case len(line)-len(after) >= len(v) || wordy(v):
			return isVariable(inside) || len(inside) < 4 || strings.Trim(inside, "*#.") == "" || wordy(inside) && (marks[0] == "<" || lookOf(inside) < phrase || strings.ContainsAny(inside, "[("))
		}
	}
	return false
}

// isVersion reports a release or a range of them, which is what follows a package's name: "js-tokens": "^3.0.0 || ^4.0.0".
func isVersion(v string) bool {
	parts := strings.SplitN(strings.TrimLeft(v, "^~<>=v "), ".", 3)
	number := func(s string) bool { return s != "" && len(s) <= 3 && only(s, isDigit) }
	return len(parts) == 3 && number(parts[0]) && number(parts[1]) && isDigit(byteAt(parts[2], 0)) &&
		(wordy(parts[2]) || only(parts[2], oneOf("0123456789.^~<>=|-xrc ")))
}

// isVariable reports a word that is spelled like an environment variable.
func isVariable(word string) bool {
	return has(word, isUpper) && only(word, func(c byte) bool { return isUpper(c) || isDigit(c) || c == '_' })
}

// locator reports a value that says where the secret is kept, or whose it is.
func locator(v string) bool {
	if scheme := skip(v, 0, isLower); scheme > 1 && strings.HasPrefix(v[scheme:], "://") || prefixOf(v, "arn:aws", "ENC[", "ENC(") > 0 {
		return true
	}
	if setting, rest, ok := strings.Cut(v, "="); ok && listed(" id type src source ", setting) && (wordy(rest) || strings.Contains(rest, ",src=")) { // as in --secret id=npmrc,src=.npmrc
		return true
	}
	if user, host, ok := strings.Cut(v, "@"); ok && only(user+host, isDotted) && endsIn(host, ".com", ".org", ".net", ".io") {
		return true
	}
	if !only(v, func(c byte) bool { return isDotted(c) || strings.IndexByte(`/\~:`, c) >= 0 }) {
		return false
	}
	return listed(" .pem .key .p12 .pfx .jks .json .txt .env .yml .yaml .gpg .age ", path.Ext(v)) ||
		(prefixOf(v, "/", "./", "../", "~/", "--") > 0 || prefixOf(v[min(1, len(v)):], `:\`) > 0) && (wordy(v) || !has(v, isUpper) && strings.Count(v, "/") > 1) ||
		strings.Count(v, "/") > 1 && wordy(v) && read(v).talk > 0 ||
		strings.Contains(v, "_") && isVariable(v) && wordy(v) && (read(v).talk > 0 || !has(v, isDigit))
}

// expression reports an unquoted value that is code: a field, a call, an index or a type.
func expression(v, line string) bool {
	start := skip(v, prefixOf(v, "<-"), oneOf("&*!@:$[]("))
	end := skip(v, start, func(c byte) bool { return isAlnum(c) || strings.IndexByte("_.:?!", c) >= 0 })
	for strings.HasPrefix(v[end:], "->") {
		end = skip(v, end+2, isDotted)
	}
	head := v[start:end]
	if head == "" || isDigit(head[0]) {
		return false
	}
	if end == len(v) {
		r := read(head)
		field := head[strings.LastIndexByte(head, '.')+1:]
		return len(field) < len(head) && len(field) > 7 && r.signs == 0 && lookOf(field) == talk && has(field, isUpper) ||
			wordy(head) && (start > 0 && r.digits == 0 && r.talk > 0 || strings.ContainsAny(head, ".>") && (r.talk > 0 && r.talk*4 > r.words || r.words+r.digits < 3))
	}
	kind := strings.IndexByte("([<{", v[end])
	if kind < 0 {
		return false
	}
	closer := strings.LastIndexByte(line, ")]>}"[kind])
	if closer >= len(v) && !wordy(line[:closer]) && read(head).sense < 3 {
		return false
	}
	if wordy(v) || wordy(head) && prefixOf(v[end:], "()", "{0x") > 0 {
		return closer > end || wordy(head) && (endsIn(line, "(", "[", "{", ",") || len(line) > len(v))
	}
	// With short names or odd arguments, only its syntax speaks for it.
	return closer >= len(v)-1 && kind < 2 && (wordy(head) || isTerm(head) && len(head) > 3 || !strings.ContainsAny(v, "#@^~$%&!`\\{}<>|;?=") && (len(head) < 4 || !has(head, isUpper) || read(head).sense*2 > len(head)))
}
