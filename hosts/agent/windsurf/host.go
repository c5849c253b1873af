// Package windsurf speaks to Windsurf, now Devin Desktop, and to both of its
// agents: Devin Local, whose hooks follow Claude Code's, and the older Cascade,
// whose hooks can only watch.
package windsurf

import (
	"cmp"
	"path/filepath"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
)

// Host is Windsurf.
var Host = &adapter.Host{
	Name: "windsurf", Event: readEvent, Reply: wordReply, Detected: adapter.AnyOf(cascadeDir, devinDir), Wire: wire,
	Turns: readTurn, Sent: sent, BorrowsUsers: true,
}

func readEvent(c adapter.Call) adapter.Event {
	e, p := c.Event(), c.Payload
	if p.Has("agent_action_name") {
		return cascade(e, p)
	}
	e.Dir = cmp.Or(c.Env.Getenv("DEVIN_PROJECT_DIR"), e.Dir)
	switch e.Kind {
	case moment.File:
		e.Files = c.Files(cmp.Or(p.Text("cwd"), e.Dir), p.Text("tool_name"), "tool_input")
	case moment.Prompt:
		e.Say(transcript.User, p.Text("prompt_id"), e.Prompt)
	case moment.Stop:
		e.Say(transcript.Assistant, p.Text("prompt_id"), p.Text("last_assistant_message"))
	}
	return e
}

func cascade(e adapter.Event, p adapter.Payload) adapter.Event {
	e.Session, e.Prompt, e.Plain = p.Text("trajectory_id"), p.Text("tool_info.user_prompt"), true
	e.Say(transcript.User, p.Text("execution_id"), e.Prompt)
	e.Say(transcript.Assistant, p.Text("execution_id"), p.Text("tool_info.response"))
	if e.Kind == moment.Stop {
		e.NoGate, e.Transcript = true, p.Text("tool_info.transcript_path")
	}
	return e
}

func sent(c adapter.Call) bool {
	return c.Env.Getenv("DEVIN_PROJECT_DIR") != "" && !c.Payload.Has("transcript_path")
}

func wordReply(e adapter.Event, o adapter.Outcome) adapter.Reply {
	if e.Plain {
		return adapter.Plain(e, o)
	}
	return adapter.Nested(e, o, hooks)
}

var hooks = []wiring.Hook{
	{Event: "SessionStart", Kind: moment.Start},
	{Event: "UserPromptSubmit", Kind: moment.Prompt},
	{Event: "PostCompaction", Kind: moment.Compact},
	{Event: "Stop", Kind: moment.Stop, Gate: true},
	{Event: "PostToolUse", Kind: moment.File, Timeout: 5, Matcher: "^(read|edit|write|apply_patch|notebook_read|notebook_edit|exec)$"},
}

var cascadeHooks = []wiring.Hook{
	{Event: "pre_user_prompt", Kind: moment.Prompt},
	{Event: "post_cascade_response_with_transcript", Kind: moment.Stop},
}

func cascadeDir(env wiring.Env) string { return env.Path(".codeium", "windsurf") }

func devinDir(env wiring.Env) string {
	if env.OS == "windows" {
		return filepath.Join(env.AppData(), "devin")
	}
	return env.Path(".config", "devin")
}

func wire(env wiring.Env) []wiring.Part {
	devin, cascade := devinDir(env), cascadeDir(env)
	handler := wiring.Object{"type": "command", "timeout": 20}
	return []wiring.Part{
		wiring.HookFile{Path: filepath.Join(devin, "config.json"), Grouped: true, Fields: handler, Hooks: hooks}.Part(env),
		wiring.MCP(env, filepath.Join(devin, "mcp_config.json"), nil),
		wiring.Guidance(filepath.Join(devin, "AGENTS.md"), true),
		wiring.Skill(env.Path(".agents", "skills")),

		wiring.HookFile{Path: filepath.Join(cascade, "hooks.json"), Shell: wiring.Bash, Hooks: cascadeHooks}.Part(env),
		wiring.MCP(env, filepath.Join(cascade, "mcp_config.json"), nil),
		wiring.Guidance(filepath.Join(cascade, "memories", "global_rules.md"), false),
	}
}
