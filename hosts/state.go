package hosts

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"engrim/node/redact"
)

// Hooks keep their own state in small files under <home>/hooks, because they
// must work while the store is locked or damaged.

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// create opens a private file for writing, making its folder if need be.
func create(path string, flag int) (*os.File, error) {
	flag |= os.O_CREATE | os.O_WRONLY
	file, err := os.OpenFile(path, flag, 0o600)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		return os.OpenFile(path, flag, 0o600)
	}
	return file, err
}

func writeFile(path string, flag int, data []byte) error {
	file, err := create(path, flag)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// A note is a few bytes remembered from one hook to the next. Losing one costs
// at most a pack given twice or not at all.
type note string

func (d *Driver) note(key ...string) note {
	return note(filepath.Join(d.Config.Home, "hooks", "notes", digest(key...)))
}

func (n note) get() string {
	data, _ := os.ReadFile(string(n))
	return string(data)
}

func (n note) set(text string) error { return writeFile(string(n), os.O_TRUNC, []byte(text)) }

func (n note) clear() { _ = os.Remove(string(n)) }

func (n note) newerThan(age time.Duration) bool {
	info, err := os.Stat(string(n))
	return err == nil && time.Since(info.ModTime()) < age
}

// sweep drops, once a day, the notes of sessions that hosts have deleted by now.
func (d *Driver) sweep() error {
	const day = 24 * time.Hour
	swept := d.note("swept")
	if swept.newerThan(day) {
		return nil
	}
	dir := filepath.Dir(string(swept))
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n := note(filepath.Join(dir, entry.Name())); !n.newerThan(30 * day) {
			n.clear()
		}
	}
	return swept.set("1")
}

// A Failure is something that went wrong in a hook.
type Failure struct {
	Time  time.Time `json:"ts"`
	Hook  string    `json:"hook"`
	Cause string    `json:"cause"`
}

// maxFailureLog is the size at which the log is set aside, replacing the one before.
const maxFailureLog = 64 << 10

// FailureLog is the file in which hooks say why they failed.
func FailureLog(home string) string { return filepath.Join(home, "hooks", "failures.log") }

// LogFailure adds a line to the failure log. If even that fails, nobody is left to tell.
func LogFailure(home, hook string, cause error) {
	path := FailureLog(home)
	if info, err := os.Stat(path); err == nil && info.Size() > maxFailureLog {
		_ = os.Rename(path, path+".1")
	}
	text, _ := redact.Text(cause.Error())
	line, _ := json.Marshal(Failure{time.Now().Truncate(time.Second), hook, text[:min(len(text), 2000)]})
	_ = writeFile(path, os.O_APPEND, append(line, '\n'))
}

// Failures returns the logged failures since a time, oldest first.
func Failures(home string, since time.Time) []Failure {
	var all []Failure
	for _, suffix := range []string{".1", ""} {
		data, _ := os.ReadFile(FailureLog(home) + suffix)
		for line := range bytes.Lines(data) {
			var f Failure
			if json.Unmarshal(line, &f) == nil && f.Time.After(since) {
				all = append(all, f)
			}
		}
	}
	return all
}
