package main

import (
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"engrim": main})
}

func TestScripts(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup, which the scripts' programs must not inherit
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	testscript.Run(t, scriptParams("testdata/script"))
}

// scriptParams gives each script a home of its own, off the network.
func scriptParams(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "HOME="+env.WorkDir, "USERPROFILE="+env.WorkDir, "USER=dev", "TZ=UTC",
				"ENGRIM_SERVICE=off", "ENGRIM_DISCOVERY=off", "ENGRIM_LISTEN=127.0.0.1:0", "HF_HUB_OFFLINE=1")
			return os.MkdirAll(filepath.Join(env.WorkDir, "shop"), 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": exitStatus},
	}
}

// exitStatus runs a command and checks its exit code: status 2 engrim nonsense
func exitStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()[len("exit status "):]
	}
	if got != args[0] {
		ts.Fatalf("exit code %s, want %s", got, args[0])
	}
}
