package claude

import (
	"slices"
	"strings"

	"engrim/hosts/transcript"
)

// generated are the openings of user messages that Claude Code wrote itself.
var generated = []string{
	"<command-name>", "<command-message>", "<local-command-", "<bash-stdout>", "<bash-stderr>",
	"<task-notification>", "<user-prompt-submit-hook>", "<session-start-hook>", "[Request interrupted by user",
}

// Turns implements [hosts.Historian].
func (Host) Turns(line transcript.Line) []transcript.Turn {
	var l struct {
		Type, UUID, SessionID, Cwd                               string
		IsMeta, IsCompactSummary, IsSidechain, IsAPIErrorMessage bool
		Timestamp                                                transcript.Stamp
		Message                                                  struct{ Content transcript.Blocks }
	}
	if !line.Decode(&l) || l.Type != transcript.User && l.Type != transcript.Assistant ||
		l.IsMeta || l.IsCompactSummary || l.IsAPIErrorMessage ||
		l.IsSidechain && l.Type == transcript.User { // an agent's brief to its subagent
		return nil
	}
	t := l.Message.Content.Turn(l.Type)
	if t.Role == transcript.User && slices.ContainsFunc(generated, func(s string) bool { return strings.HasPrefix(t.Text, s) }) {
		return nil
	}
	t.ID, t.Session, t.Dir, t.Time = l.UUID, l.SessionID, l.Cwd, l.Timestamp.Time
	return []transcript.Turn{t}
}
