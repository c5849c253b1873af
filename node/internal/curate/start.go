package curate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"engrim/store"
)

// ResumeTag marks the record that says where work stopped.
const ResumeTag = "resume-pointer"

// Types returns the types of record in the order of the pack's sections.
func Types() []string {
	return []string{"user", "feedback", "state", "decision", store.Rejected, store.Loop, "fact", "reference"}
}

// Session is what a start pack is made from.
type Session struct {
	// Candidates are active records in any order: the pinned ones, the newest resume pointer, and the newest of each type.
	Candidates []store.Record
	// Active counts all the active records, candidates or not.
	Active int

	// The rest differs between machines, so it has no say in which records are picked.
	Project string
	News    News
	Recent  []Remark // what was said lately and not recorded
	Note    string   // the closing line
}

// A Remark is a sentence from a transcript.
type Remark struct{ TS, Text string }

const (
	titleStart      = "🧠 engrim · "
	resumeHeading   = "[▶ RESUME HERE]"
	rejectedHeading = "[REJECTED · do not propose these again]"
	loopsHeading    = "[OPEN LOOPS]"
	pinnedHeading   = "[PINNED]"
	recentHeading   = "[RECENT · said lately, not recorded]"
)

func countsLine(shown, active, budget int) string {
	if budget < 600 {
		return fmt.Sprintf("%d of %d records", shown, active)
	}
	return fmt.Sprintf("%d of %d active records. Each line is a stored note; `engrim show ID` gives its detail.", shown, active)
}

func leftOutLine(n int) string {
	return fmt.Sprintf("(+%d more left out: engrim recall -q WORDS)", n)
}

// Start makes the pack for the start of a session: the newest resume pointer, the pinned
// records, and then rounds of one record of each type, newest first, until the budget is spent.
func Start(s Session, budget Budget) Pack {
	if s.Active = max(s.Active, len(s.Candidates)); s.Active == 0 && len(s.Recent) == 0 {
		return Pack{Text: budget.room().fit(1, 300, func(width int) string { return "(no memory for project=" + Quote(s.Project, width) + ")" })}
	}
	// The local parts get a share that depends on the budget alone, and whatever the records leave.
	local := min(budget.Chars/6, 80) + max(0, min(budget.Chars/10-60, 600))
	frame := sizeOf(countsLine(s.Active, s.Active, budget.Chars)).plus(sizeOf(leftOutLine(s.Active))).
		plus(sizeOf(titleStart)).plus(room{local, min(local, budget.room().bytes/6)})
	p := picker{left: budget.room().minus(frame), sections: map[string][]string{}}
	p.pick(s.Candidates)
	p.LeftOut = s.Active - len(p.Records)

	var body []string
	for _, heading := range p.headings() {
		body = append(append(body, heading), p.sections[heading]...)
	}
	left := budget.room()
	for _, line := range body {
		left.take(line)
	}
	// Only a budget too small for any record can lack room for these.
	left = left.minus(sizeOf(titleStart + "…"))
	if line := leftOutLine(p.LeftOut); p.LeftOut > 0 && left.take(line) {
		body = append(body, line)
	}
	if line := countsLine(len(p.Records), s.Active, budget.Chars); left.take(line) {
		body = slices.Insert(body, 0, line)
	}
	left = left.plus(sizeOf(titleStart + "…"))
	title := left.fit(1, 200, func(width int) string { return titleStart + tail(Quote(s.Project, 1000), width) })
	if title == "" || !left.take(title) {
		return p.Pack
	}
	if p.News = s.News.line(left); p.News != "" && left.take(p.News) {
		body = append(body, p.News)
	}
	hasNote := s.Note != "" && left.take(s.Note)
	body = append(body, recent(s.Recent, left)...)
	if hasNote {
		body = append(body, s.Note)
	}
	p.Text = strings.Join(append([]string{title}, body...), "\n")
	return p.Pack
}

// tail is clip from the other end, where a path says most.
func tail(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return "…" + string(runes[len(runes)-width+1:])
	}
	return text
}

