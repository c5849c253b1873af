//go:build linux

package main

import (
	"math/rand/v2"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/sync/reconcile"
)

// A node on a LAN pushes its write to a few members, and each node whose state
// changes hints that to some more, who then fetch. These are the node's numbers.
const pushes, hints = 3, 32

// A holder is one device's replicated sets, in memory.
type holder struct {
	device identity.ID
	roster *roster.Roster
	sets   [2]reconcile.Set // by kind
	items  map[reconcile.ID][]byte
}

func (h *holder) Set(kind reconcile.Kind) (reconcile.Set, error) { return h.sets[kind], nil }

func (h *holder) Get(_ reconcile.Kind, ids []reconcile.ID) (items [][]byte, _ error) {
	for _, id := range ids {
		items = append(items, h.items[id])
	}
	return items, nil
}

func (h *holder) Put(kind reconcile.Kind, items [][]byte) error {
	for _, item := range items {
		e, err := entry.Parse(item)
		if err != nil {
			return err
		}
		if h.roster.Accepts(e.Signer, e.Epoch, e.ID, e.Tombstone) {
			h.sets[kind], h.items = h.sets[kind].With(e.ID), map[reconcile.ID][]byte{e.ID: item}
		}
	}
	return nil
}

func (h *holder) gate(peer *holder) reconcile.Gate {
	return func() error {
		if h.roster.Access(peer.device) != roster.Member {
			return reconcile.ErrStranger
		}
		return nil
	}
}

type spreading struct{ hops, rounds, hints, bytes int }

// spread has one device write, and counts what it takes until every device holds that.
func (f *fleet) spread() (s spreading) {
	r, keys := f.roster()
	port, _ := f.held()
	entries, err := port.Set(reconcile.Entries)
	must(f.t, err)
	sets := [2]reconcile.Set{reconcile.Roster: reconcile.NewSet(r.IDs()), reconcile.Entries: entries}
	var all []*holder
	for _, d := range f.devices {
		all = append(all, &holder{device: d.ID(), roster: r, sets: sets})
	}
	tags, _ := r.TagKey(keys)
	must(f.t, all[0].Put(reconcile.Entries, [][]byte{f.write(f.devices[0], r.SealingKey(f.devices[0].ID(), keys), tags)}))

	round := func(asker, peer *holder) {
		responder := &reconcile.Responder{Open: func(reconcile.ID) (reconcile.Store, reconcile.Gate, error) { return peer, peer.gate(asker), nil }}
		_, err := reconcile.Run(f.space, asker, asker.gate(peer), counted(responder, &s.bytes), nil)
		must(f.t, err)
		s.rounds++
	}
	random := rand.New(rand.NewPCG(1, 2))
	lacking := func(h *holder) bool { return h.sets[reconcile.Entries].Len() == entries.Len() }
	for wave := all[:1]; len(wave) > 0; {
		var next []*holder
		for _, from := range wave {
			others := slices.DeleteFunc(random.Perm(len(all)), func(i int) bool { return all[i] == from })
			for n, i := range others[:min(len(others), hints)] {
				to, lacked := all[i], lacking(all[i])
				if from == all[0] && n < pushes {
					round(from, to)
				} else if s.hints++; lacked {
					round(to, from)
				}
				if lacked && !lacking(to) {
					next = append(next, to)
				}
			}
		}
		if wave = next; len(wave) > 0 {
			s.hops++
		}
	}
	if slices.ContainsFunc(all, lacking) {
		f.t.Fatalf("the change did not reach all of %d devices", len(all))
	}
	return s
}
