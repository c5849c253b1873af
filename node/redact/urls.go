package redact

import "strings"

// url masks the password of the URL whose "://" stands at at, or the key that it has for a user.
// People do not escape passwords, so the password ends at the last @ that is not part of a path or a query.
func (s *scan) url(at int) int {
	from := at + len("://")
	rest := s.text[from:near(s.text, from, isInk)]
	if len(rest) == reach && !strings.Contains(rest, "@") { // a token may be far longer than a password
		token := skip(s.text, from+strings.IndexByte(rest, ':')+1, func(c byte) bool { return isDotted(c) || isBase64(c) || c == '%' })
		rest = s.text[from:max(from+reach, min(len(s.text), token+2))]
	}
	if !strings.Contains(rest, "@") {
		return at
	}
	colon := skip(rest, 0, func(c byte) bool { return strings.IndexByte(":/?#\"'[,", c) < 0 })
	if key, _, _ := strings.Cut(rest[:colon], "@"); len(key) >= 20 && len(key) < len(rest) && only(key, isWord) && lookOf(key) == random && strings.HasPrefix(rest[len(key):], "@") {
		return s.mask(span{from, from + len(key)})
	}
	if byteAt(rest, colon) != ':' {
		return at
	}
	user, password := rest[:colon], rest[colon+1:]
	if port := skip(password, 0, isDigit); port >= 2 && port <= 5 && strings.IndexByte("/?#,;\"'`)]>\\", byteAt(password, port)) >= 0 &&
		(strings.HasPrefix(password[port:], "/") || wordy(password[port:]) || !strings.ContainsAny(password, "!$^*{}|~<")) {
		return at
	}
	end := hostAfter(password)
	if end < 0 {
		return at
	}
	password = password[:end]
	if _, path, ok := strings.Cut(password, "/"); ok && wordy(password) && (strings.Contains(user, "@") || strings.ContainsAny(path, "?/") || strings.HasSuffix(password, "/")) {
		return at // host:port/path, git@host:owner/repo@v1
	}
	if placeholder(password, password) {
		if len(user) >= 20 && lookOf(user) == random {
			s.mask(span{from, from + colon})
		}
		return at
	}
	if (password == "x-oauth-basic" || password == "X") && len(user) >= 20 {
		return s.mask(span{from, from + colon})
	}
	return s.mask(span{from + colon + 1, from + colon + 1 + end})
}

// hostAfter returns the @ at which the password that text starts with ends, or -1.
func hostAfter(text string) int {
	found := -1
	for i := range len(text) {
		if text[i] != '@' || !isAlnum(byteAt(text, i+1)) && strings.IndexByte("[${</%", byteAt(text, i+1)) < 0 {
			continue
		}
		// What lies between the two is a host and more, rather than the rest of a password.
		if found >= 0 && strings.ContainsAny(text[found:i], `/?,;"`) && isHost(text[found+1:i]) {
			break
		}
		found = i
	}
	return found
}

// isHost reports whether text starts with a host, and goes on as a URL does.
func isHost(text string) bool {
	end := skip(text, 0, func(c byte) bool { return isLower(c) || isDigit(c) || c == '.' || c == '-' || c == '_' })
	return end >= 2 && strings.IndexByte(`:/?,;"'`, byteAt(text, end)) >= 0 && (wordy(text) && len(text) >= 6 || strings.Contains(text[:end], ".") && end >= 7)
}

// login masks the password of user:password@host where no scheme stands before it. The @ is at at.
func (s *scan) login(at int) {
	host := s.text[at+1 : near(s.text, at+1, isDotted)]
	after := byteAt(s.text, at+1+len(host))
	driver := (host == "tcp" || host == "unix") && after == '(' // Go's MySQL driver
	port := after == ':' && isDigit(byteAt(s.text, at+2+len(host))) && !strings.HasPrefix(host, "sha")
	domain := strings.Contains(host, ".") && wordy(host)
	if !driver && !port && !domain {
		return
	}
	start := back(s.text, at, isInk)
	word := s.text[start:at]
	colon := strings.IndexByte(word, ':')
	for colon > 0 && (!isWord(word[colon-1]) || colon+1 < len(word) && isQuote(word[colon+1]) && only(word[:colon], isWord) && !driver) {
		start, word = start+colon+1, word[colon+1:] // that colon was a key's
		colon = strings.IndexByte(word, ':')
	}
	if colon <= 0 || len(word) > reach/2 || strings.Contains(word, "://") {
		return
	}
	user, v := word[back(word, colon, isDotted):colon], value{span: span{start + colon + 1, at}, quoted: true}
	if driver && s.look(v) > none || len(s.at(v.span)) >= 8 && s.look(v) == random && !listed(" mailto sip xmpp email to from cc npm ", lowerASCII(user)) &&
		!isDigit(user[0]) && !strings.Contains(user, ".") && !only(s.text[v.from:v.from+2], isDigit) && (has(s.at(v.span), isUpper) || after == ':') {
		s.mask(v.span)
	}
}
