package node

import (
	"cmp"
	"errors"
	"os"
	"strconv"
	"time"

	"engrim/crdt"
	"engrim/node/redact"
	"engrim/node/replica"
	"engrim/store"
)

// cleanPrefix keys, by file, the last row of a Python log that was found free of secrets.
// Its number goes up when more is recognised.
const cleanPrefix = "secrets/clean/2/"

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

// maskFields masks every field's value and name, since a tag is part of a name.
func maskFields(fields map[string]string) (masked map[string]string, count int) {
	masked = map[string]string{}
	for field, value := range fields {
		field, inName := redact.Text(field)
		value, inValue := redact.Text(value)
		masked[field], count = value, count+inName+inValue
	}
	return masked, count
}

// FindSecrets looks through the personal records, the Python tables and the backup made at the takeover.
func (n *Node) FindSecrets() (s Secrets, err error) {
	if err := n.CatchUp(); err != nil {
		return s, err
	}
	if s.records, err = n.recordsWithSecrets(); err != nil {
		return s, err
	}
	for _, r := range s.records {
		s.Records = append(s.Records, r.ID)
	}
	s.Files, s.leaks = map[string]int{}, map[string][]store.Leak{}
	for _, path := range []string{n.store.Path(), n.pythonBackup()} {
		err := n.inFile(path, func(file *store.Store) error {
			clean, _ := n.store.Local(cleanPrefix + path)
			after, _ := strconv.ParseInt(clean, 10, 64)
			leaks, last, err := file.PythonLeaks(maskColumn, after)
			if len(leaks) > 0 {
				s.Files[path], s.leaks[path] = len(leaks), leaks
			} else if err == nil && last != after {
				err = n.store.Write(func(tx *store.Tx) error { return tx.SetLocal(cleanPrefix+path, strconv.FormatInt(last, 10)) })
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
func (n *Node) inFile(path string, use func(*store.Store) error) error {
	if path == n.store.Path() {
		return use(n.store)
	}
	if info, _ := os.Stat(path); info == nil {
		return nil
	}
	backup := store.OpenCopy(path)
	return errors.Join(use(backup), backup.Close())
}

func (n *Node) recordsWithSecrets() (records []store.Record, err error) {
	seen := map[crdt.UID]bool{}
	for seq := int64(0); ; {
		ops, err := n.store.OpsAfter(seq, 4*batchSize)
		if err != nil || len(ops) == 0 {
			return records, err
		}
		for _, op := range ops {
			if seq = op.Seq; op.Space != store.Personal || seen[op.UID] {
				continue
			}
			if _, count := maskFields(op.Set); count > 0 {
				seen[op.UID] = true
				found, err := n.store.RecordsByUID(op.UID.String())
				if err != nil {
					return nil, err
				}
				records = append(records, found[:min(1, len(found))]...)
			}
		}
	}
}

// ScrubSecrets masks what [Node.FindSecrets] found. A record keeps its id and
// loses its history, here and on the user's other devices.
func (n *Node) ScrubSecrets(s Secrets) error {
	err := n.write(Project{}, func(tx *store.Tx) error {
		for _, r := range s.records {
			fields, err := tx.Fields(r.Space, r.UID)
			if err != nil {
				return err
			}
			fields, _ = maskFields(fields)
			if status := fields[store.FieldStatus]; status != "" && status != store.Active && fields[store.FieldUntil] == "" {
				fields[store.FieldUntil] = time.UnixMicro(r.Until).Format(time.RFC3339Nano) // or it would seem true until now
			}
			if err := tx.Replace(r.UID, crdt.DeriveUID("scrubbed", r.UID.String()), fields, n.now()); err != nil {
				return err
			}
		}
		return nil
	})
	for path, leaks := range s.leaks {
		err = cmp.Or(err, n.inFile(path, func(file *store.Store) error {
			return cmp.Or(file.Write(func(tx *store.Tx) error { return tx.Plug(leaks) }), file.Vacuum())
		}))
	}
	if err != nil || len(s.records) == 0 {
		return err
	}
	return n.store.Scrub()
}

func mask(text string) string {
	text, _ = redact.Text(text)
	return text
}

func maskRecords(records []store.Record) (masked []store.Record) {
	for _, r := range records {
		masked = append(masked, r.Masked(mask))
	}
	return masked
}

// SetAside lists the changes that removals left out. They are masked here, since they never reached the store.
func (n *Node) SetAside() ([]replica.Aside, error) {
	r, err := n.Replica()
	if err != nil {
		return nil, err
	}
	all, err := r.SetAside()
	for i := range all {
		if masked, count := maskFields(all[i].Set); count > 0 {
			all[i].Set = masked
		}
	}
	return all, err
}

func maskEach(texts []string) (masked []string) {
	for _, text := range texts {
		masked = append(masked, mask(text))
	}
	return masked
}

// FitEvent cuts text to [MaxEventSize], and leaves no half of a secret at the cut.
func FitEvent(text string) string {
	if len(text) > MaxEventSize {
		text, _ = redact.Head(text, MaxEventSize-len("…"))
	}
	return text
}
