package codex

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/wiring"
	"engrim/node/config"
)

func managedDir(env wiring.Env) string {
	return env.Managed("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`)
}

func usersConfig(env wiring.Env) wiring.Layers {
	return wiring.Layers{filepath.Join(configDir(env), "config.toml")}
}

// layers has the project's own settings only if the user trusts the project, as a job must.
func layers(env wiring.Env) wiring.Layers {
	in := func(name string) string { return filepath.Join(managedDir(env), name) }
	l := wiring.Layers{in("requirements.toml"), in("managed_config.toml")}
	if env.Repo || usersConfig(env).Get("projects", env.Project, "trust_level").Value == "trusted" {
		l = append(l, env.InProject(".codex/config.toml")...)
	}
	return append(l, usersConfig(env)[0], in("config.toml"))
}

func fallbacks(env wiring.Env) []string {
	return layers(env).Get("project_doc_fallback_filenames").Texts()
}

func obstacles(env wiring.Env) []string {
	l := layers(env)
	profile, _ := l.Get("profile").Value.(string)
	var feature wiring.Setting
	for _, keys := range [][]string{{"profiles", profile, "features", "hooks"}, {"features", "hooks"}, {"features", "codex_hooks"}} {
		if feature.Value == nil {
			feature = l.Get(keys...)
		}
	}
	found := append(feature.Is(false), l[:1].Get("allow_managed_hooks_only").Is(true)...)
	for _, c := range hookFile(env).Commands() {
		if state(env, c)["enabled"] == false {
			found = append(found, fmt.Sprintf("engrim's %s hook is switched off under hooks.state in %s", c.Event, usersConfig(env)[0]))
		}
	}
	return found
}

func advise(env wiring.Env) string {
	var waiting []string
	for _, c := range hookFile(env).Commands() {
		trusted, _ := state(env, c)["trusted_hash"].(string)
		if want := hash(c); trusted == "" || want != "" && trusted != want {
			waiting = append(waiting, c.Event)
		}
	}
	if waiting == nil {
		return ""
	}
	return `Codex does not run engrim's hooks until you trust them (` + strings.Join(waiting, ", ") +
		`): start codex, and accept them under "Hooks need review".`
}

// label is an event's name in snake case.
func label(event string) string {
	var snake []rune
	for i, r := range event {
		if unicode.IsUpper(r) && i > 0 {
			snake = append(snake, '_')
		}
		snake = append(snake, unicode.ToLower(r))
	}
	return string(snake)
}

// state returns what the user has said of a handler, which Codex files under its place in hooks.json.
func state(env wiring.Env, c wiring.Command) wiring.Object {
	states, _ := usersConfig(env).Get("hooks", "state").Value.(wiring.Object)
	for key, value := range states {
		file, ok := strings.CutSuffix(key, fmt.Sprintf(":%s:%d:%d", label(c.Event), c.Group, c.Index))
		if entry, _ := value.(wiring.Object); ok && config.SameFile(file, filepath.Join(configDir(env), "hooks.json")) {
			return entry
		}
	}
	return nil
}

// hash is what Codex keeps of a handler that is trusted, or "" for one with other fields than setup gives it.
func hash(c wiring.Command) string {
	if !slices.Equal(slices.Sorted(maps.Keys(c.Fields)), []string{"command", "timeout", "type"}) {
		return ""
	}
	handler := maps.Clone(c.Fields)
	if timeout, _ := handler["timeout"].(float64); c.Event == "SessionEnd" {
		handler["timeout"] = min(timeout, 3)
	}
	handler["async"] = false
	identity := adapter.Fields{"event_name": label(c.Event), "hooks": []wiring.Object{handler}}
	if c.Matcher != "" && c.Event != "UserPromptSubmit" && c.Event != "Stop" {
		identity["matcher"] = c.Matcher
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.TrimSpace(adapter.JSON(identity).Stdout))))
}
