package curate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"engrim/crdt"
	"engrim/node/excerpt"
	"engrim/node/handover"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/node/spoken"
	"engrim/store"
)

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
	Project  string
	News     News
	Handover *handover.Handover // [Quoted]
	Zone     *time.Location     // for its date
	Recent   []journal.Mention  // what was said lately and not recorded
	Note     string             // the closing line
}

const (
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

// Start makes the pack for the start of a session: the pinned records, the rules, the newest resume
// pointer, and then rounds of one record of each type, newest first, until the budget is spent.
func Start(s Session, budget Budget) Pack {
	if s.Active = max(s.Active, len(s.Candidates)); s.Active == 0 && len(s.Recent)+len(s.News.Forgotten)+s.News.Waiting == 0 && s.Handover == nil {
		return Pack{Blank: true, Text: budget.room().fit(1, 300, func(width int) string {
			return "(no memory for project=" + excerpt.Clip(Quote(s.Project, 1000), width) + ")"
		})}
	}
	// The local parts get a share that depends on the budget alone, and whatever the records leave.
	local := min(budget.Chars/6, 80) + max(0, min(budget.Chars/8-75, 800))
	frame := sizeOf(countsLine(s.Active, s.Active, budget.Chars)).plus(sizeOf(leftOutLine(s.Active))).
		plus(sizeOf(spoken.Title)).plus(room{local, min(local, budget.room().bytes/6)})
	whole := budget.room().minus(frame)
	offers, passed := lineUp(s.Candidates, whole)
	var p picker
	names, named := pickAndName(whole, func(left room) []store.Record {
		p = picker{Pack: Pack{Choices: slices.Clone(passed)}, left: left, sections: map[string][]string{}}
		return p.pick(offers)
	})
	p.Named, p.Active = named, s.Active
	p.LeftOut = s.Active - len(p.Records)
	for _, c := range passed {
		if c.Reason == repeats {
			p.LeftOut--
		}
	}

	var body []string
	for _, heading := range p.headings() {
		body = append(append(body, heading), p.sections[heading]...)
	}
	left := budget.room()
	for _, line := range body {
		left.take(line)
	}
	// Only a budget too small for any record can lack room for these.
	left = left.minus(sizeOf(spoken.Title + "…"))
	if names = cmp.Or(names, namesLine(named, left)); names != "" && left.take(names) {
		body = append(body, names)
	}
	if line := leftOutLine(p.LeftOut); p.LeftOut > 0 && left.take(line) {
		body = append(body, line)
	}
	if line := countsLine(len(p.Records), s.Active, budget.Chars); s.Active > 0 && left.take(line) {
		body = slices.Insert(body, 0, line)
	}
	left = left.plus(sizeOf(spoken.Title + "…"))
	title := left.fit(1, 200, func(width int) string { return spoken.Title + tail(Quote(s.Project, 1000), width) })
	if title == "" || !left.take(title) {
		return p.Pack
	}
	if p.News = s.News.line(left); p.News != "" && left.take(p.News) {
		body = append(body, p.News)
	}
	if text := handoverText(beside(s.Handover, p.Records), s.Zone, left); text != "" && left.take(text) {
		body = append(body, text)
		s.Recent = slices.DeleteFunc(slices.Clone(s.Recent), func(m journal.Mention) bool { return strings.Contains(text, Quote(m.Text, excerpt.LongestSentence)) })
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

func recent(remarks []journal.Mention, left room) (lines []string) {
	left = left.minus(sizeOf(recentHeading))
	for _, r := range remarks[:min(3, len(remarks))] {
		// A remark is one sentence, so it is whole or of no use.
		text := Quote(r.Text, excerpt.LongestSentence)
		if line := "- [" + name(r.TS[:min(16, len(r.TS))]) + "] " + text; text != excerpt.Cut && left.take(line) {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return nil
	}
	return append([]string{recentHeading}, lines...)
}

// usualSummary is the length up to which a summary takes its turn like any other.
const usualSummary = 400

// LeastCost is a quick, low estimate of the characters that a record takes from a start pack.
func LeastCost(r store.Record) int {
	length := utf8.RuneCountInString(r.Summary)
	if length > usualSummary { // it may be passed over, but reading many such is slow
		return usualSummary / 4
	}
	return len("- #12345678 \n") + length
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
	for _, heading := range []string{pinnedHeading, typeHeading("user"), typeHeading("feedback"), resumeHeading} {
		add(heading)
	}
	for _, kind := range kinds {
		add(typeHeading(kind))
	}
	return headings
}

// An offer is a record with its whole line.
type offer struct {
	store.Record
	heading, line, reason string
	score                 float64
	round                 int  // among those of its type
	tooLong               bool // it would crowd out the others
}

const leadScore = 2

const repeats = "another record says the same"

// lineUp returns the candidates in the order in which they get room, and those that get none in any case.
func lineUp(candidates []store.Record, whole room) (offers []offer, passed []Choice) {
	candidates = slices.Clone(candidates)
	slices.SortFunc(candidates, func(a, b store.Record) int {
		return cmp.Or(cmp.Compare(b.At, a.At), slices.Compare(a.UID[:], b.UID[:]), strings.Compare(a.SpaceName, b.SpaceName))
	})
	// Of those that say the same, the one with the best claim to room stands for all.
	slices.SortStableFunc(candidates, func(a, b store.Record) int { return precedence(a) - precedence(b) })
	var pointer []store.Record
	newest := newestPointer(candidates)
	rounds, said, afterRules := map[string]int{}, map[string]bool{}, whole.minus(sizeOf(pinnedHeading))
	for _, r := range candidates {
		gist := Gist(r)
		switch {
		case r.Status != store.Active:
			passed = append(passed, Choice{Record: r, Reason: "not active"})
			continue
		case record.IsSection(r) && !r.IsRule():
			passed = append(passed, Choice{Record: r, Reason: "a section of a rules file, which waits for a prompt that it matches"})
			continue
		case said[gist]:
			passed = append(passed, Choice{Record: r, Reason: repeats})
		case r.Resumes() && r.UID == newest.UID && !r.Pinned:
			pointer = append(pointer, r)
		case r.Resumes() && !r.Pinned:
			passed = append(passed, Choice{Record: r, Reason: "an older resume pointer"})
			continue
		default:
			o := offer{Record: r, heading: pinnedHeading, reason: "pinned", score: leadScore}
			most := whole.chars
			if r.Resumes() && r.UID == newest.UID {
				o.heading = resumeHeading
			} else if !r.Pinned {
				rounds[r.Type]++
				o.heading, o.round, most = typeHeading(r.Type), rounds[r.Type], max(usualSummary, whole.chars/4)
				if o.reason = "a rule"; !r.IsRule() {
					o.reason, o.score = fmt.Sprintf("round %d of %s", o.round, r.Type), 1/float64(o.round)
				}
			}
			text := summary(r, most)
			o.line, o.tooLong = packLine(r, text), utf8.RuneCountInString(text) > most
			if offers = append(offers, o); r.IsRule() && !o.tooLong {
				afterRules.take(o.line)
			}
		}
		said[gist] = true
	}
	for _, r := range pointer {
		offers = append(offers, pointerOffer(r, whole, afterRules))
	}
	slices.SortStableFunc(offers, func(a, b offer) int {
		if order := precedence(a.Record) - precedence(b.Record); order != 0 || a.Pinned {
			return order
		}
		return cmp.Or(a.round-b.round, typeOrder(a.Type, b.Type))
	})
	return offers, passed
}

// precedence orders the claims to room: pinned records, rules, resume pointers, and the rest.
func precedence(r store.Record) int {
	return slices.Index([]bool{r.Pinned, r.IsRule(), r.Resumes(), true}, true)
}

// newestPointer returns the user's newest resume pointer among records, which have one.
func newestPointer(records []store.Record) (newest store.Record) {
	for _, r := range records {
		if r.Resumes() && r.Status == store.Active && (newest.UID == crdt.UID{} || r.At > newest.At) {
			newest = r
		}
	}
	return newest
}

// pointerOffer lets the resume pointer be long, but leave room for the rules, and a third of the pack
// for the rest. It is no rule, so its first sentences are better than none.
func pointerOffer(r store.Record, whole, afterRules room) offer {
	frame := sizeOf(resumeHeading).plus(sizeOf(packLine(r, "")))
	most := max(min(usualSummary, whole.minus(frame).chars), min(whole.chars*2/3, afterRules.minus(frame).chars))
	text := Quote(r.Summary, most)
	if r.IsRule() {
		text = summary(r, whole.chars)
	}
	return offer{Record: r, heading: resumeHeading, line: packLine(r, text), reason: "the newest resume pointer", score: leadScore, tooLong: text == excerpt.Cut || text == ""}
}

// pick gives each offer room if there is any, and returns those left out that must be named: the leading ones first.
func (p *picker) pick(offers []offer) []store.Record {
	var leading, rules, long []store.Record
	for _, o := range offers {
		cost := sizeOf(o.line)
		if p.sections[o.heading] == nil {
			cost = cost.plus(sizeOf(o.heading))
		}
		choice := Choice{Record: o.Record, Shown: !o.tooLong && p.left.holds(cost), Score: o.score, Cost: cost.chars, Reason: o.reason + ", no room"}
		switch {
		case choice.Shown:
			p.left, choice.Reason = p.left.minus(cost), o.reason
			p.sections[o.heading] = append(p.sections[o.heading], o.line)
			p.Records = append(p.Records, o.Record)
		case o.Pinned || o.heading == resumeHeading:
			leading = append(leading, o.Record)
		case o.IsRule():
			rules = append(rules, o.Record)
		case o.tooLong:
			long = append(long, o.Record)
		}
		p.Choices = append(p.Choices, choice)
	}
	slices.SortStableFunc(rules, func(a, b store.Record) int { return typeOrder(a.Type, b.Type) })
	return slices.Concat(leading, rules, long)
}
