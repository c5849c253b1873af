package hosts

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"

	"engrim/hosts/internal/transcript"
	"engrim/node"
)

// A spine makes events of one conversation's turns, which it must see in order.
type spine struct {
	source   string
	thinking bool
	tools    map[string]string // by call; empty for a call to engrim
}

func newSpine(h Host, thinking bool) spine {
	return spine{h.Info().Name, thinking, map[string]string{}}
}

// toolData is the data of a call, an edit or a result.
type toolData struct {
	Tool   string   `json:"tool,omitempty"`
	Call   string   `json:"call,omitempty"`
	Files  []string `json:"files,omitempty"`
	Failed bool     `json:"failed,omitempty"`
}

// of returns what was said in t, then its calls, then its results. It leaves out
// calls to engrim: they repeat memory, and would keep what is later forgotten.
func (s spine) of(t transcript.Turn) (events []node.Event) {
	add := func(kind, suffix, role, content string, data *toolData) {
		if strings.TrimSpace(content) == "" || t.Role == "" {
			return
		}
		e := node.Event{Kind: kind, Source: s.source, Session: t.Session, Role: role, Content: content, TS: timestamp(t.Time)}
		if t.ID != "" {
			e.ID = t.ID + suffix
		}
		if data != nil {
			e.Data, _ = json.Marshal(data) // plain data always marshals
		}
		events = append(events, e)
	}
	add(node.KindTurn, "", t.Role, t.Content(s.thinking), nil)
	for i, c := range t.Calls {
		if c.Own() {
			s.tools[c.ID] = ""
			continue
		}
		s.tools[c.ID] = cmp.Or(c.Tool, "tool")
		kind := node.KindToolCall
		if len(c.Edited) > 0 {
			kind = node.KindFileEdit
		}
		add(kind, "#call/"+cmp.Or(c.ID, strconv.Itoa(i)), transcript.Assistant, c.Text(), &toolData{Tool: c.Tool, Call: c.ID, Files: c.Edited})
	}
	for i, r := range t.Results {
		if tool, known := s.tools[r.CallID]; tool != "" || !known {
			add(node.KindToolResult, "#result/"+cmp.Or(r.CallID, strconv.Itoa(i)), "tool", transcript.Output(r.Text), &toolData{Tool: tool, Call: r.CallID, Failed: r.Failed})
		}
	}
	return events
}
