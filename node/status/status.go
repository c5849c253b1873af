// Package status compares a machine with what it knows of its peers and mailboxes. Start with [Of].
package status

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/internal/home"
	"engrim/node/replica"
	"engrim/node/service"
	"engrim/node/version"
	"engrim/store"
	"engrim/sync/reconcile"
)

// Report answers "am I in sync?". Its JSON is that of `engrim status`.
type Report struct {
	Device   string `json:"device"`
	DeviceID string `json:"device_id"`
	// Paired is false until there is a space to replicate.
	Paired bool `json:"paired"`
	// InSync is set when every space is.
	InSync bool `json:"in_sync"`
	// Why says what keeps the spaces from being in sync.
	Why []string `json:"why"`
	// Node is nil when no node runs.
	Node *RunningNode `json:"node"`
	// Problems each give a cause and the next step.
	Problems []string `json:"problems"`
	// Conflicts has the records in which an edit lost to a concurrent one, until that is settled.
	Conflicts []Disputed `json:"conflicts,omitempty"`
	// Spaces starts with the personal space.
	Spaces []Space `json:"spaces"`
}

// Disputed names a record that [node.Node.Conflicts] lists.
type Disputed struct {
	ID  int64  `json:"id"`
	UID string `json:"uid"`
}

// RunningNode describes the engrimd process.
type RunningNode struct {
	PID     int      `json:"pid"`
	Release string   `json:"release"`
	Addrs   []string `json:"addrs"`
}

// Space describes one space.
type Space struct {
	Name    string `json:"name"`
	Entries int    `json:"entries"`
	// Digest is equal on two machines only if they hold the same of this space.
	Digest string `json:"digest"`
	// InSync is set when all entries are applied, a peer or mailbox is known to
	// hold the same, and none [Peer.Differs].
	InSync    bool              `json:"in_sync"`
	Unapplied int               `json:"unapplied"`
	Problems  []replica.Problem `json:"problems"`
	SetAside  int               `json:"set_aside"`
	Trouble   string            `json:"trouble,omitempty"`
	Peers     []Peer            `json:"peers"`

	why []string
}

// The kinds of peer.
const (
	PeerDevice  = "device"
	PeerCopy    = "copy" // a second home with the key of a device that is listed too, or of this one
	PeerMailbox = "mailbox"
)

// Peer describes another holder of a space, as this machine last saw it.
type Peer struct {
	Name     string     `json:"name"`
	Kind     string     `json:"kind"`
	DeviceID string     `json:"device_id,omitempty"`
	LastSync *time.Time `json:"last_sync"`
	InSync   bool       `json:"in_sync"`
	Route    string     `json:"route,omitempty"`
	// Error gives the cause and the next step.
	Error string `json:"error,omitempty"`
	// Note is about what a mailbox holds that has not been read, or cannot be.
	Note string `json:"note,omitempty"`
	// Unsent counts the changes that a mailbox did not take when it was last read. ReadOnly says that it does not let this machine write.
	Unsent   int  `json:"unsent,omitempty"`
	ReadOnly bool `json:"read_only,omitempty"`
	// ViaMailbox marks a device that is out of touch, while a mailbox holds all that is here.
	// Nothing tells how much of that it has fetched.
	ViaMailbox bool `json:"via_mailbox,omitempty"`

	away  bool // what is known of it may be old
	heard bool // of what it holds, if only through others
}

// Differs reports a device that held something else when it was last heard of, with no mailbox
// to make up for that since, or a mailbox that is not known to hold the same.
func (p Peer) Differs() bool {
	return !p.InSync && !p.ViaMailbox && (p.heard || p.LastSync != nil || p.Route != "" || p.Kind == PeerMailbox)
}

// OutOfTouch reports a device that [Peer.Differs] only by old word: others may have brought it up to date since.
func (p Peer) OutOfTouch() bool { return p.Differs() && p.away && p.Kind != PeerMailbox }

