// Package packs makes a mailbox of any place that can only store files. It has the format
// of the files, and reads, writes, compacts and erases them; a kind supplies the [Store].
package packs

import (
	"bytes"
	"context"
	"errors"
	"io"

	"engrim/sync/mailbox"
)

// A Store is a place for files, in which others write and delete at the same time.
// Its errors, but for those of [Files.Read], give the cause and the next step.
type Store interface {
	// String names it in a sentence, as in "the folder /media/stick".
	String() string
	// Advice is the next step when some of its files cannot be read.
	Advice() string
	// Prepare makes it a mailbox, and proves that it can be written.
	Prepare(ctx context.Context) error
	// Open returns one space's files, which lie under the name dir, for one visit.
	Open(ctx context.Context, dir string) (Files, error)
}

// Files are one space's part of a [Store]. A file is never changed, and no name is used twice.
type Files interface {
	List() (Listing, error)
	// Read returns a file, or fs.ErrNotExist for one that has gone. It may stop after limit bytes.
	Read(name string, limit int64) ([]byte, error)
	// Write makes a file called base appear whole, and durable before anything that it replaces is removed.
	Write(base string, data []byte) (File, error)
	// Remove succeeds for a file that has gone.
	Remove(name string) error
	// Commit ends the changes of a visit. A store may hold them back until then, and make them all or none.
	Commit() error
	Close()
}

// ReadAll is [Files.Read] for a file that is said to have size bytes. It allocates once.
func ReadAll(file io.Reader, size, limit int64) ([]byte, error) {
	data := bytes.NewBuffer(make([]byte, 0, min(max(size, 0), limit)+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(file, limit))
	return data.Bytes(), err
}

// Concurrent marks [Files] that are far away, and of which several can be read at once.
type Concurrent interface{ ReadsConcurrently() }

// ErrKept matches the error of a [Files.Remove] after which the file is gone, but the store keeps a copy.
var ErrKept = errors.New("keeps old versions")

// An Outage is an error of the store as a whole. From [Files.Read] it ends the visit, where any other skips one file.
type Outage struct{ Err error }

func (o Outage) Error() string { return o.Err.Error() }

func (o Outage) Unwrap() error { return o.Err }

func isOutage(err error) bool { return errors.As(err, new(Outage)) }

// A File is a pack as a listing shows it.
type File struct {
	// Name is what Read and Remove take.
	Name string
	// Hash is what [HashIn] finds in the last part of the name.
	Hash mailbox.ID
	Size int64
	// Modified differs when the file's bytes do, as while it is being copied.
	Modified int64
}

// A Listing is what a space has in a store.
type Listing struct {
	Packs []File
	// Awaited is what stands in for packs that are not here yet.
	Awaited []File
	// Litter names the files that a crash has left.
	Litter []string
}
