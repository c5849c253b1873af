package main

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/config"
	"engrim/node/control"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/mailbox"
)

func (a *app) mailboxCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "mailbox",
		Short: "Sync through a folder or a relay, with machines that are asleep or far away",
		Long: `A mailbox holds encrypted records until the other machines fetch them. It is a folder that
something else carries between them, such as Dropbox, Syncthing or a USB stick, or a server that
runs "engrim relay", through which machines on different networks also reach each other.`,
		Example: "  engrim mailbox add ~/Dropbox/engrim\n  engrim mailbox add engrim://… --team acme\n  engrim mailbox list",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usage("mailbox needs one of add, list and remove") },
	}
	team := cmd.PersistentFlags().String("team", "", "the team's `name`, in place of your personal space")
	sub := func(sub *cobra.Command, run func(ctx context.Context, r *replica.Replica, team string, args []string) error) *cobra.Command {
		cmd.AddCommand(a.onReplica(sub, func(ctx context.Context, r *replica.Replica, args []string) error {
			if *team == "" {
				return run(ctx, r, "", args)
			}
			t, err := r.Team(*team)
			if err != nil {
				return err
			}
			return run(ctx, r, t.Name, args)
		}))
		return sub
	}
	sub(&cobra.Command{Use: "add PATH|ADDRESS", Short: "Use a folder or a relay", Example: "  engrim mailbox add /media/stick/engrim", Args: cobra.ExactArgs(1)}, a.addMailbox)
	a.jsonFlag(sub(&cobra.Command{Use: "list", Short: "Show the mailboxes and how they stand", Example: "  engrim mailbox list"}, a.listMailboxes))
	sub(&cobra.Command{
		Use: "remove [PATH|ADDRESS]", Short: "Stop using a mailbox; what it holds stays there",
		Example: "  engrim mailbox remove ~/Dropbox/engrim", Args: cobra.MaximumNArgs(1),
	}, a.removeMailbox)
	return []*cobra.Command{cmd}
}

// spaceCalled returns a team's space, or for "" the personal one.
func spaceCalled(r *replica.Replica, team string) (replica.Space, error) {
	spaces, err := r.Spaces()
	for _, s := range spaces {
		if !s.Transient && (team == "" && s.Local == store.Personal || s.Local != store.Personal && s.Name == team) {
			return s, nil
		}
	}
	return replica.Space{}, cmp.Or(err, fmt.Errorf("this device is no longer in %s; `engrim status` says what to do", cmp.Or(team, "your personal space")))
}

// folderPath makes a typed path absolute.
func (a *app) folderPath(text string) (string, error) {
	if strings.TrimSpace(text) == "" {
		return "", usage("the path is empty; name a folder or a relay's address")
	}
	return filepath.Abs(a.node.Mailboxes().Expand(text))
}

func (a *app) addMailbox(ctx context.Context, r *replica.Replica, team string, args []string) (err error) {
	var m mailboxes.Mailbox
	if mailbox.IsAddress(args[0]) {
		m.Relay, err = mailbox.ParseAddress(args[0])
	} else if m.Folder, err = a.folderPath(args[0]); err == nil {
		err = a.prepareFolder(m.Folder)
	}
	if err == nil && team == "" {
		err = a.foundFor(ctx, r, m)
	}
	if err != nil {
		return err
	}
	s, err := spaceCalled(r, team)
	if err != nil {
		return err
	}
	var outcome control.Outcome
	err = a.withNode(ctx, func(c *control.Client) (err error) {
		if m.Folder == "" {
			err = c.Admit(ctx, s.ID, m.Relay.String())
		}
		if err == nil {
			err = a.node.Mailboxes().Add(s, m)
		}
		if err == nil {
			outcome, err = c.SyncMailbox(ctx, linkID(m))
		}
		return err
	})
	if err != nil {
		return err
	}
	defer a.keepRunning(ctx)
	if outcome.Error != "" {
		return fmt.Errorf("added %s, but: %s", m, outcome.Error)
	}
	a.printf("Added %s for %s: sent %d, received %d.\n", oneLine(m.String()), s.Name, outcome.Sent, outcome.Received)
	switch {
	case m.Folder == "" && team != "":
		a.printf("The members start using it once they have synced with this machine, and new tickets carry it.\n")
	case team != "":
		a.printf("Each teammate adds their own copy of the folder: engrim mailbox add PATH --team %s\n", word(team))
	case len(s.Members) == 1:
		a.printf("No other machine is paired yet. Run `engrim pair`; they learn of the mailbox from that.\n")
	case m.Folder == "":
		a.printf("Your other machines start using it once they have synced with this one; or run this command there too.\n")
	default:
		a.printf("Your other machines use it if they have it at %s and hear of it; otherwise run `engrim mailbox add PATH` there.\n", oneLine(a.node.Mailboxes().Portable(m.Folder)))
	}
	return nil
}

