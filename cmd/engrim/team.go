package main

import (
	"context"
	"os"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node/control"
	"engrim/node/inert"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/node/team"
)

func (a *app) teamCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "team",
		Short: "Share a project's memory with other people",
		Long: `A team shares the records of the projects that its members choose. Global records, records of type
user, records added with --private and conversations never enter one.`,
		Example: "  engrim team create acme\n  engrim team share acme --existing\n  engrim team invite acme PERSON\n  engrim team join TICKET",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usage("team needs one of create, share, unshare, invite, join, token, list, promote, remove and leave")
		},
	}
	cmd.AddCommand(a.teamCreateCommand(), a.teamInviteCommand(), a.teamJoinCommand(), a.teamTokenCommand(),
		a.teamListCommand(), a.teamPromoteCommand(), a.teamRemoveCommand(), a.teamLeaveCommand(), a.teamShareCommand(), a.teamUnshareCommand())
	return cmd
}

// onMachine makes cmd run on this device's memberships.
func (a *app) onMachine(cmd *cobra.Command, run func(ctx context.Context, m team.Machine, args []string) error) *cobra.Command {
	return on(cmd, a.membership, func(m team.Machine, args []string) error {
		defer control.Wake(m.Home)
		return run(cmd.Context(), m, args)
	})
}

// membership opens the node, and returns this device for the commands that change who belongs.
func (a *app) membership() (team.Machine, error) {
	n, err := a.open()
	if err != nil {
		return team.Machine{}, err
	}
	r, err := n.Replica()
	dir, _ := os.Getwd() // it only helps to find a way to a Git remote
	return team.Machine{
		Replica: r, Mailboxes: n.Mailboxes(), Home: n.Config().Home, Dir: dir, User: n.Config().User,
		WithNode: a.withNode, Confirm: a.confirm, Note: func(message string) { a.notef("%s", oneLine(message)) },
	}, err
}

// onTeam makes cmd run on the team that its first argument names.
func (a *app) onTeam(cmd *cobra.Command, run func(ctx context.Context, m team.Machine, t replica.Team, args []string) error) *cobra.Command {
	return a.onMachine(cmd, func(ctx context.Context, m team.Machine, args []string) error {
		t, err := m.Team(args[0])
		if err != nil {
			return err
		}
		return run(ctx, m, t, args[1:])
	})
}

func (a *app) teamCreateCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "create TEAM", Short: "Create a team, with you as its admin", Example: "  engrim team create acme --as YOUR-NAME", Args: cobra.ExactArgs(1)}
	as := cmd.Flags().String("as", "", "the `name` that your records carry there (default your login name)")
	return a.onMachine(cmd, func(ctx context.Context, m team.Machine, args []string) error {
		name := strings.TrimSpace(args[0])
		me, err := m.Create(name, *as)
		if err != nil {
			return err
		}
		a.printf("Created the team %s, with you as its admin under the name %s.\nNext, in a project: engrim team share %s\n", name, me, inert.Word(name))
		if remote, ok := mailboxes.Suggest(ctx, m.Dir); ok {
			a.printf("To sync through this project's Git remote, so that a teammate elsewhere needs only a ticket:\n  engrim mailbox add %s --team %s\n", inert.Word(remote.String()), inert.Word(name))
		}
		return nil
	})
}

