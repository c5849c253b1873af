package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/node/control"
	"engrim/node/internal/home"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/sync/mailbox"
)

// A Verdict sums a [Report] up. It says no more than is known.
type Verdict int

// The verdicts.
const (
	Unpaired Verdict = iota
	Alone            // no other machine or mailbox shares a space
	InSync
	Posted   // as InSync, but some devices are known only through a mailbox
	PassedOn // another machine holds all that is here, and those that differed are out of touch
	Partly   // another machine holds all that is here, but some that are in touch differ
	OutOfSync
)

// Verdict also names the peers that qualify it: for [InSync] and [Posted] those of which nothing is known, and for [PassedOn] and [Partly] those that differed.
func (r Report) Verdict() (_ Verdict, names []string) {
	var peers int
	var differ, unmet []string
	level, passed := InSync, PassedOn
	shared := true // someone else holds what this machine does, of every space
	for _, space := range r.Spaces {
		peers += len(space.Peers)
		held := slices.ContainsFunc(space.Peers, func(p Peer) bool { return p.InSync })
		shared = shared && (space.InSync || len(space.Peers) == 0 || held && space.Trouble == "" && space.Unapplied == 0)
		for _, p := range space.Peers {
			if p.Differs() {
				shared = shared && p.Kind != PeerMailbox // it may hold what has not arrived here
				if differ = append(differ, p.Name); !p.OutOfTouch() {
					passed = Partly
				}
			} else if !p.InSync {
				if unmet = append(unmet, p.Name); p.ViaMailbox {
					level = Posted
				}
			}
		}
	}
	switch {
	case !r.Paired:
		return Unpaired, nil
	case r.InSync && peers == 0:
		return Alone, nil
	case r.InSync:
		return level, slices.Compact(slices.Sorted(slices.Values(unmet)))
	case shared && len(differ) > 0:
		return passed, slices.Compact(slices.Sorted(slices.Values(differ)))
	}
	return OutOfSync, nil
}

// A Device is a row of `engrim devices`.
type Device struct {
	Name     string     `json:"name"`
	ID       string     `json:"id"`
	Self     bool       `json:"self"`
	LastSync *time.Time `json:"last_sync"`
}

// Devices lists the user's own machines, this one first.
func (r Report) Devices() []Device {
	all := []Device{{Name: r.Device, ID: r.DeviceID, Self: true}}
	for _, p := range r.Spaces[0].Peers {
		if p.Kind == PeerDevice {
			all = append(all, Device{Name: p.Name, ID: p.DeviceID, LastSync: p.LastSync})
		}
	}
	return all
}

// whyNot returns what keeps a space from being in sync, which is nothing if it is.
func whyNot(s replica.Status, peers []Peer) (why []string) {
	if s.Trouble != "" {
		why = append(why, s.Trouble)
	}
	if s.Unsealed > 0 {
		why = append(why, fmt.Sprintf("%s made here %s not been sent", english.Plural(s.Unsealed, "change", ""), english.PluralWord(s.Unsealed, "has", "have")))
	}
	if len(s.Unapplied) > 0 {
		why = append(why, fmt.Sprintf("%s could not be applied", english.Plural(len(s.Unapplied), "change", "")))
	}
	for _, p := range peers {
		if p.Differs() && p.Kind == PeerMailbox {
			why = append(why, p.Name+": "+cmp.Or(p.Error, p.Note, "it held something else when it was last read; run `engrim sync`"))
		} else if p.Differs() {
			why = append(why, p.Name+" held something else when it was last heard of")
		}
	}
	if why == nil && len(peers) > 0 && !slices.ContainsFunc(peers, func(p Peer) bool { return p.InSync }) {
		why = append(why, "no other machine is known to hold what is here; run `engrim sync`")
	}
	return why
}

// withMailboxes returns what the node knows of its peers, with a space's mailboxes as they are now:
// one that it has never read is among them, and a folder that has changed since has a note.
func withMailboxes(h *home.Home, s replica.Space, known []control.Peer) ([]control.Peer, error) {
	boxes, err := h.Mailboxes().Of(s)
	key, known := s.ID.String(), slices.Clone(known)
	for _, m := range boxes {
		if m.State != mailboxes.InUse {
			continue
		}
		peer := control.MailboxAt(m.Address)
		i := slices.IndexFunc(known, func(p control.Peer) bool { return p.ID == peer.ID })
		if i < 0 {
			i, known = len(known), append(known, peer)
		}
		standing := known[i].Spaces[key]
		if standing.LastSync.IsZero() && standing.Error == "" {
			standing.Note = "it has not been read yet; run `engrim sync`"
		}
		if m.Local() {
			if stamp, err := stampOf(m.Address, s); err != nil {
				standing.Error = err.Error()
			} else if stamp != standing.Stamp && standing.Note == "" {
				standing.Note = "its files have changed since they were last read; run `engrim sync`"
			}
		}
		known[i].Spaces = map[string]control.Standing{key: standing}
	}
	return known, err
}

// stampOf looks at a path, unless its drive hangs.
func stampOf(a mailbox.Address, s replica.Space) (string, error) {
	var stamp string
	done := make(chan error, 1)
	go func() {
		var err error
		stamp, err = a.Open(mailbox.Visitor{Space: s.ID}).Stamp(context.Background())
		done <- err
	}()
	select {
	case err := <-done:
		return stamp, err
	case <-time.After(3 * time.Second):
		return "", fmt.Errorf("the folder %s does not answer; check its drive", a)
	}
}
