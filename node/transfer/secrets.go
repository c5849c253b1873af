package transfer

import (
	"cmp"
	"errors"
	"os"
	"strconv"

	"engrim/node/redact"
	"engrim/store"
)

// cleanPrefix keys, by the list of words and by file, the last row of a Python log that was found free of secrets.
// Its number goes up when more is recognised.
const cleanPrefix = "secrets/clean/3/"

// Secrets says where a store that was taken over still holds secrets. Everything
// else is masked on its way in.
type Secrets struct {
	Records []int64        // the ids of those with one in any version
	Files   map[string]int // how many cells of the Python tables, in the store and in its backup

	records []store.Record
	leaks   map[string][]store.Leak
}

// Found reports whether there are any.
func (s Secrets) Found() bool { return len(s.Records)+len(s.Files) > 0 }

func maskColumn(column, text string) (string, int) {
	if column == "raw" || column == "tags" || column == "links" {
		if masked, count := redact.JSON([]byte(text)); masked != nil {
			return string(masked), count
		}
	}
	return redact.Text(text)
}

// FindSecrets looks through the personal records, the Python tables and the backup made at the takeover.
func (pt *Porter) FindSecrets() (s Secrets, err error) {
	if err := pt.CatchUp(); err != nil {
		return s, err
	}
	if s.records, err = pt.records.Exposed(redact.Text); err != nil {
		return s, err
	}
	for _, r := range s.records {
		s.Records = append(s.Records, r.ID)
	}
	s.Files, s.leaks = map[string]int{}, map[string][]store.Leak{}
	for _, path := range []string{pt.store.Path(), pt.pythonBackup()} {
		err := pt.inFile(path, func(file *store.Store) error {
			cleanKey := cleanPrefix + redact.ListState(pt.cfg.Home) + "/" + path
			clean, _ := pt.store.Local(cleanKey)
			after, _ := strconv.ParseInt(clean, 10, 64)
			leaks, last, err := file.PythonLeaks(maskColumn, after)
			if len(leaks) > 0 {
				s.Files[path], s.leaks[path] = len(leaks), leaks
			} else if err == nil && last != after {
				err = pt.store.SetLocal(cleanKey, strconv.FormatInt(last, 10))
			}
			return err
		})
		if err != nil {
			return s, err
		}
	}
	return s, nil
}

// inFile runs use on the store at path, which is the node's own or a backup, if it is still there.
func (pt *Porter) inFile(path string, use func(*store.Store) error) error {
	if path == pt.store.Path() {
		return use(pt.store)
	}
	if info, _ := os.Stat(path); info == nil {
		return nil
	}
	backup := store.OpenCopy(path)
	return errors.Join(use(backup), backup.Close())
}

// ScrubSecrets masks what [Porter.FindSecrets] found. A record keeps its id and
// loses its history, here and on the user's other devices.
func (pt *Porter) ScrubSecrets(s Secrets) error {
	err := pt.records.Remask(s.records)
	for path, leaks := range s.leaks {
		err = cmp.Or(err, pt.inFile(path, func(file *store.Store) error {
			return cmp.Or(file.Write(func(tx *store.Tx) error { return tx.Plug(leaks) }), file.Vacuum())
		}))
	}
	if err != nil || len(s.records) == 0 {
		return err
	}
	return pt.store.Scrub()
}
