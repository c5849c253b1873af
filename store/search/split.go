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

// EachStem calls found for each of the [Words] that has a weight, without the cost of weighing it.
func EachStem(text string, found func(word, stem string)) {
	tokenize(text, func(t token) {
		if t.role == plain || t.role == gram {
			found(t.word, t.term)
		}
	})
}
