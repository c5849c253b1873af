package node

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"engrim/store"
)

// Recall returns the records that best match q, or the newest if q has no text.
func (n *Node) Recall(p Project, q Query) ([]store.Record, error) {
	if strings.TrimSpace(q.Text) == "" {
		return n.List(p, q)
	}
	return n.store.Search(q.Text, n.filter(p, q), max(q.Limit, 0))
}

// RankTurns returns the turns of the project's log that best match text.
func (n *Node) RankTurns(p Project, text string, limit int) ([]store.Turn, error) {
	return n.store.SearchTurns(text, p.Names, max(limit, 0))
}

// The budgets, in characters, when the caller has no other.
const (
	DefaultPackBudget   = 4000
	DefaultAssistBudget = 600
)

// A Request says what to hand an agent.
type Request struct {
	Budget   int    // characters of Text
	MaxBytes int    // bytes of Text; 0 for no bound
	Prompt   string // Assist only
	Limit    int    // Assist only: records
	Session  string // the conversation, if there is one
}

// A Pack is text for an agent.
type Pack struct {
	Text    string
	Records []store.Record // those in Text, in the order in which they were picked
	Active  int            // how many there were to pick from
}

// StartPack returns what an agent should know when a conversation starts.
func (n *Node) StartPack(p Project, req Request) (Pack, error) {
	records, err := n.List(p, Query{Limit: 200})
	if err != nil {
		return Pack{}, err
	}
	pack := fill("🧠 engrim · "+p.Name, records, req)
	pack.Active, err = n.store.Count(store.Filter{Projects: n.Scope(p)})
	return pack, err
}

// Assist returns the records that bear on a prompt, or an empty pack.
func (n *Node) Assist(p Project, req Request) (Pack, error) {
	records, err := n.store.Search(req.Prompt, n.filter(p, Query{}), req.Limit)
	if err != nil || len(records) == 0 {
		return Pack{}, err
	}
	return fill("🧠 engrim · related memory", records, req), nil
}

func fill(title string, records []store.Record, req Request) Pack {
	pack := Pack{Text: title}
	for _, r := range records {
		text := pack.Text + fmt.Sprintf("\n- #%s [%s] %s", r.UID.Short(), r.Type, r.Summary)
		if utf8.RuneCountInString(text) <= req.Budget && (req.MaxBytes == 0 || len(text) <= req.MaxBytes) {
			pack.Text, pack.Records = text, append(pack.Records, r)
		}
	}
	return pack
}
