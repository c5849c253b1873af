package replica

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
)

// A job's replica has the token's keys for its device's. It receives as a member does, writes no roster
// record, and seals only submissions. Members do not rely on any of that.

// ErrGuest refuses what only a member can do.
var ErrGuest = errors.New("this home has a team's memory by a token, which can only read and propose; do that on a member's machine")

var (
	errOwnHome = errors.New("this home is in use as your own; unset the variable, or give the job an empty ENGRIM_HOME")
	errUnset   = errors.New("this home has the team's memory by a token, and syncs only while that is in ENGRIM_TOKEN; for your own use, take another ENGRIM_HOME or delete this one")
	errNoSeal  = errors.New("the team's members have just changed, and none of them has made a new key yet; run `engrim sync` again once one has synced")
)

// Visit makes the store that of a job with this token, whose keys the replica must have been made with. It seldom writes.
func (r *Replica) Visit(t Token, projects ...string) error {
	current := func(was store.Guest) bool {
		c := r.byID(t.Space)
		return c != nil && c.guest && c.Guide == r.Device() && was.Proposes == (t.Can == roster.Propose)
	}
	var done bool
	if err := r.read(func() error {
		if done = current(r.guest); r.guest.Space != 0 {
			return nil
		}
		used, err := r.store.Used()
		if used || len(r.circles) > 0 {
			return errOwnHome
		}
		return err
	}); err != nil || done {
		return err
	}
	return r.write(func(w change) (err error) {
		c, guest, name := w.byID(t.Space), w.guest, printable(t.Name)
		if len(w.circles) > 0 && (c == nil || !c.guest) {
			return errors.New("this home holds the memory of another team, or of this one before it was founded anew; give the job an empty ENGRIM_HOME")
		} else if c == nil {
			if guest.Team, err = w.freeName(cmp.Or(printable(t.Team), "team")); err != nil {
				return err
			}
			if guest.Space, err = w.tx.AddSpace(guest.Team, name); err != nil {
				return err
			}
			if c, err = w.await(t.Space, guest.Space); err != nil {
				return err
			}
		}
		// What an earlier token of this home has sealed may never have been handed in.
		c.Role, c.Guide, c.Sealed, guest.Proposes = store.Current, r.Device(), 0, t.Can == roster.Propose
		return errors.Join(w.tx.SetGuest(guest), w.tx.NameSpace(store.SpaceInfo{ID: guest.Space, Name: guest.Team, Me: name}), w.show(c, projects))
	})
}

// show binds projects to a guest's team.
func (w change) show(c *circle, projects []string) (err error) {
	for _, project := range projects {
		if shareable(project) {
			err = errors.Join(err, w.set(shareKey(c, project), shareRead))
		}
	}
	return errors.Join(err, w.bind())
}

// showOffered binds the projects that a guest's team has.
func (w change) showOffered(c *circle) error {
	projects, err := w.tx.Settings(c.Space, settingProject)
	return errors.Join(err, w.show(c, slices.Collect(maps.Keys(projects))))
}

// fetched notes that a guest has all that a mailbox had. It follows the write that binds
// the projects, since their records may take more than one transaction to show.
func (w change) fetched(o Round) error {
	guest := w.guest
	if guest.Fetched = w.at; !o.oneWay {
		guest.Delivered = max(guest.Delivered, o.signed)
	}
	return w.tx.SetGuest(guest)
}

// holdsToken reports whether this process has the token that c was last visited with.
func (r *Replica) holdsToken(c *circle) bool { return c.Guide == r.Device() }

// guestTrouble says why a guest does not sync, or returns nil.
func (r *Replica) guestTrouble(c *circle) error {
	const remedy = "ask an admin for a new one, which `engrim team token` makes"
	switch access := c.roster.Access(r.Device()); {
	case !r.holdsToken(c):
		return errUnset
	case access == roster.Former:
		return errors.New("the token in ENGRIM_TOKEN was withdrawn; " + remedy)
	case c.LastRecord == 0:
		return errors.New("no mailbox has delivered the team's memory yet; `engrim sync` says why")
	case access == roster.Stranger:
		return fmt.Errorf("the token in ENGRIM_TOKEN was withdrawn, or has not reached this mailbox; have the admin who made it run `engrim sync`, or %s", remedy)
	}
	return nil
}

// submissions returns those of a guest's ops that it hands in. The rest came from the team, or are this checkout's own conclusions.
func submissions(ops []store.StoredOp) []store.StoredOp {
	return slices.DeleteFunc(ops, func(op store.StoredOp) bool { return op.Device != "" || !store.IsSubmission(op.Op, op.Body) })
}

// carrier returns the entry that takes one of a guest's submissions to the team: a member's, or else this token's. An earlier token's may never arrive.
func (r *Replica) carrier(from store.View, c *circle, uid crdt.UID) (found store.Entry, err error) {
	kin, err := from.EntriesTagged(c.Num, c.tagKey().Tag(uid))
	for _, e := range kin {
		if c.roster.EverAdmitted(e.Signer) {
			return e, err
		} else if e.Signer == r.Device() {
			found = e
		}
	}
	return found, err
}

// unsubmitted returns the submissions among a guest's ops that lack such an entry.
func (r *Replica) unsubmitted(from store.View, c *circle, ops []store.StoredOp) (left []store.StoredOp, err error) {
	for _, op := range submissions(ops) {
		if e, err := r.carrier(from, c, op.UID); err != nil {
			return nil, err
		} else if e.Seq == 0 {
			left = append(left, op)
		}
	}
	return left, nil
}

// ownOnly leaves out of items the entries that a guest did not sign. So it writes nothing else to any mailbox.
func (r *Replica) ownOnly(items [][]byte) {
	for i, item := range items {
		if h, _ := entry.Peek(item); h.Signer != r.Device() {
			items[i] = nil
		}
	}
}

// Visiting describes a home that has a team's memory by a token.
type Visiting struct {
	store.Guest
	// Trouble says why it does not sync.
	Trouble error
	// Known says that a mailbox has delivered the roster.
	Known bool
	// Submitted counts the proposals that were written here and that no mailbox is known to have taken.
	Submitted int
}

// Visiting returns the zero value for any other home.
func (r *Replica) Visiting() (v Visiting, err error) {
	err = r.read(func() error {
		c := r.find(func(c *circle) bool { return c.guest })
		if c == nil {
			return nil
		}
		v = Visiting{Guest: r.guest, Trouble: r.guestTrouble(c), Known: c.LastRecord != 0}
		ops, err := r.store.OwnOps(c.Space)
		for _, op := range submissions(ops) {
			e, failed := r.carrier(r.store.View, c, op.UID)
			if err = cmp.Or(err, failed); e.Seq == 0 || e.Signer == r.Device() && e.Seq > r.guest.Delivered {
				v.Submitted++
			}
		}
		return err
	})
	return v, err
}
