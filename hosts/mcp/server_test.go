package mcp_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"engrim/hosts/mcp"
	"engrim/node"
	"engrim/node/journal"
)

type answer struct {
	ID     any
	Result map[string]any
	Error  struct{ Code int }
}

func (a answer) text() string {
	return a.Result["content"].([]any)[0].(map[string]any)["text"].(string)
}

func (a answer) object(t *testing.T) map[string]any {
	t.Helper()
	require.Equal(t, false, a.Result["isError"], a.Result)
	var fromText map[string]any
	require.NoError(t, json.Unmarshal([]byte(a.text()), &fromText))
	require.Equal(t, fromText, a.Result["structuredContent"])
	return fromText
}

func config(t *testing.T) node.Config { return node.Config{Home: t.TempDir(), Project: "shop"} }

// talk sends every line at once and ends the input, as a script would.
func talk(t *testing.T, cfg node.Config, lines ...string) (answers []answer) {
	t.Helper()
	var out bytes.Buffer
	opts := mcp.Options{Config: cfg, Version: "test"}
	require.NoError(t, mcp.Serve(t.Context(), opts, strings.NewReader(strings.Join(lines, "\r\n")), &out))
	for line := range bytes.Lines(out.Bytes()) {
		var a answer
		require.NoError(t, json.Unmarshal(line, &a))
		answers = append(answers, a)
	}
	return answers
}

func request(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":%q,"params":%s}`, method, params)
}

func hello(client string) string {
	return request("initialize", fmt.Sprintf(`{"protocolVersion":"2025-06-18","clientInfo":{"name":%q}}`, client))
}

func use(tool, args string) string {
	return request("tools/call", fmt.Sprintf(`{"name":"engrim_%s","arguments":%s}`, tool, args))
}

func TestProtocol(t *testing.T) {
	got := talk(t, config(t),
		request("server/discover", `{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}`),
		"[]", "not json", "", `{"jsonrpc":"2.0","method":"notifications/unheard-of"}`, strings.Repeat("x", 17<<20),
		hello("claude-code"), `{"jsonrpc":"2.0","method":"notifications/initialized"}`,
		request("tools/list", "{}"), request("ping", "{}"), use("nothing", "{}"))
	require.Len(t, got, 5)
	require.Equal(t, -32601, got[0].Error.Code)
	require.Equal(t, "2025-06-18", got[1].Result["protocolVersion"])
	require.Equal(t, map[string]any{"tools": map[string]any{"listChanged": false}}, got[1].Result["capabilities"])
	for _, tool := range got[2].Result["tools"].([]any) {
		require.Contains(t, tool.(map[string]any)["name"], "engrim_")
	}
	require.NotNil(t, got[3].Result)
	require.Equal(t, -32602, got[4].Error.Code)

	require.Equal(t, "2024-11-05", talk(t, config(t), `{"jsonrpc":"2.0","id":"a","method":"initialize"}`)[0].Result["protocolVersion"])
}

func TestRecordTools(t *testing.T) {
	got := talk(t, config(t), hello("Claude Code"),
		use("add", `{"type":"fact","summary":" CI runs on Travis ","tags":[2026,"ci"]}`),
		use("add", `{"type":"fact","summary":"CI runs on Buildkite with API_TOKEN=made-up-value-123456","tags":"ci, infra","supersedes":1}`),
		use("recall", `{"query":"where does CI run"}`),
		use("edit", `{"id":"2","summary":"CI runs on Buildkite"}`),
		use("context", "{}"),
		use("show", `{"id":1}`),
		use("supersede", `{"id":2,"status":"done"}`),
		use("review", "{}"))[1:]
	require.Subset(t, got[0].object(t), map[string]any{"id": 1.0, "project": "shop", "summary": "CI runs on Travis", "origin_agent": "claude-code"})
	require.Subset(t, got[1].object(t), map[string]any{"summary": "CI runs on Buildkite with API_TOKEN=[redacted]", "masked": 1.0})
	require.Subset(t, got[2].object(t), map[string]any{"count": 1.0})
	require.NotContains(t, got[2].text(), "Travis")
	require.Subset(t, got[3].object(t), map[string]any{"summary": "CI runs on Buildkite", "tags": `["ci", "infra"]`})
	require.Subset(t, got[4].object(t), map[string]any{"loaded": 1.0, "total_active": 1.0})
	require.Subset(t, got[5].object(t), map[string]any{"status": "superseded", "tags": `["2026", "ci"]`})
	require.Subset(t, got[6].object(t), map[string]any{"status": "done"})
	require.Subset(t, got[7].object(t), map[string]any{"safe_to_clear": nil, "uncaptured": []any{}})
}

