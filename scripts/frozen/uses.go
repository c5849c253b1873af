package main

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"engrim/scripts/internal/lab"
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
	"folder": func(r release) any { return fetch(r, r.scratch("folder")) },
	"relay":  func(r release) any { return fetch(r, r.thaw("relay").Relay().Address) },
	"backup": func(r release) any {
		m := r.blank("restored")
		m.Run("restore", r.path("backup.age"), "--identity", r.path("backup.key"))
		return memory(r, m)
	},
	"export":   func(r release) any { return load(r, r.path("export.jsonl")) },
	"markdown": func(r release) any { return load(r, r.scratch("markdown")) },
	"commands": func(r release) any { return commands(r.blank("laptop")) },
}

// survey asks a machine all that it knows.
func survey(r release, m *lab.Machine) any {
	ask := func(args ...string) (answer any) {
		m.JSON(&answer, args...)
		return answer
	}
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
		"conflicts": conflicts, "history": ask("history", conflicts[0].UID),
		"inbox": ask("inbox"), "logs": ask("logs"), "devices": ask("devices"), "setting": m.Run("config", "events.tools"),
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

// fetch returns the records that the laptop gains from a mailbox.
func fetch(r release, mailbox string) any {
	m := r.thaw("laptop")
	before := memory(r, m)
	m.Run("mailbox", "add", mailbox)
	m.Run("mailbox", "add", mailbox, "--team", team)
	gained := memory(r, m)
	for summary := range before {
		delete(gained, summary)
	}
	return gained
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
