package child

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

func apart() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// descendants returns the program itself, as a sign that it still runs: taskkill finds the rest.
func descendants(pid int) []*os.Process {
	p, err := os.FindProcess(pid)
	if err != nil {
		return nil
	}
	return []*os.Process{p}
}

// kill needs the handle in family, which keeps the id from being reused.
func kill(pid int, family []*os.Process, _ bool) {
	if len(family) > 0 {
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(pid)).Run()
	}
}
