package node

import (
	"archive/tar"
	"bufio"
	"bytes"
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
	"engrim/node/replica"
	"engrim/store"
)

// An encrypted backup is an age file of a tar archive. Its first member is
// archiveMark, which holds the version.
const (
	archiveMark    = "engrim-backup"
	archiveVersion = "1\n"
	archiveStore   = "memory.db"
)

// archiveExtras are the files of the home folder that ride along if they exist.
var archiveExtras = []string{"config.json", "peers.json"}

// BackupEncrypted writes the store, the device key and the settings to one age
// file, from which [Restore] brings back a whole machine.
func (n *Node) BackupEncrypted(dest string, to ...age.Recipient) error {
	dest, err := n.backupPath(dest)
	if err != nil {
		return err
	}
	device, err := n.Device()
	if err != nil {
		return err
	}
	// The plain copy stays beside the store, never on the backup's disk.
	scratch, err := scratchBeside(n.store.Path())
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := n.store.CopyTo(filepath.Join(scratch, archiveStore)); err != nil {
		return err
	}
	for name, data := range map[string][]byte{archiveMark: []byte(archiveVersion), identity.FileName: device.File()} {
		if err := os.WriteFile(filepath.Join(scratch, name), data, 0o600); err != nil {
			return err
		}
	}
	paths := []string{filepath.Join(scratch, archiveMark), filepath.Join(scratch, identity.FileName), filepath.Join(scratch, archiveStore)}
	for _, name := range archiveExtras {
		paths = append(paths, filepath.Join(n.cfg.Home, name))
	}

	r, w := io.Pipe()
	defer r.Close()
	go func() { w.CloseWithError(writeArchive(w, paths, to)) }()
	if err := atomic.WriteFile(dest, r); err != nil {
		return fmt.Errorf("cannot write %s: %w", dest, err)
	}
	return n.store.Write(func(tx *store.Tx) error { return noteBackup(tx, dest) })
}

const scratchPrefix = "engrim-scratch-"

