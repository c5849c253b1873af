package proxy

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"engrim/hosts/internal/transcript"
	"engrim/node/journal"
	"engrim/node/redact"
	"engrim/node/spoken"
)

// An exchange is one request and its answer.
type exchange struct {
	api     *dialect
	project string
	keys    []string // the client's API keys, to keep out of the log

	naming
	hooked bool // engrim's hooks already serve this agent
	bound  bool // the upstream holds, or has signed, what came before its last prompt

	body     object
	messages []message
	news     int // the index of the first message that the model has not seen
	prompts  int // how many of the messages are prompts

	conversation *conversation
	unsent       int             // the prompts before its first: the server holds them, or they were compacted
	events       []journal.Event // what the client adds with this request
}

// newExchange reads a request. here stands for its project if it names none.
func newExchange(api *dialect, project, here string, header http.Header, body []byte) *exchange {
	x := &exchange{api: api, project: project, body: objectOf(gjson.ParseBytes(body))}
	for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key"} {
		if key := strings.TrimPrefix(header.Get(name), "Bearer "); len(key) >= 12 {
			x.keys = append(x.keys, key)
		}
	}
	top := x.body.fields
	if input := top[api.history]; input.Type == gjson.String && api.history == "input" {
		x.messages = []message{{role: "user", text: input.Str, content: input}}
	} else {
		for _, item := range parts(input) {
			x.messages = append(x.messages, readMessage(item))
		}
	}
	for i, m := range x.messages {
		if x.messages[i].before = x.prompts; m.prompts() {
			x.prompts++
		} else if m.role == "assistant" {
			x.news = i + 1
		}
		x.bound = x.bound || m.signed
		x.hooked = x.hooked || m.role != "assistant" && strings.Contains(m.text, spoken.Title)
	}
	x.bound = x.bound || x.continuesThread()
	x.hooked = x.hooked || strings.Contains(textOf(top["system"])+top["instructions"].Str, spoken.Title)
	x.scope = cmp.Or(project, here)
	x.name(header)
	return x
}

func (x *exchange) continuesThread() bool {
	return x.body.fields["thread"].Get("type").Str == "continue"
}

// takesSystem reports whether the request is to carry the pack. A thread keeps the system prompt that it was
// created with, so there the pack goes only where the client repeats that. Claude Code's line for billing is no part of it.
func (x *exchange) takesSystem() bool {
	if !x.continuesThread() {
		return len(x.messages) > 0 || x.api.history == "input"
	}
	return slices.ContainsFunc(texts(x.body.fields["system"]), func(text string) bool {
		return text != "" && !strings.HasPrefix(text, "x-anthropic-billing-header:")
	})
}

// typed returns what a person wrote in m. Agents send their instruction files and notices as the user's too.
func (m message) typed() string {
	if m.role != "user" {
		return ""
	}
	return spoken.By(m.role, strings.Join(slices.DeleteFunc(texts(m.content), spoken.Generated), "\n"))
}

// own reports whether a call goes to engrim. Logged, it and its result would keep what is later forgotten.
func (call toolUse) own() bool {
	return transcript.NewCall(call.id, call.name, []byte(call.text)).Own()
}

// prompt returns the index and the words of what the user has just said, or -1.
func (x *exchange) prompt() (int, string) {
	for i := len(x.messages) - 1; i >= x.news; i-- {
		if said := x.messages[i].typed(); said != "" {
			return i, said
		}
	}
	return -1, ""
}

// slot names a prompt by its place in the whole conversation and its words, so that a rewritten history gets no stale note.
func (x *exchange) slot(i int) string {
	return digest(fmt.Sprint(x.unsent+x.messages[i].before), x.messages[i].text)
}

// event makes an event of this conversation.
func (x *exchange) event(kind, id, role, text string) journal.Event {
	for _, key := range x.keys {
		text = strings.ReplaceAll(text, key, redact.Mask)
	}
	session := x.conversation.session
	// Cloned, or the event would keep the whole request in memory.
	text = strings.Clone(journal.FitEvent(text))
	// It may be logged much later, and whether capture was off goes by this time.
	said := time.Now().Format("2006-01-02T15:04:05.000000-07:00")
	return journal.Event{Source: "proxy", Session: session, Kind: kind, ID: digest(session, kind, id), Role: role, Content: text, TS: said}
}

// collect notes what the client adds with this request, and lets go of the rest.
func (x *exchange) collect() {
	for i, m := range x.messages[x.news:] {
		if said := m.typed(); said != "" {
			x.events = append(x.events, x.event(journal.KindTurn, x.slot(x.news+i), "user", said))
		}
		for _, result := range m.results {
			if !x.answersOwn(result) {
				x.events = append(x.events, x.event(journal.KindToolResult, result.id+result.text, "tool", spoken.Output(result.text)))
			}
		}
	}
	x.body, x.messages = object{}, nil
}

func (x *exchange) answersOwn(result toolUse) bool {
	return len(x.answers) > 0 && x.conversation.own[result.id] || slices.ContainsFunc(x.messages, func(m message) bool {
		return slices.ContainsFunc(m.calls, func(call toolUse) bool { return call.id == result.id && call.own() })
	})
}

// replyEvents returns what the model added.
func (x *exchange) replyEvents(r *reply) (events []journal.Event) {
	if text := strings.TrimSpace(r.text.String()); text != "" {
		if r.text.Len() >= maxKept { // the rest was dropped, perhaps in the midst of a secret
			text, _ = redact.Head(text, maxKept-16<<10)
		}
		events = append(events, x.event(journal.KindTurn, fmt.Sprint(r.id, " ", x.unsent+x.prompts, x.news, text), "assistant", text))
	}
	for _, call := range r.calls {
		if !call.own() {
			events = append(events, x.event(journal.KindToolCall, call.id+call.text, "assistant", call.name+" "+call.text))
		}
	}
	return events
}
