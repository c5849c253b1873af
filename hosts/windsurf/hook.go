// Package windsurf speaks to Windsurf, now Devin Desktop, and to both of its
// agents: Devin Local, whose hooks follow Claude Code's, and the older Cascade,
// whose hooks can only watch.
package windsurf

import (
	"cmp"

	"engrim/hosts"
	"engrim/hosts/internal/transcript"
)

// Host is Windsurf.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info {
	return hosts.Info{Name: "windsurf", Aliases: []string{"devin"}, Title: "Windsurf", Key: "windsurf"}
}

// Event implements [hosts.Host].
func (Host) Event(c hosts.Call) hosts.Event {
	e, p := c.Event(), c.Payload
	if p.Has("agent_action_name") {
		return cascade(e, p)
	}
	e.Dir = cmp.Or(c.Env.Getenv("DEVIN_PROJECT_DIR"), e.Dir)
	switch e.Kind {
	case hosts.Prompt:
		e.Say(transcript.User, p.Text("prompt_id"), e.Prompt)
	case hosts.Stop:
		e.Say(transcript.Assistant, p.Text("prompt_id"), p.Text("last_assistant_message"))
	}
	return e
}

func cascade(e hosts.Event, p hosts.Payload) hosts.Event {
	e.Session, e.Pack = p.Text("trajectory_id"), hosts.Never
	e.Say(transcript.User, p.Text("execution_id"), p.Text("tool_info.user_prompt"))
	e.Say(transcript.Assistant, p.Text("execution_id"), p.Text("tool_info.response"))
	if e.Kind != hosts.Prompt {
		e.Kind, e.Transcript = hosts.Capture, p.Text("tool_info.transcript_path")
	}
	return e
}

// Sent implements [hosts.Borrower].
func (Host) Sent(c hosts.Call) bool {
	return c.Env.Getenv("DEVIN_PROJECT_DIR") != "" && !c.Payload.Has("transcript_path")
}

// Reply implements [hosts.Host].
func (Host) Reply(e hosts.Event, o hosts.Outcome) hosts.Reply {
	if e.Pack == hosts.Never {
		return hosts.Reply{}
	}
	return hosts.Nested(e, o, "SessionStart", "UserPromptSubmit")
}

// Sample implements [hosts.Host].
func (Host) Sample(event, dir, text string) hosts.Fields {
	if event == cascadePrompt || event == cascadeResponse {
		return hosts.Fields{"agent_action_name": event, "trajectory_id": "sample", "tool_info": hosts.Fields{"user_prompt": text}}
	}
	return hosts.Fields{"hook_event_name": event, "session_id": "sample", "cwd": dir, "prompt": text, "last_assistant_message": text}
}
