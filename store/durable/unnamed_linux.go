package durable

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// createUnnamed opens a file in dir that vanishes with the process, unless it is given a name.
func createUnnamed(dir string) (f *os.File, giveName func(string) error, err error) {
	if f, err = os.OpenFile(dir, os.O_WRONLY|unix.O_TMPFILE, 0o600); err != nil {
		return nil, nil, err
	}
	handle := fmt.Sprint("/proc/self/fd/", f.Fd())
	if _, err := os.Stat(handle); err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return f, func(path string) error {
		return unix.Linkat(unix.AT_FDCWD, handle, unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
	}, nil
}
