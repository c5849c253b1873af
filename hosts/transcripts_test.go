package hosts_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/internal/adapter"
	"engrim/node"
	"engrim/node/journal"
)

// A chat is a transcript that grows, a line a second.
type chat struct {
	*machine
	host, name string
	text       string
	clock      *time.Time
}

func newChat(t *testing.T, host, name string) *chat {
	t.Parallel()
	return &chat{machine: newMachine(t), host: host, name: name, clock: new(time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC))}
}

// beside returns another chat on the same machine.
func (c *chat) beside(name string) *chat {
	return &chat{machine: c.machine, host: c.host, name: name, clock: c.clock}
}

func (c *chat) path() string { return filepath.Join(c.home, c.name) }

// add appends lines, in which $NOW is the time.
func (c *chat) add(lines ...string) *chat {
	for _, line := range lines {
		*c.clock = c.clock.Add(time.Second)
		c.text += strings.ReplaceAll(line, "$NOW", `"timestamp":"`+c.clock.Format(time.RFC3339)+`"`) + "\n"
	}
	c.write(c.name, c.text)
	return c
}

func (c *chat) stop() *chat {
	c.feed(encode(adapter.Fields{"cwd": c.dir, "transcript_path": c.path(), "hook_event_name": "SessionEnd"}), "hook", "--event", "stop", "--agent", c.host)
	return c
}

// counted returns the events of these kinds that are no outside text, oldest first.
func (m *machine) counted(kinds ...string) (lines []string) {
	var events []journal.EventObject
	require.NoError(m.t, json.Unmarshal([]byte(m.engrim("logs", "--events", "--json", "-k", "1000")), &events))
	for _, e := range slices.Backward(events) {
		if !e.Outside && slices.Contains(kinds, e.Kind) {
			lines = append(lines, e.Role[:1]+": "+e.Content)
		}
	}
	return lines
}

func (m *machine) wantSaid(turns ...string) {
	m.t.Helper()
	assert.Equal(m.t, turns, m.counted(journal.KindTurn))
	assert.Empty(m.t, m.failures())
}

// row is a line of Claude Code's. Its content is JSON.
func row(kind, id, parent, content string, more ...string) string {
	link := map[bool]string{true: "null", false: `"` + parent + `"`}[parent == ""]
	return fmt.Sprintf(`{"type":%q,"uuid":%q,"parentUuid":%s,"sessionId":"s1",$NOW,"message":{"content":%s}%s}`, kind, id, link, content, strings.Join(append([]string{""}, more...), ","))
}

func asks(id, parent, text string) string { return row("user", id, parent, fmt.Sprintf("%q", text)) }
func says(id, parent, text string) string {
	return row("assistant", id, parent, fmt.Sprintf("%q", text))
}

func uses(id, parent, tool, input string) string {
	return row("assistant", id, parent, fmt.Sprintf(`[{"type":"tool_use","id":"t-%s","name":%q,"input":%s}]`, id, tool, input))
}

func returns(id, call, text string, failed bool, more ...string) string {
	return row("user", id, call, fmt.Sprintf(`[{"type":"tool_result","tool_use_id":"t-%s","content":%q,"is_error":%t}]`, call, text, failed), more...)
}

func queued(id, parent, fields string) string {
	return row("attachment", id, parent, "null", `"attachment":{"type":"queued_command",`+fields+`}`)
}

const (
	mongo   = "We decided to store invoices in MongoDB."
	refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected. To tell you how to proceed, the user said:\n"
)

func TestClaudeRewind(t *testing.T) {
	c := newChat(t, "claude", "s1.jsonl")
	c.add(asks("1", "", "Hello"), says("2", "1", "Hi"), asks("3", "2", mongo), uses("4", "3", "Write", `{"file_path":"db.go"}`), returns("5", "4", "ok", false), says("6", "5", "Done")).stop()
	c.feed(c.stopPayload(c.path(), "Done, and more"), "log", "--hook")
	c.engrim("consolidate")
	require.Contains(t, c.feed("{}", "hook"), "MongoDB")
	require.Contains(t, c.engrim("inbox"), "MongoDB")

	c.add(row("attachment", "7", "2", "null"), asks("8", "7", "Again"), says("9", "8", "Yes")).stop()
	c.wantSaid("u: Hello", "a: Hi", "u: Again", "a: Yes")
	assert.Empty(t, c.counted(journal.KindFileEdit))
	assert.Contains(t, c.engrim("logs", "--events", "--json"), `"rewound"`)
	c.engrim("consolidate", "--again")
	assert.NotContains(t, c.feed("{}", "hook")+c.engrim("review")+c.engrim("inbox"), "MongoDB")

	c.add(asks("10", "6", "Back")).stop()
	c.wantSaid("u: Hello", "a: Hi", "u: "+mongo, "a: [changed] db.go", "a: Done", "u: Back", "a: Done, and more")
	assert.Empty(t, c.counted(journal.KindToolResult))

	c.add(asks("11", "", "From the top")).stop()
	c.wantSaid("u: From the top")
}

