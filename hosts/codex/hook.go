// Package codex speaks to the Codex CLI.
package codex

import (
	"engrim/hosts"
	"engrim/hosts/internal/transcript"
)

// Host is the Codex CLI.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info { return hosts.Info{Name: "codex", Title: "Codex", Key: "codex"} }

// Event implements [hosts.Host].
func (Host) Event(c hosts.Call) hosts.Event {
	e, p := c.Event(), c.Payload
	if p.Text("source") == "resume" {
		e.Pack = hosts.Resumed
	}
	if e.Kind != hosts.Stop {
		return e
	}
	e.Transcript = p.Text("transcript_path")
	switch p.Text("hook_event_name", "event") {
	case "Stop":
		e.Say(transcript.Assistant, p.Text("turn_id"), p.Text("last_assistant_message"))
	case "UserPromptSubmit":
		e.Kind = hosts.Capture
		e.Say(transcript.User, p.Text("turn_id"), e.Prompt)
	default:
		e.Kind = hosts.Capture
	}
	return e
}

// Reply implements [hosts.Host].
func (Host) Reply(e hosts.Event, o hosts.Outcome) hosts.Reply {
	return hosts.Nested(e, o, "SessionStart", "UserPromptSubmit")
}

// Sample implements [hosts.Host].
func (Host) Sample(event, dir, text string) hosts.Fields {
	return hosts.Fields{"hook_event_name": event, "session_id": "sample", "turn_id": "1", "cwd": dir, "prompt": text, "last_assistant_message": text}
}
