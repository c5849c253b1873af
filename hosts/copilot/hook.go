// Package copilot speaks to the GitHub Copilot CLI.
package copilot

import (
	"cmp"
	"path/filepath"
	"strconv"
	"time"

	"engrim/hosts"
	"engrim/hosts/internal/transcript"
)

// Host is the Copilot CLI.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info {
	return hosts.Info{Name: "copilot", Aliases: []string{"copilot-cli"}, Title: "Copilot CLI", Key: "copilot"}
}

// Event implements [hosts.Host]. Copilot's payloads carry no event name, so
// one capture command tells a prompt, a stop and an end apart by their fields.
func (Host) Event(c hosts.Call) hosts.Event {
	e, p := c.Event(), c.Payload
	sessions := filepath.Join(configDir(c.Env), "session-state")
	switch {
	case e.Kind == hosts.Start:
		e.Earlier, e.Mixed = hosts.Newest(sessions, "", "events.jsonl"), true
	case e.Kind != hosts.Stop:
	case p.Has("transcriptPath") || p.Has("transcript_path"):
		e.Transcript, e.Lag = p.Text("transcriptPath", "transcript_path"), time.Second
	case e.Prompt != "":
		e.Kind = hosts.Capture
		e.Say(transcript.User, cmp.Or(p.Text("timestamp"), strconv.FormatInt(p.Number("timestamp"), 10)), e.Prompt)
	default:
		e.Kind = hosts.Capture
		if filepath.IsLocal(e.Session) {
			e.Transcript = filepath.Join(sessions, e.Session, "events.jsonl")
		}
	}
	return e
}

// Sent implements [hosts.Borrower]. Claude Code's own payloads have no
// timestamp, and always a transcript.
func (Host) Sent(c hosts.Call) bool {
	p := c.Payload
	return p.Has("timestamp") && p.Has("hook_event_name") && (!p.Has("transcript_path") || p.Has("stop_reason"))
}

// Reply implements [hosts.Host].
func (Host) Reply(e hosts.Event, o hosts.Outcome) hosts.Reply {
	switch {
	case o.Block != "":
		return hosts.JSON(hosts.Fields{"decision": "block", "reason": o.Block})
	case e.Kind == hosts.Stop:
		return hosts.JSON(hosts.Fields{"decision": "allow"})
	case e.Kind == hosts.Start || o.Context != "":
		return hosts.JSON(hosts.Fields{"additionalContext": o.Context})
	}
	return hosts.Reply{}
}

// Sample implements [hosts.Host].
func (Host) Sample(_, dir, text string) hosts.Fields {
	return hosts.Fields{"sessionId": "sample", "timestamp": 1, "cwd": dir, "prompt": text}
}
