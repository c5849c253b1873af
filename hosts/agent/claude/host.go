// Package claude speaks to Claude Code.
package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
)

// Host is Claude Code.
var Host = &adapter.Host{
	Name: "claude", Key: "claude_code", Event: readEvent, Reply: wordReply, Detected: adapter.AnyOf(configDir, stateFile), Wire: wire,
	WireRepo: wireRepo, ProjectSettings: projectSettings, Turns: readTurn, Advice: advise, Obstacles: obstacles,
	Archives: adapter.Transcripts(configDir, "projects/*/*.jsonl"), // subagents' lie deeper, and are left out
}

func readEvent(c adapter.Call) adapter.Event {
	e, p := c.Event(), c.Payload
	// cwd follows the agent's shell, even into another repository, but a session
	// belongs where it was launched. Other hosts set this variable too.
	if launch := c.Env.Getenv("CLAUDE_PROJECT_DIR"); launch != "" && filedUnder(c.Env, p.Text("transcript_path"), launch) {
		e.Dir, e.Cwd = launch, e.Dir
	}
	if e.Dir != "" {
		e.Notes = notes(c.Env, e.Dir)
	}
	switch e.Kind {
	case moment.Start:
		e.Earlier, e.Namesakes = adapter.Newest(transcripts(c.Env, e.Dir), ".jsonl", ""), namesakes(e.Dir)
		e.Resumed = p.Text("source") == "resume"
	case moment.Prompt: // no stop may follow
		if e.Subagent == "" {
			e.Transcript = p.Text("transcript_path")
		}
	case moment.File:
		if tool := p.Text("tool_name"); (tool == "Agent" || tool == "Task") && e.Name == "PreToolUse" {
			e.Brief, e.SubagentType = p.Text("tool_input.prompt"), cmp.Or(p.Text("tool_input.subagent_type"), "general-purpose")
		}
	case moment.Stop:
		e.Transcript = p.Text("transcript_path")
		if name := p.Text("hook_event_name"); name != "Stop" && name != "" {
			e.NoGate = true
		} else {
			e.GoesOn = name != ""
			e.Say(transcript.Assistant, p.Text("prompt_id"), p.Text("last_assistant_message"))
		}
	}
	return e
}

// filedUnder reports whether a transcript lies where Claude Code puts those of sessions that were launched in dir.
func filedUnder(env wiring.Env, path, dir string) bool {
	folder, name := filepath.Base(filepath.Dir(path)), slug(dir)
	return folder == name || folder == env.Getenv("CLAUDE_CODE_PROJECT_DIR_NAME") || len(name) > maxSlug && strings.HasPrefix(folder, name[:maxSlug]+"-")
}

func slug(dir string) string {
	var slug strings.Builder
	for _, c := range utf16.Encode([]rune(dir)) { // as JavaScript counts characters
		if c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' {
			slug.WriteByte(byte(c))
		} else {
			slug.WriteByte('-')
		}
	}
	return slug.String()
}

func wordReply(e adapter.Event, o adapter.Outcome) adapter.Reply { return adapter.Nested(e, o, hooks) }

var hooks = []wiring.Hook{
	{Event: "SessionStart", Kind: moment.Start, Args: "hook"},
	{Event: "UserPromptSubmit", Kind: moment.Prompt, Args: "assist"},
	{Event: "Stop", Kind: moment.Stop, Args: "log --hook", Gate: true},
	{Event: "SessionEnd", Kind: moment.Stop, Args: "log --hook", Replaces: "sync --claude"},
	{Event: "PreToolUse", After: "PostToolUse", Kind: moment.File, Timeout: 5, Matcher: "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|Agent|Task"},
	{Event: "SubagentStart", Kind: moment.Subagent, Timeout: 5},
}

func configDir(env wiring.Env) string { return env.Dir("CLAUDE_CONFIG_DIR", ".claude") }

func stateFile(env wiring.Env) string {
	return filepath.Join(env.Dir("CLAUDE_CONFIG_DIR"), ".claude.json")
}

func hookFile(env wiring.Env, settings string) wiring.Part {
	handler := wiring.Object{"type": "command", "timeout": 20}
	return wiring.HookFile{Path: settings, Grouped: true, Shell: wiring.Either, Fields: handler, Hooks: hooks}.Part(env)
}

func tools(env wiring.Env, servers, settings string) []wiring.Part {
	return []wiring.Part{wiring.MCP(env, servers, wiring.Object{"alwaysLoad": true}), wiring.Allow(settings, "mcp__engrim")}
}

func wire(env wiring.Env) []wiring.Part {
	dir := configDir(env)
	settings := cmp.Or(env.Settings, filepath.Join(dir, "settings.json"))
	return slices.Concat([]wiring.Part{hookFile(env, settings), wiring.StatusLine(env, settings, wiring.Either, nil)},
		tools(env, stateFile(env), settings), []wiring.Part{wiring.Guidance(filepath.Join(dir, "CLAUDE.md"), true)},
		wiring.SlashCommands(filepath.Join(dir, "commands"), ".md", "$ARGUMENTS"))
}

// The server's instructions stand for the guidance.
func wireRepo(env wiring.Env) []wiring.Part {
	settings := filepath.Join(env.Project, ".claude", "settings.json")
	return append([]wiring.Part{hookFile(env, settings)}, tools(env, filepath.Join(env.Project, ".mcp.json"), settings)...)
}
