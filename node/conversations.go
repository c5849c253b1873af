package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"engrim/node/agent"
	"engrim/node/excerpt"
	"engrim/node/history"
	"engrim/node/inert"
	"engrim/node/internal/invalid"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/store"
	"engrim/store/search"
)

// Conversations asks for those in this machine's log.
type Conversations struct {
	Query string `json:"q" also:"query" max:"200" doc:"Words that one turn has; empty for the latest conversations"`
	Limit int    `json:"limit" also:"k" doc:"At most this many"`
	Reading
}

// ConversationList is some of them, the latest first.
type ConversationList struct {
	Conversations []Conversation `json:"conversations"`
	More          bool           `json:"more"`
}

// A Conversation sums one up.
type Conversation struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	Agent   string `json:"agent"`
	Title   string `json:"title" doc:"How it starts"`
	Last    string `json:"last" doc:"The time of its latest turn"`
	Turns   int    `json:"turns"`
	Version string `json:"version" doc:"What deleting it takes, so as to delete no turn that came later"`
	Match   *Turn  `json:"match,omitempty" doc:"For a search: the part of a turn that was found"`
}

// A Turn is one message of a conversation, without what has been forgotten.
type Turn struct {
	UID     string   `json:"uid" doc:"What a record cites as its evidence"`
	Role    string   `json:"role"`
	TS      string   `json:"ts"`
	Text    string   `json:"text"`
	Passage string   `json:"passage,omitempty" doc:"The receipt of the passage that it is in, if that settles something"`
	Settled []string `json:"settled,omitempty" doc:"Its lines that may be quoted to an agent"`
}

// Conversations lists or searches the conversations of a project, or of all unless one is named.
func (n *Node) Conversations(req Conversations) (list ConversationList, err error) {
	names, _, err := n.scope(req.Reading, Everywhere{Unless: true})
	if err = cmp.Or(err, n.Journal.CatchUp()); err != nil {
		return list, err
	}
	words := search.ContentWords(req.Query)
	leads, err := n.leads(names, words, req.Limit+1)
	if err != nil {
		return list, err
	}
	m, err := n.Projects.Naming()
	list.Conversations, list.More = []Conversation{}, len(leads) > req.Limit
	for i := 0; i < min(len(leads), req.Limit) && err == nil; i++ {
		lead, p := leads[i:i+1], m.Project(leads[i].Project, "")
		if slices.ContainsFunc(list.Conversations, func(c Conversation) bool { return c.ID == lead[0].Session && c.Project == p.Name }) {
			continue
		}
		var c Conversation
		if c, _, err = n.conversation(p, lead[0].Session); len(words) > 0 && err == nil {
			_, err = n.bin.Hush(p, lead, true)
			c.Match = new(turnOf(lead[0]))
			c.Match.Text = around(c.Match.Text, words)
		}
		list.Conversations = append(list.Conversations, c)
	}
	return list, err
}

// leads returns a turn of each conversation that has the words. If none has them all as they were typed, the index finds the nearest.
func (n *Node) leads(names, words []string, limit int) ([]store.Event, error) {
	sessions, err := n.store.Sessions(store.TurnFilter{Projects: names, AllOf: words}, limit)
	if err != nil {
		return nil, err
	} else if len(sessions) == 0 && len(words) > 0 {
		turns, err := n.store.SearchTurns(search.Query{Text: strings.Join(words, " "), Limit: min(4*limit, 1000)}, names)
		seen := map[string]bool{"": true}
		return slices.DeleteFunc(turns, func(t store.Event) (repeat bool) {
			repeat, seen[t.Session] = seen[t.Session], true
			return repeat
		}), err
	}
	ids := make([]int64, len(sessions))
	for i, s := range sessions {
		ids[i] = s.Latest
	}
	return n.store.Events(ids...)
}

// around returns the sentences of a text from the first that has one of the words.
func around(text string, words []string) string {
	sentences := excerpt.Sentences(text)
	first := slices.IndexFunc(sentences, func(sentence string) bool {
		sentence = strings.ToLower(sentence)
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(sentence, strings.ToLower(word)) })
	})
	return excerpt.Clip(strings.TrimSpace(strings.Join(sentences[max(first, 0):], "")), 300)
}

