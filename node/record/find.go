package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"engrim/crdt"
	"engrim/node/internal/invalid"
	"engrim/node/redact"
	"engrim/store"
)

// ImportedUID returns the uid that a source's id stands for.
func ImportedUID(id string) crdt.UID {
	if uid, ok := crdt.ParseUID(id); ok {
		return uid
	}
	return crdt.DeriveUID("imported", id)
}

// Imported reports whether a record came from a file: only an import takes the lowest stamp.
func Imported(r store.Remnant) bool {
	return FromFile(r.Source) ||
		slices.ContainsFunc(r.Ops, func(op store.StoredOp) bool { return op.Stamp == 0 })
}

// Get returns the record, of any status, that id names: an integer id of this
// machine, a uid, or the start of just one uid.
func (bk *Book) Get(id string) (store.Record, error) { return Find(bk.store, id) }

// A finder is a Store or a Tx.
type finder interface {
	Records(ids ...int64) ([]store.Record, error)
	RecordsByUID(prefix string) ([]store.Record, error)
	TwinOf(id int64) ([]store.Record, error)
}

// Find is [Book.Get] for a transaction too.
func Find(in finder, id string) (store.Record, error) {
	id = strings.TrimPrefix(strings.TrimSpace(id), "#")
	if number, err := strconv.ParseInt(id, 10, 64); err == nil {
		return byID(in, number)
	}
	found, err := in.RecordsByUID(strings.ReplaceAll(id, "-", ""))
	if err == nil && len(found) == 0 {
		found, err = in.RecordsByUID(ImportedUID(id).String())
	}
	// Where twins show in different projects, their uid names the team's.
	if len(found) > 1 && found[0].Space == store.Personal && found[0].UID == found[1].UID {
		found = found[1:]
	}
	switch {
	case err != nil:
		return store.Record{}, err
	case len(found) == 0:
		return store.Record{}, notFound(id)
	case len(found) > 1:
		return store.Record{}, invalid.Errorf("%q starts more than one uid, such as those of #%d and #%d; give more of it, or the number", id, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

func byID(in finder, id int64) (store.Record, error) {
	found, err := in.Records(id)
	if err == nil && len(found) == 0 {
		found, err = in.TwinOf(id)
	}
	if err != nil {
		return store.Record{}, err
	}
	if len(found) == 0 {
		return store.Record{}, notFound(strconv.FormatInt(id, 10))
	}
	return found[0], nil
}

func notFound(id string) error {
	return fmt.Errorf("%w: %q; `engrim list --include-stale` shows the ids", invalid.ErrNotFound, id)
}

// MaskEach masks each of texts.
func MaskEach(texts []string) (masked []string) {
	for _, text := range texts {
		masked = append(masked, redact.Masked(text))
	}
	return masked
}
