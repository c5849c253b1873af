package wiring

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"engrim/hosts/internal/moment"
)

// name is what engrim's entries are called in every host.
const name = "engrim"

// A Command is a call of engrim that a host is configured to make.
type Command struct {
	Event string   // the host's name for the occasion
	Line  string   // a shell line, or else
	Argv  []string // a program and its arguments
	Shell Shell    // what runs the line

	// Of a handler in a file of hooks:
	Kind         moment.Kind
	Group, Index int // its place among the event's
	Matcher      string
	Fields       Object
}

// Program returns the engrim that the command runs, or "" if it does more than that.
func (c Command) Program(env Env) string {
	if c.Argv != nil && env.isBin(c.Argv[0]) {
		return c.Argv[0]
	} else if line, ok := env.parseLine(c.Line); ok {
		return line.bin
	}
	return ""
}

func (c Command) String() string { return c.Line + strings.Join(c.Argv, " ") }

func strict(args string) bool {
	return slices.ContainsFunc(strings.Fields(args), func(arg string) bool { return arg == "--strict" || arg == "--gate" })
}

// isBin reports whether a program's path names some engrim. not-engrim does not.
func (e Env) isBin(program string) bool {
	base := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	return strings.TrimSuffix(base, ".exe") == name || program == e.Bin
}

// A shellLine is a line that some version of setup may have written, perhaps
// with variables or flags that the user added.
type shellLine struct{ variables, bin, args string }

var linePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		variables = `((?:\w+=(?:"[^"]*"|'[^']*'|[^\s;&|]*) +)*)`
		// Early versions left a path with spaces unquoted.
		bin      = `(?:& )?((?:(?:[A-Za-z]:)?/)?"[^"]+"|(?:(?:[A-Za-z]:)?/)?'(?:[^']|'\\''|'')+'|(?:/|[A-Za-z]:)(?:[^\s;&|]| [^\s;&|/~$-])*?[/\\]engrim(?:\.exe)?|[^\s;&|]+)`
		args     = `((?: +[^\s;&|<>]+)+?)`
		redirect = `(?: 2>/dev/null| >/dev/null 2>&1)?`
	)
	return regexp.MustCompile(`(?i)^` + variables + bin + args + redirect +
		`(?: \|\| engrim [\w -]+` + redirect + `)?(?: \|\| true)?$`)
})

func (e Env) parseLine(line string) (shellLine, bool) {
	line = strings.TrimSpace(line)
	if call, whole := unwrap(line); e.Repo && whole {
		line = call
	}
	if group, ok := strings.CutPrefix(line, "{ "); ok {
		line = strings.TrimSuffix(group, "; }")
	}
	m := linePattern().FindStringSubmatch(line)
	if m == nil {
		return shellLine{}, false
	}
	bin := m[2]
	if at := strings.IndexAny(bin, `"'`); at >= 0 && at < len(bin)-2 && bin[at] == bin[len(bin)-1] {
		bin = bin[:at] + strings.NewReplacer(`'\''`, "'", "''", "'").Replace(bin[at+1:len(bin)-1])
	}
	return shellLine{m[1], bin, strings.TrimSpace(m[3])}, e.isBin(bin)
}

// runs reports whether line, however the user has dressed it, runs engrim with
// arguments that start like args: the same verb, and for log and sync the same mode.
func (e Env) runs(line, args string) bool {
	want := strings.Fields(args)
	if e.Repo {
		line, _ = unwrap(line)
	}
	words := strings.Fields(strings.NewReplacer(`"`, " ", "'", " ", ";", " ", "(", " ", ")", " ").Replace(line))
	at := slices.IndexFunc(words, e.isBin)
	if parsed, ok := e.parseLine(line); ok {
		words, at = strings.Fields(name+" "+parsed.args), 0
	}
	if at < 0 || len(want) == 0 {
		return false
	}
	words = words[at+1:]
	if len(words) > 0 && strings.HasPrefix(words[0], "--db") {
		return slices.Contains(words, want[0])
	}
	return len(words) > 0 && words[0] == want[0] && (want[0] == "hook" || len(want) == 1 || slices.Contains(words, want[1]))
}
