package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"filippo.io/age"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/crypto/identity"
	"engrim/node"
	"engrim/node/control"
	"engrim/node/transfer"
	"engrim/store/decode"
	"engrim/store/infile"
)

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Bring a machine back from a backup",
		Long: `Make a backup this machine's store. With one from "backup --encrypt", this machine also joins your
other machines and your teams, as a new machine: unpair the old one if it is lost.`,
		Example: "  engrim restore engrim.age\n  engrim restore engrim.age --identity key.txt",
		Args:    cobra.ExactArgs(1),
	}
	identityFile := cmd.Flags().StringP("identity", "i", "", "the age identity `file` for a backup made with --recipient")
	force := cmd.Flags().Bool("force", false, "move aside a store that is not empty")
	keysOnly := cmd.Flags().Bool("keys", false, "after a restore: keep the store, and open what was encrypted with keys newer than the backup")
	unlock := func() ([]age.Identity, error) { return a.backupIdentities(*identityFile) }
	a.jsonFlag(cmd)
	return a.onConfig(cmd, func(cfg node.Config, args []string) error {
		if *keysOnly {
			return a.restoreKeys(cmd.Context(), cfg, args[0], unlock)
		}
		if state, _ := control.View(cfg.Home); state.Node != nil {
			return errors.New("the node has the store open; run `engrim node stop` first")
		}
		done, err := transfer.Restore(cfg, args[0], *force, unlock)
		if err != nil {
			return err
		}
		if a.json {
			err = a.printJSON(done)
		} else {
			a.printf("restored %s from %s\n", english.Plural(done.Records, "record", ""), args[0])
		}
		if done.Displaced != "" {
			a.notef("the store that was here is now %s; `engrim merge` can bring its records in", done.Displaced)
		}
		if done.Former != "" {
			if _, err := a.inherit(cmd.Context(), done.Key); err != nil {
				a.notef("could not take over the old machine's newer keys: %s; try `engrim restore --keys`", errorLine(err))
			}
			a.notef("this machine has joined as a new machine; if the old one is lost, run `engrim unpair %s`", done.Former)
			a.keepRunning(cmd.Context())
		}
		return err
	})
}

func (a *app) restoreKeys(ctx context.Context, cfg node.Config, file string, unlock func() ([]age.Identity, error)) error {
	former, err := transfer.BackupKey(cfg, file, unlock)
	if err != nil {
		return err
	}
	keys, err := a.inherit(ctx, former)
	if a.json {
		return a.sayJSON(err, map[string]int{"keys": keys})
	}
	return a.say(err, "took over %s with %s\n", english.Plural(keys, "newer key", ""), file)
}

// inherit fetches what has happened since a backup, and takes over the keys that
// its device was given in that time.
func (a *app) inherit(ctx context.Context, former *identity.Device) (keys int, err error) {
	m, err := a.membership()
	if err != nil {
		return 0, err
	}
	m.TrySync(ctx)
	return m.Inherit(former)
}

func (a *app) backupIdentities(file string) ([]age.Identity, error) {
	if file == "" {
		passphrase, err := a.passphrase("Passphrase of the backup: ")
		if err != nil {
			return nil, fmt.Errorf("%w, or pass --identity", err)
		}
		scrypt, err := age.NewScryptIdentity(passphrase)
		return []age.Identity{scrypt}, err
	}
	text, err := infile.ReadGiven(file)
	if err != nil {
		return nil, err
	}
	// A key that comes back from a password manager or from paper has margins, which age refuses.
	lines := strings.Split(decode.Text(text), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	identities, err := age.ParseIdentities(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil {
		return nil, fmt.Errorf("%s is no age identity file: %w", file, err)
	}
	return identities, nil
}