func recent(remarks []Remark, left room) (lines []string) {
	left = left.minus(sizeOf(recentHeading))
	for _, r := range remarks[:min(3, len(remarks))] {
		line := left.fit(60, 180, func(width int) string {
			return "- [" + name(r.TS[:min(16, len(r.TS))]) + "] " + Quote(r.Text, width)
		})
		if line != "" && left.take(line) {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return nil
	}
	return append([]string{recentHeading}, lines...)
}

// leastSummary is how far a pinned record's summary is shortened before the record is left out.
const leastSummary = 40

// LeastCost is a quick lower bound for the characters that a record's line takes in a start pack.
func LeastCost(r store.Record) int {
	width := maxSummary
	if r.Pinned {
		width = leastSummary
	}
	cost := len("- #12345678 \n") + min(width, utf8.RuneCountInString(r.Summary))
	if r.Agent != "" {
		cost += len("[FACT] (via CLI): ")
	}
	return cost
}

// LimitDetails cuts the details of a pack's records for a caller that passes the records on
// whole: each to half the budget, and the longest further until all take four times the budget.
func LimitDetails(records []store.Record, budget int) {
	lengths := make([]int, len(records))
	for i, r := range records {
		lengths[i] = utf8.RuneCountInString(r.Detail)
	}
	slices.Sort(lengths)
	width, left := budget/2, 4*min(budget, math.MaxInt32/4)
	for i, length := range lengths {
		if share := left / (len(lengths) - i); length > share {
			width = min(width, share)
			break
		}
		left -= length
	}
	for i := range records {
		records[i].Detail = Clip(records[i].Detail, width)
	}
}

type picker struct {
	Pack
	left     room
	sections map[string][]string
}

func typeHeading(kind string) string {
	switch kind {
	case store.Rejected:
		return rejectedHeading
	case store.Loop:
		return loopsHeading
	}
	return "[" + strings.ToUpper(name(kind)) + "]"
}

// typeOrder puts a type that this version does not know after the others.
func typeOrder(a, b string) int {
	return cmp.Or(cmp.Compare(uint(slices.Index(Types(), a)), uint(slices.Index(Types(), b))), strings.Compare(a, b))
}

// headings returns the headings in use, in order.
func (p *picker) headings() []string {
	var kinds []string
	for _, r := range p.Records {
		kinds = append(kinds, r.Type)
	}
	slices.SortFunc(kinds, typeOrder)
	var headings []string
	add := func(heading string) {
		if p.sections[heading] != nil && !slices.Contains(headings, heading) {
			headings = append(headings, heading)
		}
	}
	add(resumeHeading)
	add(pinnedHeading)
	for _, kind := range kinds {
		add(typeHeading(kind))
	}
	return headings
}

func (p *picker) pick(candidates []store.Record) {
	candidates = slices.Clone(candidates)
	slices.SortFunc(candidates, func(a, b store.Record) int {
		return cmp.Or(cmp.Compare(b.At, a.At), slices.Compare(a.UID[:], b.UID[:]), strings.Compare(a.SpaceName, b.SpaceName))
	})
	type entry struct {
		store.Record
		round int
	}
	var pointers, pinned []store.Record
	var rest []entry
	rounds := map[string]int{}
	for _, r := range candidates {
		switch isPointer := slices.Contains(r.Tags, ResumeTag); {
		case r.Status != store.Active:
			p.Choices = append(p.Choices, Choice{Record: r, Reason: "not active"})
		case isPointer && (pointers == nil || !r.Pinned):
			pointers = append(pointers, r)
		case r.Pinned:
			pinned = append(pinned, r)
		default:
			rounds[r.Type]++
			rest = append(rest, entry{r, rounds[r.Type]})
		}
	}
	p.pickLeading(pointers, pinned)
	slices.SortStableFunc(rest, func(a, b entry) int { return cmp.Or(a.round-b.round, typeOrder(a.Type, b.Type)) })
	for _, e := range rest {
		p.offer(e.Record, typeHeading(e.Type), packLine(e.Record, maxSummary), fmt.Sprintf("round %d of %s", e.round, e.Type), 1/float64(e.round))
	}
}

const leadScore = 2

// pickLeading shortens the resume pointer and the pinned records rather than drop any of them.
func (p *picker) pickLeading(pointers, pinned []store.Record) {
	pins := func(width int) string {
		lines := []string{pinnedHeading}
		for _, r := range pinned {
			lines = append(lines, packLine(r, width))
		}
		return strings.Join(lines, "\n")
	}
	for i, r := range pointers {
		if i > 0 {
			p.Choices = append(p.Choices, Choice{Record: r, Reason: "an older resume pointer"})
			continue
		}
		left := p.left.minus(sizeOf(resumeHeading))
		line := func(width int) string { return packLine(r, width) }
		// It may be long, but it leaves room for the pins, and a third of the pack for the rest.
		share := left
		if pinned != nil {
			share = left.minus(sizeOf(pins(maxSummary)))
		}
		long := share.fit(maxSummary, max(maxSummary, left.chars*2/3), line)
		p.offer(r, resumeHeading, cmp.Or(long, left.fit(leastSummary, maxSummary, line), line(leastSummary)), "the newest resume pointer", leadScore)
	}
	width := maxSummary
	for width > leastSummary && pinned != nil && !p.left.holds(sizeOf(pins(width))) {
		width -= 20
	}
	for _, r := range pinned {
		p.offer(r, pinnedHeading, packLine(r, width), "pinned", leadScore)
	}
}

func (p *picker) offer(r store.Record, heading, line, reason string, score float64) {
	cost := sizeOf(line)
	if p.sections[heading] == nil {
		cost = cost.plus(sizeOf(heading))
	}
	fits := p.left.holds(cost)
	if fits {
		p.left = p.left.minus(cost)
		p.sections[heading] = append(p.sections[heading], line)
		p.Records = append(p.Records, r)
	} else {
		reason += ", no room"
	}
	p.Choices = append(p.Choices, Choice{Record: r, Shown: fits, Score: score, Cost: cost.chars, Reason: reason})
}
