package main

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/crdt"
	"engrim/node/inert"
	"engrim/node/replica"
	"engrim/node/team"
)

func (a *app) unpairCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unpair MACHINE",
		Short: "Remove one of your machines, and change the keys",
		Long: `Remove a machine, by the name or id that "engrim devices" shows, from your memory and your teams.
It keeps what it has, reads nothing new and gets nothing more in. With --since, what has arrived from
it after that time is undone, even records that it forgot in the last 14 days.`,
		Example: "  engrim unpair old-laptop\n  engrim unpair 5f3a9c01 --since yesterday",
		Args:    cobra.ExactArgs(1),
	}
	since := a.removalFlags(cmd)
	return a.onMachine(cmd, func(ctx context.Context, m team.Machine, args []string) error {
		removals, err := m.Unpair(ctx, args[0], *since)
		return a.printRemovals(args[0], removals, err)
	})
}

func (a *app) teamRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove TEAM PERSON",
		Short: "Remove a person, a ticket or a token, and change the keys",
		Long: `Remove a person with all their machines. What they wrote stays. They keep what they have, read nothing
new and get nothing more in. With --since, what has arrived from them after that time is undone.`,
		Example: "  engrim team remove acme PERSON",
		Args:    cobra.ExactArgs(2),
	}
	since := a.removalFlags(cmd)
	return a.onTeam(cmd, func(ctx context.Context, m team.Machine, t replica.Team, args []string) error {
		removals, err := m.Remove(ctx, t, args[0], *since)
		return a.printRemovals(args[0], removals, err)
	})
}

func (a *app) removalFlags(cmd *cobra.Command) (since *string) {
	a.jsonFlag(cmd)
	return cmd.Flags().String("since", "", "undo what has arrived from it after this `time`")
}

// printRemovals prints what was done, and returns err, which says what could not be.
func (a *app) printRemovals(who string, removals []replica.Removal, err error) error {
	if errors.Is(err, team.ErrFuture) {
		return usage("%w", err)
	} else if a.json && removals != nil {
		return cmp.Or(err, a.printJSON(removals))
	}
	for _, r := range removals {
		a.printRemoval(oneLine(who), r)
	}
	return err
}

func (a *app) printRemoval(who string, r replica.Removal) {
	if r.Seated {
		a.printf("%s: %s, as it outranks this machine. Ask %s to remove you and invite you again.\n",
			r.Space, a.paint(yellow, who+" is still a member"), r.Senior)
		return
	}
	a.printf("%s: removed %s. What is written from now on is encrypted with a key that it does not have.\n", r.Space, who)
	if r.Voided > 0 {
		a.printf("  Undid %s; `engrim aside` shows %s.\n", english.Plural(r.Voided, "change", ""), english.PluralWord(r.Voided, "it", "them"))
	}
	if r.Forgot > 0 && !r.Refounded {
		a.printf("  %s\n", team.WipeHint(who, r))
	}
	if len(r.Sponsored) > 0 {
		a.printf("  It had let in %s; remove any that you do not know.\n", strings.Join(r.Sponsored, ", "))
	}
	if len(r.Also) > 0 {
		a.printf("  Also out, as it had removed them or let them in: %s. Pair or invite again those that belong.\n", strings.Join(r.Also, ", "))
	}
	if len(r.Behind) > 0 {
		a.printf("  engrim 2.0.0 may still run for %s, and could undo this if you are ever removed. Have them upgrade.\n", strings.Join(r.Behind, ", "))
	}
	if len(r.Tokens) > 0 {
		a.printf("  These tokens are withdrawn with it: %s. `engrim team token` makes new ones.\n", strings.Join(r.Tokens, ", "))
	}
	switch again := strings.Join(r.Again, ", "); {
	case !r.Refounded:
	case len(r.Again) == 0:
		a.printf("  It was founded anew, with new keys and a new list of members.\n")
	case r.Space == "personal":
		a.printf("  Your personal memory was founded anew. Run `engrim pair` with each of: %s.\n", again)
	default:
		a.printf("  The team was founded anew. Run `engrim team invite %s PERSON` for each of: %s.\n", inert.Word(r.Space), again)
	}
}

func (a *app) asideCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "aside [ID…]",
		Short: "Show or adopt the changes that a removal left out",
		Long: `When a machine is removed, those of its changes that are not kept are set aside. They are never applied,
unless you adopt them. With no ID, --adopt takes all but those that forget a record.`,
		Example: "  engrim aside\n  engrim aside --adopt 3fa91c02be77",
		Args:    cobra.ArbitraryArgs,
	}
	adopt := cmd.Flags().Bool("adopt", false, "apply them, and send them on as your own")
	a.jsonFlag(cmd)
	return a.onMachine(cmd, func(_ context.Context, m team.Machine, args []string) error {
		if *adopt {
			n, err := m.Reclaim(args)
			if a.json {
				return a.sayJSON(err, map[string]int{"adopted": n})
			}
			return a.say(err, "adopted %s\n", english.Plural(n, "change", ""))
		}
		all, err := m.SetAside(args)
		if err != nil || a.json {
			return a.sayJSON(err, all)
		} else if len(all) == 0 {
			a.printf("Nothing is set aside.\n")
		}
		for _, x := range all {
			a.printf("%s %s  %s in %s, %s: %s\n", a.paint(bold, x.Entry), x.Received.Format("2006-01-02T15:04"), x.Signer, x.Space, crdt.Short(x.UID), clip(x.Gist(), 200))
		}
		return nil
	})
}