// scratchBeside makes a private folder on the store's disk. It clears away those
// that interrupted runs have left, since they hold a plain copy of the store.
func scratchBeside(path string) (string, error) {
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

func writeArchive(w io.Writer, paths []string, to []age.Recipient) error {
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

// Restored says what [Restore] did.
type Restored struct {
	Records int `json:"records"`
	// Former is the id of the device that made the backup, if this machine has
	// joined its spaces as a new device.
	Former string `json:"former_device,omitempty"`
	// Key is that device's, for [replica.Replica.Inherit]. It is stored nowhere.
	Key *identity.Device `json:"-"`
	// Displaced is where the store that was here before has gone, if there was one.
	Displaced string `json:"displaced,omitempty"`
}

// Restore makes a backup, encrypted or plain, the store that cfg names. No
// process may have that store open. unlock is called only for an encrypted
// backup. A store that holds anything is refused, or with force moved aside.
//
// The backed-up key does not become this machine's key: it may be in a thief's
// hands too. It admits this machine's own key to each space, and is discarded.
func Restore(cfg Config, file string, force bool, unlock func() ([]age.Identity, error)) (done Restored, err error) {
	path := cfg.StorePath()
	occupied := holdsMemory(cfg)
	if occupied && !force {
		return done, refuse("%s is not empty; pass --force to move it aside, or restore into another ENGRIM_HOME", path)
	}
	scratch, err := scratchBeside(path)
	if err != nil {
		return done, err
	}
	defer os.RemoveAll(scratch)
	if err := unpack(file, scratch, unlock); err != nil {
		return done, fmt.Errorf("cannot restore %s: %w", file, err)
	}
	if done, err = revive(cfg, scratch); err != nil {
		return done, fmt.Errorf("cannot restore %s: %w", file, err)
	}

	if occupied {
		done.Displaced = filepath.Join(filepath.Dir(path), "before-restore-"+strings.TrimPrefix(filepath.Base(scratch), scratchPrefix)+".db")
	}
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if occupied {
			err = os.Rename(path+suffix, done.Displaced+suffix)
		} else {
			err = os.Remove(path + suffix)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return done, err
		}
	}
	for _, name := range archiveExtras {
		data, err := os.ReadFile(filepath.Join(scratch, name))
		if _, here := os.Stat(filepath.Join(cfg.Home, name)); err == nil && here != nil {
			if err := os.WriteFile(filepath.Join(cfg.Home, name), data, 0o600); err != nil {
				return done, err
			}
		}
	}
	return done, os.Rename(filepath.Join(scratch, archiveStore), path)
}

// BackupKey returns the key of the device that made an encrypted backup.
func BackupKey(cfg Config, file string, unlock func() ([]age.Identity, error)) (*identity.Device, error) {
	scratch, err := scratchBeside(cfg.StorePath())
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := unpack(file, scratch, unlock); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	}
	key, err := os.ReadFile(filepath.Join(scratch, identity.FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refuse("%s holds no keys; give a file that `engrim backup --encrypt` wrote", file)
	} else if err != nil {
		return nil, err
	}
	return identity.Parse(key)
}

// holdsMemory reports whether replacing the store could lose anything.
func holdsMemory(cfg Config) bool {
	if _, err := os.Stat(cfg.StorePath()); err != nil {
		return false
	}
	n, err := Open(cfg) // this also takes over a Python store, whose records then count
	if err != nil {
		return true
	}
	defer n.Close()
	s := n.store
	ops, opsErr := s.OpsAfter(0, 1)
	turns, turnsErr := s.CountTurns(store.TurnFilter{})
	rosters, rostersErr := s.Rosters()
	return len(ops)+turns+len(rosters) > 0 || errors.Join(opsErr, turnsErr, rostersErr) != nil
}

// unpack puts the files of a backup into dir.
func unpack(file, dir string, unlock func() ([]age.Identity, error)) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	in := bufio.NewReader(f)
	head, _ := in.Peek(32) // a short file matches neither kind
	if bytes.HasPrefix(head, []byte("SQLite format 3\x00")) {
		return atomic.WriteFile(filepath.Join(dir, archiveStore), in)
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
	switch version, _ := os.ReadFile(filepath.Join(dir, archiveMark)); string(version) {
	case archiveVersion:
		_, err := os.Stat(filepath.Join(dir, archiveStore))
		return err
	case "":
		return errors.New("it is an age file, but no engrim backup")
	}
	return errors.New("a newer engrim wrote it; upgrade this one")
}

func extract(plain io.Reader, dir string) error {
	wanted := append([]string{archiveMark, identity.FileName, archiveStore}, archiveExtras...)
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

// revive checks the unpacked store, and lets this machine into its spaces.
func revive(cfg Config, dir string) (done Restored, err error) {
	s, err := store.Open(filepath.Join(dir, archiveStore))
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if health, err := s.Check(); err != nil {
		return done, err
	} else if health.Integrity != "ok" {
		return done, fmt.Errorf("%w: %s", store.ErrDamaged, health.Integrity)
	}
	if done.Records, err = s.Count(store.Filter{Stale: true}); err != nil {
		return done, err
	}
	mine, err := identity.Load(cfg.Home)
	if err != nil {
		return done, err
	}
	file, err := os.ReadFile(filepath.Join(dir, identity.FileName))
	if errors.Is(err, fs.ErrNotExist) {
		return done, nil // a plain backup has no key
	}
	former, err := identity.Parse(file)
	if err != nil || former.ID() == mine.ID() {
		return done, err
	}
	r := replica.New(s, former, replica.Options{Now: cfg.Now})
	if spaces, err := r.Spaces(); err != nil || len(spaces) == 0 {
		return done, err
	}
	done.Former, done.Key = former.ID().Short(), former
	// Without a personal space, the former device could never be unpaired from its teams.
	if err := r.Found(); err != nil {
		return done, err
	}
	return done, r.Enroll(mine.Card(), DeviceName())
}
