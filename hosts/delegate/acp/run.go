package acp

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"

	"engrim/hosts/internal/child"
	"engrim/node/config"
	"engrim/node/version"
)

const (
	startLimit = 30 * time.Second
	maxMessage = 10 << 20 // the SDK's own limit
	maxNoise   = 100      // lines that are no JSON, such as a banner
	codeSignIn = -32000
)

// errGaveUp is an agent that answered and did not finish. No other takes over from it.
var errGaveUp = errors.New("it stopped before the task was done")

// A run is one agent's go at a task.
type run struct {
	*Task
	agent    Agent
	prompted bool
	alive    context.Context // ends with the run, and so does any question at the gate

	spoke atomic.Bool            // it has sent a message
	noise atomic.Pointer[string] // the last line that was none

	mu        sync.Mutex
	calls     map[sdk.ToolCallId]*toolCall
	saying    strings.Builder // the message under way
	answer    string          // the last whole one
	answerUID []string
	acted     bool            // it was let do, or reported, more than reading
	denied    []string        // the titles of what it was not let do
	writable  map[string]bool // the files that a person has just let it edit
	made      map[string]bool // the files that it created
}

// drive runs the agent to the end of its turn, and leaves no process behind.
func (r *run) drive(ctx context.Context, brief string) (err error) {
	r.calls, r.writable, r.made = map[sdk.ToolCallId]*toolCall{}, map[string]bool{}, map[string]bool{}
	p, err := child.Start(r.agent, r.Dir, r.agent.env())
	if err != nil {
		return fmt.Errorf("cannot start it: %w", err)
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("it had not finished after %s; give a longer --timeout", r.Timeout))
	defer cancel()
	r.alive = ctx

	requests, toSDK := io.Pipe()
	conn := sdk.NewClientSideConnection(r, p.Stdin, requests)
	conn.SetLogger(slog.New(slog.DiscardHandler))
	heard := make(chan struct{})
	go func() {
		defer close(heard)
		defer toSDK.Close()
		if err := r.listen(p.Stdout, toSDK); err != nil {
			fail(err)
		}
	}()

	// In a goroutine, because a write to an agent that has stopped reading knows no deadline.
	done := make(chan error, 1)
	go func() { done <- r.converse(ctx, conn, brief) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		select { // the SDK sends session/cancel
		case err = <-done:
		case <-time.After(time.Second):
		}
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		err = errors.New(refusal.Message)
		if refusal.Data != nil {
			data, _ := json.Marshal(refusal.Data) // it came as JSON
			err = fmt.Errorf("%w %s", err, data)
		}
		if refusal.Code == codeSignIn {
			err = fmt.Errorf("%w; sign in with the agent's own program first", err)
		}
	}
	if err != nil && !r.spoke.Load() {
		select { // one that exits at once fails our write before its output is read
		case <-heard:
		case <-time.After(time.Second):
		}
	}
	if noise := r.noise.Load(); err != nil && noise != nil && !r.spoke.Load() {
		err = fmt.Errorf("it does not speak ACP: it printed %.80q", *noise)
	}
	if err != nil && !errors.Is(err, errGaveUp) {
		err = p.Explain(err)
	}
	fail(nil)
	p.Stop()
	_ = requests.Close()
	<-heard
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endMessage()
	return err
}

func (r *run) converse(ctx context.Context, conn *sdk.ClientSideConnection, brief string) error {
	starting, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	hello, err := conn.Initialize(starting, sdk.InitializeRequest{
		ProtocolVersion:    sdk.ProtocolVersionNumber,
		ClientInfo:         &sdk.Implementation{Name: "engrim", Version: version.String()},
		ClientCapabilities: sdk.ClientCapabilities{Fs: sdk.FileSystemCapabilities{ReadTextFile: true, WriteTextFile: true}},
	})
	var session sdk.NewSessionResponse
	if err == nil && hello.ProtocolVersion != sdk.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of ACP, and engrim version %d", hello.ProtocolVersion, sdk.ProtocolVersionNumber)
	} else if err == nil {
		session, err = conn.NewSession(starting, sdk.NewSessionRequest{Cwd: r.Dir, McpServers: []sdk.McpServer{{Stdio: r.mcpServer()}}})
	}
	if err != nil && starting.Err() != nil {
		return fmt.Errorf("it did not open a session within %s; check that the command speaks ACP", startLimit)
	} else if err != nil {
		return err
	}

	prompt := []sdk.ContentBlock{sdk.TextBlock(r.Text)}
	if brief != "" {
		prompt = append(prompt, sdk.TextBlock("\n\n"+brief))
	}
	r.mu.Lock()
	r.prompted = true
	r.mu.Unlock()
	fmt.Fprintf(r.Progress, "· %s is on it\n", r.agent.name())
	end, err := conn.Prompt(ctx, sdk.PromptRequest{SessionId: session.SessionId, Prompt: prompt})
	if err == nil && end.StopReason != sdk.StopReasonEndTurn {
		return fmt.Errorf("%w (%s)", errGaveUp, end.StopReason)
	}
	return err
}

// mcpServer is engrim's own, on this store and project. Some agents give a server none of their environment.
// It gets no token, since an agent may put these values on a command line or in its own files.
func (r *run) mcpServer() *sdk.McpServerStdio {
	own := map[string]string{"ENGRIM_HOME": r.Node.Config().Home, "ENGRIM_DB": r.Node.Config().StorePath(), "ENGRIM_PROJECT": r.Project.Name}
	var env []sdk.EnvVariable
	for _, name := range config.ServerVariables {
		if value := cmp.Or(own[name], os.Getenv(name)); value != "" {
			env = append(env, sdk.EnvVariable{Name: name, Value: value})
		}
	}
	return &sdk.McpServerStdio{Name: "engrim", Command: r.Engrim, Args: []string{"serve", "--mcp"}, Env: env}
}

// listen takes the agent's updates itself and passes its other messages to the
// SDK, whose queue drops the connection when an agent is quicker than the log.
func (r *run) listen(from io.Reader, to io.Writer) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxMessage)
	unread := map[string]int{}
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, kind := range slices.Sorted(maps.Keys(unread)) {
			fmt.Fprintf(r.Progress, "· passed over %s of the kind %.40q, which engrim cannot read\n", english.Plural(unread[kind], "update", ""), kind)
		}
	}()
	for noise := 0; lines.Scan(); {
		var msg struct {
			JSONRPC, Method string
			Params          json.RawMessage
		}
		var update sdk.SessionNotification
		switch {
		case strings.TrimSpace(lines.Text()) == "":
		case json.Unmarshal(lines.Bytes(), &msg) != nil || msg.JSONRPC == "":
			r.noise.Store(new(lines.Text()))
			if noise++; noise > maxNoise {
				return fmt.Errorf("it does not speak ACP: it printed %.80q", lines.Text())
			}
		case msg.Method != sdk.ClientMethodSessionUpdate:
			r.spoke.Store(true)
			_, _ = io.WriteString(to, lines.Text()+"\n") // fails only once the run is over
		case json.Unmarshal(msg.Params, &update) == nil:
			_ = r.SessionUpdate(r.alive, update)
		default:
			unread[gjson.GetBytes(msg.Params, "update.sessionUpdate").Str]++
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it sent a line of over %d MiB", maxMessage>>20)
	}
	return nil
}
