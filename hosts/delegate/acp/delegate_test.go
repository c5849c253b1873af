package acp_test

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/delegate/acp"
	"engrim/hosts/delegate/approval"
	"engrim/node"
	"engrim/node/journal"
	"engrim/store"
)

// A job is a task in a scratch project, whose output can be read while it runs.
type job struct {
	acp.Task
	t   *testing.T
	mu  sync.Mutex
	out bytes.Buffer
}

func (j *job) Write(b []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.out.Write(b)
}

func (j *job) said() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.out.String()
}

func agent(steps ...string) acp.Agent {
	self, _ := os.Executable()
	return append(acp.Agent{self, "agent"}, steps...)
}

func newJob(t *testing.T, agents ...acp.Agent) *job {
	t.Parallel()
	n, err := node.Open(node.Config{Home: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = n.Close() })
	j := &job{t: t}
	j.Task = acp.Task{
		Text: "Speed up the webhook retries", Agents: agents, Timeout: time.Minute, Node: n, Project: node.Project{Name: "shop", Names: []string{"shop"}},
		Dir: t.TempDir(), Gate: &approval.Gate{Node: n, Out: io.Discard, Patience: time.Minute}, Engrim: "engrim", Stdout: j, Progress: io.Discard,
	}
	return j
}

func (j *job) run() []string {
	j.t.Helper()
	_, err := j.Run(j.t.Context())
	require.NoError(j.t, err)
	return strings.Split(strings.TrimSpace(j.said()), "\n")
}

func (j *job) kinds() (kinds []string) {
	events, err := j.Node.Journal.Search(journal.Filter{AnyKind: true}, 1000)
	require.NoError(j.t, err)
	for _, e := range events {
		kinds = append(kinds, e.Kind)
	}
	return kinds
}

// answer gives these answers through the inbox, one to each action as it comes.
func (j *job) answer(allow ...bool) {
	j.Gate.Wait = true
	go func() {
		for len(allow) > 0 && j.t.Context().Err() == nil {
			if actions, _ := j.Node.Actions(); len(actions) > 0 {
				_, err := j.Node.AnswerAction(actions[0].ID, allow[0])
				assert.NoError(j.t, err)
				allow = allow[1:]
			}
			time.Sleep(10 * time.Millisecond)
		}
	}()
}

func TestTaskGetsMemoryAndLeavesAProposal(t *testing.T) {
	j := newJob(t, agent("echo", "chatter", "may:think:a", "read:none", "say:Retries are quick now."))
	_, err := j.Node.Add(node.Add{Type: "decision", Summary: "Webhook retries back off", Detail: "Up to six hours.", Writing: node.Writing{Project: j.Project.Name}})
	require.NoError(t, err)
	outcome, err := j.Run(t.Context())
	require.NoError(t, err)
	for _, want := range []string{"Speed up the webhook retries", "Up to six hours.", `"command":"engrim"`, strings.Repeat(".", 5000)} {
		require.Contains(t, j.said(), want)
	}
	require.Equal(t, store.Pending, outcome.Record.Status)
	require.Contains(t, outcome.Record.DetailText(), "Retries are quick now.")
	require.Len(t, outcome.Record.Evidence, 2)
}

func TestGate(t *testing.T) {
	j := newJob(t, agent("may:read:a.txt", "may:execute", "may:execute", "may:read", "may:edit:../outside"))
	j.Yes = true
	j.answer(true, false, false)
	said := j.run()
	for i, option := range []string{"once", "once", "no", "no", "no"} {
		require.Contains(t, said[i], `"optionId":"`+option+`"`)
	}
	require.Subset(t, j.kinds(), []string{"approval.requested", "approval.granted", "approval.denied"})
}

func TestNoAnswerIsNo(t *testing.T) {
	for _, wait := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			j := newJob(t, agent("may:delete:a.txt"))
			j.Gate.Wait, j.Gate.Patience, j.Yes = wait, 200*time.Millisecond, true
			require.Contains(t, j.run()[0], `"optionId":"no"`)
			actions, err := j.Node.Actions()
			require.NoError(t, err)
			require.Empty(t, actions)
		})
	}
}

