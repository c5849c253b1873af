package roster

import (
	"cmp"
	"slices"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

// InviteLifetime is how long an invitation can be used.
const InviteLifetime = 7 * 24 * time.Hour

// closeAfter is how long after its expiry an unused invitation is closed for
// good. A use made in time may take that long to come out of a mailbox.
const closeAfter = 3 * 24 * time.Hour

// never is a time in the year 9999, past which none can be printed as JSON.
const never = 253_402_000_000

// A TicketError is a reason for which [Roster.Redeem] refuses. Its text is meant
// for the holder of the ticket.
type TicketError string

func (e TicketError) Error() string { return string(e) }

// The ways in which a ticket fails.
const (
	ErrTicketUnknown TicketError = "this ticket is not known there yet, or was withdrawn; have the inviter run `engrim sync`, or ask for a new one"
	ErrTicketUsed    TicketError = "this ticket has been used or withdrawn; ask for a new one"
	ErrTicketExpired TicketError = "this ticket has expired; ask for a new one"
)

// An Invitation is a secret that lets one device in as a new person. The roster
// grants it the space's keys, so that it works while no member is awake.
type Invitation struct {
	Space  entry.SpaceID
	Seat   ID
	Holder *identity.Device
}

// Invite seats a ticket for the person that note names.
func (e *Editor) Invite(note Note) (Invitation, error) {
	if me, _ := e.SeatOf(e.device.ID()); !me.Admin {
		return Invitation{}, ErrNotAdmin
	}
	holder, err := identity.Generate()
	if err != nil {
		return Invitation{}, err
	}
	expires := uint64(e.now.Add(InviteLifetime).Unix())
	seat, err := e.seat(record{kind: kindInvite, card: holder.Card(), expires: expires}, note)
	return Invitation{Space: e.space, Seat: seat, Holder: holder}, err
}

// Join returns the record that spends the invitation on a device. It needs no
// roster, and is the same each time, so that a failed attempt can be repeated.
func (inv Invitation) Join(card identity.Card) ([]byte, error) {
	r, err := record{kind: kindAdmit, space: inv.Space, seat: inv.Seat, card: card}.sign(inv.Holder)
	if err != nil {
		return nil, err
	}
	return r.bytes, nil
}

// joins reports whether r is the use of a ticket. No other admission lacks parents.
func (r *record) joins() bool { return r.kind == kindAdmit && len(r.parents) == 0 }

// Redeem adds the result of [Invitation.Join], if the invitation is still open
// at the given time, and returns the same as [Roster.Add]. It needs no keys.
// Redeeming the same record again succeeds and changes nothing.
func (r *Roster) Redeem(join []byte, now time.Time) (next *Roster, store [][]byte, err error) {
	rec, err := parse(join)
	if err == nil {
		err = r.redeemable(rec, now)
	}
	if err != nil {
		return r, nil, err
	}
	next, store = r.with([]*record{rec}, false)
	return next, store, nil
}

func (r *Roster) redeemable(join *record, now time.Time) error {
	switch seat, ticket := r.byID[join.id], r.byID[join.seat]; {
	case seat != nil && !seat.Removed:
		return nil
	case !join.joins() || join.space != r.space || ticket == nil || !ticket.Ticket || ticket.node.card.ID != join.signer:
		return ErrTicketUnknown
	case ticket.Removed:
		return ErrTicketUsed
	case !now.Before(ticket.Expires):
		return ErrTicketExpired
	}
	return nil
}

// AddFrom is [Roster.Add] for records that a peer brings. Unless the peer is a
// member already, a ticket that no admin has confirmed as used must pass
// [Roster.Redeem], whose error is returned alone if the ticket is the peer's own.
func (r *Roster) AddFrom(peer identity.ID, now time.Time, records ...[]byte) (next *Roster, store [][]byte, err error) {
	if r.Access(peer) == Member {
		return r.Add(records...)
	}
	parsed, err := r.parseNew(records)
	all, _ := r.with(parsed, false)
	var others, joins []*record
	for _, rec := range parsed {
		ticket := all.byID[rec.seat]
		if rec.joins() && (ticket == nil || !ticket.Confirmed || !ticket.keeps(rec.id)) {
			joins = append(joins, rec)
		} else {
			others = append(others, rec)
		}
	}
	// One join may descend from another, and other records from either.
	slices.SortFunc(joins, func(a, b *record) int { return cmp.Compare(all.known[a.id].height, all.known[b.id].height) })
	next, store = r.with(others, false)
	for _, join := range joins {
		if refusal := next.redeemable(join, now); refusal != nil {
			if join.card.ID == peer {
				err = refusal
			}
			continue
		}
		var more [][]byte
		next, more = next.with(append(slices.Clip(others), join), false)
		store = append(store, more...)
	}
	return next, store, err
}

// Overdue returns the tickets that expired unused, and that device may close.
func (r *Roster) Overdue(device identity.ID, now time.Time) (seats []ID) {
	me, ok := r.SeatOf(device)
	for _, s := range r.seats {
		if ok && s.Ticket && !s.Removed && me.Outranks(s.Seat) && now.After(s.Expires.Add(closeAfter)) {
			seats = append(seats, s.ID)
		}
	}
	return seats
}

// CloseExpired removes the overdue tickets. Call it only after a sync, as it
// voids any use that this device has not heard of.
func (e *Editor) CloseExpired() error {
	for _, seat := range e.Overdue(e.device.ID(), e.now) {
		if err := e.Remove(seat, nil, Plain); err != nil {
			return err
		}
	}
	return nil
}
