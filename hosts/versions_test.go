package hosts_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/internal/adapter"
)

func TestClineStartsBeforeEveryRun(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("add", "-t", "fact", "-s", inPack)
	m.engrim("add", "-t", "fact", "-s", "The workers use the NATS queue", "-d", forPrompt)
	run := func(task string) (told string) {
		payload := encode(adapter.Fields{"taskId": task, "hookName": "TaskStart", "workspaceRoots": []string{m.dir}})
		told = m.feed(payload, "hook", "--agent", "cline")
		payload = encode(adapter.Fields{"taskId": task, "workspaceRoots": []string{m.dir}, "userPromptSubmit": adapter.Fields{"prompt": prompt}})
		return told + m.feed(payload, "hook", "--agent", "cline", "--event", "prompt")
	}
	told := run("a") + run("a")
	m.engrim("add", "-t", "fact", "-s", "Invoices are kept for ten years")
	told += run("a")
	assert.Equal(t, 1, strings.Count(told, inPack))
	assert.Equal(t, 1, strings.Count(told, forPrompt))
	assert.Contains(t, run("b"), inPack)
}

func TestEachCodexSubagentHasItsOwnList(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("add", "-t", "fact", "-s", "The workers use the NATS queue", "-d", forPrompt)
	for _, first := range []bool{true, false} {
		for _, agent := range []any{"a1", nil, "a2"} {
			told := m.feed(encode(adapter.Fields{"session_id": "s", "agent_id": agent, "cwd": m.dir, "prompt": prompt}), "assist")
			assert.Equal(t, first, strings.Contains(told, forPrompt), agent)
		}
	}
}

func TestAntigravityIsNotSentBackAfterACancel(t *testing.T) {
	c := newChat(t, "antigravity", "transcript.jsonl").add(`{"step_index":0,"source":"MODEL","type":"PLANNER_RESPONSE","content":"` + mongo + `"}`)
	stop := func(reason string) string {
		payload := encode(adapter.Fields{"conversationId": reason, "workspacePaths": []string{c.dir}, "transcriptPath": c.path(), "terminationReason": reason})
		return c.exec(c.dir, strings.NewReader(payload), bin, "hook", "--agent", "agy", "--event", "stop", "--strict").Stdout
	}
	assert.NotContains(t, stop("USER_CANCELED")+stop("ERROR"), "continue")
	assert.Contains(t, stop("NO_TOOL_CALL"), "continue")
}

func TestCodexRolloutsWithoutEvents(t *testing.T) {
	message := func(role, text string) string {
		return fmt.Sprintf(`{"type":"message","role":%q,"content":[{"type":"input_text","text":%q}]}`, role, text)
	}
	items := []string{
		message("user", "<environment_context><cwd>/x</cwd></environment_context>"), message("developer", "Be brief"), message("user", "One"),
		`{"type":"function_call","name":"shell","call_id":"c","arguments":"{\"command\":[\"bash\",\"-lc\",\"mv a b\"]}"}`, message("assistant", "Yes"),
	}
	wrapped := func(item string) string { return `{$NOW,"type":"response_item","payload":` + item + `}` }
	t.Run("unwrapped", func(t *testing.T) {
		c := newChat(t, "codex", "s.jsonl").add(`{"id":"s",$NOW,"instructions":null}`, `{"record_type":"state"}`).add(items...)
		c.stop().wantSaid("u: One", "a: [ran] mv a b", "a: Yes")
	})
	t.Run("resumed by a newer version", func(t *testing.T) {
		c := newChat(t, "codex", "s.jsonl").add(codexHeader("s", ""))
		for _, item := range items {
			c.add(wrapped(item))
		}
		c.stop().add(wrapped(message("user", "Two")), codexEvent("user_message", "Two"), wrapped(message("assistant", "No")), codexEvent("agent_message", "No"))
		c.stop().wantSaid("u: One", "a: [ran] mv a b", "a: Yes", "u: Two", "a: No")
	})
	t.Run("whose event is still to come", func(t *testing.T) {
		newChat(t, "codex", "s.jsonl").add(codexHeader("s", ""), codexEvent("task_started", ""), wrapped(message("user", "Injected"))).stop().wantSaid()
	})
}

func TestCopilotFork(t *testing.T) {
	start := func(id string, second int) string {
		return fmt.Sprintf(`{"type":"session.start","data":{"sessionId":%q,"startTime":"2026-03-01T09:00:%02dZ"}}`, id, second)
	}
	said := func(text string, second int) string {
		return fmt.Sprintf(`{"type":"user.message","id":%q,"timestamp":"2026-03-01T09:00:%02dZ","data":{"content":%[1]q}}`, text, second)
	}
	const notice = `{"type":"session.info","data":{"infoType":"fork","message":"Forked from p as \"A\" (f)."}}`
	parent := newChat(t, "copilot", ".copilot/session-state/p/events.jsonl").add(start("p", 0), said("One", 1), said("Two", 2))
	end := func(session string) {
		parent.feed(encode(adapter.Fields{"sessionId": session, "cwd": parent.dir}), "log", "--hook", "--agent", "copilot")
	}
	parent.beside(".copilot/session-state/f/events.jsonl").add(start("f", 10), said("One", 1), notice, said("Three", 11))
	end("p")
	end("f")
	parent.wantSaid("u: One", "u: Two", "u: Three")

	require.NoError(t, os.Remove(parent.path()))
	parent.beside(".copilot/session-state/g/events.jsonl").add(start("g", 30), said("Only here", 20), notice)
	end("g")
	parent.wantSaid("u: One", "u: Two", "u: Three", "u: Only here")
}

func TestCursorNamesAnUnknownSpeaker(t *testing.T) {
	c := newChat(t, "cursor", "s.jsonl").add(`{"role":"user","message":{"content":"One"}}`, `{"role":"human","message":{"content":"Two"}}`).stop()
	require.Len(t, c.failures(), 1)
	assert.Contains(t, c.failures()[0].Cause, "1 line")
}
