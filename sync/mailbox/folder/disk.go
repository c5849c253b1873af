package folder

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/internal/packs"
)

const (
	// markerFile tells a mailbox from the empty mount point of a drive that is away.
	markerFile = "engrim-mailbox.txt"
	markerText = "This folder is an engrim mailbox, format 1. The files in its engrim-* folders are encrypted.\n" +
		"Programs may copy them in any order. Do not edit them.\n"
	tempPrefix = ".engrim-tmp-"
	// abandonedAfter is the age at which a temporary file is a crash's leftover.
	abandonedAfter = 24 * time.Hour
)

// A disk is one space's files in a folder. Others write there too, so no link
// is followed out of it.
type disk struct {
	folder
	root *os.Root
	dir  string
}

// List also looks in conflict copies of the space's own folder.
func (d disk) List() (found packs.Listing, err error) {
	dirs, err := fs.ReadDir(d.root.FS(), ".")
	for _, dir := range dirs {
		if lower := strings.ToLower(dir.Name()); !dir.IsDir() && strings.HasPrefix(strings.TrimPrefix(lower, "."), d.dir) && strings.Contains(path.Ext(lower), "cloud") {
			found.Awaited = append(found.Awaited, packs.File{Name: dir.Name()})
			continue
		} else if !dir.IsDir() || !strings.HasPrefix(lower, d.dir) {
			continue
		}
		children, err := fs.ReadDir(d.root.FS(), dir.Name())
		if err != nil {
			return packs.Listing{}, d.explain(err)
		}
		for _, child := range children {
			info, err := child.Info()
			if errors.Is(err, fs.ErrNotExist) {
				continue // gone since the listing
			}
			// Windows shows a file that a cloud drive fetches on demand as irregular.
			name, isFile := path.Join(dir.Name(), child.Name()), err == nil && info.Mode().Type()&^fs.ModeIrregular == 0
			if hash, ok := packs.HashIn(child.Name()); ok && isFile {
				found.Packs = append(found.Packs, listed(name, hash, info))
			} else if hash, ok := standsFor(child.Name()); ok && !strings.HasPrefix(child.Name(), "._") { // macOS keeps attributes there
				found.Awaited = append(found.Awaited, packs.File{Name: name, Hash: hash})
			} else if isFile && strings.HasPrefix(child.Name(), tempPrefix) && time.Since(info.ModTime()) > abandonedAfter {
				found.Litter = append(found.Litter, name)
			}
		}
	}
	return found, d.explain(err)
}

func (d disk) Read(name string, limit int64) ([]byte, error) {
	f, err := d.root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return packs.ReadAll(f, info.Size(), limit)
}

func (d disk) Write(base string, data []byte) (packs.File, error) {
	if err := d.root.Mkdir(d.dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return packs.File{}, d.explain(err)
	}
	name := path.Join(d.dir, base)
	if err := writeFile(d.root, name, data); err != nil {
		return packs.File{}, d.explain(err)
	}
	info, err := d.root.Lstat(name)
	if err != nil {
		return packs.File{}, d.explain(err)
	}
	hash, _ := packs.HashIn(base)
	return listed(name, hash, info), nil
}

func listed(name string, hash mailbox.ID, info fs.FileInfo) packs.File {
	return packs.File{Name: name, Hash: hash, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

func (d disk) Remove(name string) error {
	if err := d.root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return d.explain(err)
	}
	return nil
}

func (d disk) Commit() error { return nil }

func (d disk) Close() { _ = d.root.Close() }

// writeFile makes a file appear whole, and durable before anything that it
// replaces is deleted. Its mode is left to the umask: a folder may be shared
// between accounts.
func writeFile(root *os.Root, name string, data []byte) error {
	temp := path.Join(path.Dir(name), tempPrefix+rand.Text())
	f, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return err
	}
	if dir, err := root.Open(path.Dir(name)); err == nil {
		_ = dir.Sync() // not every system can
		_ = dir.Close()
	}
	return nil
}

// standsFor returns the pack that a file which is none stands in for. Copying programs keep the
// pack's name within theirs: ".NAME.icloud", ".syncthing.NAME.tmp", "NAME.partial", rsync's ".NAME.Ab12Cd".
func standsFor(name string) (hash mailbox.ID, ok bool) {
	digits, run := hex.EncodedLen(len(hash)), 0
	for i, c := range []byte(name) {
		if run++; !strings.ContainsRune("0123456789abcdefABCDEF", rune(c)) {
			run = 0
		} else if run == digits {
			_, err := hex.Decode(hash[:], []byte(name[i+1-digits:i+1]))
			return hash, err == nil
		}
	}
	return hash, false
}
