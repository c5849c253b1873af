package replica

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"engrim/crypto/identity"
	"engrim/store"
)

// Status describes one local space.
type Status struct {
	Space
	// Entries is the size of the replicated set, and Digest its hash. Replicas
	// with equal digests and nothing Unsealed or Unapplied hold equal memory.
	Entries int
	Digest  string

	Unsealed  int // ops that have no entry yet
	SetAside  int
	Unapplied []Problem
	// Trouble says why the space does not sync, and what to do. It is usually empty.
	Trouble string
	// Left marks a team that the user chose to leave, so its Trouble is no fault.
	Left bool
}

// A Problem is an entry that was refused, or is held and cannot be applied.
type Problem struct {
	Entry  string `json:"entry"`
	Signer string `json:"signer,omitempty"` // empty if the entry proves none
	Reason string `json:"reason"`
}

// Status describes every local space, the personal one first, paired or not.
// Call Seal first for figures that include the latest writes.
func (r *Replica) Status() (all []Status, err error) {
	err = r.read(func() error {
		names, err := r.store.Spaces()
		if err != nil {
			return err
		}
		for _, info := range names {
			s := Status{Space: Space{Local: info.ID, Name: info.Name}, Digest: hex.EncodeToString(make([]byte, sha256.Size))}
			var sealed int64
			if c := r.current(info.ID); c != nil {
				s.Space, sealed = r.describe(c), c.Sealed
				if err := r.measure(c, &s); err != nil {
					return err
				}
			}
			if s.Unsealed, err = r.store.CountOpsAfter(info.ID, sealed); err != nil {
				return err
			}
			all = append(all, s)
		}
		return nil
	})
	return all, err
}

func (r *Replica) measure(c *circle, s *Status) error {
	live, err := r.liveSet(c)
	if err != nil {
		return err
	}
	digest := live.Digest()
	s.Entries, s.Digest = live.Len(), hex.EncodeToString(digest[:])
	if err := r.obstacle(c); err != nil {
		s.Trouble = err.Error()
	} else if c.roster.Newer() {
		s.Trouble = "a newer engrim has changed who belongs here; upgrade this one"
	} else if len(c.distrusted) > 0 {
		s.Trouble = "a machine that you unpaired is still in this team, and what it writes is set aside here only; " +
			"sync from your oldest machine, or ask an admin to remove you and invite you again"
	}
	standing, err := r.store.Setting(store.Personal, teamKey(c))
	if err != nil {
		return err
	}
	// Until a teammate has been told, there is still something to sync.
	me, in := c.roster.SeatOf(r.Device())
	if s.Left = (r.hasLeft(c, me) || strings.HasPrefix(standing, leftTeam)) && (!in || len(c.others(r.Device())) == 0); s.Left {
		s.Trouble = "you have left this team; its records stay here as they were"
	}
	if s.SetAside, err = r.store.CountEntries(c.Num, store.SetAside); err != nil {
		return err
	}
	unapplied, err := r.store.EntriesUnapplied(c.Num)
	if err != nil {
		return err
	}
	signers := map[identity.ID]string{}
	for _, e := range unapplied {
		if signers[e.Signer] == "" {
			signers[e.Signer] = c.deviceName(e.Signer)
		}
		s.Unapplied = append(s.Unapplied, Problem{Entry: shortID(e.ID), Signer: signers[e.Signer], Reason: e.Problem})
	}
	refusals, err := r.store.Refusals(c.Num)
	for _, e := range refusals {
		s.Unapplied = append(s.Unapplied, Problem{Entry: shortID(e.ID), Reason: e.Reason})
	}
	return err
}
