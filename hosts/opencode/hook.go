// Package opencode speaks to OpenCode, which has no command hooks: a plugin,
// plugin/engrim.js, runs engrim in their place.
package opencode

import (
	"cmp"

	"engrim/hosts"
	"engrim/hosts/internal/transcript"
)

// Host is OpenCode.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info {
	return hosts.Info{Name: "opencode", Title: "OpenCode", Key: "opencode"}
}

// Event implements [hosts.Host].
func (Host) Event(c hosts.Call) hosts.Event {
	e := c.Event()
	e.Budget = int(c.Payload.Number("budget"))
	if e.Kind != hosts.Stop {
		return e
	}
	e.Kind = hosts.Capture // nothing can hold OpenCode back
	var p struct {
		Messages []Message
		Turns    []struct { // from the Python engrim's plugin
			ID, Role, Text string
			TS             transcript.Stamp
			Session        string `json:"session_id"`
		}
	}
	c.Payload.Decode(&p)
	for _, m := range p.Messages {
		if t, ok := m.Turn(); ok {
			e.Turns = append(e.Turns, t)
		}
	}
	for _, t := range p.Turns {
		e.Turns = append(e.Turns, transcript.Turn{
			ID: t.ID, Session: cmp.Or(t.Session, e.Session), Role: t.Role, Time: t.TS.Time, Text: transcript.Spoken(t.Role, t.Text),
		})
	}
	return e
}

// Reply implements [hosts.Host]. Status 1 makes the plugin send the turns again.
func (Host) Reply(e hosts.Event, o hosts.Outcome) hosts.Reply {
	if e.Kind != hosts.Capture {
		return hosts.Reply{Stdout: o.Context}
	}
	reply := hosts.JSON(hosts.Fields{"logged": o.Logged, "ok": !o.Failed})
	if o.Failed && len(e.Turns) > 0 {
		reply.Exit = 1
	}
	return reply
}

// Sample implements [hosts.Host].
func (Host) Sample(_, dir, text string) hosts.Fields {
	return hosts.Fields{"session_id": "sample", "cwd": dir, "prompt": text, "messages": []hosts.Fields{{
		"info":  hosts.Fields{"id": "msg_1", "sessionID": "sample", "role": "user"},
		"parts": []hosts.Fields{{"type": "text", "text": text}},
	}}}
}