// foundFor gives the personal space its roster, unless a relay would refuse it:
// a machine that has one listens from then on.
func (a *app) foundFor(ctx context.Context, r *replica.Replica, m mailboxes.Mailbox) error {
	if _, err := spaceCalled(r, ""); err != nil && m.Folder == "" {
		if err := a.withNode(ctx, func(c *control.Client) error { return c.Admit(ctx, [32]byte{}, m.Relay.String()) }); err != nil {
			return err
		}
	}
	return r.Found()
}

// prepareFolder refuses a folder around the home, whose keys and plaintext would travel with it.
func (a *app) prepareFolder(folder string) error {
	for dir, last := a.node.Config().Home, ""; dir != last; dir, last = filepath.Dir(dir), dir {
		if config.SameFile(dir, folder) {
			return fmt.Errorf("%s holds engrim's own keys and plaintext, which must not be shared; use a folder of its own", folder)
		}
	}
	return mailbox.Prepare(folder)
}

// linkID is what the node knows a mailbox by.
func linkID(m mailboxes.Mailbox) string {
	if m.Folder != "" {
		return control.FolderID(m.Folder)
	}
	return m.Relay.ID
}

// A listedMailbox is a row of `mailbox list`.
type listedMailbox struct {
	Space    string          `json:"space"`
	Kind     string          `json:"kind"`
	Location string          `json:"location"`
	State    mailboxes.State `json:"state"`
	LastSync *time.Time      `json:"last_sync"`
	Error    string          `json:"error,omitempty"`
	Note     string          `json:"note,omitempty"`

	space   replica.Space
	mailbox mailboxes.Mailbox
}

