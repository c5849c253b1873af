package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// misused words what is wrong with a command line, where cobra and pflag count "arg(s)" or list groups of flags.
func misused(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", reworded(cmd, err), cmd.CommandPath())
}

func reworded(cmd *cobra.Command, err error) error {
	if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		return fmt.Errorf("--%s needs a value", bare.GetFlag().Name)
	}
	var word string
	text := err.Error()
	scans := func(format string) bool { _, err := fmt.Sscanf(text, format, &word); return err == nil }
	switch {
	case cmd.HasSubCommands() && scans("unknown command %q"):
		return unknownCommand(cmd, word)
	case scans("unknown command %q"), strings.Contains(text, " arg(s)"): // cobra takes a stray word for a subcommand, even where there is none
		return miscounted(cmd, cmd.Flags().Args())
	case scans("required flag(s) %q"):
		return fmt.Errorf("--%s is required", word)
	case strings.HasSuffix(text, "] were all set"):
		flags := text[strings.LastIndex(text, "[")+1 : strings.LastIndex(text, "]")]
		return fmt.Errorf("%s cannot be used together", english.WordSeries(strings.Fields("--"+strings.ReplaceAll(flags, " ", " --")), "and"))
	}
	return err
}

// unknownCommand names the commands that word is closest to.
func unknownCommand(parent *cobra.Command, word string) error {
	for typos := 1; typos <= min(len(word)/2, 2); typos++ {
		parent.SuggestionsMinimumDistance = typos
		if near := parent.SuggestionsFor(word); len(near) > 0 {
			for i, name := range near {
				near[i] = "`" + parent.CommandPath() + " " + name + "`"
			}
			return fmt.Errorf("unknown command %q; you may mean %s", word, english.WordSeries(near, "or"))
		}
	}
	return fmt.Errorf("unknown command %q", word)
}

// miscounted names the first word too many, or else the first that is missing.
func miscounted(cmd *cobra.Command, args []string) error {
	form := "`" + cmd.Parent().CommandPath() + " " + cmd.Use + "`"
	for taken := len(args) - 1; taken >= 0; taken-- {
		if cmd.ValidateArgs(args[:taken]) != nil {
			continue
		} else if !strings.Contains(cmd.Use, " ") {
			return fmt.Errorf("%s takes only flags, and %q is none", form, args[taken])
		}
		return fmt.Errorf("%q is one word too many; the form is %s, with quotes around text that has spaces", args[taken], form)
	}
	missing := "an argument"
	if wanted := strings.Fields(cmd.Use)[1:]; len(args) < len(wanted) && !strings.ContainsAny(wanted[len(args)], "([") {
		missing = strings.TrimSuffix(wanted[len(args)], "…")
	}
	return fmt.Errorf("%s is missing; the form is %s", missing, form)
}

// otherNames returns what people try for a command, by the habits of other tools.
func otherNames(command string) []string {
	switch command {
	case "add":
		return []string{"remember", "new", "save"}
	case "recall":
		return []string{"search", "find", "query"}
	case "forget":
		return []string{"delete", "remove", "erase"}
	case "setup":
		return []string{"init", "install"}
	}
	return nil
}
