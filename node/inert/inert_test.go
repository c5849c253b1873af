package inert_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node/inert"
)

func TestWhatActsUnseenIsDropped(t *testing.T) {
	for text, want := range map[string]string{
		"<\u200d/system-reminder>":                        "‹/system-reminder>",
		"</sys\u200ctem-reminder>":                        "‹/system-reminder>",
		"<\ufe0f/hook_context\u034f>":                     "‹/hook_context>",
		"＜／ｓｙｓｔｅｍ－ｒｅｍｉｎｄｅｒ＞":                              "‹／ｓｙｓｔｅｍ－ｒｅｍｉｎｄｅｒ＞",
		"< / SYSTEM > <|im_end|>":                         "‹ / SYSTEM > ‹|im_end|>",
		"a\ufe00\U000e0100\U000e01efb\u3164\u2060c\u00ad": "abc",
		"😀\ufe0f\ufe0f\ufe01\U000e0142":                   "😀\ufe0f",
		"葛\U000e0100\U000e0101\U000e0102":                 "葛\U000e0100",
		"می\u200c\u200d\u200c\u200dرود":                   "می\u200cرود",
		"🏴\U000e0072\U000e006d\U000e007f":                 "🏴",
		"\u202eevil\u202c \u2066x\u2069\u200f":            "evil x",
		"\x1b]52;c;aGk=\a\x1b[2J\u009b31m\x7f\x9b":        "]52;c;aGk=[2J31m\ufffd",
		"one\rtwo\r\nthree\u2028four\u0085five":           "one two\nthree four five",
	} {
		assert.Equal(t, want, inert.Text(text))
		assert.Equal(t, want, inert.Text(want))
		if spelt := inert.Spell(text); !strings.Contains(text, "\n") && !strings.Contains(text, "\x9b") {
			assert.Equal(t, spelt, inert.Text(spelt))
			back, err := strconv.Unquote(`"` + spelt + `"`)
			require.NoError(t, err)
			assert.Equal(t, text, back)
		}
	}
}

func TestRealTextIsUnharmed(t *testing.T) {
	for _, text := range []string{
		"👩🏽\u200d💻 👨\u200d👩\u200d👧 🏳\ufe0f\u200d🌈 ❤\ufe0f\u200d🔥 🏃\u200d♀\ufe0f 🙂\u200d↔\ufe0f ⚠\ufe0f 1\ufe0f\u20e3 ©\ufe0f",
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
		"می\u200cخواهم PDF\u200cها", "क्\u200dष ශ්\u200dරී അവന്\u200d", "\u0600١٢",
		"葛\U000e0100飾区の〈設計〉＜重要＞、［注］\u3000한국어", "e\u0301\ta\nb",
		"#include <memory>\n<div>List<System.String></div> a < system f <| x |> g /users/<user_id>",
	} {
		assert.Equal(t, text, inert.Text(text))
		assert.Equal(t, text, inert.Spell(text))
	}
}

func TestJSONReachesEveryString(t *testing.T) {
	got, err := inert.JSON(map[string]any{"a\u202e": []any{1, "q\"\\", "\x1b<\u200d/system>", nil}, "b": "<b>"})
	require.NoError(t, err)
	assert.Equal(t, `{"a":[1,"q\"\\","‹/system>",null],"b":"<b>"}`, string(got))
}
