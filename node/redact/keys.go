package redact

import (
	"bytes"
	"encoding/base64"
	"strings"
)

// keyCues find private keys: in PEM, whole or cut at either end, and as bare base64 of PEM, DER or OpenSSH's format.
var keyCues = []cue{
	{"private key", (*scan).pem}, {"private-lines:", (*scan).putty},
	{"ls0tls1crudjti", (*scan).encodedKey}, {"b3blbnnzac1rzxk", (*scan).encodedKey}, {"mii", (*scan).encodedKey}, {"mig", (*scan).encodedKey},
	{"mhccaqee", (*scan).encodedKey}, {"mc4caqaw", (*scan).encodedKey},
}

func (s *scan) pem(at int) int {
	start := back(s.text, at, func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' })
	label := near(s.text, at, func(c byte) bool { return isUpper(c) || c == ' ' })
	if byteAt(s.text, start-1) != '-' || byteAt(s.text, label) != '-' {
		return at
	}
	marker := span{back(s.text, start, oneOf("-")), near(s.text, label, oneOf("-"))}
	marker.from = max(marker.from, start-5)
	if strings.HasPrefix(strings.TrimSpace(s.text[start:at]), "END") {
		// Its start was cut off. The last line of the body may be short.
		from, line := marker.from, back(s.text, back(s.text, marker.from, inLine), isBreak)
		for first := true; line > 0; first = false {
			body := back(s.text, line, isBase64)
			if line-body >= 40 {
				from = body
			} else if !first {
				break
			}
			line = back(s.text, back(s.text, body, inLine), isBreak)
		}
		if from < marker.from {
			s.mask(span{from, marker.to})
		}
		return marker.to
	}
	// Between its lines may stand headers, quotes, and what a diff or grep puts before a line.
	end := marker.to
	for i := end; i < min(len(s.text), end+reach); {
		if strings.HasPrefix(s.text[i:], "-----END") && end > marker.to {
			end = near(s.text, near(s.text, i+5, func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' }), oneOf("-"))
			break
		} else if strings.HasPrefix(s.text[i:], "-----") {
			break
		}
		run := skip(s.text, i, isBase64)
		if body := s.text[i:run]; len(body) >= 16 && has(body, isUpper) && !wordy(body[:min(len(body), reach)]) || len(body) >= 60 {
			end = run
		}
		i = max(run, i+1)
	}
	if end == marker.to {
		return at
	}
	return s.mask(span{marker.from, end})
}

func (s *scan) putty(at int) int {
	from := near(s.text, near(s.text, at, inLine), isSpace)
	first := span{from, near(s.text, from, isBase64)}
	if first.to-first.from < 40 {
		return at
	}
	return s.mask(span{from, s.wrapped(first)})
}

func (s *scan) encodedKey(at int) int {
	if isAlnum(byteAt(s.text, at-1)) || near(s.text, at, isBase64) < at+60 {
		return at
	}
	head, _ := base64.StdEncoding.DecodeString(s.text[at : at+60]) // what could be decoded is enough
	// In DER a private key is a sequence that starts with its version, unlike a certificate or a public key.
	version := func(i int) bool {
		return len(head) > i+2 && head[0] == 0x30 && head[i] == 2 && head[i+1] == 1 && head[i+2] <= 1
	}
	if !bytes.Contains(head, []byte("PRIVATE KEY")) && !bytes.HasPrefix(head, []byte("openssh-key")) && !version(2) && !version(3) && !version(4) {
		return at
	}
	return s.mask(span{at, s.wrapped(span{at, skip(s.text, at, isBase64)})})
}
