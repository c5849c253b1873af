package node

import "engrim/node/mailboxes"

// Mailboxes returns the list of each space's folders and relays.
func (n *Node) Mailboxes() mailboxes.Book {
	return mailboxes.Book{Store: n.store, UserHome: n.cfg.UserHome}
}
