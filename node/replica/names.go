package replica

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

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

// checkName refuses a name that [printable] would alter.
func checkName(what, name string) error {
	if name == "" || printable(name) != name {
		return fmt.Errorf("%q cannot be the name of %s; use up to %d letters, digits, spaces and . - _ @ ' +", name, what, maxName)
	}
	return nil
}

// freeName returns name, with a number added if a space here has it already.
func (w change) freeName(name string) (string, error) {
	spaces, err := w.tx.Spaces()
	free := name
	for n := 2; slices.ContainsFunc(spaces, func(s store.SpaceInfo) bool { return strings.EqualFold(s.Name, free) }); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free, err
}

// called returns the seats, open tickets included, of everyone with this name.
func (c *circle) called(name string) (seats []roster.Seat) {
	for _, s := range c.roster.Seats() {
		if strings.EqualFold(c.nameOf(s), strings.TrimSpace(name)) {
			seats = append(seats, s)
		}
	}
	return seats
}

func errNobody(name string) error {
	return fmt.Errorf("the team has no member, ticket or token called %q; `engrim team list` shows who is in it", name)
}

// deviceCalled finds one of the user's devices. Those that were removed count
// too, so that a removal can be repeated with an earlier time.
func (c *circle) deviceCalled(name string) (identity.ID, error) {
	if c == nil {
		return identity.ID{}, errors.New("this machine is not paired with any other")
	}
	name = strings.ToLower(strings.TrimSpace(name))
	for _, seats := range [][]roster.Seat{c.devices(), c.roster.Seats()} {
		var found []identity.ID
		for _, s := range seats {
			named := strings.ToLower(c.nameOf(s)) == name || len(name) >= 4 && strings.HasPrefix(s.Card.ID.String(), name)
			if named && !slices.Contains(found, s.Card.ID) {
				found = append(found, s.Card.ID)
			}
		}
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return identity.ID{}, fmt.Errorf("%q names %d machines; give the id that `engrim devices` shows", name, len(found))
		}
	}
	return identity.ID{}, fmt.Errorf("no machine of yours is called %q; `engrim devices` lists them", name)
}
