// Package wiring edits other programs' configuration files so that they call engrim.
//
// A host describes its wiring as a list of [Part]s. [Install] and [Remove] turn
// parts into [Change]s without touching the disk, and [Change.Apply] writes one.
// Every byte that isn't engrim's is kept, and a file that can't be edited
// safely is a conflict, left as it is.
package wiring

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"engrim/node/config"
	"engrim/store/infile"
)

// Env is the machine that hosts are wired on, and the user's choices.
type Env struct {
	Home   string // the user's home folder
	OS     string // as in runtime.GOOS
	Getenv func(string) string

	Root string // precedes the paths of an administrator's settings, in tests

	Along     []string // the hosts that are being wired
	Fallbacks []string // the files that installed hosts load only from a project without an AGENTS.md
	Working   string   // the working folder
	Agent     string   // the host that is being wired
	Bin       string   // the engrim that hosts should run
	Project   string   // the current project's root folder
	Settings  string   // replaces Claude Code's settings file
	Footer    bool     // replace the status line of a host that shows one of its own
	Strict    bool     // make stop hooks hold the agent back until its decisions are recorded
	Repo      bool     // see [Env.InRepo]
}

// Local is this machine, for the user with that home folder.
func Local(home string) Env { return Env{Home: home, OS: runtime.GOOS, Getenv: os.Getenv} }

// Dir is the folder that variable names, or else a path below the home folder.
func (e Env) Dir(variable string, fallback ...string) string {
	return cmp.Or(e.Getenv(variable), e.Path(fallback...))
}

// AppData is where editors keep their settings and state.
func (e Env) AppData() string {
	switch e.OS {
	case "darwin":
		return e.Path("Library", "Application Support")
	case "windows":
		return e.Dir("APPDATA", "AppData", "Roaming")
	}
	return e.Dir("XDG_CONFIG_HOME", ".config")
}

// Path is a path below the home folder.
func (e Env) Path(elem ...string) string {
	return filepath.Join(append([]string{e.Home}, elem...)...)
}

// Exists reports whether any of the paths is there.
func Exists(paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	})
}

// A Kind says what a part gives the host.
type Kind string

// The kinds of part.
const (
	KindHooks      Kind = "hooks"
	KindPlugin     Kind = "plugin"
	KindMCP        Kind = "mcp"
	KindStatusLine Kind = "status_line"
	KindGuidance   Kind = "guidance"
	KindSkill      Kind = "skill"
	KindCommands   Kind = "commands"
	KindProvider   Kind = "provider"
)

// A Part is one thing that engrim puts into one file.
type Part struct {
	Kind   Kind
	Path   string
	Events []string // of a file of hooks: those that should each have a command
	// Spare marks a file that the host doesn't load as things stand, and that may have the part from earlier.
	Spare bool

	root     string // of the repository that has the file, if it is committed
	spares   []Part
	hookless bool // guidance that doesn't count on hooks

	// add and remove take and return the file without its byte order mark; nil is no file.
	add, remove func(data []byte) ([]byte, error)
	commands    func(data []byte) []Command
}

// Present reports whether the file holds this part, in whatever version.
func (p Part) Present() bool {
	data, err := read(p.Path)
	return err == nil && data != nil && p.in(bytes.TrimPrefix(data, []byte(bom)))
}

// Declined reports whether the part is guidance that isn't there. On a wired
// host that is the user's choice, which a repair respects.
func (p Part) Declined() bool {
	return p.Kind == KindGuidance && !p.Spare && !p.Present() && !slices.ContainsFunc(p.spares, Part.Present)
}

func (p Part) in(data []byte) bool {
	if p.commands != nil {
		return len(p.commands(data)) > 0
	}
	without, err := p.remove(data)
	return err == nil && !bytes.Equal(without, data)
}

// Commands lists the engrim commands that this part makes the host run today.
func (p Part) Commands() []Command {
	data, err := read(p.Path)
	if err != nil || data == nil || p.commands == nil {
		return nil
	}
	return p.commands(bytes.TrimPrefix(data, []byte(bom)))
}

