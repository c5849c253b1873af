// Package approval is the one gate that delegated agents and gateway tools pass
// before they do something destructive or unknown.
//
// [Gate.Ask] holds an action until a person answers: at the terminal, with
// "engrim approve", or on the web page. No answer is a no, a yes holds once, and
// no flag says yes.
package approval

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"engrim/node"
	"engrim/node/inert"
	"engrim/node/journal"
)

// ErrDenied is matched by every error of [Gate.Ask].
var ErrDenied = errors.New("denied")

const defaultPatience = 5 * time.Minute

// A Gate asks about one action at a time.
type Gate struct {
	Node *node.Node
	// Keys is where a person types, or nil. See [Terminal].
	Keys io.Reader
	// Out is where the gate says what it is holding.
	Out io.Writer
	// Wait makes an action wait for the inbox where there are no Keys. Otherwise it is denied at once.
	Wait bool
	// Patience is how long an action waits for its answer; zero is five minutes.
	Patience time.Duration

	mu    sync.Mutex
	typed chan string
}

func (g *Gate) patience() time.Duration { return cmp.Or(g.Patience, defaultPatience) }

func isYes(line string) bool {
	line = strings.ToLower(strings.TrimSpace(line))
	return line == "y" || line == "yes"
}

// Terminal returns f if a person is at it, and otherwise nil: a pipe cannot answer for one.
func Terminal(f *os.File) io.Reader {
	if term.IsTerminal(int(f.Fd())) {
		return f
	}
	return nil
}

// Ask returns nil if a person allows the action. Either way the outcome is logged.
func (g *Gate) Ask(ctx context.Context, p node.Project, a node.Action) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	log := func(kind, text string) error {
		_, err := g.Node.Journal.Append(p, journal.Event{Source: a.Source, Session: a.Session, Kind: kind, Content: journal.FitEvent(text)})
		return err
	}
	why := "nobody is at a terminal, and --wait was not given"
	if g.Keys != nil || g.Wait {
		a.Expires = time.Now().Add(g.patience())
		held, err := g.Node.HoldAction(p, a)
		if err != nil {
			why = err.Error()
		} else {
			_ = log("approval.requested", held.Summary+"\n"+held.Detail) // the verdict's event is the one that must be written
			held.Summary, held.Detail = a.Summary, a.Detail              // the terminal gets it unmasked, since a mask could hide part of a command
			why = g.await(ctx, held)
		}
	}
	if why == "" {
		err := log("approval.granted", a.Summary)
		if err == nil {
			return nil
		}
		why = "the approval could not be logged: " + err.Error()
	}
	_ = log("approval.denied", a.Summary+"\n"+why) // it is denied regardless
	return fmt.Errorf("%w: %s", ErrDenied, why)
}

// await returns why the action is denied, or "" if it is allowed.
func (g *Gate) await(ctx context.Context, a node.Action) (why string) {
	typed := g.lines()
	fmt.Fprintf(g.Out, "\n%s wants to: %s\n", Visible(a.Source), Visible(a.Summary))
	for line := range strings.Lines(a.Detail) {
		fmt.Fprintf(g.Out, "  | %s\n", Visible(strings.TrimSuffix(line, "\n")))
	}
	if typed != nil {
		fmt.Fprint(g.Out, "Allow it, this once? [y/N] ")
	} else {
		fmt.Fprintf(g.Out, "Waiting up to %s for `engrim approve %s` or `engrim reject %[2]s`.\n", g.patience(), a.ID)
	}

	ctx, cancel := context.WithDeadline(ctx, a.Expires)
	defer cancel()
	poll := time.NewTicker(100 * time.Millisecond)
	defer poll.Stop()
	entered := false
	for answered := false; !answered && ctx.Err() == nil; {
		select {
		case line := <-typed:
			entered = true
			_, _ = g.Node.AnswerAction(a.ID, isYes(line)) // unless the inbox was first
			answered = true
		case <-poll.C:
			answered, _ = g.Node.ActionAnswered(a.ID)
		case <-ctx.Done():
		}
	}
	if typed != nil && !entered {
		fmt.Fprintln(g.Out) // the question's line is still open
	}
	switch answer, err := g.Node.ReleaseAction(&a); {
	case err != nil:
		return err.Error()
	case errors.Is(ctx.Err(), context.Canceled):
		return "it was cancelled"
	case answer == node.Allowed:
		return ""
	case answer == node.Denied:
		return "a person said no"
	}
	return "nobody answered in time"
}

// lines returns what is typed from now on. A line typed earlier was not an answer to this action.
func (g *Gate) lines() <-chan string {
	if g.Keys == nil {
		return nil
	}
	if g.typed == nil {
		g.typed = make(chan string)
		go func() {
			defer close(g.typed) // the end of input is a no
			for lines := bufio.NewScanner(g.Keys); lines.Scan(); {
				g.typed <- lines.Text()
			}
		}()
	}
	for {
		select {
		case _, open := <-g.typed:
			if open {
				continue
			}
		case <-time.After(50 * time.Millisecond):
		}
		return g.typed
	}
}

// Confirm asks a question that is no action, and reports whether the answer is yes.
func (g *Gate) Confirm(ctx context.Context, question string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	typed := g.lines()
	if typed == nil {
		return false
	}
	fmt.Fprintf(g.Out, "%s [y/N] ", question)
	select {
	case line := <-typed:
		return isYes(line)
	case <-ctx.Done():
		return false
	}
}

// Visible spells out the characters by which text could hide part of itself on a terminal.
func Visible(text string) string { return strings.ReplaceAll(inert.Spell(text), "\n", `\u000a`) }
