package embed

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// step is one normalizer or pre-tokenizer of a tokenizer.json.
type step struct {
	Type          string
	Normalizers   []*step `json:"normalizers,omitempty"`
	PreTokenizers []*step `json:"pretokenizers,omitempty"`

	CleanText    bool  `json:"clean_text,omitempty"`
	Chinese      bool  `json:"handle_chinese_chars,omitempty"`
	StripAccents *bool `json:"strip_accents,omitempty"`
	Lowercase    bool  `json:"lowercase,omitempty"`

	StripLeft  bool              `json:"strip_left,omitempty"`
	StripRight bool              `json:"strip_right,omitempty"`
	Pattern    map[string]string `json:"pattern,omitempty"`
	Content    string            `json:"content,omitempty"`
	Prepend    string            `json:"prepend,omitempty"`

	Replacement   string `json:"replacement,omitempty"`
	PrependScheme string `json:"prepend_scheme,omitempty"`
	Split         *bool  `json:"split,omitempty"`
}

// flatten lists the steps of a sequence, nested or not.
func (s *step) flatten() []step {
	if s == nil {
		return nil
	}
	if s.Type != "Sequence" {
		return []step{*s}
	}
	var steps []step
	for _, inner := range append(s.Normalizers, s.PreTokenizers...) {
		steps = append(steps, inner.flatten()...)
	}
	return steps
}

func (s step) normalizer() (func(string) string, error) {
	switch s.Type {
	case "BertNormalizer":
		return s.bert, nil
	case "Lowercase":
		return lower, nil
	case "NFC":
		return norm.NFC.String, nil
	case "NFD":
		return norm.NFD.String, nil
	case "NFKC":
		return norm.NFKC.String, nil
	case "NFKD":
		return norm.NFKD.String, nil
	case "StripAccents":
		return func(text string) string { return without(unicode.M, text) }, nil
	case "Precompiled":
		return sentencePiece, nil
	case "Prepend":
		return func(text string) string { return s.Prepend + text }, nil
	case "Strip":
		return s.strip, nil
	case "Replace":
		if old, ok := s.Pattern["String"]; ok {
			return func(text string) string { return strings.ReplaceAll(text, old, s.Content) }, nil
		}
		re, err := regexp.Compile(s.Pattern["Regex"])
		return func(text string) string { return re.ReplaceAllLiteralString(text, s.Content) }, err
	}
	return nil, fmt.Errorf("engrim does not know the normalizer %q", s.Type)
}

func (s step) splitter() (func(string) []string, error) {
	switch s.Type {
	case "BertPreTokenizer":
		return splitBert, nil
	case "WhitespaceSplit":
		return strings.Fields, nil
	case "Whitespace":
		re := regexp.MustCompile(`[\pL\pM\p{Nd}\p{Nl}\p{Pc}]+|[^\pL\pM\p{Nd}\p{Nl}\p{Pc}\pZ\s]+`)
		return func(text string) []string { return re.FindAllString(text, -1) }, nil
	case "Metaspace":
		return s.metaspace, nil
	}
	return nil, fmt.Errorf("engrim does not know the pre-tokenizer %q", s.Type)
}

func (s step) bert(text string) string {
	var b strings.Builder
	b.Grow(len(text))
	for _, r := range text {
		switch {
		case r >= ' ' && r < 0x7f:
			b.WriteByte(byte(r))
		case s.CleanText && r != '\t' && r != '\n' && r != '\r' &&
			(r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)):
		case s.CleanText && unicode.IsSpace(r):
			b.WriteByte(' ')
		case s.Chinese && isIdeograph(r):
			b.WriteString(" " + string(r) + " ")
		default:
			b.WriteRune(r)
		}
	}
	text = b.String()
	if s.StripAccents == nil && s.Lowercase || s.StripAccents != nil && *s.StripAccents {
		text = without(unicode.Mn, norm.NFD.String(text))
	}
	if s.Lowercase {
		text = lower(text)
	}
	return text
}

// isIdeograph has the ranges of the Hugging Face tokenizers library, which are not quite Unicode's.
func isIdeograph(r rune) bool {
	return r >= 0x4e00 && r <= 0x9fff || r >= 0x3400 && r <= 0x4dbf || r >= 0x20000 && r <= 0x2a6df ||
		r >= 0x2a700 && r <= 0x2b81f || r >= 0x2b920 && r <= 0x2ceaf || r >= 0xf900 && r <= 0xfaff ||
		r >= 0x2f800 && r <= 0x2fa1f
}

// lower is Unicode's full lower-casing, which differs from Go's in one letter.
func lower(text string) string { return strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307")) }

func without(class *unicode.RangeTable, text string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(class, r) {
			return -1
		}
		return r
	}, text)
}

// sentencePiece applies SentencePiece's default rule, NFKC with control characters cleaned,
// in place of the character map that the tokenizer carries.
func sentencePiece(text string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n' || r == '\r' || r == '\f' || r == 0x1680 || r >= 0x200b && r <= 0x200f ||
			r == 0x2028 || r == 0x2029 || r == 0x2581 || r == 0xfeff || r == utf8.RuneError:
			return ' '
		case r > 0 && r < ' ' || r == 0x7f || r == 0x8f || r == 0x9f:
			return -1
		}
		return r
	}, text))
}

func (s step) strip(text string) string {
	if s.StripLeft {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
	}
	if s.StripRight {
		text = strings.TrimRightFunc(text, unicode.IsSpace)
	}
	return text
}

// splitBert splits at spaces, and makes each punctuation mark a word of its own.
func splitBert(text string) []string {
	words := make([]string, 0, len(text)/4)
	for field := range strings.FieldsSeq(text) {
		start := 0
		for i, r := range field {
			if unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r) {
				if start < i {
					words = append(words, field[start:i])
				}
				start = i + utf8.RuneLen(r)
				words = append(words, field[i:start])
			}
		}
		if start < len(field) {
			words = append(words, field[start:])
		}
	}
	return words
}

func (s step) metaspace(text string) []string {
	text = strings.ReplaceAll(text, " ", s.Replacement)
	if s.PrependScheme != "never" && !strings.HasPrefix(text, s.Replacement) {
		text = s.Replacement + text
	}
	if s.Split != nil && !*s.Split {
		return []string{text}
	}
	words := strings.Split(text, s.Replacement)
	for i := 1; i < len(words); i++ {
		words[i] = s.Replacement + words[i]
	}
	return words
}
