// Package gemini speaks to the Gemini CLI.
package gemini

import (
	"engrim/hosts"
	"engrim/hosts/internal/transcript"
)

// Host is the Gemini CLI.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info {
	return hosts.Info{Name: "gemini", Aliases: []string{"gemini-cli"}, Title: "Gemini CLI", Key: "gemini"}
}

// Event implements [hosts.Host].
func (Host) Event(c hosts.Call) hosts.Event {
	e, p := c.Event(), c.Payload
	switch e.Kind {
	case hosts.Start:
		// Text from the start hook is dropped after /clear, and in a headless
		// run it takes the user's prompt out of the history with it.
		e.Pack = hosts.Deferred
		if p.Text("source") == "resume" {
			e.Pack = hosts.ResumedDeferred
		}
	case hosts.Compact:
		if p.Text("trigger") == "auto" { // sent before every model call
			e.Kind = hosts.Ignore
		}
	case hosts.Stop:
		e.Transcript = p.Text("transcript_path")
		if p.Text("hook_event_name") == "SessionEnd" {
			e.Kind = hosts.Capture
		} else if e.Transcript == "" {
			// The payload joins all of the turn's messages, so it serves only without the file.
			e.Say(transcript.User, p.Text("timestamp"), e.Prompt)
			e.Say(transcript.Assistant, p.Text("timestamp"), p.Text("prompt_response"))
		}
	}
	return e
}

// Reply implements [hosts.Host]. With nothing on stdout, Gemini would parse stderr.
func (Host) Reply(e hosts.Event, o hosts.Outcome) hosts.Reply {
	switch {
	case o.Block != "":
		return hosts.JSON(hosts.Fields{"decision": "block", "reason": o.Block})
	case o.Context != "":
		return hosts.Nested(e, o, "SessionStart", "BeforeAgent")
	}
	return hosts.JSON(hosts.Fields{})
}

// Sample implements [hosts.Host].
func (Host) Sample(event, dir, text string) hosts.Fields {
	return hosts.Fields{"hook_event_name": event, "session_id": "sample", "cwd": dir, "prompt": text, "prompt_response": text}
}
