package team

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/inert"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/mailbox"
)

// ErrAmbiguous means that a command has to name its mailbox.
var ErrAmbiguous = errors.New("name one of those that `engrim mailbox list` shows")

// space returns a team's space, or for "" the personal one.
func (m Machine) space(team string) (replica.Space, error) {
	spaces, err := m.Spaces()
	for _, s := range spaces {
		if !s.Transient && (team == "" && s.Local == store.Personal || s.Local != store.Personal && s.Name == team) {
			return s, nil
		}
	}
	return replica.Space{}, cmp.Or(err, fmt.Errorf("this machine is no longer in %s; `engrim status` says what to do", cmp.Or(team, "your personal memory")))
}

// Added is a mailbox that is now in use, with its first sync.
type Added struct {
	mailbox.Address
	Space   replica.Space
	Outcome control.Outcome
}

// AddMailbox puts a mailbox to use for a team, or for "" the personal space.
func (m Machine) AddMailbox(ctx context.Context, team, where string) (a Added, err error) {
	if err := m.needMember(); err != nil {
		return a, err
	}
	if a.Address, err = m.Mailboxes.Parse(where); err == nil && a.Local() {
		err = m.preparePath(ctx, a.Address)
	} else if err == nil {
		err = m.agreeTo(ctx, a.Address)
	}
	if err == nil && team == "" {
		err = m.foundFor(ctx, a.Address)
	}
	if err == nil {
		a.Space, err = m.space(team)
	}
	if err != nil {
		return a, err
	}
	err = m.WithNode(ctx, func(c *control.Client) (err error) {
		if !a.Local() {
			_, err = c.Do(ctx, control.Request{Op: control.OpAdmit, Space: a.Space.ID, Secret: a.Whole()})
		}
		if err == nil {
			err = m.Mailboxes.Add(a.Space, a.Address)
		}
		if err != nil {
			return err
		}
		done, err := c.Do(ctx, control.Request{Op: control.OpSync, Only: a.ID()})
		a.Outcome = done.Outcome()
		return err
	})
	return a, err
}

// agreeTo notes that the user has chosen an address, once they know what it discloses.
func (m Machine) agreeTo(ctx context.Context, a mailbox.Address) error {
	if told := a.Kind.Traits().Discloses; told != "" {
		m.Note(told)
		if err := m.Confirm(fmt.Sprintf("Sync through %s?", a)); err != nil {
			return err
		}
	}
	return m.choose(ctx, a)
}

func (m Machine) choose(ctx context.Context, a mailbox.Address) error {
	return errors.Join(m.Mailboxes.Agree(a), m.Mailboxes.NoteCheckout(ctx, a, m.Dir))
}

// foundFor gives the personal space its roster, unless the mailbox would refuse it:
// a machine that has one listens from then on.
func (m Machine) foundFor(ctx context.Context, a mailbox.Address) error {
	if _, err := m.space(""); err != nil && !a.Local() {
		if _, err := m.ask(ctx, control.Request{Op: control.OpAdmit, Secret: a.Whole()}); err != nil {
			return err
		}
	}
	return m.Found()
}

// preparePath refuses a path around the home, whose keys and plaintext would travel with it.
func (m Machine) preparePath(ctx context.Context, a mailbox.Address) error {
	for dir, last := m.Home, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if config.SameFile(dir, a.Place) {
			return fmt.Errorf("%s holds engrim's own keys and plaintext, which must not be shared; use a folder of its own", a)
		}
	}
	return a.Open(mailbox.Visitor{}).Prepare(ctx)
}

// A ListedMailbox is a row of `mailbox list`.
type ListedMailbox struct {
	Space    string          `json:"space"`
	Kind     string          `json:"kind"`
	Location string          `json:"location"`
	State    mailboxes.State `json:"state"`
	LastSync *time.Time      `json:"last_sync"`
	Error    string          `json:"error,omitempty"`
	Note     string          `json:"note,omitempty"`

	Of      replica.Space   `json:"-"`
	Address mailbox.Address `json:"-"`
}

// Personal reports whether it serves the personal space, and no team.
func (row ListedMailbox) Personal() bool { return row.Of.Local == store.Personal }

// ListMailboxes lists a team's mailboxes, or for "" those of every space.
func (m Machine) ListMailboxes(team string) ([]ListedMailbox, error) {
	spaces, err := m.Spaces()
	if err != nil {
		return nil, err
	}
	state, _ := control.View(m.Home) // `engrim status` reports a failure
	rows := []ListedMailbox{}
	for _, s := range spaces {
		if s.Transient || team != "" && s.Name != team {
			continue
		}
		all, err := m.Mailboxes.Of(s)
		if err != nil {
			return nil, err
		}
		for _, box := range all {
			row := ListedMailbox{Space: s.Name, Kind: box.Kind.Traits().Name, Location: box.String(), State: box.State, Of: s, Address: box.Address}
			if i := slices.IndexFunc(state.Peers, func(p control.Peer) bool { return p.ID == box.ID() }); i >= 0 && box.State == mailboxes.InUse {
				standing := state.Peers[i].Spaces[s.ID.String()]
				row.Error, row.Note, row.LastSync = cmp.Or(state.Peers[i].Error, standing.Error), standing.Note, standing.Synced()
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// RemoveMailbox stops using the mailbox that where names, or for "" the only one, and returns what it removed.
func (m Machine) RemoveMailbox(ctx context.Context, team string, where ...string) (removed []ListedMailbox, err error) {
	if err := m.needMember(); err != nil {
		return nil, err
	}
	rows, err := m.ListMailboxes(team)
	if err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(row ListedMailbox) bool {
		return row.State == mailboxes.Offered || len(where) > 0 && !m.names(where[0], row.Address)
	})
	// A team's relay goes for every member, so it is never meant by default.
	if personal := slices.DeleteFunc(slices.Clone(rows), func(row ListedMailbox) bool { return !row.Personal() }); team == "" {
		if len(personal) == 0 && len(rows) > 0 {
			return nil, fmt.Errorf("that mailbox is a team's; add --team %s", inert.Word(rows[0].Space))
		}
		rows = personal
	}
	switch {
	case len(rows) == 0:
		return nil, errors.New("there is no such mailbox; `engrim mailbox list` shows them")
	case len(rows) > 1 && len(where) == 0:
		return nil, fmt.Errorf("there are %d mailboxes; %w", len(rows), ErrAmbiguous)
	}
	for i, row := range rows {
		last := control.Request{Op: control.OpSync, Only: row.Address.ID()}
		if row.Error != "" && !row.Address.Local() {
			_, _ = m.ask(ctx, last) // it may work again, and so can carry the news
		}
		if err := m.Mailboxes.Remove(row.Of, row.Address); err != nil {
			return rows[:i], err
		}
		// A last round lets it carry the news. One that is gone for good is dropped without it.
		if _, err := m.ask(ctx, last); err != nil {
			m.Note("could not tell the node: " + err.Error())
		}
	}
	return rows, nil
}

// names reports whether text is a mailbox's address, however it is spelt, or its place alone.
func (m Machine) names(text string, box mailbox.Address) bool {
	a, err := m.Mailboxes.Parse(text)
	return text == box.Place || err == nil && (a.ID() == box.ID() || a.Kind == box.Kind && a.Peer == "" && a.Place == box.Place || a.Local() && box.Local() && config.SameFile(a.Place, box.Place))
}
