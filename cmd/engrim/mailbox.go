package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"engrim/node/inert"
	"engrim/node/mailboxes"
	"engrim/node/replica"
	"engrim/node/status"
	"engrim/node/team"
)

func (a *app) mailboxCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mailbox",
		Short: "Sync through a Git remote, bucket, folder or relay, with machines that are asleep or far away",
		Long: `A mailbox holds encrypted changes until the other machines fetch them. It is one of:

  git+URL             a ref of its own in a Git remote, reached with your git and its credentials
  s3://BUCKET/PREFIX  a bucket, reached with your usual AWS credentials and endpoint
  PATH                a folder that Dropbox, Syncthing or a USB stick carries
  engrim://…          a server that runs "engrim relay", which also connects machines on different networks`,
		Example: "  engrim mailbox add git+https://example.com/acme/shop.git --team acme\n  engrim mailbox add ~/Dropbox/engrim\n  engrim mailbox list",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return usage("mailbox needs one of add, list and remove") },
	}
	name := cmd.PersistentFlags().String("team", "", "the team's `name`, in place of your personal memory")
	sub := func(sub *cobra.Command, run func(ctx context.Context, m team.Machine, name string, args []string) error) *cobra.Command {
		cmd.AddCommand(a.onMachine(sub, func(ctx context.Context, m team.Machine, args []string) (err error) {
			var t replica.Team
			if *name != "" {
				if t, err = m.Team(*name); err != nil {
					return err
				}
			}
			return misnamed(run(ctx, m, t.Name, args))
		}))
		return sub
	}
	sub(&cobra.Command{
		Use: "add PATH|ADDRESS", Short: "Use a Git remote, a bucket, a folder or a relay", Args: cobra.ExactArgs(1),
		Example: "  engrim mailbox add git+https://example.com/acme/shop.git --team acme\n  engrim mailbox add s3://acme-memory/engrim\n  engrim mailbox add /media/stick/engrim",
	}, a.addMailbox)
	a.jsonFlag(sub(&cobra.Command{Use: "list", Short: "Show the mailboxes and how they stand", Example: "  engrim mailbox list"}, a.listMailboxes))
	sub(&cobra.Command{
		Use: "remove [PATH|ADDRESS]", Short: "Stop using a mailbox; what it holds stays there",
		Example: "  engrim mailbox remove ~/Dropbox/engrim", Args: cobra.MaximumNArgs(1),
	}, a.removeMailbox)
	return cmd
}

// misnamed makes a mailbox that is not properly named a mistake in the command line.
func misnamed(err error) error {
	if errors.Is(err, mailboxes.ErrNoPath) || errors.Is(err, team.ErrAmbiguous) {
		return usage("%w", err)
	}
	return err
}

func (a *app) addMailbox(ctx context.Context, m team.Machine, name string, args []string) error {
	added, err := m.AddMailbox(ctx, name, args[0])
	if err != nil {
		return err
	}
	defer a.keepRunning(ctx)
	if added.Outcome.Error != "" {
		return fmt.Errorf("added %s, but: %s", added.Address, added.Outcome.Error)
	}
	a.printf("Added %s as a mailbox for %s: sent %d, received %d.\n", oneLine(added.String()), memoryOf(added.Space.Name), added.Outcome.Sent, added.Outcome.Received)
	switch {
	case !added.Local() && name != "":
		a.printf("The members start using it once they have synced with this machine, and new tickets carry it.\n")
	case name != "":
		a.printf("Each teammate adds their own copy of the folder: engrim mailbox add PATH --team %s\n", inert.Word(name))
	case len(added.Space.Members) == 1:
		a.printf("No other machine is paired yet. Run `engrim pair`; they learn of the mailbox from that.\n")
	case !added.Local():
		a.printf("Your other machines start using it once they have synced with this one; or run this command there too.\n")
	default:
		a.printf("Your other machines start using it once they have synced with this one, if they too have it at %s. On any other, run `engrim mailbox add PATH`.\n", oneLine(m.Mailboxes.Portable(added.Address)))
	}
	return nil
}

func (a *app) listMailboxes(_ context.Context, m team.Machine, name string, _ []string) error {
	rows, err := m.ListMailboxes(name)
	if err != nil || a.json {
		return a.sayJSON(err, rows)
	} else if len(rows) == 0 {
		a.printf("There is no mailbox. `engrim mailbox add` takes git+URL, s3://BUCKET/PREFIX, a folder or a relay's address.\n")
	}
	for _, row := range rows {
		add, standing := "engrim mailbox add PATH", "not synced yet"
		if !row.Personal() {
			add += " --team " + inert.Word(row.Space)
		}
		switch {
		case row.State == mailboxes.Elsewhere:
			standing = "another of your machines uses it; if it has another path here, run `" + add + "`"
		case row.State == mailboxes.Offered:
			standing = "a teammate uses a folder of this name; if you have a copy of it, run `" + add + "`"
		case row.LastSync != nil:
			standing = lastSync(status.Peer{LastSync: row.LastSync})
		}
		a.printf("%s  %s  %s\n    %s\n", a.paint(bold, oneLine(row.Space)), row.Kind, clip(row.Location, 300), standing)
		if problem := cmp.Or(row.Error, row.Note); problem != "" {
			a.printf("    %s %s\n", a.paint(yellow, "!"), oneLine(problem))
		}
	}
	return nil
}

func (a *app) removeMailbox(ctx context.Context, m team.Machine, name string, args []string) error {
	rows, err := m.RemoveMailbox(ctx, name, args...)
	for _, row := range rows {
		a.printf("%s is no longer a mailbox for %s. What it holds stays there, encrypted.\n", oneLine(row.Location), memoryOf(row.Space))
		if !row.Address.Local() {
			a.printf("The other machines stop using it when they hear of this.\n")
		}
	}
	return err
}
