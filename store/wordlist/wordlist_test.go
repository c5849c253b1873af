package wordlist_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"engrim/store/wordlist"
)

func TestOnlyWholeWordsAreFound(t *testing.T) {
	for word, at := range map[string]int{"uno": 0, "no": 4, "no no": 4, "not": 10, "un": -1, "ot": -1, "no no no": -1, "": -1} {
		assert.Equal(t, at, wordlist.Index("uno no no not", word), word)
	}
}

func TestCuesAreFoundInFoldedText(t *testing.T) {
	folded := wordlist.Fold("Let’s GO—with v2, 必ず使う")
	assert.Equal(t, " let's go with v2 必ず使う ", folded)
	assert.True(t, wordlist.HasAny(folded, "never|go with"))
	assert.True(t, wordlist.HasAny(folded, "never|必ず"))
	assert.False(t, wordlist.HasAny(folded, "let|go wit"))
}
