package history

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"engrim/node/excerpt"
	"engrim/node/inert"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/node/redact"
	"engrim/store"
	"engrim/store/search"
)

// A Passage is one in its JSON form.
type Passage struct {
	Receipt string   `json:"receipt" doc:"What show opens, and add takes as from"`
	Project string   `json:"project"`
	Date    string   `json:"date"`
	Source  string   `json:"source" doc:"The host, or git"`
	Session string   `json:"session" doc:"The conversation, or the commit"`
	Branch  string   `json:"branch,omitempty" doc:"Of a commit that the trunk lacks"`
	Quotes  []Saying `json:"quotes" doc:"What was settled: the user's words, and those of the agent that the user let stand"`
	Turns   []Saying `json:"turns,omitempty" doc:"From show: all that was said, what was turned down included"`
}

// A Saying is some words of one event.
type Saying struct {
	Event string `json:"event,omitempty"`
	By    string `json:"by"`
	Text  string `json:"text"`
}

// quoteRoom is the bytes for the lines of a passage that is one of several.
const quoteRoom = 1500

// objectOf gives the lines that have room in so many bytes.
func (hs *History) objectOf(p store.Passage, room int) Passage {
	o := Passage{p.UID().Short(), p.Project, time.UnixMicro(p.Last).In(hs.home.Now().Location()).Format(time.RFC3339), p.Source, p.Session, p.Branch, []Saying{}, nil}
	worst := -1
	for _, l := range byRank(p.Lines) {
		if room -= len(l.Text); room >= 0 || worst < 0 {
			worst = l.Rank
		}
	}
	var event int64
	for _, l := range p.Lines {
		switch text := strings.Join(strings.Fields(redact.Masked(inert.Text(l.Text))), " "); {
		case l.Rank > worst:
			event = 0
		case l.Event == event && l.By == o.Quotes[len(o.Quotes)-1].By:
			o.Quotes[len(o.Quotes)-1].Text = excerpt.Join(o.Quotes[len(o.Quotes)-1].Text, text)
		default:
			o.Quotes, event = append(o.Quotes, Saying{By: l.By, Text: text}), l.Event
		}
	}
	return o
}

func byRank(lines []store.Line) []store.Line {
	return slices.SortedFunc(slices.Values(lines), func(a, b store.Line) int { return a.Rank - b.Rank })
}

// Search returns the passages that best match a query, each followed or led by what amends it or what it amends.
func (hs *History) Search(p project.Project, query string, sense func() *search.Sense, limit int) ([]Passage, error) {
	hits, err := hs.store.SearchPassages(search.Query{Text: query, Limit: 3 * limit, Sense: sense}, p.Names, store.AllPassages)
	var ids []int64
	for _, h := range hits {
		// Someone is asking, so far less will do than for a prompt.
		if h.Relevance >= 0.5 && h.Score >= hits[0].Score/2 || h.Keyword >= 0.3 {
			ids = append(ids, h.ID)
		}
	}
	found, err1 := hs.store.Passages(ids...)
	if err = cmp.Or(err, err1); len(found) == 0 || err != nil {
		return []Passage{}, err
	}
	kin, err := hs.kin(p, found[0], sense)
	if err != nil {
		return nil, err
	}
	matter := append(kin, found[0])
	latestFirst(matter)
	found, _, err = hs.standing(p, distinct(append(matter, found[1:]...)))
	objects := []Passage{}
	for _, passage := range found[:min(len(found), limit)] {
		objects = append(objects, hs.objectOf(passage, quoteRoom))
	}
	return objects, err
}

// named returns the passage that has the event whose uid starts with a receipt. Its lines may say what was forgotten.
func (hs *History) named(receipt string) (p store.Passage, err error) {
	events, err := hs.store.EventsByUID(strings.TrimPrefix(strings.TrimSpace(receipt), "#"))
	if err != nil || len(events) != 1 {
		return p, cmp.Or(err, invalid.ErrNotFound)
	}
	found, err := hs.store.PassageOf(events[0].ID)
	if err != nil || len(found) == 0 {
		return p, cmp.Or(err, invalid.ErrNotFound)
	}
	return found[0], nil
}

// find returns a receipt's passage and its turns, less what was forgotten.
func (hs *History) find(receipt string) (p store.Passage, turns []store.Event, err error) {
	if p, err = hs.named(receipt); err != nil {
		return p, nil, err
	}
	turns, err = hs.turnsOf(p, p.Events)
	p.Lines = slices.DeleteFunc(p.Lines, func(l store.Line) bool { return !saidIn(turns, l) })
	return p, turns, err
}

