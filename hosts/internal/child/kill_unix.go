//go:build unix

package child

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// apart gives the program a process group of its own, and no terminal to read an answer from.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// descendants finds, on Linux, also the processes that have left the group, as an agent's shell commands do.
func descendants(pid int) (all []*os.Process) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(text)) {
			id, _ := strconv.Atoi(field)
			if p, err := os.FindProcess(id); err == nil && id > 1 {
				all = append(append(all, p), descendants(id)...)
			}
		}
	}
	return all
}

func kill(pid int, family []*os.Process, force bool) {
	signal := syscall.SIGTERM
	if force {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-pid, signal)
	for _, p := range family {
		_ = p.Signal(signal)
	}
}
