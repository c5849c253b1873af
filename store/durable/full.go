package durable

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"
)

// ErrFull matches the failure of a write for which the disk had no room.
var ErrFull = errors.New("is full")

// FullError says which disk had no room.
func FullError(path string) error {
	return fmt.Errorf("the disk that holds %s %w, and nothing was written; free some space and try again", path, ErrFull)
}

// Full reports whether a small file can no longer be written in dir. Trying covers quotas and inodes as well as bytes.
func Full(dir string) bool {
	f, err := os.CreateTemp(dir, partialPrefix)
	if err != nil {
		return noRoom(err)
	}
	defer os.Remove(f.Name())
	noise := make([]byte, 128<<10) // a disk that compresses has room for any number of zeros
	_, _ = rand.Read(noise)
	_, err = f.Write(noise)
	return noRoom(cmp.Or(err, f.Close()))
}

func noRoom(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull = 39, 112
		return errno == handleDiskFull || errno == diskFull
	}
	return errno == syscall.ENOSPC || errno == syscall.EDQUOT || errno == syscall.EFBIG
}
