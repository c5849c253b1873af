package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"engrim/hosts/hook"
	"engrim/hosts/ingest"
	"engrim/node"
	"engrim/node/agent"
	"engrim/node/journal"
)

func (a *app) logCommand() *cobra.Command {
	var (
		req             = hook.Request{Event: hook.Stop}
		turn            journal.Event
		file            string
		asHook, reindex bool
	)
	cmd := &cobra.Command{
		Use:   "log",
		Short: "Add turns to the log of conversations",
		Long: `Add to the project's log of conversations, with secrets masked. Hooks do this for you.
The log stays on this machine unless you turn on the setting events.sync.`,
		Example: `  engrim log -r user -c "We ship on Thursdays"
  engrim log --from-transcript rollout.jsonl --agent codex
  engrim log --reindex --include-thinking`,
		Args: cobra.NoArgs,
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		if asHook {
			return a.runHook(req)
		}
		if !reindex && file == "" && (turn.Role == "" || turn.Content == "") {
			return errors.New("nothing to log; give -r with -c, or --from-transcript, --hook or --reindex")
		}
		n, p, err := a.project()
		if err == nil {
			err = a.noteCapture(n, p)
		}
		switch {
		case err != nil:
			return err
		case reindex:
			in, files, err := ingest.Reindex(n, p, req.Thinking)
			return a.say(err, "reindexed %s, %d new, from %s still on disk -> project=%s\n", english.Plural(in.Read, "turn", ""), in.Added, english.Plural(files, "transcript", ""), oneLine(p.Name))
		case file != "":
			return a.logTranscript(n, p, ingest.Source{Path: file, Host: *cmp.Or(given(cmd, "agent", req.Agent), new(string)), Session: turn.Session, Thinking: req.Thinking})
		}
		logged, err := n.Journal.Log(p, []journal.Event{turn})
		if err == nil {
			a.printf("logged %s -> project=%s\n", english.Plural(logged.Added, "turn", ""), oneLine(p.Name))
			a.noteMasked(logged.Masked)
		}
		return err
	}
	f := cmd.Flags()
	f.StringVarP(&turn.Role, "role", "r", "", "`who` spoke: user or assistant")
	f.StringVarP(&turn.Content, "content", "c", "", "the `text` of the turn")
	f.StringVar(&turn.Session, "session", "", "the conversation's `id`")
	f.StringVar(&file, "from-transcript", "", "log an agent's transcript `file`; the agent is recognised unless --agent names it")
	f.BoolVar(&asHook, "hook", false, "for hooks: log the turn that the payload on standard input ends")
	f.BoolVar(&req.Thinking, "include-thinking", false, "also keep the agent's reasoning")
	f.BoolVar(&reindex, "reindex", false, "read the project's transcripts again, as far as they still exist")
	agentFlag(cmd, &req.Agent)
	strictFlag(cmd, &req.Strict)
	repoFlag(cmd, &req.Repo)
	a.projectFlag(cmd)
	return cmd
}

func (a *app) logTranscript(n *node.Node, p node.Project, f ingest.Source) error {
	if named, known := agent.Find(f.Host); known {
		f.Host = named.Name
	} else if f.Host != "" {
		return usage("unknown agent %q; leave --agent out to have it recognised", f.Host)
	}
	in, err := f.Ingest(n, p)
	if err != nil {
		return err
	}
	a.printf("logged %s of %d in the transcript -> project=%s\n", english.Plural(in.Added, "turn", ""), in.Read, oneLine(p.Name))
	a.noteMasked(in.Masked)
	if problem := in.Problem(f.Path); problem != nil && in.Read == 0 {
		return fmt.Errorf("%w; a transcript is UTF-8 text with one object a line", problem)
	} else if problem != nil {
		a.notef("%v", problem)
	}
	if in.Unfinished {
		a.notef("the last line of %s is not one whole JSON object, and was left for later", f.Path)
	}
	return nil
}
