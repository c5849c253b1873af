package node

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"filippo.io/age"

	"engrim/node/config"
	"engrim/node/internal/archive"
	"engrim/store"
	"engrim/store/durable"
)

// backupPrefix keys the copies that engrim has made, so that forget can name them.
const backupPrefix = "backup/"

// Backup copies the store, unencrypted and without the keys, to dest.
func (n *Node) Backup(dest string) error {
	dest, err := n.backupPath(dest)
	if err != nil {
		return err
	}
	if err := n.store.CopyTo(dest); err != nil {
		return err
	}
	return n.backedUp(dest)
}

// BackupEncrypted writes the store, the device key and the settings to one age
// file, from which [Restore] brings back a whole machine.
func (n *Node) BackupEncrypted(dest string, to ...age.Recipient) error {
	dest, err := n.backupPath(dest)
	if err != nil {
		return err
	}
	files := archive.Files{}
	// A machine that has no key yet, and no room to make one, is in no space either.
	if device, err := n.Device(); err == nil {
		files[archive.Key] = device.File()
	} else if _, missing := os.Stat(filepath.Join(n.cfg.Home, archive.Key)); missing == nil || !durable.Full(n.cfg.Home) {
		return err
	}
	for _, name := range archive.Settings() {
		if data, err := os.ReadFile(filepath.Join(n.cfg.Home, name)); err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := archive.Pack(dest, files, n.store.Snapshot, to); err != nil {
		return err
	}
	return n.backedUp(dest)
}

// backedUp notes a finished backup. That it cannot be noted does not undo a rescue from a full or read-only disk.
func (n *Node) backedUp(dest string) error {
	err := n.store.Write(func(tx *store.Tx) error { return noteBackup(tx, dest) })
	if !store.Unwritable(err) {
		return err
	}
	if n.cfg.Notify != nil {
		n.cfg.Notify("the disk that holds " + n.store.Path() + " is full or read-only. The backup is whole, but `engrim forget` will not know of it")
	}
	return nil
}

func (n *Node) backupPath(dest string) (string, error) {
	if config.SameFile(n.store.Path(), dest) {
		return "", refuse("%s is the store itself; choose another file", dest)
	}
	for _, own := range []string{n.store.Path() + "-wal", n.store.Path() + "-shm", filepath.Join(n.cfg.Home, archive.Key)} {
		if sameFile(dest, own) {
			return "", refuse("%s is one of engrim's own files; choose another", dest)
		}
	}
	if info, err := os.Stat(dest); err == nil && info.IsDir() {
		return "", refuse("%s is a folder; name the file to write", dest)
	}
	return filepath.Abs(dest)
}

// noteBackup notes that each of these files, unless it is "", holds the store as it is now.
func noteBackup(tx *store.Tx, paths ...string) error {
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return path == "" }) {
		path, err := filepath.Abs(path)
		if err == nil {
			err = tx.SetLocal(backupPrefix+path, strconv.FormatInt(time.Now().UnixMilli(), 10))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	x, _ := os.Stat(a)
	y, _ := os.Stat(b)
	return x != nil && y != nil && os.SameFile(x, y)
}

// backupsOf returns the copies that are still there and were made after a record arrived.
func backupsOf(tx *store.Tx, r store.Record) (paths []string, err error) {
	ops, err := tx.Ops(r.Space, r.UID)
	if err != nil {
		return nil, err
	}
	backups, err := tx.Locals(backupPrefix)
	for path, when := range backups {
		made, _ := strconv.ParseInt(when, 10, 64)
		if _, err := os.Stat(path); err == nil && made >= ops[0].Received {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths, err
}
