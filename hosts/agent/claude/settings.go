package claude

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/wiring"
)

// policy is the administrator's settings: those from the server, then the drop-ins, of which the last wins.
func policy(env wiring.Env) wiring.Layers {
	dir := env.Managed("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	files := adapter.Files(dir, "managed-settings.json", "managed-settings.d/[^.]*.json")
	slices.Reverse(files)
	return append(wiring.Layers{filepath.Join(configDir(env), "remote-settings.json")}, files...)
}

var projectSettings = []string{".claude/settings.local.json", ".claude/settings.json"}

func layers(env wiring.Env) wiring.Layers {
	project := env.InProject(projectSettings...)
	if env.Working == env.Home { // which is no project, but Claude Code takes it for one
		project = wiring.Layers{env.Path(projectSettings[0])}
	}
	return slices.Concat(policy(env), project, wiring.Layers{env.Settings, filepath.Join(configDir(env), "settings.json")})
}

func obstacles(env wiring.Env) []string {
	pluginsOnly := policy(env).Get("strictPluginOnlyCustomization")
	return slices.Concat(layers(env).Get("disableAllHooks").Is(true), policy(env).Get("allowManagedHooksOnly").Is(true),
		pluginsOnly.Is(true), pluginsOnly.Is("hooks"), env.Variables("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"))
}

// The Python engrim's plugin runs a copy of its own, which no change of binary reaches.
func advise(env wiring.Env) string {
	plugins, _ := wiring.Layers{filepath.Join(configDir(env), "settings.json")}.Get("enabledPlugins").Value.(wiring.Object)
	for _, plugin := range slices.Sorted(maps.Keys(plugins)) {
		if plugins[plugin] == true && strings.HasPrefix(plugin, "engrim@") {
			return "Claude Code also runs the Python engrim's plugin, so it gets its memory twice; run `claude plugin uninstall " + plugin + "`."
		}
	}
	return ""
}