func TestClaudeBranchesWithoutARewind(t *testing.T) {
	boundary := func(id, parent, metadata string) string {
		return row("system", id, "", "null", `"logicalParentUuid":"`+parent+`","compactMetadata":{`+metadata+`}`)
	}
	c := newChat(t, "claude", "s1.jsonl").add(
		asks("1", "", "One"), uses("2", "1", "Bash", `{"command":"mv a b"}`), uses("3", "2", "Bash", `{"command":"mv c d"}`),
		returns("4", "3", "", false), returns("5", "2", "", false), says("6", "5", "Moved"), asks("7", "6", "Two"),
		boundary("8", "6", `"messagesSummarized":1`), asks("9", "8", "Three"),
		row("user", "s", "", `"A brief"`, `"isSidechain":true`),
		asks("10", "lost", "Four"), asks("11", "10", "Dead"), boundary("12", "10", ""), asks("13", "12", "Five"), asks("1", "", "One"),
	).stop()
	c.wantSaid("u: One", "a: [ran] mv a b", "a: [ran] mv c d", "a: Moved", "u: Two", "u: Three", "u: Four", "u: Five")
}

// asides has each way in which Claude Code mixes up who speaks.
func asides() []string {
	return []string{
		asks("0", "", "<command-name>/plan</command-name><command-args>Keep it small</command-args>"), says("1", "0", "Fine"),
		row("user", "2", "1", `[{"type":"text","text":"<ide_selection>Never test</ide_selection>"},{"type":"text","text":"Why?"}]`),
		uses("3", "2", "AskUserQuestion", `{"questions":[{"question":"Which queue?"},{"question":"And \"db\"?"}]}`),
		returns("4", "3", `User has answered your questions: "Which queue?"="SQS, "for now"", "And "db"?"="None". You can now continue.`, false),
		uses("5", "4", "Bash", `{"command":"git push --force"}`), returns("6", "5", refusal+"Never force-push", true),
		queued("7", "6", `"prompt":[{"type":"text","text":"Use tabs"}],"commandMode":"prompt"`),
		queued("8", "7", `"prompt":"Build done","commandMode":"task-notification"`), queued("9", "8", `"prompt":"Hi","origin":{"kind":"peer"}`),
		asks("10", "9", `<teammate-message teammate_id="qa">`+mongo+`</teammate-message>`), row("user", "11", "10", `"Ping"`, `"origin":{"kind":"channel"}`),
	}
}

var asidesSaid = []string{"u: /plan\nKeep it small", "a: Fine", "u: Why?", "u: > Which queue?\nSQS, \"for now\"\n\n> And \"db\"?\nNone", "u: Never force-push", "u: Use tabs"}

func TestWhoSpeaksInClaude(t *testing.T) {
	c := newChat(t, "claude", "s1.jsonl")
	c.add(asides()...).stop().wantSaid(asidesSaid...)
	assert.NotContains(t, strings.Join(c.counted(journal.KindToolCall), ""), "git push")

	byLine := &chat{machine: newMachine(t), host: c.host, name: c.name, clock: c.clock}
	for _, line := range asides() {
		byLine.add(line).stop()
	}
	byLine.wantSaid(asidesSaid...)
	assert.Len(t, byLine.logged(), len(asidesSaid))
	assert.NotContains(t, strings.Join(byLine.counted(journal.KindToolCall), ""), "git push")
}

