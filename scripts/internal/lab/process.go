package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Process is a command that runs beside the test.
type Process struct {
	lab            *Lab
	cmd            *exec.Cmd
	stdout, stderr buffer
	lines          int // of stdout, that Line has returned
	exited         chan struct{}
	err            error
}

type buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Start starts engrim and does not wait for it.
func (m *Machine) Start(args ...string) *Process {
	m.lab.t.Helper()
	return m.lab.start(m.Command(context.Background(), args...))
}

func (l *Lab) start(cmd *exec.Cmd) *Process {
	l.t.Helper()
	p := &Process{lab: l, cmd: cmd, exited: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	// Another goroutine may be ending the run. Then nothing must start after the cleanup.
	started := make(chan struct{})
	l.t.Cleanup(func() {
		if <-started; cmd.Process != nil {
			p.Stop()
		}
	})
	err := cmd.Start()
	close(started)
	l.check(err)
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w\n%s", cmd, err, p.stderr.String())
		}
	}()
	return p
}

// PID returns the process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Stderr returns what the process has written there so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Line waits for the next line of stdout.
func (p *Process) Line() string {
	p.lab.t.Helper()
	var lines []string
	p.lab.Await(p.cmd.String()+" prints a line", func() bool {
		exited := p.Exited()
		if lines = strings.Split(p.stdout.String(), "\n"); exited && len(lines) <= p.lines+1 {
			p.lab.t.Fatalf("%s ended without another line: %v", p.cmd, p.err)
		}
		return len(lines) > p.lines+1
	})
	p.lines++
	return lines[p.lines-1]
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end. An error includes its stderr.
func (p *Process) Wait() error {
	select {
	case <-p.exited:
		return p.err
	case <-time.After(Patience):
		return fmt.Errorf("%s does not end\n%s", p.cmd, p.stderr.String())
	}
}

// Stop ends the process as Ctrl-C does, or by force if that fails.
func (p *Process) Stop() {
	if p.cmd.Process.Signal(os.Interrupt) == nil {
		select {
		case <-p.exited:
		case <-time.After(15 * time.Second):
		}
	}
	p.Kill()
}

// Kill ends the process without warning, as a crash does.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}
