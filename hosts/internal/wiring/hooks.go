package wiring

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"engrim/hosts/internal/moment"
)

// A Hook is one event of a host and the engrim command that answers it.
type Hook struct {
	Event    string // the host's name for it
	Kind     moment.Kind
	Args     string // if they are not "hook --agent AGENT --event KIND"
	Replaces string // the arguments that the Python engrim gave here, if they differ
	Timeout  int    // if it is not that of the file's other handlers
	Matcher  string
	Gate     bool // the host can be held back here
	// After takes the place of an Event that comes before a tool where no line hides a crash, which would deny the tool.
	After string
}

// args returns the hook's arguments, without the gate's.
func (h Hook) args(env Env) string {
	return cmp.Or(h.Args, "hook --agent "+env.Agent+" --event "+string(h.Kind))
}

// upgraded returns what becomes of a handler's arguments. A new handler has none.
func (h Hook) upgraded(env Env, args string) string {
	if args == "" || args == h.Replaces {
		args = h.args(env)
	}
	if h.Gate && env.Strict && !strict(args) {
		args += " --strict"
	}
	if env.Repo && !slices.Contains(strings.Fields(args), repoFlag) {
		args += " " + repoFlag
	}
	return args
}

// A HookFile is a JSON file with a list of handlers for each event.
type HookFile struct {
	Path      string
	Root      string // the key that holds the events; "hooks" if empty
	Grouped   bool   // handlers stand in groups, as in Claude Code
	Versioned bool   // the file needs "version": 1
	Exec      bool   // handlers have exec and args in place of a shell line; in a repository, a line for bash and one for powershell
	Shell     Shell
	// Reviewed is for a host whose user must approve each changed handler. One
	// that already runs this binary is then left in its old spelling.
	Reviewed bool
	Fields   Object // each handler's other fields, such as its timeout
	Hooks    []Hook
}

// Part returns the wiring of the file's hooks.
func (f HookFile) Part(env Env) Part {
	var events []string
	var displaced []Hook // a repository's file may have them from a setup for one machine
	f.Hooks = slices.Clone(f.Hooks)
	for i, h := range f.Hooks {
		if h.After != "" && !env.hidesCrashes() {
			if f.Hooks[i].Event = h.After; env.Repo {
				displaced = append(displaced, h)
			}
		}
		events = append(events, f.Hooks[i].Event)
	}
	return Part{
		Kind:   KindHooks,
		Events: events,
		Path:   f.Path,
		add: editJSON(func(d *document) {
			if f.Versioned {
				d.fill(path{"version"}, 1)
			}
			f.dropAll(d, env, displaced)
			for _, h := range f.Hooks {
				f.add(d, env, h)
			}
		}),
		remove: func(data []byte) ([]byte, error) { return f.remove(data, env) },
		commands: func(data []byte) []Command {
			var all []Command
			d := parse(data)
			for _, h := range f.Hooks {
				for _, at := range f.handlers(d, env, h) {
					c := command(d, at)
					c.Event, c.Kind, c.Shell, c.Matcher, c.Fields = h.Event, h.Kind, f.Shell, f.matcher(d, at), d.object(at)
					c.Group, _ = at[2].(int)
					c.Index, _ = at[len(at)-1].(int)
					all = append(all, c)
				}
			}
			return all
		},
	}
}

func (f HookFile) list(h Hook) path { return path{cmp.Or(f.Root, "hooks"), h.Event} }

func command(d *document, at path) Command {
	program := d.text(at.with("exec")) + d.text(at.with("command")) + d.text(at.with("bash"))
	if args := d.texts(at.with("args")); args != nil {
		return Command{Argv: append([]string{program}, args...)}
	}
	return Command{Line: program}
}

// handlers finds the handlers of an event that are engrim's.
func (f HookFile) handlers(d *document, env Env, h Hook) []path {
	var all []path
	for i := range d.count(f.list(h)) {
		at := f.list(h).with(i)
		if !f.Grouped {
			all = append(all, at)
		}
		for j := range d.count(at.with("hooks")) {
			all = append(all, at.with("hooks", j))
		}
	}
	return slices.DeleteFunc(all, func(at path) bool {
		line := command(d, at).String()
		return !env.runs(line, h.args(env)) && !env.runs(line, h.Replaces)
	})
}

func (f HookFile) add(d *document, env Env, h Hook) {
	found, old := f.handlers(d, env, h), shellLine{}
	for i := len(found) - 1; i > 0; i-- {
		if twin := found[i]; plain(env, command(d, twin)) && (env.Repo || f.matcher(d, twin) == f.matcher(d, found[0])) {
			f.drop(d, twin)
		}
	}
	if len(found) > 0 {
		var local bool
		if old, local = forOneMachine(env, command(d, found[0])); !local {
			f.upgrade(d, env, h, found[0])
			return
		}
		if f.drop(d, found[0]); len(f.handlers(d, env, h)) > 0 {
			return
		}
	}
	args := h.upgraded(env, old.args)
	line := env.line(f.Shell, old.variables, args)
	handler := Object{"command": line}
	switch {
	case f.Exec && env.Repo:
		handler = Object{"bash": line, "powershell": line}
	case f.Exec:
		handler = Object{"exec": env.Bin, "args": strings.Fields(args)}
	case f.direct(env):
		handler = Object{"command": env.Bin, "args": strings.Fields(args)}
	}
	maps.Copy(handler, f.Fields)
	for key := range f.Fields {
		if h.Timeout > 0 && strings.HasPrefix(key, "timeout") { // whatever the host calls it
			handler[key] = h.Timeout
		}
	}
	if f.Grouped {
		handler = Object{"hooks": []Object{handler}}
	}
	if h.Matcher != "" {
		handler["matcher"] = h.Matcher
	}
	d.push(f.list(h), handler)
}