// mailboxesOf lists a team's mailboxes, or for "" those of every space.
func (a *app) mailboxesOf(r *replica.Replica, team string) ([]listedMailbox, error) {
	spaces, err := r.Spaces()
	if err != nil {
		return nil, err
	}
	state, _ := control.View(a.node.Config().Home) // `engrim status` reports a failure
	rows := []listedMailbox{}
	for _, s := range spaces {
		if s.Transient || team != "" && s.Name != team {
			continue
		}
		all, err := a.node.Mailboxes().Of(s)
		if err != nil {
			return nil, err
		}
		for _, m := range all {
			row := listedMailbox{Space: s.Name, Kind: "relay", Location: m.String(), State: m.State, space: s, mailbox: m}
			if m.Folder != "" {
				row.Kind = "folder"
			}
			if i := slices.IndexFunc(state.Peers, func(p control.Peer) bool { return p.ID == linkID(m) }); i >= 0 && m.State == mailboxes.InUse {
				standing := state.Peers[i].Spaces[hex.EncodeToString(s.ID[:])]
				if row.Error, row.Note = cmp.Or(state.Peers[i].Error, standing.Error), standing.Note; !standing.LastSync.IsZero() {
					row.LastSync = new(standing.LastSync.UTC().Truncate(time.Millisecond))
				}
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

func (a *app) listMailboxes(_ context.Context, r *replica.Replica, team string, _ []string) error {
	rows, err := a.mailboxesOf(r, team)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(rows)
	case len(rows) == 0:
		a.printf("There is no mailbox. `engrim mailbox add` takes a folder or a relay's address.\n")
	}
	for _, row := range rows {
		add, standing := "engrim mailbox add PATH", "not synced yet"
		if row.space.Local != store.Personal {
			add += " --team " + word(row.Space)
		}
		switch {
		case row.State == mailboxes.Elsewhere:
			standing = "another of your devices uses it; if it has another path here, run `" + add + "`"
		case row.State == mailboxes.Offered:
			standing = "a teammate uses a folder of this name; if you have a copy of it, run `" + add + "`"
		case row.LastSync != nil:
			standing = lastSync(node.PeerStatus{LastSync: row.LastSync})
		}
		a.printf("%s  %s  %s\n    %s\n", a.paint(bold, oneLine(row.Space)), row.Kind, clip(row.Location, 300), standing)
		if problem := cmp.Or(row.Error, row.Note); problem != "" {
			a.printf("    %s %s\n", a.paint(yellow, "!"), oneLine(problem))
		}
	}
	return nil
}

func (a *app) removeMailbox(ctx context.Context, r *replica.Replica, team string, args []string) error {
	rows, err := a.mailboxesOf(r, team)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row listedMailbox) bool {
		return row.State == mailboxes.Offered || len(args) > 0 && !a.namesMailbox(args[0], row.mailbox)
	})
	// A team's relay goes for every member, so it is never meant by default.
	if personal := slices.DeleteFunc(slices.Clone(rows), func(row listedMailbox) bool { return row.space.Local != store.Personal }); team == "" {
		if len(personal) == 0 && len(rows) > 0 {
			return fmt.Errorf("that mailbox is a team's; add --team %s", word(rows[0].Space))
		}
		rows = personal
	}
	switch {
	case len(rows) == 0:
		return errors.New("there is no such mailbox; `engrim mailbox list` shows them")
	case len(rows) > 1 && len(args) == 0:
		return usage("there are %d mailboxes; name one of those that `engrim mailbox list` shows", len(rows))
	}
	for _, row := range rows {
		if err := a.node.Mailboxes().Remove(row.space, row.mailbox); err != nil {
			return err
		}
		a.printf("Removed %s from %s. What it holds stays there, encrypted.\n", oneLine(row.Location), row.Space)
		if row.mailbox.Folder == "" {
			a.printf("The other machines stop using it when they hear of this.\n")
		}
		// A last round lets a relay carry the news. One that is gone for good is dropped without it.
		err := a.withNode(ctx, func(c *control.Client) error { _, err := c.SyncMailbox(ctx, linkID(row.mailbox)); return err })
		if err != nil {
			a.notef("could not tell the node: %s", oneLine(err.Error()))
		}
	}
	return nil
}

// namesMailbox reports whether text is m's path, its address, or its HOST:PORT.
func (a *app) namesMailbox(text string, m mailboxes.Mailbox) bool {
	if m.Folder != "" {
		path, err := a.folderPath(text)
		return err == nil && (text == m.Folder || config.SameFile(path, m.Folder))
	}
	address, _ := mailbox.ParseAddress(text)
	return address.ID == m.Relay.ID || text == m.Relay.HostPort
}

// ticketFolders returns the paths by which a ticket names a team's folders.
func (a *app) ticketFolders(t replica.Team) (paths []string) {
	book := a.node.Mailboxes()
	all, _ := book.Of(replica.Space{ID: t.ID, Local: t.Local}) // a ticket works without them
	for _, m := range all {
		if m.Folder != "" && m.State == mailboxes.InUse {
			paths = append(paths, book.Portable(m.Folder))
		}
	}
	return paths
}
