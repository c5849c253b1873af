package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"engrim/hosts/doctor"
	"engrim/node"
	"engrim/node/config"
	"engrim/node/team"
)

// An app is one run of the program.
type app struct {
	args           []string // with every flag spelt out
	stdin          io.Reader
	stdout, stderr io.Writer

	// The flags that many commands share.
	db          string
	yes         bool
	json        bool
	projectName string

	syncs bool          // see [node.Config.Syncs]
	wait  time.Duration // for the write lock; zero for the default
	node  *node.Node    // opened on first use
}

func (a *app) config() (node.Config, error) {
	cfg, err := config.FromEnv()
	if a.db != "" {
		cfg.DB = a.db
	}
	cfg.Wait, cfg.Syncs, cfg.Program = a.wait, a.syncs, os.Executable
	return doctor.UnderTest(cfg), err
}

// open returns the node, for whoever runs the command.
func (a *app) open() (*node.Node, error) {
	if a.node != nil {
		return a.node, nil
	}
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	cfg.Notify = func(message string) { a.notef("%s", message) }
	n, err := node.Open(cfg)
	if err == nil {
		a.node = n.As(a.caller())
	}
	return a.node, err
}

func (a *app) close() {
	if a.node != nil {
		_ = a.node.Close() // every write is already on disk
		a.node = nil
	}
}

// project opens the node and resolves -p.
func (a *app) project() (*node.Node, node.Project, error) {
	n, err := a.open()
	if err != nil {
		return nil, node.Project{}, err
	}
	return n.In(node.Writing{Project: a.projectName})
}

// on makes cmd run with what get returns. Unless cmd says otherwise, it takes no arguments.
func on[T any](cmd *cobra.Command, get func() (T, error), run func(T, []string) error) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		got, err := get()
		if err != nil {
			return err
		}
		return run(got, args)
	}
	return cmd
}

// onConfig makes cmd run with this machine's configuration, and opens nothing.
func (a *app) onConfig(cmd *cobra.Command, run func(cfg node.Config, args []string) error) *cobra.Command {
	return on(cmd, a.config, run)
}

// onNode makes cmd run on the opened node.
func (a *app) onNode(cmd *cobra.Command, run func(n *node.Node, args []string) error) *cobra.Command {
	return on(cmd, a.open, run)
}

// inProject gives cmd the flag -p and makes it run in that project.
func (a *app) inProject(cmd *cobra.Command, run func(n *node.Node, p node.Project, args []string) error) *cobra.Command {
	a.projectFlag(cmd)
	return a.onNode(cmd, func(_ *node.Node, args []string) error {
		n, p, err := a.project()
		if err != nil {
			return err
		}
		return run(n, p, args)
	})
}

// namesOrAll returns the names of p, or nil, which stands for every project.
func namesOrAll(p node.Project, all bool) []string {
	if all {
		return nil
	}
	return p.Names
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// confirm returns nil once the user has said yes, here or with --yes.
func (a *app) confirm(question string) error {
	if a.yes {
		return nil
	}
	if !isTerminal(a.stdin) {
		return fmt.Errorf("%s There is no terminal to ask at; %w", question, team.ErrUnasked)
	}
	fmt.Fprintf(a.stderr, "%s [y/N] ", printable(question))
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errors.New("cancelled; nothing was changed")
	}
	return nil
}
