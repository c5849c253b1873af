package opencode

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/transcript"
	"engrim/hosts/internal/wiring"
	"engrim/node/journal"
	"engrim/node/spoken"
)

// messageTurn returns what a message says, and whether that is part of the conversation. OpenCode's
// API and its database hold the same JSON, the database in a row for info and one for each part.
func messageTurn(info transcript.JSON, parts []transcript.JSON) (t transcript.Turn, ok bool) {
	var text, thinking []string
	for _, p := range parts {
		switch kind, status := p.Text("type"), p.Text("state.status"); {
		case p.Flag("synthetic") || p.Flag("ignored"):
		case kind == "text" && p.Text("text") != "":
			text = append(text, p.Text("text"))
		case kind == "reasoning":
			thinking = append(thinking, p.Text("text"))
		case kind == "tool" && status != "pending": // until then its input is still arriving
			t.Calls = append(t.Calls, transcript.NewCall(p.Text("callID"), p.Text("tool"), p.Raw("state.input")))
			t.Results = append(t.Results, result(p))
		}
	}
	t.Role, t.Text, t.Thinking = info.Text("role"), strings.Join(text, "\n"), strings.Join(thinking, "\n")
	// "opencode run" stores its argument in quotes.
	if plain, err := strconv.Unquote(t.Text); err == nil && t.Role == transcript.User && strings.HasPrefix(t.Text, `"`) {
		t.Text = plain
	}
	t.Text = spoken.By(t.Role, t.Text)
	t.ID, t.Session, t.Dir, t.Time = info.Text("id"), info.Text("sessionID"), info.Text("path.cwd"), info.Time("time.created")
	// The summary is true for a compaction, and an object on every user message.
	return t, !info.Flag("summary") && len(text)+len(thinking)+len(t.Calls) > 0
}

func result(part transcript.JSON) transcript.Result {
	problem := part.Text("state.error")
	r := transcript.Result{CallID: part.Text("callID"), Text: part.Text("state.output") + problem, Failed: part.Text("state.status") == "error"}
	problem = strings.TrimPrefix(problem, "Error: ")
	if rest, refused := strings.CutPrefix(problem, "The user rejected permission to use this specific tool call"); refused {
		_, r.Said, _ = strings.Cut(rest, " with the following feedback: ")
		r.Refused = true
	} else if r.Refused = strings.HasPrefix(problem, "The user has specified a rule which prevents"); part.Text("tool") == "question" {
		r.Said = transcript.Answers(part.List("state.input.questions"), func(_ int, q transcript.JSON) string {
			if answer := transcript.Paired(r.Text, q); answer != "Unanswered" {
				return answer
			}
			return ""
		})
	}
	return r
}

func findArchives(env wiring.Env) (archives []adapter.Archive) {
	root := filepath.Join(env.Dir("XDG_DATA_HOME", ".local", "share"), "opencode")
	paths := adapter.Files(root, "opencode.db", "opencode-*.db")
	if path := env.Getenv("OPENCODE_DB"); filepath.IsAbs(path) {
		paths = []string{path}
	} else if path != "" {
		paths = []string{filepath.Join(root, path)}
	}
	for _, path := range paths {
		archives = append(archives, adapter.Archive{Path: path, Each: func(visit func(adapter.Conversation) error) error { return sessions(path, visit) }})
	}
	return archives
}

// sessions leaves out those of subagents, whose prompts no person typed.
func sessions(path string, visit func(adapter.Conversation) error) error {
	db := transcript.OpenDatabase(path)
	defer db.Close()
	// After an undo the messages stay until the next prompt, and the session names the first that is to go.
	undone := map[string]string{}
	reverts, _ := db.All("SELECT id, revert FROM session WHERE revert NOT NULL") // older versions have no such column
	for _, row := range reverts {
		undone[row[0]] = transcript.Parse([]byte(row[1])).Text("messageID")
	}
	// A fork starts with copies of its parent's messages, which keep their times.
	forked := map[string]time.Time{}
	forks, _ := db.All("SELECT id, time_created FROM session WHERE title LIKE '% (fork #%)'") // as above
	for _, row := range forks {
		forked[row[0]] = transcript.Parse([]byte(row[1])).Time("@this")
	}
	rows, err := db.All(`SELECT id, directory, stamp FROM session JOIN (
		SELECT session_id, count(*) || '/' || max(time_updated) AS stamp FROM part GROUP BY session_id) ON session_id = id
		WHERE parent_id IS NULL ORDER BY time_created`)
	garbled := map[string]bool{}
	for i := 0; i < len(rows) && err == nil; i++ {
		id, dir := rows[i][0], rows[i][1]
		err = visit(adapter.Conversation{
			ID: id, Stamp: rows[i][2] + undone[id], Dir: func() string { return dir },
			Turns: func(visit func(transcript.Turn) error) error {
				return messages(db, id, undone[id], garbled, func(t transcript.Turn) error {
					if !t.Time.IsZero() && t.Time.Before(forked[id]) {
						t.Void = journal.Repeated
					}
					return visit(t)
				})
			},
		})
	}
	if err == nil && len(garbled) > 0 {
		return fmt.Errorf("passed over %s in a form that engrim does not read", english.Plural(len(garbled), "message", ""))
	}
	return err
}

func messages(db transcript.Database, session, undone string, garbled map[string]bool, visit func(transcript.Turn) error) error {
	var kept []string
	used, gone := false, false
	// A user's message can hold whole diffs in its summary.
	err := db.Each(func(row []string) error {
		t, ok := messageTurn(transcript.Parse([]byte(row[1])), transcript.Parse([]byte("["+row[2]+"]")).List("@this"))
		if t.ID, gone = row[0], gone || row[0] == undone; !gone {
			kept = append(kept, t.ID)
		}
		if t.Role == "" {
			garbled[t.ID] = true
		}
		if used = used || ok; !ok {
			return nil
		}
		return visit(t)
	}, `SELECT m.id, iif(json_valid(m.data), json_remove(m.data, '$.summary.diffs'), ''), (
		SELECT group_concat(p.data ORDER BY p.id) FROM part p WHERE p.message_id = m.id AND json_valid(p.data))
		FROM message m WHERE m.session_id = ? ORDER BY m.time_created, m.id`, session)
	if err != nil || !used {
		return err
	}
	return visit(transcript.Only(session, kept))
}
