package curate

import (
	"cmp"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"engrim/node/redact"
	"engrim/store"
)

// Lengths in characters.
const (
	maxSummary = 200
	maxDetail  = 160
	maxReason  = 100
	maxTags    = 60
	maxName    = 32
)

// receipt starts a record's line. Whose words they are comes before them, where they cannot hide or fake it.
func receipt(r store.Record) string {
	s := "- #" + r.UID.Short() + " "
	if r.Author != "" {
		s += "(by " + name(r.Author) + " in " + name(r.SpaceName) + ") "
	} else if r.Space != store.Personal && r.SpaceName != "" {
		s += "(in " + name(r.SpaceName) + ") "
	}
	return s
}

// label is how a line for a prompt names a record's type.
func label(r store.Record) string {
	switch r.Type {
	case store.Rejected:
		return "REJECTED approach"
	case store.Loop:
		return "open loop"
	}
	return name(r.Type)
}

// packLine is a record's line in the start pack, with its summary cut to width.
func packLine(r store.Record, width int) string {
	s := receipt(r)
	if r.Agent != "" {
		s += "[" + strings.ToUpper(name(r.Type)) + "] (via " + name(AgentName(r.Agent)) + "): "
	} else if r.Type == store.Rejected { // it must not read as advice under another heading
		s += "[REJECTED] "
	}
	s += Quote(r.Summary, width)
	if r.Type == store.Rejected {
		if reason := Quote(r.Detail, min(maxReason, width-leastSummary)); reason != "" {
			s += " — why not: " + reason
		}
	}
	if len(r.Tags) > 0 {
		s += "  (" + Quote(strings.Join(r.Tags, ", "), maxTags) + ")"
	}
	if r.Project == store.Global {
		s += "  · global"
	}
	return s
}

// AgentName is how the host that wrote a record is shown.
func AgentName(agent string) string {
	known := map[string]string{"opencode": "OpenCode", "copilot": "Copilot CLI", "cli": "CLI", "gemini-cli": "Gemini CLI"}
	words := strings.FieldsFunc(agent, func(r rune) bool { return r == '-' || r == '_' || r == ' ' })
	for i, word := range words {
		first, size := utf8.DecodeRuneInString(word)
		words[i] = string(unicode.ToUpper(first)) + word[size:]
	}
	return cmp.Or(known[agent], strings.Join(words, " "))
}

// name makes a label that cannot end the brackets around it.
func name(s string) string {
	return flatten(strings.Map(func(r rune) rune {
		if strings.ContainsRune("()[]", r) {
			return ' '
		}
		return r
	}, s), maxName)
}

// Quote makes stored text safe to put in a line of a pack: at most width characters, on one
// line, with nothing invisible, and with nothing that reads as the pack's own framing or a host's.
// Secrets are masked again, because a record taken over from the Python engrim was stored as it was.
func Quote(text string, width int) string {
	// Little past this could be shown, and the text may be a megabyte.
	text, _ = redact.Text(Clip(text, 1000+min(width, math.MaxInt32)))
	return flatten(text, width)
}

func flatten(text string, width int) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case r == '\u200c' || r == '\u200d': // needed to spell Persian and emoji
			return r
		case unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r):
			return -1
		}
		return r
	}, text)
	return Clip(defuse(Clip(strings.Join(strings.Fields(text), " "), width+1)), width)
}

// defuse swaps the brackets of anything that looks like framing. Other brackets stay, because
// List<T> and a[i] must stay true.
func defuse(text string) string {
	if !strings.ContainsAny(text, "<[>🧠") {
		return text
	}
	var b strings.Builder
	for i, r := range text {
		rest := text[i+utf8.RuneLen(r):]
		switch {
		case r == '<' && startsWithAny(strings.TrimLeft(rest, " "), "/", "!", "|", "system", "engrim", "memory", "instructions", "user>", "assistant>", "human>"):
			r = '‹'
		case r == '>' && strings.HasSuffix(text[:i], "--"):
			r = '›'
		case r == '[' && isHeading(rest):
			r = '⟦'
		case r == '🧠' && startsWithAny(rest, " engrim"):
			r = '*'
		}
		b.WriteRune(r)
	}
	return b.String()
}

func startsWithAny(text string, prefixes ...string) bool {
	for _, p := range prefixes {
		if len(text) >= len(p) && strings.EqualFold(text[:len(p)], p) {
			return true
		}
	}
	return false
}

// isHeading reports whether rest, after a bracket, spells one of the pack's headings.
func isHeading(rest string) bool {
	for _, heading := range []string{"▶", "PINNED]", "RECENT", "USER]", "FEEDBACK]", "STATE]", "DECISION]", "FACT]", "REFERENCE]", "REJECTED", "OPEN LOOPS]", "LOOP]"} {
		if strings.HasPrefix(rest, heading) {
			return true
		}
	}
	return false
}

// Clip cuts text to width characters, the last of which is then an ellipsis.
func Clip(text string, width int) string {
	if width <= 0 {
		return ""
	}
	n, last := 0, 0
	for i := range text {
		if n++; n == width {
			last = i
		} else if n > width {
			return text[:last] + "…"
		}
	}
	return text
}
