package replica

import (
	"cmp"
	"crypto/sha256"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/store"
)

// lingerTime is how long a roster that is being joined or left stays among the
// spaces to sync, counted from its last change.
const lingerTime = 30 * 24 * time.Hour

// A Space is something to sync.
type Space struct {
	ID    entry.SpaceID
	Local store.Space
	Name  string
	// Secret is known to everyone who ever was a member. It never changes.
	Secret  [32]byte
	Members []Member // the most senior first
	// A Transient space is being joined or left. Only its roster moves, its
	// Secret may be zero, and its Members are just the devices worth asking.
	Transient bool
	// A Guest holds the space by a token. It has no Secret or Members, and syncs with mailboxes alone.
	Guest bool
}

// A Member is one device in a space.
type Member struct {
	Device identity.ID
	Name   string // the device's, or in a team its person's
	Person string // empty in the personal space
	Me     bool   // it is this device
}

// Spaces lists what to sync, the personal space first. It is empty until the
// user pairs, makes or joins a team, or [Replica.Found] is called.
func (r *Replica) Spaces() (spaces []Space, err error) {
	err = r.read(func() error {
		for _, c := range r.circles {
			if c.guest && r.holdsToken(c) || !c.guest && (r.member(c) && c.Ticket == "" || r.lingers(c)) {
				spaces = append(spaces, r.describe(c))
			}
		}
		return nil
	})
	slices.SortStableFunc(spaces, func(a, b Space) int { return cmp.Compare(uint64(a.Local-1), uint64(b.Local-1)) })
	return spaces, err
}

func (r *Replica) lingers(c *circle) bool {
	if c.Role == store.Retired && len(c.roster.Moves()) == 0 {
		return false // there is nothing to tell anyone
	}
	return c.Role == store.Awaited || r.now().Sub(time.UnixMilli(c.Changed)) < lingerTime
}

func (r *Replica) describe(c *circle) Space {
	if c.guest {
		return Space{ID: c.id(), Local: c.Space, Name: c.Name, Guest: true}
	}
	s := Space{ID: c.id(), Local: c.Space, Name: c.Name, Transient: !r.member(c) || c.Ticket != "", Members: slices.Clone(c.members)}
	if tags, ok := c.roster.TagKey(c.keys); ok {
		s.Secret = sha256.Sum256(append([]byte("engrim gossip secret"), tags[:]...))
	}
	if !s.Transient {
		return s
	}
	hints := []Member{{Device: c.Guide, Name: identity.ID(c.Guide).Short()}}
	if personal := r.current(store.Personal); personal != nil && c.Role == store.Awaited {
		hints = append(hints, personal.members...)
	}
	for _, hint := range hints {
		if hint.Device != (identity.ID{}) && !slices.ContainsFunc(s.Members, func(m Member) bool { return m.Device == hint.Device }) {
			s.Members = append(s.Members, hint)
		}
	}
	s.Members = slices.DeleteFunc(s.Members, func(m Member) bool { return !m.Me && !c.shed[m.Device].IsZero() })
	return s
}
