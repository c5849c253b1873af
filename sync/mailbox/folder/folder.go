// Package folder is the mailbox whose files something else carries between machines,
// such as a cloud drive or a USB stick. Each device works on its own copy.
package folder

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/packs"
)

// Kind implements [mailbox.Kind]. Its addresses are paths.
type Kind struct{}

// At returns the address of the folder at path.
func At(path string) mailbox.Address { return mailbox.Address{Kind: Kind{}, Place: path} }

func (Kind) Traits() mailbox.Traits {
	return mailbox.Traits{Name: "folder", Local: true, Erases: true, Poll: 5 * time.Second}
}

func (Kind) Claims(string) bool { return true }

func (Kind) Parse(text string) (mailbox.Address, error) { return At(text), nil }

func (Kind) Spell(a mailbox.Address) string { return a.Place }

func (Kind) Open(a mailbox.Address, v mailbox.Visitor) mailbox.Mailbox {
	return packs.New(folder(a.Place), v).Forgetful() // a file can be damaged in place
}

// A folder is the [packs.Store] at a path.
type folder string

func (f folder) String() string { return "the folder " + string(f) }

func (f folder) Advice() string {
	return "keep the folder available offline, and delete those that stay broken"
}

// Prepare makes an existing folder a mailbox, and proves that it can be written.
func (f folder) Prepare(context.Context) error {
	root, err := os.OpenRoot(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s does not exist; create it, or mount its drive, and try again", f)
	} else if err != nil {
		return f.explain(err)
	}
	defer root.Close()
	if _, err := root.Lstat(markerFile); err != nil {
		return f.explain(writeFile(root, markerFile, []byte(markerText)))
	}
	probe := tempPrefix + rand.Text()
	if err := writeFile(root, probe, nil); err != nil {
		return f.explain(err)
	}
	return f.explain(root.Remove(probe))
}

func (f folder) Open(_ context.Context, dir string) (packs.Files, error) {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, f.explain(err)
	}
	if _, err := root.Lstat(markerFile); err != nil {
		_ = root.Close()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is not mounted, or was emptied; mount it, or run `engrim mailbox add` on it to fill it again", f)
		}
		return nil, f.explain(err)
	}
	return disk{f, root, dir}, nil
}

// explain gives a failure as its cause and the next step.
func (f folder) explain(err error) error {
	if err == nil {
		return nil
	}
	switch info, missing := os.Stat(filepath.Clean(string(f))); {
	case errors.Is(missing, fs.ErrNotExist):
		return fmt.Errorf("%s is missing; mount or restore it, or drop it with `engrim mailbox remove`", f)
	case missing == nil && !info.IsDir():
		return fmt.Errorf("%s is a file; a mailbox needs a folder", string(f))
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%s %w, or closed to this user; make it writable, and new records will follow", f, mailbox.ErrReadOnly)
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("the disk that holds %s is full; free some space, and new records will follow", string(f))
	}
	return fmt.Errorf("cannot use %s: %w; check its drive, then run `engrim sync`", f, err)
}
