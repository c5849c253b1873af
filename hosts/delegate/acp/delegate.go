// Package acp hands a task to a coding agent over the Agent Client Protocol,
// with what the project remembers, and records what comes back.
//
// [Find] names the agents and [Task.Run] tries them in turn.
package acp

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"engrim/hosts/delegate/approval"
	"engrim/node"
	"engrim/node/brief"
	"engrim/node/excerpt"
	"engrim/node/journal"
	"engrim/node/redact"
)

// source names delegation in the event log.
const source = "delegate"

// A Task is work to hand over.
type Task struct {
	Text    string
	Agents  []Agent // the first, and those to fall back on
	Timeout time.Duration

	Node    *node.Node
	Project node.Project
	Dir     string // where the agent works; no file outside is served
	Gate    *approval.Gate
	Yes     bool // another agent may go on in a tree that one has left half changed

	Engrim string // the program whose MCP server the agent gets

	Stdout   io.Writer // the agent's words
	Progress io.Writer

	session string
}

// Run returns the proposal that sums up the outcome, or none while the project's capture is off.
func (t *Task) Run(ctx context.Context) (node.Written, error) {
	t.session = "delegate-" + rand.Text()[:16]
	brief, err := t.brief()
	if err != nil {
		return node.Written{}, err
	}
	asked, err := t.log(journal.Event{Role: "user", Content: t.Text})
	if err != nil {
		return node.Written{}, err
	}
	var failures []string
	for i, agent := range t.Agents {
		before, last := "", i == len(t.Agents)-1
		if !last {
			before = t.snapshot()
		}
		r := &run{Task: t, agent: agent}
		err := r.drive(ctx, brief)
		if err == nil {
			return t.propose(r, asked)
		}
		failure := redact.Masked(fmt.Sprintf("%s: %v", agent.name(), err))
		if ctx.Err() != nil {
			failure = "cancelled"
		}
		_, _ = t.log(journal.Event{Kind: "task.failed", Content: failure}) // the error below says the same
		if failures = append(failures, failure); last || ctx.Err() != nil || errors.Is(err, errGaveUp) {
			break
		}
		next := t.Agents[i+1].name()
		fmt.Fprintf(t.Progress, "· %s\n", approval.Visible(failure))
		if r.prompted && (r.acted || before == "" || t.snapshot() != before) && !t.Yes &&
			!t.Gate.Confirm(ctx, "It may have changed files. Have "+next+" start over in them as they are?") {
			failures = append(failures, "it may have changed files, so "+next+" did not take over; look at them, or pass --yes")
			break
		}
	}
	return node.Written{}, errors.New(strings.Join(failures, "; "))
}

// brief is the pack, and then what bears on the task, which is longer than most prompts.
func (t *Task) brief() (string, error) {
	ask := brief.Usual()
	ask.Prompt, ask.PromptBudget, ask.Limit, ask.Preview = t.Text, 2000, 8, true
	ask.To = source
	told, err := t.Node.Brief.Tell(t.Project, ask)
	if told.Start.Blank {
		return "", err
	}
	return told.Text, err
}

// log appends an event of this task and returns its uid.
func (t *Task) log(e journal.Event) ([]string, error) {
	e.Source, e.Session, e.Content = source, t.session, journal.FitEvent(e.Content)
	done, err := t.Node.Journal.Append(t.Project, e)
	return done.UIDs, err
}

func (t *Task) propose(r *run, asked []string) (node.Written, error) {
	ended, err := t.log(journal.Event{Kind: "task.completed", Content: r.agent.name() + ": " + t.Text})
	if err != nil || len(ended) == 0 {
		return node.Written{}, err
	}
	// Masked before they are cut, since half a secret is no longer recognised.
	task, answer := redact.Masked(t.Text), redact.Masked(r.answer)
	summary := "Delegated: " + opening(task)
	if answer != "" {
		summary, ended = opening(answer), r.answerUID
	}
	detail := fmt.Sprintf("Task for %s: %s\n\n%s", r.agent.name(), excerpt.Of(task, 2000), excerpt.Of(answer, 6000))
	if len(r.denied) > 0 {
		detail += "\n\nDenied: " + excerpt.Clip(strings.Join(r.denied, "; "), 1000)
	}
	return t.Node.Add(node.Add{
		Type: "state", Summary: summary, Detail: strings.TrimSpace(detail), Source: source,
		Evidence: append(asked, ended...), Private: true, Propose: true, Writing: node.Writing{Project: t.Project.Name, Agent: r.agent.writer()},
	})
}

// opening is the first line of text as a summary, which never ends within a sentence.
func opening(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if part := excerpt.Of(line, 400); part != excerpt.Cut {
		return part
	}
	return excerpt.Whole(line, 1000)
}

func firstLine(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(redact.Masked(text)), "\n")
	return excerpt.Clip(line, limit)
}

// snapshot changes when a file of the project does, since an agent need not say
// what it has done. It is empty for a tree too large to tell.
func (t *Task) snapshot() string {
	sum, left := sha256.New(), 200_000
	err := filepath.WalkDir(t.Dir, func(path string, d fs.DirEntry, err error) error {
		if left--; left < 0 {
			return fs.ErrInvalid
		} else if err != nil {
			return fs.SkipDir
		}
		if d.IsDir() && (d.Name() == ".git" || d.Name() == "node_modules" || path == t.Node.Config().Home) {
			return fs.SkipDir
		}
		if info, err := d.Info(); err == nil && !d.IsDir() {
			fmt.Fprintln(sum, path, info.Size(), info.ModTime().UnixNano())
		}
		return nil
	})
	if err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}
