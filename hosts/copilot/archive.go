package copilot

import (
	"engrim/hosts"
	"engrim/hosts/wiring"
)

// Archives implements [hosts.Archivist].
func (Host) Archives(env wiring.Env) []hosts.Archive {
	return hosts.Transcripts(configDir(env), "session-state/*/events.jsonl", "session-state/*.jsonl")
}
