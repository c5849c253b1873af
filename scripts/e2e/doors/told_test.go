//go:build unix

package doors

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"engrim/node/brief"
	"engrim/scripts/internal/lab"
)

// A teller gives an agent memory on one machine: the start pack if asked, and then what bears on a prompt.
type teller func(session string, start bool, prompt string) string

func join(parts ...string) string { return strings.TrimSpace(strings.Join(parts, "\n\n")) }

func hook(t *testing.T, m *lab.Machine, event string, payload args) string {
	out := m.Pipe(encode(t, with(payload, args{"cwd": m.Dir})), "hook", "--agent", "claude", "--event", event)
	return gjson.Get(out, "hookSpecificOutput.additionalContext").Str
}

func byHooks(t *testing.T, m *lab.Machine) teller {
	return func(session string, start bool, prompt string) (pack string) {
		if start {
			pack = hook(t, m, "sessionstart", args{"hook_event_name": "SessionStart", "source": "startup", "session_id": session})
		}
		return join(pack, hook(t, m, "prompt", args{"hook_event_name": "UserPromptSubmit", "prompt": prompt, "session_id": session}))
	}
}

// byVerb asks for both parts at once. path is where the answer has the text.
func byVerb(via int, path string) func(*testing.T, *lab.Machine) teller {
	return func(t *testing.T, m *lab.Machine) teller {
		d := connect(t, via, m)
		return func(session string, start bool, prompt string) string {
			a := args{"session": session, "prompt": prompt}
			if !start {
				a["budget"] = 0
			}
			return must(t, d, via, "Context", a).Get(path).Str
		}
	}
}

// byPage makes the requests of the page's pack.js.
func byPage(t *testing.T, m *lab.Machine) teller {
	url, token, _ := strings.Cut(m.Start("ui", "--no-open", "--listen", "127.0.0.1:0").Line(), "/#token=")
	d := clientOf(t, url, token)
	ask := func(part args) string {
		return must(t, d, viaHTTP, "Context", with(part, args{"project": shop, "preview": true, "max_bytes": brief.HostBytes})).Get("text").Str
	}
	return func(_ string, start bool, prompt string) (pack string) {
		if start {
			pack = ask(args{"budget": 4000})
		}
		return join(pack, ask(args{"budget": 0, "prompt": prompt, "prompt_budget": 600}))
	}
}

// proxied returns what sends messages to a model by way of the proxy, and gives the request as the model got it.
func proxied(t *testing.T, m *lab.Machine) func(body args) gjson.Result {
	got := make(chan string, 1)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- string(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"type": "message", "role": "assistant", "content": [{"type": "text", "text": "Yes."}]}`)
	}))
	t.Cleanup(model.Close)
	url := strings.TrimPrefix(m.Start("proxy", "--upstream", model.URL, "--listen", "127.0.0.1:0").Line(), "Listening on ")
	return func(body args) gjson.Result {
		status, answer := send(t, http.MethodPost, url+"/v1/messages", "none", encode(t, body))
		require.Equal(t, http.StatusOK, status, answer)
		return gjson.Parse(<-got)
	}
}

func said(role, text string) args {
	return args{"role": role, "content": []args{{"type": "text", "text": text}}}
}

func byProxy(t *testing.T, m *lab.Machine) teller {
	send, messages := proxied(t, m), []args{}
	return func(_ string, start bool, prompt string) string {
		messages = append(messages, said("user", prompt))
		got := send(args{"system": []args{}, "messages": messages})
		if messages = append(messages, said("assistant", "Yes.")); start {
			return got.Get("system.0.text").Str
		}
		return got.Get("messages.@reverse.0.content.1.text").Str
	}
}

func TestEveryDoorTellsAnAgentTheSameBytes(t *testing.T) {
	t.Parallel()
	for name, filler := range map[string]string{"ASCII": "stays as it is for now ", "multi-byte": "注文は𠮷野家の𩸽と🍜🍣🍱🥟🍙"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := lab.New(t, bin)
			from := seed(t, l, func(m *lab.Machine) {
				m.Import(60, func(i int) (string, string) { return fmt.Sprint("Rule ", i, " ", strings.Repeat(filler, 10)), "" })
				m.Run("add", "-t", "fact", "-s", "Parcels leave the warehouse at noon", "-d", strings.Repeat(filler, 8))
			})
			unbounded := from.Run("context", "--preview", "--max-bytes", "100000")
			require.Equal(t, name != "ASCII", len(unbounded) > brief.HostBytes, "%d bytes", len(unbounded))

			const first, second = "When do parcels leave the warehouse?", "How wide are thumbnails, in pixels?"
			hooks := byHooks(t, clone(t, l, from, "hooks"))
			opening, later := hooks("one", true, first), hooks("one", false, second)
			for _, want := range []string{"Rule 59", "your other machine", "prices in cents", "not recorded"} {
				require.Contains(t, opening, want)
			}
			require.Contains(t, opening[strings.LastIndex(opening, "🧠"):], "Parcels leave")
			require.LessOrEqual(t, len(strings.TrimSpace(opening[:strings.LastIndex(opening, "🧠")])), brief.HostBytes)
			require.Contains(t, later, "200 pixels")

			for name, open := range map[string]func(*testing.T, *lab.Machine) teller{
				"context": byVerb(viaCLI, whole), "http": byVerb(viaHTTP, "text"), "page": byPage, "proxy": byProxy,
			} {
				tell := open(t, clone(t, l, from, name))
				assert.Equal(t, opening, tell("one", true, first), name)
				if name != "page" { // which has no conversation
					assert.Equal(t, later, tell("one", false, second), name)
				}
			}
		})
	}
}

func TestWhatOneDoorToldNoOtherRepeats(t *testing.T) {
	t.Parallel()
	const record, prompt = "Parcels leave the warehouse at noon", "When do parcels leave the warehouse?"
	m := checkout(lab.New(t, bin), "a")
	m.Add(record)
	tellers := map[string]teller{
		"hooks": byHooks(t, m), "context": byVerb(viaCLI, whole)(t, m), "http": byVerb(viaHTTP, "text")(t, m), "mcp": byVerb(viaMCP, "for_prompt")(t, m),
	}
	for session, first := range tellers {
		require.Contains(t, first(session, false, prompt), record, session)
		for name, then := range tellers {
			assert.Empty(t, then(session, false, prompt), "%s after %s", name, session)
		}
	}

	// The proxy is given no session. It sees in the request that the hooks have spoken.
	body := args{"messages": []args{said("user", join(tellers["hooks"]("new", true, prompt), prompt))}}
	assert.JSONEq(t, encode(t, body), proxied(t, m)(body).Raw)
}
