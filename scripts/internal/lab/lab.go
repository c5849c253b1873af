// Package lab runs the real binaries as several machines, each with a scratch
// home and a clean environment, for the demo, the benchmarks and the
// end-to-end tests.
//
// [Lab.Machine] gives one on loopback, with discovery off. [Lab.Host] gives one
// in its own network namespace, with the default settings; that needs root.
// Whatever a Lab starts or makes goes when its test ends.
package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// T is the part of testing.TB that a Lab needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// Patience is how long a Lab waits for anything, allowing for a loaded machine. A script may set it before it starts.
var Patience = 2 * time.Minute

// Build compiles engrim and engrimd into dir, with any further flags of go build.
func Build(dir string, flags ...string) error {
	args := slices.Concat([]string{"build"}, flags, []string{"-o", dir + string(filepath.Separator), "engrim/cmd/engrim", "engrim/cmd/engrimd"})
	out, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}

// Main is a TestMain: it builds the binaries, sets bin to their folder, and
// returns the exit code of run.
func Main(bin *string, run func() int) int {
	dir, err := os.MkdirTemp("", "engrim-bin-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = Build(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	*bin = dir
	return run()
}

// Lab is a set of machines.
type Lab struct {
	t   T
	bin string
	dir string
}

// New returns a Lab that runs the binaries in bin.
func New(t T, bin string) *Lab {
	WatchSources()
	return &Lab{t: t, bin: bin, dir: t.TempDir()}
}

// Bin returns the folder of the binaries.
func (l *Lab) Bin() string { return l.bin }

// WatchSources is for a test that runs the binaries. go test knows only of the files that a test
// opens, and would otherwise repeat a cached pass after their source has changed.
var WatchSources = sync.OnceFunc(func() {
	module, _ := exec.Command("go", "env", "GOMOD").Output()
	for _, folder := range []string{"cmd", "crdt", "crypto", "hosts", "node", "store", "sync"} {
		_ = filepath.WalkDir(filepath.Join(filepath.Dir(string(module)), folder), func(_ string, _ os.DirEntry, err error) error { return err })
	}
})

// Machine is a user's account on one machine.
type Machine struct {
	Name string
	// Home is HOME; engrim's own folder is .engrim in it.
	Home string
	// Dir is where commands run.
	Dir string
	// Env is the whole environment; of two settings the later one wins.
	Env []string

	lab       *Lab
	namespace *Namespace
}

// Machine adds a machine on loopback that starts nothing in the background.
func (l *Lab) Machine(name string) *Machine {
	m := l.machine(name, nil)
	m.Env = append(m.Env, "ENGRIM_LISTEN=127.0.0.1:0", "ENGRIM_DISCOVERY=off", "ENGRIM_SERVICE=off")
	return m
}

func (l *Lab) machine(name string, namespace *Namespace) *Machine {
	home := filepath.Join(l.dir, name)
	l.check(os.MkdirAll(home, 0o700))
	m := &Machine{Name: name, Home: home, Dir: home, lab: l, namespace: namespace, Env: []string{
		"HOME=" + home, "USERPROFILE=" + home, "PATH=" + l.bin, "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"ENGRIM_DEVICE=" + name, "ENGRIM_EMBED=off",
		"GORACE=" + os.Getenv("GORACE"), // where binaries that were built with -race report
	}}
	l.t.Cleanup(func() { _, _ = m.Try("node", "stop") })
	return m
}

func (l *Lab) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatalf("%v", err)
	}
}

// Mount puts the home on a disk of its own, a tmpfs of a size such as 64m. That needs root.
func (m *Machine) Mount(size string) {
	m.lab.t.Helper()
	m.lab.system("mount", "-t", "tmpfs", "-o", "mode=700,size="+size, "engrim-lab", m.Home)
	m.lab.t.Cleanup(func() { _ = exec.Command("umount", "--lazy", m.Home).Run() })
}

