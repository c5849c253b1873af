package node

import (
	"slices"
	"strings"

	"engrim/node/agent"
	"engrim/node/brief"
	"engrim/node/excerpt"
	"engrim/node/history"
	"engrim/node/record"
	"engrim/store"
)

// Told asks what agents on this machine were told in the last two weeks.
type Told struct {
	Limit int `json:"limit" also:"k" doc:"At most this many answers"`
	Reading
}

// Tellings is the latest of them, newest first.
type Tellings struct {
	Tellings []Telling `json:"tellings"`
}

// A Telling is one answer that gave an agent records or passages.
type Telling struct {
	TS       string            `json:"ts"`
	Project  string            `json:"project"`
	Agent    string            `json:"agent"`
	Subagent bool              `json:"subagent,omitempty"`
	Session  string            `json:"session"`
	When     string            `json:"when" doc:"start, prompt or file"`
	Prompt   string            `json:"prompt,omitempty" doc:"Its start, once the conversation is logged"`
	Turn     string            `json:"turn,omitempty" doc:"The uid of the prompt's event"`
	Files    []string          `json:"files,omitempty" doc:"Those of the files in hand that a record names"`
	Records  []Given           `json:"records"`
	Passages []history.Passage `json:"passages"`
	Erased   int               `json:"erased" doc:"How many more records and passages it had, which have been forgotten or deleted"`
}

// Given is a record that an agent was told.
type Given struct {
	Said   string        `json:"said" doc:"Its summary at the time"`
	Reason string        `json:"reason"`
	Record record.Object `json:"record" doc:"As it stands now, without its detail"`
}

// Told lists what agents were told, in every project unless one is named.
func (n *Node) Told(req Told) (out Tellings, err error) {
	names, _, err := n.scope(req.Reading, Everywhere{Unless: true})
	if err != nil {
		return out, err
	}
	all, err := n.Brief.Lately(names, req.Limit)
	out.Tellings = make([]Telling, len(all))
	for i := 0; i < len(all) && err == nil; i++ {
		t := all[i]
		out.Tellings[i] = Telling{
			TS: t.At.Format("2006-01-02T15:04:05.000Z07:00"), Project: t.Project, Agent: agent.Title(agent.Stored(t.To)), Subagent: t.Subagent, Session: t.Session, When: t.When,
			Prompt: excerpt.Clip(strings.TrimSpace(t.Prompt.Content), 400), Files: t.Files, Passages: append([]history.Passage{}, t.Passages...), Erased: t.Erased,
		}
		if t.Prompt.ID != 0 {
			out.Tellings[i].Turn = t.Prompt.UID.String()
		}
		out.Tellings[i].Records, err = n.given(t.Records)
	}
	return out, err
}

func (n *Node) given(told []brief.Given) ([]Given, error) {
	all, records := make([]Given, len(told)), make([]store.Record, len(told))
	for i, g := range told {
		all[i], records[i] = Given{Said: g.Summary, Reason: g.Reason}, g.Record
		if records[i].Detail, records[i].HasDetail = "", false; g.Said(g.Summary) {
			continue
		}
		versions, err := n.records.Versions(g.Record)
		if err != nil {
			return nil, err
		}
		slices.Reverse(versions)
		if j := slices.IndexFunc(versions, func(v record.Version) bool { return g.Said(v.Summary) }); j >= 0 {
			all[i].Said = versions[j].Summary
		}
	}
	objects, err := n.records.Objects(records...)
	for i, o := range objects {
		all[i].Record = o
	}
	return all, err
}
