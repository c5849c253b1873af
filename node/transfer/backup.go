package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"filippo.io/age"

	"engrim/crdt"
	"engrim/crypto/identity"
	"engrim/node/bin"
	"engrim/node/config"
	"engrim/node/internal/home"
	"engrim/node/internal/invalid"
	"engrim/node/replica"
	"engrim/node/transfer/internal/archive"
	"engrim/store"
	"engrim/store/durable"
	"engrim/store/infile"
)

// backupPrefix keys the copies that engrim has made, so that forget can name them.
const backupPrefix = "backup/"

// Backup copies the store, unencrypted and without the keys, to dest.
func (pt *Porter) Backup(dest string) error {
	dest, err := pt.backupPath(dest)
	if err != nil {
		return err
	}
	pt.scrubFirst()
	if err := pt.store.CopyTo(dest); err != nil {
		return err
	}
	return pt.backedUp(dest)
}

// BackupEncrypted writes the store, the device key and the settings to one age
// file, from which [Restore] brings back a whole machine.
func (pt *Porter) BackupEncrypted(dest string, to ...age.Recipient) error {
	dest, err := pt.backupPath(dest)
	if err != nil {
		return err
	}
	files := archive.Files{}
	// A machine that has no key yet, and no room to make one, is in no space either.
	if device, err := pt.home.Device(); err == nil {
		files[archive.Key] = device.File()
	} else if _, missing := os.Stat(filepath.Join(pt.cfg.Home, archive.Key)); missing == nil || !durable.Full(pt.cfg.Home) {
		return err
	}
	for _, name := range archive.Settings() {
		if data, err := infile.ReadFile(filepath.Join(pt.cfg.Home, name)); err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	pt.scrubFirst()
	if err := archive.Pack(dest, files, pt.store.Snapshot, to); err != nil {
		return err
	}
	return pt.backedUp(dest)
}

// scrubFirst finishes a scrub that was cut off, as the index may still have erased words. A rescue goes on without.
func (pt *Porter) scrubFirst() { _ = pt.store.Scrub() }

// backedUp notes a finished backup. That it cannot be noted does not undo a rescue from a full or read-only disk.
func (pt *Porter) backedUp(dest string) error {
	err := pt.store.Write(func(tx *store.Tx) error { return noteBackup(tx, dest) })
	if !store.Unwritable(err) {
		return err
	}
	pt.home.Notify("the disk that holds %s is full or read-only. The backup is whole, but `engrim forget` will not know of it", pt.store.Path())
	return nil
}

func (pt *Porter) backupPath(dest string) (string, error) {
	if config.SameFile(pt.store.Path(), dest) {
		return "", invalid.Errorf("%s is the store itself; choose another file", dest)
	}
	for _, own := range []string{pt.store.Path() + "-wal", pt.store.Path() + "-shm", filepath.Join(pt.cfg.Home, archive.Key)} {
		if config.SameFile(dest, own) {
			return "", invalid.Errorf("%s is one of engrim's own files; choose another", dest)
		}
	}
	if info, err := os.Stat(dest); err == nil && info.IsDir() {
		return "", invalid.Errorf("%s is a folder; name the file to write", dest)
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

// Backups gives when each backup that is still on this machine was made, in Unix milliseconds, by its path.
type Backups map[string]int64

// Backups returns those that this store has made.
func (pt *Porter) Backups() (Backups, error) {
	noted, err := pt.store.Locals(backupPrefix)
	all := Backups{}
	for path, when := range noted {
		if _, err := os.Stat(path); err == nil {
			all[path], _ = strconv.ParseInt(when, 10, 64)
		}
	}
	return all, err
}

// Holding returns those that were made since a forgotten record came here. The bin does not keep
// that time, so of one that was read from there it goes by when the record was written.
func (b Backups) Holding(r store.Remnant) (paths []string) {
	for path, made := range b {
		if len(r.Ops) == 0 || made >= cmp.Or(r.Ops[0].Received, r.Ops[0].Time) {
			paths = append(paths, path)
		}
	}
	return paths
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
func Restore(cfg config.Config, file string, force bool, unlock func() ([]age.Identity, error)) (done Restored, err error) {
	path := cfg.StorePath()
	occupied := holdsMemory(cfg)
	if occupied && !force {
		return done, invalid.Errorf("%s is not empty; pass --force to move it aside, or restore into another ENGRIM_HOME", path)
	}
	durable.Sweep(cfg.Home)
	scratch, remove, err := durable.Scratch(filepath.Dir(path), cfg.Home)
	if err != nil {
		return done, err
	}
	defer remove()
	files, err := archive.Unpack(file, scratch, unlock)
	if err != nil {
		return done, fmt.Errorf("cannot restore %s: %w", file, err)
	}
	displaced := ""
	if occupied {
		displaced = filepath.Join(filepath.Dir(path), "before-restore-"+crdt.NewUID().Short()+".db")
	}
	if done, err = revive(cfg, scratch, files[archive.Key], file, displaced); err != nil {
		return done, fmt.Errorf("cannot restore %s: %w", file, err)
	}

	defer durable.Finish()()
	done.Displaced = displaced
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
	for _, name := range archive.Settings() {
		if _, here := os.Stat(filepath.Join(cfg.Home, name)); files[name] != nil && here != nil {
			if err := durable.WriteFile(filepath.Join(cfg.Home, name), files[name]); err != nil {
				return done, err
			}
		}
	}
	return done, durable.Rename(filepath.Join(scratch, archive.Store), path)
}

// BackupKey returns the key of the device that made an encrypted backup.
func BackupKey(cfg config.Config, file string, unlock func() ([]age.Identity, error)) (*identity.Device, error) {
	files, err := archive.Unpack(file, "", unlock)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file, err)
	} else if files[archive.Key] == nil {
		return nil, invalid.Errorf("%s holds no keys; give a file that `engrim backup --encrypt` wrote", file)
	}
	return identity.Parse(files[archive.Key])
}

// holdsMemory reports whether replacing the store could lose anything.
func holdsMemory(cfg config.Config) bool {
	if _, err := os.Stat(cfg.StorePath()); err != nil {
		return false
	}
	s, err := store.Open(cfg.StorePath())
	if err != nil {
		return true
	}
	defer s.Close()
	ops, err1 := s.OpsAfter(0, 1)
	turns, err2 := s.CountTurns(store.TurnFilter{AnyKind: true})
	rosters, err3 := s.Rosters()
	pythonRecords, err4 := s.PythonRecords()
	pythonTurns, err5 := s.CountPythonTurns()
	return len(ops)+turns+len(rosters)+len(pythonRecords)+pythonTurns > 0 || cmp.Or(err1, err2, err3, err4, err5) != nil
}

// revive checks the unpacked store, and lets this machine into its spaces. It notes
// the copies, of which the store cannot know, for forget to name.
func revive(cfg config.Config, dir string, key []byte, copies ...string) (done Restored, err error) {
	s, err := store.Open(filepath.Join(dir, archive.Store))
	if err != nil {
		return done, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	if integrity, _, err := s.Check(); err != nil {
		return done, err
	} else if integrity != "ok" {
		return done, fmt.Errorf("%w: %s", store.ErrDamaged, integrity)
	}
	if done.Records, err = s.Count(store.Filter{Stale: true}); err != nil {
		return done, err
	}
	if err := s.Write(func(tx *store.Tx) error { return noteBackup(tx, copies...) }); err != nil {
		return done, err
	}
	mine, err := identity.Load(cfg.Home)
	if err != nil || key == nil { // a plain backup has no key
		return done, err
	}
	former, err := identity.Parse(key)
	if err != nil || former.ID() == mine.ID() {
		return done, err
	}
	if err := bin.Pass(s, former, mine); err != nil {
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
	return done, r.Enroll(mine.Card(), home.DeviceName())
}
