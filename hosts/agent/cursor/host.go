// Package cursor speaks to the Cursor editor and CLI.
package cursor

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
)

// Host is Cursor.
var Host = &adapter.Host{
	Name: "cursor", Event: readEvent, Reply: wordReply, Detected: detected, Wire: wire,
	WireRepo: wireRepo, Turns: readTurn, Archives: findArchives, Sent: sent, BorrowsUsers: true, Advice: advise,
}

// Hooks run in Cursor's own folder, so the process's directory says nothing about the project.
func readEvent(c adapter.Call) adapter.Event {
	e, p := c.Event(), c.Payload
	e.Session, e.Repeat = cmp.Or(p.Text("conversation_id"), e.Session), p.Number("loop_count") > 0
	e.Dir = cmp.Or(p.Text("workspace_roots.0"), c.Env.Getenv("CURSOR_PROJECT_DIR"), p.Text("cwd"))
	if c.Env.OS == "windows" && strings.Index(e.Dir, ":") == 2 { // as in /c:/code
		e.Dir = e.Dir[1:]
	}
	switch e.Kind {
	case moment.Prompt:
		e.Say(transcript.User, p.Text("generation_id"), e.Prompt)
		e.Opens = c.Repo
	case moment.File:
		e.Files = c.Files(cmp.Or(p.Text("cwd"), e.Dir), p.Text("tool_name"), "tool_input")
	case moment.Subagent:
		e.Subagent, e.Prompt = cmp.Or(p.Text("subagent_id"), e.Subagent), cmp.Or(p.Text("task"), e.Prompt)
	case moment.Stop:
		if e.Say(transcript.Assistant, p.Text("generation_id"), p.Text("text")); e.Turns == nil {
			e.Transcript = p.Text("transcript_path")
		}
		e.NoGate, e.GoesOn = p.Text("status") != "completed", p.Has("status") || p.Has("text")
	}
	return e
}

func sent(c adapter.Call) bool {
	return c.Payload.Has("cursor_version") || c.Payload.Has("workspace_roots")
}

func wordReply(e adapter.Event, o adapter.Outcome) adapter.Reply {
	fields := adapter.Fields{}
	if e.Kind == moment.Prompt {
		fields["continue"] = true
	}
	if o.Context != "" {
		fields["additional_context"] = o.Context
	}
	if o.Block != "" {
		fields["followup_message"] = o.Block
	}
	return adapter.JSON(fields)
}

var hooks = []wiring.Hook{
	{Event: "sessionStart", Kind: moment.Start},
	{Event: "beforeSubmitPrompt", Kind: moment.Prompt},
	{Event: "preCompact", Kind: moment.Compact},
	{Event: "afterAgentResponse", Kind: moment.Stop},
	{Event: "stop", Kind: moment.Stop, Gate: true},
	{Event: "sessionEnd", Kind: moment.Stop},
	// Not preToolUse, whose reply is taken for a permission.
	{Event: "postToolUse", Kind: moment.File, Timeout: 5, Matcher: "^(Read|Write|Delete|Shell)$"},
	{Event: "subagentStart", Kind: moment.Subagent, Timeout: 5},
}

func detected(env wiring.Env) bool { return wiring.Exists(env.Path(".cursor")) }

func hookFile(env wiring.Env, path string, hooks []wiring.Hook) wiring.Part {
	return wiring.HookFile{Path: path, Versioned: true, Shell: wiring.Heredoc, Fields: wiring.Object{"timeout": 20}, Hooks: hooks}.Part(env)
}

// A cloud agent has no sessionStart, and takes its MCP servers from Cursor's dashboard.
func wireRepo(env wiring.Env) []wiring.Part {
	startless := slices.DeleteFunc(slices.Clone(hooks), func(h wiring.Hook) bool { return h.Kind == moment.Start })
	return []wiring.Part{hookFile(env, filepath.Join(env.Project, ".cursor", "hooks.json"), startless), wiring.Fallback(env)}
}

// Cursor has no file of user instructions, so the guidance is a skill.
func wire(env wiring.Env) []wiring.Part {
	parts := []wiring.Part{
		hookFile(env, hooksFile(env), hooks),
		wiring.MCP(env, env.Path(".cursor", "mcp.json"), nil),
		wiring.Skill(env.Path(".agents", "skills")),
	}
	if cli := cliConfig(env); wiring.Exists(cli) {
		parts = append(parts, wiring.StatusLine(env, cli, wiring.Either, nil))
	}
	return append(parts, wiring.SlashCommands(env.Path(".cursor", "commands"), ".md", "")...)
}
