package handover

import (
	"slices"
	"strings"

	"engrim/node/excerpt"
	"engrim/node/internal/prose"
	"engrim/node/lasting"
	"engrim/node/spoken"
	"engrim/node/when"
	"engrim/store/wordlist"
)

// Lists of words have a space between two, and lists of phrases a bar.
const (
	// smallWords say nothing about the work, however they are put together.
	smallWords = " a about afternoon again ah all alright am amazing an and any anything are awesome be been brilliant buddy can catch claude codex cool could day did do done else enough" +
		" evening everything excellent exit fantastic fine folks for friend from gemini get going good got great ha haha has have hello help here hey hi hm hmm how i i'd i'll i'm is it it's its job just" +
		" later let's lgtm lol looking looks lot lovely man many mate me morning much my need needed neat next nice night no nope nothing now of off oh ok okay on one perfect ping please quit" +
		" ready really right see seems so soon sorry sounds stop stuff super sweet test testing that that'll that's thats the then there think this time to today tomorrow tonight too up very" +
		" was we we'll we're weekend well what what's will with wonderful work worked works wow yo you you're you've your" +
		" hola hallo salut bonjour ciao olá oi привет 你好 こんにちは 안녕하세요 "
	// assentWords tell the agent to do what it has offered.
	assentWords = " yes yeah yep yup sure go ahead continue proceed carry keep both ja oui sí sim да はい 继续 "
	// courtesies open a clause that is one, whatever follows.
	courtesies = "thanks|thank you|thx|ty|cheers|bye|goodbye|good bye|goodnight|good night|see you|see ya|talk soon|talk later|talk to you|take care|have a good|have a nice|have a great|have a lovely|" +
		"appreciate|appreciated|signing off|logging off|heading out|heading off|heading home|gotta go|gotta run|call it a|calling it|wrap up for|wrapping up|enjoy|" +
		"you're welcome|you are welcome|my pleasure|no problem|glad|happy to|happy coding|good luck|anytime|let me know|feel free|hope this|hope that|don't hesitate|how can i help|" +
		"would you like to work on|is there anything|danke|vielen dank|tschüss|merci|au revoir|gracias|muchas gracias|adiós|hasta luego|obrigado|obrigada|tchau|grazie|спасибо|пока"
	unspacedCourtesies = "ありがとう|お疲れ|おやすみ|さようなら|谢谢|謝謝|再见|감사합니다|고마워"
	// remarks open a clause that is a courtesy beside another, as in "Thanks, that was a slog".
	remarks = "that's|thats|that is|that was|that'll|that will|that did|that helps|that helped|that fixed|this is|this was|it works|it was|you've been|you were|you saved|i'm|i am|i have to go|i need to go|time for|looks"

	// unfinished marks work that is still to be done.
	unfinished = "still open|left open|still to|still missing|still fail|still fails|still failing|still broken|still pending|still outstanding|still needed|still has to|still todo|" +
		"left to do|what's left|what is left|is left|are left|remains|remaining|outstanding|yet to|not yet|not implemented|not done|not tested|not covered|untested|unresolved|" +
		"open question|open questions|open item|open items|open issue|open issues|known issue|known issues|for later|another day|deferred|postponed|todos|follow ups|" +
		"haven't|have not|hasn't been|has not been|didn't get to|did not get to|couldn't|could not|wasn't able|was not able|unable to|you'll need to|you will need to|you still|" +
		"noch offen|fehlt noch|reste à|queda pendiente|falta|осталось"
	// postponing marks the same in the user's words, where the others describe a fault to be mended now.
	postponing = "for later|another day|next time|next session|tomorrow|next week|on monday|still open|left to do|later on"
	// finished takes such a mark back.
	finished = "nothing|no remaining|no open|no outstanding|no known|no follow|no further|no more|none|the remaining|all remaining|remains unchanged|remains the same|haven't changed|haven't touched"
	// listing heads a list of such work, besides those.
	listing = "next|open|to do|left|pending|later"
)

