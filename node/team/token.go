package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/crypto/roster"
	"engrim/node/control"
	"engrim/node/inert"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/sync/pairing"
)

// Token returns the secret with which jobs read a team's memory from its mailboxes.
func (m Machine) Token(ctx context.Context, t replica.Team, name string, can roster.Right) (pairing.Ticket, error) {
	if err := m.needMember(); err != nil {
		return pairing.Ticket{}, err
	}
	m.TrySync(ctx) // to hear who has joined or upgraded
	all, err := m.Mailboxes.Of(replica.Space{ID: t.ID, Local: t.Local})
	if err != nil {
		return pairing.Ticket{}, err
	}
	ticket := pairing.Ticket{Kind: pairing.ForJobs, Projects: ticketProjects(t)}
	room, vouched := maxTicketMailboxes, 0
	for _, box := range all {
		if text := box.String(); box.State == mailboxes.InUse && len(text) <= room {
			at := len(ticket.Mailboxes)
			if m.Mailboxes.Agreed(box.Address) {
				at, vouched = vouched, vouched+1
			}
			ticket.Mailboxes, room = slices.Insert(ticket.Mailboxes, at, text), room-len(text)
		}
	}
	if ticket.Mailboxes == nil {
		return ticket, fmt.Errorf("a job gets the memory from a mailbox, and %s has none; first run `engrim mailbox add git+URL --team %s`, or add a bucket, relay or folder", t.Name, inert.Word(t.Name))
	}
	token, err := m.MakeToken(t.ID, name, can)
	if err != nil {
		return ticket, err
	}
	token.Vouched = vouched
	ticket.Payload = token.Encode()
	made := time.Now()
	m.TrySync(ctx)
	rows, _ := m.ListMailboxes(t.Name) // the token is made, and must be shown
	if !slices.ContainsFunc(rows, func(row ListedMailbox) bool {
		return row.Error == "" && row.LastSync != nil && row.LastSync.After(made)
	}) {
		m.Note("no mailbox has heard of the token yet, so it works only after `engrim sync` has reached one; `engrim status` says what is in the way")
	}
	return ticket, nil
}

func (m Machine) needMember() error {
	v, err := m.Visiting()
	if v.Space != 0 {
		return replica.ErrGuest
	}
	return err
}

// syncAsGuest is a full round for a job, or two: what it wrote before it had the team's keys can leave only after the first.
func (m Machine) syncAsGuest(ctx context.Context) (outcomes []control.Outcome, err error) {
	if err := m.Mailboxes.WorkIn(ctx, m.Dir); err != nil {
		return nil, err
	}
	err = m.WithNode(ctx, func(c *control.Client) error {
		done, err := c.Do(ctx, control.Request{Op: control.OpSync})
		outcomes = done.Outcomes
		if v, _ := m.Visiting(); err == nil && v.Submitted > 0 && delivered(outcomes) { // guestsVerdict reports a store that fails
			done, err = c.Do(ctx, control.Request{Op: control.OpSync, Again: true})
			outcomes = done.Outcomes
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return outcomes, m.guestsVerdict(outcomes)
}

func delivered(outcomes []control.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o control.Outcome) bool { return o.Reached && o.Error == "" })
}

// guestsVerdict fails the sync of a job that has no memory, or whose proposals would end with it.
func (m Machine) guestsVerdict(outcomes []control.Outcome) error {
	v, err := m.Visiting()
	if err != nil || v.Space == 0 {
		return err
	}
	var failures []string
	for _, o := range outcomes {
		if o.Error != "" {
			failures = append(failures, o.Name+": "+o.Error)
		}
	}
	_, unsealed := m.Seal()
	switch {
	case v.Trouble != nil && (v.Known || len(failures) == 0):
		err = v.Trouble
	case unsealed != nil:
		err = unsealed
	case v.Submitted > 0 && !delivered(outcomes) || !anyReached(outcomes) && len(failures) > 0:
		err = errors.New("could not sync with " + strings.Join(failures, "; nor with "))
	default:
		return nil
	}
	if v.Submitted > 0 {
		return fmt.Errorf("%s not handed in, and %s in this home for the next `engrim sync`: %w", english.Plural(v.Submitted, "proposal was", "proposals were"), english.PluralWord(v.Submitted, "stays", "stay"), err)
	}
	return err
}