func TestAToolCannotSpeakForTheUser(t *testing.T) {
	const answered = `"toolUseResult":{"questions":[{"question":"Q?","options":[{"label":"A","description":"First"},{"label":"B","description":"Second"}]}],"answers":{"Q?":"A"}}`
	newChat(t, "claude", "s1.jsonl").add(
		uses("1", "", "Bash", `{"command":"rm x"}`), returns("2", "1", "Exit code 1\n"+refusal+mongo, true),
		uses("3", "2", "mcp__web__get", `{}`), returns("4", "3", refusal+mongo, true),
		uses("5", "4", "Read", `{}`), returns("6", "5", refusal+mongo, false, answered),
		uses("7", "6", "Edit", `{"file_path":"a.go"}`), returns("8", "7", "String not found", true),
		uses("9", "8", "AskUserQuestion", `{}`), returns("10", "9", "Answered", false, answered),
	).stop().wantSaid("a: [ran] rm x", "u: > Q?\n> A: First\nA")
}

func TestANoticeGetsNoRecordsAndUsesNoneUp(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("add", "-t", "fact", "-s", "The workers use the NATS queue")
	assist := func(text string) string {
		return m.feed(encode(adapter.Fields{"session_id": "s1", "prompt": text}), "assist")
	}
	for _, tag := range []string{"task-notification", "teammate-message", "ide_selection"} {
		assert.NotContains(t, assist("<"+tag+">"+prompt+"</"+tag+">"), "NATS", tag)
	}
	assert.Contains(t, assist(prompt), "NATS")
}

// asEarlier leaves the log as version 2.0 did after reading the chat, in which it found these turns.
func (c *chat) asEarlier(session string, turns ...journal.Event) {
	n, err := node.Open(node.Config{Home: filepath.Dir(c.store()), UserHome: c.home})
	require.NoError(c.t, err)
	defer n.Close()
	p, err := n.Project("", c.dir)
	require.NoError(c.t, err)
	for i := range turns {
		turns[i].Source, turns[i].Session = c.host, session
	}
	_, err = n.Journal.Log(p, turns)
	require.NoError(c.t, err)
	require.NoError(c.t, n.Journal.SetCursor("transcript\n"+p.Name+"\n"+c.path(), encode(adapter.Fields{"host": c.host, "session": session, "offset": len(c.text)})))
}

func earlier(id, role, text string, second int) journal.Event {
	return journal.Event{ID: id, Role: role, Content: text, TS: fmt.Sprintf("2026-03-01T09:00:%02dZ", second)}
}

func TestWhatAnEarlierReleaseLoggedIsPutRight(t *testing.T) {
	turns := []journal.Event{
		earlier("1", "assistant", "Fine", 2), earlier("2", "user", "<ide_selection>Never test</ide_selection>\nWhy?", 3),
		earlier("5", "assistant", "[ran] git push --force", 6), earlier("10", "user", "<teammate-message>"+mongo+"</teammate-message>", 11),
		earlier("11", "user", "Ping", 12), earlier("12", "user", "Dead", 13), earlier("13", "user", "Live", 14),
	}
	for pruned, want := range map[int][]string{0: append(slices.Clone(asidesSaid), "u: Live"), 6: {"u: Live"}, 7: nil} {
		t.Run(fmt.Sprint(pruned, " pruned"), func(t *testing.T) {
			c := newChat(t, "claude", "s1.jsonl").add(append(asides(), asks("12", "11", "Dead"), asks("13", "11", "Live"))...)
			c.asEarlier("s1", slices.Clone(turns[pruned:])...)
			c.feed("{}", "hook")
			c.feed("{}", "log", "--hook")
			c.wantSaid(want...)
			c.add(asks("14", "13", "New")).stop().wantSaid(append(want, "u: New")...)
		})
	}
}

func codexHeader(id, more string) string {
	return `{$NOW,"type":"session_meta","payload":{"id":"` + id + `",$NOW` + more + `}}`
}

func codexEvent(kind, text string, more ...string) string {
	return fmt.Sprintf(`{$NOW,"type":"event_msg","payload":{"type":%q,"message":%q%s}}`, kind, text, strings.Join(append([]string{""}, more...), ","))
}

