// Package codex speaks to the Codex CLI.
package codex

import (
	"path/filepath"
	"slices"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
	"engrim/node/config"
)

// Host is the Codex CLI.
var Host = &adapter.Host{
	Name: "codex", Event: readEvent, Reply: wordReply, Detected: adapter.AnyOf(configDir), Wire: wire,
	WireRepo: wireRepo, Turns: readTurn, Advice: advise, Obstacles: obstacles, Fallbacks: fallbacks,
	Archives: adapter.Transcripts(configDir, "sessions/*/*/*/rollout-*.jsonl", "sessions/rollout-*.jsonl", "archived_sessions/rollout-*.jsonl",
		"sessions/*/*/*/rollout-*.jsonl.zst", "archived_sessions/rollout-*.jsonl.zst"), // compressed ones are only named
}

func readEvent(c adapter.Call) adapter.Event {
	e, p := c.Event(), c.Payload
	e.Resumed = p.Text("source") == "resume"
	if e.Kind != moment.Stop {
		return e
	}
	e.Transcript = p.Text("transcript_path")
	name := p.Text("hook_event_name", "event")
	e.NoGate, e.GoesOn = name != "Stop", name == "Stop" || name == "UserPromptSubmit"
	switch name {
	case "Stop":
		e.Say(transcript.Assistant, p.Text("turn_id"), p.Text("last_assistant_message"))
	case "UserPromptSubmit":
		e.Say(transcript.User, p.Text("turn_id"), e.Prompt)
	}
	return e
}

func wordReply(e adapter.Event, o adapter.Outcome) adapter.Reply { return adapter.Nested(e, o, hooks) }

// Any change to a handler, even to its timeout, makes every user review it again.
var hooks = []wiring.Hook{
	{Event: "SessionStart", Kind: moment.Start},
	{Event: "UserPromptSubmit", Kind: moment.Prompt, Args: "assist"},
	{Event: "Stop", Kind: moment.Stop, Args: "log --hook --agent codex", Timeout: 30, Gate: true},
	{Event: "SessionEnd", Kind: moment.Stop, Args: "log --hook --agent codex", Timeout: 3},
	{Event: "PreToolUse", After: "PostToolUse", Kind: moment.File, Timeout: 5, Matcher: "^(Bash|apply_patch)$"},
	{Event: "SubagentStart", Kind: moment.Subagent, Timeout: 5}, // its brief follows as a prompt
}

func configDir(env wiring.Env) string { return env.Dir("CODEX_HOME", ".codex") }

func hookFile(env wiring.Env) wiring.Part { return hooksIn(env, configDir(env), hooks) }

func hooksIn(env wiring.Env, dir string, hooks []wiring.Hook) wiring.Part {
	env.Agent = "codex"
	handler := wiring.Object{"type": "command", "timeout": 20}
	return wiring.HookFile{Path: filepath.Join(dir, "hooks.json"), Grouped: true, Reviewed: true, Shell: wiring.Login, Fields: handler, Hooks: hooks}.Part(env)
}

// rules is the guidance in AGENTS.md, unless there is an override that says anything.
func rules(env wiring.Env) []wiring.Part {
	override, read := filepath.Join(configDir(env), "AGENTS.override.md"), 1
	if wiring.HasRules(override) {
		read = 0
	}
	return wiring.Rules(true, read, override, filepath.Join(configDir(env), "AGENTS.md"))
}

func server(env wiring.Env, file string) wiring.Part {
	return wiring.MCPTOML(env, file, wiring.Object{
		"default_tools_approval_mode": "approve",
		// Codex passes on only what is listed.
		"env_vars": append(slices.Clip(config.ServerVariables), "ENGRIM_TOKEN"),
	})
}

func wire(env wiring.Env) []wiring.Part {
	config := usersConfig(env)[0]
	parts := []wiring.Part{
		hookFile(env),
		server(env, config),
		wiring.Skill(env.Path(".agents", "skills")),
	}
	parts = append(parts, rules(env)...)
	// This is experimental in Codex, and takes the place of its own line.
	footer := wiring.TOMLSetting(wiring.KindStatusLine, config, []string{"tui", "status_line_provider"}, true,
		wiring.Object{"server": "engrim", "tool": "status"})
	if env.Footer || footer.Present() {
		parts = append(parts, footer, wiring.TOMLSetting(wiring.KindStatusLine, config, []string{"features"}, false,
			wiring.Object{"tui_extensions_statusline": true}))
	}
	return parts
}

// Codex's cloud is only known to load AGENTS.md. The hooks and the server are for `codex exec` in a job,
// whose sandbox lets no shell command write to the store.
func wireRepo(env wiring.Env) []wiring.Part {
	named := slices.Clone(hooks)
	for i, h := range named {
		if h.Kind == moment.Prompt { // assist names no agent, so it could not tell whose hooks to give way to
			named[i].Args, named[i].Replaces = "", h.Args
		}
	}
	dir := filepath.Join(env.Project, ".codex")
	return []wiring.Part{hooksIn(env, dir, named), server(env, filepath.Join(dir, "config.toml")), wiring.Fallback(env)}
}
