package claude

import (
	"cmp"
	"path/filepath"

	"engrim/hosts/wiring"
)

func configDir(env wiring.Env) string { return env.Dir("CLAUDE_CONFIG_DIR", ".claude") }

func stateFile(env wiring.Env) string {
	return filepath.Join(env.Dir("CLAUDE_CONFIG_DIR"), ".claude.json")
}

// Detected implements [hosts.Host].
func (Host) Detected(env wiring.Env) bool { return wiring.Exists(configDir(env), stateFile(env)) }

// Parts implements [hosts.Host].
func (Host) Parts(env wiring.Env) []wiring.Part {
	dir := configDir(env)
	settings := cmp.Or(env.Settings, filepath.Join(dir, "settings.json"))
	handler := wiring.Object{"type": "command", "timeout": 20}
	return append([]wiring.Part{
		wiring.HookFile{Path: settings, Grouped: true, Hooks: []wiring.Hook{
			{Event: "SessionStart", Args: "hook", Fields: handler},
			{Event: "UserPromptSubmit", Args: "assist", Fields: handler},
			{Event: "Stop", Args: "log --hook", Fields: handler, Gate: true},
			{Event: "SessionEnd", Args: "log --hook", Replaces: "sync --claude", Fields: handler},
		}}.Part(env),
		wiring.StatusLine(env, settings, nil),
		wiring.MCP(env, stateFile(env), wiring.Object{"alwaysLoad": true}),
		wiring.Allow(settings, "mcp__engrim", "permissions", "allow"),
		wiring.Guidance(filepath.Join(dir, "CLAUDE.md"), true),
	}, wiring.SlashCommands(filepath.Join(dir, "commands"), ".md", "$ARGUMENTS")...)
}
