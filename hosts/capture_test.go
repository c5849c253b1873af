package hosts_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/internal/adapter"
)

func encode(fields adapter.Fields) string {
	data, _ := json.Marshal(fields)
	return string(data)
}

func claudeLine(id int, role, text string) string {
	return encode(adapter.Fields{"type": role, "uuid": fmt.Sprint("u", id), "sessionId": "s1", "message": adapter.Fields{"content": text}}) + "\n"
}

func (m *machine) stopPayload(file, last string) string {
	return encode(adapter.Fields{"session_id": "s1", "cwd": m.dir, "hook_event_name": "Stop", "transcript_path": file, "last_assistant_message": last})
}

func TestHalfWrittenAndHugeLines(t *testing.T) {
	t.Parallel()
	m, huge := newMachine(t), strings.Repeat("word ", 220_000)+"end"
	whole := "\ufeff" + claudeLine(1, "user", "one") + "\r\nnot json\n" + claudeLine(2, "assistant", huge)
	file := m.write("s1.jsonl", whole[:len(whole)/2])
	m.feed(m.stopPayload(file, ""), "log", "--hook")
	assert.Equal(t, []string{"user: one"}, m.logged())
	assert.Contains(t, m.failures()[0].Cause, "1 line")

	m.write("s1.jsonl", strings.TrimSuffix(whole, "\n"))
	m.feed(m.stopPayload(file, ""), "log", "--hook")
	require.Len(t, m.logged(), 2)
	assert.True(t, m.logged()[1] == "assistant: "+huge)

	m.write("s1.jsonl", claudeLine(3, "user", "rewritten"))
	m.feed(m.stopPayload(file, ""), "log", "--hook")
	assert.Len(t, m.logged(), 3)
}

func TestAnswerThatReachesTheTranscriptLate(t *testing.T) {
	t.Parallel()
	m, text := newMachine(t), claudeLine(1, "user", "go on")
	file := m.write("s1.jsonl", text)
	m.feed(m.stopPayload(file, "Done."), "log", "--hook")
	assert.Equal(t, []string{"user: go on", "assistant: Done."}, m.logged())

	m.write("s1.jsonl", text+claudeLine(2, "assistant", "Done.")+claudeLine(3, "user", "go on")+claudeLine(4, "assistant", "Done."))
	var hooks sync.WaitGroup
	for range 4 {
		hooks.Go(func() { m.exec(m.dir, strings.NewReader(m.stopPayload(file, "Done.")), bin, "log", "--hook") })
	}
	hooks.Wait()
	m.feed("{}", "hook")
	assert.Equal(t, []string{"user: go on", "assistant: Done.", "user: go on", "assistant: Done."}, m.logged())
}

func TestCopilotTranscriptWrittenAfterTheStop(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const events = ".copilot/session-state/s1/events.jsonl"
	m.feed(`{"sessionId": "s1", "timestamp": 1, "prompt": "hello"}`, "log", "--hook", "--agent", "copilot")
	assert.Equal(t, []string{"user: hello"}, m.logged())
	out := m.feed(encode(adapter.Fields{"sessionId": "s1", "transcriptPath": filepath.Join(m.home, events)}), "log", "--hook", "--agent", "copilot")
	assert.JSONEq(t, `{"decision": "allow"}`, out)

	session := func(id, dir, answer string) string {
		return encode(adapter.Fields{"type": "session.start", "data": adapter.Fields{"sessionId": id, "context": adapter.Fields{"cwd": dir}}}) + `
{"type": "user.message", "data": {"messageId": "1", "content": "hello"}}
{"type": "assistant.message", "data": {"messageId": "2", "content": "` + answer + `"}}`
	}
	m.write(events, session("s1", m.dir, "hi"))
	m.write(".copilot/session-state/s2/events.jsonl", session("s2", "/another/project", "not for this project"))
	m.feed("{}", "hook", "--agent", "copilot")
	assert.Equal(t, []string{"user: hello", "assistant: hi"}, m.logged())
}

func TestGeminiCompression(t *testing.T) {
	t.Parallel()
	for _, announced := range []bool{false, true} {
		m := newMachine(t)
		m.engrim("add", "-t", "fact", "-s", inPack)
		payload := encode(adapter.Fields{"session_id": "s1", "prompt": "hi", "transcript_path": m.write("chat.jsonl", `
{"id":"1","timestamp":"2026-03-01T09:00:00Z","type":"user","content":"one"}
{"id":"2","timestamp":"2026-03-01T09:05:00Z","type":"user","content":"<state_snapshot>…</state_snapshot>"}
{"id":"3","timestamp":"2026-03-01T09:05:00Z","type":"user","content":"one"}
{"$patch":{"removeIds":["1"]}}
{"id":"4","timestamp":"2026-03-01T09:05:00Z","type":"user","content":"two"}`)})
		events := []string{"prompt", "stop", "prompt", "stop", "prompt"}
		if announced {
			events = append([]string{"compact"}, events...)
		}
		var injected string
		for _, event := range events {
			injected += m.feed(payload, "hook", "--agent", "gemini", "--event", event)
		}
		assert.Equal(t, 1, strings.Count(injected, inPack))
		assert.Equal(t, []string{"user: one", "user: two"}, m.logged())
	}
}

