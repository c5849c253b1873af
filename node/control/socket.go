package control

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"engrim/store/infile"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"engrim/store/durable"
)

// ErrNotRunning means that no node runs for the home.
var ErrNotRunning = errors.New("the node is not running; start it with `engrim node start`")

// ErrRunning means that the home has a node already.
var ErrRunning = errors.New("a node is already running for this home")

// maxSocketPath is the shortest limit among the systems, that of macOS.
const maxSocketPath = 103

// The socket lies in a private temporary folder, and a file in the home says
// where. Inside the home its path could be too long, and would trip up tools
// that copy the folder.

// socketName differs for a copy of the home, whose address file still points at
// the original's node.
func socketName(home string) string {
	if abs, err := filepath.Abs(home); err == nil {
		home = abs
	}
	if resolved, err := filepath.EvalSymlinks(home); err == nil {
		home = resolved
	}
	sum := sha256.Sum256([]byte(home))
	return hex.EncodeToString(sum[:6]) + ".sock"
}

// socketPath returns where this home's node listens or last did, or "".
func socketPath(home string) string {
	data, err := infile.ReadSmall(filepath.Join(home, addrFile))
	path := string(data)
	// After a reboot, anyone could have made a folder of that name.
	if err != nil || filepath.Base(path) != socketName(home) || !isMine(filepath.Dir(path)) {
		return ""
	}
	return path
}

func dial(home string) (net.Conn, error) {
	path := socketPath(home)
	if path == "" {
		return nil, ErrNotRunning
	}
	// Connecting never waits, and on a busy machine a deadline could pass before it is tried.
	conn, err := net.Dial("unix", path)
	if err != nil {
		return nil, ErrNotRunning
	}
	return conn, nil
}

// Wake tells the home's node to look for new writes, and reports whether one
// runs. It waits for no answer, and takes some microseconds.
func Wake(home string) bool { return tell(home, "") }

// Stir is [Wake] with an [OpStir].
func Stir(home string) bool { return tell(home, `{"op":"`+string(OpStir)+`"}`+"\n") }

// tell never waits, since a new connection has room for a short line.
func tell(home, line string) bool {
	conn, err := dial(home)
	if err == nil {
		_, _ = io.WriteString(conn, line) // the connection alone wakes the node
		_ = conn.Close()
	}
	return err == nil
}

// Lock is the right to be a home's one node.
type Lock struct {
	home string
	file *flock.Flock
	info fs.FileInfo
}

// Acquire takes the home's lock. It outwaits a temporary node, after telling
// waiting, and returns [ErrRunning] if any other holds it. With a nil waiting it
// does not outwait any node that answers.
func Acquire(ctx context.Context, home string, waiting func()) (*Lock, error) {
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	file := durable.NewLock(filepath.Join(home, lockFile))
	// A holder that does not answer is starting or stopping.
	for told, silent := false, time.Now(); time.Since(silent) < startTimeout; {
		if locked, err := file.TryLock(); err != nil {
			return nil, fmt.Errorf("cannot lock %s: %w", file.Path(), err)
		} else if locked {
			info, err := file.Stat()
			return &Lock{home, file, info}, err
		}
		if c, err := Dial(home); err == nil {
			_ = c.Close()
			if waiting == nil || !c.State.Node.Temporary {
				return nil, fmt.Errorf("%w (process %d); `engrim node stop` ends it", ErrRunning, c.State.Node.PID)
			}
			if silent = time.Now(); !told {
				told = true
				waiting()
			}
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
	return nil, fmt.Errorf("a process holds %s but does not answer; end the engrimd process and try again", file.Path())
}

// Held reports whether the lock file is still the one that was locked. It is
// not once the home has been deleted, moved or replaced.
func (l *Lock) Held() bool {
	info, err := os.Stat(l.file.Path())
	return err == nil && os.SameFile(info, l.info)
}

// Release gives the lock up.
func (l *Lock) Release() error { return l.file.Close() }

// Listener is the node's end of the control socket. Every connection, even an
// empty one, also means "look for new writes".
type Listener struct {
	net.Listener
	path string
}

// Listen opens a new control socket and points the home at it.
func Listen(l *Lock) (*Listener, error) {
	if stale := socketPath(l.home); stale != "" {
		removeSocket(stale)
	}
	name, parent := socketName(l.home), os.TempDir()
	if _, err := os.Stat(parent); err != nil || !filepath.IsAbs(parent) || len(filepath.Join(parent, "engrim-4294967295", name)) > maxSocketPath {
		parent = shortTempDir()
	}
	dir, err := os.MkdirTemp(parent, "engrim-") // mode 0700
	if err != nil {
		return nil, fmt.Errorf("cannot make the node's socket: %w; set TMPDIR to a writable folder", err)
	}
	path := filepath.Join(dir, name)
	inner, err := net.Listen("unix", path)
	if err != nil {
		removeSocket(path)
		return nil, fmt.Errorf("cannot make the node's socket: %w; set TMPDIR to a folder on a local disk", err)
	}
	listener := &Listener{inner, path}
	if err := atomic.WriteFile(filepath.Join(l.home, addrFile), strings.NewReader(path)); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Lost reports whether something, such as a cleaner of temporary files, has
// deleted the socket.
func (l *Listener) Lost() bool {
	_, err := os.Lstat(l.path)
	return errors.Is(err, fs.ErrNotExist)
}

// Close removes the socket.
func (l *Listener) Close() error {
	defer removeSocket(l.path)
	return l.Listener.Close()
}

func removeSocket(path string) {
	_ = os.Remove(path)
	_ = os.Remove(filepath.Dir(path))
}
