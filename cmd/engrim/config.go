package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/node"
	"engrim/node/journal"
)

func (a *app) configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config [KEY [VALUE]]",
		Short:   "Show or change this machine's settings",
		Example: "  engrim config\n  engrim config events.keep_days 90\n  engrim config consolidate.every 6h\n  engrim config mask.words \"Acme, Project Falcon\"",
		Args:    cobra.MaximumNArgs(2),
	}
	for _, s := range journal.Settings() {
		cmd.ValidArgs = append(cmd.ValidArgs, s.Key+"\t"+s.About)
	}
	a.jsonFlag(cmd)
	return a.onNode(cmd, func(n *node.Node, args []string) error {
		chosen := slices.DeleteFunc(journal.Settings(), func(s journal.Setting) bool { return len(args) > 0 && !strings.EqualFold(s.Key, args[0]) })
		if len(chosen) == 0 {
			return usage("there is no setting %q; `engrim config` lists them", args[0])
		}
		if len(args) == 2 {
			defer a.flushQueue(n) // what waits there was masked under the old settings
			if err := n.Journal.Change(chosen[0], args[1], a.confirm); err != nil {
				return err
			}
		}
		values := map[string]any{}
		for _, s := range chosen {
			value, err := n.Journal.Setting(s)
			words, hidden := value.(journal.Words)
			if hidden && len(args) == 0 {
				value = len(words) // they are secrets, and shown only if asked for by name
			}
			if values[s.Key] = value; err != nil {
				return err
			}
			if on, ok := value.(bool); ok {
				value = onOff(on)
			} else if count, ok := value.(int); ok && hidden {
				value = english.Plural(count, "word", "")
			}
			if text := oneLine(fmt.Sprint(value)); !a.json && len(args) == 1 {
				a.printf("%s\n", text)
			} else if !a.json {
				a.printf("%-21s %-8s %s\n", s.Key, text, a.paint(dim, s.About))
			}
		}
		if a.json {
			return a.printJSON(values)
		}
		return nil
	})
}
