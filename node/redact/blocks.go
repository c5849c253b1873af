package redact

import "strings"

// nextLine returns where the line after the one at i starts.
func (s *scan) nextLine(i int) int {
	i = skip(s.text, i, func(c byte) bool { return c != '\n' })
	return min(i+1, len(s.text))
}

// margin returns what stands in its line before the key that goes on at i.
func (s *scan) margin(i int) string {
	return s.text[back(s.text, i, inLine):back(s.text, i, func(c byte) bool { return isDotted(c) || isQuote(c) })]
}

// indented returns where the text of the line at i starts, if that is further in than margin, and otherwise -1.
// The margin may hold what a diff, grep or a listing puts before each line.
func (s *scan) indented(i int, margin string) int {
	filler := oneOf(" \t+-:")
	for j := range len(margin) {
		if isDigit(margin[j]) {
			continue
		}
		if i = near(s.text, i, isDigit); j == 0 && margin[0] == ' ' && has(margin, isDigit) { // numbers that are aligned to the right
			return s.indented(near(s.text, near(s.text, i, isBlank), isDigit), margin[strings.IndexAny(margin, "0123456789"):])
		}
		if c := byteAt(s.text, i); c != margin[j] && (!filler(c) || !filler(margin[j])) {
			return -1
		}
		i++
	}
	if !isBlank(byteAt(s.text, i)) {
		return -1
	}
	return near(s.text, i, isBlank)
}

// block returns the lines after the one at i that are further in than the key that starts at key.
func (s *scan) block(key, i int) span {
	margin := s.margin(key)
	var b span
	for line := s.nextLine(i); line < len(s.text); line = s.nextLine(line) {
		if isBreak(byteAt(s.text, near(s.text, line, isBlank))) {
			continue
		}
		from := s.indented(line, margin)
		if from < 0 {
			break
		}
		if b.to = skip(s.text, from, inLine); b.from == 0 {
			b.from = from
		}
	}
	return b
}

// below masks a value that starts on the line after its name. It reports false if the value starts at i.
func (s *scan) below(n name, how link, i int) (end int, ok bool) {
	header := near(s.text, i, oneOf("|>+-123456789"))
	scalar := strings.IndexByte("|>", byteAt(s.text, i)) >= 0 && header <= i+3 && s.endsLine(value{span: span{i, header}})
	if !scalar && !isBreak(byteAt(s.text, i)) {
		return 0, false
	}
	if scalar {
		start := s.indented(s.nextLine(header), s.margin(n.from))
		flush := start < 0 // as where a paste lost its indentation
		if flush {
			start = near(s.text, header, isSpace)
		}
		first := value{span: span{start, near(s.text, start, inLine)}, quoted: true}
		if text := s.at(first.span); strings.HasPrefix(text, "-----BEGIN") || flush && strings.Contains(text, ": ") || !s.passes(n, spaced, first) {
			return n.from, true
		}
		return s.mask(span{start, max(skip(s.text, start, inLine), s.block(n.from, header).to)}), true
	}
	least := random
	if n.password && !n.vague && s.indented(s.nextLine(i), s.margin(n.from)) >= 0 {
		least = phrase
	}
	i = near(s.text, i, isSpace)
	if strings.HasPrefix(s.text[i:], "```") {
		i = near(s.text, near(s.text, i, inLine), isSpace)
	}
	v := s.valueAt(i, 0)
	// The next line is as likely to be the next setting, or the next thing that a terminal showed.
	text := s.at(v.span)
	if setting := skip(text, 0, isDotted); len(text) < 8 || !n.password && len(text) < 16 || !v.quoted && !s.endsLine(value{span: v.span}) || s.look(v) < least ||
		setting < len(strings.TrimRight(text, "=")) && strings.IndexByte("=:", text[setting]) >= 0 && (wordy(text[:setting]) || isVariable(text[:setting])) ||
		v.quoted && byteAt(s.text, v.to+1) == ':' || !has(text, isAlnum) || n.vague && how != spaced {
		return n.from, true
	}
	return s.maskValue(i, 0, v), true
}

