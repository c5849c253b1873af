package lab

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// enter runs do inside the namespace. The sockets that it opens stay there.
func (n *Namespace) enter(do func() error) error {
	f, err := os.Open("/run/netns/" + n.name)
	if err != nil {
		return err
	}
	defer f.Close()
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this goroutine
		err := unix.Setns(int(f.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			err = do()
		}
		done <- err
	}()
	return <-done
}
