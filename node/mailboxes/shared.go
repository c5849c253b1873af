package mailboxes

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"engrim/node/note"
	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/kinds"
)

// maxShared is the most mailboxes of one kind that a space's settings name.
const maxShared = 8

const localSecret = "mailbox/secret/" // + owner + "/" + a mailbox's id

// settingOf, followed by a mailbox's id, is a setting of a space: the address, mostly without the secret.
func settingOf(kind mailbox.Kind) string { return "mailbox/" + kind.Traits().Name + "/" }

// shared lists the mailboxes that every member of a space uses.
func (b Book) shared(s replica.Space, hinted []mailbox.Address) (all []Mailbox, err error) {
	secrets, err := b.Store.Locals(localSecret + owner(s))
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds.All() {
		if kind.Traits().Local {
			continue // no setting of a teammate's may become a path
		}
		settings, err := b.Store.Settings(s.Local, settingOf(kind))
		if err != nil {
			return nil, err
		}
		var found []mailbox.Address
		for _, id := range slices.Sorted(maps.Keys(settings)) {
			if a, err := kind.Parse(settings[id]); err == nil {
				found = append(found, a)
			}
		}
		for _, a := range hinted {
			// A team's own settings cannot be read until it is entered.
			if s.Local == 0 && a.Kind == kind {
				found = append(found, a)
			}
		}
		for _, a := range found[:min(len(found), maxShared)] {
			if !kind.Traits().SharesSecret {
				a.Secret = b.password(s, a).Get() // nobody else chooses this machine's credentials
			}
			a.Secret = cmp.Or(secrets[a.ID()], a.Secret)
			all = append(all, Mailbox{a, InUse})
		}
	}
	return all, nil
}

// KeepSecret has this machine use an address's secret, should the space name that address.
func (b Book) KeepSecret(s replica.Space, a mailbox.Address) error {
	return b.Store.Write(func(tx *store.Tx) error { return b.keep(tx, s, a) })
}

// password is the file for a secret that opens more than the mailbox, and so must be in no backup of the store.
func (b Book) password(s replica.Space, a mailbox.Address) note.File {
	return note.In(filepath.Join(b.Home, "mailbox-passwords"), owner(s), a.ID())
}

func (b Book) keep(tx *store.Tx, s replica.Space, a mailbox.Address) error {
	if a.Kind.Traits().SharesSecret {
		return tx.SetLocal(localSecret+owner(s)+a.ID(), a.Secret)
	} else if a.Secret != "" {
		return b.password(s, a).Set(a.Secret)
	}
	b.password(s, a).Clear()
	return nil
}

// share makes an address a setting of the space.
func (b Book) share(tx *store.Tx, s replica.Space, a mailbox.Address) error {
	prefix := settingOf(a.Kind)
	listed, err := tx.Settings(s.Local, prefix)
	if err != nil {
		return err
	}
	for id, text := range listed {
		// A relay that was set up afresh has a new id, and the old one is gone.
		if old, _ := a.Kind.Parse(text); id != a.ID() && old.Place == a.Place {
			delete(listed, id)
			if err := tx.Set(s.Local, prefix+id, "", time.Now()); err != nil {
				return err
			}
		}
	}
	old, err := a.Kind.Parse(listed[a.ID()])
	if err != nil && len(listed) >= maxShared {
		return fmt.Errorf("%s has %d %ss already; drop one with `engrim mailbox remove`", s.Name, maxShared, a.Kind.Traits().Name)
	}
	if s.Local == store.Personal && a.Kind.Traits().SharesSecret {
		a.Secret = cmp.Or(a.Secret, old.Secret)
		return tx.Set(s.Local, prefix+a.ID(), a.Whole(), time.Now())
	}
	// With a relay's secret, a teammate could have spaces of their own admitted. A credential that is left out is given up.
	if a.Secret != "" || !a.Kind.Traits().SharesSecret {
		if err := b.keep(tx, s, a); err != nil {
			return err
		}
	}
	return tx.Set(s.Local, prefix+a.ID(), a.String(), time.Now())
}
