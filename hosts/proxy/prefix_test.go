package proxy_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"engrim/hosts/hook"
	"engrim/node/config"
	"engrim/node/journal"
	"engrim/store"
)

const webhooks = "How do webhook retries back off?"

func user(text string) string { return fmt.Sprintf(`{"role":"user","content":%q}`, text) }

func list(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

func signature(n int) string { return fmt.Sprint("signature-of-the-answer-number-", n) }

// thought is the nth answer as a client sends it back.
func thought(n int) string {
	return fmt.Sprintf(`{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":%q},{"type":"text","text":"Fine."}]}`, signature(n))
}

// think sends a request of Messages, which gets the nth answer, and returns what the upstream got.
func (r *rig) think(n int, fields string, header ...string) gjson.Result {
	r.answer = reply("text/event-stream", events(fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d"}}`, n),
		`{"content_block":{"type":"thinking","signature":""}}`, fmt.Sprintf(`{"delta":{"signature":%q}}`, signature(n)),
		`{"content_block":{"type":"text","text":"Fine."}}`, `{"type":"message_stop"}`))
	r.post("/v1/messages", "{"+fields+"}", header...)
	return gjson.Parse(r.body)
}

// files calls visit for each file that the proxy keeps.
func (r *rig) files(visit func(path string)) {
	entries, err := os.ReadDir(filepath.Join(r.cfg.Home, "proxy"))
	require.NoError(r.t, err)
	require.NotEmpty(r.t, entries)
	for _, entry := range entries {
		visit(filepath.Join(r.cfg.Home, "proxy", entry.Name()))
	}
}

func TestPrefixOutlastsARestartAWeekAndAFork(t *testing.T) {
	r := newRig(t)
	r.remember("shop", "Orders live in Postgres")
	r.think(1, `"messages":`+list(user("Hello")))
	r.remember("shop", "Webhook retries use exponential backoff")
	second := r.think(2, `"messages":`+list(user("Hello"), thought(1), user(webhooks)))
	require.Contains(t, second.Get("messages.2").Raw, "exponential")
	require.Contains(t, r.think(9, `"messages":`+list(user("Hello"))).Get("system").Str, "exponential", "another one, with the same words")

	r.files(func(path string) {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().AddDate(0, 0, -7)))
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NotRegexp(t, "Postgres|exponential|Hello|signature", string(text))
	})
	r.restart()
	r.think(8, `"messages":`+list(user("A new conversation sweeps the folder")))
	third := r.think(3, `"messages":`+list(user("Hello"), thought(1), user(webhooks), thought(2), user("Thanks")), "X-Claude-Code-Session-Id", "a fork")
	compacted := r.think(4, `"messages":`+list(`{"role":"assistant","content":[{"type":"compaction","content":"Greetings."}]}`, user(webhooks), thought(2), user("Thanks")))
	require.Equal(t, second.Get("system").Raw, third.Get("system").Raw)
	require.Equal(t, second.Get("system").Raw, compacted.Get("system").Raw)
	require.Equal(t, second.Get("messages.2").Raw, third.Get("messages.2").Raw)
	require.Equal(t, second.Get("messages.2").Raw, compacted.Get("messages.1").Raw)
}

func TestThinkingThatBeganWithoutMemoryKeepsItsPrefix(t *testing.T) {
	r := newRig(t)
	r.remember("shop", "Orders live in Postgres")
	begun := []string{user("Hello"), thought(1), user("Go on")}
	first := r.think(2, `"messages":`+list(begun...))
	require.False(t, first.Get("system").Exists())
	require.Equal(t, user("Hello"), first.Get("messages.0").Raw)
	require.Contains(t, first.Get("messages.2").Raw, "Postgres")
	r.restart()
	next := r.think(3, `"messages":`+list(append(begun, thought(2), user("Thanks"))...))
	require.False(t, next.Get("system").Exists())
	require.Equal(t, first.Get("messages.2").Raw, next.Get("messages.2").Raw)
}

