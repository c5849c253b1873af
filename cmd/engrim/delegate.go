package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"engrim/node/control"
)

func (a *app) delegateCommands() []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "delegate TASK",
		Short: "Have a coding agent do a task, with the project's memory",
		Long: `Run a task on an agent that speaks the Agent Client Protocol. The run is logged and its outcome proposed.
A destructive or unknown action waits for you, which --yes does not change.`,
		Example: `  engrim delegate "Add a retry to the webhook sender"
  engrim delegate --agent gemini --agent "my-agent --acp" --wait "Update the changelog"`,
		Args: cobra.MinimumNArgs(1),
	}
	agents := cmd.Flags().StringArray("agent", nil, "opencode, claude, codex, gemini, copilot or any `command`; again for a fallback (default: those installed)")
	wait := cmd.Flags().Bool("wait", false, "without a terminal, a gated action waits for an answer in the inbox")
	timeout := cmd.Flags().Duration("timeout", 30*time.Minute, "how long each agent has")
	a.projectFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		task := strings.TrimSpace(strings.Join(args, " "))
		if task == "" {
			return usage("the task is empty")
		} else if *timeout <= 0 {
			return usage("--timeout must be above zero, such as 10m")
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		flags := []string{"delegate", "--engrim", self, "--db", a.db, "--project", a.projectName, "--timeout", timeout.String(), fmt.Sprint("--wait=", *wait), fmt.Sprint("--yes=", a.yes)}
		for _, agent := range *agents {
			flags = append(flags, "--agent", agent)
		}
		return control.Become(append(flags, "--", task)...)
	}
	return []*cobra.Command{cmd, a.toolsCommand()}
}