// Of seals what is not sealed yet, and compares the store with what the
// node knows, or last knew, of its peers. It starts no node and dials nobody.
func Of(h *home.Home) (Report, error) {
	actor, err := h.Acting()
	if err != nil {
		return Report{}, err
	}
	r := actor.Replica
	status := Report{Device: home.DeviceName(), DeviceID: r.Device().String(), Why: []string{}, Problems: []string{}}
	if actor.BadToken != nil {
		status.Problems = append(status.Problems, actor.BadToken.Error())
	}
	if _, err := r.Seal(); err != nil {
		status.Problems = append(status.Problems, "new changes cannot be sent yet: "+err.Error())
	}
	state, err := control.View(h.Config.Home)
	if err != nil {
		status.Problems = append(status.Problems, err.Error())
	}
	spaces, err := r.Status()
	if err != nil {
		return status, err
	}

	conflicted, err := h.Store.Conflicted(nil)
	if err != nil {
		return status, err
	}
	for _, r := range conflicted {
		status.Conflicts = append(status.Conflicts, Disputed{r.ID, r.UID.String()})
	}

	status.InSync = true
	own := h.DeviceNames()
	for _, s := range spaces {
		// A team knows the user's devices only by the user's name.
		for i, m := range s.Members {
			s.Members[i].Name = cmp.Or(own[m.Device.String()], m.Name)
		}
		space, err := spaceStatus(h, r, s, state)
		if err != nil {
			return status, err
		}
		status.Spaces = append(status.Spaces, space)
		if i := slices.IndexFunc(s.Members, func(m replica.Member) bool { return m.Me && m.Person == "" }); i >= 0 {
			status.Device = s.Members[i].Name
		}
		if s.ID != (reconcile.ID{}) && !s.Left {
			status.Paired, status.InSync = true, status.InSync && space.InSync
			for _, why := range space.why {
				if s.Local != store.Personal {
					why = "team " + s.Name + ": " + why
				}
				status.Why = append(status.Why, why)
			}
		}
	}
	status.InSync = status.InSync && status.Paired

	switch running := state.Node; {
	case running != nil:
		status.Node = &RunningNode{PID: running.PID, Release: running.Release, Addrs: []string{}}
		if running.Listening {
			status.Node.Addrs = state.Self.Addrs
		}
		status.Problems = append(status.Problems, running.Problems...)
		if !config.SameFile(running.Store, h.Store.Path()) {
			status.Problems = append(status.Problems, fmt.Sprintf("the node syncs %s, not this store; unset ENGRIM_DB, or give this store its own ENGRIM_HOME", running.Store))
		}
		if running.Release != version.String() {
			status.Problems = append(status.Problems, fmt.Sprintf("the node is from engrim %s, and this is %s; `engrim node install` replaces it", running.Release, version.String()))
		}
	case slices.ContainsFunc(spaces, func(s replica.Status) bool { return s.Guest }): // its hooks sync
	case status.Paired && service.Disabled():
		status.Problems = append(status.Problems, "nothing moves by itself while ENGRIM_SERVICE is off; use `engrim sync` or `engrim node run`")
	case status.Paired:
		status.Problems = append(status.Problems, "nothing moves while the node is stopped, so what follows may be out of date; run `engrim node start`")
	}
	return status, nil
}

func spaceStatus(h *home.Home, r *replica.Replica, s replica.Status, state control.State) (Space, error) {
	space := Space{
		Name: s.Name, Entries: s.Entries + s.Unsealed, Digest: s.Digest, Trouble: s.Trouble, SetAside: s.SetAside,
		Unapplied: len(s.Unapplied), Problems: append([]replica.Problem{}, s.Unapplied...), Peers: []Peer{},
	}
	if s.Unsealed > 0 {
		// No other machine has these writes, so none may have this digest.
		sum := sha256.Sum256(fmt.Append(nil, s.Digest, r.Device(), h.Store.Path(), s.Unsealed))
		space.Digest = hex.EncodeToString(sum[:])
	}
	if s.ID == (reconcile.ID{}) {
		return space, nil
	}
	sets, err := r.OpenMailbox(s.ID)
	if err != nil {
		return space, err
	}
	summary, err := reconcile.Summary(sets)
	if err != nil {
		return space, err
	}
	known, err := withMailboxes(h, s.Space, state.Peers)
	if err != nil {
		return space, err
	}
	space.Peers = peersOf(s.Space, hex.EncodeToString(summary[:]), known)
	space.why = whyNot(s, space.Peers)
	space.InSync = space.why == nil
	return space, nil
}

// peersOf lists a space's other devices, whether met or not, then its mailboxes.
func peersOf(s replica.Space, summary string, known []control.Peer) []Peer {
	key := s.ID.String()
	describe := func(p control.Peer, name, kind string) Peer {
		standing := p.Spaces[key]
		// A device that is away is taken to hold what it held, but others write to a mailbox meanwhile.
		unread := kind == PeerMailbox && (standing.Error != "" || standing.Note != "" || p.Error != "" && p.Route == "")
		return Peer{
			Name: name, Kind: kind, DeviceID: p.Device, Route: p.Route, LastSync: standing.Synced(), InSync: standing.Summary == summary && !unread,
			Error: cmp.Or(p.Error, standing.Error), Note: standing.Note, Unsent: standing.Unsent, ReadOnly: standing.ReadOnly, heard: standing.Summary != "",
			away: standing.Error == "" && (p.Error != "" || p.Route == "" && !standing.Unequal),
		}
	}
	known = slices.SortedFunc(slices.Values(known), func(a, b control.Peer) int { return b.Seen.Compare(a.Seen) })

	peers := []Peer{}
	for _, m := range s.Members {
		listed := m.Me
		for _, p := range known {
			if p.Device != m.Device.String() || p.Relay {
				continue
			}
			if !listed {
				peers, listed = append(peers, describe(p, m.Name, PeerDevice)), true
			} else if p.Error == "" {
				// One that does not answer is most likely where the home was before a move.
				peers = append(peers, describe(p, m.Name+" (copy)", PeerCopy))
			}
		}
		if !listed {
			peers = append(peers, Peer{Name: m.Name, Kind: PeerDevice, DeviceID: m.Device.String(), Error: notMet, away: true})
		}
	}
	for _, p := range known {
		if _, holds := p.Spaces[key]; holds && p.Mailbox() {
			peers = append(peers, describe(p, cmp.Or(p.Name, append(p.Addrs, "relay")[0]), PeerMailbox))
		}
	}
	if slices.ContainsFunc(peers, func(p Peer) bool { return p.Kind == PeerMailbox && p.InSync }) {
		for i, p := range peers {
			peers[i].ViaMailbox = p.Kind != PeerMailbox && p.away && !p.InSync
		}
	}
	return peers
}

const notMet = "not met yet; its changes come through the others, or directly once both nodes run on one network or share a relay"
