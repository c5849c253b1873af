package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"engrim/node"
	"engrim/node/request"
	"engrim/scripts/internal/lab"
	"engrim/sync/pairing"
)

// uses are the ways in which a release's files are opened. What each returned
// in that release is in its answers.json, so it must not depend on the date.
var uses = map[string]func(release) any{
	"store": func(r release) any { return survey(r, r.thaw("laptop")) },
	"rebuilt": func(r release) any {
		m := r.thaw("laptop")
		m.Run("rebuild")
		return survey(r, m)
	},
	"folder": func(r release) any { return fetch(r, r.thaw("laptop"), r.scratch("folder")) },
	"relay":  func(r release) any { return fetch(r, r.thaw("laptop"), r.thaw("relay").Relay().Address) },
	"git": func(r release) any {
		m := r.thaw("laptop")
		r.useGit(m, r.remote())
		return fetch(r, m, "git+"+gitURL)
	},
	"bucket": func(r release) any {
		m := r.thaw("laptop")
		r.useBucket(m)
		return fetch(r, m, bucket)
	},
	"tokens":   tokens,
	"ticket":   ticket,
	"history":  history,
	"kept out": keptOut,
	"bin":      restored,
	"proxy":    func(r release) any { return r.throughProxy(r.thaw("laptop"), true) },
	"queue": func(r release) any {
		m := r.thaw("laptop")
		check(r.t, os.CopyFS(queue(m), os.DirFS(r.path("queue"))))
		converse(m, "later", "This finds the store free")
		return ask(m, "logs", "--exact", "-q", "This waited for a locked store")
	},
	"tools":  tools,
	"routes": routes,
	"backup": func(r release) any {
		m := r.blank("restored")
		m.Run("restore", r.path("backup.age"), "--identity", r.path("backup.key"))
		return memory(r, m)
	},
	"export":   func(r release) any { return load(r, r.path("export.jsonl")) },
	"markdown": func(r release) any { return load(r, r.scratch("markdown")) },
	"commands": func(r release) any { return commands(r.blank("laptop")) },
}

func ask(m *lab.Machine, args ...string) (answer any) {
	m.JSON(&answer, args...)
	return answer
}

// pick returns the part of a command's JSON that a gjson path names.
func pick(m *lab.Machine, path string, args ...string) any {
	return gjson.Get(m.Run(append(args, "--json")...), path).Value()
}

// survey asks a machine all that it knows.
func survey(r release, m *lab.Machine) any {
	var status struct {
		DeviceID string `json:"device_id"`
	}
	m.JSON(&status, "status")
	var teams []struct{ ID, Name, Me, Members, Projects any }
	m.JSON(&teams, "team", "list")
	var found []struct{ ID, UID any }
	m.JSON(&found, "recall", "-q", "Buildkite")
	var conflicts []struct{ UID string }
	m.JSON(&conflicts, "conflicts")
	return map[string]any{
		"status": status, "teams": teams, "found": found, "records": memory(r, m),
		"conflicts": conflicts, "history": ask(m, "history", conflicts[0].UID),
		"inbox": ask(m, "inbox"), "logs": ask(m, "logs"), "devices": ask(m, "devices"), "setting": m.Run("config", "events.tools"),
	}
}

// memory returns a machine's records by their summaries, without the ids that hold on it alone.
func memory(r release, m *lab.Machine) map[string]map[string]any {
	records := map[string]map[string]any{}
	for line := range strings.Lines(m.Run("export", "--all")) {
		var record map[string]any
		check(r.t, json.Unmarshal([]byte(line), &record))
		delete(record, "id")
		summary, _ := record["summary"].(string)
		records[summary] = record
	}
	return records
}

// fetch returns the records that a machine gains from a mailbox, and the hand-over that it then has.
func fetch(r release, m *lab.Machine, mailbox string) any {
	before := memory(r, m)
	m.Run("mailbox", "add", mailbox, "--yes")
	m.Run("mailbox", "add", mailbox, "--yes", "--team", team)
	gained := memory(r, m)
	for summary := range before {
		delete(gained, summary)
	}
	gained["(hand-over)"] = map[string]any{"resume": pick(m, "hand_over", "resume")}
	return gained
}

