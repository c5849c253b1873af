// Command engrim is memory for coding agents. It keeps a project's decisions in
// a local store, hands any agent the few that matter, and has engrimd replicate
// them between machines. Run "engrim --help" for its commands.
//
// Hosts start this program on every prompt, so it links no network stack and
// does nothing at start-up that the command at hand does not need.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"engrim/cmd/internal/handover"
	"engrim/cmd/internal/signals"
	"engrim/node/request"
	"engrim/node/version"
	"engrim/store/durable"
)

func main() {
	os.Exit(run(os.Args[1:]))
}

// An exitError ends the program with a code other than 1. Without a cause it prints nothing.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }
func (e exitError) Unwrap() error { return e.cause }

// usage reports a wrong command line.
func usage(format string, args ...any) error { return exitError{2, fmt.Errorf(format, args...)} }

func run(args []string) int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	defer a.close()
	root := a.root()
	// A hook runs on every prompt, and declaring all the other commands would take a twentieth of its time.
	if len(args) > 0 && slices.Contains([]string{"hook", "assist", "statusline", "log"}, args[0]) {
		root.AddCommand(a.hookCommands()...)
	} else {
		a.addCommands(root)
	}
	// Cobra ends each completion with a note for debugging, which PowerShell would show.
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		root.SetErr(io.Discard)
	}
	a.args = expandPrefixes(root, args)
	root.SetArgs(a.args)

	// Whatever fails before a command's own code runs is a usage error.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		if slices.Contains([]string{"backup", "restore", "export", "move"}, cmd.Name()) {
			signals.BeforeEnding(durable.Abandon)
		}
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[exitError](err)
	if isHook(cmd, a.args) && (!ok || exit.cause != nil) {
		a.failOpen(cmd, err)
		return 0
	} else if !ok && started && !errors.Is(err, request.ErrMalformed) {
		exit = exitError{1, err}
	} else if !ok {
		exit = exitError{2, misused(cmd, err)}
	}
	if exit.cause != nil {
		fmt.Fprintln(a.stderr, "engrim:", errorLine(exit.cause))
	}
	return exit.code
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "engrim",
		Short: "Memory for coding agents, on all your machines",
		Long:  "engrim keeps a project's decisions and facts, hands your coding agents the ones that matter,\nand syncs them, encrypted, between your machines and with your team.",
		Example: `  engrim setup                                   wire up the agents on this machine
  engrim add -t decision -s "Orders live in Postgres"
  engrim recall -q "which database"
  engrim pair                                    share this memory with another machine`,
		RunE:          a.serveOrHelp,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	// Not cobra's flag: wording that takes a template, and templates keep the linker from dropping unused methods.
	root.Flags().BoolP("version", "v", false, "print the version")
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVar(&a.db, "db", "", "the store's `file` (default $ENGRIM_DB, or memory.db in ~/.engrim)")
	root.PersistentFlags().BoolVarP(&a.yes, "yes", "y", false, "answer yes to any question")
	return root
}

func (a *app) addCommands(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, cmd := range commands {
			cmd.GroupID, cmd.SuggestFor = title, otherNames(cmd.Name())
			root.AddCommand(cmd)
		}
	}
	group("Records",
		a.addCommand(), a.editCommand(), a.supersedeCommand(), a.archiveCommand(), a.retireCommand(),
		a.forgetCommand(), a.binCommand(), a.shareCommand(), a.unshareCommand(),
		a.recallCommand(), a.contextCommand(), a.embedCommand(), a.listCommand(), a.showCommand(),
		a.historyCommand(), a.checkCommand(), a.conflictsCommand(), a.resolveCommand(), a.tidyCommand(), a.sinceCommand(), a.resumeCommand(),
		a.proposeCommand(), a.inboxCommand(), a.approveCommand(), a.rejectCommand(), a.holdCommand(),
	)
	group("Coding agents", append([]*cobra.Command{
		a.setupCommand(), a.uninstallCommand(), a.doctorCommand(),
		a.logsCommand(), a.reviewCommand(), a.pruneCommand(), a.bootstrapCommand(), a.consolidateCommand(), a.configCommand(),
		a.mcpCommand(), a.serveCommand(), a.byEngrimd(new(handover.UI).Command()), a.byEngrimd(new(handover.Proxy).Command()),
		a.byEngrimd(new(handover.Delegate).Command()), a.toolsCommand(),
	}, a.hookCommands()...)...)
	group("Machines and teams",
		a.pairCommand(),
		a.statusCommand("status", "Say whether this machine is in sync, and if not, why", a.printStatus),
		a.statusCommand("devices", "List your paired machines", a.printDevices),
		a.syncCommand(), a.teamCommand(), a.unpairCommand(), a.asideCommand(), a.mailboxCommand(), a.relayCommand(), a.nodeCommand(),
	)
	group("Projects and the store",
		a.projectCommand(), a.projectsCommand(), a.statsCommand(), a.importCommand(), a.exportCommand(), a.mergeCommand(),
		a.backupCommand(), a.restoreCommand(), a.purgeCommand(), a.homeCommand(), a.upgradeCommand(), a.rebuildCommand(),
	)
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print the version", Example: "  engrim version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { a.printVersion() }})
}

func (a *app) printVersion() { a.printf("engrim %s\n", version.String()) }
