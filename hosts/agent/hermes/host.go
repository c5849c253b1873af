// Package hermes speaks to Hermes Agent, which has no command hooks: a memory
// provider, plugin/provider.py, runs engrim in their place.
package hermes

import (
	_ "embed" // for the plugin
	"fmt"
	"path/filepath"
	"strings"

	"engrim/crdt"
	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
	"engrim/node/spoken"
	"engrim/store/infile"
)

// Host is Hermes Agent.
var Host = &adapter.Host{
	Name: "hermes", Event: readEvent, Reply: adapter.Plain, Detected: adapter.AnyOf(configDir), Wire: wire,
	Advice: advise, Obstacles: obstacles, Fallbacks: fallbacks, Misplaced: misplaced,
}

func readEvent(c adapter.Call) adapter.Event {
	e, p := c.Event(), c.Payload
	if e.Kind != moment.Stop {
		return e
	}
	e.NoGate = true
	turns := []transcript.Turn{{Role: transcript.User, Text: e.Prompt}}
	for _, step := range p.List("steps") {
		turns = append(turns, stepTurn(step))
	}
	turns = append(turns, transcript.Turn{Role: transcript.Assistant, Text: p.Text("answer")})

	// Hermes's messages have no ids. The place tells a repeated exchange from one that is sent twice.
	exchange := crdt.DeriveUID(e.Session, fmt.Sprint(p.Number("place")), e.Prompt, p.Text("answer"))
	for i, t := range turns {
		t.ID, t.Session, t.Text = fmt.Sprint(exchange, "-", i), e.Session, spoken.By(t.Role, t.Text)
		e.Turns = append(e.Turns, t)
	}
	return e
}

// stepTurn reads a message between a prompt and its answer, in OpenAI's chat format.
func stepTurn(step transcript.JSON) transcript.Turn {
	t := transcript.Turn{Role: transcript.Assistant}
	if step.Text("role") == "tool" {
		t.Results = []transcript.Result{{CallID: step.Text("tool_call_id"), Text: step.Text("content")}}
		return t
	}
	t.Text = step.Text("content")
	for _, call := range step.List("tool_calls") {
		t.Calls = append(t.Calls, transcript.NewCall(call.Text("id"), call.Text("function.name"), []byte(call.Text("function.arguments"))))
	}
	return t
}

//go:embed plugin/provider.py
var plugin string

// declareBin precedes the binary's path in the plugin.
const declareBin = "\nBIN = "

// Hermes drops the hooks of a memory provider, so it must load this one as an ordinary plugin too.
const manifest = `# Written by engrim setup, which replaces any edits.
name: engrim
version: 1.0.0
kind: standalone
description: The project's memory, shared with your other agents and machines
`

// configDir is that of the profile that HERMES_HOME names, or else of the one that `hermes profile use` chose.
func configDir(env wiring.Env) string {
	home := homeDir(env)
	if filepath.Base(filepath.Dir(filepath.Clean(home))) == "profiles" {
		return home
	}
	chosen, _ := infile.ReadSmall(filepath.Join(home, "active_profile")) // then it is the default one
	name := strings.ToLower(strings.TrimSpace(string(chosen)))
	if dir := filepath.Join(home, "profiles", name); name != "default" && filepath.IsLocal(name) && wiring.Exists(dir) {
		return dir
	}
	return home
}

func homeDir(env wiring.Env) string {
	if env.OS == "windows" && env.Getenv("HERMES_HOME") == "" {
		return filepath.Join(env.Dir("LOCALAPPDATA", "AppData", "Local"), "hermes")
	}
	return env.Dir("HERMES_HOME", ".hermes")
}

func provider(env wiring.Env) wiring.Choice {
	return wiring.Choice{File: filepath.Join(configDir(env), "config.yaml"), Section: "memory", Key: "provider"}
}

func pluginIn(env wiring.Env, profile string) []wiring.Part {
	dir := filepath.Join(profile, "plugins", "engrim")
	return []wiring.Part{
		wiring.Plugin(env, filepath.Join(dir, "__init__.py"), plugin, declareBin),
		wiring.File(wiring.KindPlugin, filepath.Join(dir, "plugin.yaml"), manifest, "engrim"),
	}
}

// misplaced finds the plugin of version 2.0, which knew no profiles, and whose manifest has no kind.
func misplaced(env wiring.Env) []wiring.Part {
	parts := pluginIn(env, homeDir(env))
	old, _ := infile.ReadSmall(parts[1].Path) // then it is not present either
	if configDir(env) == homeDir(env) || !parts[1].Present() || strings.Contains(string(old), "\nkind:") {
		return nil
	}
	return parts
}

func wire(env wiring.Env) []wiring.Part {
	parts := append(pluginIn(env, configDir(env)), provider(env).Part(wiring.KindProvider))
	enabled := wiring.Choice{File: provider(env).File, Section: "plugins", Key: "enabled", Many: true}.Part(wiring.KindPlugin)
	if provider(env).Rival() == "" || enabled.Present() {
		parts = append(parts, enabled)
	}
	return parts
}

func advise(env wiring.Env) string {
	other := provider(env).Rival()
	if other == "" {
		return ""
	}
	return fmt.Sprintf("Hermes takes one memory provider and still uses %q, not engrim; to switch, run `hermes config set memory.provider engrim` and then `engrim setup --hermes`", other)
}

func obstacles(env wiring.Env) []string {
	return append(wiring.Layers{provider(env).File}.Get("plugins", "disabled").Is("engrim"), env.Variables("HERMES_SAFE_MODE", "HERMES_IGNORE_RULES")...)
}

func fallbacks(wiring.Env) []string { return []string{".cursorrules"} }
