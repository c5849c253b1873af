package node

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"engrim/node/config"
	"engrim/node/internal/project"
	"engrim/store"
	"engrim/store/durable"
)

// movedFile is all that stays of a home that was moved. Its first line is the new path, so
// that hooks, services and variables that name the old one keep working. Further lines are passed over.
const movedFile = "moved-to"

func (c Config) followMove() (Config, error) {
	for range 8 {
		target, _ := os.ReadFile(filepath.Join(c.Home, movedFile))
		next, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(target), "\ufeff")), "\n")
		if next = strings.TrimSpace(next); next == "" {
			return c, nil
		}
		// Starting an empty home in its place would look like lost memory.
		if _, err := os.Stat(next); err != nil {
			return c, fmt.Errorf("the engrim home was moved to %s, which is not there; mount it, or correct %s", next, filepath.Join(c.Home, movedFile))
		}
		if rel, inside := relative(c.Home, c.DB); inside && c.DB != "" {
			c.DB = filepath.Join(next, rel)
		}
		c.Home = next
	}
	return c, fmt.Errorf("%s leads in a circle; correct it", filepath.Join(c.Home, movedFile))
}

// relative returns path as seen from dir, if it lies there, however either is spelt.
func relative(dir, path string) (rel string, inside bool) {
	rel, err := filepath.Rel(project.Physical(dir), project.Physical(path))
	return rel, err == nil && filepath.IsLocal(rel)
}

func within(dir, path string) bool {
	_, inside := relative(dir, path)
	return inside && path != ""
}

// MoveHome moves the home to dest, which must be new or empty, and closes the
// node. Nothing is deleted until every file has been read back from dest. The
// home's daemon must not be running.
func (n *Node) MoveHome(dest string) error {
	home := n.cfg.Home
	dest, err := filepath.Abs(dest)
	if err != nil {
		return err
	}
	if within(home, dest) || within(dest, home) {
		return refuse("%s and %s lie one inside the other; choose a folder elsewhere", dest, home)
	}
	if within(home, n.cfg.UserHome) {
		return refuse("the engrim home %s holds your own files too; move engrim's by hand", home)
	}
	if err := os.MkdirAll(dest, 0o700); err != nil {
		return err
	}
	durable.Sweep(dest)
	present, err := os.ReadDir(dest)
	if err != nil {
		return err
	}
	if len(present) > 1 || len(present) == 1 && present[0].Name() != movedFile {
		return refuse("%s is not empty; choose a new or empty folder", dest)
	}

	if err := n.expectBackupsIn(dest); err != nil {
		return err
	}
	scratch, remove, err := durable.Scratch(dest, home)
	if err != nil {
		return err
	}
	defer remove()
	var copied []string
	done := func() {}
	defer func() { done() }()
	// The write lock is held from the copy until the old store refuses writes, so none falls between.
	err = n.store.Write(func(tx *store.Tx) (err error) {
		if copied, err = n.copyHome(filepath.Join(scratch, "home")); err != nil {
			return err
		}
		done = durable.Finish()
		if err := moveContents(filepath.Join(scratch, "home"), dest); err != nil {
			return err
		}
		if slices.ContainsFunc(copied, func(path string) bool { return config.SameFile(n.store.Path(), path) }) {
			if err := tx.Retire(dest); err != nil {
				return err
			}
		}
		_ = os.Remove(filepath.Join(dest, movedFile)) // the way back to an earlier home
		return durable.WriteFile(filepath.Join(home, movedFile), []byte(dest+"\n"))
	})
	if err != nil {
		_ = os.Remove(filepath.Join(home, movedFile))
		return fmt.Errorf("the home stays in %s, and whatever is in %s can be deleted: %w", home, dest, err)
	}
	err = n.Close()
	for i := len(copied) - 1; i >= 0; i-- { // a folder comes after what it holds
		if problem := os.Remove(copied[i]); !errors.Is(problem, fs.ErrNotExist) && problem != nil {
			err = cmp.Or(err, fmt.Errorf("the home was moved, but an old file remains: %w", problem))
		}
	}
	return err
}

// moveContents moves what one folder holds into another on the same disk.
func moveContents(from, to string) error {
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		err = cmp.Or(err, os.Rename(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())))
	}
	durable.SyncDir(to)
	durable.SyncDir(filepath.Dir(to))
	return err
}

// expectBackupsIn notes where the backups in the home are about to be, so that [Node.Forget] goes on naming them.
func (n *Node) expectBackupsIn(dest string) error {
	return n.store.Write(func(tx *store.Tx) error {
		backups, err := tx.Locals(backupPrefix)
		for path, made := range backups {
			if rel, inside := relative(n.cfg.Home, path); inside {
				err = cmp.Or(err, tx.SetLocal(backupPrefix+filepath.Join(dest, rel), made))
			}
		}
		return err
	})
}

// copyHome copies and verifies the home's files, and returns the originals.
func (n *Node) copyHome(dest string) (copied []string, err error) {
	root, err := filepath.EvalSymlinks(n.cfg.Home)
	if err != nil {
		return nil, err
	}
	err = filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if path == root {
			return os.Mkdir(dest, 0o700)
		} else if durable.IsScratch(d.Name()) && !d.IsDir() {
			return nil
		}
		copied = append(copied, path)
		to := filepath.Join(dest, path[len(root):])
		switch {
		case d.IsDir():
			return os.Mkdir(to, 0o700)
		case config.SameFile(n.store.Path(), path):
			return n.store.CopyVerified(to)
		case config.SameFile(n.store.Path(), strings.TrimSuffix(strings.TrimSuffix(path, "-wal"), "-shm")):
			return nil
		case d.Type() == fs.ModeSymlink:
			target, err := os.Readlink(path)
			return cmp.Or(err, os.Symlink(target, to))
		case d.Type().IsRegular():
			return copyVerified(path, to)
		}
		return nil // a socket
	})
	return copied, err
}

func copyVerified(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	written, read := sha256.New(), sha256.New()
	if err := durable.Write(to, func(w io.Writer) error { _, err := io.Copy(io.MultiWriter(w, written), src); return err }); err != nil {
		return err
	}
	back, err := os.Open(to)
	if err != nil {
		return err
	}
	defer back.Close()
	if _, err := io.Copy(read, back); err != nil {
		return err
	}
	if !bytes.Equal(written.Sum(nil), read.Sum(nil)) {
		return fmt.Errorf("%s reads back differently; the disk may be failing", to)
	}
	return nil
}
