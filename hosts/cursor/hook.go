// Package cursor speaks to the Cursor editor and CLI.
package cursor

import (
	"cmp"
	"strings"

	"engrim/hosts"
	"engrim/hosts/internal/transcript"
)

// Host is Cursor.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info { return hosts.Info{Name: "cursor", Title: "Cursor", Key: "cursor"} }

// Event implements [hosts.Host]. Hooks run in Cursor's own folder, so the
// process's directory says nothing about the project.
func (Host) Event(c hosts.Call) hosts.Event {
	p := c.Payload
	e := hosts.Event{
		Kind:    c.Kind,
		Session: p.Text("conversation_id", "session_id"),
		Dir:     cmp.Or(p.Text("workspace_roots.0"), c.Env.Getenv("CURSOR_PROJECT_DIR")),
		Prompt:  p.Text("prompt"),
		Repeat:  p.Number("loop_count") > 0,
	}
	if c.Env.OS == "windows" && strings.Index(e.Dir, ":") == 2 { // as in /c:/code
		e.Dir = e.Dir[1:]
	}
	switch e.Kind {
	case hosts.Prompt:
		e.Say(transcript.User, p.Text("generation_id"), e.Prompt)
	case hosts.Stop:
		if e.Say(transcript.Assistant, p.Text("generation_id"), p.Text("text")); e.Said == nil {
			e.Transcript = p.Text("transcript_path")
		}
		if p.Text("status") != "completed" {
			e.Kind = hosts.Capture
		}
	}
	return e
}

// Sent implements [hosts.Borrower].
func (Host) Sent(c hosts.Call) bool {
	return c.Payload.Has("cursor_version") || c.Payload.Has("workspace_roots")
}

// Reply implements [hosts.Host].
func (Host) Reply(e hosts.Event, o hosts.Outcome) hosts.Reply {
	fields := hosts.Fields{}
	if e.Kind == hosts.Prompt {
		fields["continue"] = true
	}
	if o.Context != "" {
		fields["additional_context"] = o.Context
	}
	if o.Block != "" {
		fields["followup_message"] = o.Block
	}
	return hosts.JSON(fields)
}

// Sample implements [hosts.Host].
func (Host) Sample(event, dir, text string) hosts.Fields {
	return hosts.Fields{"hook_event_name": event, "conversation_id": "sample", "workspace_roots": []string{dir}, "prompt": text, "text": text}
}
