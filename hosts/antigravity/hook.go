// Package antigravity speaks to Google Antigravity.
package antigravity

import (
	"path/filepath"
	"time"

	"engrim/hosts"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/wiring"
)

// Host is Antigravity.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info {
	return hosts.Info{Name: "antigravity", Aliases: []string{"agy"}, Title: "Antigravity", Key: "antigravity"}
}

// Event implements [hosts.Host].
func (Host) Event(c hosts.Call) hosts.Event {
	p := c.Payload
	e := hosts.Event{Kind: c.Kind, Session: p.Text("conversationId"), Dir: p.Text("workspacePaths.0", "cwd")}
	if e.Dir == "" && !wiring.Exists(filepath.Join(c.Dir, "hooks.json")) { // hooks run beside that file
		e.Dir = c.Dir
	}
	switch e.Kind {
	case hosts.Start, hosts.Prompt:
		// The one event comes before every model call, and its text lasts for that call.
		e.Kind, e.Pack = hosts.Prompt, hosts.Always
		e.Prompt = transcript.Inside(p.Text("lastUserInput"), "USER_REQUEST")
	case hosts.Stop:
		e.Transcript, e.Lag, e.Unguarded = p.Text("transcriptPath"), 200*time.Millisecond, true
		if full := filepath.Join(filepath.Dir(e.Transcript), "transcript_full.jsonl"); e.Transcript != "" && wiring.Exists(full) {
			e.Transcript = full
		}
	}
	return e
}

// Reply implements [hosts.Host].
func (Host) Reply(_ hosts.Event, o hosts.Outcome) hosts.Reply {
	switch {
	case o.Block != "":
		// The documented way to force a turn, and the status that the Python engrim gave.
		reply := hosts.JSON(hosts.Fields{"decision": "continue", "reason": o.Block})
		reply.Stderr, reply.Exit = o.Block+"\n", 2
		return reply
	case o.Context != "":
		return hosts.JSON(hosts.Fields{"injectSteps": []hosts.Fields{{"ephemeralMessage": o.Context}}})
	}
	return hosts.JSON(hosts.Fields{})
}

// Sample implements [hosts.Host].
func (Host) Sample(_, dir, text string) hosts.Fields {
	return hosts.Fields{"conversationId": "sample", "workspacePaths": []string{dir}, "lastUserInput": text}
}
