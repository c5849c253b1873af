package redact

import (
	"encoding/json"
	"strings"
)

// A link is what joins a name to its value, from the surest to the loosest.
type link int

const (
	unlinked link = iota
	tight         // NAME=value, as shells, URLs and .env files set things, and seldom prose or code
	element       // <name>value</name>
	spaced        // name: value, name = value, --name value
	prose         // the name is value
	nearby        // nothing but blanks, a table's bar or a few words
)

// linkAfter returns how n is joined to what follows, and where that begins.
func (s *scan) linkAfter(n name) (link, int) {
	closed := near(s.text, n.to, oneOf("\\\"'`]*"))
	i := near(s.text, closed, isBlank)
	if strings.HasPrefix(s.text[n.to:], "'s ") {
		return nearby, n.to + len("'s ")
	}
	if i == n.to+1 && isDigit(byteAt(s.text, i)) && strings.HasPrefix(s.text[i+1:], ": ") { // Key 1: value
		i++
	}
	rest := s.lower[i:min(len(s.text), i+reach)]
	starts := func(prefixes ...string) bool {
		n := prefixOf(rest, prefixes...)
		i += n
		return n > 0
	}
	quoted, before := has(s.text[n.to:closed], isQuote), s.lower[max(0, n.from-48):n.from]
	if value := s.pairedValue(n, closed); value > 0 {
		if s.text[value-1] == '>' {
			return element, value
		}
		return spaced, s.pastGap(value)
	}
	switch {
	case i == n.to && strings.HasSuffix(before, "${") && starts(":-", ":="):
		return tight, i
	case strings.HasSuffix(before, "${"), prefixOf(rest, "== ", "=== ", "::") > 0 && (i > n.to || wordy(rest[:near(rest, 0, isInk)])):
	case i == n.to && strings.HasPrefix(rest, "=") && isInk(byteAt(rest, 1)) && prefixOf(rest, "=> ", "=\\\n", "=\\\r", `=>"`, "=>'") == 0:
		return tight, i + 1
	case i == n.to && strings.HasPrefix(rest, "= ") && isVariable(n.word) && !s.leads(n): // NAME= command
	case quoted && strings.HasPrefix(rest, ">"):
		return element, i + 1
	case byteAt(s.text, back(s.text, n.from, func(c byte) bool { return isDotted(c) || c == ':' })-1) == '<' && strings.Contains(rest, ">") && (rest[0] == '>' || i > n.to):
		return element, i + strings.IndexByte(rest, '>') + 1
	case starts(":= ", `:="`, "=>", "?= ", "is:", "：", "--body ", "-b ", "= ", "="):
		return spaced, s.pastGap(i)
	case typed(rest) > 0:
		return spaced, i + typed(rest)
	case starts(":"):
		if byteAt(s.text, i-2) != '*' && strings.HasPrefix(s.text[i:], "** ") { // **Password:** value
			i += 2
		}
		if closed == n.to && isInk(byteAt(s.text, i)) && !isQuote(s.text[i]) && (!n.password || strings.HasSuffix(before, "/")) { // secret:db1, /etc/passwd:root
			return nearby, i
		}
		return spaced, s.pastLabel(s.pastGap(i))
	case i == n.to && starts("%3d"):
		return tight, i
	case starts("is now ", "is still ", "is set to ", "is ", "are ", ", it's ", ", it is ", ", which is ", "was ", "will be ", "should be ", "ist ", "est ", "es ", "は", "是"), prefixOf(rest, "is\n", "is\r") > 0 && starts("is"):
		return prose, s.pastGap(i)
	case starts("to "):
		if changes(before) {
			return prose, s.pastGap(i)
		}
	case quoted && isVariable(n.word) && starts(") or ", ") || ", ") ?? ", "or "), isVariable(n.word) && starts("|| ", "?? "):
		return spaced, i
	case quoted && prefixOf(rest, `, "`, ", '", `,"`, ",'") > 0 && (isVariable(n.word) && !endsIn(before, `["`, `['`) || strings.HasPrefix(n.word, "--") || endsIn(before, `("`, "('")),
		closed == n.to && prefixOf(rest, `("`, "('") > 0 && prefixOf(n.word, "set", "Set", "with", "With") > 0:
		if !n.password && !isVariable(n.word) {
			return nearby, s.pastGap(i + 1)
		}
		return spaced, s.pastGap(i + 1)
	case i == n.to || i == closed && !strings.HasPrefix(rest, "|"):
	case strings.HasPrefix(n.word, "--") && prefixOf(n.word, "--no-", "--ask-", "--with-") == 0, isVariable(n.word) && endsIn(before, "env ", "setx ", "-x ", "-gx ", "#define "),
		endsIn(s.lower[:back(s.text, n.from, isInk)], "config set ", "configure set ", "secrets set "),
		listed(" requirepass masterauth rootpw bindpw auth_pass ", n.word) && s.leads(n):
		return spaced, s.pastGap(i)
	case n.vague:
	case prefixOf(rest, "for ", "of ", "on ", "(") > 0:
		line, _, _ := strings.Cut(rest[:near(rest[:min(len(rest), 80)], 0, inLine)], ". ")
		for _, verb := range []string{" is ", ": ", " to "} {
			if at := strings.Index(line, verb); at >= 0 && (verb != " to " || changes(before)) {
				return nearby, s.pastGap(i + at + len(verb))
			}
		}
		if rest[0] == '(' {
			return nearby, i
		}
	default:
		starts("| ", "|", "- ", "— ", "– ", "-> ", "→ ")
		return nearby, s.pastGap(i)
	}
	return unlinked, 0
}

