package brief

import (
	"slices"
	"strings"
	"unicode/utf8"

	"engrim/node/brief/internal/curate"
	"engrim/node/brief/internal/told"
	"engrim/node/history"
	"engrim/node/project"
	"engrim/store"
)

func (br *Briefer) asker(p project.Project, ask Ask, given told.Marks) history.Asker {
	return history.Asker{Project: p, From: br.from, Session: ask.Session, Sense: ask.sense, Told: func(p store.Passage) bool { return slices.Contains(given, told.Quoted(p)) }}
}

// quote words passages to follow t, within chars, adds them to its history, and returns the marks for that.
func (br *Briefer) quote(t *Told, passages []store.Passage, ask Ask, chars int) (text string, marks []string) {
	room := curate.Budget{Chars: chars, Bytes: bytesLeft(ask, t.Text+gap)}
	text, shown := curate.History(passages, br.home.Now().Location(), room)
	t.History, t.quoted = strings.TrimSpace(t.History+gap+text), append(t.quoted, shown...)
	for _, p := range shown {
		marks = append(marks, told.Quoted(p))
	}
	return text, marks
}

// promptShare is the characters for history at a prompt that has been told some text. The records of a file keep their room.
func promptShare(ask Ask, text string) int {
	return ask.HistoryBudget - min(FileBudget, ask.HistoryBudget*3/8) - utf8.RuneCountInString(text+gap)
}
