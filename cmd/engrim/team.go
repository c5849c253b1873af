package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/control"
	"engrim/node/replica"
	"engrim/sync/pairing"
)

func (a *app) teamCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "team",
		Short: "Share a project's memory with other people",
		Long: `A team shares the records of the projects that its members choose. Global records, records of type
user, records added with --private and transcripts never enter one.`,
		Example: "  engrim team create acme\n  engrim team share acme --existing\n  engrim team invite acme PERSON\n  engrim team join TICKET",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage("team needs one of create, share, unshare, invite, join, list, promote, remove and leave")
		},
	}
	cmd.AddCommand(a.teamCreateCommand(), a.teamInviteCommand(), a.teamJoinCommand(),
		a.teamListCommand(), a.teamPromoteCommand(), a.teamRemoveCommand(), a.teamLeaveCommand())
	cmd.AddCommand(a.shareCommands()...)
	return []*cobra.Command{cmd}
}

// onReplica makes cmd run on the node's replica.
func (a *app) onReplica(cmd *cobra.Command, run func(ctx context.Context, r *replica.Replica, args []string) error) *cobra.Command {
	return a.onNode(cmd, func(n *node.Node, args []string) error {
		r, err := n.Replica()
		if err != nil {
			return err
		}
		defer control.Wake(n.Config().Home)
		return run(cmd.Context(), r, args)
	})
}

// onTeam makes cmd run on the team that its first argument names.
func (a *app) onTeam(cmd *cobra.Command, run func(ctx context.Context, r *replica.Replica, t replica.Team, args []string) error) *cobra.Command {
	return a.onReplica(cmd, func(ctx context.Context, r *replica.Replica, args []string) error {
		t, err := r.Team(args[0])
		if err != nil {
			return err
		}
		return run(ctx, r, t, args[1:])
	})
}

// trySync syncs with whoever is reachable, and reports whether anyone was. What
// the command does stands either way.
func (a *app) trySync(ctx context.Context) (reached bool) {
	err := a.withNode(ctx, func(c *control.Client) error {
		outcomes, err := c.Sync(ctx)
		reached = anyReached(outcomes)
		return err
	})
	if err != nil {
		a.notef("could not sync: %s", oneLine(err.Error()))
	}
	return reached
}

// announce tells the others of a change in who belongs.
func (a *app) announce(ctx context.Context) {
	if !a.trySync(ctx) {
		a.notef("nobody was reachable; the others hear of this at their next sync with this machine")
	}
}

func (a *app) teamCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create NAME", Short: "Found a team, with you as its admin", Example: "  engrim team create acme --as YOUR-NAME", Args: cobra.ExactArgs(1)}
	as := cmd.Flags().String("as", "", "the `name` that your records carry there (default your login name)")
	return a.onReplica(cmd, func(_ context.Context, r *replica.Replica, args []string) error {
		name, me := strings.TrimSpace(args[0]), cmp.Or(strings.TrimSpace(*as), a.node.Config().User, "founder")
		if err := r.CreateTeam(name, me); err != nil {
			return err
		}
		a.printf("Created the team %s, with you as its admin under the name %s.\nNext, in a project: engrim team share %s\n", name, me, word(name))
		return nil
	})
}

// word quotes a name for a command line that the user may paste.
func word(name string) string {
	if strings.ContainsAny(name, " '") {
		return `"` + name + `"`
	}
	return name
}

