package opencode

import (
	_ "embed" // for the plugin
	"encoding/json"
	"path/filepath"
	"strings"

	"engrim/hosts/internal/wiring"
)

//go:embed plugin/engrim.js
var plugin string

// declareBin precedes the binary's path in the plugin.
const declareBin = "const BIN = "

func configDir(env wiring.Env) string {
	return filepath.Join(env.Dir("XDG_CONFIG_HOME", ".config"), "opencode")
}

// Detected implements [adapter.Host].
func (host) Detected(env wiring.Env) bool { return wiring.Exists(configDir(env)) }

// Parts implements [adapter.Host].
func (host) Parts(env wiring.Env) []wiring.Part {
	dir := configDir(env)
	config := filepath.Join(dir, "opencode.json")
	if !wiring.Exists(config) && wiring.Exists(config+"c") {
		config += "c"
	}
	bin, _ := json.Marshal(env.Bin) // a string always encodes
	source := strings.Replace(plugin, declareBin+`"engrim"`, declareBin+string(bin), 1)
	return append([]wiring.Part{
		wiring.Plugin(filepath.Join(dir, "plugins", "engrim.js"), source, commands),
		wiring.MCPArgv(env, config, wiring.Object{"type": "local", "enabled": true}),
		wiring.Guidance(filepath.Join(dir, "AGENTS.md"), true),
	}, wiring.SlashCommands(filepath.Join(dir, "commands"), ".md", "$ARGUMENTS")...)
}

func commands(source string) []wiring.Command {
	bin := "engrim"
	_, rest, _ := strings.Cut(source, declareBin)
	_ = json.NewDecoder(strings.NewReader(rest)).Decode(&bin) // the Python engrim's plugin may not say
	var all []wiring.Command
	for _, event := range []string{"boot", "prompt", "stop"} {
		all = append(all, wiring.Command{Event: event, Argv: []string{bin, "hook", "--agent", "opencode", "--event", event}})
	}
	return all
}
