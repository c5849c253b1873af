package replica

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// A ticket is what an invited person needs besides addresses. Encoded, it is a
// version byte, the space, the seat, the inviter, the expiry and the secret.
type ticket struct {
	roster.Invitation
	inviter identity.ID
	expires time.Time
}

const (
	ticketVersion = 1
	ticketHeader  = 1 + 32 + 32 + 32 + 8
)

func (t ticket) encode() []byte {
	b := slices.Concat([]byte{ticketVersion}, t.Space[:], t.Seat[:], t.inviter[:])
	return append(binary.BigEndian.AppendUint64(b, uint64(t.expires.Unix())), t.Holder.Secret()...)
}

func decodeTicket(b []byte) (t ticket, err error) {
	if len(b) > 0 && b[0] > ticketVersion {
		return t, errors.New("the ticket is from a newer engrim; upgrade this one")
	}
	if t.Holder, err = identity.FromSecret(string(b[min(len(b), ticketHeader):])); err != nil || b[0] != ticketVersion {
		return t, errors.New("the ticket is cut short or altered; copy all of it again")
	}
	t.Space, t.Seat, t.inviter = entry.SpaceID(b[1:]), roster.ID(b[33:]), identity.ID(b[65:])
	t.expires = time.Unix(int64(binary.BigEndian.Uint64(b[97:])), 0)
	return t, nil
}

// Invite returns the secret with which one person can join a team. It withdraws
// any earlier ticket for that name.
func (r *Replica) Invite(team entry.SpaceID, person string) (secret []byte, err error) {
	if err := checkName("a person", person); err != nil {
		return nil, err
	}
	err = r.inside(team, func(w change, c *circle) error {
		if me, _ := c.roster.SeatOf(w.Device()); !me.Admin {
			return errors.New("only an admin can invite; `engrim team list` shows who is one")
		}
		seats := c.called(person)
		if slices.ContainsFunc(seats, holdsDevice) {
			return fmt.Errorf("%s is in the team already; their other machines follow by `engrim pair`, and someone else needs another name", person)
		} else if slices.ContainsFunc(seats, isLiveToken) {
			return errNameTaken(c, person)
		}
		if err := w.unseat(c, slices.DeleteFunc(seats, func(s roster.Seat) bool { return s.Removed }), time.Time{}); err != nil {
			return err
		}
		return w.edit(c, func(e *roster.Editor) error {
			invitation, err := e.Invite(roster.Note{Person: person})
			if err == nil {
				secret = ticket{invitation, w.Device(), w.now().Add(roster.InviteLifetime)}.encode()
			}
			return err
		})
	})
	return secret, err
}

// BeginJoin starts to use what Invite returned. Run two rounds of the returned
// space with a member or a mailbox, then call [Replica.EndJoin] whatever came of
// them. A former member needs the second round, to fetch what the first earned.
// Until then the records of the ticket's projects show, which spares indexing them in a second pass.
func (r *Replica) BeginJoin(secret []byte, projects ...string) (entry.SpaceID, error) {
	t, err := decodeTicket(secret)
	if err != nil {
		return entry.SpaceID{}, err
	}
	return t.Space, r.write(func(w change) error {
		c, err := w.await(t.Space, 0)
		if err != nil {
			return err
		}
		switch me, in := c.roster.SeatOf(w.Device()); {
		case c.guest:
			return ErrGuest
		case c.Space == store.Personal || c.Role == store.Retired:
			return errors.New("this ticket is for a team that has since been founded anew; ask for a new one")
		case in && me.Person == t.Seat:
			return nil // an earlier attempt got this far
		case in && c.roster.Record(t.Seat) != nil:
			return errors.New("you are in this team already; the ticket is meant for someone else")
		case !w.now().Before(t.expires):
			return roster.ErrTicketExpired
		}
		c.Ticket, c.Guide, c.Changed = hex.EncodeToString(secret), t.inviter, w.at
		return w.expect(c, projects)
	})
}

// joining returns the ticket that c is using, and the record that spends it.
func (r *Replica) joining(c *circle) (t ticket, join []byte, err error) {
	secret, err := hex.DecodeString(c.Ticket)
	if err == nil {
		t, err = decodeTicket(secret)
	}
	if err == nil {
		join, err = t.Join(r.device.Card())
	}
	return t, join, err
}

// redeem uses c's ticket, now that the roster has come.
func (w change) redeem(c *circle) error {
	t, join, err := w.joining(c)
	if err != nil {
		return err
	}
	next, records, err := c.roster.Redeem(join, w.now())
	if err != nil {
		return err
	}
	c.keys = next.Keys(t.Holder, c.keys)
	if err := w.absorb(c, next, records); err != nil {
		return err
	}
	// The ticket's keys must pass to the device before the ticket is forgotten.
	if err := w.edit(c, (*roster.Editor).Tend); err != nil {
		return err
	}
	c.Ticket = ""
	return errors.Join(w.set(teamKey(c), inTeam), w.enter(c))
}

// ErrNotJoined means that no member or mailbox took the ticket.
var ErrNotJoined = errors.New("the team did not let this machine in")

// EndJoin binds the team's projects if the device got in, and otherwise forgets
// the attempt. A project that already goes to another team keeps doing so.
func (r *Replica) EndJoin(team entry.SpaceID) (Team, error) {
	refusal := ErrNotJoined
	err := r.write(func(w change) error {
		c := w.byID(team)
		switch {
		case c == nil:
			return nil
		case c.Ticket == "" && w.member(c):
			refusal = nil
			return errors.Join(w.bindOffered(c), w.expect(c, nil))
		case c.Ticket != "" && c.Role == store.Awaited && c.LastRecord != 0:
			if _, join, err := w.joining(c); err == nil {
				if _, _, err := c.roster.Redeem(join, w.now()); err != nil {
					refusal = err
				}
			}
		}
		c.Ticket = ""
		return errors.Join(w.followTeams(), w.expect(c, nil))
	})
	if err := errors.Join(err, refusal); err != nil {
		return Team{}, err
	}
	teams, err := r.Teams()
	if i := slices.IndexFunc(teams, func(t Team) bool { return t.ID == team }); i >= 0 {
		return teams[i], nil
	}
	return Team{}, errors.Join(ErrNotJoined, err)
}
