package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"filippo.io/age"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"engrim/node"
)

// passphrase takes a backup's passphrase from ENGRIM_PASSPHRASE, or asks for it.
func (a *app) passphrase(prompts ...string) (string, error) {
	if given := os.Getenv("ENGRIM_PASSPHRASE"); given != "" {
		return given, nil
	}
	if !isTerminal(a.stdin) {
		return "", errors.New("there is no terminal to ask for the passphrase at; set ENGRIM_PASSPHRASE")
	}
	var first string
	for i, prompt := range prompts {
		fmt.Fprint(a.stderr, prompt)
		typed, err := term.ReadPassword(int(a.stdin.(*os.File).Fd()))
		fmt.Fprintln(a.stderr)
		switch {
		case err != nil:
			return "", err
		case len(typed) == 0:
			return "", errors.New("the passphrase is empty; nothing was done")
		case i > 0 && string(typed) != first:
			return "", errors.New("the two passphrases differ; nothing was done")
		}
		first = string(typed)
	}
	return first, nil
}

// backupRecipients returns whom to encrypt a backup to: the given age public
// keys, or else a passphrase.
func (a *app) backupRecipients(keys []string) ([]age.Recipient, error) {
	if len(keys) > 0 {
		recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(keys, "\n")))
		if err != nil {
			return nil, usage("--recipient takes an age public key (age1...): %w", err)
		}
		return recipients, nil
	}
	passphrase, err := a.passphrase("Passphrase for the backup: ", "The same again: ")
	if err != nil && a.yes && !isTerminal(a.stdin) {
		passphrase, err = rand.Text(), nil
		a.notef("keep this passphrase, as the backup does not open without it: %s", passphrase)
	}
	if err != nil {
		return nil, err
	}
	recipient, err := age.NewScryptRecipient(passphrase)
	return []age.Recipient{recipient}, err
}

func (a *app) backupCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "backup DEST", Short: "Copy your memory to a file", Example: "  engrim backup ~/backups/memory.db\n  engrim backup --encrypt ~/backups/engrim.age", Args: cobra.ExactArgs(1)}
	force := cmd.Flags().Bool("force", false, "replace DEST if it exists")
	encrypt := cmd.Flags().Bool("encrypt", false, "write one age file, keys included, for restore; asks for a passphrase or reads ENGRIM_PASSPHRASE")
	keys := cmd.Flags().StringArrayP("recipient", "r", nil, "encrypt to this age public `key` instead of a passphrase")
	a.jsonFlag(cmd)
	return a.inProject(cmd, func(n *node.Node, _ node.Project, args []string) (err error) {
		dest, recipients := args[0], []age.Recipient(nil)
		if _, err := os.Stat(dest); err == nil && !*force {
			return fmt.Errorf("%s exists; pass --force to replace it", dest)
		}
		if !*encrypt && len(*keys) == 0 {
			err = n.Transfer.Backup(dest)
		} else if recipients, err = a.backupRecipients(*keys); err == nil {
			err = n.Transfer.BackupEncrypted(dest, recipients...)
		}
		if err != nil {
			return err
		}
		c, err := n.Census()
		if a.json {
			return a.sayJSON(err, map[string]any{"records": c.Records, "active": c.Active, "dest": dest})
		}
		return a.say(err, "backed up %s, %d active -> %s\n", english.Plural(c.Records, "record", ""), c.Active, dest)
	})
}
