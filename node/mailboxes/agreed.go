package mailboxes

import (
	"time"

	"engrim/store"
	"engrim/sync/mailbox"
)

// settingAgreed is of the personal space, which no teammate can write, + a mailbox's id.
const settingAgreed = "mailbox/agreed/"

// Agree notes, for all of the user's devices, that the server which an address names may be shown their credentials.
func (b Book) Agree(a mailbox.Address) error {
	if b.Agreed(a) {
		return nil
	}
	return b.Store.Write(func(tx *store.Tx) error { return tx.Set(store.Personal, settingAgreed+a.ID(), "1", time.Now()) })
}

// Agreed reports whether the user has agreed to the server that an address names, if it names one.
func (b Book) Agreed(a mailbox.Address) bool {
	value, err := b.Store.Setting(store.Personal, settingAgreed+a.ID())
	return a.Via == "" || err == nil && value != ""
}
