package replica

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/store"
)

// An Aside is a change by a removed device that its removal did not keep.
type Aside struct {
	Entry    string    `json:"entry"`
	Space    string    `json:"space"`
	Signer   string    `json:"signer"`
	Received time.Time `json:"received"`
	UID      string    `json:"uid"`
	// Set holds the fields that it would change. It is empty for a tombstone.
	Set    map[string]string `json:"set"`
	Forget bool              `json:"forget"`
}

// Gist says in a line what the change would do.
func (a Aside) Gist() string {
	if a.Forget {
		return "forgets the record"
	}
	return cmp.Or(a.Set[store.FieldSummary], "changes "+strings.Join(slices.Sorted(maps.Keys(a.Set)), ", "))
}

// SetAside lists the changes that removals left out.
func (r *Replica) SetAside() (all []Aside, err error) {
	found, err := r.asides()
	for _, a := range found {
		all = append(all, a.Aside)
	}
	return all, err
}

// Reclaim applies the set-aside changes that pick accepts, and has this device
// vouch for them from now on. It returns how many there were.
func (r *Replica) Reclaim(pick func(Aside) bool) (n int, err error) {
	if _, err := r.Seal(); err != nil {
		return 0, err
	}
	found, err := r.asides()
	if err != nil {
		return 0, err
	}
	found = slices.DeleteFunc(found, func(a opened) bool { return !pick(a.Aside) })
	for batch := range store.Batches(found, batchSize) {
		if err := r.write(func(w change) error {
			w.tx.InBulk()
			return w.tx.Together(func() error {
				for _, a := range batch {
					taken, err := w.reclaim(a)
					if err != nil {
						return err
					} else if taken {
						n++
					}
				}
				return nil
			})
		}); err != nil {
			return 0, err
		}
	}
	return n, r.scrub()
}

// reclaim passes over an entry that has moved since it was opened, or whose op another entry has brought.
func (w change) reclaim(a opened) (bool, error) {
	if still, err := w.tx.Unchanged(a.entry); !still {
		return false, err
	}
	if applied, err := w.tx.Apply(a.space, a.op, store.Origin{Author: a.author}); !applied || err != nil {
		return false, err
	}
	return true, w.tx.DropEntry(a.entry)
}

// An opened is an Aside with what it takes to apply it.
type opened struct {
	Aside
	entry  store.Entry
	space  store.Space
	op     []byte
	author string
}

// asides opens the entries that are set aside, as a reader.
func (r *Replica) asides() (all []opened, err error) {
	circles, err := r.snapshots(func(*circle) bool { return true })
	for i := 0; i < len(circles) && err == nil; i++ {
		err = r.store.Read(func(tx *store.Tx) error {
			more, err := r.asidesIn(tx.View, &circles[i])
			all = append(all, more...)
			return err
		})
	}
	return all, err
}

func (r *Replica) asidesIn(from store.View, c *circle) (all []opened, err error) {
	entries, err := from.EntriesIn(c.Num, store.SetAside)
	if err != nil {
		return nil, err
	}
	arrivals, err := c.reopen(from, store.SetAside, entries)
	if err != nil {
		return nil, err
	}
	read, forgotten, held := map[crdt.UID]bool{}, map[crdt.UID]bool{}, map[crdt.OpID]bool{}
	for i, a := range arrivals {
		if a.refusal != nil || a.problem != nil || entries[i].Applied {
			continue
		}
		if uid := a.op.UID; !read[uid] {
			ops, err := from.Ops(c.Space, uid)
			if read[uid] = true; err != nil {
				return nil, err
			}
			for _, op := range ops {
				held[op.ID], forgotten[uid] = true, forgotten[uid] || op.Forget
			}
		}
		// An entry of a retired roster is not binned when its record is forgotten.
		if forgotten[a.op.UID] || held[a.op.ID] {
			continue
		}
		all = append(all, opened{Aside{
			Entry: shortID(a.ID), Space: c.Name, Signer: c.deviceName(a.Signer),
			Received: time.UnixMilli(entries[i].Received), UID: a.op.UID.String(), Set: a.op.Set, Forget: a.op.Forget,
		}, entries[i], c.Space, a.content.Op, r.origin(c, a.Signer, a.content.Author).Author})
	}
	return all, nil
}
