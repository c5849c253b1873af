package mailboxes

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"engrim/node/config"
	"engrim/store"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/git"
)

const (
	settingAgreed = "mailbox/agreed/"   // of the personal space, which no teammate can write, + a mailbox's id
	localCheckout = "mailbox/checkout/" // + a mailbox's id: a folder
)

// Agree notes, for all of the user's devices, that they have named or agreed to an address, which may then be
// shown their credentials. A path or a relay needs no such note.
func (b Book) Agree(a mailbox.Address) error {
	if a.Local() || a.Peer != "" || b.Agreed(a) {
		return nil
	}
	return b.Store.Write(func(tx *store.Tx) error { return tx.Set(store.Personal, settingAgreed+a.ID(), "1", time.Now()) })
}

// NoteCheckout remembers folder if it is in a checkout of the repository at an address. The node then goes there the way that works in it.
func (b Book) NoteCheckout(ctx context.Context, a mailbox.Address, folder string) error {
	if known, err := b.Store.Local(localCheckout + a.ID()); err != nil || known == folder || !git.CheckedOut(ctx, a, folder) {
		return err
	}
	return b.Store.SetLocal(localCheckout+a.ID(), folder)
}

// WorkIn is [Book.NoteCheckout] for each of a token's mailboxes, since a job's credentials are mostly its checkout's.
func (b Book) WorkIn(ctx context.Context, folder string) (err error) {
	for _, a := range b.expandAll(b.Given) {
		err = errors.Join(err, b.NoteCheckout(ctx, a, folder))
	}
	return err
}

// Agreed reports whether [Book.Agree] was called for an address, here or by the maker of the token that the user has set.
func (b Book) Agreed(a mailbox.Address) bool {
	if slices.ContainsFunc(b.expandAll(b.Vouched), func(given mailbox.Address) bool { return given.ID() == a.ID() }) {
		return true
	}
	value, err := b.Store.Setting(store.Personal, settingAgreed+a.ID())
	return err == nil && value != ""
}

// Visitor returns what the node brings to a mailbox, but for its device.
func (b Book) Visitor(a mailbox.Address, space mailbox.ID) mailbox.Visitor {
	return mailbox.Visitor{Space: space, Cache: b.CacheOf(a, space), Agreed: func() bool { return b.Agreed(a) }, Folder: func() string {
		folder, _ := b.Store.Local(localCheckout + a.ID()) // the address works without it
		return folder
	}}
}

// CacheOf returns the folder for what the node keeps of a space at an address.
func (b Book) CacheOf(a mailbox.Address, space mailbox.ID) string {
	sum := sha256.Sum256([]byte(a.ID()))
	return filepath.Join(config.MailboxCaches(b.Home), fmt.Sprintf("%x-%x", sum[:8], space[:8]))
}

// SweepCaches deletes all caches but these. Nothing else would take a forgotten record out of one that is no longer used.
func (b Book) SweepCaches(kept []string) (err error) {
	dir := config.MailboxCaches(b.Home)
	found, _ := os.ReadDir(dir) // mostly there is none
	for _, cache := range found {
		if path := filepath.Join(dir, cache.Name()); !slices.Contains(kept, path) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
