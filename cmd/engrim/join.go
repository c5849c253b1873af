package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node/control"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/sync/mailbox"
	"engrim/sync/pairing"
)

func (a *app) teamJoinCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "join TICKET", Short: "Join a team, and bind its projects here", Example: "  engrim team join engrim04…", Args: cobra.MinimumNArgs(1)}
	typed := cmd.Flags().String("mailbox", "", "the `path` of your copy of the team's folder mailbox")
	a.jsonFlag(cmd)
	return a.onReplica(cmd, func(ctx context.Context, r *replica.Replica, args []string) error {
		ticket, err := pairing.ParseTicket(strings.Join(args, ""), pairing.ForTeam)
		if err != nil {
			return err
		}
		space, err := r.BeginJoin(ticket.Payload)
		if err != nil {
			return err
		}
		folder, advice, syncErr := a.joinFolder(r, space, *typed, ticket.Folders)
		var outcomes []control.Outcome
		if syncErr == nil {
			syncErr = a.withNode(ctx, func(c *control.Client) (err error) {
				if outcomes, err = c.Join(ctx, space, ticket.Peers, folder); !anyReached(outcomes) {
					return err
				}
				again, err := c.Join(ctx, space, ticket.Peers, folder)
				outcomes = append(outcomes, again...)
				return err
			})
		}
		t, err := r.EndJoin(space)
		if err == nil && folder != "" {
			err = a.node.Mailboxes().Add(replica.Space{ID: t.ID, Local: t.Local}, mailboxes.Mailbox{Folder: folder})
		}
		if errors.Is(err, replica.ErrNotJoined) {
			return cmp.Or(syncErr, whyNotJoined(outcomes, advice))
		} else if err != nil {
			return err
		}
		defer a.keepRunning(ctx)
		if !anyReached(outcomes) {
			return fmt.Errorf("you are in %s, but the first sync did not finish; run this command again to bind its projects", t.Name)
		}
		if a.json {
			return a.printJSON(t)
		}
		a.printf("Joined the team %s as %s.\n", t.Name, t.Me)
		a.printBindings(t)
		a.printf("In a fork or a folder with another name, run `engrim project link PROJECT`. `engrim add --private` keeps a record back.\n")
		return nil
	})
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

// joinFolder returns the folder through which to join a team, or "". That is
// the one typed, or one that this machine uses already and that holds the team.
// A path from the ticket is a stranger's choice, and takes the user's consent;
// advice says how to give that, in case the join fails without the folder.
func (a *app) joinFolder(r *replica.Replica, team [32]byte, typed string, suggested []string) (folder, advice string, err error) {
	if typed != "" {
		if folder, err = a.folderPath(typed); err == nil && !mailbox.Holds(folder, team) {
			err = fmt.Errorf("%s is missing or holds none of this team's files; check the path, and let the folder finish syncing", folder)
		}
		return folder, "", err
	}
	rows, err := a.mailboxesOf(r, "")
	for _, row := range rows {
		if row.State == mailboxes.InUse && row.mailbox.Folder != "" && mailbox.Holds(row.Location, team) {
			return row.Location, "", nil
		}
	}
	for _, path := range suggested {
		advice = fmt.Sprintf("the inviter uses the folder %q; if you have a copy of it, add --mailbox PATH", clip(path, 200))
		path = a.node.Mailboxes().Expand(path)
		if filepath.IsAbs(path) && !strings.HasPrefix(path, `\\`) && mailbox.Holds(path, team) &&
			a.confirm(fmt.Sprintf("The ticket names the folder %q, which holds the team's files. Sync through it?", path)) == nil {
			return path, "", nil
		}
	}
	return "", advice, err
}
