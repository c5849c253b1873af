package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/hosts/hook"
	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/wiring"
	"engrim/node"
	"engrim/node/control"
)

// A hookCheck is the result of running one wired hook.
type hookCheck struct {
	Command string `json:"command"`
	Valid   bool   `json:"valid"`
	Reason  string `json:"reason"`
}

// checkHosts runs every command that any host is wired to run, against a scratch store.
func (d *visit) checkHosts(ctx context.Context) {
	p, err := newProbe(ctx, d.Hosts.Env, d.Hosts.Self)
	if err != nil {
		addf(&d.Issues, "cannot test the hooks: %v; check that the temporary folder is writable", err)
		return
	}
	defer os.RemoveAll(p.dir)
	inRepo, faults := d.Hosts.Repository()
	d.Warnings = append(d.Warnings, faults...)
	found := len(inRepo) > 0
	for _, h := range all.Hosts() {
		detected, wired := h.Detected(p.env), h.Wired(p.env)
		entry := map[string]any{"detected": detected, "wired": wired, "repo": slices.Contains(inRepo, h.Name)}
		if d.Environments[cmp.Or(h.Key, h.Name)] = entry; !wired && entry["repo"] == true && os.Getenv("ENGRIM_TOKEN") != "" {
			continue // a job needs no more
		} else if detected || wired {
			found = true
			works, broken := p.check(ctx, h, entry)
			d.judge(h, entry, wired, works, broken)
		}
	}
	if len(inRepo) > 0 && faults == nil {
		addf(&d.Fine, "this repository's own files have hooks for %s", strings.Join(inRepo, ", "))
	}
	if wiring.Exists(p.env.Bin) && d.Hosts.CopyIsStale() {
		addf(&d.Warnings, "agents run %s, a copy of another engrim than this; run `engrim upgrade`", p.env.Bin)
	}
	if !found {
		addf(&d.Warnings, "no coding agent was found; start yours once, then run `engrim setup`")
	}
}

// check runs a host's commands, and notes in its entry of the report how each part fared.
// It returns, for people, the parts that work and what is wired and doesn't.
func (p *probe) check(ctx context.Context, h *adapter.Host, entry map[string]any) (works, broken []string) {
	hooks, recalled := map[string]hookCheck{}, false
	for _, part := range h.Parts(p.env) {
		if part.Spare {
			if key(part) == "agents_md" && entry["agents_md"] == nil { // the key stays, wherever the guidance is
				entry["agents_md"] = slices.ContainsFunc(h.Parts(p.env), func(g wiring.Part) bool { return g.Kind == part.Kind && g.Present() })
			}
			continue
		}
		sound := part.Present()
		for _, command := range part.Commands() {
			what, gave, err := p.try(ctx, part.Kind, command)
			check := hookCheck{Command: command.String(), Valid: true, Reason: "ok"}
			if recalled = recalled || gave; err != nil {
				sound, check.Valid, check.Reason = false, false, err.Error()
				broken = append(broken, fmt.Sprintf("the %s fails (%v)", what, err))
			}
			if command.Event != "" {
				hooks[command.Event] = check
			}
		}
		for _, event := range part.Events {
			if _, ok := hooks[event]; !ok && part.Present() {
				hooks[event] = hookCheck{Reason: "missing"}
				broken = append(broken, "the "+event+" hook is missing")
			}
		}
		if name := key(part); entry[name] == nil && part.Kind != wiring.KindHooks {
			if entry[name] = sound; sound {
				works = append(works, strings.ReplaceAll(string(part.Kind), "_", " "))
			}
		}
	}
	if slices.Sort(works); len(hooks) > 0 {
		works = slices.Insert(works, 0, english.Plural(len(hooks), "hook runs", "hooks run"))
		if entry["hooks"], entry["assistant_capture"] = hooks, broken == nil; !recalled && broken == nil {
			broken = []string{"its hooks run, but none gives the agent any memory"}
		}
	}
	return works, broken
}

// judge says how a host stands. Each issue and warning ends with what to do about it.
func (d *visit) judge(h *adapter.Host, entry map[string]any, wired bool, works, broken []string) {
	title, issues := h.Title(), len(d.Issues)
	var outdated []string
	for _, change := range d.Hosts.Outdated(h) {
		if change.Conflict != nil {
			addf(&d.Issues, "%s: cannot edit %s: %v; mend the file, then run `engrim doctor --fix`", title, change.Path, change.Conflict)
		} else if change.Action() == "delete" {
			addf(&d.Issues, "%s: %s holds only engrim's guidance, and hides the rules that would be loaded without it; run `engrim doctor --fix`", title, change.Path)
		} else {
			outdated = append(outdated, filepath.Base(change.Path))
		}
	}
	switch {
	case len(broken) > 1:
		addf(&d.Issues, "%s: %s, and %d more; run `engrim doctor --fix`", title, broken[0], len(broken)-1)
	case len(broken) == 1:
		addf(&d.Issues, "%s: %s; run `engrim doctor --fix`", title, broken[0])
	case !wired:
		addf(&d.Warnings, "%s is installed but doesn't use engrim; run `engrim setup --%s`", title, h.Name)
	case len(outdated) > 0:
		addf(&d.Warnings, "%s: out of date: %s; run `engrim doctor --fix`", title, strings.Join(outdated, ", "))
	}
	if !wired {
		return
	}
	if program := fleeting(d.Hosts.Env, h); program != "" {
		addf(&d.Warnings, "%s runs %s, which an upgrade or a clean-up removes; run `engrim doctor --fix`", title, program)
	}
	advice := d.Hosts.Advice(h)
	d.Issues, d.Warnings = append(d.Issues, d.Hosts.Obstacles(h)...), append(d.Warnings, advice...)
	if entry["unseen_conversations"] = d.checkSeen(h); len(d.Issues) == issues && len(advice) == 0 {
		addf(&d.Fine, "%s: %s", title, strings.Join(works, ", "))
	}
}

