package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/delegate/approval"
	"engrim/hosts/delegate/tools"
	"engrim/hosts/mcp"
	"engrim/node"
	"engrim/node/brief"
	"engrim/node/config"
	"engrim/node/journal"
)

// The test binary is also a server, or something that fails to be one.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case "serve":
		_ = newServer(new(atomic.Int32)).Run(context.Background(), &sdk.StdioTransport{})
	case "versatile":
		_ = newVersatileServer().Run(context.Background(), &sdk.StdioTransport{})
	case "garbage":
		fmt.Println("not JSON")
		time.Sleep(time.Minute)
	case "hang":
		time.Sleep(time.Minute)
	case "crash":
		fmt.Fprint(os.Stderr, strings.Repeat("noise ", 1<<20), "bad key ", os.Getenv("KEY"))
		os.Exit(3)
	default:
		m.Run()
	}
}

const key = "plainwordsonly"

func newServer(deletions *atomic.Int32) *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "test"}, nil)
	add := func(name string, readOnly bool, run func() (string, bool)) {
		s.AddTool(&sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				text, failed := run()
				return &sdk.CallToolResult{IsError: failed, Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil
			})
	}
	add("lookup", true, func() (string, bool) { return "We decided that walruses rule, says " + key, false })
	add("broken", true, func() (string, bool) { return "no luck", true })
	add("get_and_delete", false, func() (string, bool) { return fmt.Sprint("deleted ", deletions.Add(1)), false })
	return s
}

type rig struct {
	*tools.Gateway
	t         *testing.T
	gate      *approval.Gate
	deletions atomic.Int32
}

var shop = node.Project{Name: "shop", Names: []string{"shop"}}

func newRig(t *testing.T, s tools.Server) *rig {
	r := &rig{t: t}
	if s.Command == nil {
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return newServer(&r.deletions) }, nil)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			assert.Equal(t, "Bearer "+key, req.Header.Get("Authorization"))
			handler.ServeHTTP(w, req)
		}))
		t.Cleanup(server.Close)
		t.Setenv("TEST_KEY", key)
		s.URL, s.Headers = server.URL, map[string]string{"Authorization": "Bearer ${TEST_KEY}"}
	}
	n, err := node.Open(node.Config{Home: t.TempDir(), Project: "shop"})
	require.NoError(t, err)
	t.Cleanup(func() { _ = n.Close() })
	r.gate = &approval.Gate{Node: n, Out: io.Discard, Patience: time.Minute}
	r.open(map[string]tools.Server{"web": s})
	return r
}

// open makes the gateway anew, on these settings.
func (r *rig) open(servers any) {
	home := r.gate.Node.Config().Home
	err := config.Write(home, "tools", servers)
	require.NoError(r.t, err)
	r.Gateway, err = tools.Open(home, "test")
	require.NoError(r.t, err)
	r.t.Cleanup(r.Close)
}

func (r *rig) request(tool string) tools.Call {
	return tools.Call{Server: "web", Tool: tool, Arguments: json.RawMessage(`{"password": "made-up-1"}`), Project: shop, Gate: r.gate}
}

func (r *rig) call(tool string) (tools.Result, error) { return r.Call(r.t.Context(), r.request(tool)) }

func (r *rig) log() (text string) {
	events, err := r.gate.Node.Journal.Search(journal.Filter{AnyKind: true}, 1000)
	require.NoError(r.t, err)
	for _, e := range events {
		text = fmt.Sprintln(e.Kind, e.Outside, strings.Join(strings.Fields(e.Content), " ")) + text
	}
	return text
}

func TestResultIsOutsideEvidenceUntilApproved(t *testing.T) {
	r := newRig(t, tools.Server{TrustAnnotations: true})
	res, err := r.call("lookup")
	require.NoError(t, err)
	_, err = r.call("broken")
	require.NoError(t, err)
	request := ` { "password": "[redacted]" }` + "\n"
	require.Equal(t, "tool.call false web.lookup"+request+"tool.result true web.lookup We decided that walruses rule, says [redacted]\n"+
		"tool.call false web.broken"+request+"tool.failed true web.broken no luck\n", r.log())

	n := r.gate.Node
	pack := func() string {
		pack, err := n.Brief.Tell(shop, brief.Ask{Budget: 4000})
		require.NoError(t, err)
		return pack.Text
	}
	w, err := r.Propose(r.request("lookup"), res)
	require.NoError(t, err)
	require.NotContains(t, pack(), "walruses")
	_, err = n.Approve(node.Approve{Reject: node.Reject{One: node.One{ID: "1"}, Version: w.Proposal.Version}})
	require.NoError(t, err)
	require.Contains(t, pack(), "From outside, by web.lookup: We decided that walruses rule, says [redacted]")
}

func TestOnlyTheUserMakesAToolReadOnly(t *testing.T) {
	r := newRig(t, tools.Server{ReadOnly: []string{"broken"}})
	for tool, want := range map[string]error{"lookup": approval.ErrDenied, "get_and_delete": approval.ErrDenied, "broken": nil} {
		_, err := r.call(tool)
		require.ErrorIs(t, err, want, tool)
	}
	require.Zero(t, r.deletions.Load())
	require.Contains(t, r.log(), "approval.denied false call web.get_and_delete")
}

