package handover

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"engrim/node/excerpt"
	"engrim/node/spoken"
	"engrim/store"
)

// The limits of a hand-over. Lengths are in characters.
const (
	maxAsked  = 240
	maxAnswer = 200
	maxItem   = 240
	maxItems  = 4
	maxFiles  = 8
	// maxCounted is how many files are counted.
	maxCounted = 40
	// lookBack is for how many further requests something that was left open still counts.
	lookBack = 3
)

// An exchange is a message of the user's and what the agent last said to it.
type exchange struct {
	prompt, reply store.Event
	said          message
	cutOff        bool // the agent's last turn was a step of its work
}

// sumUp returns nil for a conversation that came to nothing. used are the events that the result rests on.
func sumUp(turns, tools []store.Event, root string) (_ *Handover, used map[int64]bool) {
	last := turns[len(turns)-1]
	h, used := &Handover{Agent: last.Source, At: last.At}, map[int64]bool{last.ID: true}
	h.listFiles(turns, tools, root, used)

	exchanges := divide(turns)
	first, latest := -1, -1 // requests
	for i := range exchanges {
		if exchanges[i].said = hear(exchanges[i].prompt.Content); exchanges[i].said.asks() {
			first, latest = i, i
			break
		}
	}
	// from is where the end starts: with the last few requests, or whatever set the agent to work.
	from, requests := len(exchanges), 0
	for ; from > max(first, 0) && requests < lookBack && len(exchanges)-from < 4*lookBack; from-- {
		x := &exchanges[from-1]
		if from-1 != first {
			x.said = hear(x.prompt.Content)
		}
		if x.said.asks() {
			latest, requests = max(latest, from-1), requests+1
		}
	}
	if first < 0 && h.Files == nil {
		return nil, nil
	}
	for _, i := range slices.Compact([]int{first, latest}) {
		if i < 0 {
			break
		}
		used[exchanges[i].prompt.ID] = true
		if text := opening(exchanges[i].said.request, maxAsked); text != "" && !slices.Contains(h.Asked, text) {
			h.Asked = append(h.Asked, text)
		}
	}
	h.findOpen(exchanges[from:], used)
	if h.blank() {
		return nil, nil
	}
	return h, used
}

func (h *Handover) blank() bool { return len(h.Asked)+len(h.Files)+len(h.Open)+len(h.Answer) == 0 }

func divide(turns []store.Event) (exchanges []exchange) {
	for _, t := range turns {
		if t.Role == "user" || exchanges == nil {
			exchanges = append(exchanges, exchange{})
		}
		switch x := &exchanges[len(exchanges)-1]; t.Role {
		case "user":
			x.prompt = t
		case "assistant":
			end := strings.TrimSpace(t.Content)
			end = end[strings.LastIndexByte(end, '\n')+1:]
			x.reply, x.cutOff = t, strings.HasPrefix(end, spoken.Changed) || strings.HasPrefix(end, spoken.Ran)
		}
	}
	return exchanges
}

// findOpen finds what the end of a conversation left open. What was open and came up again has been seen to.
func (h *Handover) findOpen(end []exchange, used map[int64]bool) {
	var open []string
	var offered []string // by the last reply; the user's next word settles it
	for _, x := range end {
		used[x.prompt.ID], used[x.reply.ID] = true, true
		reply := report(x.reply.Content)
		if x.said.asks() || x.said.assents {
			if x.said.assents && !x.said.asks() && !x.cutOff && x.reply.ID != 0 {
				open = nil
			}
			offered, h.Unanswered = nil, x.reply.ID == 0 || x.cutOff
			if h.Answer = ""; !h.Unanswered {
				h.Answer, offered = opening(reply.statements, maxAnswer), reply.questions
				open = slices.DeleteFunc(open, func(item string) bool { return takenUp(item, slices.Concat(x.said.request, reply.statements)) })
			}
		} else if x.said.recaps {
			continue // the reply retells an earlier conversation
		}
		for _, item := range slices.Concat(x.said.open, reply.open) {
			open = append(slices.DeleteFunc(open, func(earlier string) bool { return earlier == item }), item)
		}
	}
	open = slices.DeleteFunc(append(open, offered...), func(item string) bool {
		return len([]rune(item)) > maxItem || slices.ContainsFunc(h.Asked, func(asked string) bool { return strings.Contains(asked, item) })
	})
	if h.Open = open[max(0, len(open)-2*maxItems):]; len(h.Open) > maxItems {
		h.Open = append(h.Open[:maxItems-1:maxItems-1], h.Open[len(h.Open)-1]+" "+excerpt.Cut)
	}
}

// opening returns the first of some sentences, as many as fit.
func opening(sentences []string, width int) string {
	text := ""
	for _, s := range sentences {
		if text = strings.TrimSpace(text + " " + s); len(text) > 8*width {
			break
		}
	}
	return Shorten(text, width)
}

// Shorten cuts a request at a sentence's end, or at a word's if its first sentence is too long.
func Shorten(text string, width int) string {
	if short := excerpt.Of(text, width); short != excerpt.Cut {
		return short
	}
	text = strings.TrimSuffix(excerpt.Clip(text, width), excerpt.Cut)
	if space := strings.LastIndexByte(text, ' '); space > len(text)/2 {
		text = text[:space]
	}
	return text + excerpt.Cut
}

// listFiles goes by the edits that did not fail, or where no tool's events are kept, by the turns.
func (h *Handover) listFiles(turns, tools []store.Event, root string, used map[int64]bool) {
	var files []string
	add := func(e store.Event, path string) {
		if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
			path = rel
		} else if root != "" && filepath.IsAbs(path) {
			if path = within(root, path); path == "" {
				return // the agent's plans and scratch files are not the project's
			}
		}
		if path = filepath.ToSlash(filepath.Clean(path)); len(files) < maxCounted && len(path) <= maxItem && path != "." && !slices.Contains(files, path) {
			files, used[e.ID] = append(files, path), true
		}
	}
	failed, edits := map[string]bool{}, false
	for _, e := range slices.Backward(tools) {
		var data struct {
			Call   string
			Files  []string
			Failed bool
		}
		if json.Unmarshal([]byte(e.Data), &data) != nil && !strings.Contains(e.Content, "\n") {
			data.Files = []string{e.Content}
		}
		if data.Failed {
			failed[data.Call] = data.Call != ""
		} else if edits = true; !failed[data.Call] {
			for _, path := range data.Files {
				add(e, path)
			}
		}
	}
	for _, t := range slices.Backward(turns) {
		if t.Role != "assistant" || !strings.Contains(t.Content, spoken.Changed) {
			continue
		}
		for line := range strings.Lines(t.Content) {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), spoken.Changed); ok && !edits {
				add(t, path)
			}
		}
	}
	h.Files, h.MoreFiles = files[:min(len(files), maxFiles)], max(0, len(files)-maxFiles)
}

// within returns a path from root if it leads there through a symbolic link, or "".
func within(root, path string) string {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			if rel, err := filepath.Rel(root, target+path[len(dir):]); err == nil && filepath.IsLocal(rel) {
				return rel
			}
			break
		}
	}
	return ""
}
