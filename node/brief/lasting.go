package brief

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"unicode/utf8"

	"engrim/node/brief/internal/curate"
	"engrim/node/brief/internal/told"
	"engrim/node/lasting"
	"engrim/node/project"
	"engrim/node/redact"
	"engrim/node/spoken"
)

// nudge returns the line that asks the agent to record what a prompt lays down, if it lays anything down, and the marks for that.
// It quotes nothing of the prompt.
func (br *Briefer) nudge(p project.Project, ask Ask, left curate.Budget, given told.Marks) (line string, marks []string, err error) {
	if !ask.Hook || ask.Subagent {
		return "", nil, nil
	}
	var open []lasting.Statement
	for _, s := range surest(lasting.Find(ask.Prompt)) {
		mark := fmt.Sprintf("nudged-%.6x", sha256.Sum256([]byte(s.Text)))
		if _, secrets := redact.Text(s.Text); secrets > 0 || slices.Contains(given, mark) {
			continue
		}
		if recorded, err := br.journal.Recorded(p, s.Text); err != nil {
			return "", nil, err
		} else if !recorded {
			open, marks = append(open, s), append(marks, mark)
		}
	}
	if open == nil {
		return "", nil, nil
	} else if guest, err := br.store.Guest(); err != nil || guest.Space != 0 && !guest.Proposes {
		return "", nil, err
	}
	what := [...]string{lasting.Rule: "a rule", lasting.Fact: "a fact", lasting.Decision: "a decision", lasting.Personal: "something personal"}[open[0].Kind]
	for _, line := range []string{
		spoken.Title + fmt.Sprintf("The user seems to state %s. If it outlasts this task, record it with engrim_add (type %s).", what, open[0].Kind.Type()),
		spoken.Title + "Record what lasts: engrim_add",
	} {
		if utf8.RuneCountInString(line) <= left.Chars && (left.Bytes == 0 || len(line) <= left.Bytes) {
			return line, marks, nil
		}
	}
	return "", nil, nil
}

// surest returns the few best of the statements, best first. Each costs a search.
func surest(found []lasting.Statement) []lasting.Statement {
	slices.SortStableFunc(found, func(a, b lasting.Statement) int { return cmp.Compare(b.Odds, a.Odds) })
	return found[:min(len(found), 3)]
}
