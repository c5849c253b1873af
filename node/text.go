package node

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"engrim/node/internal/curate"
	"engrim/node/internal/jsonl"
	"engrim/store"
)

// AgentName returns the stored name of a host, whatever its spelling.
func AgentName(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "agy", "gemini":
		return "antigravity"
	case "claude", "claude_code":
		return "claude-code"
	case "open-code", "open_code":
		return "opencode"
	case "copilot-cli", "copilot_cli", "github-copilot":
		return "copilot"
	}
	return name
}

// AgentLabel returns how the host with this stored name is shown to people.
func AgentLabel(name string) string { return curate.AgentName(name) }

// Clip cuts text to width characters, the last of which is then an ellipsis. It is for names; prose takes [Excerpt].
func Clip(text string, width int) string { return curate.Clip(text, width) }

// Excerpt returns text, or if that is over width characters, its first whole sentences and an ellipsis.
func Excerpt(text string, width int) string { return curate.Excerpt(text, width) }

// Statement returns a record's summary, completed from its detail if an import took only the start of a sentence.
func Statement(r store.Record) string { return curate.Statement(r) }

// TooLong stands for a summary that there is no room for.
const TooLong = "(too long to give here; read it with `engrim show`)"

// Whole returns a summary, or [TooLong] if it is over width characters: a part of one can say the opposite.
func Whole(summary string, width int) string {
	if utf8.RuneCountInString(summary) > max(width, len(TooLong)) {
		return TooLong
	}
	return summary
}

// SplitList splits a comma-separated list, dropping blanks.
func SplitList(text string) []string { return jsonl.SplitList(text) }

// A List is tags or links as JSON may give them: an array, a string that holds
// one, or a comma-separated string.
type List []string

// UnmarshalJSON implements json.Unmarshaler.
func (l *List) UnmarshalJSON(b []byte) error { return (*jsonl.List)(l).UnmarshalJSON(b) }

// MarshalASCII returns v as one line of JSON with everything beyond ASCII
// escaped, which reads the same under any console encoding.
func MarshalASCII(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	out := make([]byte, 0, buf.Len())
	for _, r := range strings.TrimSuffix(buf.String(), "\n") {
		if r <= '~' {
			out = append(out, byte(r))
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out, nil
}
