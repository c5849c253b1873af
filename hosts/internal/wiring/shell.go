package wiring

import (
	"cmp"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Shell is a host's way to run a command line. It decides how setup spells the line, and how doctor runs it.
type Shell int

// The hosts' ways, on Unix and on Windows.
const (
	Sh      Shell = iota // sh; cmd
	Bash                 // bash; PowerShell
	Login                // the user's login shell; PowerShell
	Either               // sh; Git Bash or else PowerShell. Hosts with Heredoc borrow these hooks
	Heredoc              // the user's shell, with the payload appended to the line; PowerShell, with it piped in
)

// needsQuotes reports whether the binary's path has no spelling that all of Windows' shells take.
func (e Env) needsQuotes() bool {
	return e.OS == "windows" && strings.ContainsAny(e.Bin, " '&()$;,`{}")
}

// program spells the binary's path for the start of a command line.
func (e Env) program(shell Shell) string {
	if e.OS != "windows" {
		if strings.ContainsAny(e.Bin, "\"$`\\!") {
			return "'" + strings.ReplaceAll(e.Bin, "'", `'\''`) + "'"
		}
		return `"` + e.Bin + `"`
	}
	bin := strings.ReplaceAll(e.Bin, `\`, "/")
	literal := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	switch {
	case !e.needsQuotes():
		return bin
	case shell == Sh:
		return `"` + bin + `"`
	case shell == Bash || shell == Login:
		return "& " + literal(bin)
	}
	// A word that doesn't start with its quote is a command in Git Bash, and in PowerShell with "&" or without.
	drive, rest, _ := strings.Cut(bin, "/")
	if strings.ContainsAny(rest, "$`") {
		return drive + "/" + literal(rest)
	}
	return drive + `/"` + rest + `"`
}

// line is the shell line of a hook. Should the Go runtime itself die, it exits
// with 2, which hosts take as "block"; so only the gate may pass a status on.
func (e Env) line(shell Shell, variables, args string) string {
	if e.Repo { // where the gate's reply must do without its status
		return beforeCall + variables + name + " " + args + afterCall
	}
	line := variables + e.program(shell) + " " + args
	switch {
	case !e.hidesCrashes() || strict(args):
		return line
	case shell == Heredoc || shell == Either: // what is appended would otherwise go to true
		return "{ " + line + " || true; }"
	}
	return line + " || true"
}

// hidesCrashes is false on Windows, whose shells have no "|| true" in common, and for a repository's line, which fails if Git does.
func (e Env) hidesCrashes() bool { return e.OS != "windows" && !e.Repo }

// Launch returns the process that the host starts for the command, and its standard input, if any.
func (c Command) Launch(env Env, payload string) (argv []string, stdin io.Reader) {
	stdin = strings.NewReader(payload)
	payload = strings.TrimSuffix(payload, "\n")
	users := cmp.Or(env.Getenv("SHELL"), "sh")
	switch {
	case c.Argv != nil:
		return c.Argv, stdin
	case env.OS == "windows":
		return c.launchOnWindows(env, payload, stdin)
	case c.Shell == Heredoc:
		if base := filepath.Base(users); base != "bash" && base != "zsh" {
			users = "sh"
		}
		return []string{users, "-c", c.Line + " <<'END_OF_PAYLOAD'\n" + payload + "\nEND_OF_PAYLOAD"}, nil
	case c.Shell == Login:
		return []string{users, "-lc", c.Line}, stdin
	case c.Shell == Bash:
		return []string{"bash", "-c", c.Line}, stdin
	}
	return []string{"sh", "-c", c.Line}, stdin
}

func (c Command) launchOnWindows(env Env, payload string, stdin io.Reader) ([]string, io.Reader) {
	powerShell := []string{"powershell", "-NoProfile", "-Command"}
	switch bash := gitBash(env); {
	case c.Shell == Heredoc:
		return append(powerShell, "@'\n"+payload+"\n'@ | & "+c.Line), nil
	case c.Shell == Either && bash != "":
		return []string{bash, "-c", c.Line}, stdin
	case c.Shell == Sh: // cmd doesn't undo the escapes that a quote in an argument gets, so each word goes by itself
		program, args := c.Line, ""
		if parsed, ok := env.parseLine(c.Line); ok {
			program, args = filepath.FromSlash(parsed.bin), parsed.args
		}
		return append([]string{"cmd", "/c", "call", program}, strings.Fields(args)...), stdin
	}
	return append(powerShell, c.Line), stdin
}

// gitBash finds the shell that comes with Git for Windows.
func gitBash(env Env) string {
	bash := env.Getenv("CLAUDE_CODE_GIT_BASH_PATH")
	if git, err := exec.LookPath("git"); err == nil && bash == "" {
		bash = filepath.Join(git, "..", "..", "bin", "bash.exe")
	}
	if !Exists(bash) {
		return ""
	}
	return bash
}
