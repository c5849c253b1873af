package inert

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	textStyle  = '\ufe0e'
	emojiStyle = '\ufe0f'
	keycap     = '\u20e3'
)

// unseen reports a control character, or one that Unicode has a renderer ignore by default.
func unseen(r rune) bool {
	if r < 0x300 {
		return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u00ad'
	}
	return unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// spells reports whether an unseen r changes how its neighbours look. None does after another
// of its kind, so a run of them cannot carry a message.
func spells(last, r, next rune) bool {
	switch {
	case r == joiner && (pictograph(last) || last == emojiStyle):
		return pictograph(next)
	case r == joiner || r == nonJoiner:
		return !unseen(last) && (joins(last) || joins(next))
	case r == textStyle || r == emojiStyle:
		return pictograph(last) || next == keycap && strings.ContainsRune("0123456789#*", last)
	case '\ufe00' <= r && r <= '\ufe02':
		return last >= utf8.RuneSelf && unicode.In(last, unicode.Han, unicode.Myanmar, unicode.Sm)
	case 0xe0100 <= r && r <= 0xe011f: // as far as ideographs have registered variants
		return unicode.Is(unicode.Han, last)
	case '\u180b' <= r && r <= '\u180f':
		return unicode.Is(unicode.Mongolian, last) && unicode.IsLetter(last)
	}
	return false
}

// joins reports a character of a script whose spelling uses the joiners: those from Arabic to
// Myanmar in Unicode's order, which include the Indic ones, and three more.
func joins(r rune) bool {
	return !unseen(r) && (0x600 <= r && r <= 0x109f || unicode.In(r, unicode.Arabic, unicode.Khmer, unicode.Mongolian))
}

// pictograph reports what can be an emoji, also one newer than Go's tables.
func pictograph(r rune) bool {
	return 0x1f000 <= r && r <= 0x1faff || 0x2190 <= r && r <= 0x2bff || strings.ContainsRune("©®‼⁉™ℹ〰〽㊗㊙", r)
}

// leadingFlag returns the flag of England, Scotland or Wales if text starts with it. They are the
// only use of tag characters, which otherwise spell ASCII that nobody sees.
func leadingFlag(text string) string {
	const britain, end = "🏴\U000e0067\U000e0062", "\U000e007f"
	for _, flag := range [...]string{
		britain + "\U000e0065\U000e006e\U000e0067" + end,
		britain + "\U000e0073\U000e0063\U000e0074" + end,
		britain + "\U000e0077\U000e006c\U000e0073" + end,
	} {
		if strings.HasPrefix(text, flag) {
			return flag
		}
	}
	return ""
}
