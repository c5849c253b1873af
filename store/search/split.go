package search

// A Word is one word of a text as the index sees it.
type Word struct {
	Text, Stem string
	// Weight is how much it says of the subject, from 0 for a stop word to 1.
	Weight float64
}

// Words returns the words of a text in order.
func Words(text string) (words []Word) {
	tokenize(text, func(t token) {
		switch t.role {
		case stop:
			words = append(words, Word{t.word, t.term, 0})
		case plain, gram:
			words = append(words, Word{t.word, t.term, specificity(t)})
		default:
		}
	})
	return words
}
