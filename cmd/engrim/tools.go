package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"engrim/cmd/internal/signals"
	"engrim/cmd/internal/version"
	"engrim/hosts/approval"
	"engrim/hosts/tools"
)

func (a *app) toolsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "tools", Short: "Call other MCP servers, with a log and an approval gate", Args: cobra.NoArgs,
		Example: "  engrim tools add files --trust-annotations -- npx @modelcontextprotocol/server-filesystem .\n  engrim tools call files read_text_file '{\"path\": \"notes.txt\"}'",
		RunE:    func(*cobra.Command, []string) error { return usage("tools needs one of add, list, call and remove") },
	}
	timeout := cmd.PersistentFlags().Duration("timeout", tools.DefaultTimeout, "how long a server has to answer")
	with := func(sub *cobra.Command, run func(context.Context, *tools.Gateway, []string) error) {
		sub.RunE = func(sub *cobra.Command, args []string) error {
			if *timeout <= 0 {
				return usage("--timeout must be above zero, such as 30s")
			}
			ctx, stop := signals.Supervise(sub.Context())
			defer stop()
			g, err := a.gateway(*timeout)
			if err != nil {
				return err
			}
			defer g.Close()
			return run(ctx, g, args)
		}
		cmd.AddCommand(sub)
	}
	with(a.toolsAdd())
	with(a.toolsList())
	with(a.toolsCall())
	with(&cobra.Command{Use: "remove NAME", Short: "Remove a server", Example: "  engrim tools remove files", Args: cobra.ExactArgs(1)},
		func(_ context.Context, g *tools.Gateway, args []string) error {
			if _, known := g.Servers[args[0]]; !known {
				return fmt.Errorf("there is no server %q; `engrim tools list` shows them", args[0])
			}
			delete(g.Servers, args[0])
			return g.Servers.Save(g.Home)
		})
	return cmd
}

func (a *app) gateway(timeout time.Duration) (*tools.Gateway, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	servers, err := tools.Load(cfg.Home)
	return &tools.Gateway{Home: cfg.Home, Servers: servers, Version: version.String(), Timeout: timeout}, err
}

