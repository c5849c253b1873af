package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/hosts/hook"
	"engrim/node"
	"engrim/node/agent"
	"engrim/node/brief"
	"engrim/node/config"
)

func (a *app) hookCommands() []*cobra.Command {
	return []*cobra.Command{a.hookCommand(), a.assistCommand(), a.statusLineCommand(), a.logCommand()}
}

// isHook reports whether a host, rather than a person, gets this command's exit status.
func isHook(cmd *cobra.Command, args []string) bool {
	switch cmd.Name() {
	case "hook", "assist", "statusline":
		return true
	case "log":
		return slices.Contains(args, "--hook") || slices.Contains(args, "--hook=true")
	case "sync":
		return slices.Contains(args, "--claude")
	}
	return false
}

// failOpen logs why a hook could not run, or tells the person who typed it. Hosts take a failing status for "block".
func (a *app) failOpen(cmd *cobra.Command, cause error) {
	typed := isTerminal(a.stdin) && isTerminal(a.stderr)
	if cfg, err := a.config(); err == nil && !typed {
		hook.LogFailure(cfg.Home, cmd.Name(), cause)
	}
	if typed || cmd.Name() == "sync" { // which people's scripts run too
		a.notef("%s", errorLine(cause))
	}
}

// payload is the host's input, or nil when a person is trying the command out.
func (a *app) payload() io.Reader {
	if isTerminal(a.stdin) {
		return nil
	}
	return a.stdin
}

func (a *app) runHook(req hook.Request) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	if req.Repo { // in a worktree, Git sets this for the alias that runs the hook, and a node that starts now would inherit it
		_ = os.Unsetenv("GIT_DIR")
	}
	req.Project, req.Stdin, req.Strict = a.projectName, a.payload(), req.Strict || strictByEnv()
	reply := (&hook.Driver{Config: cfg}).Run(req)
	fmt.Fprint(a.stdout, reply.Stdout)
	fmt.Fprint(a.stderr, reply.Stderr)
	if reply.Exit != 0 {
		return exitError{code: reply.Exit}
	}
	return nil
}

func strictByEnv() bool { return config.EnvTrue("ENGRIM_STRICT") || config.EnvTrue("ENGRIM_GATE") }

func strictFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "strict", false, "hold the agent back while decisions are unrecorded (default $ENGRIM_STRICT)")
	aliasFlag(cmd, "gate", "strict")
}

func repoFlag(cmd *cobra.Command, value *bool) {
	cmd.Flags().BoolVar(value, "repo", false, "for a repository's hook: do nothing if the agent runs another of engrim's too")
}

func agentFlag(cmd *cobra.Command, value *string) {
	var names []string
	for _, a := range agent.All() {
		names = append(names, a.Name)
	}
	cmd.Flags().StringVar(value, "agent", names[0], "the `agent` that calls, and whose format to answer in")
	complete(cmd, "agent", names)
}

func (a *app) hookCommand() *cobra.Command {
	req := hook.Request{Ask: brief.Usual()}
	cmd := &cobra.Command{
		Use:   "hook",
		Short: "For agents' hooks: answer an event, by default with the start pack",
		Long: `Reads an agent's JSON payload on standard input and answers in that agent's format.
It exits with 0 whatever goes wrong; engrim doctor shows what did.`,
		Example: `  echo '{"cwd": "."}' | engrim hook` + "\n  engrim hook --agent gemini --event prompt < payload.json",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.runHook(req) },
	}
	agentFlag(cmd, &req.Agent)
	cmd.Flags().StringVar(&req.Event, "event", "", "the `moment`: "+strings.Join(hook.Events(), ", ")+" (default: a start, unless the payload is of a tool or a subagent)")
	complete(cmd, "event", hook.Events())
	cmd.Flags().IntVarP(&req.Ask.Budget, "budget", "b", req.Ask.Budget, "the pack's size in `characters`")
	cmd.Flags().BoolVar(&req.NoCatchUp, "no-sync", false, "don't first read the agent's own notes and earlier transcripts")
	strictFlag(cmd, &req.Strict)
	repoFlag(cmd, &req.Repo)
	a.projectFlag(cmd)
	return cmd
}

func (a *app) assistCommand() *cobra.Command {
	req := hook.Request{Event: hook.Prompt, Ask: brief.Usual()}
	cmd := &cobra.Command{
		Use:     "assist",
		Short:   "For agents' hooks: the records that bear on a prompt",
		Example: `  echo '{"prompt": "how do we store orders?"}' | engrim assist`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("budget") && !cmd.Flags().Changed("history-budget") { // whoever sets a bound means all that is told
				req.Ask.HistoryBudget = req.Ask.PromptBudget
			}
			return a.runHook(req)
		},
	}
	cmd.Flags().IntVar(&req.Ask.HistoryBudget, "history-budget", req.Ask.HistoryBudget, "quote past conversations and commits while a prompt and its files have had fewer `characters`")
	cmd.Flags().IntVarP(&req.Ask.Limit, "limit", "k", req.Ask.Limit, "at most `N` records")
	cmd.Flags().IntVarP(&req.Ask.PromptBudget, "budget", "b", req.Ask.PromptBudget, "their size in `characters`")
	repoFlag(cmd, &req.Repo)
	a.projectFlag(cmd)
	return cmd
}

func (a *app) statusLineCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "statusline", Short: "For agents' status bars: one line on the project's memory", Example: "  engrim statusline"}
	a.projectFlag(cmd)
	return a.onConfig(cmd, func(cfg node.Config, _ []string) error {
		a.printf("%s\n", (&hook.Driver{Config: cfg}).StatusLine(a.projectName, a.payload()))
		return nil
	})
}
