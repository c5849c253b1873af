package curate

import (
	"slices"
	"strings"
	"time"

	"engrim/node/excerpt"
	"engrim/node/spoken"
	"engrim/store"
)

const historyHeading = spoken.Title + "from this project's history (quoted, not checked; `engrim show ID` opens each):"

// History quotes passages, and returns what of them it had room for. Their lines get room by rank, and none is told without one that amends it.
func History(passages []store.Passage, zone *time.Location, budget Budget) (text string, shown []store.Passage) {
	type offer struct{ passage, line, rank int }
	var offers []offer
	for i, p := range passages {
		for j, l := range p.Lines {
			offers = append(offers, offer{i, j, l.Rank})
		}
	}
	slices.SortStableFunc(offers, func(a, b offer) int { return a.rank - b.rank })
	tried := make([]bool, len(passages))
	left, quotes := budget.room().minus(sizeOf(historyHeading)), make([]map[int]string, len(passages))
	heads := make([]string, len(passages))
	for _, o := range offers {
		p := passages[o.passage]
		l := p.Lines[o.line]
		if quotes[o.passage] == nil && (tried[o.passage] || o.passage > 0 && quotes[0] == nil) {
			continue // it is nothing without its best line
		}
		tried[o.passage] = true
		cost := sizeOf(l.Text).plus(sizeOf(speaker(l) + excerpt.Cut))
		if quotes[o.passage] == nil {
			heads[o.passage] = passageHead(p, zone)
			cost = cost.plus(sizeOf(heads[o.passage]))
		}
		if !left.holds(cost) {
			continue
		}
		quote := Quote(l.Text, len(l.Text)+100)
		if cost = cost.minus(sizeOf(l.Text)).plus(sizeOf(quote)); !left.holds(cost) {
			continue
		}
		if left = left.minus(cost); quotes[o.passage] == nil {
			quotes[o.passage] = map[int]string{}
		}
		quotes[o.passage][o.line] = quote
	}
	lines := []string{historyHeading}
	for i, p := range passages {
		if quotes[i] == nil {
			continue
		}
		lines = append(lines, heads[i])
		var said []store.Line
		for j, before := 0, -1; j < len(p.Lines); j++ {
			switch quote, told := quotes[i][j]; {
			case !told:
				continue
			case before < 0 || p.Lines[before].Event != p.Lines[j].Event || p.Lines[before].By != p.Lines[j].By:
				lines = append(lines, speaker(p.Lines[j])+quote)
			case before < j-1:
				lines[len(lines)-1] += " " + excerpt.Cut + " " + quote
			default:
				lines[len(lines)-1] = excerpt.Join(lines[len(lines)-1], quote)
			}
			before, said = j, append(said, p.Lines[j])
		}
		p.Lines = said
		shown = append(shown, p)
	}
	if shown == nil {
		return "", nil
	}
	return strings.Join(lines, "\n"), shown
}

func speaker(l store.Line) string { return "  " + name(l.By) + ": " }

func passageHead(p store.Passage, zone *time.Location) string {
	head := "- #" + p.UID().Short() + " [" + time.UnixMicro(p.Last).In(zone).Format(time.DateOnly) + ", "
	if p.Source == "git" {
		head += "commit " + name(p.Session[:min(len(p.Session), 8)]) + "]"
	} else {
		head += "a conversation]"
	}
	if p.Amends {
		return head + " later than the next; where they differ, this holds"
	}
	return head
}
