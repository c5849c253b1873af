package main

import (
	"github.com/spf13/cobra"

	"engrim/cmd/internal/version"
	"engrim/hosts/mcp"
)

func (a *app) serveCommands() []*cobra.Command {
	serve := &cobra.Command{Use: "serve", Short: "Serve memory to agents", Example: "  engrim serve --mcp", Args: cobra.NoArgs, RunE: a.serveMCP}
	serve.Flags().Bool("mcp", true, "speak the Model Context Protocol on standard input and output")
	a.offerHTTP(serve)
	return []*cobra.Command{
		{Use: "mcp", Short: "Run the MCP server on standard input and output", Example: "  claude mcp add engrim -- engrim mcp", Args: cobra.NoArgs, RunE: a.serveMCP},
		serve,
		a.uiCommand(),
	}
}

// serveOrHelp is engrim without a command: a host that starts it so wants the MCP server.
func (a *app) serveOrHelp(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("version") {
		a.printf("engrim %s\n", version.String())
		return nil
	}
	if isTerminal(a.stdin) {
		return cmd.Help()
	}
	return a.serveMCP(cmd, args)
}

func (a *app) serveMCP(cmd *cobra.Command, _ []string) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	return mcp.Serve(cmd.Context(), mcp.Options{Config: cfg, Version: version.String()}, a.stdin, a.stdout)
}
