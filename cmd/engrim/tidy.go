package main

import (
	"bufio"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"engrim/node"
)

func (a *app) tidyCommand() *cobra.Command {
	return verb(a, &cobra.Command{
		Use:   "tidy",
		Short: "List duplicates, contradictions and doubtful records, with remedies",
		Long: "List the project's duplicates, contradictions and doubtful records, each with the command that mends it.\n" +
			"At a terminal it offers each remedy. These are guesses, so elsewhere it changes nothing, even with --yes.",
		Example: "  engrim tidy\n  engrim tidy --json",
	}, node.Tidy{}, "", func(n *node.Node, req node.Tidy) (node.Findings, error) {
		if a.db != "" {
			db, err := filepath.Abs(a.db)
			if err != nil {
				return node.Findings{}, err
			}
			req.Options = []string{"--db", db}
		}
		return n.Tidy(req)
	}, func(req node.Tidy, found node.Findings) error {
		switch {
		case a.json:
			return a.printJSON(found.Findings)
		case len(found.Findings) == 0:
			a.printf("(nothing to tidy)\n")
		case isTerminal(a.stdin) && isTerminal(a.stdout):
			return a.offerRemedies(a.node, found.Findings, node.Writing(req.Reading))
		default:
			for _, f := range found.Findings {
				a.printFinding(f)
			}
		}
		return nil
	})
}

func (a *app) printFinding(f node.Finding) {
	a.printf("%s %s\n", a.paint(yellow, f.Kind+":"), oneLine(f.Note))
	for _, r := range f.Records {
		a.printRecord(r, false)
	}
	for i, c := range f.Remedies {
		a.printf("  %s\n     %s\n", a.paint(dim, fmt.Sprintf("%d. %s", i+1, oneLine(c.Does))), c.Command)
	}
	a.printf("\n")
}

// offerRemedies asks about each finding in turn. Only a terminal gets here, so a pipe cannot answer for the person.
func (a *app) offerRemedies(n *node.Node, findings []node.Finding, w node.Writing) error {
	in := bufio.NewReader(a.stdin)
	for _, f := range findings {
		a.printFinding(f)
		choice, err := a.choose(in, f.Remedies)
		if choice != nil {
			if err = n.Apply(*choice, w); err == nil {
				a.printf("done: %s\n\n", oneLine(choice.Does))
			}
		}
		switch {
		case errors.Is(err, errQuit):
			return nil
		case errors.Is(err, node.ErrChanged), errors.Is(err, node.ErrInvalid), errors.Is(err, node.ErrNotFound):
			a.notef("%v", err)
		case err != nil:
			return err
		}
	}
	return nil
}

// choose returns nil for a finding that is skipped.
func (a *app) choose(in *bufio.Reader, choices []node.Remedy) (*node.Remedy, error) {
	for {
		answer, err := a.ask(in, "Apply the first? [y]es, another's number, [n]o, [q]uit?")
		if err != nil {
			return nil, err
		}
		switch strings.ToLower(answer) {
		case "y", "yes":
			return &choices[0], nil
		case "n", "no", "s", "skip", "":
			return nil, nil
		case "q", "quit":
			return nil, errQuit
		}
		if i, _ := strconv.Atoi(answer); i >= 1 && i <= len(choices) {
			return &choices[i-1], nil
		}
	}
}
