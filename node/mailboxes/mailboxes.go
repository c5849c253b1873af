// Package mailboxes keeps the list of each space's mailboxes, and decides which
// of them other devices hear of.
//
// An address is a setting of its space, so every member uses it. But a path is a
// choice of one machine. The user's other devices get it as a hint, and
// take it up if the space's files are already there; teammates are told only
// that there is one. Nothing that a teammate can write ever becomes a path.
package mailboxes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/mailbox"
)

// settingHint is of the personal space, + "personal" or a team's id + "/" + a path or an address.
const settingHint = "mailbox/hint/"

// State says whether this machine uses a mailbox.
type State string

// The states of a mailbox.
const (
	InUse     State = "in use"
	Elsewhere State = "elsewhere" // a folder of another device of the user's
	Offered   State = "offered"   // a folder of a teammate's, known by its last name
)

// A Mailbox is one that a space has.
type Mailbox struct {
	mailbox.Address
	State State
}

// A Book is the mailboxes of one store.
type Book struct {
	Store *store.Store
	// Home is engrim's own folder.
	Home string
	// UserHome is the folder that hints are relative to, where they can be.
	UserHome string
	// Given are the addresses in a job's token. Those in Vouched count as agreed to.
	Given, Vouched []string
}

// owner keys this machine's choices. A local number outlasts a change of roster;
// a team that is being joined has none yet.
func owner(s replica.Space) string {
	if s.Local == 0 {
		return s.ID.String() + "/"
	}
	return fmt.Sprint(s.Local, "/")
}

func hints(s replica.Space) string {
	if s.Local == store.Personal {
		return settingHint + "personal/"
	}
	return settingHint + s.ID.String() + "/"
}

// Of lists a space's mailboxes, paths last. It touches none.
func (b Book) Of(s replica.Space) ([]Mailbox, error) {
	settings, err := b.Store.Settings(store.Personal, hints(s))
	hinted := b.expandAll(slices.Sorted(maps.Keys(settings)))
	shared, err1 := b.shared(s, hinted)
	paths, err2 := b.paths(s, hinted)
	if err := cmp.Or(err, err1, err2); err != nil {
		return nil, err
	}
	return b.withGiven(s, append(shared, paths...)), nil
}

func (b Book) expandAll(texts []string) (all []mailbox.Address) {
	for _, text := range texts {
		if a, err := b.Expand(text); err == nil { // else it is of a kind from a newer engrim
			all = append(all, a)
		}
	}
	return all
}

// withGiven adds those of a token's mailboxes that the team's settings do not name.
func (b Book) withGiven(s replica.Space, all []Mailbox) []Mailbox {
	for _, a := range b.expandAll(b.Given) {
		if s.Guest && !slices.ContainsFunc(all, func(m Mailbox) bool { return m.ID() == a.ID() }) {
			all = append(slices.DeleteFunc(all, func(m Mailbox) bool { return m.State == Offered && a.Local() }), Mailbox{a, InUse})
		}
	}
	return all
}

// Holds reports whether a space's files can be seen at a path.
func Holds(ctx context.Context, path mailbox.Address, space mailbox.ID) bool {
	held, _ := path.Open(mailbox.Visitor{Space: space}).Holds(ctx) // mostly the path is another machine's
	return held
}

// Tend takes up the hinted folders that hold the space, tells others of this
// machine's mailboxes, and returns those in use. It seldom writes.
func (b Book) Tend(ctx context.Context, s replica.Space) (inUse []mailbox.Address, err error) {
	carryErr := b.carryOver(s)
	all, err := b.Of(s)
	for _, m := range all {
		if m.State == Elsewhere && filepath.IsAbs(m.Place) && Holds(ctx, m.Address, s.ID) {
			m.State, err = InUse, errors.Join(err, b.choose(s, m.Address, adopted))
		}
		if m.State != InUse {
			continue
		}
		if inUse = append(inUse, m.Address); !s.Transient && !s.Guest {
			err = errors.Join(err, b.publish(s, m.Address))
		}
	}
	return inUse, errors.Join(carryErr, err)
}

// A notice is a setting by which others learn of a mailbox.
type notice struct {
	space store.Space
	key   string
}

func (b Book) notices(s replica.Space, a mailbox.Address) (all []notice) {
	team := s.Local != store.Personal
	if team || a.Local() {
		all = append(all, notice{store.Personal, hints(s) + b.Portable(a)})
	}
	if team && a.Local() {
		all = append(all, notice{s.Local, settingOffer + filepath.Base(a.Place)})
	}
	return all
}

func (b Book) publish(s replica.Space, a mailbox.Address) error {
	for _, n := range b.notices(s, a) {
		if value, err := b.Store.Setting(n.space, n.key); err != nil {
			return err
		} else if value != "" {
			continue
		}
		err := b.Store.Write(func(tx *store.Tx) error {
			// Only who added a folder speaks for it, and it may just have been removed.
			if choice, err := tx.Local(localChoice + owner(s) + a.Place); err != nil || a.Local() && choice != added {
				return err
			}
			return tx.Set(n.space, n.key, "1", time.Now())
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Add puts a mailbox to use. A path must be absolute.
func (b Book) Add(s replica.Space, a mailbox.Address) error {
	if a.Local() {
		return b.choose(s, a, added)
	}
	return b.Store.Write(func(tx *store.Tx) error { return b.share(tx, s, a) })
}

// Remove stops using a mailbox on every member's machine, but a path only here
// and on the devices that took it up from a hint.
func (b Book) Remove(s replica.Space, a mailbox.Address) error {
	return b.Store.Write(func(tx *store.Tx) (err error) {
		for _, n := range b.notices(s, a) {
			err = errors.Join(err, tx.Set(n.space, n.key, "", time.Now()))
		}
		if a.Local() {
			return errors.Join(err, tx.SetLocal(localChoice+owner(s)+a.Place, declined))
		}
		a.Secret = ""
		return errors.Join(err, b.keep(tx, s, a), tx.Set(s.Local, settingOf(a.Kind)+a.ID(), "", time.Now()))
	})
}