// tokens tries each token in a job, and returns what the reader gets.
func tokens(r release) any {
	var s secrets
	r.read("secrets.json", &s)
	remote := r.remote()
	reader, proposer, withdrawn := r.job("reader", s.Reader, remote), r.job("proposer", s.Proposer, remote), r.job("withdrawn", s.Withdrawn, remote)
	reader.Run("sync") // which waits, as the first fetch of another command may not
	proposer.Run("sync")
	records := memory(r, reader)
	proposer.Add("A later job proposed this")
	proposer.Run("sync")
	_, err := reader.Try("add", "-t", "fact", "-s", "A reader cannot write")
	r.expect(err != nil, "a reader is refused a write")
	_, err = withdrawn.Try("sync")
	r.expect(strings.Contains(fmt.Sprint(err), "was withdrawn") && r.lab.Grep(withdrawn.Home, inGit) == nil, "a withdrawn token gets nothing")
	return records
}

// ticket returns the parts of one that has a mailbox and projects. It has expired, and wire.json has one that is used.
func ticket(r release) any {
	var s secrets
	r.read("secrets.json", &s)
	t, err := pairing.ParseTicket(s.Ticket, pairing.ForTeam)
	check(r.t, err)
	return map[string]any{"payload": t.Payload, "peers": len(t.Peers), "mailboxes": t.Mailboxes, "projects": t.Projects}
}

// history finds what the laptop has of its commits, conversations and files, and returns the desktop's hand-over.
func history(r release) any {
	m := r.thaw("laptop")
	m.Checkout("shop", "https://"+project+".git")
	r.expect(quotes(m, "auditors drift"), "a commit is quoted")
	r.expect(quotes(m, settled), "a conversation is quoted")
	r.expect(strings.Contains(m.Run("context", "-b", "0", "--files", "db/migrations/001.sql"), "Never edit a migration"), "a file brings its rule")
	return pick(m, "hand_over", "resume")
}

// quotes reports whether a search gives a passage with the last of its words.
func quotes(m *lab.Machine, query string) bool {
	_, found, _ := strings.Cut(m.Run("recall", "-q", query), "\n") // the heading repeats the query
	return strings.Contains(found, query[strings.LastIndex(query, " ")+1:])
}

// keptOut tries each thing that the laptop is to keep out, and returns a summary that had a masked word.
func keptOut(r release) any {
	m := r.thaw("laptop")
	r.expect(!quotes(m, forgotten), "what was forgotten is not quoted")
	converse(m, "deleted", deleted)
	r.expect(!strings.Contains(m.Run("logs", "-k", "100"), deleted), "a deleted conversation stays out")
	masked := pick(m, "summary", "add", "-t", "fact", "-s", "We call it "+maskedWord)
	m.Env = append(m.Env, "ENGRIM_PROJECT="+uncaptured)
	converse(m, "uncaptured", "This is said meanwhile")
	r.expect(!strings.Contains(m.Run("logs"), "said meanwhile"), "capture stays off")
	return masked
}

// restored empties the bin back into memory, on the day of the release, and returns what it held.
func restored(r release) any {
	var w wire
	r.read("wire.json", &w)
	m := r.thaw("laptop")
	n, err := node.Open(node.Config{Home: home(m), UserHome: m.Home, Project: project, Now: func() time.Time { return w.At }})
	check(r.t, err)
	defer n.Close()
	binned, err := n.Bin(node.Bin{})
	check(r.t, err)
	for _, item := range binned.Records {
		_, err := n.Restore(node.Restore{One: node.One{ID: request.ID(item.UID)}})
		check(r.t, err)
	}
	r.expect(strings.Contains(m.Run("list"), forgotten), "the bin gives a record back")
	return binned
}

// load returns the records that an empty store gains from an export.
func load(r release, export string) any {
	m := r.blank(filepath.Base(export))
	m.Run("import", export)
	records := memory(r, m)
	for _, record := range records {
		delete(record, "source") // it may name the scratch folder
	}
	return records
}

var flagLine = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)

// commands returns the command under words as a tree of its flags and subcommands.
func commands(m *lab.Machine, words ...string) map[string]any {
	tree := map[string]any{}
	help := m.Run(append(slices.Clone(words), "--help")...)
	usage, flags, _ := strings.Cut(help, "\nFlags:")
	for _, match := range flagLine.FindAllStringSubmatch(flags, -1) {
		if tree[match[2]] = true; match[1] != "" {
			tree[match[1]] = match[2]
		}
	}
	if !strings.Contains(usage, " [command]") {
		return tree
	}
	for line := range strings.Lines(m.Run(slices.Concat([]string{"__complete"}, words, []string{""})...)) {
		if name, _, described := strings.Cut(line, "\t"); described {
			tree[name] = commands(m, append(slices.Clone(words), name)...)
		}
	}
	return tree
}
