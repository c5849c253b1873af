package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/node"
	"engrim/node/agent"
	"engrim/node/excerpt"
	"engrim/node/inert"
	"engrim/node/record"
)

func (a *app) printf(format string, args ...any) {
	fmt.Fprint(a.stdout, a.printableBesidePaint(fmt.Sprintf(format, args...)))
}

// notef tells the user something beside the command's result.
func (a *app) notef(format string, args ...any) {
	fmt.Fprintln(a.stderr, "engrim:", printable(fmt.Sprintf(format, args...)))
}

func (a *app) noteMasked(count int) {
	if count > 0 {
		a.notef("masked %s before storing", english.Plural(count, "secret", ""))
	}
}

// printJSON prints v on one line.
func (a *app) printJSON(v any) error {
	line, err := inert.ASCIIJSON(v)
	if err == nil {
		_, err = a.stdout.Write(append(line, '\n'))
	}
	return err
}

// say prints what a command did, unless it failed with err, which it returns.
func (a *app) say(err error, format string, args ...any) error {
	if err == nil {
		a.printf(format, args...)
	}
	return err
}

// sayJSON is say for --json.
func (a *app) sayJSON(err error, result any) error {
	if err != nil {
		return err
	}
	return a.printJSON(result)
}

// A style is an ANSI attribute.
type style string

const (
	plain  style = "0"
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// coloured reports that the output is a terminal that wants colour.
func (a *app) coloured() bool {
	plainConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	return os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && !plainConsole && isTerminal(a.stdout)
}

const csi = "\x1b["

func (a *app) paint(s style, text string) string {
	if !a.coloured() {
		return text
	}
	return csi + string(s) + "m" + text + csi + string(plain) + "m"
}

// printable drops the characters by which stored text could drive a terminal, or hide a part of itself.
func printable(text string) string { return inert.Text(text) }

// printableBesidePaint is printable for all that a command prints, so that no field can be overlooked.
func (a *app) printableBesidePaint(text string) string {
	if !strings.Contains(text, csi) || !a.coloured() {
		return printable(text)
	}
	var out strings.Builder
	for i, part := range strings.Split(text, csi) {
		if code, _, ok := strings.Cut(part, "m"); ok && i > 0 && slices.Contains([]style{plain, bold, dim, red, green, yellow, cyan}, style(code)) {
			out.WriteString(csi)
		}
		out.WriteString(printable(part))
	}
	return out.String()
}

// oneLine is printable for text that must not break its line.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(printable(text), func(r rune) bool { return r == '\n' || r == '\t' }), " ")
}

// errorLine is oneLine for an error. Those that were joined stay apart.
func errorLine(err error) string {
	return oneLine(strings.ReplaceAll(strings.TrimSpace(err.Error()), "\n", "; "))
}

// clip returns at most limit characters of text, on one line, and marks a cut.
func clip(text string, limit int) string { return excerpt.Clip(oneLine(text), limit) }

// gist is clip for prose, which an agent may act on. It ends with a sentence, if need be past limit.
func gist(text string, limit int) string {
	text = printable(text)
	for _, width := range []int{limit, 4 * limit, 16 * limit} {
		if part := excerpt.Of(text, width); part != "…" {
			return oneLine(part)
		}
	}
	return "…"
}

// minute cuts a timestamp down to its minute.
func minute(ts string) string { return fmt.Sprintf("%.16s", oneLine(ts)) }

// clock is minute with a space before the time.
func clock(ts string) string { return strings.Replace(minute(ts), "T", " ", 1) }

func indent(text string) string {
	return "    " + strings.ReplaceAll(strings.TrimRight(printable(text), "\n"), "\n", "\n    ")
}

// printRecord prints a record's line, and its detail if asked.
func (a *app) printRecord(r record.Object, detail bool) {
	line := a.paint(bold, fmt.Sprint("#", r.ID)) + " " + a.paint(cyan, "["+oneLine(r.Type+"/"+r.Status)+"]")
	if r.OriginAgent != nil {
		line += " (via " + agent.Title(oneLine(*r.OriginAgent)) + ")"
	}
	line += " " + a.paint(dim, minute(r.TS)) + "  " + oneLine(excerpt.Whole(r.Statement, max(len(r.Summary), 2000)))
	if len(r.Tags) > 0 {
		line += "   " + a.paint(dim, "("+oneLine(strings.Join(r.Tags, ", "))+")")
	}
	if r.InTeam && r.Mine {
		line += oneLine("  · you in team " + r.Space)
	} else if r.InTeam {
		line += oneLine("  · " + r.Author + " in team " + r.Space)
	}
	if len(r.Paths) > 0 {
		line += clip("  · for "+strings.Join(r.Paths, ", "), 120)
	}
	if r.Branch != "" {
		line += oneLine("  · on branch " + r.Branch)
	}
	a.printf("%s\n", line)
	if r.Note != "" {
		a.printf("    %s\n", a.paint(yellow, "! "+oneLine(r.Note)))
	}
	if detail && r.DetailText() != "" {
		a.printf("%s\n", indent(*r.Detail))
	}
}

// facts returns, by name, what a record has beside its line and its detail.
func facts(r record.Object) [][2]string {
	return [][2]string{
		{"project", r.Project}, {"source", *cmp.Or(r.Source, new(string))}, {"links", strings.Join(r.Links, ", ")}, {"topic", r.Topic},
		{"paths", strings.Join(r.Paths, ", ")}, {"branch", r.Branch},
		{"expires", minute(r.Expires)}, {"reason", r.Reason}, {"pinned", map[bool]string{true: "yes"}[r.Pinned]},
	}
}

// did words a result for a real run or a dry one.
func did(dryRun bool, past, verb string) string {
	if dryRun {
		return "would " + verb
	}
	return past
}

func projectLabel(p node.Project, all bool) string {
	if all {
		return "all"
	}
	return oneLine(p.Name)
}

// tilde shortens a path below the home folder.
func tilde(path, home string) string {
	if rel, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rel) {
		return filepath.Join("~", rel)
	}
	return path
}

// A meter reports the progress of long work on stderr: in place at a terminal, else a line every few seconds.
type meter struct {
	*app
	last  time.Time
	drawn bool
}

func (a *app) newMeter() *meter { return &meter{app: a, last: time.Now()} }

func (m *meter) show(format string, args ...any) {
	switch terminal, since := isTerminal(m.stderr), time.Since(m.last); {
	case terminal && since > 100*time.Millisecond:
		fmt.Fprint(m.stderr, "\r", oneLine(fmt.Sprintf(format, args...)), "\x1b[K")
		m.drawn = true
	case since > 3*time.Second:
		fmt.Fprintln(m.stderr, oneLine(fmt.Sprintf(format, args...)))
	default:
		return
	}
	m.last = time.Now()
}

func (m *meter) end() {
	if m.drawn {
		fmt.Fprint(m.stderr, "\r\x1b[K")
	}
	m.drawn = false
}
