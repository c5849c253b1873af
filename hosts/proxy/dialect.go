package proxy

import (
	"strings"

	"github.com/tidwall/gjson"
)

// A dialect is one model API.
type dialect struct {
	history  string // the key of the messages
	textPart string // the type of a text part in a user's message
	// addSystem returns the splice that puts text after the system prompt.
	addSystem func(body object, text string) splice
	// readEvent takes in one event of a streamed answer, and readWhole an answer that came in one piece.
	readEvent, readWhole func(*reply, gjson.Result)
}

func dialectOf(path string) *dialect {
	switch path = strings.TrimSuffix(path, "/"); {
	case strings.HasSuffix(path, "/chat/completions"):
		return &dialect{"messages", "text", addSystemMessage, chatEvent, func(r *reply, v gjson.Result) { r.take(v.Get("choices.0.message")) }}
	case strings.HasSuffix(path, "/v1/messages"):
		return &dialect{"messages", "text", addToField("system"), messagesEvent, (*reply).take}
	case strings.HasSuffix(path, "/responses"):
		return &dialect{"input", "input_text", addToField("instructions"), responsesEvent, responsesWhole}
	}
	return nil
}

// A message is one item of a conversation, in any dialect.
type message struct {
	role    string
	text    string
	calls   []toolUse
	results []toolUse
	content gjson.Result
}

// A toolUse is a tool's call with its input, or its result.
type toolUse struct{ id, name, text string }

// An object is a JSON object by key. Of a key given twice the last counts, as it does upstream.
type object struct {
	at     int // the offset of its brace
	fields map[string]gjson.Result
}

func objectOf(v gjson.Result) object {
	o := object{v.Index, map[string]gjson.Result{}}
	v.ForEach(func(key, value gjson.Result) bool { o.fields[key.Str] = value; return true })
	return o
}

func readMessage(item gjson.Result) (m message) {
	fields := objectOf(item).fields
	m.role, m.content = fields["role"].Str, fields["content"]
	switch kind := fields["type"].Str; {
	case m.role == "tool":
		m.results = []toolUse{{id: fields["tool_call_id"].Str, text: textOf(m.content)}}
	case strings.HasSuffix(kind, "_call_output"):
		m.role, m.results = "tool", []toolUse{{id: fields["call_id"].Str, text: textOf(fields["output"])}}
	case strings.HasSuffix(kind, "_call"):
		m.role, m.calls = "assistant", []toolUse{{fields["call_id"].Str, fields["name"].Str, fields["arguments"].String() + fields["input"].String()}}
	default:
		m.text = textOf(m.content)
		for _, call := range fields["tool_calls"].Array() {
			m.calls = append(m.calls, toolUse{call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments").String()})
		}
		for _, block := range parts(m.content) {
			switch block.Get("type").Str {
			case "tool_use":
				m.calls = append(m.calls, toolUse{block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw})
			case "tool_result":
				m.results = append(m.results, toolUse{id: block.Get("tool_use_id").Str, text: textOf(block.Get("content"))})
			}
		}
	}
	return m
}

// parts returns the elements of an array, each knowing its place in the body.
func parts(array gjson.Result) (elements []gjson.Result) {
	if array.IsArray() {
		array.ForEach(func(_, element gjson.Result) bool { elements = append(elements, element); return true })
	}
	return elements
}

// textOf returns the words of a content, which is a string or a list of parts.
func textOf(content gjson.Result) string {
	return strings.TrimSpace(strings.Join(texts(content), "\n"))
}

func texts(content gjson.Result) []string {
	all := []string{content.Str}
	for _, part := range parts(content) {
		if strings.HasSuffix(part.Get("type").Str, "text") {
			all = append(all, part.Get("text").Str)
		}
	}
	return all
}

// A reply is the model's answer, as far as it has come.
type reply struct {
	id    string // of a stored response, which the next request may continue
	text  strings.Builder
	calls []toolUse
	// streamed reports that text holds deltas of the item under way.
	streamed bool
	// places says which of calls each index of a chat stream stands for: their pieces may alternate.
	places map[int64]int
}

// What is kept of a reply: bytes of its text, and tool calls.
const (
	maxKept  = 512 << 10
	maxCalls = 1000
)

func (r *reply) call(calls ...toolUse) {
	r.calls = append(r.calls, calls[:min(len(calls), maxCalls-len(r.calls))]...)
}

func (r *reply) say(text string) {
	if r.text.Len() < maxKept {
		r.text.WriteString(text)
	}
}

func (r *reply) argue(call int, more string) {
	if call >= 0 && len(r.calls[call].text) < 16<<10 {
		r.calls[call].text += more
	}
}

func (r *reply) take(item gjson.Result) {
	m := readMessage(item)
	if m.text != "" {
		r.say(m.text + "\n")
	}
	r.call(m.calls...)
}

func chatEvent(r *reply, event gjson.Result) {
	choice := event.Get("choices.0")
	if choice.Get("index").Int() != 0 {
		return
	}
	r.say(choice.Get("delta.content").Str)
	for _, call := range choice.Get("delta.tool_calls").Array() {
		if r.places == nil {
			r.places = map[int64]int{}
		}
		index, id := call.Get("index").Int(), call.Get("id").Str
		at, known := r.places[index]
		if id != "" && (!known || r.calls[at].id != id) { // some servers give every call the index 0
			if at = len(r.calls); at == maxCalls {
				continue
			}
			r.call(toolUse{id: id, name: call.Get("function.name").Str})
			r.places[index] = at
		} else if !known {
			at = len(r.calls) - 1
		}
		r.argue(at, call.Get("function.arguments").Str)
	}
}

func messagesEvent(r *reply, event gjson.Result) {
	switch block := event.Get("content_block"); block.Get("type").Str {
	case "text":
		r.say("\n" + block.Get("text").Str)
	case "tool_use":
		r.call(toolUse{id: block.Get("id").Str, name: block.Get("name").Str})
	}
	r.say(event.Get("delta.text").Str)
	r.argue(len(r.calls)-1, event.Get("delta.partial_json").Str)
}

// responsesEvent takes an item's text from its deltas, or else from the event
// that ends it, or else from the one that ends the response: servers differ.
func responsesEvent(r *reply, event gjson.Result) {
	switch event.Get("type").Str {
	case "response.created":
		r.id = event.Get("response.id").Str
	case "response.output_text.delta":
		r.say(event.Get("delta").Str)
		r.streamed = true
	case "response.output_item.done":
		if item := event.Get("item"); r.streamed && item.Get("type").Str == "message" {
			r.say("\n")
			r.streamed = false
		} else {
			r.take(item)
		}
	case "response.completed":
		if r.id = event.Get("response.id").Str; r.text.Len() == 0 && len(r.calls) == 0 {
			responsesWhole(r, event.Get("response"))
		}
	}
}

func responsesWhole(r *reply, response gjson.Result) {
	r.id = response.Get("id").Str
	for _, item := range response.Get("output").Array() {
		r.take(item)
	}
}
