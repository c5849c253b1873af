package review

import "strings"

// Passage returns the sentence of text, or the run of up to three, that has
// the most words of claim, and whether it bears the claim out: it has at least
// half of them, and neither negates what the other affirms.
func Passage(text, claim string) (passage string, supports bool) {
	var parts []string
	for line := range strings.Lines(text[:min(len(text), maxTurn)]) {
		for line = strings.TrimSpace(line); line != ""; {
			end := sentenceEnd(line)
			parts, line = append(parts, line[:end]), strings.TrimSpace(line[end:])
		}
	}
	want, best := terms(claim), -1
	for length := 1; length <= 3; length++ {
		for i := 0; i+length <= len(parts); i++ {
			run := strings.Join(parts[i:i+length], " ")
			if shared := overlap(want, terms(run)); shared > best {
				passage, best = run, shared
			}
		}
	}
	if claim = fold(claim); claim != "  " && strings.Contains(fold(passage), claim) && Agree(claim, passage) {
		return passage, true
	}
	return passage, best > 0 && best*2 >= len(want) && Agree(claim, passage)
}

func overlap(a, b map[string]bool) (shared int) {
	for term := range a {
		if b[term] {
			shared++
		}
	}
	return shared
}