// changes reports whether the words before "password to" give it a new value, rather than move it.
func changes(before string) bool {
	for word := range strings.FieldsSeq(before) {
		if prefixOf(word, "set", "reset", "chang", "updat", "rotat", "default") > 0 {
			return true
		}
	}
	return false
}

// typed returns where the literal starts if rest declares a type before one, as in `: &str = "`. Otherwise it returns 0.
func typed(rest string) int {
	declared, value, ok := strings.Cut(rest[:min(len(rest), 40)], " = ")
	kind := strings.TrimPrefix(declared, ": ")
	if !ok || value == "" || !isQuote(value[0]) || !only(kind, func(c byte) bool { return isLower(c) || strings.IndexByte("&[]?", c) >= 0 }) {
		return 0
	}
	return len(declared + " = ")
}

// pairedValue returns where the value starts if n is itself the value of a name or a key,
// as in Kubernetes, Terraform, XML settings and property lists. Otherwise it returns 0.
func (s *scan) pairedValue(n name, closed int) int {
	rest := s.lower[closed:min(len(s.text), closed+reach)]
	if len(rest) < 8 || strings.IndexByte(" \r\n\v,<", rest[0]) < 0 {
		return 0
	}
	if closed > n.to && strings.HasSuffix(s.lower[:n.from], `variable "`) {
		block, _, _ := strings.Cut(rest, "\n}")
		if at := strings.Index(block, " default "); at >= 0 {
			return closed + at + strings.IndexByte(block[at:], '=') + 1
		}
	}
	between := func(c byte) bool { return isSpace(c) || isDigit(c) || strings.IndexByte(`,"\+-:`, c) >= 0 }
	for i := prefixOf(rest, "</name>", "</key>"); ; {
		i = skip(rest, i, between)
		flag := strings.HasSuffix(rest[:i], " --")
		if !flag && closed == n.to && rest[0] == ' ' && !isVariable(n.word) {
			return 0
		}
		if size := prefixOf(rest[i:], "<value>", "<string>"); size > 0 {
			return closed + i + size
		}
		end := skip(rest, i, isLetter)
		if !listed(" value parametervalue type description ", rest[i:end]) {
			if i = pastMember(rest, i); i == 0 {
				return 0
			}
			continue
		}
		start := skip(rest, end, oneOf(`\" `))
		if size := prefixOf(rest[start:], ":", "="); size > 0 {
			start += size
		} else if start = end; !flag {
			return 0
		}
		if strings.HasSuffix(rest[i:end], "value") {
			return closed + start
		}
		// What else is said of the setting may come first.
		i = valueIn(rest, skip(rest, start, isBlank), 0).to
	}
}

// pastMember returns the end of the JSON member whose key starts at i, if another follows it. Otherwise it returns 0.
func pastMember(text string, i int) int {
	key := skip(text, i, isWord)
	if byteAt(text, i-1) != '"' || !strings.HasPrefix(text[key:], `":`) || listed(" name key ", text[i:key]) {
		return 0
	}
	value := json.NewDecoder(strings.NewReader(text[key+2:]))
	err := value.Decode(new(json.RawMessage))
	end := key + 2 + int(value.InputOffset())
	if err != nil || byteAt(text, end) != ',' {
		return 0
	}
	return end
}

// pastGap skips blanks and a shell's line continuation.
func (s *scan) pastGap(i int) int {
	i = near(s.text, i, isBlank)
	if end := near(s.text, i, oneOf(`\`)); end > i && isBreak(byteAt(s.text, end)) {
		return near(s.text, end, isSpace)
	}
	return i
}

// pastLabel skips the tag or the anchor that YAML may put before a value.
func (s *scan) pastLabel(i int) int {
	if end := near(s.text, i+1, isWord); byteAt(s.text, i) == '&' && byteAt(s.text, end) == ' ' && (end <= i+4 || wordy(s.text[i+1:end])) {
		if v := s.valueAt(end+1, 0); v.quoted || s.look(v) == random { // otherwise a reference, as in &mut Token
			return end + 1
		}
	}
	return i + prefixOf(s.text[i:], "!!str ", "!!binary ")
}

// leads reports whether n is the first word of its line.
func (s *scan) leads(n name) bool {
	return !has(s.text[back(s.text, n.from, inLine):n.from], isLetter)
}

// listAround returns the separator of the query or connection string that n is in, or 0.
func (s *scan) listAround(n name) byte {
	switch start := back(s.text, n.from, isDotted); {
	case endsIn(s.text[:start], "?", "&", "&amp;"):
		return '&'
	case endsIn(s.text[:start], ";", "; "):
		return ';'
	}
	return 0
}

// elementText masks the text of an XML element, which starts at i.
func (s *scan) elementText(n name, i int) int {
	i = near(s.text, i, isSpace)
	rest, closer := s.text[i:min(len(s.text), i+16*reach)], "</"
	if byteAt(rest, 0) == '<' && startsSetting(rest, 1, '>', false) { // it holds other elements
		return n.from
	}
	if size := prefixOf(rest, "<![CDATA["); size > 0 {
		i, rest, closer = i+size, rest[size:], "]]>"
	}
	end := strings.Index(rest, closer)
	if own := strings.Index(rest[:min(len(rest), reach)], closer+n.word+">"); own >= 0 {
		end = own
	}
	if end < 0 {
		return n.from
	}
	v := value{span: span{i, max(i, back(s.text, i+end, isSpace))}, quoted: true}
	if text := s.at(v.span); has(text, isBreak) && strings.Contains(text, "<") || !s.passes(n, element, v) {
		return n.from
	}
	return s.mask(v.span)
}