// leads reports whether one of the phrases comes before any word of folded text that says something.
func leads(folded, phrases string) bool {
	small := 1
	for word := range strings.FieldsSeq(folded) {
		if !wordlist.Has(smallWords, word) && !wordlist.Has(assentWords, word) {
			break
		}
		small += len(word) + 1
	}
	for phrase := range strings.SplitSeq(phrases, "|") {
		if at := wordlist.Index(folded, phrase); at >= 0 && at <= small {
			return true
		}
	}
	return false
}

// weight counts the words of folded text that say something, up to three. Scripts without spaces count by length.
func weight(folded string) (n int) {
	for word := range strings.FieldsSeq(folded) {
		if wordlist.Has(smallWords, word) || wordlist.Has(assentWords, word) {
			continue
		}
		if n++; len(word) > 12 && word[0] >= 0xe0 {
			n++
		}
		if n >= 3 {
			break
		}
	}
	return n
}

func courteous(folded string) bool {
	return leads(folded, courtesies) || len(folded) < 60 && slices.ContainsFunc(strings.Split(unspacedCourtesies, "|"), func(c string) bool { return strings.HasPrefix(folded[1:], c) })
}

// plain returns a sentence without the courtesies at its ends. polite says that the message has had one.
func plain(sentence string, polite *bool) string {
	var clauses []string
	for rest := sentence; rest != ""; {
		end := len(rest)
		for _, mark := range []string{", ", "; ", "! ", " - ", "—", "、", "，"} {
			if i := strings.Index(rest[:end], mark); i >= 0 {
				end = i + len(mark)
			}
		}
		clauses, rest = append(clauses, rest[:end]), rest[end:]
	}
	idle := func(clause string) bool {
		folded := wordlist.Fold(clause)
		if courteous(folded) && !wordlist.HasAny(folded, "but|now|also|next") {
			*polite = true
			return true
		}
		return *polite && leads(folded, remarks) && !wordlist.HasAny(folded, "not|but|wrong|still|now|getting|seeing") || weight(folded) == 0 && !wordlist.HasAny(folded, "no|tomorrow|later|next")
	}
	for len(clauses) > 0 && idle(clauses[0]) {
		clauses = clauses[1:]
	}
	for len(clauses) > 1 && courteous(wordlist.Fold(clauses[len(clauses)-1])) {
		clauses = clauses[:len(clauses)-1]
	}
	if sentence = strings.TrimRight(strings.Join(clauses, ""), ",;-— "); weight(wordlist.Fold(sentence)) == 0 {
		return ""
	}
	return sentence
}

// maxSentences is how many are read from each end of a message.
const maxSentences = 24

// sentences returns those of a message that are the speaker's own, each on one line.
func sentences(own string) (all []string) {
	for own != "" {
		end := excerpt.SentenceEnd(own)
		// People start sentences in lower case, and lists with a number.
		for _, stop := range []string{"! ", "? ", ":\n", "\n1. ", "\n2. ", "\n3. ", "\n4. ", "\n5. "} {
			if i := strings.Index(own[1:end], stop); i >= 0 {
				end = i + 2
			}
		}
		if s := strings.Join(strings.Fields(own[:end]), " "); s != "" {
			all = append(all, s)
		}
		own = own[end:]
	}
	if len(all) > 2*maxSentences {
		return slices.Delete(all, maxSentences, len(all)-maxSentences)
	}
	return all
}

// A message is what the user said.
type message struct {
	request []string // the sentences that ask for something
	open    []string // those that put something off
	pasted  bool     // there was more than the user's own words
	assents bool     // it tells the agent to go on
	recaps  bool     // it asks where the work stopped
}

func (m message) asks() bool { return m.request != nil || m.pasted }

