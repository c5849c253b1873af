// Package team carries out the commands that change who belongs: each is a change to the
// roster, with the syncs that must come before and after it.
//
// Fill in a [Machine] and call its methods. The rules of membership are in the packages replica and roster.
package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"engrim/node/control"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/sync/pairing"
)

// ErrUnasked means that a question found nobody to answer it.
var ErrUnasked = errors.New("pass --yes to go ahead")

// maxTicketMailboxes is the bytes of addresses that leave a ticket short enough to be read.
const maxTicketMailboxes = 4 << 10

// A Machine is this device, with its ways to reach the node and the user.
type Machine struct {
	*replica.Replica
	Mailboxes mailboxes.Book
	Home      string
	Dir       string // the current folder
	User      string // the login name
	// WithNode runs do with the home's node.
	WithNode func(ctx context.Context, do func(*control.Client) error) error
	// Confirm returns nil once the user has said yes, and [ErrUnasked] if it cannot ask.
	Confirm func(question string) error
	// Note tells the user something that does not stop the command.
	Note func(message string)
}

// TrySync syncs with whoever is reachable, and reports whether anyone has taken what is
// here. What the command does stands either way.
func (m Machine) TrySync(ctx context.Context) (reached bool) { return m.trySync(ctx, false) }

// trySync is told whether the command has synced before.
func (m Machine) trySync(ctx context.Context, again bool) (reached bool) {
	outcomes, err := m.ask(ctx, control.Request{Op: control.OpSync, Again: again})
	if err != nil {
		m.Note("could not sync: " + err.Error())
	} else if failure := refusedByAll(outcomes); failure != "" {
		if again {
			m.Note(failure)
		}
		return false
	}
	return anyReached(outcomes)
}

func anyReached(outcomes []control.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o control.Outcome) bool { return o.Reached })
}

// refusedByAll returns the failure of a mailbox that was only read, unless someone else has taken what is here.
func refusedByAll(outcomes []control.Outcome) (failure string) {
	for _, o := range outcomes {
		if o.Reached && o.Unsent == 0 {
			return ""
		} else if o.Reached {
			failure = o.Name + ": " + o.Error
		}
	}
	return failure
}

// announce tells the others of a change in who belongs.
func (m Machine) announce(ctx context.Context) {
	if !m.trySync(ctx, true) {
		m.Note("nobody was reachable; the others hear of this at their next sync with this machine")
	}
}

// Create founds a team, in which the user is an admin called as, or else by their login name. It returns that name.
func (m Machine) Create(name, as string) (string, error) {
	me := cmp.Or(strings.TrimSpace(as), m.User, "founder")
	return me, m.CreateTeam(name, me)
}

// Invite returns a ticket with which one person can join.
func (m Machine) Invite(ctx context.Context, t replica.Team, person string) (pairing.Ticket, error) {
	secret, err := m.Replica.Invite(t.ID, person)
	if err != nil {
		return pairing.Ticket{}, err
	}
	ticket := pairing.Ticket{Kind: pairing.ForTeam, Payload: secret, Projects: ticketProjects(t)}
	all, _ := m.Mailboxes.Of(replica.Space{ID: t.ID, Local: t.Local}) // a ticket works without them
	room := maxTicketMailboxes
	for _, box := range all {
		if text := m.Mailboxes.Portable(box.Address); box.Peer == "" && box.State == mailboxes.InUse && len(text) <= room {
			ticket.Mailboxes, room = append(ticket.Mailboxes, text), room-len(text)
		}
	}
	err = m.WithNode(ctx, func(c *control.Client) error {
		// The members and mailboxes that the ticket names must know of it.
		done, err := c.Do(ctx, control.Request{Op: control.OpSync, Space: t.ID})
		if err != nil {
			return err
		}
		for _, o := range done.Outcomes {
			if o.Error != "" && slices.Contains(ticket.Mailboxes, o.Name) {
				m.Note("the ticket works through a mailbox only once that has heard of it, and " + o.Error)
			}
		}
		done, err = c.Do(ctx, control.Request{Op: control.OpListen})
		ticket.Peers = cmp.Or(done.State, &control.State{}).Contacts(t.ID)
		return err
	})
	return ticket, err
}

