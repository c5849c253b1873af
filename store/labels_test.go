package store_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"engrim/crdt"
	"engrim/store"
	"engrim/store/search"

	"github.com/stretchr/testify/require"
)

func TestNoPageLabelSpellsAForgottenWord(t *testing.T) {
	// Neighbours share all but their last digits, so their labels are nearly whole words.
	const families, kin = 60, 60
	term := func(i int) string { return fmt.Sprintf("q%s%03d", word(i / kin)[:14], i%kin) }
	s := open(t)
	for from := 0; from < families*kin; from += 450 {
		var ops []crdt.Op
		for i := from; i < from+450; i++ {
			ops = append(ops, crdt.Next(crdt.DeriveUID(fmt.Sprint(i)), nil, fact(term(i)), 1))
		}
		apply(t, s, ops...)
	}
	db, err := sql.Open("sqlite", "file:"+strings.NewReplacer("%", "%25", "#", "%23", "?", "%3F").Replace(s.Path()))
	require.NoError(t, err)
	defer db.Close()
	// In one segment, no merge makes new labels by the way.
	_, err = db.Exec("INSERT INTO search_words (search_words) VALUES ('optimize')")
	require.NoError(t, err)
	labelled := func(family int) (count int) {
		require.NoError(t, db.QueryRow("SELECT count(*) FROM search_words_idx WHERE instr(CAST(term AS TEXT), ?)", word(family)[:8]).Scan(&count))
		return count
	}
	var tombstones []crdt.Op
	gone := map[int]bool{}
	for family := range families {
		if gone[family] = labelled(family) > 0; gone[family] {
			for i := family * kin; i < (family+1)*kin; i++ {
				tombstones = append(tombstones, crdt.Tombstone(crdt.DeriveUID(fmt.Sprint(i))))
			}
		}
	}
	require.NotEmpty(t, tombstones)
	apply(t, s, tombstones...)
	stale := 0
	for family := range families {
		if gone[family] {
			stale += labelled(family)
		}
	}
	require.NotZero(t, stale, "deleting alone leaves labels")
	require.NoError(t, s.Scrub())

	apply(t, s, crdt.Next(crdt.NewUID(), nil, fact("written afterwards"), 1))
	for i := range families * kin {
		require.False(t, i%kin == 0 && gone[i/kin] && labelled(i/kin) > 0, term(i))
		if i%kin < 2 || i%13 == 0 {
			var found bool
			require.NoError(t, db.QueryRow("SELECT count(*) FROM search_words WHERE search_words MATCH ?", `"1_`+term(i)+`"`).Scan(&found))
			require.Equal(t, !gone[i/kin], found, term(i))
		}
	}
	_, err = db.Exec("INSERT INTO search_words (search_words) VALUES ('integrity-check')")
	require.NoError(t, err)
	found, err := s.Search(search.Query{Text: "afterwards", Limit: 1}, store.Filter{})
	require.NoError(t, err)
	require.Len(t, found, 1)
}
