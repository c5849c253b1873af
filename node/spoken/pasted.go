package spoken

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"engrim/store/wordlist"
)

const (
	// longMessage is the size from which the middle of a user's message is taken for pasted material.
	longMessage = 4000
	// longQuotation is the number of words from which quotation marks hold someone else's sentence, and no term.
	longQuotation = 6
	// shortRemark is the most words that a line has which only points at what is pasted.
	shortRemark = 14
)

// The words by which a user speaks of someone else's text, and those by which a list is their own after all.
const (
	reporting = " say says said wrote writes reads sent replied suggests suggested claims recommends prints printed returned paste pasted pasting copied forwarded quote quoting" +
		" translate summarise summarize proofread schreibt schrieb sagt écrit dit dice escribe escribió diz escreveu пишет пишут написал написала говорит "
	unspacedReporting = "邮件 写道 原文 日志 翻译 メール 引用 翻訳 메일"
	material          = " email mail message page article post comment comments ticket issue readme doc docs documentation log logs output transcript text snippet thread blog" +
		" following rewrite example found error response answer review "
	regarding = " think thoughts opinion look read saw got found received across explain from mean " + reporting
	owning    = " remember memorize memorise note rule rules convention conventions decided decision decisions preferences "
)

// blankPasted blanks the prose that a user has from elsewhere. own is what is left of text so far.
func blankPasted(own []byte, text string) {
	blankQuotations(own)
	blankDialogue(own)
	kept, at := string(own), 0
	for line := range strings.Lines(kept) {
		end, from := at+len(line), announcement(line)
		switch bare := strings.TrimSpace(line); {
		case opensLetter(bare):
			from = 0
		case from < 0 && pointsAhead(bare) && standsNext(kept[end:], text[end:]):
			from = len(line)
		}
		if from >= 0 {
			blank(own[at+from:])
			break
		}
		at = end
	}
	kept = strings.TrimRightFunc(string(own), unicode.IsSpace)
	if last := strings.LastIndexByte(kept, '\n') + 1; pointsBack(kept[last:]) && strings.TrimSpace(text[len(strings.TrimRightFunc(kept[:last], unicode.IsSpace)):last]) == "" {
		blank(own[:last])
	} else if len(strings.Join(strings.Fields(kept), " ")) > longMessage {
		kept = strings.ReplaceAll(kept, "\r\n", "\n\x00")
		gap := map[bool]string{true: "\n\x00\n", false: "\n\n"}[strings.Contains(kept, "\x00")]
		if first, last := strings.Index(kept, gap), strings.LastIndex(kept, gap); first < last {
			blank(own[first:last])
		}
	}
}

// standsNext reports whether the first thing in a text is still in what is kept of it. If not, it is what a remark before it pointed at.
func standsNext(kept, text string) bool {
	return len(strings.TrimLeftFunc(kept, unicode.IsSpace)) == len(strings.TrimLeftFunc(text, unicode.IsSpace))
}

type wordList []string

func wordsOf(text string) wordList {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
}

func (words wordList) has(list string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return wordlist.Has(list, w) })
}

func (words wordList) first(n int) wordList { return words[:min(len(words), n)] }
func (words wordList) last(n int) wordList  { return words[max(0, len(words)-n):] }

// remark returns the words of a line that is short enough to only point at something, and claims nothing as the user's.
func remark(line string) wordList {
	if len(line) > 10*shortRemark {
		return nil
	} else if words := wordsOf(line); len(words) <= shortRemark && !words.has(owning) {
		return words
	}
	return nil
}

// pointsAhead reports whether a line is one such as "what do you think of this?" or "got this from the vendor".
func pointsAhead(line string) bool {
	words := remark(line)
	i := slices.IndexFunc(words, func(w string) bool { return wordlist.Has("this below following here", w) })
	if i < 0 || words.has(" we our no not never always must ") {
		return false
	}
	before, after := words[:i], words[i+1:]
	if words[i] == "here" {
		return i == 0 && (after.has(reporting) && !after.has(" i ") || after.has(material))
	}
	return before.has(regarding) && (len(after) == 0 || after.first(1).has(material)) || after.first(2).has(" from ") && !after.has(" now ") && (before.has(regarding) || i == 0)
}

// pointsBack reports whether a message's last line says that the rest is another's, or only asks what to make of it.
func pointsBack(line string) bool {
	words := remark(line)
	switch line = strings.TrimSpace(line); {
	case len(words) == 0:
		return false
	case line[0] == '^' || words.has(" above ") && words.has(regarding):
		return true
	case words.first(1).has(" that this ") && words.first(3).has(" from what ") && (words.has(material) || words.has(reporting)):
		return !words.has(" i we ")
	}
	return strings.HasSuffix(line, "?") && (len(words) <= 2 && words.has(" thoughts ") || words.last(1).has(" this ") && words.first(1).has(" what ") && words.has(" think make about "))
}

