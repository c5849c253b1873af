package told

import (
	"encoding/json"
	"iter"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"engrim/node/note"
)

// LogDays is how far back a [Log] is read.
const LogDays = 14

// A Log notes each time that an agent was told something, in a file for each day. It names records and passages, and
// has prompts and paths only as short hashes. So there is nothing in it to erase when any of those is forgotten.
type Log struct{ folder, store string }

// LogOf returns that of one store.
func LogOf(home, store string) Log { return Log{filepath.Join(home, "told"), store} }

// An Entry is one answer to an agent.
type Entry struct {
	At       int64     `json:"at"` // Unix milliseconds
	Project  string    `json:"project"`
	To       string    `json:"to"`
	Session  string    `json:"session,omitempty"`
	Subagent bool      `json:"subagent,omitempty"`
	Prompt   string    `json:"prompt,omitempty"` // see [PromptHash]
	Files    []string  `json:"files,omitempty"`  // see [LookedAt]
	Start    bool      `json:"start,omitempty"`
	Records  []Given   `json:"records,omitempty"`
	Passages []Passage `json:"passages,omitempty"`
}

// A Passage is one in an [Entry].
type Passage struct {
	Receipt string `json:"r"`
	// Lines has, by event, the [TextHash] of each line that was quoted.
	Lines map[int64][]string `json:"l"`
}

// Given is a record in an [Entry].
type Given struct {
	UID     string `json:"u"`
	Summary string `json:"s"` // see [TextHash]
	Reason  string `json:"r"`
}

// PromptHash tells a prompt from the others of its conversation. It goes by the start, which is least likely to be masked or cut in the log.
func PromptHash(prompt string) string { return hash(prompt[:min(len(prompt), 48)]) }

// TextHash tells a record's summary from those that it has had before or since, and a line from the others of its turn.
func TextHash(text string) string { return hash(text) }

func (l Log) file(day time.Time) note.File {
	return note.In(l.folder, l.store, day.UTC().Format(time.DateOnly))
}

// Add notes an entry, if it can.
func (l Log) Add(e Entry) {
	line, _ := json.Marshal(e) // plain data always marshals
	// The leading line break ends whatever a killed process left half written.
	if l.file(time.UnixMilli(e.At)).Append("\n"+string(line)) == nil && e.Start {
		_ = note.Sweep(l.folder) // the next start tries again
	}
}

// Entries returns those of the last days, the latest first.
func (l Log) Entries(now time.Time) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for day := range LogDays + 1 {
			for _, line := range slices.Backward(strings.Split(l.file(now.UTC().AddDate(0, 0, -day)).Get(), "\n")) {
				if e := (Entry{}); json.Unmarshal([]byte(line), &e) == nil && !yield(e) {
					return
				}
			}
		}
	}
}
