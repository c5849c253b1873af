package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"engrim/node/control"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/sync/mailbox"
	"engrim/sync/pairing"
)

// Join uses a ticket, through the mailbox at typed unless that is "". It returns a team with a name
// once this device is in, even if with an error.
func (m Machine) Join(ctx context.Context, text, typed string) (replica.Team, error) {
	ticket, err := pairing.ParseTicket(text, pairing.ForTeam)
	if err != nil {
		return replica.Team{}, err
	}
	space, err := m.BeginJoin(ticket.Payload)
	if err != nil {
		return replica.Team{}, err
	}
	via, advice, syncErr := m.joinMailbox(ctx, space, typed, ticket.Mailboxes)
	if via != nil && !via.Local() {
		syncErr = cmp.Or(syncErr, m.Mailboxes.Agree(*via, m.Dir))
	}
	request := control.Request{Op: control.OpSync, Space: space, Peers: ticket.Peers}
	if via != nil {
		request.Mailbox = via.Whole()
	}
	var outcomes []control.Outcome
	if syncErr == nil {
		syncErr = m.WithNode(ctx, func(c *control.Client) error {
			done, err := c.Do(ctx, request)
			if outcomes = done.Outcomes; anyReached(outcomes) {
				done, err = c.Do(ctx, request)
				outcomes = append(outcomes, done.Outcomes...)
			}
			return err
		})
	}
	t, err := m.EndJoin(space)
	switch {
	case errors.Is(err, replica.ErrNotJoined):
		return t, cmp.Or(syncErr, whyNotJoined(outcomes, advice))
	case err == nil && via != nil && via.Local(): // the team's settings name any other
		err = m.Mailboxes.Add(replica.Space{ID: t.ID, Local: t.Local}, *via)
	}
	if err == nil && !anyReached(outcomes) {
		err = fmt.Errorf("you are in %s, but the first sync did not finish; run this command again to bind its projects", t.Name)
	}
	return t, err
}

func whyNotJoined(outcomes []control.Outcome, advice string) error {
	var failure string
	for _, o := range outcomes {
		if o.Refusal != "" {
			return errors.New(o.Refusal)
		}
		failure = cmp.Or(failure, o.Error)
	}
	if failure != "" {
		failure = " (" + failure + ")"
	}
	if advice != "" {
		advice = ". Or: " + advice
	}
	return fmt.Errorf("no member or mailbox of the team could be reached%s; this did not use up the ticket, so try again while the inviter's node runs%s", failure, advice)
}

// joinMailbox returns the mailbox through which to join a team, or nil. That is
// the one typed, or a path that this machine uses already and that holds the team.
// An address from the ticket is a stranger's choice, and takes the user's consent;
// advice says how to give that, in case the join fails without the mailbox.
func (m Machine) joinMailbox(ctx context.Context, team mailbox.ID, typed string, suggested []string) (via *mailbox.Address, advice string, err error) {
	// Only a path can be looked at beforehand.
	lacks := func(a mailbox.Address) bool {
		return a.Local() && !a.Open(mailbox.Visitor{Space: team}).Holds(ctx)
	}
	if typed != "" {
		a, err := m.Mailboxes.Parse(typed)
		if err != nil {
			return nil, "", err
		} else if lacks(a) {
			return nil, "", fmt.Errorf("%s is missing or holds none of this team's files; check the path, and let the folder finish syncing", a)
		}
		return &a, "", nil
	}
	rows, err := m.ListMailboxes("")
	for _, row := range rows {
		if row.State == mailboxes.InUse && row.Address.Local() && !lacks(row.Address) {
			return &row.Address, "", nil
		}
	}
	for _, text := range suggested {
		a, bad := m.Mailboxes.Expand(text)
		if bad != nil {
			continue // of a kind from a newer engrim
		}
		kind := a.Kind.Traits().Name
		advice = fmt.Sprintf("the inviter uses the %s %.200q; if you have a copy of it, add --mailbox PATH", kind, text)
		if a.Local() && (!filepath.IsAbs(a.Place) || strings.HasPrefix(a.Place, `\\`)) || lacks(a) {
			continue
		}
		if m.Confirm(fmt.Sprintf("The ticket names the %s %q, which holds the team's files. Sync through it?", kind, a)) == nil {
			return &a, "", nil
		}
	}
	return nil, advice, err
}
