// Command engrimd is the part of engrim that uses the network. It is a program
// of its own because linking the network stack would slow every hook. People do
// not run it: engrim does, for `engrim node`, `pair` and `sync`.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"engrim/cmd/internal/handover"
	"engrim/hosts/bootstrap"
	"engrim/hosts/delegate/approval"
	"engrim/hosts/hook"
	"engrim/node"
	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/daemon"
	"engrim/node/service"
	"engrim/node/version"
	_ "engrim/sync/mailbox/s3/bucket" // only this program may link the client
)

func main() {
	// A small UDP buffer costs some throughput, and is not the user's to fix.
	_ = os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true")
	log.SetOutput(io.Discard)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	run, args := runNode, os.Args[1:]
	if len(args) > 1 && args[0] == handover.Word {
		run, args = runCommand, args[1:]
	}
	if err := run(ctx, args); err != nil && !errors.Is(err, context.Canceled) {
		// The user typed engrim, which gives the cause on one line.
		fmt.Fprintln(os.Stderr, "engrim:", approval.Visible(strings.ReplaceAll(err.Error(), "\n", " ")))
		os.Exit(1)
	}
}

func logger() *slog.Logger { return slog.New(slog.NewTextHandler(os.Stderr, nil)) }

func runNode(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("engrimd", flag.ExitOnError)
	home := flags.String("home", "", "the home `folder`, in place of ENGRIM_HOME")
	db := flags.String("db", "", "the store's `file`, in place of ENGRIM_DB")
	temporary := flags.Bool("temporary", false, "do only what commands ask, and end once stdin has closed")
	background := flags.Bool("service", false, "use the settings that `engrim node start` saved, and log to the home folder")
	showVersion := flags.Bool("version", false, "print the version")
	_ = flags.Parse(args) // exits on an error
	if *showVersion {
		fmt.Println("engrimd", version.String())
		return nil
	}
	if flags.NArg() > 0 {
		return fmt.Errorf("unknown argument %q; the commands are engrim's, so try `engrim help`", flags.Arg(0))
	}

	if *home != "" {
		if err := os.Setenv("ENGRIM_HOME", *home); err != nil {
			return err
		}
	}
	if *background {
		if err := service.RestoreEnv(*home); err != nil {
			return err
		}
		file, err := control.OpenLog(*home)
		if err != nil {
			return err
		}
		os.Stderr = file
	}
	cfg := daemon.Config{
		Jobs:      map[string]node.Job{"bootstrap": bootstrap.Follower(), "capture": hook.Watcher(), "consolidate": node.Consolidator(), "retention": node.Retention},
		Listen:    strings.TrimSpace(os.Getenv("ENGRIM_LISTEN")),
		Discovery: !config.EnvOff("ENGRIM_DISCOVERY"),
		Log:       logger(),
	}
	var err error
	if cfg.Node, err = config.FromEnv(); err != nil {
		return err
	}
	cfg.Node.DB, cfg.Node.Program = cmp.Or(*db, cfg.Node.DB), func() (string, error) { return control.Beside("engrim") }
	if *temporary {
		closed := make(chan struct{})
		cfg.Lifeline = closed
		go func() {
			defer close(closed)
			_, _ = io.Copy(io.Discard, os.Stdin)
		}()
	}

	err = daemon.Run(ctx, cfg)
	if errors.Is(err, daemon.ErrUpgraded) && ctx.Err() == nil {
		cfg.Log.Info("engrimd has been replaced; starting the new one")
		return control.Become(args...)
	}
	if errors.Is(err, control.ErrRunning) && (*temporary || *background) {
		return nil // whoever wanted a node has one
	}
	return err
}