// opensLetter reports whether a line is the head of a mail, or of a message that was copied from a chat or a forum.
func opensLetter(bare string) bool {
	if slices.ContainsFunc([]string{"From: ", "Subject: ", "Dear ", "-----", "Begin forwarded", "[Pasted text"}, func(start string) bool { return strings.HasPrefix(bare, start) }) {
		return true
	}
	if len(bare) > 60 {
		return false
	}
	words := strings.Fields(bare)
	if len(words) > 2 && words[1] == "commented" && words[len(words)-1] == "ago" {
		return true
	}
	clock := slices.IndexFunc(words, stamped)
	return clock > 0 && clock >= len(words)-2 && (words[clock-1] != "at" || wordlist.Has("Today Yesterday", words[max(0, clock-2)])) &&
		!slices.ContainsFunc(words, func(w string) bool { return w != "at" && unicode.IsLower([]rune(w)[0]) })
}

// blankDialogue blanks the lines of a pasted chat: those that open with names, of which one comes again after another.
func blankDialogue(own []byte) {
	var names []string
	from, to, at, dialogue := 0, 0, 0, false
	for line := range strings.Lines(string(own)) {
		name, _, ok := strings.Cut(line[:min(len(line), 24)], ": ")
		if first, _ := utf8.DecodeRuneInString(name); ok && (unicode.IsLetter(first) || first == '@') && strings.Count(name, " ") < 2 && len(names) < 100 {
			if names == nil {
				from = at
			}
			dialogue = dialogue || slices.Contains(names, name) && names[len(names)-1] != name && !wordlist.Has(owning+"why reason good bad do q a ", strings.ToLower(name))
			names, to = append(names, name), at+len(line)
		}
		at += len(line)
	}
	if dialogue {
		blank(own[from:to])
	}
}

// announcement returns where a line starts to announce, before a colon, that the rest of the message is pasted, or -1.
func announcement(line string) int {
	for from := 0; ; {
		colon := strings.IndexAny(line[from:], ":：")
		if colon < 0 {
			return -1
		}
		colon += from
		start := from
		for _, stop := range []string{". ", "? ", "! ", "。"} {
			if i := strings.LastIndex(line[from:colon], stop); i >= 0 {
				start = max(start, from+i+len(stop))
			}
		}
		_, size := utf8.DecodeRuneInString(line[colon:])
		words, rest := wordsOf(line[start:colon]), line[colon+size:]
		last := strings.TrimSpace(rest) == ""
		switch from = colon + size; {
		case len(words) == 0 || size == 1 && rest != "" && !unicode.IsSpace(rune(rest[0])):
		case words.has(reporting) && !words.has(" i we ich wir "), words.has(" paste pasted pasting copied "):
			return start
		case words.has(material) && !words.has(owning) && (last || len(words) < 9 && (words.first(3).has(" here this ") || words.has(" from ") || words.has(" here this ") && words.last(1).has(material))):
			return start
		case last && slices.ContainsFunc(strings.Fields(unspacedReporting), func(w string) bool { return strings.Contains(line[start:colon], w) }):
			return start
		}
	}
}

// blankQuotations blanks the sentences that stand in quotation marks, over any number of lines.
func blankQuotations(own []byte) {
	text, done, unclosed := string(own), 0, ""
	for at, mark := range text {
		i := slices.Index([]rune(`"“„«'‘「`), mark)
		if i < 0 || at < done || strings.ContainsRune(unclosed, mark) {
			continue
		}
		// An apostrophe or an inch sign follows a word.
		if before, _ := utf8.DecodeLastRuneInString(text[:at]); before < utf8.RuneSelf && (unicode.IsLetter(before) || unicode.IsDigit(before)) || i >= 4 && i < 6 && at > 0 && !strings.ContainsRune(" \n(", before) {
			continue
		}
		from := at + utf8.RuneLen(mark)
		end := closing(text[from:], []string{`"”`, `"”`, `“"”`, "»", "'", "’", "」"}[i])
		if end < 0 {
			unclosed += string(mark)
			continue
		}
		if done = from + end; len(strings.Fields(text[from:done])) >= longQuotation || mark == '「' && end > 12*longQuotation {
			blank(own[at:done])
		}
	}
}

// closing returns the end of the first of the marks that is no apostrophe, or -1.
func closing(text, marks string) int {
	for at, r := range text {
		if !strings.ContainsRune(marks, r) {
			continue
		}
		end := at + utf8.RuneLen(r)
		if next, _ := utf8.DecodeRuneInString(text[end:]); r != '\'' && r != '’' || !unicode.IsLetter(next) {
			return end
		}
	}
	return -1
}