// A Change is what is to be done to one file.
type Change struct {
	Path     string
	Parts    []string // those that differ, by their kinds and for people
	Conflict error    // why the file must be left alone

	old, new []byte // nil is no file
	root     string // as in its parts
	lossy    bool   // removal alone would not give a repository's file back as it was
}

// Action is "create", "update", "delete" or "conflict".
func (c Change) Action() string {
	switch {
	case c.Conflict != nil:
		return "conflict"
	case c.old == nil:
		return "create"
	case c.new == nil:
		return "delete"
	}
	return "update"
}

// Install returns the changes that put the parts in place: none if they are.
// They are to be applied after the earlier ones, which may be to the same files.
func Install(parts []Part, earlier ...Change) []Change {
	changes := plan(parts, earlier, func(p Part, data []byte) ([]byte, error) { return p.add(data) })
	for i, c := range changes {
		changes[i].lossy = c.root != "" && !c.undoable(parts)
	}
	return changes
}

// Remove returns the changes that take the parts out. backups is the folder
// that was given to [Change.Apply].
func Remove(parts []Part, backups string, earlier ...Change) []Change {
	changes := plan(parts, earlier, func(p Part, data []byte) ([]byte, error) {
		if data == nil {
			return nil, nil
		}
		return p.remove(data)
	})
	for i, c := range changes {
		if original := c.original(parts, backups); original != nil {
			changes[i].new = original
		} else if c.hollow() {
			changes[i].new = nil
		}
	}
	return changes
}

// original returns the backup that installing turned into the present file, if
// there is one. Only that can tell an empty list of the user's from one that
// removal has emptied.
func (c Change) original(parts []Part, backups string) []byte {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Path != c.Path })
	entries, _ := os.ReadDir(backups)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), backupName(c.Path)) {
			continue
		}
		saved, _ := read(filepath.Join(backups, entry.Name()))
		data := bytes.TrimPrefix(saved, []byte(bom))
		if slices.ContainsFunc(parts, func(p Part) bool { return p.in(data) }) {
			continue
		}
		for _, p := range parts {
			data, _ = p.add(data)
		}
		if bytes.Equal(data, bytes.TrimPrefix(c.old, []byte(bom))) {
			return saved
		}
	}
	return nil
}

const bom = "\ufeff"

func plan(parts []Part, earlier []Change, edit func(Part, []byte) ([]byte, error)) []Change {
	var changes []Change
	for _, p := range parts {
		i := slices.IndexFunc(changes, func(c Change) bool { return config.SameFile(c.Path, p.Path) })
		if i < 0 {
			data, err := read(p.Path)
			if p.Spare && (err != nil || !p.Present()) {
				continue
			}
			for _, c := range earlier {
				if c.Conflict == nil && config.SameFile(c.Path, p.Path) {
					data = c.new
				}
			}
			i = len(changes)
			changes = append(changes, Change{Path: p.Path, Conflict: cmp.Or(p.escapes(), err), old: data, new: data, root: p.root})
		}
		c := &changes[i]
		if c.Conflict != nil {
			continue
		}
		before, marked := bytes.CutPrefix(c.new, []byte(bom))
		after, err := edit(p, before)
		if c.Conflict = err; err != nil || bytes.Equal(after, before) {
			continue
		}
		if info, err := os.Stat(c.Path); err == nil && info.Mode().Perm()&0o200 == 0 {
			c.Conflict = errors.New("the file is read-only")
		} else if marked && after != nil {
			after = append([]byte(bom), after...)
		}
		c.new = after
		if kind := strings.ReplaceAll(string(p.Kind), "_", " "); !slices.Contains(c.Parts, kind) {
			c.Parts = append(c.Parts, kind)
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Conflict == nil && c.Parts == nil })
}

func read(path string) ([]byte, error) {
	data, err := infile.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := os.Readlink(path); err == nil {
			return nil, fmt.Errorf("it links to %s, which is missing", target)
		}
		return nil, nil
	case bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text")
	}
	return data, err
}

// newline is the line ending that data uses.
func newline(data []byte) string {
	if bytes.Contains(data, []byte("\r\n")) || bytes.HasSuffix(data, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}

func splice(data []byte, from, to int, text string) []byte {
	return slices.Concat(data[:from], []byte(text), data[to:])
}
