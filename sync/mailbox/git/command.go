package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// askLimit bounds a command that moves no packs, and moveLimit one that does.
	askLimit  = 30 * time.Second
	moveLimit = 10 * time.Minute
	// maxOutput bounds what is kept of a command's output, which a server may make endless.
	maxOutput = 16 << 20
)

// overrides keep the user's configuration from running hooks, adding to a push, reading the
// ciphertext for deltas, and leaving objects where prune does not reach them.
var overrides = []string{
	"core.hooksPath=" + os.DevNull, "core.fsmonitor=", "core.logAllRefUpdates=false", "core.compression=0", "core.looseCompression=0",
	"pack.compression=0", "pack.window=0", "gc.auto=0", "maintenance.auto=false", "color.ui=false", "safe.bareRepository=explicit",
	"fetch.unpackLimit=1000000", "fastimport.unpackLimit=1000000", "fetch.fsckObjects=false", "fetch.writeCommitGraph=false",
	"fetch.negotiationAlgorithm=default", "push.negotiate=false", "push.pushOption=", "push.useForceIfIncludes=false",
	"protocol.ext.allow=never", "credential.interactive=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=60",
}

// dropped are the starts of the variables by which a hook or an alias would point git at another
// repository, and of those that would have it log credentials.
var dropped = []string{
	"GIT_DIR=", "GIT_WORK_TREE=", "GIT_IMPLICIT_WORK_TREE=", "GIT_COMMON_DIR=", "GIT_INDEX_FILE=", "GIT_PREFIX=", "GIT_NAMESPACE=",
	"GIT_OBJECT_DIRECTORY=", "GIT_ALTERNATE_OBJECT_DIRECTORIES=", "GIT_QUARANTINE_PATH=", "GIT_GRAFT_FILE=", "GIT_SHALLOW_FILE=",
	"GIT_REPLACE_REF_BASE=", "GIT_CONFIG=", "GIT_CONFIG_PARAMETERS=", "GIT_PROTOCOL=", "GIT_PUSH_", "GIT_FLUSH=", "GIT_REDIRECT_",
	"GIT_GLOB_PATHSPECS=", "GIT_NOGLOB_PATHSPECS=", "GIT_ICASE_PATHSPECS=", "GIT_TRACE", "GIT_CURL_VERBOSE=",
}

// silent closes every way of asking the user. An empty GIT_ASKPASS also stands in for core.askPass.
var silent = []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}

// command returns git with no terminal, in a process group that ends with ctx.
func command(ctx context.Context, env []string, args ...string) *exec.Cmd {
	var all []string
	for _, setting := range overrides {
		all = append(all, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", append(all, args...)...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(dropped, func(start string) bool { return strings.HasPrefix(strings.ToUpper(variable), start) })
	})
	cmd.Env = slices.Concat(inherited, silent, []string{"GIT_NO_LAZY_FETCH=1", "LC_ALL=C"}, env)
	cmd.Dir = filepath.VolumeName(os.TempDir()) + string(filepath.Separator) // the process's own may be gone
	cmd.SysProcAttr, cmd.WaitDelay = apart(), time.Second
	cmd.Cancel = func() error { return killGroup(cmd.Process) }
	return cmd
}

// A failure is a run of git that went wrong.
type failure struct {
	error
	said string // it may hold a credential
}

func (f *failure) Unwrap() error { return f.error }

var errTimeout = errors.New("it took too long")

// run returns what git printed. Its error is ctx's, or a [*failure].
func run(ctx context.Context, limit time.Duration, env []string, stdin io.Reader, args ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var stdout, stderr bounded
	cmd := command(limited, env, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, &stdout, &stderr
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // ssh's master process and credential caches outlive git
		return stdout.kept.String(), nil
	case ctx.Err() != nil:
		return "", ctx.Err()
	case limited.Err() != nil:
		err = errTimeout
	}
	return "", &failure{err, stderr.kept.String()}
}

// A bounded buffer fails, and so ends the command, once it is full.
type bounded struct{ kept bytes.Buffer }

func (b *bounded) Write(data []byte) (int, error) {
	if b.kept.Len()+len(data) > maxOutput {
		return 0, bytes.ErrTooLarge
	}
	return b.kept.Write(data)
}
