package claude

import (
	"engrim/hosts"
	"engrim/hosts/wiring"
)

// Archives implements [hosts.Archivist]. Subagents' transcripts lie deeper, and are left out.
func (Host) Archives(env wiring.Env) []hosts.Archive {
	return hosts.Transcripts(configDir(env), "projects/*/*.jsonl")
}