func pairs(flag, separator string, items []string) (map[string]string, error) {
	all := map[string]string{}
	for _, item := range items {
		name, value, ok := strings.Cut(item, separator)
		if !ok {
			return nil, usage("--%s takes NAME%sVALUE", flag, separator)
		}
		all[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return all, nil
}

func (a *app) toolsAdd() (*cobra.Command, func(context.Context, *tools.Gateway, []string) error) {
	cmd := &cobra.Command{
		Use:   "add NAME (URL | -- COMMAND…)",
		Short: "Add or replace a server",
		Long:  "Add a server, over streamable HTTP or stdio, once it has answered. A value may name a variable, as\n'${NAME}', so that no key is stored. Every tool needs approval unless it is known to be read-only.",
		Example: `  engrim tools add files --read-only read_text_file -- npx @modelcontextprotocol/server-filesystem .
  engrim tools add search https://example.com/mcp --header 'Authorization: Bearer ${SEARCH_KEY}' --offer`,
		Args: cobra.MinimumNArgs(2),
	}
	var s tools.Server
	f := cmd.Flags()
	env, headers := f.StringArray("env", nil, "`NAME=VALUE` for the command"), f.StringArray("header", nil, "`'NAME: VALUE'` for each request")
	f.StringSliceVar(&s.ReadOnly, "read-only", nil, "the `tools` that only read")
	f.BoolVar(&s.TrustAnnotations, "trust-annotations", false, "believe the server when it says that a tool only reads")
	f.BoolVar(&s.Offer, "offer", false, "offer its tools through engrim's MCP server")
	f.BoolVar(&s.Wait, "wait", false, "with --offer: a call waits in the inbox instead of being denied")
	return cmd, func(ctx context.Context, g *tools.Gateway, args []string) (err error) {
		name := args[0]
		if s.Command = args[1:]; len(args) == 2 && (strings.HasPrefix(args[1], "http://") || strings.HasPrefix(args[1], "https://")) {
			s.Command, s.URL = nil, args[1]
		}
		var problem error
		s.Env, err = pairs("env", "=", *env)
		s.Headers, problem = pairs("header", ":", *headers)
		if err = cmp.Or(err, problem, tools.CheckName(name)); err != nil {
			return err
		}
		if err := s.Anchor(); err != nil {
			return err
		}
		g.Servers[name] = s
		if err := a.printTools(ctx, g, []string{name}); err != nil {
			return fmt.Errorf("%w; it was not added", err)
		}
		unknown := slices.Clone(s.ReadOnly)
		for _, t := range g.Listed(name) {
			unknown = slices.DeleteFunc(unknown, func(tool string) bool { return tool == t.Name })
		}
		if len(unknown) > 0 {
			a.notef("--read-only names what %s does not have: %s", name, strings.Join(unknown, ", "))
		}
		return g.Servers.Save(g.Home)
	}
}

func (a *app) toolsList() (*cobra.Command, func(context.Context, *tools.Gateway, []string) error) {
	cmd := &cobra.Command{Use: "list [NAME…]", Short: "List the servers' tools", Example: "  engrim tools list --json"}
	a.jsonFlag(cmd)
	return cmd, func(ctx context.Context, g *tools.Gateway, args []string) error {
		if len(args) == 0 {
			args = g.Servers.Names()
		}
		if len(args) == 0 && !a.json {
			a.printf("(no servers; `engrim tools add` adds one)\n")
		}
		return a.printTools(ctx, g, args)
	}
}

// printTools lists what each server has. One that fails does not hide the others.
func (a *app) printTools(ctx context.Context, g *tools.Gateway, servers []string) (err error) {
	objects := []map[string]any{}
	for _, server := range servers {
		listed, problem := g.List(ctx, server)
		err = errors.Join(err, problem)
		for _, t := range listed {
			reads := g.Servers[server].Reads(t)
			objects = append(objects, map[string]any{"server": server, "name": t.Name, "description": t.Description, "read_only": reads, "input_schema": t.InputSchema})
			if gated := map[bool]string{true: a.paint(green, "read-only"), false: a.paint(yellow, "gated    ")}; !a.json {
				a.printf("%s %-36s %s\n", gated[reads], oneLine(server+"."+t.Name), a.paint(dim, clip(t.Description, 60)))
			}
		}
	}
	if a.json {
		return errors.Join(a.printJSON(objects), err)
	}
	return err
}

func (a *app) toolsCall() (*cobra.Command, func(context.Context, *tools.Gateway, []string) error) {
	cmd := &cobra.Command{
		Use:     "call NAME TOOL [ARGUMENTS]",
		Short:   "Call a tool",
		Long:    "Call a tool, also written NAME.TOOL, with a JSON object of arguments. One that is not known to be read-only\nwaits for a person, which --yes does not change.",
		Example: "  engrim tools call files.read_text_file '{\"path\": \"notes.txt\"}' --propose",
		Args:    cobra.RangeArgs(1, 3),
	}
	wait := cmd.Flags().Bool("wait", false, "without a terminal, wait for an answer in the inbox")
	propose := cmd.Flags().Bool("propose", false, "propose a read-only result as a record")
	a.projectFlag(cmd)
	a.jsonFlag(cmd)
	return cmd, func(ctx context.Context, g *tools.Gateway, args []string) error {
		if args = slices.Concat(strings.SplitN(args[0], ".", 2), args[1:], []string{"{}"}); len(args) < 3 || len(args) > 4 {
			return usage("give a server, a tool and at most one JSON object")
		}
		n, p, err := a.project()
		if err != nil {
			return err
		}
		gate := &approval.Gate{Node: n, Keys: approval.Terminal(os.Stdin), Out: a.stderr, Wait: *wait, Patience: approval.DefaultPatience}
		call := tools.Call{Server: args[0], Tool: args[1], Arguments: json.RawMessage(args[2]), Project: p, Gate: gate}
		res, err := g.Call(ctx, call)
		switch {
		case err != nil:
			return err
		case a.json:
			err = a.printJSON(res.CallToolResult)
		case !res.IsError:
			a.printf("%s\n", printable(res.Text))
		}
		if res.IsError {
			return fmt.Errorf("%s.%s failed: %s", call.Server, call.Tool, clip(res.Text, 1000))
		} else if err != nil || !*propose {
			return err
		}
		w, err := g.Propose(call, res)
		if err == nil {
			a.notef("proposed as #%d; `engrim approve %[1]d` lets agents see it", w.ID)
		}
		return err
	}
}