func TestThreadKeepsItsSystemAndIsReplayedAsItWas(t *testing.T) {
	r := newRig(t)
	r.remember("shop", "Orders live in Postgres")
	const create = `"thread":{"type":"create"},"system":"Be brief","messages":`
	const after = `"thread":{"type":"continue","previous_message_id":"msg_%d"},"messages":`
	created := r.think(1, create+list(user("Hello")))
	r.remember("shop", "Webhook retries use exponential backoff")
	r.restart()
	continued := r.think(2, fmt.Sprintf(after, 1)+list(user(webhooks)))
	require.False(t, continued.Get("system").Exists())
	require.Contains(t, continued.Get("messages.0").Raw, "exponential")
	repeated := r.think(3, `"system":"Be brief",`+fmt.Sprintf(after, 2)+list(user("Yes")))
	require.Equal(t, created.Get("system").Raw, repeated.Get("system").Raw)

	replayed := r.think(4, create+list(user("Hello"), thought(1), user(webhooks), thought(2), user("Yes"), thought(3), user("Yes")))
	require.Equal(t, created.Get("system").Raw, replayed.Get("system").Raw)
	require.Equal(t, continued.Get("messages.0").Raw, replayed.Get("messages.2").Raw)
	require.Len(t, r.logged(), 8, "each turn once")
}

func TestCodexIsKnownByItsHeaders(t *testing.T) {
	r := newRig(t)
	r.answer = reply("application/json", `{"output":[{"type":"message","role":"assistant","content":"Fine."}]}`)
	ask := func(session string, input ...string) string {
		r.post("/v1/responses", `{"store":false,"input":`+list(input...)+`}`, "session-id", session, "thread-id", session)
		return gjson.Get(r.body, "instructions").Str
	}
	r.remember("shop", "Orders live in Postgres")
	first := ask("a", user("Hello"))
	r.remember("shop", "Deploys freeze on Fridays")
	require.Contains(t, ask("b", user("Hello")), "Fridays")
	require.Equal(t, first, ask("a", user("Hello")), "a retry")
	r.restart()
	require.Equal(t, first, ask("a", user("Hello"), `{"role":"assistant","content":"Fine."}`, user("Thanks")))
}

func TestStoredItemsAreAnswersAndResultsOfEngrimStayOut(t *testing.T) {
	r := newRig(t)
	r.remember("shop", "Orders live in Postgres")
	const id = "fc_0123456789abcdef0123456789abcdef"
	r.answer = reply("application/json", `{"id":"resp_1","output":[{"id":"`+id+`","type":"function_call","call_id":"c","name":"engrim_recall","arguments":"{}"}]}`)
	r.post("/v1/responses", `{"input":"Hello"}`)
	first := gjson.Get(r.body, "instructions").Str
	r.remember("shop", "Deploys freeze on Fridays")
	r.restart()
	const result = `{"type":"function_call_output","call_id":"c","output":"a record"}`
	r.answer = reply("application/json", `{"output":[{"type":"shell_call","call_id":"d","action":{"commands":["ls"]}}]}`)
	for _, body := range []string{`{"previous_response_id":"resp_1","input":` + list(result), `{"input":` + list(user("Hello"), `{"type":"item_reference","id":"`+id+`"}`, result)} {
		r.post("/v1/responses", body+"}")
		require.Equal(t, first, gjson.Get(r.body, "instructions").Str)
	}
	require.ElementsMatch(t, []string{"turn user: Hello", `tool.call assistant: shell {"commands":["ls"]}`}, r.logged())
}

func TestHistoryIsQuotedKeptInPlaceAndNotLoggedAgain(t *testing.T) {
	r := newRig(t)
	p, err := r.node.Project("shop", "")
	require.NoError(t, err)
	_, err = r.node.Journal.Append(p, journal.Event{Source: "test", Session: "earlier", TS: time.Now().AddDate(0, 0, -3).Format(time.RFC3339),
		Content: "We decided that webhook retries back off exponentially, because the partner bans bursts."})
	require.NoError(t, err)
	first := r.think(1, `"messages":`+list(user(webhooks))).Get("system").Str
	require.Contains(t, first, "bans bursts", "though there is no record")
	r.restart()
	require.Equal(t, first, r.think(2, `"messages":`+list(user(webhooks), thought(1), user("Is this right?\n\n"+first))).Get("system").Str)
	require.Equal(t, 1, strings.Count(strings.Join(r.logged(), "\n"), "bans bursts"))
}

// holds reports whether any file of the home has the word.
func (r *rig) holds(word string) (found bool) {
	r.stop()
	require.NoError(r.t, filepath.WalkDir(r.cfg.Home, func(path string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(path) // a folder has none
		found = found || strings.Contains(string(text), word)
		return err
	}))
	return found
}

