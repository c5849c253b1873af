// Package cline speaks to the Cline extension and CLI.
package cline

import (
	"cmp"
	"path/filepath"
	"slices"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/moment"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
)

// Host is Cline.
var Host = &adapter.Host{
	Name: "cline", Event: readEvent, Reply: wordReply, Detected: detected, Wire: wire, Obstacles: obstacles, Misplaced: misplaced,
}

// Cline names no transcript, so the turns come from its payloads.
func readEvent(c adapter.Call) adapter.Event {
	e, p := c.Event(), c.Payload
	e.Session, e.Dir = cmp.Or(p.Text("taskId"), e.Session), cmp.Or(p.Text("workspaceRoots.0"), e.Dir)
	e.Prompt = cmp.Or(p.Text("userPromptSubmit.prompt"), e.Prompt)
	e.Resumed = p.Text("hookName") == "TaskResume" || p.Text("hookName") == "agent_resume"
	e.Recurs = p.Has("taskId") && !e.Resumed                // since version 4, each prompt starts a run
	if p.Has("taskId") && p.Text("parent_agent_id") == "" { // the main agent has an id too
		e.Subagent = ""
	}
	if e.Kind == moment.File && p.Has("postToolUse") {
		e.Files = c.Files(e.Dir, p.Text("postToolUse.toolName"), "postToolUse.parameters")
	}
	e.Say(transcript.User, p.Text("timestamp"), e.Prompt)
	if e.Kind == moment.Stop {
		e.NoGate = true // a finished task can't be sent back
		e.Say(transcript.Assistant, p.Text("timestamp"), p.Text("turn.outputText", "taskComplete.taskMetadata.result"))
	}
	return e
}

func wordReply(_ adapter.Event, o adapter.Outcome) adapter.Reply {
	return adapter.JSON(adapter.Fields{"cancel": false, "contextModification": o.Context})
}

var hooks = []wiring.Hook{
	{Event: "TaskStart", Kind: moment.Start},
	{Event: "TaskResume", Kind: moment.Start},
	{Event: "UserPromptSubmit", Kind: moment.Prompt},
	{Event: "PreCompact", Kind: moment.Compact},
	{Event: "TaskComplete", Kind: moment.Stop},
	{Event: "PostToolUse", Kind: moment.File},
}

// extensionDir is where older versions of the extension keep their settings.
func extensionDir(env wiring.Env) string {
	return filepath.Join(env.AppData(), "Code", "User", "globalStorage", "saoudrizwan.claude-dev")
}

func detected(env wiring.Env) bool {
	return wiring.Exists(append(folders(env), env.Dir("CLINE_DIR", ".cline"), dataDir(env), extensionDir(env))...)
}

// The guidance doesn't count on hooks: they may be off, and the CLI ignores what a start or a prompt prints.
func partsIn(env wiring.Env, dir string) (parts []wiring.Part) {
	for _, h := range hooks {
		parts = append(parts, wiring.Script(env, filepath.Join(dir, "Hooks", h.Event), h))
	}
	parts = append(parts, wiring.Guidance(filepath.Join(dir, "Rules", "engrim.md"), false))
	return append(parts, wiring.SlashCommands(filepath.Join(dir, "Workflows"), ".md", "")...)
}

// misplaced finds what version 2.0 put into the home's Documents folder though that had moved.
func misplaced(env wiring.Env) []wiring.Part {
	usual := slices.DeleteFunc(partsIn(env, env.Path("Documents", "Cline")), func(p wiring.Part) bool { return !p.Present() })
	if len(usual) == 0 || slices.ContainsFunc(partsIn(env, folders(env)[0]), wiring.Part.Present) {
		return nil
	}
	return usual
}

func wire(env wiring.Env) (parts []wiring.Part) {
	for _, dir := range folders(env) {
		parts = append(parts, partsIn(env, dir)...)
	}
	const servers = "cline_mcp_settings.json"
	parts = append(parts, wiring.MCP(env, cmp.Or(env.Getenv("CLINE_MCP_SETTINGS_PATH"), filepath.Join(dataDir(env), "settings", servers)), nil))
	if wiring.Exists(extensionDir(env)) {
		parts = append(parts, wiring.MCP(env, filepath.Join(extensionDir(env), "settings", servers), nil))
	}
	return parts
}

func obstacles(env wiring.Env) []string {
	return wiring.Layers{env.Path(".cline", "data", "globalState.json")}.Get("hooksEnabled").Is(false)
}
