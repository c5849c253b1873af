package wiring

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/store/durable"
)

// Apply copies the old file into the folder backups, then replaces it in one
// step. A link stays a link, and a file keeps its mode and owner.
func (c Change) Apply(backups string) error {
	if c.Conflict != nil {
		return c.Conflict
	}
	// A running host rewrites its own settings.
	if now, err := read(c.Path); err != nil {
		return err
	} else if !bytes.Equal(now, c.old) {
		return errors.New("another program changed it just now")
	}
	if c.old == nil {
		if err := os.MkdirAll(filepath.Dir(c.Path), 0o755); err != nil {
			return err
		}
		return replace(c.Path, c.new, c.newMode(), nil)
	}
	if c.root != "" {
		return c.commit(backups)
	}
	if err := c.backUp(backups); err != nil {
		return fmt.Errorf("backing it up: %w", err)
	}
	if hardLinked(c.Path) { // a new file would part it from its other names
		return os.WriteFile(c.Path, c.new, 0)
	}
	if !isLink(c.Path) && c.new == nil {
		if err := os.Remove(c.Path); err != nil {
			return err
		}
		if dir := filepath.Dir(c.Path); filepath.Base(dir) == name {
			_ = os.Remove(dir) // fails, rightly, if the user keeps other files there
		}
		return nil
	}
	return c.rewrite()
}

// rewrite replaces the file that the path leads to.
func (c Change) rewrite() error {
	target, err := filepath.EvalSymlinks(c.Path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	return replace(target, c.new, info.Mode().Perm(), info)
}

// Updates reports whether the change is to a part of that kind.
func (c Change) Updates(kind Kind) bool {
	return c.Conflict == nil && slices.Contains(c.Parts, string(kind))
}

// newMode keeps settings private, since hosts later put tokens into them.
func (c Change) newMode() fs.FileMode {
	switch {
	case bytes.HasPrefix(c.new, []byte("#!")):
		return 0o755
	case strings.HasSuffix(c.Path, ".md") || c.root != "":
		return 0o644
	}
	return 0o600
}

func (c Change) backUp(dir string) error {
	return durable.WriteFile(filepath.Join(dir, backupName(c.Path)+"."+rand.Text()[:10]+".bak"), c.old)
}

func backupName(path string) string {
	return strings.Trim(filepath.Base(filepath.Dir(path)), `./\`) + "-" + filepath.Base(path)
}

func replace(path string, data []byte, mode fs.FileMode, old fs.FileInfo) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".engrim-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if old != nil {
		keepOwner(file, old)
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close(), os.Chmod(file.Name(), mode)); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
