package hermes

import (
	_ "embed" // for the plugin
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"engrim/hosts/internal/wiring"
)

//go:embed plugin/provider.py
var plugin string

// declareBin precedes the binary's path in the plugin.
const declareBin = "\nBIN = "

const manifest = `# Written by engrim setup, which replaces any edits.
name: engrim
version: 1.0.0
description: The project's memory, shared with your other agents and machines
`

func configDir(env wiring.Env) string {
	if env.OS == "windows" && env.Getenv("HERMES_HOME") == "" {
		return filepath.Join(env.Dir("LOCALAPPDATA", "AppData", "Local"), "hermes")
	}
	return env.Dir("HERMES_HOME", ".hermes")
}

func provider(env wiring.Env) wiring.Choice {
	return wiring.Choice{File: filepath.Join(configDir(env), "config.yaml"), Section: "memory", Key: "provider"}
}

// Detected implements [adapter.Host].
func (host) Detected(env wiring.Env) bool { return wiring.Exists(configDir(env)) }

// Parts implements [adapter.Host].
func (host) Parts(env wiring.Env) []wiring.Part {
	dir := filepath.Join(configDir(env), "plugins", "engrim")
	bin, _ := json.Marshal(env.Bin) // a string always encodes, and Python reads it alike
	source := strings.Replace(plugin, declareBin+`"engrim"`, declareBin+string(bin), 1)
	return []wiring.Part{
		wiring.Plugin(filepath.Join(dir, "__init__.py"), source, commands),
		wiring.File(wiring.KindPlugin, filepath.Join(dir, "plugin.yaml"), manifest, "engrim"),
		provider(env).Part(wiring.KindProvider),
	}
}

// Advice implements [adapter.Adviser].
func (host) Advice(env wiring.Env) string {
	other := provider(env).Rival()
	if other == "" {
		return ""
	}
	return fmt.Sprintf("Hermes takes one memory provider and still uses %q, not engrim; to switch, run `hermes config set memory.provider engrim`", other)
}

func commands(source string) []wiring.Command {
	bin := "engrim"
	_, rest, _ := strings.Cut(source, declareBin)
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&bin) // doctor finds out if an edited plugin has none
	var all []wiring.Command
	for _, event := range []string{"boot", "prompt", "stop"} {
		all = append(all, wiring.Command{Event: event, Argv: []string{bin, "hook", "--agent", "hermes", "--event", event}})
	}
	return all
}
