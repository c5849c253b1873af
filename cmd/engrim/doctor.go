package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/hosts/doctor"
	"engrim/hosts/setup"
	"engrim/node"
	"engrim/node/inert"
	"engrim/node/version"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that everything works, and say how to mend what does not",
		Long: `Check everything, and give the next step for each problem. Hooks are really run, against a scratch store.
Exits with 1 if something is broken, except with --json.`,
		Example: "  engrim doctor\n  engrim doctor --fix      after moving or replacing the binary",
	}
	fix := cmd.Flags().Bool("fix", false, "first rewire the agents, log queued turns, fetch the model, start the node and offer to scrub secrets")
	a.jsonFlag(cmd)
	a.projectFlag(cmd)
	_ = cmd.Flags().MarkHidden("project") // the Python engrim takes it; the checks are of every project
	return a.onHosts(cmd, new(setup.Options), func(m *setup.Machine, cfg node.Config) error {
		d := doctor.Run(cmd.Context(), doctor.Exam{
			Version: version.String(), Config: cfg, Hosts: m, Open: a.open, Fix: *fix,
			Confirm: func(question string) error { return a.confirm(oneLine(question)) },
		})
		if a.json {
			line, err := inert.ASCIIJSON(d)
			var out bytes.Buffer
			if err = cmp.Or(err, json.Indent(&out, line, "", "  ")); err == nil {
				_, err = fmt.Fprintln(a.stdout, &out)
			}
			return err
		}
		return a.printDiagnosis(d)
	})
}

func (a *app) printDiagnosis(d doctor.Report) error {
	list := func(mark string, lines []string) {
		for _, line := range lines {
			a.printf("%s %s\n", mark, oneLine(line))
		}
	}
	list(a.paint(green, "fixed"), d.Fixes)
	list(a.paint(green, "✓"), d.Fine)
	list(a.paint(red, "✗"), d.Issues)
	list(a.paint(yellow, "!"), d.Warnings)
	for _, f := range d.Failures {
		a.printf("    %s %s: %s\n", a.paint(dim, f.Time.Local().Format("2006-01-02 15:04")), oneLine(f.Hook), clip(f.Cause, 240))
	}
	if len(d.Issues) > 0 {
		return fmt.Errorf("found %s; each ✗ line gives the next step", english.Plural(len(d.Issues), "problem", ""))
	}
	return nil
}