// Checkout makes a git checkout of remote at path, under the home, and has
// commands run there.
func (m *Machine) Checkout(path, remote string) {
	m.Dir = filepath.Join(m.Home, path)
	m.lab.check(os.MkdirAll(filepath.Join(m.Dir, ".git"), 0o700))
	m.lab.check(os.WriteFile(filepath.Join(m.Dir, ".git", "HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
	m.lab.check(os.WriteFile(filepath.Join(m.Dir, ".git", "config"), []byte("[remote \"origin\"]\n\turl = "+remote+"\n"), 0o600))
}

// Command prepares engrim with these arguments.
func (m *Machine) Command(ctx context.Context, args ...string) *exec.Cmd {
	return m.command(ctx, append([]string{filepath.Join(m.lab.bin, "engrim")}, args...))
}

func (m *Machine) command(ctx context.Context, argv []string) *exec.Cmd {
	argv = slices.Concat(m.namespace.prefix(), argv)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = m.Env, m.Dir
	return cmd
}

// Exec runs another program, which must succeed, and returns all that it prints.
func (m *Machine) Exec(argv ...string) string {
	m.lab.t.Helper()
	out, err := m.command(context.Background(), argv).CombinedOutput()
	if err != nil {
		m.lab.t.Fatalf("%s: %s: %v\n%s", m.Name, strings.Join(argv, " "), err, out)
	}
	return string(out)
}

// Try runs engrim and returns its stdout. An error includes its stderr.
func (m *Machine) Try(args ...string) (string, error) { return m.TryPipe("", args...) }

// TryPipe is [Machine.Try] with input.
func (m *Machine) TryPipe(stdin string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stderr strings.Builder
	cmd := m.Command(ctx, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: engrim %s: %w\n%s", m.Name, strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}

// Run runs engrim, which must succeed, and returns its stdout.
func (m *Machine) Run(args ...string) string {
	m.lab.t.Helper()
	return m.Pipe("", args...)
}

// Pipe is [Machine.Run] with input.
func (m *Machine) Pipe(stdin string, args ...string) string {
	m.lab.t.Helper()
	out, err := m.TryPipe(stdin, args...)
	m.lab.check(err)
	return out
}

// JSON runs engrim with --json added, and decodes its output into v.
func (m *Machine) JSON(v any, args ...string) {
	m.lab.t.Helper()
	m.lab.check(json.Unmarshal([]byte(m.Run(append(args, "--json")...)), v))
}

// Add writes a decision and returns its uid.
func (m *Machine) Add(summary string) string {
	m.lab.t.Helper()
	var record struct{ UID string }
	m.JSON(&record, "add", "-t", "decision", "-s", summary)
	return record.UID
}

// Import adds count decisions at once. text gives each one's summary and detail.
func (m *Machine) Import(count int, text func(i int) (summary, detail string)) {
	m.lab.t.Helper()
	var lines bytes.Buffer
	for i := range count {
		summary, detail := text(i)
		m.lab.check(json.NewEncoder(&lines).Encode(map[string]string{"type": "decision", "summary": summary, "detail": detail}))
	}
	file := filepath.Join(m.lab.dir, m.Name+".jsonl")
	m.lab.check(os.WriteFile(file, lines.Bytes(), 0o600))
	m.Run("import", file)
}

// Status is the part of `engrim status --json` that scripts need.
type Status struct {
	Device   string
	DeviceID string `json:"device_id"`
	Node     *struct {
		PID   int
		Addrs []string
	}
	Spaces []struct {
		Name, Digest       string
		Entries, Unapplied int
		Peers              []struct {
			Name, Kind, Route, Error, Note string
			LastSync                       *time.Time `json:"last_sync"`
			InSync                         bool       `json:"in_sync"`
		}
	}
}

// Status runs `engrim status`.
func (m *Machine) Status() (s Status) {
	m.lab.t.Helper()
	m.JSON(&s, "status")
	return s
}

// Node starts `engrim node run` and waits until it answers.
func (m *Machine) Node() *Process {
	m.lab.t.Helper()
	p := m.Start("node", "run")
	m.lab.Await(m.Name+"'s node runs", func() bool {
		if p.Exited() {
			m.lab.t.Fatalf("%s: the node exited: %v", m.Name, p.Wait())
		}
		return m.Status().Node != nil
	})
	return p
}

// Invitation is the first line of `engrim pair --json`.
type Invitation struct{ Code, Ticket string }

// Invite starts `engrim pair` and returns what it prints.
func (m *Machine) Invite() (inv Invitation, waiting *Process) {
	m.lab.t.Helper()
	waiting = m.Start("pair", "--json")
	m.lab.check(json.Unmarshal([]byte(waiting.Line()), &inv))
	return inv, waiting
}

// Pair has joiner join m by ticket.
func (m *Machine) Pair(joiner *Machine) {
	m.lab.t.Helper()
	inv, waiting := m.Invite()
	joiner.Run("pair", inv.Ticket)
	m.lab.check(waiting.Wait())
}

// Await polls until done holds.
func (l *Lab) Await(what string, done func() bool) {
	l.t.Helper()
	for start := time.Now(); !done(); time.Sleep(20*time.Millisecond + time.Since(start)/20) {
		if time.Since(start) > Patience {
			l.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Converge waits until the machines have one digest for a space.
func (l *Lab) Converge(space string, machines ...*Machine) {
	l.t.Helper()
	l.Await("the machines agree on "+space, func() bool {
		digests, holders := map[string]bool{}, 0
		for _, m := range machines {
			for _, s := range m.Status().Spaces {
				if s.Name == space {
					digests[s.Digest] = true
					holders++
				}
			}
		}
		return len(digests) == 1 && holders == len(machines)
	})
}

// Grep returns the files under root, itself perhaps a file, that hold text in
// any letter case.
func (l *Lab) Grep(root, text string) (files []string) {
	l.t.Helper()
	l.check(filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if os.IsNotExist(err) && path != root {
			return nil
		} else if err != nil || !d.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if strings.Contains(strings.ToLower(string(data)), strings.ToLower(text)) {
			files = append(files, path)
		}
		if os.IsNotExist(err) {
			return nil
		}
		return err
	}))
	return files
}
