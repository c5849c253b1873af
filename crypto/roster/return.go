package roster

import (
	"maps"
	"slices"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

// An entry names its signer's device, not its seat. So a device that is let in
// again would make valid all that its removal left out. To prevent that, the
// record that seats it lists the epochs of the past, and neither that seat nor
// those that it gives accept an entry sealed with one of them.

// epochID spells an epoch as a record's list takes it.
func epochID(epoch entry.Epoch) (id ID) {
	copy(id[:], epoch[:])
	return id
}

// refuses reports whether an epoch is from before the seat.
func (s *seat) refuses(epoch entry.Epoch) bool {
	return slices.ContainsFunc(s.bars, func(n node) bool { return n.names(epochID(epoch)) })
}

// past returns the epochs that a new seat must refuse, if it may go to a former device.
func (e *Editor) past(r record, sealing *entry.Key) []ID {
	returns := e.Access(r.card.ID) == Former
	if _, can := r.holder(); r.kind == kindInvite && can == 0 {
		for device := range e.admissions {
			returns = returns || e.Access(device) == Former
		}
	}
	if !returns {
		return nil
	}
	epochs := map[ID]bool{}
	for _, n := range e.known {
		for _, epoch := range n.epochs {
			epochs[epochID(epoch)] = true
		}
	}
	// A ticket's use brings a new epoch anyway. An admitted device goes on with this one.
	if r.kind == kindAdmit {
		delete(epochs, epochID(sealing.Epoch()))
	}
	return slices.Collect(maps.Keys(epochs))
}

// Minted returns the epochs that the replicated roster has minted. An inviter cannot list any other as past.
func (r *Roster) Minted() map[entry.Epoch]bool {
	minted := map[entry.Epoch]bool{}
	for id := range r.shared {
		if n := r.known[id]; n.kind == kindFound || n.kind == kindMint {
			minted[n.epochs[0]] = true
		}
	}
	return minted
}

// Steady reports whether a device is a member and has been admitted only once, so that all it has signed is valid.
func (r *Roster) Steady(device identity.ID) bool {
	return len(r.admissions[device]) == 1 && r.Access(device) == Member
}

// Admitted reports whether a device was ever admitted as a person's, validly or not.
func (r *Roster) Admitted(device identity.ID, person ID) bool {
	return slices.ContainsFunc(r.admissions[device], func(n node) bool {
		for n.kind == kindAdmit {
			n = r.known[n.seat]
		}
		return n.id == person
	})
}

// Undone reports whether the latest removal of a device was meant to undo what it left out.
func (r *Roster) Undone(device identity.ID) bool {
	if r.undoing {
		return true
	}
	for _, n := range slices.Backward(r.admissions[device]) {
		// An admission that is void was left out by the removal of a sponsor.
		for r.byID[n.id] == nil {
			n = r.known[n.seat]
		}
		if s := r.byID[n.id]; s.Removed {
			return slices.ContainsFunc(s.removals, node.undoes)
		}
	}
	return false
}
