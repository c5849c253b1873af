package wiring

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/node/config"
)

// InRepo returns the same machine, for wiring the project's own files. Those are committed, and
// must do on any system, with engrim on the PATH or without.
func (e Env) InRepo() Env {
	e.Repo, e.Bin = true, name
	return e
}

// repoFlag tells engrim that a repository's hook has called it.
const repoFlag = "--repo"

// What stands around the call in a repository's hook. sh, PowerShell and cmd share no way to ask
// whether a program exists, but each can start Git, which gives an alias to sh on every system.
// cat hides a crash, and takes the payload so that the host meets no closed pipe.
const (
	beforeCall = `git -c "alias.engrim-hook=!command -v engrim >/dev/null && `
	afterCall  = ` 2>/dev/null || cat >/dev/null" engrim-hook`
)

// unwrap returns the call in a repository's hook line, or else the line. whole says that the line has no more than that.
func unwrap(line string) (call string, whole bool) {
	before, rest, wrapped := strings.Cut(line, beforeCall)
	if !wrapped {
		return line, true
	}
	call, whole = strings.CutSuffix(rest, afterCall)
	return call, whole && before == ""
}

// wrappable reports whether text stays as it is between double quotes, in every shell.
func wrappable(text string) bool { return !strings.ContainsAny(text, "\"$`\\%") }

// Committed returns the part for a file of the repository at root. It follows no link out of that.
func (p Part) Committed(root string) Part {
	p.root = root
	return p
}

// escapes returns an error if the part is a repository's, and its file lies elsewhere.
func (p Part) escapes() error {
	if p.root == "" || config.Within(p.root, p.Path) && !config.Within(filepath.Join(p.root, ".git"), p.Path) {
		return nil
	}
	return errors.New("a link leads it out of the repository's files")
}

// hollow reports whether removal has left a repository's file with nothing to say, so that it can go.
func (c Change) hollow() bool {
	rest := string(bytes.Join(bytes.Fields(c.new), nil))
	return c.root != "" && !isLink(c.Path) && (rest == "" || rest == "{}" || rest == `{"mcpServers":{}}`)
}

// undoable reports whether removing the parts after the change leaves its file as it is before.
func (c Change) undoable(parts []Part) bool {
	return !slices.ContainsFunc(Remove(parts, "", c), func(undo Change) bool {
		return undo.Path == c.Path && (!bytes.Equal(undo.new, c.old) || undo.new == nil && c.old != nil)
	})
}

// commit carries out a change to a repository's file. Its earlier versions are Git's business,
// so there is a backup only where [Change.original] will need one.
func (c Change) commit(backups string) error {
	if c.lossy {
		_ = c.backUp(backups) // without it, removal takes an empty list or file along
	}
	if c.new != nil || isLink(c.Path) {
		return c.rewrite()
	}
	if err := os.Remove(c.Path); err != nil {
		return err
	}
	for dir := filepath.Dir(c.Path); len(dir) > len(c.root) && !isLink(dir) && os.Remove(dir) == nil; { // only if it is empty
		dir = filepath.Dir(dir)
	}
	return nil
}

// fallback is for an agent that no hook or MCP server has reached. It asks nothing of one that
// lacks engrim, and tells one that has its hooks nothing again.
const fallback = fallbackTitle + `

If the command ´engrim´ exists here, it holds this project's rules and decisions.

- Unless this conversation has been given its records already, begin with ´engrim context´.
- Without its MCP tools, search with ´engrim recall -q "…"´, and record what will still matter next week with ´engrim add -t decision -s "…" -d "why"´.
- If you recorded anything and ´ENGRIM_TOKEN´ is set, end with ´engrim sync´.
`

const fallbackTitle = "## Team memory"

// Fallback is a few lines in the project's AGENTS.md, which is all that some cloud agents load.
// It gives way to the block of [Guidance], and makes no file that would hide the project's rules.
func Fallback(env Env) Part {
	file := filepath.Join(env.Project, "AGENTS.md")
	p := marked(file, strings.ReplaceAll(fallback, "´", "`"))
	add := p.add
	p.add = func(data []byte) ([]byte, error) {
		if bytes.Contains(data, []byte(begin)) && !isFallback(data) || data == nil && WouldHide(env) != "" {
			return data, nil
		}
		return add(data)
	}
	return p
}

func isFallback(data []byte) bool {
	_, block, _ := bytes.Cut(data, []byte(begin))
	return bytes.HasPrefix(bytes.TrimSpace(block), []byte(fallbackTitle))
}

// WouldHide names the project's rules file that some agent would no longer load if AGENTS.md were made.
func WouldHide(env Env) string {
	for _, name := range append([]string{"CLAUDE.md"}, env.Fallbacks...) {
		if filepath.IsLocal(name) && HasRules(filepath.Join(env.Project, name)) && !Exists(filepath.Join(env.Project, "AGENTS.md")) {
			return name
		}
	}
	return ""
}

// ForAnyMachine reports whether the part's file has a hook of the kind that a repository gets.
func (p Part) ForAnyMachine() bool {
	return slices.ContainsFunc(p.Commands(), func(c Command) bool { return strings.Contains(c.Line, beforeCall) })
}
