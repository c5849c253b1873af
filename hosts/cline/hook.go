// Package cline speaks to the Cline extension and CLI.
package cline

import (
	"cmp"

	"engrim/hosts"
	"engrim/hosts/internal/transcript"
)

// Host is Cline.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info { return hosts.Info{Name: "cline", Title: "Cline", Key: "cline"} }

// Event implements [hosts.Host]. Cline names no transcript, so the turns come from its payloads.
func (Host) Event(c hosts.Call) hosts.Event {
	p := c.Payload
	e := hosts.Event{
		Kind:    c.Kind,
		Session: p.Text("taskId"),
		Dir:     cmp.Or(p.Text("workspaceRoots.0"), c.Dir),
		Prompt:  p.Text("userPromptSubmit.prompt"),
	}
	if p.Text("hookName") == "TaskResume" {
		e.Pack = hosts.Resumed
	}
	e.Say(transcript.User, p.Text("timestamp"), e.Prompt)
	if e.Kind == hosts.Stop {
		e.Kind = hosts.Capture // a finished task can't be sent back
		e.Say(transcript.Assistant, p.Text("timestamp"), p.Text("turn.outputText", "taskComplete.taskMetadata.result"))
	}
	return e
}

// Reply implements [hosts.Host].
func (Host) Reply(_ hosts.Event, o hosts.Outcome) hosts.Reply {
	return hosts.JSON(hosts.Fields{"cancel": false, "contextModification": o.Context})
}

// Sample implements [hosts.Host].
func (Host) Sample(event, dir, text string) hosts.Fields {
	return hosts.Fields{"hookName": event, "taskId": "sample", "workspaceRoots": []string{dir}, "userPromptSubmit": hosts.Fields{"prompt": text}}
}
