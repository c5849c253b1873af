// Package adapter says what engrim needs to know about a coding agent.
//
// Each agent has a package below hosts/agent that declares one [Host]. It translates
// that agent's payloads, outputs, transcripts and settings, and does nothing else.
package adapter

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
	"engrim/node/agent"
)

// A Host is one coding agent.
type Host struct {
	Name       string // as in the table of [agent]
	Key        string // in doctor's JSON, if that is not Name
	PerProject bool   // its wiring lands in the project, so only on request

	// Event says what a hook call means. It must cope with any payload, or none, and
	// understand a plain one: prompt, file_path, cwd and session_id, which [Call.Event] reads.
	Event func(Call) Event
	// Reply words the outcome of an event as the host wants it.
	Reply func(Event, Outcome) Reply
	// Detected reports whether the host's configuration folder exists.
	Detected func(wiring.Env) bool
	// Wire returns what makes the host call engrim. Call it through [Host.Parts].
	Wire func(wiring.Env) []wiring.Part

	// The rest are nil for a host that has no use for them.

	// WireRepo returns what makes its cloud agent call engrim, in the project's own files. Call it through [Host.Parts].
	WireRepo func(wiring.Env) []wiring.Part
	// ProjectSettings names the files of a project that can have hooks like those of the user's own settings.
	ProjectSettings []string
	// Turns reads the conversations that it keeps as JSON Lines.
	Turns transcript.Format
	// Archives lists the files that hold its past conversations. It is called often, and opens none.
	Archives func(wiring.Env) []Archive
	// Sent reports whether a call of a hook that is wired for Claude Code came from this host.
	Sent func(Call) bool
	// BorrowsUsers says that it runs those in the user's own settings too, and not only a project's.
	BorrowsUsers bool
	// Advice returns what the user must still do once it is wired, if anything.
	Advice func(wiring.Env) string
	// Misplaced returns the parts that version 2.0 put where the host does not look, until it has been wired where it does.
	Misplaced func(wiring.Env) []wiring.Part
	// Obstacles names the settings that keep it from running engrim's hooks.
	Obstacles func(wiring.Env) []string
	// Fallbacks names the files, besides CLAUDE.md, that it loads only from a project without an AGENTS.md.
	Fallbacks func(wiring.Env) []string
}

// AnyOf is Detected for a host that is installed if any of these paths is there.
func AnyOf(paths ...func(wiring.Env) string) func(wiring.Env) bool {
	return func(env wiring.Env) bool {
		return slices.ContainsFunc(paths, func(path func(wiring.Env) string) bool { return wiring.Exists(path(env)) })
	}
}

// Title is the host's name for people.
func (h *Host) Title() string {
	a, _ := agent.Find(h.Name)
	return a.Title
}

// Parts is the host's wiring on a machine, or in a repository.
func (h *Host) Parts(env wiring.Env) (parts []wiring.Part) {
	if env.Agent = h.Name; !env.Repo {
		return h.Wire(env)
	} else if h.WireRepo != nil {
		for _, p := range h.WireRepo(env) {
			parts = append(parts, p.Committed(env.Project))
		}
	}
	return parts
}

// Hooked reports whether the host has a hook of engrim's for that kind of moment.
func (h *Host) Hooked(env wiring.Env, kind moment.Kind) bool {
	return slices.ContainsFunc(h.Parts(env), func(p wiring.Part) bool {
		return p.Kind == wiring.KindHooks && slices.ContainsFunc(p.Commands(), func(c wiring.Command) bool { return c.Kind == kind })
	})
}

// Wired reports whether the host calls engrim at all.
func (h *Host) Wired(env wiring.Env) bool {
	return slices.ContainsFunc(h.Parts(env), func(p wiring.Part) bool { return len(p.Commands()) > 0 || h.PerProject && p.Present() })
}

// A Call is one run of a hook command.
type Call struct {
	Kind    moment.Kind // as the command line has it
	Payload Payload
	Env     wiring.Env
	Dir     string // the process's working directory
	Repo    bool   // it comes from this host's own file in a repository
}

// An Event is a [Call] in engrim's terms.
type Event struct {
	Kind    moment.Kind
	Session string
	Dir     string // where the agent works; empty if it has no folder open
	Prompt  string
	Budget  int // the pack's size, if the payload sets it

	Files []string // File: those that the tool reads or edits, as absolute paths
	Cwd   string   // File: where the tool runs, if the agent may have left Dir
	Name  string   // File: the host's name for the event, which may come before the tool or after it

	Subagent     string // the id of the subagent that the event comes from, within Session
	SubagentType string // of the subagent that starts, or that Brief is for
	Brief        string // File: the tool is about to start a subagent with this

	Resumed  bool // Start: the context still holds the earlier pack, so it gets another only if the records have changed
	Recurs   bool // Start: it comes before every prompt, so only the session's first brings the pack
	Deferred bool // Start: the pack is left to the next Prompt
	Opens    bool // Prompt: no Start comes, so the session's first stands for that
	Forgets  bool // the host keeps injected text for one model call, so each brings the pack

	Plain  bool // this caller has no format for a reply, though the host has
	NoGate bool // Stop: only log, since the agent cannot be held back here
	GoesOn bool // Stop: only a turn has ended, and the host has another event for the conversation's end
	Repeat bool // Stop: the gate has already held this turn back
	// Unguarded marks a Stop whose host never says Repeat, so engrim must remember.
	Unguarded bool

	Transcript string            // a file to read what is new from
	Lag        time.Duration     // how long to wait for the answer to reach that file
	Earlier    []string          // Start: files of earlier sessions that may have ended unseen
	Turns      []transcript.Turn // from the payload

	// Namesakes finds the folders whose Earlier are the same as Dir's. It is nil if they may be any folder's.
	Namesakes func() []string
	Notes     *Notes // nil for a host that keeps none
}

// Notes is a host's own memory.
type Notes struct {
	Folder func() NotesFolder
	// What the host has put before the conversation by itself, and the start of a note that this links to.
	Loaded func() string
	Linked func(file string) string
}

// A NotesFolder is where a host keeps its notes. They do not say where they were made.
type NotesFolder struct {
	Path string
	// For a folder that is named by a slug, which others can have too: those, and the transcripts beside it.
	Namesakes, Transcripts func() []string
}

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

// Plain replies with the text alone, for a host that has no format.
func Plain(_ Event, o Outcome) Reply { return Reply{Stdout: o.Context} }

// Nested replies in Claude Code's manner, which several hosts have adopted.
// Unless the event has a name, it names the first of the host's hooks that is of the event's kind.
func Nested(e Event, o Outcome, hooks []wiring.Hook) Reply {
	if i := slices.IndexFunc(hooks, func(h wiring.Hook) bool { return h.Kind == e.Kind }); i >= 0 && e.Name == "" {
		e.Name = hooks[i].Event
	}
	switch {
	case o.Block != "":
		// Either is enough, and a line that was wired without the gate hides the status.
		reply := JSON(Fields{"decision": "block", "reason": o.Block})
		reply.Stderr, reply.Exit = o.Block+"\n", 2
		return reply
	case o.Context == "" && e.Kind != moment.Start && e.Kind != moment.Prompt: // those two print even nothing
		return Reply{}
	}
	return JSON(Fields{"hookSpecificOutput": Fields{"hookEventName": e.Name, "additionalContext": o.Context}})
}
