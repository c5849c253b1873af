package identity

import (
	"io/fs"
	"syscall"
)

// fileNumber is something that copying a file does not preserve.
func fileNumber(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}
