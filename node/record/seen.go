package record

import (
	"fmt"

	"engrim/node/internal/invalid"
	"engrim/node/redact"
	"engrim/store"
)

// VersionOf stands for a record as it is now. Its status counts too, since a successor or the time can change that without an op.
func VersionOf(tx *store.Tx, r store.Record) (string, error) {
	ops, err := tx.Ops(r.Space, r.UID)
	return store.VersionOf(ops, r.Status, r.SupersededBy), err
}

// GetVersion is [Book.Get] with the version of just what it returns.
func (bk *Book) GetVersion(id string) (r store.Record, version string, err error) {
	err = bk.store.Read(func(tx *store.Tx) error {
		if r, err = Find(tx, id); err == nil {
			version, err = VersionOf(tx, r)
		}
		return err
	})
	return r.Masked(redact.Masked), version, err
}

// CheckSeen refuses a write to a record that is no longer the version that its writer saw. Whoever names none is not refused.
func CheckSeen(tx *store.Tx, r store.Record, seen string) error {
	if seen == "" {
		return nil
	}
	version, err := VersionOf(tx, r)
	if err == nil && version != seen {
		return Changed(r.ID)
	}
	return err
}

// Changed refuses an act on a version of a record, or of a proposal, that no longer stands.
func Changed(id int64) error {
	return fmt.Errorf("#%d has %w; read it again", id, invalid.ErrChanged)
}

// inEffect reports whether a record has these fields already, as when a write is sent again because its answer was lost.
func inEffect(tx *store.Tx, r store.Record, set map[string]string) (bool, error) {
	fields, err := tx.Fields(r.Space, r.UID)
	fields[store.FieldStatus] = r.Status
	for field, value := range set {
		if fields[field] != value {
			return false, err
		}
	}
	return err == nil, err
}