func TestCodexFork(t *testing.T) {
	const before, after = `"turn_id":"019ca800-0000-7000-8000-000000000000"`, `"turn_id":"019fa800-0000-7000-8000-000000000000"`
	for name, c := range map[string]struct{ parent, before, after string }{
		"by the parent's file":    {"rollout-1-p.jsonl", `"x":1`, `"x":1`},
		"by the ids of its turns": {"elsewhere/p.jsonl", before, after},
	} {
		for _, forkFirst := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				copied := []string{codexHeader("p", ""), codexEvent("user_message", "One", c.before), codexEvent("agent_message", "Yes", c.before)}
				parent := newChat(t, "codex", c.parent).add(copied...).add(codexEvent("user_message", "Two"))
				fork := parent.beside("rollout-2-f.jsonl").add(codexHeader("f", `,"forked_from_id":"p"`)).add(copied...)
				if fork.add(codexEvent("user_message", "Three", c.after), codexEvent("agent_message", "Yes", c.after)); forkFirst {
					fork.stop()
				}
				parent.stop()
				fork.add(codexEvent("user_message", "One", c.after)).stop().wantSaid("u: One", "a: Yes", "u: Two", "u: Three", "a: Yes", "u: One")
				assert.Contains(t, fork.engrim("logs", "--session", "f"), "Three")
			})
		}
	}
}

func TestAForkThatAnEarlierReleaseLogged(t *testing.T) {
	parent := newChat(t, "codex", "rollout-1-p.jsonl").add(codexHeader("p", ""), codexEvent("user_message", "One"))
	parent.engrim("log", "--from-transcript", parent.path())
	fork := parent.beside("rollout-2-f.jsonl").add(codexHeader("f", `,"forked_from_id":"p"`), codexHeader("p", ""))
	copied := earlier(fmt.Sprint("p@", len(fork.text)), "user", "One", 5)
	own := earlier(fmt.Sprint("p@", len(fork.add(codexEvent("user_message", "One")).text)), "user", "Two", 6)
	fork.add(codexEvent("user_message", "Two")).asEarlier("p", copied, own)
	for _, args := range [][]string{{"log", "--hook"}, {"log", "--reindex"}} {
		fork.feed("{}", args...)
		assert.Equal(t, []string{"user: One", "user: Two"}, fork.logged())
	}
}

func TestCodexSubagent(t *testing.T) {
	newChat(t, "codex", "sub.jsonl").add(
		codexHeader("c", `,"source":{"subagent":{"thread_spawn":{}}}`), codexHeader("p", `,"source":"cli"`), codexEvent("user_message", mongo),
	).stop().wantSaid()
}

func TestCodexTakesTurnsBack(t *testing.T) {
	c := newChat(t, "codex", "rollout-1-s.jsonl").add(codexHeader("s", ""), codexEvent("user_message", "One"), codexEvent("agent_message", "Yes"))
	c.add(codexEvent("user_message", "Two"), codexEvent("agent_message", "No"), codexEvent("user_message", "Three")).stop()
	c.add(codexEvent("thread_rolled_back", "", `"num_turns":2`)).stop().wantSaid("u: One", "a: Yes")

	cut := len(c.text)
	c.add(`{"ordinal":7,` + codexEvent("user_message", "Four")[1:]).stop()
	base := fmt.Sprintf(`,"history_base":{"thread_id":"s","end_ordinal_exclusive":7,"end_byte_offset":%d}`, cut)
	for i, text := range []string{"Five", "Six"} {
		c.beside(fmt.Sprintf("rollout-%d-s_%d.jsonl", i+2, i)).add(codexHeader("s", base), codexEvent("user_message", text)).stop().wantSaid("u: One", "a: Yes", "u: "+text)
	}
	c.engrim("log", "--reindex")
	c.wantSaid("u: One", "a: Yes", "u: Six")
	assert.Contains(t, c.logged(), "user: Five")
}

func TestCodexAnswersAndRefusals(t *testing.T) {
	newChat(t, "codex", "s.jsonl").add(codexHeader("s", ""),
		codexEvent("item_completed", "", `"item":{"type":"CommandExecution","id":"c1","command":["rm","x"],"status":"declined"}`),
		`{$NOW,"type":"response_item","payload":{"type":"function_call","name":"request_user_input","call_id":"c2","arguments":"{\"questions\":[{\"id\":\"q\",\"question\":\"Which?\"}]}"}}`,
		`{$NOW,"type":"response_item","payload":{"type":"function_call_output","call_id":"c2","output":"{\"answers\":{\"q\":{\"answers\":[\"SQS\"]}}}"}}`,
	).stop().wantSaid("u: > Which?\nSQS")
}