func TestFiles(t *testing.T) {
	j := newJob(t, agent("read:old", "write:sub/new", "write:old", "write:.git/hooks/x", "read:link/secret", "write:link/new", "write:dangling", "read:link/../secret",
		"may:edit:old", "write:old", "write:old", "write:link/../new", "may:read:none/../link/secret"))
	outside := filepath.Join(t.TempDir(), "deep")
	require.NoError(t, os.Mkdir(outside, 0o700))
	for _, file := range []string{filepath.Join(j.Dir, "old"), filepath.Join(outside, "secret"), filepath.Join(outside, "..", "secret")} {
		require.NoError(t, os.WriteFile(file, []byte("was "+filepath.Base(file)), 0o600))
	}
	require.NoError(t, os.Symlink(outside, filepath.Join(j.Dir, "link")))
	require.NoError(t, os.Symlink(filepath.Join(outside, "new"), filepath.Join(j.Dir, "dangling")))
	j.answer(false, false, true, false)

	said := j.run()
	for i, want := range []string{"was old", "{}", "said no", "said no", "outside the project", "outside the project", "outside the project", "outside the project", "once", "{}", "said no", "outside the project", `"no"`} {
		require.Contains(t, said[i], want, i)
	}
	require.FileExists(t, filepath.Join(j.Dir, "sub", "new"))
	require.NoFileExists(t, filepath.Join(outside, "new"))
}

func TestNextAgentTakesOver(t *testing.T) {
	j := newJob(t, acp.Agent{"no-such-agent"}, agent("crash"), agent("garbage"), agent("die"), agent("say:done"))
	require.Equal(t, []string{"done"}, j.run())
}

func TestNextAgentWaitsForAYesOnceFilesHaveChanged(t *testing.T) {
	j := newJob(t, agent("say:half", "touch:unannounced", "die"), agent("say:done"))
	_, err := j.Run(t.Context())
	require.ErrorContains(t, err, "may have changed files")
	require.NotContains(t, j.said(), "done")
	require.Equal(t, []string{"task.failed", "turn", "turn"}, j.kinds())
	j.Yes = true
	require.Contains(t, j.run(), "done")
}

func TestFailuresAreExplained(t *testing.T) {
	for step, want := range map[string]string{"crash": "exit status 3.*no licence$", "garbage": "does not speak ACP", "wait": "had not finished after",
		"login": ": Authentication required; sign in", "newer": "speaks version 2 of ACP"} {
		t.Run(step, func(t *testing.T) {
			j := newJob(t, agent(step))
			if step == "wait" {
				j.Timeout = 500 * time.Millisecond
			}
			_, err := j.Run(t.Context())
			require.Regexp(t, want, err)
		})
	}
}

func TestCancelLeavesNoProcess(t *testing.T) {
	j := newJob(t, agent("spawn", "wait"), agent("say:fallback"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		assert.Eventually(t, func() bool { return j.said() != "" }, time.Minute, 10*time.Millisecond)
		cancel()
	}()
	_, err := j.Run(ctx)
	require.EqualError(t, err, "cancelled")
	pid, rest, _ := strings.Cut(j.said(), "\n")
	require.Equal(t, `cancelled {"sessionId":"s"}`+"\n", rest)
	if runtime.GOOS == "linux" {
		require.Eventually(t, func() bool {
			running, _ := os.ReadFile("/proc/" + pid + "/cmdline")
			return len(running) == 0
		}, 20*time.Second, 10*time.Millisecond)
	}
}

func TestAgentsPathsAreRelativeToWhereTheyWereTyped(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	for _, name := range []string{"agent.py", "acp"} {
		require.NoError(t, os.WriteFile(name, nil, 0o700))
	}
	agents, err := acp.Find([]string{"./agent.py", "python3 agent.py acp"})
	require.NoError(t, err)
	script := filepath.Join(dir, "agent.py")
	require.Equal(t, []acp.Agent{{script}, {"python3", script, "acp"}}, agents)
}

func TestWhatIsNoTextIsNamed(t *testing.T) {
	j := newJob(t, agent("read:latin.txt", `update:{"sessionUpdate":"agent_message_chunk","content":{"type":"resource_link","name":"a","uri":"file:///a.go"}}`,
		`update:{"sessionUpdate":"tool_call","toolCallId":5}`))
	j.Progress = j
	require.NoError(t, os.WriteFile(filepath.Join(j.Dir, "latin.txt"), []byte("caf\xe9"), 0o600))
	require.Regexp(t, `(?s)is not UTF-8.*file:///a.go.*passed over 1 update of the kind "tool_call"`, strings.Join(j.run(), "\n"))
}
