package curate

import (
	"strings"

	"engrim/store"
)

const assistHeading = "🧠 engrim · stored notes that may apply:"

// Assist makes the pack for a prompt from the records that bear on it, best first, and a
// closing note, which may be empty. With neither, the text is empty.
//
// Summaries come first: the details share what room is left, the best record's before the others'.
func Assist(records []store.Record, note string, budget Budget) Pack {
	var p Pack
	left := budget.room()
	// The note must not crowd out the best record.
	if left.chars < 3*sizeOf(note).chars || note != "" && !left.take(note) {
		note = ""
	}
	var lines []string
	left = left.minus(sizeOf(assistHeading))
	for _, r := range records {
		summary := func(width int) string { return receipt(r) + "[" + label(r) + "] " + Quote(r.Summary, width) }
		line := summary(maxSummary)
		if lines == nil {
			// The best record is shortened rather than lost, and keeps a part of its detail.
			if short := left.fit(30, maxSummary, summary); short != "" {
				line = withDetail(short, r, left, maxDetail/2)
			}
		}
		choice := Choice{Record: r, Shown: left.take(line), Cost: sizeOf(line).chars, Reason: "no room"}
		if choice.Shown {
			choice.Reason = "bears on the prompt"
			lines, p.Records = append(lines, line), append(p.Records, r)
		} else {
			p.LeftOut++
		}
		p.Choices = append(p.Choices, choice)
	}
	for i, r := range p.Records {
		whole := receipt(r) + "[" + label(r) + "] " + Quote(r.Summary, maxSummary)
		if strings.HasPrefix(lines[i], whole) {
			left = left.plus(sizeOf(lines[i]))
			lines[i] = withDetail(whole, r, left, maxDetail)
			left.take(lines[i])
		}
	}
	if lines != nil {
		lines = append([]string{assistHeading}, lines...)
	}
	if note != "" {
		lines = append(lines, note)
	}
	p.Text = strings.Join(lines, "\n")
	return p
}

// withDetail adds to line as much of the record's detail as left holds, unless that is only a stub.
func withDetail(line string, r store.Record, left room, most int) string {
	detail := Quote(r.Detail, maxDetail)
	if detail == "" {
		return line
	}
	if longer := left.fit(40, most, func(width int) string { return line + ": " + Clip(detail, width) }); longer != "" {
		return longer
	}
	return line
}
