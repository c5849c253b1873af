// Package adapter says what engrim needs to know about a coding agent.
//
// Each agent has a package below hosts that implements [Host], and any of
// [Historian], [Archivist], [Borrower] and [Adviser]. It translates that agent's
// payloads, outputs, transcripts and settings, and does nothing else.
package adapter

import (
	"encoding/json"
	"strings"
	"time"

	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
)

// A Host is one coding agent.
type Host interface {
	Info() Info

	// Event says what a hook call means. It must cope with any payload, or none.
	Event(Call) Event
	// Reply words the outcome of an event as the host wants it.
	Reply(Event, Outcome) Reply
	// Sample is a payload that the host could send with one of its wired
	// events when it runs in dir and text has just been said.
	Sample(event, dir, text string) Fields

	// Detected reports whether the host's configuration folder exists.
	Detected(wiring.Env) bool
	// Parts is what makes the host call engrim.
	Parts(wiring.Env) []wiring.Part
}

// A Historian is a host that keeps its conversations as JSON Lines.
type Historian interface {
	// Turns is the host's [transcript.Format].
	Turns(transcript.Line) []transcript.Turn
}

// A Borrower is a host that also runs the hooks wired for Claude Code.
type Borrower interface {
	// Sent reports whether such a call came from this host.
	Sent(Call) bool
}

// An Adviser is a host that needs something from the user once it is wired.
type Adviser interface {
	// Advice returns what is left to do, if anything.
	Advice(wiring.Env) string
}

// Info names a host.
type Info struct {
	Name    string   // for --agent and for setup's flag
	Aliases []string // other spellings of both
	Title   string
	Key     string // in doctor's JSON
	// PerProject marks wiring that lands in the project, so only on request.
	PerProject bool
}

// A Kind is a moment in a session, as engrim sees it.
type Kind string

// The kinds of event.
const (
	Ignore  Kind = ""
	Start   Kind = "start"   // give the pack, and catch up on earlier sessions
	Prompt  Kind = "prompt"  // give the records that bear on the prompt
	Compact Kind = "compact" // the pack is about to be lost, and no start will follow
	Capture Kind = "capture" // log what was said
	Stop    Kind = "stop"    // the agent wants to end its turn: log, then apply the gate
)

// A Call is one run of a hook command.
type Call struct {
	Kind    Kind // as the command line has it
	Payload Payload
	Env     wiring.Env
	Dir     string // the process's working directory
}

// An Event is a [Call] in engrim's terms.
type Event struct {
	Kind    Kind
	Session string
	Dir     string // where the agent works; empty if it has no folder open
	Prompt  string
	Budget  int // the pack's size, if the payload sets it

	Pack   Delivery
	Repeat bool // Stop: the gate has already held this turn back
	// Unguarded marks a Stop whose host never says Repeat, so engrim must remember.
	Unguarded bool

	Transcript string            // a file to read what is new from
	Lag        time.Duration     // how long to wait for the answer to reach that file
	Earlier    []string          // Start: files of earlier sessions that may have ended unseen
	Said       []transcript.Turn // turns from the payload, which a transcript may repeat
	Turns      []transcript.Turn // turns from the payload that have their final ids

	Markdown    string // Start: the folder of the host's own memory, to be imported once
	OwnMarkdown bool   // the user has named that folder
	// Namesakes finds the folders whose Earlier and Markdown are the same as Dir's. It is nil if they may be any folder's.
	Namesakes func() []string
}

// A Delivery says when an event brings the pack.
type Delivery int

// The deliveries.
const (
	// Usual is at a Start, and at a Prompt only after a Compact or a Deferred start.
	Usual Delivery = iota
	// Resumed is a Start whose context still holds the earlier pack. It gets
	// another only if the records have changed.
	Resumed
	// Deferred is a Start that leaves the pack to the next Prompt.
	Deferred
	// ResumedDeferred is both.
	ResumedDeferred
	// Always is for a host that keeps injected text for one model call.
	Always
	// Never is for a host that takes no text from hooks.
	Never
)

// An Outcome is what came of an event.
type Outcome struct {
	Context string // text for the model, within every host's size cap
	Block   string // why the agent may not stop yet
	Logged  int
	Failed  bool // the turns are not in the store yet
}

// A Reply is what a hook prints, and its exit status.
type Reply struct {
	Stdout, Stderr string
	Exit           int
}

// Fields is a JSON object to be sent.
type Fields = map[string]any

// JSON is a reply of one object.
func JSON(fields Fields) Reply {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(fields) // strings, numbers and maps of them always encode
	return Reply{Stdout: out.String()}
}

// Nested replies in Claude Code's manner, which several hosts have adopted.
// start and prompt are the host's names for those events.
func Nested(e Event, o Outcome, start, prompt string) Reply {
	name := map[Kind]string{Start: start, Prompt: prompt}[e.Kind]
	switch {
	case o.Block != "":
		return Reply{Stderr: o.Block + "\n", Exit: 2}
	case name == "":
		return Reply{}
	}
	return JSON(Fields{"hookSpecificOutput": Fields{"hookEventName": name, "additionalContext": o.Context}})
}
