//go:build unix

package git

import (
	"os"
	"syscall"
	"time"
)

func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// killGroup asks first, so that a git that serves a path of this machine takes its locks away.
func killGroup(p *os.Process) error {
	err := syscall.Kill(-p.Pid, syscall.SIGTERM)
	for i := 0; i < 20 && syscall.Kill(-p.Pid, 0) == nil; i++ {
		time.Sleep(10 * time.Millisecond)
	}
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL)
	return err
}
