package main

import (
	"cmp"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// A help is what a command prints for --help, by heading. Its description is under "".
type help struct {
	headings []string
	under    map[string]string
}

var heading = regexp.MustCompile(`(?m)\n\n([A-Z][A-Za-z ]*):$`)

func (p *roff) help(words []string) help {
	out, err := output(exec.Command(p.program, append(slices.Clone(words), "--help")...))
	p.err = cmp.Or(p.err, err)
	text, _, _ := strings.Cut(string(out), "\n\nUse \"engrim")
	parts := heading.Split(text, -1)
	h := help{under: map[string]string{"": parts[0]}}
	for i, m := range heading.FindAllStringSubmatch(text, -1) {
		h.headings, h.under[m[1]] = append(h.headings, m[1]), strings.Trim(parts[i+1], "\n")
	}
	return h
}

// manPage makes the man page from the help of a built engrim.
func manPage(program, version, date string) ([]byte, error) {
	p := roff{program: program}
	root := p.help(nil)
	p.WriteString(".nr HY 0\n") // a hyphen in a flag or a file name would mislead
	p.macro("TH", "ENGRIM", "1", date, "engrim "+version, "User Commands")
	p.macro("SH", "NAME")
	p.text("engrim - memory for coding agents, on all your machines")
	p.macro("SH", "SYNOPSIS")
	p.text("engrim [--db FILE] COMMAND [flags]")
	p.macro("SH", "DESCRIPTION")
	p.describe(root)
	for _, group := range root.headings {
		if !slices.Contains([]string{"Usage", "Examples", "Flags"}, group) {
			p.macro("SH", strings.ToUpper(strings.Replace(group, "Additional", "Other", 1)))
			p.commands(nil, root.under[group])
		}
	}
	p.macro("SH", "EXIT STATUS")
	p.text("0 on success, 1 on failure, and 2 for a wrong command line. A hook that fails exits 0, so that the agent goes on.")
	p.macro("SH", "FILES")
	p.macro("TP")
	p.macro("I", "~/.engrim")
	p.text("The store, the keys and the settings. ENGRIM_HOME names another folder.")
	p.macro("SH", "SEE ALSO")
	p.text("README.md and docs/, in the release archive or in /usr/share/doc/engrim. docs/reference/configuration.md lists every setting and variable.")
	return []byte(p.String()), p.err
}

// roff is a page in the man(7) macros.
type roff struct {
	strings.Builder
	program string
	err     error // the first from running it
}

func escapeRoff(text string) string {
	var out strings.Builder
	for _, r := range text {
		if name, special := map[rune]string{'\\': `\e`, '-': `\-`, '"': `\(dq`, '\'': `\(aq`, '`': `\(ga`, '~': `\(ti`, '^': `\(ha`}[r]; special {
			out.WriteString(name)
		} else if r > '~' {
			fmt.Fprintf(&out, `\[u%04X]`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func (p *roff) macro(name string, args ...string) {
	p.WriteString("." + name)
	for _, arg := range args {
		p.WriteString(` "` + escapeRoff(arg) + `"`)
	}
	p.WriteString("\n")
}

func (p *roff) text(text string) {
	for line := range strings.Lines(text) {
		p.WriteString(`\&` + escapeRoff(strings.TrimRight(line, " \n")) + "\n")
	}
}

// paragraphs fills prose, and keeps the layout of whatever is indented.
func (p *roff) paragraphs(text string) {
	if text == "" {
		return
	}
	for paragraph := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n\n") {
		p.macro("PP")
		if lines := "\n" + paragraph; strings.Contains(lines, "\n ") || strings.Contains(lines, "\n\t") {
			p.macro("EX")
			p.text(strings.ReplaceAll(paragraph, "\t", "  "))
			p.macro("EE")
		} else {
			p.text(paragraph)
		}
	}
}

// commands describes each command in a list that the help of parent gives.
func (p *roff) commands(parent []string, list string) {
	for line := range strings.Lines(list) {
		name, short, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch short = strings.TrimSpace(short); name {
		case "help":
			continue
		case "completion": // cobra's help for it is Markdown
			p.macro("SS", "engrim completion SHELL")
			p.text("Print the completion script for bash, zsh, fish or powershell.")
			continue
		}
		words := append(slices.Clone(parent), name)
		h := p.help(words)
		usage, _, _ := strings.Cut(strings.TrimSpace(h.under["Usage"]), "\n")
		p.macro("SS", strings.TrimSuffix(usage, " [flags]"))
		p.text(short + ".")
		if _, others, ok := strings.Cut(h.under["Aliases"], ", "); ok {
			p.text("Also called " + others + ".")
		}
		if h.under[""] == short {
			delete(h.under, "")
		}
		p.describe(h)
		p.commands(words, h.under["Available Commands"])
	}
}

func (p *roff) describe(h help) {
	p.paragraphs(h.under[""])
	for line := range strings.Lines(h.under["Flags"]) {
		if name, meaning, _ := strings.Cut(strings.TrimSpace(line), "  "); name != "-h, --help" {
			p.macro("TP")
			p.macro("B", name)
			p.text(strings.TrimSpace(meaning))
		}
	}
	p.paragraphs(h.under["Examples"])
}
