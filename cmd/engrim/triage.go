package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"engrim/node"
	"engrim/node/record"
	"engrim/node/request"
	"engrim/store/decode"
)

// errQuit ends a triage early.
var errQuit = errors.New("quit")

// triage asks about each proposal in turn. Only a terminal gets here, so a pipe cannot answer for the person.
func (a *app) triage(n *node.Node, inbox []record.Proposal) error {
	in := bufio.NewReader(a.stdin)
	for i := 0; i < len(inbox); i++ {
		// Sync, or an earlier verdict, may have changed or settled it meanwhile.
		p, _, err := n.Proposal(node.Reject{One: node.One{ID: request.ID(fmt.Sprint(inbox[i].ID))}})
		if errors.Is(err, node.ErrInvalid) || errors.Is(err, node.ErrNotFound) {
			continue
		} else if err != nil {
			return err
		}
		switch err := a.triageOne(n, in, p); {
		case errors.Is(err, errQuit):
			return nil
		case errors.Is(err, node.ErrChanged):
			a.notef("#%d changed while you were reading; here it is again", p.ID)
			i--
		case errors.Is(err, node.ErrInvalid):
			a.notef("%v", err)
			i--
		case err != nil && !errors.Is(err, node.ErrNotFound):
			return err
		}
	}
	return nil
}

func (a *app) triageOne(n *node.Node, in *bufio.Reader, p record.Proposal) error {
	if err := n.MarkShown(p); err != nil {
		return err
	}
	edit := new(node.Revision)
	for seen := (node.Reject{One: node.One{ID: request.ID(fmt.Sprint(p.ID))}, Version: p.Version}); ; {
		a.printf("\n")
		a.printProposal(p)
		choices := "[a]pprove, [e]dit, [r]eject, [s]kip, [q]uit?"
		if p.Shares {
			choices = "[a]pprove, approve as [p]rivate, [e]dit, [r]eject, [s]kip, [q]uit?"
		}
		answer, err := a.ask(in, choices)
		if err != nil {
			return err
		}
		switch strings.ToLower(answer) {
		case "p", "private":
			edit.Private = new(true)
			fallthrough
		case "a", "approve", "accept", "y", "yes":
			w, err := n.Approve(node.Approve{Reject: seen, Edit: edit})
			if err == nil {
				a.printVerdict("approved", p, w)
			}
			return err
		case "r", "reject":
			w, err := n.Reject(seen)
			if err == nil {
				a.printVerdict("rejected", p, w)
			}
			return err
		case "e", "edit":
			summary, detail, err := a.reword(in, n.Config().Home, p.Summary, p.DetailText())
			if err != nil {
				return err
			}
			p.Summary, edit.Summary = summary, &summary
			if p.Detail != nil || detail != "" {
				p.Detail, edit.Detail = &detail, &detail
			}
		case "s", "skip", "":
			return nil
		case "q", "quit":
			return errQuit
		}
	}
}

func (a *app) ask(in *bufio.Reader, question string) (string, error) {
	a.printf("%s ", a.paint(bold, question))
	answer, err := in.ReadString('\n')
	if err != nil {
		a.printf("\n")
		return "", errQuit
	}
	return strings.TrimSpace(answer), nil
}

// reword lets the person change a summary and a detail, in their editor if they have named one.
func (a *app) reword(in *bufio.Reader, dir, summary, detail string) (string, string, error) {
	editor := strings.Fields(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if len(editor) == 0 {
		newSummary, err := a.ask(in, "summary (Enter keeps it):")
		if err != nil {
			return "", "", err
		}
		newDetail, err := a.ask(in, "detail (Enter keeps it):")
		return cmp.Or(newSummary, summary), cmp.Or(newDetail, detail), err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", "", err
	}
	f, err := os.CreateTemp(dir, "proposal-*.txt")
	if err != nil {
		return "", "", err
	}
	defer os.Remove(f.Name())
	_, err = fmt.Fprintf(f, "%s\n\n%s\n", oneLine(summary), detail)
	if err := errors.Join(err, f.Close()); err != nil {
		return "", "", err
	}
	cmd := exec.Command(editor[0], append(editor[1:], f.Name())...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = a.stdin, a.stdout, a.stderr
	if err := cmd.Run(); err != nil {
		return "", "", fmt.Errorf("the editor failed (%w), so the proposal is as it was; check $EDITOR", err)
	}
	saved, err := os.ReadFile(f.Name())
	newSummary, newDetail, _ := strings.Cut(strings.TrimSpace(decode.Text(saved)), "\n")
	return newSummary, strings.TrimSpace(newDetail), err
}
