package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"engrim/hosts/delegate/approval"
	"engrim/node"
	"engrim/node/journal"
	"engrim/node/redact"
)

// A Call is one use of a tool.
type Call struct {
	Server, Tool string
	Arguments    json.RawMessage // an object
	Project      node.Project
	Gate         *approval.Gate
	Progress     func(sdk.ProgressNotificationParams) // may be nil
}

// A Result is a tool's answer, which may itself report a failure.
type Result struct {
	Text    string // its words, unmasked
	IsError bool
	JSON    json.RawMessage // all of it, as the protocol's CallToolResult

	evidence []string // the event that holds it, if the tool only reads and did not fail
}

// Call uses a tool, and logs the request and what came of it. It does nothing that it cannot log.
func (g *Gateway) Call(ctx context.Context, c Call) (res Result, err error) {
	s, name, session := g.servers[c.Server], c.Server+"."+c.Tool, "tools-"+rand.Text()[:16]
	log := func(kind, text string) ([]string, error) {
		text, _ = redact.Head(s.maskKeys(name+" "+text), journal.MaxEventSize/2)
		logged, err := c.Gate.Node.Journal.Append(c.Project, journal.Event{Source: source, Session: session, Kind: kind, Role: "tool", Content: text, Outside: kind != journal.KindToolCall})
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
	if _, err := log(journal.KindToolCall, shown.String()); err != nil {
		return res, err
	}

	answer, reads, err := g.call(ctx, c, args, node.Action{Session: session, Source: source, Summary: "call " + name, Detail: s.maskKeys(shown.String())})
	if errors.Is(err, approval.ErrDenied) { // the gate has logged that
		return res, fmt.Errorf("%s is not known to be read-only, and was %w", name, err)
	} else if err != nil {
		_, _ = log("tool.failed", err.Error()) // the caller gets the same
		return res, err
	}

	// A server need not repeat its structured result as text, and many hosts pass on only that.
	if answer.StructuredContent != nil && !slices.ContainsFunc(answer.Content, hasText) {
		structured, _ := json.Marshal(answer.StructuredContent) // it came as JSON
		answer.Content = append(answer.Content, &sdk.TextContent{Text: string(structured)})
	}
	res.Text, res.IsError = textOf(answer), answer.IsError
	res.JSON, _ = json.Marshal(answer) // it came as JSON
	kind := "tool.completed"
	if res.IsError {
		kind = "tool.failed"
	} else if reads {
		kind = journal.KindToolResult
	}
	uids, err := log(kind, res.Text)
	if kind == journal.KindToolResult {
		res.evidence = append([]string{}, uids...) // there is none while capture is off
	}
	if err != nil {
		err = fmt.Errorf("%s ran, but its result could not be logged: %w", name, err)
	}
	return res, err
}

// call uses the tool if it only reads, or if a person allows the action.
func (g *Gateway) call(ctx context.Context, c Call, args any, action node.Action) (res *sdk.CallToolResult, reads bool, err error) {
	tool, err := g.find(ctx, c.Server, c.Tool)
	if err != nil {
		return nil, false, err
	}
	if reads = g.servers[c.Server].reads(tool); !reads {
		if err := c.Gate.Ask(ctx, c.Project, action); err != nil {
			return nil, false, err
		}
	}
	err = g.use(ctx, c.Server, func(ctx context.Context, l *link, alive func()) (err error) {
		params, token := &sdk.CallToolParams{Name: c.Tool, Arguments: args}, rand.Text()
		params.SetProgressToken(token)
		l.listeners.Store(token, func(p sdk.ProgressNotificationParams) {
			if alive(); c.Progress != nil {
				c.Progress(p)
			}
		})
		defer l.listeners.Delete(token)
		res, err = l.session.CallTool(ctx, params)
		return err
	})
	return res, reads, err
}

// find returns a tool as its server describes it now.
func (g *Gateway) find(ctx context.Context, server, name string) (*sdk.Tool, error) {
	listed, err := g.tools(ctx, server)
	if i := slices.IndexFunc(listed, func(t *sdk.Tool) bool { return t.Name == name }); i >= 0 {
		return listed[i], err
	}
	return nil, cmp.Or(err, fmt.Errorf("%s has no tool %q; `engrim tools list %[1]s` shows those that it has", server, name))
}

func hasText(c sdk.Content) bool {
	text, ok := c.(*sdk.TextContent)
	return ok && strings.TrimSpace(text.Text) != ""
}

// textOf gives a result's words, and names each part that has none.
func textOf(res *sdk.CallToolResult) string {
	var texts []string
	for _, content := range res.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			texts = append(texts, c.Text)
		case *sdk.EmbeddedResource:
			r := cmp.Or(c.Resource, &sdk.ResourceContents{})
			texts = append(texts, cmp.Or(r.Text, fmt.Sprintf("(%s, %d bytes)", r.URI, len(r.Blob))))
		case *sdk.ResourceLink:
			texts = append(texts, c.URI)
		case *sdk.ImageContent:
			texts = append(texts, fmt.Sprintf("(%s, %d bytes)", cmp.Or(c.MIMEType, "an image"), len(c.Data)))
		case *sdk.AudioContent:
			texts = append(texts, fmt.Sprintf("(%s, %d bytes)", cmp.Or(c.MIMEType, "a sound"), len(c.Data)))
		default:
			texts = append(texts, "(content that is no text)")
		}
	}
	return strings.Join(texts, "\n")
}

// Propose suggests a read-only tool's result as a record. That is the only way for it into a pack.
func (g *Gateway) Propose(c Call, res Result) (node.Written, error) {
	if res.evidence == nil {
		return node.Written{}, errors.New("only the result of a read-only tool can be proposed")
	}
	text := []rune(strings.TrimSpace(g.servers[c.Server].mask(res.Text)))
	summary := strings.Join(strings.Fields(string(text[:min(len(text), 160)])), " ")
	return c.Gate.Node.Add(node.Add{
		Type: "reference", Summary: fmt.Sprintf("From outside, by %s.%s: %s", c.Server, c.Tool, summary), Detail: string(text[:min(len(text), 4000)]),
		Source: "tool:" + c.Server + "." + c.Tool, Evidence: res.evidence, Private: true, Propose: true, Writing: node.Writing{Project: c.Project.Name},
	})
}
