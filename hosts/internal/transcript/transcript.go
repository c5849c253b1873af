// Package transcript reads the conversations that coding agents keep on disk.
//
// Each host supplies a [Format] for one line of its JSON Lines file. [Open]
// reads such a file from where the last reader stopped, so a hook can take what is new and an
// import can take it all. What a host or engrim injected is never returned as
// something a person said, and tool output is kept apart from what was said.
package transcript

import (
	"slices"
	"strings"
	"time"

	"engrim/node/journal"
	"engrim/node/spoken"
)

// The two speakers of a conversation.
const (
	User      = "user"
	Assistant = "assistant"
)

// A Turn is one message of a conversation.
type Turn struct {
	ID       string // the same each time the message is read
	Session  string
	Dir      string // where the agent ran, if the file says
	Role     string
	Time     time.Time // zero if the file doesn't say
	Text     string
	Thinking string
	Calls    []Call
	Results  []Result // of its own calls, or of earlier ones
	Early    bool     // it is from a payload or a copy, and a transcript may repeat it under another id

	// Void says why the message does not belong in the log, which may have it all the same.
	Void string
	// Amended says that the turn comes a second time, since one of its calls came to nothing.
	Amended bool
	// Missed says that version 2.0 passed over the message.
	Missed bool
	// Former is the session under which version 2.0 logged the message, and FormerID its id there, if those were others.
	Former, FormerID string

	// Rewind is all that a turn without a role holds. A host that has no transcript file tells of one in this way.
	Rewind *journal.Rewind
}

// Settled returns t with each call marked that its own results show to have come to nothing.
func (t Turn) Settled() Turn {
	t.Calls = slices.Clone(t.Calls)
	for _, r := range t.Results {
		if i := slices.IndexFunc(t.Calls, func(c Call) bool { return c.ID == r.CallID }); i >= 0 {
			t.Calls[i].Undone = r.undoes(t.Calls[i].Tool)
		}
	}
	return t
}

// Content is what the log keeps of a turn: its text, then a line for each call
// that changed something.
func (t Turn) Content(thinking bool) string {
	var lines []string
	if thinking && t.Thinking != "" {
		lines = append(lines, spoken.Thinking+t.Thinking)
	}
	if t.Text != "" {
		lines = append(lines, t.Text)
	}
	for _, c := range t.Calls {
		lines = append(lines, c.actions()...)
	}
	return strings.Join(lines, "\n")
}
