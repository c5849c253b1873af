package mcp_test

import (
	"context"
	"fmt"
	"io"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"engrim/hosts/mcp"
)

func TestYesAuditCancel(t *testing.T) {
	cfg := config(t)
	ask := func(tool, args string, values ...any) answer {
		return talk(t, cfg, use(tool, fmt.Sprintf(args, values...)))[0]
	}
	first := ask("propose", `{"type":"decision","summary":"Retry three times"}`).object(t)["version"]
	for _, a := range []answer{ask("recall", `{"query":"","include_stale":true}`), ask("context", `{}`), ask("show", `{"id":1}`), ask("since", `{}`), ask("left_off", `{}`)} {
		require.NotContains(t, a.text(), "Retry")
	}
	require.Contains(t, ask("decide", `{"id":1,"version":%q,"answer":"yes","summary":"Retry for ever"}`, first).text(), "error: new text needs")

	second := ask("decide", `{"id":1,"version":%q,"answer":"audit","summary":"Retry five times"}`, first).object(t)["version"]
	require.Contains(t, ask("inbox", `{}`).text(), second)
	require.Contains(t, ask("decide", `{"id":1,"version":%q,"answer":"yes"}`, first).text(), "error: #1 has changed since it was shown")
	require.Equal(t, "active", ask("decide", `{"id":1,"version":%q,"answer":"yes"}`, second).object(t)["status"])
	require.Contains(t, ask("since", `{"when":"today"}`).text(), `"change":"added"`)

	third := ask("propose", `{"type":"decision","summary":"Never retry","supersedes":1}`).object(t)["version"]
	require.Equal(t, "declined", ask("decide", `{"id":2,"version":%q,"answer":"cancel"}`, third).object(t)["status"])
	require.Contains(t, ask("left_off", `{}`).text(), "Retry five times")
}

func TestAHostThatCanAskTheUserDoes(t *testing.T) {
	cfg := config(t)
	version := talk(t, cfg, use("propose", `{"type":"fact","summary":"Retry three times","detail":"Then give up."}`))[0].object(t)["version"]
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	done := make(chan error)
	go func() { done <- mcp.Serve(t.Context(), mcp.Options{Config: cfg}, serverIn, serverOut) }()
	answers, messages := make(chan sdk.ElicitResult, 1), make(chan string, 1)
	session, err := sdk.NewClient(&sdk.Implementation{Name: "host"}, &sdk.ClientOptions{
		ElicitationHandler: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			messages <- req.Params.Message
			return new(<-answers), nil
		},
	}).Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	require.NoError(t, err)
	script := []sdk.ElicitResult{
		{Action: "decline"},
		{Action: "accept"}, // a host that accepts by itself fills nothing in
		{Action: "accept", Content: map[string]any{}},
		{Action: "accept", Content: map[string]any{"approve": false}},
		{Action: "accept", Content: map[string]any{"approve": true}},
	}
	for i, answer := range script {
		answers <- answer
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: "engrim_decide", Arguments: map[string]any{"id": 1, "version": version, "answer": "yes"}})
		require.NoError(t, err)
		require.Equal(t, i < len(script)-1, result.IsError, result.Content[0])
		require.Len(t, messages, 1)
		require.Contains(t, <-messages, "Retry three times\nThen give up.")
	}
	require.NoError(t, session.Close())
	require.NoError(t, <-done)
}

func TestTopicsHintsAndTime(t *testing.T) {
	got := talk(t, config(t),
		use("add", `{"type":"fact","summary":"CI runs on Travis","topic":"ci","at":"2020-01-10"}`),
		use("add", `{"type":"fact","summary":"CI runs on Buildkite","topic":"ci","at":"3 days ago","expires":"30d"}`),
		use("add", `{"type":"fact","summary":"CI runs on Jenkins"}`),
		use("recall", `{"query":"CI","as_of":"2 weeks ago"}`),
		use("since", `{"when":"whenever"}`))
	require.Contains(t, got[1].text(), `{"kind":"replaced","id":1,`)
	require.Contains(t, got[2].text(), `{"kind":"replaces","id":2,`)
	require.Contains(t, got[3].text(), "Travis")
	require.EqualValues(t, 1, got[3].object(t)["count"])
	require.Contains(t, got[4].text(), `error: cannot read "whenever"`)
}
