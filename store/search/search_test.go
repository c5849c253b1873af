package search

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/store/embed"
)

// Stores hold these terms. If one changes, a migration must rebuild the index.
func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Retries were failing":   "retri were fail",
		"getUserById":            "get user getus by userbi id byid getuserbyid",
		"parseHTTPRequest URLs":  "pars http parsehttp request httprequest parsehttprequest url",
		"src/db.go:12":           "src db srcdb go dbgo 12 go12",
		"10.13.0 utf8":           "10 13 10_13 0 13_0 utf 8 utf8",
		"9f86d081884c7d65":       "9f86d081884c7d65",
		"C++ and c#":             "cpp and csharp",
		"can’t, John's":          "cant john",
		"Faturação Größe ｆｕｌｌ":   "faturacao gross full",
		"wrote children":         "write child",
		"миграции":               "миграц",
		"数据库flyway":              "数 数据 据 据库 库 flyway",
		"決済はデータ":                 "決 決済 済 は デー ータ",
		"배포는":                    "배 배포 포는",
		"हिन्दी \xff* \"\" \x00": "हिन्दी",
	} {
		var terms []string
		tokenize(text, func(t token) { terms = append(terms, t.term) })
		assert.Equal(t, want, strings.Join(terms, " "), text)
	}
}

// A term goes between quotes in an FTS5 query, must stay one token there, and has a one-byte length.
func FuzzTermsAreSafe(f *testing.F) {
	for _, seed := range []string{`NEAR("a" b*) ^c`, "a\u0301\u0301 \u0301", "İ'İ x'T", strings.Repeat("ǅé", 200), "漢\u0301字ก็", "ⓐ½™"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tokenize(text, func(token token) {
			require.NotEmpty(t, token.term)
			require.Less(t, len(token.term), 200)
			require.False(t, strings.ContainsFunc(token.term, func(r rune) bool {
				return r < utf8.RuneSelf && r != '_' && (r < 'a' || r > 'z') && (r < '0' || r > '9')
			}), token.term)
		})
		parse(text, true)
	})
}

func TestALongQueryKeepsItsEnds(t *testing.T) {
	var noise strings.Builder
	for i := range 5000 {
		noise.WriteString(" q" + string(rune('a'+i%26)) + string(rune('a'+i/26%26)) + "z")
	}
	var words []string
	for _, term := range parse("flyway"+noise.String()+" postgres", false) {
		words = append(words, term.word)
	}
	assert.Len(t, words, maxQueryTerms)
	assert.Subset(t, words, []string{"flyway", "postgres"})
}

func TestASketchEstimatesTheCosine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, dim := range []int{64, 256, 384} {
		// As in a real model, the first dimensions carry most of the variance.
		vector := func() []float32 {
			v := make([]float32, dim)
			for i := range v {
				v[i] = float32(random.NormFloat64() / math.Sqrt(float64(i+1)))
			}
			return embed.Unit(v)
		}
		query, card, squares := vector(), newCard(0, 0, ""), 0.0
		e := newEstimator(query, 1)
		for range 200 {
			v := vector()
			card.setVector(1, v)
			miss := e.dot(card) - embed.Dot(query, v)
			squares += miss * miss
		}
		assert.Less(t, math.Sqrt(squares/200), 0.08, dim)
	}
}

func TestContentWords(t *testing.T) {
	assert.Equal(t, []string{"drop", "Redis"}, ContentWords("why did we drop Redis?"))
	assert.Equal(t, []string{"why", "not"}, ContentWords("why not"))
}
