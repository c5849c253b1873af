package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A password may hold any punctuation. So a value goes on to the next blank, unless
// from some point on the text reads as what surrounds values: see [resumes].

// A value is the stretch of text that may be a secret.
type value struct {
	span
	quoted bool
	loose  int // how many of its last bytes may also be the punctuation of a sentence or of code
}

// longest bounds the search for a value's closing quote.
const longest = 16 << 10

// valueAt returns the value that starts at i, as far as it lies within reach.
// list is the separator of the list of settings that it is in, a blank in a sentence, or 0.
func (s *scan) valueAt(i int, list byte) value {
	return valueIn(s.text[:min(len(s.text), i+reach)], i, list)
}

// maskValue masks the whole of what valueAt(i, list) gave the start of, and returns its end.
func (s *scan) maskValue(i int, list byte, v value) int {
	if v.to >= i+reach-3 || !v.quoted && isQuote(s.text[v.from]) {
		if v = valueIn(s.text[:min(len(s.text), i+longest)], i, list); v.to >= i+longest-3 {
			v.to = skip(s.text, v.to, isInk)
		}
	}
	if v.to-v.from >= 60 && only(s.at(v.span), isBase64) {
		v.to = s.wrapped(v.span)
	}
	// Among other symbols, one more is more likely the secret's than the sentence's.
	if last := s.text[v.to-1]; v.loose > 0 && last != '?' &&
		(last == list || list == ' ' || read(s.text[v.from:v.to-v.loose]).signs == 0 && !isBreak(byteAt(s.text, v.to))) {
		v.to--
	}
	return s.mask(v.span)
}

// look judges v, which may be code unless it is quoted.
func (s *scan) look(v value) look {
	text, line := s.text[v.from:v.to-v.loose], s.text[v.from:max(v.to, near(s.text, v.from, inLine))]
	if len(text) < 3 || placeholder(text, line) || locator(text) || isVersion(text) || !v.quoted && expression(text, line) {
		return none
	}
	return lookOf(text)
}

func valueIn(text string, i int, list byte) value {
	if n := near(text, i, oneOf("[{")); n > i && startsMember(text, n) { // an object, whose members speak for themselves
		return value{span: span{i, i}}
	} else if n == i+1 && text[i] == '[' && isQuote(byteAt(text, n)) && closingQuote(text, n+1, text[n:n+1]) > 0 {
		i = n
	}
	around := openQuote(text, i)
	open := i
	if n := prefixOf(text[i:], `b"`, `b'`, `r"`, `r'`, `f"`, `f'`, `u'`, `N'`, `@"`, `$'`); n > 0 && around != text[i+1:i+2] {
		open++
	}
	for _, marks := range [][2]string{{`"""`, `"""`}, {"'''", "'''"}, {"“", "”"}, {"‘", "’"}, {"「", "」"}, {"«", "»"}, {"&quot;", "&quot;"}} {
		if rest, ok := strings.CutPrefix(text[open:], marks[0]); ok && strings.Contains(rest, marks[1]) {
			from := open + len(marks[0])
			to := from + strings.Index(rest, marks[1])
			return value{span: span{skip(text[:to], from, isSpace), max(skip(text[:to], from, isSpace), back(text, to, isSpace))}, quoted: true}
		}
	}
	if q := skip(text, open, oneOf(`\`)); isQuote(byteAt(text, q)) {
		quote := text[open : q+1]
		if quote == around && open == i && (closes(text, i, quote) || text[q+1] == '+') { // as in print("password: ", x)
			return value{span: span{i, i}}
		}
		if end := closingQuote(text, q+1, quote); end >= 0 && (quote != around || quote != "`") {
			return value{span: span{q + 1, end}, quoted: true}
		}
	}
	return bareValue(text, i, list, around)
}

