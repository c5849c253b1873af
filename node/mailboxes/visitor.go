package mailboxes

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"time"

	"engrim/node/config"
	"engrim/store"
	"engrim/sync/mailbox"
)

const (
	settingAgreed = "mailbox/agreed/"    // of the personal space, which no teammate can write, + a mailbox's id
	localAgreedIn = "mailbox/agreed-in/" // + a mailbox's id: the folder in which the user was
)

// Agree notes, for all of the user's devices, that they have named or agreed to an address, which may then be
// shown their credentials. folder is where they were, or "". A path or a relay needs no such note.
func (b Book) Agree(a mailbox.Address, folder string) error {
	if a.Local() || a.Peer != "" {
		return nil
	}
	return b.Store.Write(func(tx *store.Tx) error {
		known, err := tx.Setting(store.Personal, settingAgreed+a.ID())
		if err == nil && known == "" {
			err = tx.Set(store.Personal, settingAgreed+a.ID(), "1", time.Now())
		}
		if err == nil && folder != "" {
			err = tx.SetLocal(localAgreedIn+a.ID(), folder)
		}
		return err
	})
}

// Agreed reports whether [Book.Agree] was called for an address.
func (b Book) Agreed(a mailbox.Address) bool {
	value, err := b.Store.Setting(store.Personal, settingAgreed+a.ID())
	return err == nil && value != ""
}

// Visitor returns what the node brings to a mailbox, but for its device.
func (b Book) Visitor(a mailbox.Address, space mailbox.ID) mailbox.Visitor {
	return mailbox.Visitor{Space: space, Cache: b.cacheOf(a, space), Agreed: func() bool { return b.Agreed(a) }, Folder: func() string {
		folder, _ := b.Store.Local(localAgreedIn + a.ID()) // the address works without it
		return folder
	}}
}

func (b Book) cacheOf(a mailbox.Address, space mailbox.ID) string {
	sum := sha256.Sum256([]byte(a.ID()))
	return filepath.Join(config.MailboxCaches(b.Home), fmt.Sprintf("%x-%x", sum[:8], space[:8]))
}
