package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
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
	space, err := m.BeginJoin(ticket.Payload, ticket.Projects...)
	if err != nil {
		return replica.Team{}, err
	}
	ways, advice, syncErr := m.joinMailboxes(ctx, space, typed, ticket.Mailboxes)
	if advice != "" {
		advice = ". Or: " + advice
	}
	var outcomes []control.Outcome
	if syncErr == nil {
		syncErr = m.WithNode(ctx, func(c *control.Client) (err error) {
			outcomes, err = syncToJoin(ctx, c, control.Request{Op: control.OpSync, Space: space, Peers: ticket.Peers}, ways)
			return err
		})
	}
	t, err := m.EndJoin(space)
	switch joined := (replica.Space{ID: t.ID, Local: t.Local}); {
	case errors.Is(err, replica.ErrNotJoined):
		return t, cmp.Or(syncErr, whyNotJoined(outcomes, ways, advice))
	case err != nil || len(ways) == 0:
	case ways[0].Local(): // the team's settings name any other
		err = m.Mailboxes.Add(joined, ways[0])
	case ways[0].Secret != "":
		err = m.Mailboxes.KeepSecret(joined, ways[0])
	}
	if err == nil && !anyReached(outcomes) {
		err = fmt.Errorf("you are in %s, but the first sync did not finish%s; run this command again to get its projects%s", t.Name, firstFailure(outcomes, ways), advice)
	} else if failure := refusedByAll(outcomes); err == nil && failure != "" {
		m.Note("the team has not heard that you joined, and must before the ticket expires. " + failure + advice)
	}
	return t, err
}

// syncToJoin tries the ticket's peers with each of the mailboxes in turn, until one is reached.
func syncToJoin(ctx context.Context, c *control.Client, request control.Request, ways []mailbox.Address) (outcomes []control.Outcome, _ error) {
	for i := range max(len(ways), 1) {
		if i < len(ways) {
			request.Mailbox = ways[i].Whole()
		}
		done, err := c.Do(ctx, request)
		if outcomes = append(outcomes, done.Outcomes...); anyReached(done.Outcomes) {
			request.Again = true
			done, err = c.Do(ctx, request)
			return append(outcomes, done.Outcomes...), err
		} else if err != nil {
			return outcomes, err
		}
	}
	return outcomes, nil
}

func whyNotJoined(outcomes []control.Outcome, ways []mailbox.Address, advice string) error {
	for _, o := range outcomes {
		if o.Refusal != "" {
			return errors.New(o.Refusal)
		}
	}
	return fmt.Errorf("no member or mailbox of the team could be reached%s; this did not use up the ticket, so try again while the inviter's node runs%s", firstFailure(outcomes, ways), advice)
}

// firstFailure returns one in brackets, or "". That the inviter is away is expected, and says less than a mailbox's failure.
func firstFailure(outcomes []control.Outcome, ways []mailbox.Address) (failure string) {
	for _, o := range outcomes {
		if o.Error != "" && slices.ContainsFunc(ways, func(a mailbox.Address) bool { return a.String() == o.Name }) {
			return " (" + o.Error + ")"
		} else if o.Error != "" && failure == "" {
			failure = " (" + o.Error + ")"
		}
	}
	return failure
}

// joinMailboxes returns the mailboxes through which to join a team: the one typed, or else a folder
// and the ticket's other addresses. advice is for a join that fails without the user's consent.
func (m Machine) joinMailboxes(ctx context.Context, team mailbox.ID, typed string, carried []string) (ways []mailbox.Address, advice string, err error) {
	if typed != "" {
		a, err := m.Mailboxes.Parse(typed)
		if err != nil {
			return nil, "", err
		} else if a.Local() && !mailboxes.Holds(ctx, a, team) {
			return nil, "", fmt.Errorf("%s is missing or holds none of this team's files; check the path, and let the folder finish syncing", a)
		}
		return []mailbox.Address{a}, "", m.choose(ctx, a)
	}
	var paths, remote []mailbox.Address
	for _, text := range carried {
		a, err := m.Mailboxes.Expand(text) // fails for a kind from a newer engrim
		if a.Secret = ""; err == nil && a.Local() {
			paths = append(paths, a)
		} else if err == nil {
			remote = append(remote, a)
		}
	}
	if err := m.accept(ctx, remote); err != nil {
		return nil, "", err
	}
	ways, advice, err = m.joinFolder(ctx, team, paths)
	if slices.ContainsFunc(remote, func(a mailbox.Address) bool { return !m.Mailboxes.Agreed(a) }) {
		advice = "if you trust the ticket's mailbox, add --yes"
	}
	return append(ways, remote...), advice, err
}

// accept asks about a ticket's addresses. Every member visits them, so a no ends the join.
// With nobody to ask, they are trusted no more than any that a teammate adds.
func (m Machine) accept(ctx context.Context, remote []mailbox.Address) (err error) {
	if len(remote) == 0 {
		return nil
	}
	var named []string
	for _, a := range remote {
		named = append(named, fmt.Sprintf("%q", a))
	}
	answer := m.Confirm(fmt.Sprintf("The team syncs through %s, which this machine would visit with your credentials. Join?", strings.Join(named, " and ")))
	for _, a := range remote {
		switch {
		case answer == nil:
			err = errors.Join(err, m.choose(ctx, a))
		case errors.Is(answer, ErrUnasked):
			err = errors.Join(err, m.Mailboxes.NoteCheckout(ctx, a, m.Dir))
		default:
			return answer
		}
	}
	return err
}

// joinFolder returns at most one folder that holds the team: one that this machine uses already, or one of a
// ticket's. Those are a stranger's choice, and take the user's consent.
func (m Machine) joinFolder(ctx context.Context, team mailbox.ID, paths []mailbox.Address) (_ []mailbox.Address, advice string, err error) {
	rows, err := m.ListMailboxes("")
	for _, row := range rows {
		if row.State == mailboxes.InUse && row.Address.Local() && mailboxes.Holds(ctx, row.Address, team) {
			return []mailbox.Address{row.Address}, "", nil
		}
	}
	for _, a := range paths {
		advice = fmt.Sprintf("the inviter uses the folder %.200q; if you have a copy of it, add --mailbox PATH", m.Mailboxes.Portable(a))
		if filepath.IsAbs(a.Place) && !strings.HasPrefix(a.Place, `\\`) && mailboxes.Holds(ctx, a, team) &&
			m.Confirm(fmt.Sprintf("The ticket names the folder %q, which holds the team's files. Sync through it?", a)) == nil {
			return []mailbox.Address{a}, "", nil
		}
	}
	return nil, advice, err
}
