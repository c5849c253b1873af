// Package inert keeps stored text from acting on whatever shows it: a terminal, a host that
// frames a model's input with tags, or a model that reads characters which no person sees.
//
// Records are stored as they were written. On the way out call [Text], or [JSON] for every string
// of an answer, or [Spell] where nothing may be lost. Emoji sequences, the joiners of Persian and
// of Indic scripts, and the variants of ideographs pass unchanged.
package inert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Text returns text without control and invisible characters, other than line feeds and tabs, and
// with a look-alike for the bracket that opens a host's tag.
func Text(text string) string {
	text = replaceHidden(text, func(r rune, rest string) string {
		if unicode.IsSpace(r) && (r != '\r' || !strings.HasPrefix(rest, "\n")) {
			return " " // or two words would become one
		}
		return ""
	})
	return replaceTags(text, func(rune) string { return "‹" })
}

// Spell writes what [Text] would drop or swap as an escape, the way that Go and YAML do between double quotes.
func Spell(text string) string {
	escape := func(r rune) string {
		if r > 0xffff {
			return fmt.Sprintf(`\U%08x`, r)
		}
		return fmt.Sprintf(`\u%04x`, r)
	}
	return replaceTags(replaceHidden(text, func(r rune, _ string) string { return escape(r) }), escape)
}

// JSON encodes v on one line, with [Text] applied to each of its strings.
func JSON(v any) ([]byte, error) {
	rest, err := encode(v)
	var out []byte
	for err == nil {
		start := bytes.IndexByte(rest, '"')
		if start < 0 {
			return append(out, rest...), nil
		}
		end := start + 1
		for ; rest[end] != '"'; end++ {
			if rest[end] == '\\' {
				end++
			}
		}
		var text string
		literal := rest[start : end+1]
		if err = json.Unmarshal(literal, &text); err == nil {
			literal, err = encode(Text(text))
		}
		out, rest = append(append(out, rest[:start]...), literal...), rest[end+1:]
	}
	return nil, err
}

func encode(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(buf.Bytes()), err
}

// replaceHidden swaps each character that is neither seen nor needed to spell its neighbours.
func replaceHidden(text string, with func(r rune, rest string) string) string {
	if !strings.ContainsFunc(text, unseen) && utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	var last rune
	for text != "" {
		if flag := leadingFlag(text); flag != "" {
			out.WriteString(flag)
			text, last = text[len(flag):], 0
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		if next, _ := utf8.DecodeRuneInString(text); unseen(r) && !spells(last, r, next) {
			out.WriteString(with(r, text))
		} else {
			out.WriteRune(r)
			last = r
		}
	}
	return out.String()
}

// ASCIIJSON returns v as one line of JSON with everything beyond ASCII
// escaped, which reads the same under any console encoding.
func ASCIIJSON(v any) ([]byte, error) {
	line, err := encode(v)
	if err != nil {
		return nil, err
	}
	out := make([]byte, 0, len(line))
	for _, r := range string(line) {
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

// Word quotes a name for a command line that the user may paste.
func Word(name string) string {
	if strings.ContainsAny(name, " \t'\"\\$`~&|;<>()*?[]{}#!") {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}
