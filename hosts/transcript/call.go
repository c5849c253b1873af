package transcript

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"engrim/node/redact"
)

// A Call is one use of a tool by the agent.
type Call struct {
	ID, Tool string
	Input    json.RawMessage // the arguments as the host wrote them

	Command     string   // the shell command, if the tool ran one
	Description string   // the agent's own words for that command
	Edited      []string // the files that the tool wrote
}

// NewCall recognises the shell and the editing tools of all hosts by name.
func NewCall(id, tool string, input json.RawMessage) Call {
	c := Call{ID: id, Tool: tool, Input: input}
	var args struct {
		Command, Description, Path, FilePath string
		SnakePath                            string `json:"file_path"`
		Notebook                             string `json:"notebook_path"`
	}
	switch strings.ToLower(tool) {
	case "bash", "powershell", "shell", "run_shell_command":
		Line{Data: input}.Decode(&args)
		c.Command, c.Description = args.Command, args.Description
	case "edit", "multiedit", "notebookedit", "write", "create", "replace", "write_file", "strreplace":
		Line{Data: input}.Decode(&args)
		if path := cmp.Or(args.SnakePath, args.FilePath, args.Notebook, args.Path); path != "" {
			c.Edited = []string{path}
		}
	}
	return c
}

func (c Call) actions() []string {
	var lines []string
	for _, path := range c.Edited {
		lines = append(lines, "[changed] "+path)
	}
	if changesState(c.Command) {
		line := c.Command
		if c.Description != "" {
			line = c.Description + " - " + line
		}
		line, _ = redact.Text(line) // before the cut, which could leave half a secret
		lines = append(lines, "[ran] "+shorten(line, 160))
	}
	return lines
}

func shorten(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return string(runes)
}

// changesState reports whether a shell command writes to git, installs
// packages or moves files. Reads and test runs would only drown the log.
func changesState(command string) bool {
	for step := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(";&|(\n", r) }) {
		words := strings.Fields(step)
		for len(words) > 0 && (words[0] == "sudo" || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
		if len(words) < 2 {
			continue
		}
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
