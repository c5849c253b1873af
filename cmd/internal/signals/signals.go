// Package signals lets a command end in order: stop the programs that it has started, or remove its unfinished files.
package signals

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

func endings() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// BeforeEnding has a signal that ends this program run tidy first.
func BeforeEnding(tidy func()) {
	told := make(chan os.Signal, 1)
	signal.Notify(told, slices.DeleteFunc(endings(), signal.Ignored)...)
	go func() {
		ending := <-told
		tidy()
		// A shell stops a loop only if its command has died of the signal.
		signal.Stop(told)
		if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(ending) == nil {
			time.Sleep(time.Second)
		}
		os.Exit(128 + int(ending.(syscall.Signal)))
	}()
}

// Supervise returns a context that ends when this program is told to, or loses
// its terminal. Until release, no such signal, however often it comes, and no
// closed output ends the program before it has stopped what it started.
func Supervise(parent context.Context) (ctx context.Context, release func()) {
	ctx, stop := signal.NotifyContext(parent, endings()...)
	unread := make(chan os.Signal, 1)
	signal.Notify(unread, syscall.SIGPIPE) // not Ignore, which children would inherit
	return ctx, func() {
		signal.Stop(unread)
		stop()
	}
}