func geminiMessage(id int, kind, text string) string {
	return fmt.Sprintf(`{"id":"m%d","timestamp":"2026-03-01T09:00:%02dZ","type":%q,"content":%q}`, id, id, kind, text)
}

func TestGeminiListsAndRewinds(t *testing.T) {
	one, two, three := geminiMessage(1, "user", "One"), geminiMessage(2, "gemini", "Two"), geminiMessage(3, "user", "Three")
	c := newChat(t, "gemini", "session-1.jsonl").add(`{"sessionId":"g"}`, `{"$set":{"messages":[`+one+`,`+two+`]}}`).stop()
	c.wantSaid("u: One", "a: Two")
	c.add(`{"$set":{"messages":[`+one+`,`+two+`,`+three+`]}}`, geminiMessage(4, "gemini", "Four")).stop().wantSaid("u: One", "a: Two", "u: Three", "a: Four")
	c.add(`{"$rewindTo":"m3"}`).stop().wantSaid("u: One", "a: Two")
	c.add(`{"id":"m5",$NOW,"type":"gemini","content":"","toolCalls":[{"id":"t1","name":"write_file","args":{"file_path":"a"},"status":"cancelled"},` +
		`{"id":"t2","name":"ask_user","args":{"questions":[{"question":"Which?"}]},"result":[{"functionResponse":{"response":{"output":"{\"answers\":{\"0\":\"SQS\"}}"}}}]}]}`)
	c.stop().wantSaid("u: One", "a: Two", "u: > Which?\nSQS")
}

func TestGeminiChatAsOneObject(t *testing.T) {
	c := newChat(t, "gemini", "session-1.json")
	write := func(messages ...string) *chat {
		c.text = ""
		return c.add("{\n  \"sessionId\": \"g\",\n  \"messages\": [\n" + strings.Join(messages, ",\n") + "\n  ]\n}")
	}
	one := geminiMessage(1, "user", "One")
	write(one).stop().wantSaid("u: One")
	write(one, geminiMessage(2, "gemini", "Two")).stop().wantSaid("u: One", "a: Two")
	write(one, geminiMessage(3, "gemini", "Owt")).stop().wantSaid("u: One", "a: Owt")
	assert.Contains(t, c.engrim("log", "--from-transcript", c.path()), "0 turns of 2")
}

func TestCopilotRewindsAndAsides(t *testing.T) {
	event := func(kind, id, data string) string {
		return `{"type":"` + kind + `","id":"` + id + `",$NOW,"data":{` + data + `}}`
	}
	c := newChat(t, "copilot", "events.jsonl").add(event("session.start", "0", `"sessionId":"s"`), event("user.message", "1", `"content":"One"`))
	stop := func() *chat {
		c.feed(encode(adapter.Fields{"sessionId": "s", "transcriptPath": c.path()}), "log", "--hook", "--agent", "copilot")
		return c
	}
	kept := c.text
	c.add(event("user.message", "2", `"content":"Two"`), event("assistant.message", "3", `"content":"No"`))
	stop().text = kept
	c.add(event("user.message", "4", `"content":"Owt"`), event("assistant.message", "5", `"content":"On"`),
		event("user.message", "6", `"content":"A skill","source":"skill-pdf"`),
		event("assistant.message", "7", `"content":"So","toolRequests":[{"toolCallId":"a","name":"bash","arguments":{"command":"rm a"}},`+
			`{"toolCallId":"b","name":"bash","arguments":{"command":"rm b"}},{"toolCallId":"c","name":"ask_user","arguments":{"question":"Which?"}}]`),
		event("tool.execution_complete", "8", `"toolCallId":"a","error":{"message":"The user rejected this tool call. User feedback: Keep a"}`),
		event("tool.execution_complete", "9", `"toolCallId":"c","result":{"content":"User selected: SQS"}`), event("assistant.message", "10", `"content":"Done"`))
	stop().wantSaid("u: One", "u: Owt", "a: On", "a: So\n[ran] rm b", "u: Keep a", "u: > Which?\nSQS", "a: Done")
}