// fleeting returns a program that the host runs and that will not last, if there is one.
func fleeting(env wiring.Env, h *adapter.Host) string {
	for _, part := range h.Parts(env) {
		for _, c := range part.Commands() {
			if program := c.Program(env); program != env.Bin && control.Fleeting(program) {
				return program
			}
		}
	}
	return ""
}

// try runs a command, and returns what people call it and whether it gave the record.
func (p *probe) try(ctx context.Context, kind wiring.Kind, c wiring.Command) (what string, recalled bool, err error) {
	if kind == wiring.KindMCP {
		return "MCP server", false, p.server(ctx, c)
	}
	if recalled, err = p.hook(ctx, c); kind == wiring.KindStatusLine {
		return "status line", recalled, err
	}
	return c.Event + " hook", recalled, err
}

// key names a part in JSON. The Python engrim named guidance after its file.
func key(p wiring.Part) string {
	if file := filepath.Base(p.Path); file == "CLAUDE.md" || file == "AGENTS.md" {
		return strings.ToLower(strings.ReplaceAll(file, ".", "_"))
	}
	return string(p.Kind)
}

// probeVariable names a scratch folder that a hook under test uses for its
// home and store, whatever else its command line says.
const probeVariable = "ENGRIM_PROBE"

// A hook under test writes this file into the scratch folder. Its exit status
// proves nothing, since "|| true" hides even a missing binary.
const receipt = "ran"

// UnderTest returns cfg as it is, unless [Run] has started this
// process. Then it names the scratch store, and notes that the command got here.
func UnderTest(cfg node.Config) node.Config {
	home := os.Getenv(probeVariable)
	if home == "" {
		return cfg
	}
	_ = os.WriteFile(filepath.Join(home, receipt), nil, 0o600) // if this fails, so does the test
	cfg.Home, cfg.DB, cfg.Token = home, filepath.Join(home, "memory.db"), ""
	return cfg
}

const (
	probeRecord = "The lighthouse keeper polishes the brass lantern"
	probePrompt = "Who polishes the brass lantern of the lighthouse?"
	probeLimit  = 20 * time.Second
)

// A probe runs wired commands against a scratch store that holds one record.
type probe struct {
	env wiring.Env
	dir string
}

// newProbe makes the scratch store, in a folder that the caller deletes.
func newProbe(ctx context.Context, env wiring.Env, self string) (*probe, error) {
	dir, err := os.MkdirTemp("", "engrim-doctor-")
	if err != nil {
		return nil, err
	}
	p := &probe{env, dir}
	add := wiring.Command{Argv: []string{self, "add", "--global", "-t", "fact", "-s", probeRecord}}
	if _, err := p.run(ctx, add, ""); err != nil {
		return nil, errors.Join(fmt.Errorf("making a scratch store: %w", err), os.RemoveAll(dir))
	}
	return p, nil
}

// run gives a command its input, as its host would, and returns its output. Whatever it says on stderr is an error,
// unless a login shell's profile may have said it.
func (p *probe) run(ctx context.Context, c wiring.Command, input string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	argv, stdin := c.Launch(p.env, input)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.WaitDelay, cmd.Stdin, cmd.Stderr = p.dir, time.Second, stdin, &stderr
	// The Python engrim, should a hook still reach it, heeds ENGRIM_DB too.
	cmd.Env = append(os.Environ(), probeVariable+"="+p.dir, "ENGRIM_HOME="+p.dir, "ENGRIM_DB="+filepath.Join(p.dir, "memory.db"),
		"ENGRIM_SERVICE=off", "ENGRIM_EMBED=off", "ENGRIM_NO_GLOBAL=", "ENGRIM_MD_DIR=")
	out, err := cmd.Output()
	if said, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n"); said != "" && (c.Shell != wiring.Login || err != nil || !wiring.Exists(filepath.Join(p.dir, receipt))) {
		err = errors.New(said)
	}
	return string(out), err
}

// hook runs a hook or status line, with the plain payload that every host takes, and reports whether it gave the record.
func (p *probe) hook(ctx context.Context, c wiring.Command) (recalled bool, err error) {
	_ = os.Remove(filepath.Join(p.dir, receipt))
	_ = os.Remove(hook.FailureLog(p.dir))
	out, err := p.run(ctx, c, adapter.JSON(adapter.Fields{"session_id": "probe", "cwd": p.dir, "prompt": probePrompt, "file_path": "lantern.go"}).Stdout)
	if !wiring.Exists(filepath.Join(p.dir, receipt)) {
		return false, cmp.Or(err, errors.New("it does not reach this engrim: the program was moved, or is the Python one"))
	}
	if failures := hook.Failures(p.dir, time.Time{}); len(failures) > 0 {
		return false, errors.New(failures[0].Cause)
	}
	return strings.Contains(out, probeRecord), err
}

// server greets an MCP server, which answers before it ends with its input.
func (p *probe) server(ctx context.Context, c wiring.Command) error {
	out, err := p.run(ctx, c, `{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+
		`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"engrim-doctor","version":"1"}}}`+"\n")
	if answer, _, _ := strings.Cut(out, "\n"); strings.Contains(answer, `"serverInfo"`) {
		return nil
	}
	return cmp.Or(err, errors.New("it does not answer as an MCP server"))
}