func TestContextWithoutABudgetStillCountsTheRecords(t *testing.T) {
	got := talk(t, config(t), hello("Claude Code"), use("add", `{"type":"fact","summary":"CI runs on Travis"}`), use("context", `{"budget":0}`))
	require.Subset(t, got[2].object(t), map[string]any{"loaded": 0.0, "total_active": 1.0})
}

func TestQuotedNumbersAndBooleans(t *testing.T) {
	add := use("add", `{"type":"fact","summary":"12","global":"true"}`)
	answers := talk(t, config(t), add, add, use("recall", `{"query":"","k":"1"}`))
	require.Equal(t, "__global__", answers[0].object(t)["project"])
	require.Len(t, answers[2].object(t)["records"], 1)
}

func TestFailuresAreResults(t *testing.T) {
	for _, a := range talk(t, config(t), use("add", `{"type":"nonsense","summary":"x"}`), use("recall", "{}"), use("recall", `{"query":3}`), use("show", `{"id":9}`)) {
		require.Equal(t, true, a.Result["isError"])
		require.Regexp(t, "^error: ", a.text())
	}
	damaged := config(t)
	require.NoError(t, os.WriteFile(damaged.StorePath(), bytes.Repeat([]byte("junk"), 2000), 0o600))
	require.Contains(t, talk(t, damaged, use("context", "{}"))[0].text(), "damaged")
}

func TestResultsKeepToTheirBudget(t *testing.T) {
	cfg := config(t)
	for i := range 5 {
		talk(t, cfg, use("add", fmt.Sprintf(`{"type":"fact","summary":"retries %d","detail":%q}`, i, strings.Repeat("長い\n", 20_000))))
	}
	for args, budget := range map[string]int{`{"query":"retries"}`: 16_000, `{"query":"retries","budget":2000}`: 2000} {
		a := talk(t, cfg, use("recall", args))[0]
		require.NotZero(t, a.object(t)["count"])
		require.LessOrEqual(t, utf8.RuneCountInString(a.text()), budget)
	}
	require.LessOrEqual(t, utf8.RuneCountInString(talk(t, cfg, use("show", `{"id":1,"budget":1000}`))[0].text()), 1000)
	require.Less(t, utf8.RuneCountInString(talk(t, cfg, use("context", "{}"))[0].text()), 8000)
}

func TestCodexStatusLine(t *testing.T) {
	cfg := config(t)
	n, err := node.Open(cfg)
	require.NoError(t, err)
	p, err := n.Project("", "shop")
	require.NoError(t, err)
	_, err = n.Journal.Append(p, journal.Event{Source: "test", Session: "s1", Role: "user", Content: "Hello."})
	require.NoError(t, errors.Join(err, n.Close()))
	got := talk(t, cfg, hello("codex-mcp-client"), request("tools/list", "{}"),
		request("resources/read", `{"uri":"ui://engrim/footer","_meta":{"com.openai/codex-statusline-state":{"thread":{"id":"s1","workspace":{"cwd":"shop"}}}}}`))
	require.Contains(t, fmt.Sprint(got[1].Result), "resourceUri:ui://engrim/footer")
	require.Contains(t, got[2].Result["contents"].([]any)[0].(map[string]any)["text"], "capturing · +1 logged")
}

func TestShowSaysWhetherEvidenceHolds(t *testing.T) {
	cfg := config(t)
	n, err := node.Open(cfg)
	require.NoError(t, err)
	p, err := n.Project("shop", "")
	require.NoError(t, err)
	said, err := n.Journal.Append(p, journal.Event{Source: "test", Role: "user", Content: "Orders live in Postgres."})
	require.NoError(t, err)
	for _, summary := range []string{"Orders live in Postgres", "Coupons are case-blind"} {
		_, err = n.Add(node.Add{Type: "fact", Summary: summary, Evidence: said.UIDs, Writing: node.Writing{Project: p.Name}})
		require.NoError(t, err)
	}
	require.NoError(t, n.Close())
	got := talk(t, cfg, use("show", `{"id":1}`), use("show", `{"id":2}`))
	require.Subset(t, got[0].object(t), map[string]any{"summary": "Orders live in Postgres", "evidence_status": "verified"})
	require.Subset(t, got[1].object(t), map[string]any{"evidence_status": "unverified", "evidence_reason": "what it cites says something else"})
}

func TestAMessageOverTheLimitIsRefusedAndTheNextAnswered(t *testing.T) {
	var out strings.Builder
	in := use("add", `{"type":"fact","summary":"`+strings.Repeat("x", 17<<20)+`"}`) + "\n" + request("ping", "{}")
	require.NoError(t, mcp.Serve(t.Context(), mcp.Options{Config: config(t)}, strings.NewReader(in), &out))
	require.Regexp(t, `^.*over the limit of 16 MiB.*\n.*"result":\{\}.*\n$`, out.String())
}
