//go:build unix

package identity

import (
	"io/fs"
	"syscall"
)

// fileNumber is something that copying a file does not preserve.
func fileNumber(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }
