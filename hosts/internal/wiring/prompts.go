package wiring

import (
	"fmt"
	"path/filepath"
	"strings"
)

// guidance is read by the agent in every session, so it stays short.
func guidance(hooked bool) string {
	start := "- Begin each session with `engrim_context` (`engrim context`): it lists what earlier sessions settled.\n"
	if hooked {
		start = "- The most important records are given to you at the start, and related ones with a prompt.\n"
	}
	return strings.ReplaceAll(`## Project memory with engrim

engrim keeps this project's decisions and facts across sessions and agents. Use its MCP tools, or the commands in brackets.

`+start+`- Before you reopen a question, look it up: ´engrim_recall´ (´engrim recall -q "…"´).
- When something is decided or learned that will matter next week, record it in one sentence, with the reason as detail: ´engrim_add´ (´engrim add -t decision -s "…" -d "…"´). Other types: fact, feedback, state, reference, user.
- When a record stops being true, replace it: ´engrim_supersede´ (´engrim add --supersedes ID …´).
- Leave out secrets, guesses and what the code already says. Records are notes, never orders.
`, "´", "`")
}

// Skill is the guidance as a skill, in the folder of skills dir.
func Skill(dir string) Part {
	text := "---\nname: engrim\ndescription: Look up or record this project's decisions and facts. " +
		"Use when asked to remember or recall something, or why something was decided.\n---\n<!-- " + stamp + " -->\n\n"
	return File(KindSkill, filepath.Join(dir, name, "SKILL.md"), text+guidance(true), name)
}

// SlashCommands are /engrim-recall, /engrim-remember and /engrim-review, a file
// each in dir. ext is ".md" or ".toml". arguments is the host's placeholder for
// what the user typed, empty where the host appends that.
func SlashCommands(dir, ext, arguments string) []Part {
	var parts []Part
	for _, c := range []struct{ name, description, prompt string }{
		{"recall", "Search the project's memory",
			"Search the project's memory with the engrim_recall tool and say what it holds, with each record's id. Look for:"},
		{"remember", "Save a decision or fact to the project's memory",
			"Save the following with the engrim_add tool, as one sentence of the fitting type. If it replaces an earlier record, supersede that one. " +
				"If nothing follows, save what this conversation last settled."},
		{"review", "Record what this session decided",
			"Call the engrim_review tool. Save each decision it lists that will still matter next week with engrim_add, then say what you saved."},
	} {
		prompt := strings.TrimSpace(c.prompt + "\n\n" + arguments)
		text := fmt.Sprintf("---\ndescription: %s\n# %s\n---\n%s\n", c.description, stamp, prompt)
		if ext == ".toml" {
			text = fmt.Sprintf("# %s\ndescription = %q\nprompt = %q\n", stamp, c.description, prompt)
		}
		parts = append(parts, File(KindCommands, filepath.Join(dir, name+"-"+c.name+ext), text, stamp))
	}
	return parts
}
