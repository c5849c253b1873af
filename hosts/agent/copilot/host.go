// Package copilot speaks to the GitHub Copilot CLI.
package copilot

import (
	"cmp"
	"path/filepath"
	"strconv"
	"time"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
)

// Host is the Copilot CLI.
var Host = &adapter.Host{
	Name: "copilot", Event: readEvent, Reply: wordReply, Detected: adapter.AnyOf(configDir), Wire: wire, Obstacles: obstacles,
	WireRepo: wireRepo, Turns: readTurn, Sent: sent,
	Archives: adapter.Transcripts(configDir, "session-state/*/events.jsonl", "session-state/*.jsonl"),
}

// Copilot's payloads carry no event name, so one capture command tells a prompt, a stop and an end apart by their
// fields.
func readEvent(c adapter.Call) adapter.Event {
	e, p := c.Event(), c.Payload
	sessions := filepath.Join(configDir(c.Env), "session-state")
	if parent := p.Text("parentAgentId"); parent != "" { // sessionId is the parent's at a subagent's start, and then its own
		e.Session, e.Subagent = parent, p.Text("agentId")
	}
	switch {
	case e.Kind == moment.Stop && e.Subagent != "":
		e.Kind = moment.Ignore // the gate is for its parent
	case e.Kind == moment.Start:
		e.Earlier = adapter.Newest(sessions, "", "events.jsonl")
	case e.Kind == moment.File && p.Has("toolName"):
		e.Files = c.Files(e.Dir, p.Text("toolName"), "toolArgs")
	case e.Kind == moment.Prompt && filepath.IsLocal(e.Session): // no stop may follow
		e.Transcript = filepath.Join(sessions, e.Session, "events.jsonl")
	case e.Kind != moment.Stop:
	case p.Has("transcriptPath") || p.Has("transcript_path"):
		e.Transcript, e.Lag = p.Text("transcriptPath", "transcript_path"), time.Second
		e.GoesOn = true
	case e.Prompt != "":
		e.NoGate, e.GoesOn = true, true
		e.Say(transcript.User, cmp.Or(p.Text("timestamp"), strconv.FormatInt(p.Number("timestamp"), 10)), e.Prompt)
	default:
		e.NoGate = true
		if filepath.IsLocal(e.Session) {
			e.Transcript = filepath.Join(sessions, e.Session, "events.jsonl")
		}
	}
	return e
}

// Claude Code's own payloads have no timestamp, and always a transcript.
func sent(c adapter.Call) bool {
	p := c.Payload
	return p.Has("timestamp") && p.Has("hook_event_name") && (!p.Has("transcript_path") || p.Has("stop_reason"))
}

func wordReply(e adapter.Event, o adapter.Outcome) adapter.Reply {
	switch {
	case o.Block != "":
		return adapter.JSON(adapter.Fields{"decision": "block", "reason": o.Block})
	case e.Kind == moment.Stop && !e.NoGate:
		return adapter.JSON(adapter.Fields{"decision": "allow"})
	case e.Kind == moment.Start || o.Context != "":
		return adapter.JSON(adapter.Fields{"additionalContext": o.Context})
	}
	return adapter.Reply{}
}

const capture = "log --hook --agent copilot"

var hooks = []wiring.Hook{
	{Event: "sessionStart", Kind: moment.Start},
	{Event: "userPromptSubmitted", Kind: moment.Prompt, Replaces: capture},
	{Event: "preCompact", Kind: moment.Compact},
	{Event: "agentStop", Kind: moment.Stop, Args: capture, Gate: true},
	{Event: "sessionEnd", Kind: moment.Stop, Args: capture},
	// Not preToolUse, where a crash or a missing binary denies the tool.
	{Event: "postToolUse", Kind: moment.File, Timeout: 5, Matcher: "view|create|edit|apply_patch|bash|powershell"},
	{Event: "subagentStart", Kind: moment.Subagent, Timeout: 5}, // its brief follows as a prompt
}

func configDir(env wiring.Env) string { return env.Dir("COPILOT_HOME", ".copilot") }

func hookFile(env wiring.Env, dir string) wiring.Part {
	handler := wiring.Object{"type": "command", "timeoutSec": 20}
	return wiring.HookFile{Path: filepath.Join(dir, "hooks", "engrim.json"), Versioned: true, Exec: true, Fields: handler, Hooks: hooks}.Part(env)
}

// The cloud agent takes its MCP servers from the repository's settings on GitHub, and from no file.
func wireRepo(env wiring.Env) []wiring.Part {
	return []wiring.Part{hookFile(env, filepath.Join(env.Project, ".github")), wiring.Fallback(env)}
}

func wire(env wiring.Env) []wiring.Part {
	dir := configDir(env)
	return []wiring.Part{
		hookFile(env, dir),
		wiring.StatusLine(env, filepath.Join(dir, "settings.json"), wiring.Sh, nil),
		wiring.MCP(env, filepath.Join(dir, "mcp-config.json"), wiring.Object{"type": "local", "tools": []string{"*"}}),
		wiring.Guidance(filepath.Join(dir, "copilot-instructions.md"), true),
		wiring.Skill(env.Path(".agents", "skills")),
	}
}

func obstacles(env wiring.Env) []string {
	in := func(names ...string) string { return filepath.Join(configDir(env), filepath.Join(names...)) }
	layers := env.InProject(".github/copilot/settings.local.json", ".github/copilot/settings.json", ".claude/settings.local.json", ".claude/settings.json")
	return append(append(layers, in("settings.json"), in("config.json")).Get("disableAllHooks").Is(true),
		wiring.Layers{in("hooks", "engrim.json")}.Get("disableAllHooks").Is(true)...)
}
