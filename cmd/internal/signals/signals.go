// Package signals lets a command that has started other programs end them in order.
package signals

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Supervise returns a context that ends when this program is told to, or loses
// its terminal. Until release, no such signal, however often it comes, and no
// closed output ends the program before it has stopped what it started.
func Supervise(parent context.Context) (ctx context.Context, release func()) {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(parent, endings...)
	unread := make(chan os.Signal, 1)
	signal.Notify(unread, syscall.SIGPIPE) // not Ignore, which children would inherit
	return ctx, func() {
		signal.Stop(unread)
		stop()
	}
}
