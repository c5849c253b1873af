package mcp

import (
	"context"
	"encoding/json"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"engrim/hosts/approval"
	"engrim/hosts/tools"
	"engrim/node"
)

// offerGateway offers, as SERVER_TOOL, the tools of the servers that the user has
// marked so. No server starts until one of its tools is called.
func (s *server) offerGateway() (stop func()) {
	servers, _ := tools.Load(s.Config.Home) // memory is served even if the settings are broken
	g := &tools.Gateway{Home: s.Config.Home, Servers: servers, Version: s.Version, Timeout: tools.DefaultTimeout}
	for name, server := range servers {
		if !server.Offer || tools.CheckName(name) != nil {
			continue
		}
		for _, t := range g.Listed(name) {
			schema, _ := t.InputSchema.(map[string]any)
			if schema["type"] != "object" {
				schema = map[string]any{"type": "object"}
			}
			// The host may skip its own question for a read-only tool, so it gets our verdict and not the server's.
			offered := &sdk.Tool{Name: name + "_" + t.Name, Description: t.Description, InputSchema: schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: server.Reads(t)}}
			s.sdk.AddTool(offered, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				var res tools.Result
				_, err := s.inProject(ctx, "", s.workspace(ctx, req.Session), func(c call) (_ any, err error) {
					gate := &approval.Gate{Node: c.node, Out: io.Discard, Wait: server.Wait, Patience: approval.DefaultPatience}
					args := req.Params.Arguments
					if len(args) == 0 || string(args) == "null" {
						args = json.RawMessage("{}")
					}
					res, err = g.Call(ctx, tools.Call{Server: name, Tool: t.Name, Arguments: args, Project: c.project, Gate: gate})
					return nil, err
				})
				if err != nil {
					return result(nil, err), nil
				}
				if len(res.Text) > maxResult {
					res.Content = []sdk.Content{&sdk.TextContent{Text: node.Clip(res.Text, maxResult)}}
				}
				return &sdk.CallToolResult{Content: res.Content, IsError: res.IsError}, nil
			})
		}
	}
	return g.Close
}
