package replica

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"
	"unicode"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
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
}

// A Member is one device in a space.
type Member struct {
	Device identity.ID
	Name   string // the device's, or in a team its person's
	Person string // empty in the personal space
	Me     bool   // it is this device
	Admin  bool
}

// Spaces lists what to sync, the personal space first. It is empty until the
// user pairs, makes or joins a team, or [Replica.Found] is called.
func (r *Replica) Spaces() (spaces []Space, err error) {
	err = r.read(func() error {
		names, err := r.store.Spaces()
		for _, c := range r.circles {
			if r.member(c) && c.Ticket == "" || r.lingers(c) {
				spaces = append(spaces, r.describe(c, names))
			}
		}
		return err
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

func (r *Replica) describe(c *circle, names []store.SpaceInfo) Space {
	s := Space{ID: c.id(), Local: c.Space, Name: spaceName(names, c.Space), Transient: !r.member(c) || c.Ticket != "", Members: r.members(c)}
	if tags, ok := c.roster.TagKey(c.keys); ok {
		s.Secret = sha256.Sum256(append([]byte("engrim gossip secret"), tags[:]...))
	}
	if !s.Transient {
		return s
	}
	hints := []Member{{Device: c.Guide, Name: identity.ID(c.Guide).Short()}}
	if personal := r.current(store.Personal); personal != nil && c.Role == store.Awaited {
		hints = append(hints, r.members(personal)...)
	}
	for _, hint := range hints {
		if hint.Device != (identity.ID{}) && !slices.ContainsFunc(s.Members, func(m Member) bool { return m.Device == hint.Device }) {
			s.Members = append(s.Members, hint)
		}
	}
	return s
}

func spaceName(names []store.SpaceInfo, space store.Space) string {
	if i := slices.IndexFunc(names, func(n store.SpaceInfo) bool { return n.ID == space }); i >= 0 {
		return names[i].Name
	}
	return "a team"
}

func (r *Replica) members(c *circle) []Member {
	if c.listed == c.roster {
		return slices.Clone(c.members)
	}
	c.listed, c.members = c.roster, nil
	for _, s := range c.devices() {
		c.members = append(c.members, Member{
			Device: s.Card.ID, Name: c.nameOf(s), Person: c.people[s.Person], Me: s.Card.ID == r.Device(), Admin: s.Admin,
		})
	}
	return slices.Clone(c.members)
}

// Status describes one local space.
type Status struct {
	Space
	// Entries is the size of the replicated set, and Digest its hash. Replicas
	// with equal digests and nothing Unsealed or Unapplied hold equal memory.
	Entries int
	Digest  string

	Unsealed  int // ops that have no entry yet
	Binned    int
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
				s.Space, sealed = r.describe(c, names), c.Sealed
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
	}
	standing, err := r.store.Setting(store.Personal, settingTeam+c.id().String())
	if err != nil {
		return err
	}
	if s.Left = strings.HasPrefix(standing, leftTeam) && !r.member(c); s.Left {
		s.Trouble = "you have left this team; its records stay here as they were"
	}
	if s.Binned, err = r.store.CountEntries(c.Num, store.Binned); err != nil {
		return err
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

func shortID(id entry.ID) string { return hex.EncodeToString(id[:6]) }

// nameOf returns what to call the holder of a seat.
func (c *circle) nameOf(s roster.Seat) string {
	if name := c.people[s.Person]; name != "" {
		return name
	}
	return cmp.Or(printable(c.roster.Note(s.ID, c.keys).Device), s.Card.ID.Short())
}

func (c *circle) deviceName(device identity.ID) string {
	seat, _ := c.roster.SeatOf(device)
	seat.Card.ID = device
	return c.nameOf(seat)
}

// maxName is the length of the longest name, in characters.
const maxName = 48

// printable makes a name that came from elsewhere safe to show, and to put in a pack.
func printable(name string) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune(" .-_@'’+", r) {
			return r
		}
		return -1
	}, name))
	return strings.TrimSpace(string(runes[:min(len(runes), maxName)]))
}
