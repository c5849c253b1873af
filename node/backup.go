package node

import (
	"os"
	"path/filepath"
	"strconv"
	"time"

	"engrim/store"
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
	return n.store.Write(func(tx *store.Tx) error { return noteBackup(tx, dest) })
}

func (n *Node) backupPath(dest string) (string, error) {
	if n.isStore(dest) {
		return "", refuse("%s is the store itself; choose another file", dest)
	}
	if info, err := os.Stat(dest); err == nil && info.IsDir() {
		return "", refuse("%s is a folder; name the file to write", dest)
	}
	return filepath.Abs(dest)
}

func noteBackup(tx *store.Tx, path string) error {
	return tx.SetLocal(backupPrefix+path, strconv.FormatInt(time.Now().UnixMilli(), 10))
}

func (n *Node) isStore(path string) bool {
	a, _ := os.Stat(path)
	b, _ := os.Stat(n.store.Path())
	return a != nil && b != nil && os.SameFile(a, b)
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
	return paths, err
}