// ticketProjects returns as many of a team's projects as leave a ticket short. The others come with the first sync.
func ticketProjects(t replica.Team) (projects []string) {
	room := 500
	for _, project := range slices.Concat(t.Projects, t.Reading, t.Offered) {
		if room -= len(project); room >= 0 {
			projects = append(projects, project)
		}
	}
	return projects
}

// Promote makes a member an admin.
func (m Machine) Promote(ctx context.Context, t replica.Team, person string) error {
	m.TrySync(ctx) // they may have joined through someone else
	if err := m.Replica.Promote(t.ID, person); err != nil {
		return err
	}
	m.announce(ctx)
	return nil
}

// Left is a team as it stands once the user has left it.
type Left struct {
	replica.Team
	Untold    bool // it has other members, and none could be reached
	Following int  // how many of the user's other devices have yet to leave
}

// Leave takes the user out of a team.
func (m Machine) Leave(ctx context.Context, t replica.Team) (Left, error) {
	reached := m.TrySync(ctx) // to know who else is an admin
	if err := m.Replica.Leave(t.ID); err != nil {
		return Left{}, err
	}
	if reached {
		m.trySync(ctx, true)
	}
	t, err := m.Team(t.Name)
	left := Left{Team: t}
	if me := slices.IndexFunc(t.People, func(p replica.Person) bool { return p.Name == t.Me }); me >= 0 && t.Leaving {
		left.Untold = len(t.People) > 1
	} else if me >= 0 {
		left.Following = t.People[me].Devices
	}
	return left, err
}

// Sync does one full round with every peer and mailbox, and fails unless one of them has taken what is here.
// It returns how it went with those that were, and what is still amiss.
func (m Machine) Sync(ctx context.Context) (reached []control.Outcome, amiss []string, err error) {
	spaces, err := m.Spaces()
	var outcomes []control.Outcome
	switch {
	case err != nil:
	case len(spaces) == 0:
		err = cmp.Or(m.guestsVerdict(nil), errors.New("there is nobody to sync with; `engrim pair` adds another machine. In a CI job, check that ENGRIM_TOKEN is set"))
	case spaces[0].Guest:
		outcomes, err = m.syncAsGuest(ctx)
	default:
		outcomes, err = m.ask(ctx, control.Request{Op: control.OpSync})
	}
	if err != nil {
		return nil, nil, err
	}
	var unequal, failures, troubles []string
	for _, o := range outcomes {
		if o.Reached {
			reached = append(reached, o)
		}
		if o.Error != "" && o.Mailbox {
			failures = slices.Insert(failures, 0, o.Name+": "+o.Error) // a device may only be asleep
		} else if o.Error != "" {
			failures = append(failures, o.Name+": "+o.Error)
		} else if o.Reached && !o.Equal {
			unequal = append(unequal, o.Name+" still differs: it is being written to, or one side refused a change; see `engrim status`")
		}
	}
	states, _ := m.Status() // it only improves the message
	for _, s := range states {
		if s.Trouble != "" && !s.Left {
			troubles = append(troubles, s.Name+": "+s.Trouble)
		}
	}
	switch refused := refusedByAll(outcomes); {
	case refused != "":
		return reached, nil, errors.New(refused)
	case len(reached) > 0:
		return reached, slices.Concat(unequal, failures, troubles), nil
	case len(failures) > 1:
		return nil, nil, fmt.Errorf("could not sync with any of %d machines and mailboxes (`engrim status` lists them). %s", len(failures), failures[0])
	case len(failures) == 1:
		return nil, nil, fmt.Errorf("could not sync with %s", failures[0])
	case len(troubles) > 0:
		return nil, nil, errors.New(troubles[0])
	}
	return nil, nil, errors.New("found no other machine or mailbox; run `engrim sync` or `engrim node start` on the other machine, or see `engrim status`")
}

// ask sends the node one request, and returns how it went with each peer.
func (m Machine) ask(ctx context.Context, request control.Request) (outcomes []control.Outcome, err error) {
	err = m.WithNode(ctx, func(c *control.Client) error {
		done, err := c.Do(ctx, request)
		outcomes = done.Outcomes
		return err
	})
	return outcomes, err
}
