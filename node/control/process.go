package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// startTimeout allows for a large store to be migrated.
const startTimeout = time.Minute

// Executable finds engrimd.
func Executable() (string, error) {
	path, err := Beside("engrimd")
	if err != nil {
		return "", errors.New("engrimd, which does the syncing, is neither beside engrim nor on the PATH; put it beside engrim, from the same archive or with `go install ./cmd/...`")
	}
	return path, nil
}

// Beside finds a program beside this one, or else on the PATH.
func Beside(name string) (string, error) {
	if self, err := os.Executable(); err == nil {
		resolved, _ := filepath.EvalSymlinks(self)
		for _, program := range []string{self, resolved} {
			if path, err := exec.LookPath(filepath.Join(filepath.Dir(program), name)); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	return exec.LookPath(name)
}

// Background starts a program for a home, in its own session, without streams and at the lowest priority.
func Background(program, home string, args ...string) error {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), "ENGRIM_HOME="+home), detached()
	if err := cmd.Start(); err != nil {
		return err
	}
	yield(cmd.Process.Pid)
	go func() { _ = cmd.Wait() }()
	return nil
}

// OpenLog opens the node's log for appending. It keeps one earlier log, so the
// two stay near 2 MB.
func OpenLog(home string) (*os.File, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(home, logFile)
	if info, err := os.Stat(path); err == nil && info.Size() > 1<<20 {
		_ = os.Rename(path, path+".1") // Windows refuses while a node has it open
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// process is an engrimd that this process started.
type process struct {
	lifeline io.Closer // a temporary node's stdin
	exited   chan struct{}
	failure  error // set before exited closes
}

// spawn starts engrimd in its own session. It inherits no stream: a caller that
// waits for its pipes to close must not wait for the node.
func spawn(home string, temporary bool, args ...string) (*process, error) {
	program, err := Executable()
	if err != nil {
		return nil, err
	}
	if home, err = filepath.Abs(home); err != nil {
		return nil, err
	}
	return launch(program, home, "", temporary, append([]string{"--home", home}, args...))
}

// Errand is [Background] for a command that someone waits for, at least for a while. It runs in dir if
// that exists, and its failure goes to the node's log too.
func Errand(program, home, dir string, args ...string) (done <-chan error, _ error) {
	p, err := launch(program, home, dir, false, args)
	if err != nil {
		return nil, err
	}
	ended := make(chan error, 1)
	go func() {
		<-p.exited
		ended <- p.failure
	}()
	return ended, nil
}

func launch(program, home, dir string, temporary bool, args []string) (*process, error) {
	log, err := OpenLog(home)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	from, _ := log.Seek(0, io.SeekEnd)

	cmd := exec.Command(program, args...)
	cmd.Env = append(os.Environ(), "ENGRIM_HOME="+home)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = filepath.VolumeName(home) + string(filepath.Separator)
	}
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = dir, log, detached()
	p := &process{exited: make(chan struct{})}
	if temporary {
		if p.lifeline, err = cmd.StdinPipe(); err != nil {
			return nil, err
		}
	}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the node: %w", err)
	}
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			p.failure = lastWords(log.Name(), from, err)
		}
	}()
	return p, nil
}

// lastWords returns the reason that a failed node wrote to its log.
func lastWords(log string, from int64, exit error) error {
	data, _ := os.ReadFile(log)
	lines := strings.Split(strings.TrimSpace(string(data[min(from, int64(len(data))):])), "\n")
	if reason, ok := strings.CutPrefix(lines[len(lines)-1], "engrim: "); ok {
		return errors.New(reason)
	}
	return fmt.Errorf("the node failed to start (%w); see %s", exit, log)
}

// release lets a temporary node end, and gives it a moment to, so that its port
// and files are free. It stays longer if another command is using it.
func (p *process) release() {
	if p.lifeline == nil {
		return
	}
	_ = p.lifeline.Close()
	select {
	case <-p.exited:
	case <-time.After(3 * time.Second):
	}
}

// StartService starts the node in the background, with the settings that
// package service saved, and returns once it, or another lasting node, answers.
func StartService(ctx context.Context, home string) error {
	c, err := start(ctx, home, false, "--service")
	if err != nil {
		return err
	}
	return c.Close()
}

// SpawnService is [StartService] without the wait.
func SpawnService(home string) error {
	_, err := spawn(home, false, "--service")
	return err
}

func start(ctx context.Context, home string, temporary bool, args ...string) (*Client, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	p, err := spawn(home, temporary, args...)
	for met := 0; err == nil; {
		var c *Client
		if c, err = Dial(home); err == nil {
			// A service waits behind a temporary node for as long as that one's
			// command takes, which may be minutes. It will take over then.
			if met++; temporary || !c.State.Node.Temporary || met > 100 {
				c.started = p
				return c, nil
			}
			_ = c.Close()
		} else if !errors.Is(err, ErrNotRunning) {
			p.release()
			break
		}
		select {
		case <-ctx.Done():
			p.release()
			return nil, fmt.Errorf("the node did not start (%w); see %s", ctx.Err(), filepath.Join(home, logFile))
		case <-p.exited:
			// A clean exit means that it gave way to another node, which has gone too.
			if err = p.failure; err == nil && !Wake(home) {
				p, err = spawn(home, temporary, args...)
			}
		case <-time.After(10 * time.Millisecond):
			err = nil
		}
	}
	return nil, err
}
