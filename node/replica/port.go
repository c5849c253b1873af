package replica

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
	"engrim/sync/reconcile"
)

// errOut ends a round on a device that knows it was removed.
var errOut = &reconcile.Refusal{Code: reconcile.CodeFailed, Text: "this machine is no longer a member"}

// Open returns what the reconciler needs for one round with a peer, whose
// device id the connection has proved. A device that was removed passes the
// gate, but all it is shown is its own removal.
func (r *Replica) Open(space entry.SpaceID, peer identity.ID) (reconcile.Store, reconcile.Gate, error) {
	p := &port{r: r, space: space, peer: &peer}
	return p, p.gate, p.read(func(*circle) error { return nil })
}

// OpenMailbox is Open for a round with a mailbox, which needs no gate.
func (r *Replica) OpenMailbox(space entry.SpaceID) (reconcile.Store, error) {
	p := &port{r: r, space: space}
	return p, p.read(func(*circle) error { return nil })
}

// A port is one space as one peer may see it.
type port struct {
	r     *Replica
	space entry.SpaceID
	peer  *identity.ID // nil for a mailbox

	intake
}

func (p *port) read(look func(*circle) error) error {
	if c := p.frozen.Load(); c != nil {
		return look(c)
	}
	return p.r.read(func() error {
		c := p.r.byID(p.space)
		if c == nil {
			return reconcile.ErrStranger
		}
		return look(c)
	})
}

func (p *port) access(c *circle) roster.Access {
	if p.peer == nil {
		return roster.Member
	}
	return c.roster.Access(*p.peer)
}

// carries reports whether entries may move.
func (p *port) carries(c *circle) bool { return p.r.member(c) && p.access(c) == roster.Member }

// TakesEntries implements [reconcile.Picky].
func (p *port) TakesEntries() (takes bool) {
	err := p.read(func(c *circle) error {
		takes = p.carries(c)
		return nil
	})
	return takes || err != nil // the round's next step reports it
}

func (p *port) gate() error {
	return p.read(func(c *circle) error {
		switch {
		case c.LastRecord == 0:
			return nil // nothing is known yet, so there is nothing to give away
		case p.access(c) == roster.Stranger && c.Ticket == "":
			return reconcile.ErrStranger
		case c.roster.Dismissed(p.r.Device()) && c.Ticket == "":
			return errOut
		}
		return nil
	})
}

// records returns the roster records that the peer may have.
func (p *port) records(c *circle) (map[entry.ID][]byte, error) {
	var ids []entry.ID
	switch p.access(c) {
	case roster.Member:
		ids = c.roster.IDs()
	case roster.Former:
		ids = c.roster.Farewell(*p.peer)
	}
	records := make(map[entry.ID][]byte, len(ids))
	for _, id := range ids {
		records[id] = c.roster.Record(id)
	}
	if c.Ticket != "" {
		_, join, err := p.r.joining(c)
		if err != nil {
			return nil, err
		}
		records[sha256.Sum256(join)] = join
	}
	return records, nil
}

// Set implements [reconcile.Store].
func (p *port) Set(kind reconcile.Kind) (set reconcile.Set, err error) {
	err = p.read(func(c *circle) error {
		if kind == reconcile.Entries {
			if p.carries(c) {
				set, err = p.r.liveSet(c)
			}
			return err
		}
		if p.access(c) == roster.Member && c.Ticket == "" {
			set = c.records
			return nil
		}
		records, err := p.records(c)
		set = reconcile.NewSet(slices.Collect(maps.Keys(records)))
		return err
	})
	return set, err
}

// Get implements [reconcile.Store].
func (p *port) Get(kind reconcile.Kind, ids []reconcile.ID) ([][]byte, error) {
	items := make([][]byte, len(ids))
	err := p.read(func(c *circle) (err error) {
		if kind == reconcile.Entries {
			if p.carries(c) {
				err = p.r.store.Read(func(tx *store.Tx) (err error) {
					items, err = tx.EntryBodies(c.Num, store.Live, ids)
					return err
				})
			}
			if c.guest {
				p.r.ownOnly(items)
			}
			return err
		} else if c.guest {
			return nil
		}
		records, err := p.records(c)
		for i, id := range ids {
			items[i] = records[id]
		}
		return err
	})
	return items, err
}

// vet returns c's roster with those of the peer's records that count.
func (p *port) vet(c *circle, items [][]byte) (*roster.Roster, [][]byte, error) {
	// A roster that is being joined has no members to tell strangers from.
	if p.peer == nil || c.Role == store.Awaited || c.Ticket != "" {
		return c.roster.Add(items...)
	}
	return c.roster.AddFrom(*p.peer, p.r.now(), items...)
}

// Put implements [reconcile.Store].
func (p *port) Put(kind reconcile.Kind, items [][]byte) error {
	if kind == reconcile.Entries {
		return errors.Join(p.Queue(items), p.Flush())
	}
	seen, err := p.r.snapshots(func(c *circle) bool { return c.id() == p.space })
	if len(seen) == 0 {
		return cmp.Or(err, reconcile.ErrStranger)
	}
	// Anyone who knows the space's id gets this far, so no lock is held yet.
	next, records, refused := p.vet(&seen[0], items)
	if len(records) > 0 || seen[0].Ticket != "" {
		err = p.r.write(func(w change) error {
			c := w.byID(p.space)
			if c == nil {
				return reconcile.ErrStranger
			} else if c.roster != seen[0].roster {
				next, records, refused = p.vet(c, items)
			}
			if err := w.absorb(c, next, records); err != nil {
				return err
			} else if c.Ticket == "" {
				return w.enter(c)
			}
			err := w.redeem(c)
			if errors.Is(err, roster.ErrTicketUnknown) {
				return nil // a former member is shown the invitation only once they have used it
			} else if ticket, ok := errors.AsType[roster.TicketError](err); ok {
				refused, err = ticket, nil
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	if err := p.r.applyDue(); err != nil {
		return err
	}
	if ticket, ok := errors.AsType[roster.TicketError](refused); ok {
		return &reconcile.Refusal{Code: reconcile.CodeFailed, Text: ticket.Error()}
	}
	return nil // a record that is merely bad is dropped
}
