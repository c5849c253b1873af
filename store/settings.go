package store

import (
	"cmp"
	"database/sql"
	"strings"
	"time"

	"engrim/crdt"
)

// A setting is a key and a value that replicate within a space. It is a record
// of a hidden kind whose uid follows from the key, so the last writer wins.
const kindSetting = "setting"

func settingUID(key string) crdt.UID { return crdt.DeriveUID(kindSetting, key) }

// Set changes a setting. The empty value removes it.
func (tx *Tx) Set(space Space, key, value string, now time.Time) error {
	if old, err := tx.Setting(space, key); err != nil || old == value {
		return err
	}
	return tx.Change(space, settingUID(key), map[string]string{fieldKind: kindSetting, "key": key, "value": value}, now)
}

func (tx *Tx) deriveSetting(space Space, uid crdt.UID, f map[string]string) error {
	if f["value"] == "" || uid != settingUID(f["key"]) {
		return nil
	}
	return tx.run("INSERT OR REPLACE INTO settings (space, key, uid, value) VALUES (?, ?, ?, ?)", space, f["key"], uid[:], f["value"])
}

// Setting returns a setting's value, or "".
func (v View) Setting(space Space, key string) (string, error) {
	return scalar[string](v, "SELECT value FROM settings WHERE space = ? AND key = ?", space, key)
}

// Settings returns the settings whose key starts with prefix, by the rest of their key.
func (v View) Settings(space Space, prefix string) (map[string]string, error) {
	return v.pairs(prefix, "SELECT key, value FROM settings WHERE key >= ? AND key < ? AND space = ?", space)
}

// pairs runs a query whose first two arguments bound the keys that start with prefix.
func (v View) pairs(prefix, query string, args ...any) (map[string]string, error) {
	all := map[string]string{}
	err := v.Each(func(rows *sql.Rows) error {
		var key, value string
		err := rows.Scan(&key, &value)
		all[strings.TrimPrefix(key, prefix)] = value
		return err
	}, query, append([]any{prefix, prefix + "\xff"}, args...)...)
	return all, err
}

// Local returns a value that never leaves this machine, or "".
func (v View) Local(key string) (string, error) {
	return scalar[string](v, "SELECT value FROM local_state WHERE key = ?", key)
}

// Locals returns the local values whose key starts with prefix, by the rest of their key.
func (v View) Locals(prefix string) (map[string]string, error) {
	return v.pairs(prefix, "SELECT key, value FROM local_state WHERE key >= ? AND key < ?")
}

// SetLocal stores a value that never leaves this machine. The empty value removes it.
func (tx *Tx) SetLocal(key, value string) error {
	if value == "" {
		return tx.run("DELETE FROM local_state WHERE key = ?", key)
	}
	return tx.run("INSERT OR REPLACE INTO local_state (key, value) VALUES (?, ?)", key, value)
}

// SetLocal is [Tx.SetLocal] in a transaction of its own.
func (s *Store) SetLocal(key, value string) error {
	return s.Write(func(tx *Tx) error { return tx.SetLocal(key, value) })
}

// SetLocals is [Store.SetLocal] for values whose keys start with prefix, by the rest of their key.
func (s *Store) SetLocals(prefix string, values map[string]string) error {
	if len(values) == 0 {
		return nil
	}
	return s.Write(func(tx *Tx) (err error) {
		for key, value := range values {
			err = cmp.Or(err, tx.SetLocal(prefix+key, value))
		}
		return err
	})
}
