package identity

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// FileName is the name of the key file in the home folder.
const FileName = "device.key"

// The key file is an age identity file whose first comment gives its version.
const (
	fileTitle   = "# engrim device key, version "
	fileVersion = "1"
)

// Load returns the device whose key lies in home, and creates the key on first
// use. Processes that race to create it all end with the same one.
func Load(home string) (*Device, error) {
	path := filepath.Join(home, FileName)
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("creating the device key: %w", err)
		}
		file, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the device key: %w", err)
	}
	d, err := Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; restore it from a backup, or move it away and pair again", path, err)
	}
	d.place, err = place(path)
	return d, err
}

// Parse reads the contents of a key file.
func Parse(file []byte) (*Device, error) {
	text := strings.TrimSpace(strings.TrimPrefix(string(file), "\uFEFF"))
	rest, ok := strings.CutPrefix(text, fileTitle)
	fields := strings.Fields(rest)
	switch {
	case !ok:
		return nil, errors.New("not an engrim device key")
	case fields[0] != fileVersion:
		return nil, fmt.Errorf("the key file has version %.10q, which needs a newer engrim", fields[0])
	case len(fields) != 2:
		return nil, errors.New("the key file must hold exactly one key")
	}
	return FromSecret(fields[1])
}

// File returns the contents of the device's key file.
func (d *Device) File() []byte {
	return []byte(fileTitle + fileVersion + "\n" + d.Secret() + "\n")
}

// create writes a new key unless another process has. The lock decides the
// race, and the rename keeps readers from ever seeing half a file.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	d, err := Generate()
	if err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), FileName+".*") // mode 0600
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(d.File())
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