// quoteAt reports whether text has at i this quote, escaped just as often. More backslashes make it a quote within that one.
func quoteAt(text string, i int, quote string) bool {
	return strings.HasPrefix(text[i:], quote) && (i-back(text, i, oneOf(`\`)))%(2*len(quote)) == 0
}

// closingQuote returns where the string that goes on from i ends, or -1. A quote in the midst of
// a word ends nothing: shells and SQL join strings so, and people paste without escaping.
func closingQuote(text string, i int, quote string) int {
	for tries := 16; tries > 0 && i < len(text) && (text[i] != '\n' || text[i-1] == soft || text[i-1] == '\\'); i++ {
		if text[i] != quote[0] {
			continue
		}
		own := quoteAt(text, i, quote)
		if own {
			tries--
		}
		if own && closes(text, i, quote) || quote == "'" && text[i] == '\'' && isBreak(byteAt(text, i+1)) {
			return i
		}
	}
	return -1
}

// closes reports whether what follows the quote at i is what follows a string.
func closes(text string, i int, quote string) bool {
	i += len(quote)
	end := near(text, i, oneOf("\"'`\\)]}>,;.:/*?!"))
	marks, rest := text[i:end], text[end:near(text, end, isInk)]
	switch {
	case rest == "" || rest[0] >= utf8.RuneSelf:
		again := strings.LastIndex(marks, quote)
		return again < 0 || !quoteAt(text, i+again, quote) || strings.Contains(marks, ","+quote+quote)
	case endsIn(marks, `,"`, `,\"`, ",'") && strings.Trim(marks, `)]},\"'`) == "", strings.HasSuffix(marks, ",") && prefixOf(rest, `{"`, `["`, `{\"`) > 0:
		return true
	case prefixOf(rest, "</", "&&", "||") > 0, endsIn(marks, ">", ".", ",", ";", `\`) || marks == "" && !isAlnum(rest[0]):
		return wordy(rest) && read(rest).sense >= 4
	}
	return false
}

// openQuote returns the quote, with its backslashes, within which i seems to stand. Counting
// quotes would need the start of the line, and would be thrown by one apostrophe.
func openQuote(text string, i int) string {
	closed := ""
	for q := i - 1; q >= max(0, i-reach) && (text[q] != '\n' || byteAt(text, q-1) == soft); q-- {
		if !isQuote(text[q]) {
			continue
		}
		start := back(text, q, oneOf(`\`))
		quote, before := text[start:q+1], byteAt(text, start-1)
		opens := isSpace(before) || strings.IndexByte("([{,:=>*\"'", before) >= 0 || isLetter(before) && strings.IndexByte(" -(=", byteAt(text, start-2)) >= 0
		switch {
		case strings.Contains(closed, " "+quote):
		case opens && strings.IndexByte(",)]};:", byteAt(text, q+1)) < 0:
			return quote
		case !isLetter(byteAt(text, q+1)):
			closed += " " + quote
		}
	}
	return ""
}

func bareValue(text string, i int, list byte, around string) value {
	end := i
	for end < len(text) && isInk(text[end]) && !resumes(text, end, list, around) {
		end++
	}
	line := text[back(text, i, inLine):i]
	v := value{span: span{i, end}}
	for ; end > i; end-- {
		c := text[end-1]
		if kind := strings.IndexByte(")]}>*", c); kind >= 0 {
			// It closes what was opened before the value.
			opener := "([{<*"[kind : kind+1]
			if c == '*' && strings.Count(line, "*")%4 == 0 || c != '*' && (strings.Count(line, opener) <= strings.Count(line, string(c)) || strings.Count(text[i:end], opener) >= strings.Count(text[i:end], string(c))) {
				break
			}
			v.to = end - 1
		} else if strings.IndexByte(".,;:?", c) < 0 {
			break
		}
	}
	v.loose = v.to - end
	return v
}

// resumes reports whether an unquoted value ends before i.
func resumes(text string, i int, list byte, around string) bool {
	switch c := text[i]; {
	case isAlnum(c):
	case c >= utf8.RuneSelf: // scripts that put no blank after a word, and typographic marks
		r, _ := utf8.DecodeRuneInString(text[i:])
		return r >= 0x2000 && r != utf8.RuneError && r != '€' && r != '•' && !unicode.Is(unicode.Cf, r) || r == 0xa0
	case around != "" && c == around[0] && quoteAt(text, i, around):
		return closes(text, i, around)
	case c == '"':
		return strings.HasPrefix(text[i:], `","`) && closes(text, i, `"`)
	case c == '<':
		return byteAt(text, i+1) == '/' && startsSetting(text, i+2, '>', false)
	case c == '\\':
		n := near(text, i, oneOf(`\`))
		return byteAt(text, n) == 'n' && startsSetting(text, n+1, '=', false)
	case c == ',' && startsMember(text, i+1):
		return true
	case c == ';' || list != ';' && (c == '&' || c == ','):
		return startsSetting(text, i+1, '=', c == list) || strings.HasPrefix(text[i:], "&amp;") && list == '&'
	}
	return false
}

// startsMember reports whether a quoted key and its colon stand at i, as in JSON.
func startsMember(text string, i int) bool {
	from := near(text, i, oneOf(`\"`))
	to := near(text, from, isDotted)
	colon := near(text, to, oneOf(`\"`))
	return from > i && to > from && text[i:from] == text[to:colon] && byteAt(text, colon) == ':'
}

// startsSetting reports whether a name and then mark stand at i. In a list of settings the name may be short.
func startsSetting(text string, i int, mark byte, inList bool) bool {
	end := near(text, i, isDotted)
	if byteAt(text, end) == ' ' && isUpper(byteAt(text, i)) && isUpper(byteAt(text, end+1)) { // User Id=
		end = near(text, end+1, func(c byte) bool { return isLetter(c) || c == ' ' })
	}
	if byteAt(text, end) != mark || !isLetter(byteAt(text, i)) {
		return false
	}
	name, rest := text[i:end], text[end:near(text, end, isInk)]
	tidy := !strings.ContainsAny(rest, "!#$^*@~|(")
	return wordy(name) && (len(name) > 5 || tidy && len(name) > 2) || inList && tidy && (only(name, isLower) || only(name, isUpper))
}

// endsLine reports whether nothing but a comment, or the end of a quoted line, follows v.
func (s *scan) endsLine(v value) bool {
	if v.loose > 0 {
		return false
	}
	i := near(s.text, near(s.text, v.to, isQuote), isBlank)
	return isBreak(byteAt(s.text, i)) || i > v.to && prefixOf(s.text[i:], "# ", "; ") > 0
}