func hear(text string) (m message) {
	own, polite := spoken.Own(text, true), false
	if command := strings.Fields(own); len(command) == 1 && strings.HasPrefix(command[0], "/") {
		return m
	}
	m.pasted = len(strings.Join(strings.Fields(text[:min(len(text), len(own))]), ""))-len(strings.Join(strings.Fields(own), "")) > 40
	for _, whole := range sentences(own) {
		s := plain(whole, &polite)
		switch folded := wordlist.Fold(s); {
		case when.AsksLeftOff(whole) && len(strings.Fields(s)) < 12:
			m.recaps = true
		case s == "":
			m.assents = m.assents || slices.ContainsFunc(strings.Fields(wordlist.Fold(whole)), func(w string) bool { return wordlist.Has(assentWords, w) }) || wordlist.HasAny(wordlist.Fold(whole), "do it|do that|please do")
		case wordlist.HasAny(folded, postponing) || prose.OpenTask(s) != "" && (polite || wordlist.HasAny(folded, "we|i'll|we'll")):
			m.open = append(m.open, s)
		case weight(folded) > 1 || strings.Count(folded, " ") > 2:
			m.request = append(m.request, s)
		}
	}
	// A rule or a fact alone is no request. It is told as such, for as long as it holds.
	if len(m.request) == 1 && slices.ContainsFunc(lasting.Find(text), func(s lasting.Statement) bool { return s.Sure() && len(s.Text)+len(".") >= len(m.request[0]) }) {
		m.request = nil
	}
	m.assents = m.assents && !polite
	return m
}

// A reply is what the agent said.
type reply struct {
	statements []string // what it did or found
	open       []string // what it says is still to be done
	questions  []string // what it ended by asking
}

func report(text string) (r reply) {
	listed, polite := false, false // under a heading of work to be done
	for _, s := range sentences(spoken.Own(text, false)) {
		bare := strings.TrimLeft(s, "-*•#0123456789.) ")
		item := strings.HasPrefix(s, "- ") || strings.HasPrefix(s, "* ") || s[0] >= '1' && s[0] <= '9' && len(s)-len(bare) == len("1. ")
		if !item {
			bare = strings.TrimLeft(s, "*# ")
		}
		bare, box := strings.CutPrefix(strings.ReplaceAll(bare, "**", ""), "[ ] ")
		folded := wordlist.Fold(bare)
		marked := (wordlist.HasAny(folded, unfinished) || prose.OpenTask(bare+" and so on") != "") && !wordlist.HasAny(folded, finished)
		if !item && (strings.HasSuffix(bare, ":") || s[0] == '#' || strings.HasSuffix(s, "**")) {
			listed = marked || strings.Count(folded, " ") <= 3 && wordlist.HasAny(folded, listing)
			continue
		}
		label, _, labelled := strings.Cut(bare, ": ")
		marked = marked || labelled && strings.Count(label, " ") < 2 && wordlist.HasAny(wordlist.Fold(label), listing) && !wordlist.HasAny(folded, finished)
		listed = listed && item
		switch bare = plain(bare, &polite); {
		case bare == "" || s[0] == '|':
		case strings.HasSuffix(bare, "?") || strings.HasSuffix(bare, "？"):
			r.questions = []string{bare}
		case (listed || box || marked) && !strings.HasPrefix(bare, "[x]"):
			r.open = append(r.open, bare)
		default:
			r.statements, r.questions = append(r.statements, bare), nil
		}
	}
	return r
}

// takenUp reports whether later sentences are about an open item: they have half of its words.
func takenUp(item string, later []string) bool {
	text, words, shared := wordlist.Fold(strings.Join(later, " ")), 0, 0
	for word := range strings.FieldsSeq(wordlist.Fold(item)) {
		if len(word) > 3 && !wordlist.Has(smallWords, word) && !wordlist.Has("still needs open left step steps todo remaining remains haven't", word) {
			if words++; strings.Contains(text, " "+word[:min(len(word), 5)]) {
				shared++
			}
		}
	}
	return shared > 0 && 2*shared >= words
}
