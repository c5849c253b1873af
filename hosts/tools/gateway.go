package tools

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/natefinch/atomic"

	"engrim/hosts/approval"
	"engrim/hosts/internal/child"
	"engrim/node"
)

// DefaultTimeout bounds each step with a server: starting, listing, one call.
const DefaultTimeout = time.Minute

const (
	source   = "tools"
	maxTools = 2000
)

// A Gateway keeps a connection to each server that it has used. Close it to end them.
type Gateway struct {
	Home    string
	Servers Servers
	Version string
	Timeout time.Duration

	mu    sync.Mutex
	links map[string]*link
}

type link struct {
	session *sdk.ClientSession
	process *child.Process // nil over HTTP
	tools   []*sdk.Tool
}

func (l *link) close() {
	if l.process != nil {
		l.process.Stop()
	}
	if l.session != nil {
		_ = l.session.Close()
	}
}

// Close ends every server that the gateway started.
func (g *Gateway) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, l := range g.links {
		l.close()
	}
	g.links = nil
}

// step runs one exchange with a server within the timeout. A server that fails it is ended.
func (g *Gateway) step(ctx context.Context, name string, l *link, exchange func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	if l.process != nil { // a write to a server that has stopped reading knows no deadline
		defer context.AfterFunc(ctx, l.process.Stop)()
	}
	err := exchange(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("no answer within %s; check the server, or give a longer --timeout", g.Timeout)
	case ctx.Err() != nil:
		err = errors.New("cancelled")
	case errors.As(err, new(*json.SyntaxError)):
		err = fmt.Errorf("it sent something that is not MCP (%w); check its command or URL", err)
	case l.process != nil:
		err = l.process.Explain(err)
	}
	return fmt.Errorf("%s: %s", name, g.Servers[name].mask(err.Error()))
}

func (g *Gateway) connect(ctx context.Context, name string) (*link, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if l := g.links[name]; l != nil {
		return l, nil
	}
	s, ok := g.Servers[name]
	if !ok {
		return nil, fmt.Errorf("there is no server %q; `engrim tools list` shows them, and `engrim tools add` adds one", name)
	}
	l := new(link)
	transport, err := s.transport(l)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	err = g.step(ctx, name, l, func(ctx context.Context) (err error) {
		client := sdk.NewClient(&sdk.Implementation{Name: "engrim", Version: g.Version}, nil)
		// The newest protocol opens with a probe that older servers leave unanswered.
		if l.session, err = client.Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"}); err != nil {
			return err
		}
		for tool, err := range l.session.Tools(ctx, nil) {
			if err != nil || len(l.tools) == maxTools {
				return err
			}
			l.tools = append(l.tools, tool)
		}
		return nil
	})
	if err != nil {
		l.close()
		return nil, err
	}
	if g.links == nil {
		g.links = map[string]*link{}
	}
	g.links[name] = l
	return l, nil
}

func (s Server) transport(l *link) (_ sdk.Transport, err error) {
	var env []string
	headers := withHeaders{}
	for name, value := range s.Env {
		value, problem := expand(value)
		env, err = append(env, name+"="+value), cmp.Or(err, problem)
	}
	for name, value := range s.Headers {
		value, problem := expand(value)
		headers[name], err = value, cmp.Or(err, problem)
	}
	url, problem := expand(s.URL)
	if err = cmp.Or(err, problem); err != nil {
		return nil, err
	}
	if len(s.Command) == 0 {
		// A redirect would take the headers, and so the keys, to another address.
		client := &http.Client{Transport: headers, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		return &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: client, MaxRetries: -1, DisableStandaloneSSE: true}, nil
	}
	if l.process, err = child.Start(s.Command, s.Dir, env); err != nil {
		return nil, fmt.Errorf("cannot start it: %w", err)
	}
	return &sdk.IOTransport{Reader: l.process.Stdout, Writer: l.process.Stdin}, nil
}

func (g *Gateway) catalogue(name string) string { return filepath.Join(g.Home, "tools", name+".json") }

// List asks a server for its tools, and keeps the answer for [Gateway.Listed].
func (g *Gateway) List(ctx context.Context, name string) ([]*sdk.Tool, error) {
	l, err := g.connect(ctx, name)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(l.tools)
	if err = cmp.Or(err, os.MkdirAll(filepath.Dir(g.catalogue(name)), 0o700)); err != nil {
		return nil, err
	}
	return l.tools, atomic.WriteFile(g.catalogue(name), bytes.NewReader(text))
}

// Listed returns the tools that a server had when it was last asked, without starting it.
func (g *Gateway) Listed(name string) (tools []*sdk.Tool) {
	text, _ := os.ReadFile(g.catalogue(name))
	if json.Unmarshal(text, &tools) != nil {
		return nil
	}
	return slices.DeleteFunc(tools, func(t *sdk.Tool) bool { return t == nil })
}

// A Call is one use of a tool.
type Call struct {
	Server, Tool string
	Arguments    json.RawMessage // an object
	Project      node.Project
	Gate         *approval.Gate
}

