package node

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"engrim/node/brief"
	"engrim/node/excerpt"
	"engrim/node/record"
)

// Context asks for what an agent is told. Start from [UsualContext].
type Context struct {
	brief.Ask
	Reading
}

// UsualContext asks for what a start hook gives.
func UsualContext() Context { return Context{Ask: brief.Usual()} }

// A Pack is what an agent is told, and how it came about.
type Pack struct {
	Project string   `json:"project"`
	Text    string   `json:"text" doc:"All parts, ready to inject"`
	Start   PackPart `json:"start"`
	Prompt  PackPart `json:"prompt"`
	Files   PackPart `json:"files,omitzero"`
	History string   `json:"history,omitempty" doc:"What is quoted of past conversations and commits"`
}

// A PackPart is the start pack, or what bears on a prompt.
type PackPart struct {
	Text    string   `json:"text"`
	Chars   int      `json:"chars"`
	Budget  int      `json:"budget"`
	LeftOut int      `json:"left_out" doc:"Records that there was no room for"`
	Choices []Choice `json:"choices" doc:"The records that were considered, in that order"`

	Records []record.Object `json:"-"` // those in Text, with their details cut in proportion to the budget
	Named   []record.Object `json:"-"` // those left out that an agent must still learn of
	Active  int             `json:"-"` // how many there were to pick from
	News    string          `json:"-"`
}

// A Choice is what became of a candidate for a pack.
type Choice struct {
	UID     string `json:"uid"`
	Type    string `json:"type"`
	Summary string `json:"summary"`
	Shown   bool   `json:"shown"`
	Cost    int    `json:"cost" doc:"Characters"`
	Reason  string `json:"reason"`

	Record record.Object `json:"-"`
	Score  float64       `json:"-"`
}

// Context returns the start pack, and then what bears on a prompt, as the hooks give them.
func (n *Node) Context(req Context) (Pack, error) {
	n, p, err := n.In(Writing(req.Reading))
	if err != nil {
		return Pack{}, err
	}
	if !req.Preview && n.by.Who != record.Person {
		req.To = cmp.Or(n.by.Name, "cli")
	}
	n.Code.Refresh(p)
	n.History.Refresh()
	told, err := n.Brief.Tell(p, req.Ask)
	if err == nil && req.Budget == 0 { // no start pack counted them
		told.Start.Active, err = n.store.CountActive(n.Projects.Scope(p))
	}
	start, err1 := n.packPart(told.Start, req.Budget)
	prompt, err2 := n.packPart(told.Prompt, req.PromptBudget)
	pack := Pack{Project: p.Name, Text: told.Text, Start: start, Prompt: prompt, History: told.History}
	if err = cmp.Or(err, err1, err2); err == nil && req.Files != nil {
		pack.Files, err = n.packPart(told.Files, brief.FileBudget)
	}
	return pack, err
}

func (n *Node) packPart(p brief.Pack, budget int) (PackPart, error) {
	part := PackPart{Text: p.Text, Chars: utf8.RuneCountInString(p.Text), Budget: budget, LeftOut: p.LeftOut, Choices: []Choice{}, Active: p.Active, News: p.News}
	records := slices.Concat(p.Records, p.Named)
	for _, c := range p.Choices {
		records = append(records, c.Record)
	}
	objects, err := n.records.Objects(records...)
	if err != nil {
		return part, err
	}
	shown, told := len(p.Records), len(p.Records)+len(p.Named)
	part.Records, part.Named = objects[:shown:shown], objects[shown:told:told]
	limitDetails(part.Records, budget)
	for i, o := range objects[told:] {
		c := p.Choices[i]
		part.Choices = append(part.Choices, Choice{o.UID, o.Type, excerpt.Whole(o.Summary, 2000), c.Shown, c.Cost, c.Reason, o, c.Score})
	}
	return part, nil
}

// limitDetails cuts each detail to half the budget, and the longest further until all take four times the budget.
func limitDetails(records []record.Object, budget int) {
	lengths := make([]int, len(records))
	for i, r := range records {
		lengths[i] = utf8.RuneCountInString(r.DetailText())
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
	for _, r := range records {
		if r.Detail != nil {
			*r.Detail = excerpt.Of(*r.Detail, width)
		}
	}
}