func (a *app) teamInviteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "invite TEAM PERSON", Short: "Print a ticket that lets one person join",
		Long:    "Print a ticket that works once, for 7 days, while a member's node or a mailbox is reachable.\nPERSON is the name that their records will carry.",
		Example: "  engrim team invite acme PERSON", Args: cobra.ExactArgs(2),
	}
	a.jsonFlag(cmd)
	return a.onTeam(cmd, func(ctx context.Context, m team.Machine, t replica.Team, args []string) error {
		person := strings.TrimSpace(args[0])
		ticket, err := m.Invite(ctx, t, person)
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

func (a *app) teamJoinCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "join TICKET", Short: "Join a team, and get its projects' memory", Example: "  engrim team join engrim04…", Args: cobra.MinimumNArgs(1)}
	via := cmd.Flags().String("mailbox", "", "a `mailbox` of the team to join through: the path of your copy of its folder, or an address")
	a.jsonFlag(cmd)
	return a.onMachine(cmd, func(ctx context.Context, m team.Machine, args []string) error {
		t, err := m.Join(ctx, strings.Join(args, ""), *via)
		if t.Name != "" {
			defer a.keepRunning(ctx)
		}
		if err != nil || a.json {
			return a.sayJSON(misnamed(err), t)
		}
		a.printf("Joined the team %s as %s.\n", t.Name, t.Me)
		a.printBindings(t)
		a.printf("If your checkout is a fork, or has another name, run `engrim project link PROJECT` in it. `engrim add --private` keeps a record from the team.\n")
		return nil
	})
}

func (a *app) teamListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Show your teams, their members and their projects", Example: "  engrim team list"}
	a.jsonFlag(cmd)
	return a.onMachine(cmd, func(_ context.Context, m team.Machine, _ []string) error {
		teams, err := m.Teams()
		if err != nil || a.json {
			return a.sayJSON(err, teams)
		} else if len(teams) == 0 {
			a.printf("You are in no team. `engrim team create TEAM` makes one.\n")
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
				a.printf("  %-8s %s%s, %s\n", role, p.Name, you, english.Plural(p.Devices, "machine", ""))
			}
			for _, name := range t.Invited {
				a.printf("  invited  %s\n", name)
			}
			for _, token := range t.Tokens {
				a.printf("  token    %s, can %s, made by %s\n", token.Name, token.Can, token.By)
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
	yours := "do not go there"
	if t.Proposing {
		yours = "go to its inbox"
	}
	for _, p := range t.Reading {
		a.printf("  project  %s: shows the team's records; yours %s\n", oneLine(p), yours)
	}
	for _, p := range t.Offered {
		a.printf("  project  %s: shared by a teammate; to take part, run `engrim team share %s` in it\n", oneLine(p), inert.Word(t.Name))
	}
}

func (a *app) teamPromoteCommand() *cobra.Command {
	return a.onTeam(&cobra.Command{
		Use: "promote TEAM PERSON", Short: "Make a member an admin, who can invite and remove",
		Example: "  engrim team promote acme PERSON", Args: cobra.ExactArgs(2),
	}, func(ctx context.Context, m team.Machine, t replica.Team, args []string) error {
		err := m.Promote(ctx, t, args[0])
		return a.say(err, "%s is an admin of %s.\n", oneLine(args[0]), t.Name)
	})
}

func (a *app) teamLeaveCommand() *cobra.Command {
	return a.onTeam(&cobra.Command{
		Use: "leave TEAM", Short: "Leave a team, on all your machines",
		Long:    "The team keeps what you wrote. You keep what you have received, and your new records stay personal.",
		Example: "  engrim team leave acme", Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, m team.Machine, t replica.Team, _ []string) error {
		left, err := m.Leave(ctx, t)
		if err != nil {
			return err
		}
		a.printf("You have left %s. Its records stay here, and nothing that you write goes there.\n", t.Name)
		if left.Untold {
			a.printf("The team has not heard yet. It does at the next sync that reaches a teammate or its mailbox, so keep this machine's memory until then.\n")
		} else if left.Following > 0 {
			a.printf("Your %s at the next sync. If one is gone for good, ask an admin to remove you.\n", english.Plural(left.Following, "other machine leaves", "other machines leave"))
		}
		if len(left.Invited) > 0 {
			a.printf("The tickets for %s still work.\n", strings.Join(left.Invited, ", "))
		}
		for _, token := range t.Tokens {
			if token.By == t.Me {
				a.printf("The token %s, which you made, ends with that; an admin can make a new one.\n", token.Name)
			}
		}
		return nil
	})
}
