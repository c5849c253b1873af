package replica

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// A Token lets any number of throw-away machines read a team's memory. This file is the members' side, and guest.go theirs.
type Token struct {
	Space  entry.SpaceID `json:"space"`
	Secret string        `json:"secret"`
	// The rest lets a job work before it has reached a mailbox. The roster has the last word.
	Team string       `json:"team"`
	Name string       `json:"name"`
	Can  roster.Right `json:"can"`
	// Vouched is how many of the token's mailboxes, from the first, its maker had chosen or agreed to.
	Vouched int `json:"vouched"`
}

// Encode returns the payload of a token's text.
func (t Token) Encode() []byte {
	b, _ := json.Marshal(t) // plain data always marshals
	return b
}

// DecodeToken reads what [Token.Encode] returned, and gives the token's keys.
func DecodeToken(b []byte) (t Token, holder *identity.Device, err error) {
	if err = json.Unmarshal(b, &t); err == nil {
		holder, err = identity.FromSecret(t.Secret)
	}
	if err != nil || t.Can == 0 {
		return t, nil, errors.New("the token is altered, or from a newer engrim; copy it again, or upgrade this one")
	}
	return t, holder.Afresh(), nil
}

// A Grant is a token as members see it.
type Grant struct {
	Name string       `json:"name"`
	Can  roster.Right `json:"can"`
	// By is the admin who made it. It ends when that device is out.
	By string `json:"by"`
}

// MakeToken seats a token in a team.
func (r *Replica) MakeToken(team entry.SpaceID, name string, can roster.Right) (t Token, err error) {
	if err := checkName("a token", name); err != nil {
		return t, err
	}
	if err := r.tend(); err != nil {
		return t, err
	}
	err = r.inside(team, func(w change, c *circle) error {
		if me, _ := c.roster.SeatOf(w.Device()); !me.Admin {
			return errors.New("only an admin can make a token; `engrim team list` shows who is one")
		}
		if slices.ContainsFunc(c.called(name), func(s roster.Seat) bool { return !s.Removed && w.now().Before(s.Expires) || holdsDevice(s) }) {
			return errNameTaken(c, name)
		}
		if behind := w.behind(c); behind != nil {
			return fmt.Errorf("no token was made: engrim 2.0.0 could undo its withdrawal, and may still run for %s. "+
				"They must upgrade engrim and run `engrim sync` on each machine, or unpair those that they no longer use", strings.Join(behind, ", "))
		}
		t = Token{Space: c.id(), Team: c.Name, Name: name, Can: can}
		return w.edit(c, func(e *roster.Editor) error {
			holder, err := e.Token(roster.Note{Person: name}, can)
			if err == nil {
				t.Secret = holder.Secret()
			}
			return err
		})
	})
	return t, err
}

func errNameTaken(c *circle, name string) error {
	return fmt.Errorf("%s has a member, ticket or token called %s already; choose another name, or end that one with `engrim team remove`", c.Name, name)
}

// behind names those with a device that may run 2.0.0. That release gives the keys to a token again if the
// admin who withdrew it is removed by someone who had not heard of that, and it refuses what tokens hand in.
func (w change) behind(c *circle) (behind []string) {
	me, _ := c.roster.SeatOf(w.Device())
	for _, s := range c.devices() {
		name := c.nameOf(s)
		if personal := w.current(store.Personal); personal != nil && s.Person == me.Person {
			name = "your " + personal.deviceName(s.Card.ID)
		}
		if c.roster.Unannounced(s.Card.ID) && !slices.Contains(behind, name) {
			behind = append(behind, name)
		}
	}
	return behind
}

var errNoSubmission = errors.New("a token signed something other than a new proposal; upgrade engrim, and if this stays, withdraw the token with `engrim team remove`")

// takeUp deals with an entry of a token's. Its op counts as one that a member passes on, so Seal gives it an entry
// of this device's unless it has a member's by then. That outlasts the token, and reaches every release.
func (w change) takeUp(c *circle, a arrival) error {
	if c.guest {
		return nil
	}
	token, _ := c.roster.TokenOf(a.Signer)
	_, err := w.tx.Apply(c.Space, a.content.Op, store.Origin{Author: c.nameOf(token)})
	return err
}