func TestStartCatchesUp(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	memory, err := filepath.Rel(m.home, m.claudeMemory())
	require.NoError(t, err)
	m.write(filepath.Join(memory, "deploy.md"), "Deploys need two approvals\n")
	m.write(filepath.Join(memory, "..", "s1.jsonl"), claudeLine(1, "assistant", "We decided to drop the cache layer."))
	assert.NotContains(t, m.feed("{}", "hook", "--no-sync"), "approvals")

	pack := m.engrim("hook") // as the Python engrim, it needs no payload
	assert.Contains(t, pack, "two approvals")
	assert.Contains(t, pack, "drop the cache layer")

	m.engrim("prune", "--all")
	m.feed("{}", "hook")
	assert.Empty(t, m.logged(), "what was pruned stays away")
}

func TestSessionStaysInItsProjectWhenTheAgentChangesDirectory(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.env = append(m.env, "CLAUDE_PROJECT_DIR="+m.dir)
	file := filepath.Join(m.claudeMemory(), "..", "s1.jsonl")
	m.write(strings.TrimPrefix(file, m.home), claudeLine(1, "user", "hello"))
	m.feed(encode(adapter.Fields{"cwd": t.TempDir(), "transcript_path": file}), "log", "--hook")
	assert.Equal(t, []string{"user: hello"}, m.logged())
}

func TestResumeRepeatsThePackOnlyIfItChanged(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("add", "-t", "fact", "-s", inPack)
	start := func(source string) string { return m.feed(`{"session_id": "s1", "source": "`+source+`"}`, "hook") }
	assert.Contains(t, start("startup"), inPack)
	assert.NotContains(t, start("resume"), inPack)
	m.engrim("add", "-t", "fact", "-s", "Something new")
	assert.Contains(t, start("resume"), "Something new")
}

func TestOtherHostsRunningClaudesHooks(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		payload adapter.Fields
		env     string
		key     string
	}{
		"cursor":   {adapter.Fields{"cursor_version": "3", "conversation_id": "c", "text": "hi"}, "CURSOR_PROJECT_DIR", `{"additional_context"`},
		"copilot":  {adapter.Fields{"hook_event_name": "SessionStart", "timestamp": "2026-03-01T09:00:00Z", "prompt": "hi"}, "UNUSED", `{"additionalContext"`},
		"windsurf": {adapter.Fields{"hook_event_name": "SessionStart", "last_assistant_message": "hi"}, "DEVIN_PROJECT_DIR", `{"hookSpecificOutput"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			m.env = append(m.env, c.env+"="+m.dir)
			m.engrim("add", "-t", "fact", "-s", inPack)
			out := m.feed(encode(c.payload), "hook")
			assert.True(t, strings.HasPrefix(out, c.key), "answered in that host's language: %s", out)
			assert.Contains(t, out, inPack)

			m.engrim("setup", "--"+name)
			assert.NotContains(t, m.feed(encode(c.payload), "hook"), inPack)
			m.feed(encode(c.payload), "log", "--hook")
			assert.Empty(t, m.logged())
		})
	}
}

// Every generation of shell line that the Python engrim's setup wrote.
func TestPythonHookStrings(t *testing.T) {
	t.Parallel()
	for _, form := range []string{
		`BIN ARGS || true`,
		`"BIN" ARGS || true`,
		`"BIN" ARGS || engrim ARGS || true`,
		`"/gone/engrim" ARGS || engrim ARGS || true`,
	} {
		m := newMachine(t)
		m.env = append(m.env, "PATH="+filepath.Dir(bin)+":/usr/bin:/bin")
		m.engrim("add", "-t", "fact", "-s", "The workers use the NATS queue")
		run := func(form, args, payload string) adapter.Reply {
			return m.exec(m.dir, strings.NewReader(payload), "sh", "-c", strings.NewReplacer("BIN", bin, "ARGS", args).Replace(form))
		}
		for _, args := range []string{"hook", "assist", "hook --agent codex --event sessionstart", "hook --agent agy --event boot"} {
			reply := run(form, args+" 2>/dev/null", encode(adapter.Fields{"cwd": m.dir, "prompt": prompt}))
			assert.Equal(t, 1, strings.Count(reply.Stdout, "NATS"), args)
		}
		stop := m.stopPayload("", "We decided to run three replicas.")
		for _, args := range []string{"log --hook", "sync --claude", "log --hook --agent codex", "hook --agent agy --event stop"} {
			assert.Equal(t, adapter.Reply{}, run(form, args+" >/dev/null 2>&1", stop), args)
		}
		assert.Len(t, m.logged(), 1)
		assert.Empty(t, m.failures())

		for _, strict := range []string{`"BIN" ARGS --strict`, `"BIN" ARGS --strict || engrim ARGS --strict`} {
			assert.Equal(t, 2, run(strict, "log --hook", stop).Exit, strict)
			assert.Zero(t, run(strict, "log --hook", "").Exit, strict)
		}
	}
}

func TestPythonOpenCodePlugin(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	const turns = `{"session_id": "s1", "turns": [{"id": "m1", "role": "user", "text": "hello", "ts": 1772355600000}]}`
	assert.JSONEq(t, `{"logged": 1, "ok": true}`, m.feed(turns, "hook", "--agent", "opencode", "--event", "stop"))
	assert.JSONEq(t, `{"logged": 0, "ok": true}`, m.feed(turns, "hook", "--agent", "opencode", "--event", "stop"))
	assert.Contains(t, m.engrim("logs"), "2026-03-01T09:00")
}

func TestSilentOpenPipe(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("add", "-t", "fact", "-s", inPack)
	r, w, err := os.Pipe()
	require.NoError(t, err)
	defer w.Close()
	assert.Contains(t, m.exec(m.dir, r, bin, "hook").Stdout, inPack)
	assert.Contains(t, m.failures()[0].Cause, "stayed open")
}