func turnOf(e store.Event) Turn {
	return Turn{UID: e.UID.String(), Role: e.Role, TS: e.TS, Text: strings.TrimSpace(inert.Text(e.Content))}
}

// conversation also returns the ids of its turns.
func (n *Node) conversation(p Project, id string) (c Conversation, ids []int64, err error) {
	if ids, err = n.store.SessionTurns(p.Names, id); err != nil {
		return c, nil, err
	}
	var ends []store.Event
	if len(ids) > 0 && id != "" {
		ends, err = n.store.Events(append(slices.Clone(ids[:min(len(ids), 4)]), ids[len(ids)-1])...)
	}
	if len(ends) == 0 {
		return c, nil, cmp.Or(err, invalid.Missing("%s has no conversation %.100q", p.Name, id))
	}
	_, err = n.bin.Hush(p, ends, true)
	first := ends[max(0, slices.IndexFunc(ends, func(e store.Event) bool { return e.Role == history.User && strings.TrimSpace(e.Content) != "" }))]
	return Conversation{
		ID: id, Project: p.Name, Agent: agent.Title(agent.Stored(first.Source)), Title: excerpt.Clip(strings.Join(strings.Fields(turnOf(first).Text), " "), 200),
		Last: record.Timestamp(ends[len(ends)-1].At), Turns: len(ids), Version: fmt.Sprint(len(ids), "-", slices.Max(ids)),
	}, ids, err
}

// InConversation is the argument of a verb on one conversation.
type InConversation struct {
	ID string `json:"id" required:"true" max:"512" doc:"The conversation's id"`
}

// Read asks for a page of a conversation.
type Read struct {
	InConversation
	Turn  string `json:"turn" max:"200" doc:"The uid of a turn that the page is to have; without it, the first page"`
	Limit int    `json:"limit" also:"k" doc:"Turns on a page"`
	Reading
}

// A Transcript is a page of a conversation.
type Transcript struct {
	Conversation Conversation `json:"conversation"`
	Turns        []Turn       `json:"turns" doc:"Oldest first, each cut at 20,000 characters"`
	Earlier      string       `json:"earlier,omitempty" doc:"The turn before this page"`
	Later        string       `json:"later,omitempty" doc:"The turn after it"`
}

// Read returns a page of a conversation, with what may be quoted of it.
func (n *Node) Read(req Read) (t Transcript, err error) {
	_, p, err := n.In(Writing(req.Reading))
	if err != nil {
		return t, err
	}
	n.History.Refresh()
	var ids []int64
	if t.Conversation, ids, err = n.conversation(p, req.ID); err != nil {
		return t, err
	}
	size, start := max(req.Limit, 1), 0
	if e, err := n.Journal.Event(req.Turn); err == nil { // one that is gone leads to the first page
		start = max(slices.Index(ids, e.ID), 0) / size * size
	}
	end := min(start+size, len(ids))
	events, err := n.store.Events(ids[max(start-1, 0):min(end+1, len(ids))]...)
	if err == nil {
		_, err = n.bin.Hush(p, events, true)
	}
	t.Turns = []Turn{}
	for i := 0; i < len(events) && err == nil; i++ {
		switch e, turn := events[i], turnOf(events[i]); {
		case start > 0 && e.ID == ids[start-1]:
			t.Earlier = turn.UID
		case end < len(ids) && e.ID == ids[end]:
			t.Later = turn.UID
		default:
			turn.Text = excerpt.Clip(turn.Text, 20_000)
			turn.Passage, turn.Settled, err = n.History.Settled(e)
			t.Turns = append(t.Turns, turn)
		}
	}
	return t, err
}

// DeleteConversation asks that one be erased.
type DeleteConversation struct {
	InConversation
	Seen
	Writing
}

// DeleteConversation erases a conversation for good, here and on the user's other devices.
func (n *Node) DeleteConversation(req DeleteConversation) (journal.Deleted, error) {
	n, p, err := n.In(req.Writing)
	if err != nil {
		return journal.Deleted{}, err
	}
	c, _, err := n.conversation(p, req.ID)
	if err != nil {
		return journal.Deleted{}, err
	} else if req.Version != "" && req.Version != c.Version {
		return journal.Deleted{}, fmt.Errorf("the conversation has %w; read it again", ErrChanged)
	}
	return n.Journal.Delete(p, journal.Delete{Session: req.ID})
}