// A Result is a tool's answer, which may itself report a failure.
type Result struct {
	*sdk.CallToolResult
	Text     string   // its words, unmasked
	Evidence []string // the event that holds it, if the tool only reads and did not fail
}

// Call uses a tool, and logs the request and what came of it. It does nothing that it cannot log.
func (g *Gateway) Call(ctx context.Context, c Call) (res Result, err error) {
	s, name, session := g.Servers[c.Server], c.Server+"."+c.Tool, "tools-"+rand.Text()[:16]
	log := func(kind, text string) ([]string, error) {
		text = s.mask(name + " " + text[:min(len(text), node.MaxEventSize/2)])
		logged, err := c.Gate.Node.Append(c.Project, node.Event{Source: source, Session: session, Kind: kind, Role: "tool", Content: text, Outside: kind != node.KindToolCall})
		return logged.UIDs, err
	}
	var args map[string]json.RawMessage
	if err := json.Unmarshal(c.Arguments, &args); err != nil || args == nil {
		return res, errors.New(`the arguments must be a JSON object, such as {"path": "notes.txt"}`)
	}
	// Encoded again, so that a key given twice cannot show one value and send the other.
	var shown strings.Builder
	encoder := json.NewEncoder(&shown)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false) // a person has to read "a && b > c"
	if err := encoder.Encode(args); err != nil {
		return res, err
	}
	if _, err := log(node.KindToolCall, shown.String()); err != nil {
		return res, err
	}

	reads := false
	res.CallToolResult, err = g.call(ctx, c.Server, &sdk.CallToolParams{Name: c.Tool, Arguments: args}, func(t *sdk.Tool) error {
		if reads = s.Reads(t); reads {
			return nil
		}
		return c.Gate.Ask(ctx, c.Project, node.Action{Session: session, Source: source, Summary: "call " + name, Detail: s.maskKeys(shown.String())})
	})
	if errors.Is(err, approval.ErrDenied) { // the gate has logged that
		return res, fmt.Errorf("%s is not known to be read-only, and was %w", name, err)
	} else if err != nil {
		_, _ = log("tool.failed", err.Error()) // the caller gets the same
		return res, err
	}

	res.Text = textOf(res.CallToolResult)
	kind := "tool.completed"
	if res.IsError {
		kind = "tool.failed"
	} else if reads {
		kind = node.KindToolResult
	}
	uids, err := log(kind, res.Text)
	if kind == node.KindToolResult {
		res.Evidence = uids
	}
	if err != nil {
		err = fmt.Errorf("%s ran, but its result could not be logged: %w", name, err)
	}
	return res, err
}

func (g *Gateway) call(ctx context.Context, server string, params *sdk.CallToolParams, permit func(*sdk.Tool) error) (res *sdk.CallToolResult, err error) {
	l, err := g.connect(ctx, server)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(l.tools, func(t *sdk.Tool) bool { return t.Name == params.Name })
	if i < 0 {
		return nil, fmt.Errorf("%s has no tool %q; `engrim tools list %[1]s` shows those that it has", server, params.Name)
	}
	if err := permit(l.tools[i]); err != nil {
		return nil, err
	}
	err = g.step(ctx, server, l, func(ctx context.Context) (err error) {
		res, err = l.session.CallTool(ctx, params)
		return err
	})
	if err != nil { // start afresh next time
		g.mu.Lock()
		delete(g.links, server)
		g.mu.Unlock()
		l.close()
	}
	return res, err
}

func textOf(res *sdk.CallToolResult) string {
	var texts []string
	for _, content := range res.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, c.Text)
		case *sdk.EmbeddedResource:
			texts = append(texts, cmp.Or(c.Resource, &sdk.ResourceContents{}).Text)
		case *sdk.ResourceLink:
			texts = append(texts, c.URI)
		default:
			texts = append(texts, "(an image or a sound)")
		}
	}
	if texts == nil && res.StructuredContent != nil {
		structured, _ := json.Marshal(res.StructuredContent) // it was just unmarshalled
		return string(structured)
	}
	return strings.Join(texts, "\n")
}

// Propose suggests a read-only tool's result as a record. That is the only way for it into a pack.
func (g *Gateway) Propose(c Call, res Result) (node.Written, error) {
	if res.Evidence == nil {
		return node.Written{}, errors.New("only the result of a read-only tool can be proposed")
	}
	text := []rune(strings.TrimSpace(g.Servers[c.Server].mask(res.Text)))
	summary := strings.Join(strings.Fields(string(text[:min(len(text), 160)])), " ")
	return c.Gate.Node.Propose(c.Project, node.Draft{
		Type: "reference", Summary: fmt.Sprintf("From outside, by %s.%s: %s", c.Server, c.Tool, summary), Detail: string(text[:min(len(text), 4000)]),
		Source: "tool:" + c.Server + "." + c.Tool, Evidence: res.Evidence, Private: true,
	})
}
