package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"engrim/node/excerpt"
	"engrim/node/journal"
	"engrim/node/redact"
	"engrim/node/spoken"
)

// A Call is one use of a tool by the agent.
type Call struct {
	ID, Tool string
	Input    json.RawMessage // the arguments as the host wrote them

	Command     string   // the shell command, if the tool ran one
	Description string   // the agent's own words for that command
	Edited      []string // the files that the tool wrote
	Undone      string   // why it changed nothing after all: [journal.NotRun] or [journal.NotMade]
}

// A Result is what a tool answered.
type Result struct {
	CallID, Text string
	Failed       bool
	Refused      bool   // the tool was not let run
	Said         string // the user's own words in it: an answer, or their reason for refusing
}

// undoes returns why a call of that tool changed nothing, if so. A command that fails has run all the same.
func (r Result) undoes(tool string) string {
	switch kind := kindOf(tool); {
	case r.Refused:
		return journal.NotRun
	case r.Failed && (kind == edits || kind == patches):
		return journal.NotMade
	}
	return ""
}

// A toolKind is what a tool does.
type toolKind int

const (
	runs toolKind = iota + 1
	reads
	edits
	patches
)

// kindOf recognises the shell and the file tools of all hosts by name.
func kindOf(tool string) toolKind {
	switch strings.ToLower(tool) {
	case "bash", "powershell", "shell", "run_shell_command", "run_terminal_cmd", "exec", "execute_command", "run_commands", "terminal":
		return runs
	case "read", "view", "read_file", "read_files", "read_many_files", "notebookread", "notebook_read":
		return reads
	case "edit", "multiedit", "notebookedit", "write", "create", "replace", "write_file", "strreplace", "edit_file", "search_replace",
		"notebook_edit", "editor", "write_to_file", "replace_in_file", "delete":
		return edits
	case "apply_patch", "patch", "filechange":
		return patches
	}
	return 0
}

// pathKeys are the names that tools give to the argument with their file.
var pathKeys = [...]string{"file_path", "filePath", "notebook_path", "target_file", "path", "absolutePath"}

// NewCall reads the command or the edited files from a tool's input.
func NewCall(id, tool string, input json.RawMessage) Call {
	c := Call{ID: id, Tool: tool, Input: input}
	switch kindOf(tool) {
	case runs:
		args := Parse(input)
		c.Command, c.Description = args.Text("command"), args.Text("description")
	case edits:
		if path := Parse(input).Text(pathKeys[:]...); path != "" {
			c.Edited = []string{path}
		}
	case patches:
		args := Parse(input)
		c.Edited = patched(cmp.Or(args.value.Str, args.Text("patchText", "input", "patch", "command")))
		if path := args.Text("path"); path != "" && c.Edited == nil { // Hermes's tool also replaces text
			c.Edited = []string{path}
		}
	}
	return c
}

// patched returns the files that a patch in the format of apply_patch names.
func patched(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		head, path, _ := strings.Cut(line, ": ")
		if head == "*** Move to" || strings.HasPrefix(head, "*** ") && strings.HasSuffix(head, " File") {
			paths = append(paths, strings.Clone(strings.TrimSpace(path)))
		}
	}
	return paths
}

// Text spells the call out: the tool and its files, then its command or an
// argument a line. Strings lose their JSON escapes, so that they can be searched and masked.
func (c Call) Text() string {
	head := strings.Join(append([]string{c.Tool}, c.Edited...), " ")
	if c.Command != "" {
		return head + " " + c.Command
	}
	var input any
	_ = json.Unmarshal(c.Input, &input) // a call without arguments has none to spell
	return strings.Join(c.spell([]string{head}, "", input), "\n")
}

func (c Call) spell(lines []string, label string, value any) []string {
	switch v := value.(type) {
	case nil:
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			lines = c.spell(lines, key+": ", v[key])
		}
	case []any:
		// A command's arguments stay on one line, where a flag tells that the next one is a secret.
		if slices.ContainsFunc(v, func(arg any) bool { text, _ := arg.(string); return len(text) > 1 && text[0] == '-' && text[1] != ' ' }) {
			return append(lines, label+strings.TrimSuffix(fmt.Sprintln(v...), "\n"))
		}
		for _, member := range v {
			lines = c.spell(lines, label, member)
		}
	default:
		if text := fmt.Sprint(v); !slices.Contains(c.Edited, text) {
			lines = append(lines, label+text)
		}
	}
	return lines
}

// Own reports whether the call was to engrim, by a tool or at the shell.
func (c Call) Own() bool {
	if strings.Contains(strings.ToLower(c.Tool), "engrim") {
		return true
	}
	for words := range steps(c.Command) {
		if program := strings.Trim(words[0], `"'`); strings.TrimSuffix(program[strings.LastIndexAny(program, `/\`)+1:], ".exe") == "engrim" {
			return true
		}
	}
	return false
}

// steps yields the words of each program that a shell command runs with arguments.
func steps(command string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for step := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(";&|(\n", r) }) {
			words := strings.Fields(step)
			for len(words) > 0 && (words[0] == "sudo" || strings.Contains(words[0], "=")) {
				words = words[1:]
			}
			if len(words) >= 2 && !yield(words) {
				return
			}
		}
	}
}

func (c Call) actions() []string {
	if c.Undone != "" {
		return nil
	}
	var lines []string
	for _, path := range c.Edited {
		lines = append(lines, spoken.Changed+path)
	}
	if changesState(c.Command) {
		line := c.Command
		if c.Description != "" {
			line = c.Description + " - " + line
		}
		line, _ = redact.Head(line, 4<<10) // before the cut, which could leave half a secret
		lines = append(lines, spoken.Ran+excerpt.Clip(strings.Join(strings.Fields(line), " "), 160))
	}
	return lines
}

// changesState reports whether a shell command writes to git, installs
// packages or moves files. Reads and test runs would only drown the log.
func changesState(command string) bool {
	for words := range steps(command) {
		var verbs string
		switch words[0] {
		case "mv", "rm", "cp", "ln", "rmdir":
			return true
		case "git":
			verbs = "commit push merge rebase revert reset cherry-pick tag checkout switch mv rm"
		case "npm", "pnpm", "yarn", "bun", "pip", "pip3", "uv", "poetry", "cargo", "go", "gem", "bundle",
			"composer", "brew", "apt", "apt-get", "dotnet":
			verbs = "install i add get require remove uninstall upgrade update publish"
		}
		for _, word := range words[1:min(len(words), 4)] {
			if slices.Contains(strings.Fields(verbs), word) {
				return true
			}
		}
	}
	return false
}
