package redact

import "strings"

var headerCues = []cue{{"authorization", (*scan).authorization}, {"bearer ", (*scan).bearer}, {"cookie", (*scan).cookieHeader}}

// headerValue returns where the value starts if a header's name ends at i, and otherwise -1.
func (s *scan) headerValue(i int) int {
	start := near(s.text, i, oneOf("\\\"'`]:=,> \t"))
	if !strings.ContainsAny(s.text[i:start], ":=,\"") {
		return -1
	}
	return start
}

func (s *scan) authorization(at int) int {
	i := s.headerValue(at + len("authorization"))
	if i < 0 {
		return at
	}
	least, shortest := random, 16
	if scheme := near(s.text, i, isWord); byteAt(s.text, scheme) == ' ' {
		if i = s.pastGap(scheme); listed(" bearer basic token bot apikey api-key key ssws oauth negotiate ntlm splunk ", s.lower[back(s.text, scheme, isWord):scheme]) {
			least, shortest = phrase, 6
		}
	}
	return s.maskIf(i, least, shortest)
}

func (s *scan) bearer(at int) int {
	if isAlnum(byteAt(s.text, at-1)) {
		return at
	}
	return s.maskIf(s.pastGap(at+len("bearer ")), random, 12)
}

// maskIf masks the value at i if it has at least this look and length. It returns the end of what it masked.
func (s *scan) maskIf(i int, least look, shortest int) int {
	v := s.valueAt(i, 0)
	if v.to-v.from < shortest || s.look(v) < least {
		return 0
	}
	return s.maskValue(i, 0, v)
}

func (s *scan) cookieHeader(at int) int {
	if i := s.headerValue(near(s.text, at, isLetter)); i >= 0 {
		return s.cookies(i)
	}
	return at
}

// cookies masks, in the list name=value; name=value at i, what may stand for a login. It returns the end of the list.
func (s *scan) cookies(i int) int {
	for {
		equals := near(s.text, i, isDotted)
		if equals == i || byteAt(s.text, equals) != '=' {
			return i
		}
		name, v := s.lower[i:equals], s.valueAt(equals+1, ';')
		login := false
		for _, part := range []string{"sess", "sid", "auth", "jwt", "token", "remember", "login"} {
			login = login || strings.Contains(name, part)
		}
		end := v.to
		if look, size := s.look(v), v.to-v.from; login && look >= phrase && size >= 8 || look == random && size >= 12 && prefixOf(name, "_g", "_fb", "expires") == 0 {
			end = s.maskValue(equals+1, ';', v)
		}
		if i = near(s.text, end, oneOf(`"; `)); !strings.Contains(s.text[end-1:i], ";") {
			return end
		}
	}
}
