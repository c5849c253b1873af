package codex

import (
	"engrim/hosts"
	"engrim/hosts/wiring"
)

// Archives implements [hosts.Archivist].
func (Host) Archives(env wiring.Env) []hosts.Archive {
	return hosts.Transcripts(configDir(env), "sessions/*/*/*/rollout-*.jsonl", "archived_sessions/rollout-*.jsonl")
}
