// Package durable writes files that are whole or not there, even after a power cut, and leaves
// nothing behind when a program is interrupted.
//
// Call [Write] or [WriteFile] for one file, and [Scratch] for work that needs a folder. A program
// that is told to end calls [Abandon]; what a killed one leaves, the next one's [Sweep] removes.
package durable

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// Write makes path a file that only its owner can read, with what fill writes. An earlier file there is
// replaced only once the new one is on disk. Until then the new one has no name, where the system allows that.
func Write(path string, fill func(io.Writer) error) error { return write(path, 0o600, fill) }

// WriteFile is [Write] for data at hand, except that a file keeps the permissions that it had.
func WriteFile(path string, data []byte) error {
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	return write(path, mode, func(w io.Writer) error { _, err := w.Write(data); return err })
}

func write(path string, mode fs.FileMode, fill func(io.Writer) error) (err error) {
	defer func() {
		if noRoom(err) {
			err = FullError(path)
		} else if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op == "open" {
			err = fmt.Errorf("cannot write %s: %w", path, failed.Err)
		}
	}()
	dir := filepath.Dir(path)
	partial := filepath.Join(dir, partialName())
	defer track(partial)()
	f, giveName, err := createUnnamed(dir)
	if err != nil {
		removeStalePartials(dir)
		giveName = func(string) error { return nil }
		if f, err = os.OpenFile(partial, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err != nil {
			return err
		}
	}
	defer f.Close()
	_ = f.Chmod(mode) // not every disk has permissions
	buffered := bufio.NewWriterSize(f, 1<<16)
	if err := fill(buffered); err != nil {
		return err
	}
	// On macOS, Sync is F_FULLFSYNC, which empties the drive's own cache too.
	if err := cmp.Or(buffered.Flush(), f.Sync()); err != nil {
		return err
	}
	if err := cmp.Or(giveName(partial), f.Close()); err != nil {
		return err
	}
	return Rename(partial, path)
}

// Rename is [os.Rename], and returns once the new name is on disk.
func Rename(from, to string) error {
	if err := atomic.ReplaceFile(from, to); err != nil {
		return err
	}
	SyncDir(filepath.Dir(to))
	return nil
}

// SyncDir puts a folder's names on disk, where the system can.
func SyncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