func TestWhatIsPrivateIsPassedOnAndKeptNowhere(t *testing.T) {
	r := newRig(t)
	r.answer = reply("text/event-stream", events(`{"delta":{"text":"So <priv"}}`, `{"delta":{"text":"ate>zanzibar</private> it is"}}`))
	r.post("/v1/messages", `{"messages":[{"role":"user","content":[{"type":"tool_result","content":"<private>zanzibar</private>"},`+
		`{"type":"text","text":"Off to <private>"},{"type":"text","text":"zanzibar</private> soon"}]}]}`)
	require.Contains(t, r.body, "zanzibar")
	require.Contains(t, r.logged(), "turn assistant: So [redacted] it is")
	require.False(t, r.holds("zanzibar"))
	require.True(t, r.holds("Off to"))
}

// lock holds the store's write lock until release is called.
func (r *rig) lock() (release func()) {
	s, err := store.Open(r.cfg.StorePath())
	require.NoError(r.t, err)
	held, free, done := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() { done <- s.Write(func(*store.Tx) error { close(held); <-free; return nil }) }()
	<-held
	return func() {
		close(free)
		require.NoError(r.t, <-done)
		require.NoError(r.t, s.Close())
	}
}

func TestTurnsWaitOutALockButNotCaptureOff(t *testing.T) {
	r := newRig(t)
	r.remember("shop", "Orders live in Postgres")
	p, err := r.node.Project("shop", "")
	require.NoError(t, err)
	require.NoError(t, r.node.Journal.SetCapture(p, false))
	release := r.lock()
	r.post("/v1/chat/completions", `{"messages":`+list(user("Off to zanzibar"))+`}`)
	r.restart()
	require.Zero(t, (&hook.Driver{Config: r.cfg}).Queued())
	release()
	require.NoError(t, r.node.Journal.SetCapture(p, true))

	release = r.lock()
	before := r.warnings.Load()
	r.post("/v1/chat/completions", `{"messages":`+list(user("Hello"))+`}`)
	require.Contains(t, r.body, "Postgres")
	require.Eventually(t, func() bool { return r.warnings.Load() > before }, time.Minute, time.Millisecond)
	release()
	require.Eventually(t, func() bool {
		all, err := r.node.Journal.Search(journal.Filter{}, 10)
		return err == nil && len(all) > 0
	}, time.Minute, 10*time.Millisecond, "with no further request")
	require.ElementsMatch(t, []string{"turn user: Hello", "turn assistant: Fine."}, r.logged())
	require.False(t, r.holds("zanzibar"))
}

func TestTurnsUnderALockOutlastTheProxy(t *testing.T) {
	for name, next := range map[string]func(*rig){
		"the next proxy": (*rig).start,
		"a hook": func(r *rig) {
			(&hook.Driver{Config: r.node.Config()}).Run(hook.Request{Event: hook.Start, Stdin: strings.NewReader("{}")})
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.cfg.Wait = 10 * time.Millisecond
			r.restart()
			release := r.lock()
			r.post("/p/ledger/v1/chat/completions", `{"messages":`+list(user("Off to <private>zanzibar</private> soon"))+`}`)
			require.False(t, r.holds("zanzibar")) // which stops the proxy
			release()

			next(r)
			require.ElementsMatch(t, []string{"turn user: Off to [redacted] soon", "turn assistant: Fine."}, r.logged())
			turns, err := r.node.Journal.Search(journal.Filter{Projects: []string{"ledger"}}, 10)
			require.NoError(t, err)
			require.Len(t, turns, 2)
			require.Equal(t, "proxy", turns[0].Source)
			require.Zero(t, (&hook.Driver{Config: r.cfg}).Queued())
		})
	}
}

func TestToolEventsStayOutIfTheUserSaysSo(t *testing.T) {
	r := newRig(t)
	require.NoError(t, config.Set(r.cfg.Home, "events", "tools", false))
	r.post("/v1/chat/completions", `{"messages":`+list(`{"role":"tool","tool_call_id":"1","content":"zanzibar"}`, user("Hello"))+`}`)
	require.ElementsMatch(t, []string{"turn user: Hello", "turn assistant: Fine."}, r.logged())
}

func TestAnAnnouncedLengthTakesNoMemory(t *testing.T) {
	r := newRig(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for range 10 {
		req, answer := httptest.NewRequest(http.MethodPost, "http://localhost/v1/messages", strings.NewReader(`{"messages":`)), httptest.NewRecorder()
		req.ContentLength = 60 << 20
		r.proxy.ServeHTTP(answer, req)
		require.Equal(t, http.StatusBadRequest, answer.Code)
	}
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(30<<20))
}