func TestYesHoldsOnce(t *testing.T) {
	r := newRig(t, tools.Server{TrustAnnotations: true})
	r.gate.Wait = true
	go func() {
		assert.Eventually(t, func() bool {
			actions, _ := r.gate.Node.Actions()
			if len(actions) == 0 {
				return false
			}
			assert.Zero(t, r.deletions.Load())
			_, err := r.gate.Node.AnswerAction(actions[0].ID, true)
			return assert.NoError(t, err)
		}, time.Minute, 10*time.Millisecond)
	}()
	res, err := r.call("get_and_delete")
	require.NoError(t, err)
	_, err = r.Propose(r.request("get_and_delete"), res)
	require.ErrorContains(t, err, "read-only")
	r.gate.Patience = 100 * time.Millisecond
	_, err = r.call("get_and_delete")
	require.ErrorContains(t, err, "nobody answered")
	require.EqualValues(t, 1, r.deletions.Load())
}

func TestBadServers(t *testing.T) {
	for mode, want := range map[string]string{"garbage": "not MCP", "hang": "no answer within", "crash": `exit status 3.*bad key \[redacted\]$`} {
		r := newRig(t, tools.Server{Command: []string{os.Args[0], mode}, Env: map[string]string{"KEY": key}})
		if mode == "hang" {
			r.Timeout = 200 * time.Millisecond
		}
		_, err := r.call("lookup")
		require.Regexp(t, want, err)
		require.Regexp(t, "^tool.call .*\ntool.failed ", r.log())
	}
}

func TestOfferedThroughOurServer(t *testing.T) {
	r := newRig(t, tools.Server{Command: []string{os.Args[0], "serve"}, TrustAnnotations: true, Offer: true})
	_, err := r.List(t.Context(), "web")
	require.NoError(t, err)

	var in, out strings.Builder
	for id, tool := range []string{"web_lookup", "web_get_and_delete"} {
		fmt.Fprintf(&in, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":%q}}`+"\n", id, tool)
	}
	require.NoError(t, mcp.Serve(t.Context(), mcp.Options{Config: r.gate.Node.Config()}, strings.NewReader(in.String()), &out))
	require.Contains(t, out.String(), "walruses")
	require.Contains(t, out.String(), "not known to be read-only, and was denied")
}

func TestRelativeCommandRunsWhereItWasAdded(t *testing.T) {
	self, err := os.Executable()
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	require.NoError(t, os.Symlink(self, "server"))
	s := tools.Server{Command: []string{"./server", "serve"}, TrustAnnotations: true}
	r := newRig(t, s)
	r.open(nil)
	_, err = r.Add(t.Context(), "web", s)
	require.NoError(t, err)
	r.Close()
	t.Chdir(t.TempDir())
	c := r.request("lookup")
	c.Arguments = json.RawMessage(`{"run": "a && b > c"}`)
	_, err = r.Call(t.Context(), c)
	require.NoError(t, err)
	require.Contains(t, r.log(), "a && b > c")
}

func TestKeyInTheAddressIsMasked(t *testing.T) {
	r := newRig(t, tools.Server{})
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	r.open(map[string]tools.Server{"web": {URL: hangsUp.URL + "/${TEST_KEY}/mcp"}})
	_, err := r.call("lookup")
	require.ErrorContains(t, err, "/[redacted]/mcp")
	require.NotContains(t, r.log(), key)
}

func TestALongCallLeavesNoHalfOfAKeyInTheLog(t *testing.T) {
	r := newRig(t, tools.Server{TrustAnnotations: true})
	c := r.request("lookup")
	c.Arguments = fmt.Appendf(nil, `{"note": %q}`, strings.Repeat("a ", journal.MaxEventSize/4-10)+key)
	_, err := r.Call(t.Context(), c)
	require.NoError(t, err)
	logged := strings.ReplaceAll(r.log(), " a", "")
	require.Contains(t, logged, "tool.call false web.lookup")
	require.NotContains(t, logged, key[:5])
}

func TestTheTerminalIsShownTheWholeCall(t *testing.T) {
	r := newRig(t, tools.Server{})
	var shown strings.Builder
	r.gate.Keys, r.gate.Out = strings.NewReader(""), &shown
	_, err := r.call("get_and_delete")
	require.ErrorIs(t, err, approval.ErrDenied)
	require.Contains(t, shown.String(), "made-up-1")
	require.NotContains(t, r.log(), "made-up-1")
}

func TestOnlyAServerThatAnswersIsAddedAndRemovalLeavesNothing(t *testing.T) {
	r := newRig(t, tools.Server{})
	_, err := r.Add(t.Context(), "bad", tools.Server{Command: []string{os.Args[0], "crash"}})
	require.ErrorContains(t, err, "it was not added")
	_, err = r.List(t.Context(), "web")
	require.NoError(t, err)
	require.NoError(t, r.Remove("web"))
	require.Empty(t, r.Names())
	require.NoFileExists(t, filepath.Join(r.gate.Node.Config().Home, "tools", "web.json"))
}
