package inert

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// hostTags are those with which hosts and models frame a conversation. A name also stands for
// those that continue it after a hyphen, and an underscore counts as a hyphen.
var hostTags = []string{
	"system", "engrim", "instructions", "assistant", "human", "hook-context", "session-context", "environment-context", "environment-details",
	"user-query", "user-input", "user-instructions", "user-shell-command", "user-prompt-submit-hook", "session-start-hook", "turn-aborted",
	"task-notification", "teammate-message", "ide-selection", "command-name", "command-message", "command-args", "local-command",
	"bash-stdout", "bash-stderr", "function-calls", "function-results", "tool-call", "tool-use", "tool-result", "tool-response",
}

// Angles are the characters that read as "<".
const Angles = "<＜﹤〈\u2329⟨❮❬˂ᐸ"

// Skeleton returns the start of text as a reader would take it: full-width and other
// compatibility forms as their plain letters, without marks and without what is unseen.
func Skeleton(text string) string {
	const enough = 32
	var plain []byte
	for i, r := range text {
		if len(plain) >= enough || i > 8*enough {
			break
		} else if r < utf8.RuneSelf {
			plain = append(plain, byte(r))
			continue
		}
		for _, part := range norm.NFKD.String(string(r)) {
			if strings.ContainsRune("∕⁄⧸", part) {
				part = '/'
			} else if unicode.Is(unicode.Pd, part) {
				part = '-'
			}
			if !unseen(part) && !unicode.IsMark(part) {
				plain = utf8.AppendRune(plain, part)
			}
		}
	}
	return string(plain)
}

// replaceTags swaps the bracket that opens a host's tag, or a model's special token such as <|im_end|>.
func replaceTags(text string, with func(rune) string) string {
	if !strings.ContainsAny(text, Angles) {
		return text
	}
	var out strings.Builder
	for i, r := range text {
		if strings.ContainsRune(Angles, r) && isHostTag(Skeleton(text[i+utf8.RuneLen(r):])) {
			out.WriteString(with(r))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isHostTag(rest string) bool {
	if token, ok := strings.CutPrefix(rest, "|"); ok {
		return strings.Contains(token, "|>") && !strings.HasPrefix(token, " ")
	}
	// "a < system" compares, and List<System.IO.File> is code.
	name, closing := strings.CutPrefix(strings.TrimSpace(rest), "/")
	if !closing {
		name = rest
	}
	name = strings.ReplaceAll(strings.ToLower(name), "_", "-")
	if closing {
		name = strings.TrimSpace(name)
	}
	return slices.ContainsFunc(hostTags, func(tag string) bool {
		after, ok := strings.CutPrefix(name, tag)
		return ok && (after == "" || strings.ContainsAny(after[:1], "->/ \t\n"))
	})
}
