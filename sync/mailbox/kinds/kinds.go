// Package kinds is the list of the kinds of mailbox.
package kinds

import (
	"slices"

	"engrim/sync/mailbox"
	"engrim/sync/mailbox/folder"
	"engrim/sync/mailbox/git"
	"engrim/sync/mailbox/relay"
	"engrim/sync/mailbox/s3"
)

// All returns every kind, in the order in which they may claim a text. A new one goes first:
// a relay claims whatever has a scheme, and a folder all the rest.
func All() []mailbox.Kind {
	return []mailbox.Kind{
		git.Kind{},
		s3.Kind{},
		relay.Kind{},
		folder.Kind{},
	}
}

// Parse reads an address of any kind. A path is left as it is written.
func Parse(text string) (mailbox.Address, error) {
	all := All()
	return all[slices.IndexFunc(all, func(k mailbox.Kind) bool { return k.Claims(text) })].Parse(text)
}
