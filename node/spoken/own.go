package spoken

import (
	"slices"
	"strings"
	"unicode"

	"engrim/node/redact"
	"engrim/store/wordlist"
)

// maxOwn is how much of a message is read. Nobody types more.
const maxOwn = 32 << 10

// Own returns a message with blanks in the place of what its speaker only passed on: tagged or quoted text,
// code, logs, lines of a pack, and what shows itself to be pasted. The rest keeps its offsets.
func Own(text string, user bool) string {
	text = strings.ToValidUTF8(text[:min(len(text), maxOwn)], " ")
	own := []byte(redact.BlankPrivate(text, text))
	blankElements(own)
	fence, at := "", 0
	for line := range strings.Lines(string(own)) {
		bare, end := strings.TrimSpace(line), at+len(line)
		switch mark := fenceOf(bare); {
		case fence != "" || mark != "":
			if blank(own[at:end]); fence == "" {
				fence = mark
			} else if mark == fence {
				fence = ""
			}
		case passedOn(line, bare):
			blank(own[at:end])
		}
		at = end
	}
	if user {
		blankPasted(own, text)
	}
	return string(own)
}

// blank keeps the line breaks.
func blank(text []byte) {
	for i, c := range text {
		if c != '\n' && c != '\r' {
			text[i] = ' '
		}
	}
}

// blankElements blanks what stands between a tag and its closing one, as hosts, hooks and editors mark what they add.
func blankElements(own []byte) {
	text := string(own)
	var unclosed []string
	for at := 0; len(unclosed) < 32; at++ {
		next := strings.IndexByte(text[at:], '<')
		if next < 0 {
			return
		}
		at += next
		rest := text[at+1:]
		name := rest[:len(rest)-len(strings.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"))]
		if name == "" || slices.Contains(unclosed, name) {
			continue
		}
		if end := strings.Index(rest, "</"+name+">"); end < 0 {
			unclosed = append(unclosed, name)
		} else {
			end += at + len(name) + len("</>")
			blank(own[at : end+1])
			at = end
		}
	}
}

// fenceOf returns the mark with which a line opens or closes a block.
func fenceOf(bare string) string {
	for _, mark := range []string{"```", "~~~", `"""`} {
		if strings.Count(bare, mark) == 1 && (strings.HasPrefix(bare, mark) || strings.HasSuffix(bare, mark)) {
			return mark
		}
	}
	return ""
}

// passedOn reports whether a line is a quotation, code, a program's output, a pasted chat's, or one that engrim or the log wrote.
func passedOn(line, bare string) bool {
	if bare == "" {
		return false
	}
	for _, start := range []string{">", "$ ", "❯", "⎿", "│", "//", "/*", Ran, Changed, Thinking, "[engrim", "🧠", "npm ", "@@ ", "+++ ", "--- ", "E   "} {
		if strings.HasPrefix(bare, start) && (start != "npm " || levelIn(bare[len(start):])) {
			return true
		}
	}
	item := strings.TrimLeft(bare, "-*•+0123456789.) ")
	indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
	return indented && item == bare || levelIn(bare) || stamped(bare) || hasReceipt(bare)
}

// levelIn reports whether a line opens as a log's or a compiler's does.
func levelIn(bare string) bool {
	first, _, _ := strings.Cut(bare, " ")
	if place := strings.Split(first, ":"); len(place) > 2 && strings.Contains(place[0], ".") && place[1] != "" && strings.Trim(place[1], "0123456789") == "" {
		return true
	}
	word := strings.Trim(first, "[]():!")
	marked := word != first || word == strings.ToUpper(word)
	return marked && (wordlist.Has("err error warn warning info debug trace fatal panic fail failed hint remote deprecated", strings.ToLower(word)) ||
		strings.HasSuffix(word, "Error") || strings.HasSuffix(word, "Exception") || strings.HasSuffix(word, "Warning")) || word == "Traceback"
}

// stamped reports whether a line has a time of day at its start, as logs and exported chats do.
func stamped(bare string) bool {
	words := strings.Fields(bare[:min(len(bare), 48)])
	for i, word := range words[:min(len(words), 3)] {
		_, clock, _ := strings.Cut(word, "T")
		for _, text := range []string{strings.TrimLeft(word, "[("), clock} {
			hour, rest, ok := strings.Cut(text, ":")
			if ok && len(rest) >= 2 && hour != "" && len(hour) <= 2 && strings.Trim(hour+rest[:2], "0123456789") == "" {
				return i == 0 || word[0] == '[' || strings.Count(word, ":") > 1 || unicode.IsDigit(rune(words[i-1][len(words[i-1])-1]))
			}
		}
	}
	return false
}

// hasReceipt reports whether a line starts with a record's short uid, or has one in brackets.
func hasReceipt(bare string) bool {
	for i, word := range strings.Fields(bare) {
		id := strings.Trim(word, "#().,:")
		if len(id) == 8 && id[0] >= 'a' && strings.Trim(id, "0123456789abcdef") == "" && (word[0] == '(' || word[0] == '#' && i < 3) {
			return true
		}
	}
	return false
}
