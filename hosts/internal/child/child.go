// Package child runs a program that speaks on its standard streams, such as an
// agent or an MCP server, and makes sure that it ends with all that it started.
package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// grace is how long each of the gentler ways to end a program is given.
const grace = 1500 * time.Millisecond

// A Process is a running program.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser

	cmd    *exec.Cmd
	stderr tail
	exited chan struct{}
	err    error
	stop   sync.Once
}

// Start runs argv in dir, with env added to this process's environment. It is
// out of reach of the terminal's Ctrl-C, so that it can be cancelled in order.
func Start(argv []string, dir string, env []string) (*Process, error) {
	p := &Process{cmd: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env, p.cmd.Stderr, p.cmd.WaitDelay = dir, append(os.Environ(), env...), &p.stderr, 200*time.Millisecond
	p.cmd.SysProcAttr = apart()
	// Not StdoutPipe, which Wait would close before the last lines are read.
	stdout, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.Stdout, p.cmd.Stdout = stdout, theirs
	if p.Stdin, err = p.cmd.StdinPipe(); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		_ = stdout.Close()
		return nil, err
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
		kill(p.cmd.Process.Pid, nil, true) // what it leaves behind could hold its output open
	}()
	return p, nil
}

// Stop ends the program: by closing its input, then by a signal, then by force.
func (p *Process) Stop() {
	p.stop.Do(func() {
		pid := p.cmd.Process.Pid
		family := descendants(pid)
		_ = p.Stdin.Close()
		if !p.await(grace / 3) {
			kill(pid, family, false)
			p.await(grace)
		}
		kill(pid, family, true)
		p.await(grace)
		_ = p.Stdout.Close()
	})
}

func (p *Process) await(limit time.Duration) bool {
	select {
	case <-p.exited:
		return true
	case <-time.After(limit):
		return false
	}
}

// Explain adds to err how the program ended, if it has, and the last thing that it said on stderr.
func (p *Process) Explain(err error) error {
	if p.await(300*time.Millisecond) && p.err != nil {
		err = fmt.Errorf("it ended with %w", p.err)
	} else if p.await(time.Millisecond) {
		err = fmt.Errorf("it exited without an answer (%w)", err)
	}
	if said := p.stderr.String(); said != "" {
		err = fmt.Errorf("%w; its last words: %s", err, said)
	}
	return err
}

// A tail drains a stream, however much comes, and keeps the end of it.
type tail struct {
	mu   sync.Mutex
	last []byte
}

func (t *tail) Write(b []byte) (int, error) {
	const keep = 400
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, b[max(0, len(b)-keep):]...)
	t.last = t.last[max(0, len(t.last)-keep):]
	return len(b), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.Fields(strings.ToValidUTF8(string(t.last), "")), " ")
}
