// Package archive is the format of an encrypted backup: an age file of a tar archive, whose first
// member holds the version. A member can be added without raising that, since readers pass over
// those that they do not know.
//
// Make a folder with [Scratch], then [Pack] from it or [Unpack] into it.
package archive

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/natefinch/atomic"

	"engrim/crypto/identity"
)

// The members that every backup has.
const (
	Store = "memory.db"
	Key   = identity.FileName

	mark    = "engrim-backup"
	version = "1\n"
)

// Settings returns the files of the home folder that ride along if they exist.
func Settings() []string { return []string{"config.json", "peers.json"} }

const scratchPrefix = "engrim-scratch-"

// Scratch makes a private folder on the store's disk. It clears away those
// that interrupted runs have left, since they hold a plain copy of the store.
func Scratch(path string) (string, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(dir) // the clearing is a courtesy
	for _, e := range entries {
		if info, err := e.Info(); err == nil && strings.HasPrefix(e.Name(), scratchPrefix) && time.Since(info.ModTime()) > time.Hour {
			_ = os.RemoveAll(filepath.Join(dir, e.Name()))
		}
	}
	return os.MkdirTemp(dir, scratchPrefix)
}

// Pack writes to dest a backup of the [Store] in dir, the device's key file, and the [Settings] in home.
func Pack(dest, dir string, key []byte, home string, to []age.Recipient) error {
	for name, data := range map[string][]byte{mark: []byte(version), Key: key} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	paths := []string{filepath.Join(dir, mark), filepath.Join(dir, Key), filepath.Join(dir, Store)}
	for _, name := range Settings() {
		paths = append(paths, filepath.Join(home, name))
	}
	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(write(w, paths, to)) }()
	if err := atomic.WriteFile(dest, r); err != nil {
		return fmt.Errorf("cannot write %s: %w", dest, err)
	}
	return nil
}

func write(w io.Writer, paths []string, to []age.Recipient) error {
	encrypted, err := age.Encrypt(w, to...)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(encrypted)
	for _, path := range paths {
		if err := addFile(archive, path); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), encrypted.Close())
}

func addFile(archive *tar.Writer, path string) error {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: info.Name(), Mode: 0o600, Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, f)
	return err
}

// Unpack puts the files of a backup, encrypted or plain, into dir. A plain one has only the [Store].
// unlock is called only for an encrypted one.
func Unpack(file, dir string, unlock func() ([]age.Identity, error)) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	in := bufio.NewReader(f)
	head, _ := in.Peek(32) // a short file matches neither kind
	if bytes.HasPrefix(head, []byte("SQLite format 3\x00")) {
		return cmp.Or(atomic.WriteFile(filepath.Join(dir, Store), in), copyLog(file, dir))
	} else if !bytes.HasPrefix(head, []byte("age-encryption.org/")) {
		return errors.New("it is not a file that `engrim backup` wrote")
	}
	identities, err := unlock()
	if err != nil {
		return err
	}
	plain, err := age.Decrypt(in, identities...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return errors.New("the passphrase or identity is not the one that it was encrypted for")
	} else if err == nil {
		err = extract(plain, dir)
	}
	if err != nil {
		return fmt.Errorf("it is damaged or incomplete: %w", err)
	}
	switch written, _ := os.ReadFile(filepath.Join(dir, mark)); string(written) {
	case version:
		_, err := os.Stat(filepath.Join(dir, Store))
		return err
	case "":
		return errors.New("it is an age file, but no engrim backup")
	}
	return errors.New("a newer engrim wrote it; upgrade this one")
}

// copyLog brings along the write-ahead log of a store that was copied by hand, since it may hold the latest writes.
func copyLog(file, dir string) error {
	log, err := os.Open(file + "-wal")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer log.Close()
	return atomic.WriteFile(filepath.Join(dir, Store+"-wal"), log)
}

func extract(plain io.Reader, dir string) error {
	wanted := append([]string{mark, Key, Store}, Settings()...)
	for archive := tar.NewReader(plain); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, plain) // age notices a cut only at the very end
			return err
		} else if err == nil && slices.Contains(wanted, header.Name) {
			err = atomic.WriteFile(filepath.Join(dir, header.Name), archive)
		}
		if err != nil {
			return err
		}
	}
}
