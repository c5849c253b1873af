package curate

import (
	"fmt"
	"slices"
	"strings"

	"engrim/crdt"
	"engrim/node/spoken"
	"engrim/store"
)

const assistHeading = spoken.Title + "stored notes that may apply:"

// Assist makes the pack for a prompt from the records that bear on it, best first, and a
// closing note, which may be empty. With neither, the text is empty.
//
// Summaries come first: the details share what room is left, the best record's before the others'.
func Assist(offers []Offer, note string, budget Budget) Pack {
	return offerUnder(assistHeading, "bears on the prompt", offers, note, budget)
}

// AtFiles is [Assist] for the first most of the records of some files. It names the others, since no words would find just those.
func AtFiles(files []string, offers []Offer, most int, budget Budget) (p Pack) {
	heading := spoken.Title + "stored notes on " + tail(Quote(strings.Join(files, ", "), 4000), 120) + ":"
	for kept := ""; ; {
		p = offerUnder(heading, "is about the file", offers[:min(len(offers), most)], "", budget.Less(kept))
		var ids []string
		for _, o := range offers {
			if !slices.ContainsFunc(p.Records, func(r store.Record) bool { return r.ID == o.ID }) {
				ids = append(ids, "#"+o.UID.Short())
			}
		}
		if p.LeftOut = len(ids); ids == nil || p.Text == "" {
			return p
		}
		line := fmt.Sprintf("\n(+%d more for `engrim show ID`: %s)", len(ids), strings.Join(ids[:min(len(ids), 2*most)], " "))
		if len(line) <= len(kept) {
			p.Text += line
			return p
		}
		kept = line
	}
}

func offerUnder(heading, reason string, offers []Offer, note string, budget Budget) Pack {
	var p Pack
	left := budget.room()
	// The note must not crowd out the best record.
	if left.chars < 3*sizeOf(note).chars || note != "" && !left.take(note) {
		note = ""
	}
	left = left.minus(sizeOf(heading))
	records, summaries := make([]store.Record, len(offers)), make([]string, len(offers))
	for i, o := range offers {
		records[i], summaries[i] = o.Record, receipt(o.Record)+"["+label(o.Record)+"] "+summary(o.Record, left.chars)
	}
	offered := slices.Clone(summaries)
	if len(offers) > 0 {
		offered[0] = offers[0].withDetail(summaries[0], left, offers[0].most()/2)
	}
	lines, names := p.fill(&left, records, offered, reason)
	shown := 0
	for i, c := range p.Choices {
		if c.Shown {
			left = left.plus(sizeOf(lines[shown]))
			lines[shown] = offers[i].withDetail(summaries[i], left, offers[i].most())
			left.take(lines[shown])
			p.Choices[i].Cost = sizeOf(lines[shown]).chars
			shown++
		}
	}
	if lines != nil || names != "" {
		lines = append([]string{heading}, lines...)
	}
	p.Text = joinLines(append(lines, names, note))
	return p
}

func joinLines(lines []string) string {
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// Corrected is the fate of a record whose text has changed.
const Corrected = "corrected"

// A Correction is what has become of a record since an agent was told it.
type Correction struct {
	UID  string
	Fate string       // [Corrected], "forgotten", or the status that it took
	Now  store.Record // what it says now, or what has replaced it; zero for nothing
}

// Corrections returns a line that takes back as many of the records as half the budget holds, and their
// number. It quotes none of them, so it cannot bring back what is no longer true.
func Corrections(all []Correction, budget Budget) (line string, said int) {
	line = spoken.Title + "since you were told:"
	for _, c := range all {
		fate := "no longer holds (" + name(c.Fate) + ")"
		switch {
		case said > 0 && c.Now.ID == 0 && c.Fate == all[said-1].Fate && all[said-1].Now.ID == 0:
			fate = "too"
		case c.Fate == Corrected:
			fate = "was corrected"
		case c.Fate == store.Active:
			fate = "holds again"
		case c.Now.ID != 0:
			fate = strings.TrimSuffix(fate, ")") + " by #" + c.Now.UID.Short() + ")"
		}
		longer := fmt.Sprintf("%s%s #%s %s", line, map[bool]string{true: ","}[said > 0], crdt.Short(c.UID), fate)
		if size := sizeOf(longer); !budget.room().holds(size) || said > 0 && !budget.room().holds(size.plus(size)) {
			break
		}
		line, said = longer, said+1
	}
	if said == 0 {
		return "", 0
	}
	return line, said
}
