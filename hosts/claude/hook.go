// Package claude speaks to Claude Code.
package claude

import (
	"path/filepath"
	"strings"
	"unicode/utf16"

	"engrim/hosts"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/wiring"
)

// Host is Claude Code.
type Host struct{}

// Info implements [hosts.Host].
func (Host) Info() hosts.Info {
	return hosts.Info{Name: "claude", Aliases: []string{"claude-code"}, Title: "Claude Code", Key: "claude_code"}
}

// Event implements [hosts.Host].
func (Host) Event(c hosts.Call) hosts.Event {
	e, p := c.Event(), c.Payload
	// cwd follows the agent's shell, even into another repository, but a session
	// belongs where it was launched. Other hosts set this variable too.
	if launch := c.Env.Getenv("CLAUDE_PROJECT_DIR"); launch != "" && filepath.Base(filepath.Dir(p.Text("transcript_path"))) == slug(launch) {
		e.Dir = launch
	}
	switch e.Kind {
	case hosts.Start:
		e.Markdown = MemoryDir(c.Env, e.Dir)
		e.Earlier = hosts.Newest(filepath.Dir(e.Markdown), ".jsonl", "")
		if p.Text("source") == "resume" {
			e.Pack = hosts.Resumed
		}
	case hosts.Stop:
		e.Transcript = p.Text("transcript_path")
		if name := p.Text("hook_event_name"); name != "Stop" && name != "" {
			e.Kind = hosts.Capture
		} else {
			e.Say(transcript.Assistant, p.Text("prompt_id"), p.Text("last_assistant_message"))
		}
	}
	return e
}

// MemoryDir is where Claude Code keeps its own notes on sessions launched in
// dir. Their transcripts are in the folder above it.
func MemoryDir(env wiring.Env, dir string) string {
	if memory := env.Getenv("ENGRIM_MD_DIR"); memory != "" {
		return filepath.Clean(memory)
	}
	return filepath.Join(configDir(env), "projects", slug(dir), "memory")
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

// Reply implements [hosts.Host].
func (Host) Reply(e hosts.Event, o hosts.Outcome) hosts.Reply {
	return hosts.Nested(e, o, "SessionStart", "UserPromptSubmit")
}

// Sample implements [hosts.Host].
func (Host) Sample(event, dir, text string) hosts.Fields {
	return hosts.Fields{"hook_event_name": event, "session_id": "sample", "cwd": dir, "prompt": text, "last_assistant_message": text}
}