func (a *app) teamInviteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "invite NAME PERSON", Short: "Print a ticket that lets one person join",
		Long:    "Print a ticket that works once, for 7 days, while a member's node or a mailbox is reachable.\nPERSON is the name that their records will carry.",
		Example: "  engrim team invite acme PERSON", Args: cobra.ExactArgs(2),
	}
	a.jsonFlag(cmd)
	return a.onTeam(cmd, func(ctx context.Context, r *replica.Replica, t replica.Team, args []string) error {
		person := strings.TrimSpace(args[0])
		secret, err := r.Invite(t.ID, person)
		if err != nil {
			return err
		}
		ticket := pairing.Ticket{Kind: pairing.ForTeam, Payload: secret, Folders: a.ticketFolders(t)}
		err = a.withNode(ctx, func(c *control.Client) error {
			// The members and mailboxes that the ticket names must know of it.
			if _, err := c.SyncWith(ctx, t.ID, nil); err != nil {
				return err
			}
			state, err := c.Listen(ctx)
			ticket.Peers = state.Contacts(t.ID)
			return err
		})
		if err != nil {
			return err
		}
		defer a.keepRunning(ctx)
		if a.json {
			return a.printJSON(map[string]string{"ticket": ticket.String()})
		}
		a.printf("Send this to %s, and to nobody else. It works once, for 7 days, and opens all of %s's memory.\n\n  engrim team join %s\n\n", person, t.Name, ticket)
		return nil
	})
}

func anyReached(outcomes []control.Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o control.Outcome) bool { return o.Reached })
}

func (a *app) teamListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show your teams, their members and their projects", Example: "  engrim team list"}
	a.jsonFlag(cmd)
	return a.onReplica(cmd, func(_ context.Context, r *replica.Replica, _ []string) error {
		teams, err := r.Teams()
		if err != nil {
			return err
		} else if a.json {
			return a.printJSON(teams)
		} else if len(teams) == 0 {
			a.printf("You are in no team. `engrim team create NAME` founds one.\n")
		}
		for _, t := range teams {
			a.printf("%s\n", a.paint(bold, t.Name))
			if t.Trouble != "" {
				a.printf("  %s\n", a.paint(yellow, t.Trouble))
			}
			for _, p := range t.People {
				role, you := "member", ""
				if p.Admin {
					role = "admin"
				}
				if p.Name == t.Me {
					you = " (you)"
				}
				a.printf("  %-8s %s%s, %d device(s)\n", role, p.Name, you, p.Devices)
			}
			for _, name := range t.Invited {
				a.printf("  invited  %s\n", name)
			}
			a.printBindings(t)
		}
		return nil
	})
}

func (a *app) printBindings(t replica.Team) {
	for _, p := range t.Projects {
		a.printf("  project  %s: new records go to the team\n", oneLine(p))
	}
	for _, p := range t.Reading {
		a.printf("  project  %s: shows the team's records; yours do not go there\n", oneLine(p))
	}
	for _, p := range t.Offered {
		a.printf("  project  %s: shared by a teammate; to take part, run `engrim team share %s` in it\n", oneLine(p), word(t.Name))
	}
}

func (a *app) teamPromoteCommand() *cobra.Command {
	return a.onTeam(&cobra.Command{
		Use: "promote NAME PERSON", Short: "Make a member an admin, who can invite and remove",
		Example: "  engrim team promote acme PERSON", Args: cobra.ExactArgs(2),
	}, func(ctx context.Context, r *replica.Replica, t replica.Team, args []string) error {
		a.trySync(ctx) // they may have joined through someone else
		if err := r.Promote(t.ID, args[0]); err != nil {
			return err
		}
		a.printf("%s is an admin of %s.\n", oneLine(args[0]), t.Name)
		a.announce(ctx)
		return nil
	})
}

func (a *app) teamLeaveCommand() *cobra.Command {
	return a.onTeam(&cobra.Command{
		Use: "leave NAME", Short: "Leave a team, on all your devices",
		Long:    "The team keeps what you wrote. You keep what you have received, and your new records stay personal.",
		Example: "  engrim team leave acme", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, r *replica.Replica, t replica.Team, _ []string) error {
		a.trySync(ctx) // once out, this device can deliver no records
		if err := r.Leave(t.ID); err != nil {
			return err
		}
		a.printf("You have left %s. Its records stay here, but no longer change.\n", t.Name)
		a.trySync(ctx)
		return nil
	})
}