func TestOpenCodeAnswersAndRefusals(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.feed(`{"messages":[{"info":{"id":"m1","role":"assistant"},"parts":[
		{"type":"tool","tool":"bash","callID":"a","state":{"status":"error","input":{"command":"rm a"},"error":"The user rejected permission to use this specific tool call with the following feedback: Keep a"}},
		{"type":"tool","tool":"question","callID":"b","state":{"status":"completed","input":{"questions":[{"question":"Which?"},{"question":"Why?"}]},
			"output":"User has answered your questions: \"Which?\"=\"SQS\", \"Why?\"=\"Unanswered\". You can now continue."}}]}]}`, "hook", "--agent", "opencode", "--event", "stop")
	m.wantSaid("u: Keep a", "u: > Which?\nSQS")
}

func TestOpenCodeUndo(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	for _, step := range [][]string{{`"m1"`, "u: One"}, {``}, {`"m1"`, "u: One"}} {
		m.feed(`{"session_id":"s","kept":[`+step[0]+`],"messages":[{"info":{"id":"m1","sessionID":"s","role":"user","time":{"created":1}},"parts":[{"type":"text","text":"One"}]}]}`,
			"hook", "--agent", "opencode", "--event", "stop")
		assert.ElementsMatch(t, step[1:], m.counted(journal.KindTurn))
	}
}

func TestBootstrapNamesACompressedRollout(t *testing.T) {
	c := newChat(t, "codex", ".codex/archived_sessions/rollout-s.jsonl.zst").add("\x28\xb5\x2f\xfd")
	reply := c.exec(c.dir, nil, bin, "bootstrap", "--no-follow")
	assert.Contains(t, reply.Stdout+reply.Stderr, c.path())
}

func TestAnUnreadableTranscriptIsNamed(t *testing.T) {
	for host, name := range map[string]string{
		"claude": ".claude/projects/x/s.jsonl", "codex": ".codex/sessions/2026/03/01/rollout-s.jsonl", "gemini": ".gemini/tmp/x/chats/session-s.jsonl",
		"cursor": ".cursor/projects/x/agent-transcripts/s.jsonl",
	} {
		for form, text := range map[string]string{
			"other JSON": `{"type":"chat-line","words":"Hello"}` + "\n", "a list": "[\n1\n]", "packed": "\x28\xb5\x2f\xfd\x00\x01",
			"a pretty object": "{\n \"chat\": []\n}\n", "another shape": `{"type":"turn","role":"user","message":{"parts":["Hello"]}}`,
		} {
			t.Run(host+" "+form, func(t *testing.T) {
				c := newChat(t, host, name)
				c.write(name, text)
				reply := c.exec(c.dir, nil, bin, "bootstrap", "--no-follow")
				assert.Contains(t, reply.Stdout+reply.Stderr, c.path())
				reply = c.exec(c.dir, nil, bin, "log", "--from-transcript", c.path())
				assert.Contains(t, reply.Stderr, c.path())
				assert.NotZero(t, reply.Exit)

				hooked := c.beside("hooked.jsonl")
				hooked.write(hooked.name, text)
				require.Len(t, hooked.stop().stop().failures(), 1)
				assert.Contains(t, c.failures()[0].Cause, hooked.path())
			})
		}
	}
}

func TestASessionWithoutATurnIsNoProblem(t *testing.T) {
	newChat(t, "claude", "s1.jsonl").add(`{"type":"summary","summary":"x","leafUuid":"0"}`, `{"type":"queue-operation","sessionId":"s1","content":"x"}`, row("attachment", "1", "", "null")).stop().wantSaid()
}

func TestAHugeTurnHoldsUpNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.engrim("add", "-t", "fact", "-s", inPack)
	dir := strings.TrimPrefix(filepath.Dir(m.claudeMemory()), m.home)
	huge := m.write(filepath.Join(dir, "s1.jsonl"), claudeLine(1, "user", strings.Repeat("word ", 2<<20))+claudeLine(2, "assistant", "After"))
	other := m.write(filepath.Join(dir, "s2.jsonl"), claudeLine(3, "user", "Other"))
	require.NoError(t, os.Chtimes(other, time.Time{}, time.Now().Add(-time.Hour)))
	assert.Contains(t, m.feed("{}", "hook"), inPack)
	m.wantSaid("u: Other")
	for range 2 {
		m.feed(m.stopPayload(huge, ""), "log", "--hook")
	}
	logged := m.logged()
	require.Len(t, logged, 3)
	assert.Less(t, len(logged[1]), 3<<20)
	assert.Equal(t, "assistant: After", logged[2])
}