// column masks the cells below n, if n heads a column of a Markdown or CSV table. It returns the end of the table, or 0.
func (s *scan) column(n name) int {
	after := byteAt(s.text, near(s.text, n.to, oneOf(` "*`)))
	if after != '|' && after != ',' && after != '\t' && !isBreak(after) {
		return 0
	}
	start, end := back(s.text, n.from, inLine), near(s.text, n.to, inLine)
	header := s.text[start:end]
	at := strings.IndexAny(header, "|,\t")
	if at < 0 || !isBreak(byteAt(s.text, end)) || strings.Contains(header, ", ") || !only(header, func(c byte) bool { return isWord(c) || c == header[at] || strings.IndexByte(` "*`, c) >= 0 }) || header[0] == '\t' || endsIn(header, ",") {
		return 0
	}
	bar := header[at : at+1]
	before, behind := strings.Count(s.text[start:n.from], bar), strings.Count(s.text[n.to:end], bar)
	for line := s.nextLine(end); line < len(s.text); line = s.nextLine(line) {
		row := s.text[line:skip(s.text, line, inLine)]
		if strings.Count(row, bar) < before+behind || bar != "|" && strings.Contains(row, ", ") {
			break
		}
		from, to := 0, len(row)
		for range before {
			from += strings.Index(row[from:], bar) + 1
		}
		for range behind {
			to = strings.LastIndex(row[:to], bar)
		}
		end = line + len(row)
		around := oneOf(" `\"")
		cell := value{span: span{skip(s.text[:line+to], line+from, around), back(s.text, line+to, around)}, quoted: true}
		if cell.from < cell.to && !strings.Contains(s.at(cell.span), " ") && s.passes(n, nearby, cell) {
			s.mask(cell.span)
		}
	}
	return end
}

// wrapped returns the end of base64 that fills the line of first and goes on in further lines.
func (s *scan) wrapped(first span) int {
	end := first.to
	for width := first.to - first.from; width >= 60 && isBreak(byteAt(s.text, end)) && s.text[end-1] != '='; {
		next := s.nextLine(end)
		stop := skip(s.text, next, inLine)
		start := max(next, back(s.text, stop, isBase64))
		line := s.text[start:stop]
		if width = stop - start; width < 4 || has(s.text[next:start], isLetter) || strings.Contains(strings.TrimRight(line, "="), "=") || width < 60 && wordy(line) && !endsIn(line, "=") {
			break
		}
		end = stop
	}
	return end
}

// manifests masks the data of every Kubernetes Secret in the text, whatever its keys are called.
func (s *scan) manifests(at int) int {
	if prefixOf(s.text[at:], "kind: Secret", `kind": "Secret"`, `kind":"Secret"`, `kind: "Secret"`) == 0 {
		return at
	}
	from := 0
	for document := range strings.SplitAfterSeq(s.text, "\n---") {
		if strings.Contains(document, "kind: Secret\n") || strings.Contains(document, "kind: Secret\r") || strings.Contains(document, "kind: Secret\v") || strings.Contains(document, `"Secret"`) {
			s.secretData(from, from+len(document))
		}
		from += len(document)
	}
	return len(s.text)
}

func (s *scan) secretData(i, end int) {
	for i < end {
		n := strings.Index(s.lower[i:end], "data")
		if n < 0 {
			return
		}
		key := span{back(s.text, i+n, isWord), i + n + len("data")}
		i = near(s.text, key.to, oneOf(`": `))
		if !listed(" data stringData ", s.at(key)) || !strings.Contains(s.text[key.to:i], ":") {
			continue
		}
		var entries span
		if byteAt(s.text, i) == '{' {
			entries = span{i, skip(s.text, i, func(c byte) bool { return c != '}' })}
		} else if isBreak(byteAt(s.text, i)) {
			entries = s.block(key.from, i)
		}
		for i = max(i, entries.from); i < entries.to; i++ {
			if s.text[i] != ':' || !isBlank(byteAt(s.text, i+1)) && s.text[i-1] != '"' || isDigit(s.text[i-1]) && isBlank(byteAt(s.text, i+2)) {
				continue
			}
			start := near(s.text, i+1, isBlank)
			if v := s.valueAt(start, 0); v.to-v.from >= 6 && s.look(v) >= chosen && (s.at(key) == "data" || s.look(v) == random) && !strings.HasPrefix(s.at(v.span), "-----") {
				i = s.maskValue(start, 0, v)
			}
		}
	}
}