// forOneMachine returns the variables and flags of a handler in a repository's file that calls engrim
// as a home's does, if they can be carried over to one that does on any machine.
func forOneMachine(env Env, c Command) (old shellLine, ok bool) {
	if !env.Repo || !plain(env, c) || strings.HasPrefix(c.Line, beforeCall) {
		return old, false
	}
	if old, _ = env.parseLine(c.Line); c.Argv != nil {
		old.args = strings.Join(c.Argv[1:], " ")
	}
	return old, wrappable(old.variables + old.args)
}

// direct reports whether handlers do without a shell, since there is no telling which the host will use.
// Elsewhere they keep their line, which older versions of the host need.
func (f HookFile) direct(env Env) bool { return f.Shell == Either && env.needsQuotes() }

func (f HookFile) matcher(d *document, at path) string { return d.text(at[:3].with("matcher")) }

// plain reports whether a command runs engrim and nothing else. Any other is
// the user's own work, which is never rewritten or removed.
func plain(env Env, c Command) bool { return c.Program(env) != "" }

// upgrade points a handler at this binary. Variables and flags that the user added stay.
func (f HookFile) upgrade(d *document, env Env, h Hook, at path) {
	c := command(d, at)
	if !plain(env, c) || env.Repo && !strings.HasPrefix(c.Line, beforeCall) {
		return
	}
	field := at.with("command")
	for _, key := range []string{"exec", "bash"} {
		if d.text(at.with(key)) != "" {
			field = at.with(key)
		}
	}
	if c.Argv != nil {
		d.set(field, env.Bin)
		if args := strings.Join(c.Argv[1:], " "); h.upgraded(env, args) != args {
			d.set(at.with("args"), strings.Fields(h.upgraded(env, args)))
		}
		return
	}
	old, _ := env.parseLine(c.Line)
	args := h.upgraded(env, old.args)
	muted := h.Gate && strings.Contains(c.Line, " >/dev/null")
	switch {
	case f.direct(env) && old.variables == "" && !strings.ContainsAny(args, `"'$~`):
		d.set(field, env.Bin)
		d.set(at.with("args"), strings.Fields(args))
	case !f.Reviewed || old.bin != env.Bin || args != old.args || muted:
		line := env.line(f.Shell, old.variables, args)
		if d.set(field, line); d.text(at.with("powershell")) == c.Line {
			d.set(at.with("powershell"), line)
		}
	}
}

func (f HookFile) drop(d *document, at path) {
	if group := at[:3]; d.count(group.with("hooks")) == 1 {
		at = group
	}
	d.prune(at)
}

// dropAll takes out the handlers that run only engrim, and reports whether there were any.
func (f HookFile) dropAll(d *document, env Env, hooks []Hook) (dropped bool) {
	for _, h := range hooks {
		for _, at := range slices.Backward(f.handlers(d, env, h)) {
			if plain(env, command(d, at)) {
				f.drop(d, at)
				dropped = true
			}
		}
	}
	return dropped
}

func (f HookFile) remove(data []byte, env Env) ([]byte, error) {
	var emptied bool
	after, err := editJSON(func(d *document) { emptied = f.dropAll(d, env, f.Hooks) && f.Versioned && d.count(nil) == 1 })(data)
	if emptied && err == nil { // a version without hooks is not a valid file
		return nil, nil
	}
	return after, err
}

// Script is a hook that is an executable file of its own.
func Script(env Env, file string, h Hook) Part {
	text := "#!/bin/sh\n# " + stamp + "\n" + env.line(Sh, "", h.upgraded(env, "")) + "\n"
	run := Command{Event: h.Event, Argv: []string{file}}
	if env.OS == "windows" {
		file += ".ps1"
		text = "# " + stamp + "\n" + env.line(Bash, "", h.upgraded(env, "")) + "\n"
		run.Argv = []string{"powershell", "-NoProfile", "-File", file}
	}
	p := File(KindHooks, file, text, stamp)
	p.commands = func(data []byte) []Command {
		if !strings.Contains(string(data), stamp) {
			return nil
		}
		return []Command{run}
	}
	return p
}

// StatusLine shows engrim in a host's status line, unless something else is there.
// fields are the entry's further fields.
func StatusLine(env Env, file string, shell Shell, fields Object) Part {
	entry, field := path{"statusLine"}, path{"statusLine", "command"}
	ours := func(d *document) (shellLine, bool) {
		old, ok := env.parseLine(d.text(field))
		return old, ok && env.runs(d.text(field), "statusline")
	}
	return Part{
		Kind: KindStatusLine,
		Path: file,
		add: editJSON(func(d *document) {
			if old, ok := ours(d); ok {
				d.set(field, old.variables+env.program(shell)+" "+old.args)
			}
			fresh := Object{"type": "command", "command": env.program(shell) + " statusline"}
			maps.Copy(fresh, fields)
			d.fill(entry, fresh)
		}),
		remove: editJSON(func(d *document) {
			if _, ok := ours(d); ok {
				d.prune(entry)
			}
		}),
		commands: func(data []byte) []Command {
			d := parse(data)
			if _, ok := ours(d); !ok {
				return nil
			}
			return []Command{{Line: d.text(field), Shell: shell}}
		},
	}
}