// turnsOf returns those of the events that were said in a passage's conversation, in order, less what was forgotten.
func (hs *History) turnsOf(p store.Passage, events []int64) (turns []store.Event, err error) {
	names, err := hs.projects.Naming()
	if err == nil {
		turns, err = hs.store.Events(events...)
	}
	if err != nil {
		return nil, err
	}
	turns = slices.DeleteFunc(turns, func(e store.Event) bool { return e.Kind == store.KindEdit || e.Session != p.Session })
	slices.SortFunc(turns, func(a, b store.Event) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.ID, b.ID)) })
	_, err = hs.bin.Hush(names.Project(p.Project, ""), turns, false)
	return turns, err
}

// speakerOf says who wrote an event.
func speakerOf(e store.Event) string {
	return cmp.Or(map[string]string{"assistant": Agent, "author": Commit}[e.Role], e.Role)
}

// Quoted returns a passage with the lines of these events that were told, even if they no longer stand, or [invalid.ErrNotFound].
func (hs *History) Quoted(receipt string, events []int64, told func(store.Line) bool) (Passage, error) {
	p, err := hs.named(receipt)
	if err != nil {
		return Passage{}, err
	}
	turns, err := hs.turnsOf(p, events)
	p.Lines = nil
	for _, e := range turns {
		t := turnOf(e)
		for _, s := range append([]sentence{newSentence(e.ID, Agent, t.question())}, sentencesOf(t, speakerOf(e))...) {
			if s.Text != "" && told(s.Line) && !slices.Contains(p.Lines, s.Line) {
				p.Lines = append(p.Lines, s.Line)
			}
		}
	}
	return hs.objectOf(p, maxQuoted), err
}

// Open returns a passage with all its turns, or [invalid.ErrNotFound].
func (hs *History) Open(receipt string) (Passage, error) {
	hs.Refresh()
	p, turns, err := hs.find(receipt)
	if err != nil {
		return Passage{}, err
	}
	o := hs.objectOf(p, maxQuoted)
	for _, t := range turns {
		if text := strings.TrimSpace(redact.Masked(inert.Text(t.Content))); text != "" {
			o.Turns = append(o.Turns, Saying{t.UID.Short(), speakerOf(t), text})
		}
	}
	return o, nil
}

// Settled returns the receipt of the passage that a turn is in, if that settles something, and those of its lines that the turn says.
func (hs *History) Settled(turn store.Event) (receipt string, lines []string, err error) {
	found, err := hs.store.PassageOf(turn.ID)
	if len(found) == 0 || found[0].Weight == 0 {
		return "", nil, err
	}
	for _, l := range found[0].Lines {
		if saidIn([]store.Event{turn}, l) {
			lines = append(lines, inert.Text(l.Text))
		}
	}
	return found[0].Receipt, lines, err
}

// A Draft is what a record takes from a passage.
type Draft struct {
	Summary, Detail string
	At              time.Time
	Evidence        []string
}

// Draft makes a record's text of a passage of p: its best line, and as the detail all that it settled.
func (hs *History) Draft(p project.Project, receipt string) (d Draft, err error) {
	hs.Refresh()
	passage, turns, err := hs.find(receipt)
	switch {
	case errors.Is(err, invalid.ErrNotFound):
		return d, invalid.Errorf("%q is the receipt of no passage on this machine; `engrim recall` shows them", receipt)
	case err != nil:
		return d, err
	case !slices.Contains(p.Names, passage.Project):
		return d, invalid.Errorf("that passage is of the project %s; add it there", passage.Project)
	case len(passage.Lines) == 0:
		return d, invalid.Errorf("that passage settles nothing that could be kept; give the record's text without from")
	}
	lines := byRank(passage.Lines)
	best := max(0, slices.IndexFunc(lines, func(l store.Line) bool { return len(l.Text) <= 400 && !isQuestion(l.Text) }))
	d.Summary, d.At, d.Evidence = strings.Join(strings.Fields(lines[best].Text), " "), time.UnixMicro(passage.Last), []string{passage.Receipt}
	for _, q := range hs.objectOf(passage, maxQuoted).Quotes {
		d.Detail = strings.TrimSpace(d.Detail + "\n" + q.By + ": " + q.Text)
	}
	for _, t := range turns {
		if uid := t.UID.String(); uid != passage.Receipt && slices.ContainsFunc(lines, func(l store.Line) bool { return l.Event == t.ID }) {
			d.Evidence = append(d.Evidence, uid)
		}
	}
	return d, nil
}
