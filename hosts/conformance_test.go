package hosts_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/hosts/internal/adapter"
	"engrim/hosts/internal/all"
	"engrim/hosts/internal/wiring"
	"engrim/store"
)

// Each host with hooks describes one turn in testdata/*.txtar, in its own words:
//
//	start, prompt, stop or compact EVENT   a payload for the command wired to EVENT
//	tool EVENT   the same, for a tool that reads or edits pay/ledger.go
//	subagent EVENT   the same, for each step of a subagent whose brief is the prompt
//	file PATH    a transcript, below the home folder, as it is when the turn stops
//	context      the path of injected text in the reply; plain text without it
//	pack         "none" if no event brings the pack
//	block        what the reply holds when the strict gate closes
//	actions      what is logged between the prompt and the answer
//	env, cwd     how hooks are run; by default outside the project
//
// $HOME, $DIR, $PROMPT and $ANSWER are filled in.
const (
	prompt = "Which queue do the workers use?"
	secret = "made-up-value-123456"
	answer = "We decided to run three replicas. Set API_TOKEN=" + secret + " first."

	inPack    = "Releases leave on Thursdays"
	forPrompt = "Redis lost jobs twice" // a detail, which the pack never shows
)

type session struct {
	*machine
	host  *adapter.Host
	parts []txtar.File
	// unguarded lets through the status that a line would hide, for tests that may cause a crash.
	unguarded bool
	inRepo    bool // the hooks are those of the repository's files
}

func (s *session) wiring() wiring.Env {
	if s.inRepo {
		return s.machine.wiring().InRepo()
	}
	return s.machine.wiring()
}

func newSession(t *testing.T, h *adapter.Host, fixture string) *session {
	s := &session{machine: newMachine(t), host: h}
	data, err := os.ReadFile(fixture)
	require.NoError(t, err)
	filled := strings.NewReplacer("$HOME", s.home, "$DIR", s.dir, "$PROMPT", prompt, "$ANSWER", answer).Replace(string(data))
	s.parts = txtar.Parse([]byte(filled)).Files
	s.env = append(s.env, strings.Fields(s.part("env"))...)
	return s
}

// eachSession runs a test on a machine where setup has wired one host, for each fixture.
func eachSession(t *testing.T, test func(*testing.T, *session), setupFlags ...string) {
	t.Parallel()
	for _, h := range all.Hosts() {
		fixtures, _ := filepath.Glob(filepath.Join("agent", h.Name, "testdata", "*.txtar"))
		require.True(t, len(fixtures) > 0 || h.PerProject, "%s has no fixture", h.Name)
		for _, fixture := range fixtures {
			t.Run(h.Name+"/"+filepath.Base(fixture), func(t *testing.T) {
				t.Parallel()
				s := newSession(t, h, fixture)
				s.engrim(append([]string{"setup", "--" + h.Name}, setupFlags...)...)
				s.addRecords()
				test(t, s)
			})
		}
	}
}

func (s *session) addRecords() {
	s.engrim("import", s.write("records.jsonl", fmt.Sprintf(
		`{"summary": %q}`+"\n"+`{"summary": "The workers use the NATS queue", "detail": %q}`, inPack, forPrompt)))
}

func (s *session) part(name string) string {
	for _, f := range s.parts {
		if f.Name == name {
			return strings.TrimSpace(string(f.Data))
		}
	}
	return ""
}

// steps yields the rest of the name and the text of each part of these kinds.
func (s *session) steps(kinds ...string) func(func(string, string) bool) {
	return func(yield func(string, string) bool) {
		for _, f := range s.parts {
			if kind, rest, _ := strings.Cut(f.Name, " "); slices.Contains(kinds, kind) && !yield(rest, string(f.Data)) {
				return
			}
		}
	}
}

// command returns the one that is wired to an event.
func (s *session) command(event string) wiring.Command {
	var found []wiring.Command
	for _, p := range s.host.Parts(s.wiring()) {
		found = append(found, slices.DeleteFunc(p.Commands(), func(c wiring.Command) bool { return c.Event != event })...)
	}
	require.Len(s.t, found, 1, event)
	if s.unguarded {
		found[0].Line = strings.Replace(found[0].Line, " || true", " || exit", 1)
	}
	return found[0]
}

// hook runs an event's command as the host does, and as doctor does.
func (s *session) hook(event, payload string) adapter.Reply {
	argv, stdin := s.command(event).Launch(s.wiring(), payload)
	return s.exec(cmp.Or(s.part("cwd"), s.home), stdin, argv...)
}

// context checks that a reply lets the host carry on, and returns the text it injects.
func (s *session) context(reply adapter.Reply) string {
	require.Zero(s.t, reply.Exit, reply.Stderr)
	require.Empty(s.t, reply.Stderr)
	if s.part("context") == "" || reply.Stdout == "" {
		return reply.Stdout
	}
	require.True(s.t, json.Valid([]byte(reply.Stdout)), reply.Stdout)
	fields, err := adapter.ReadPayload(strings.NewReader(reply.Stdout))
	require.NoError(s.t, err)
	return fields.Text(s.part("context"))
}

// play sends the payloads of these kinds and returns all that was injected.
func (s *session) play(kinds ...string) (injected string) {
	for _, kind := range kinds {
		for event, payload := range s.steps(kind) {
			text := s.context(s.hook(event, payload))
			assert.LessOrEqual(s.t, len(text), 10_000)
			injected += text + "\n"
		}
	}
	return injected
}

func (s *session) writeTranscripts() {
	for path, text := range s.steps("file") {
		s.write(path, text)
	}
}

// packs is how often the pack should come: once, or never for a host that has no moment for it.
func (s *session) packs() int {
	if s.part("pack") == "none" {
		return 0
	}
	return 1
}

func (s *session) assertLogged() {
	want := []string{"user: " + prompt, "assistant: " + strings.Replace(answer, secret, "[redacted]", 1)}
	if actions := s.part("actions"); actions != "" {
		want = slices.Insert(want, 1, "assistant: "+actions)
	}
	assert.Equal(s.t, want, s.logged())
}

func (s *session) assertNoSecret() {
	for path, text := range s.files(true) {
		assert.False(s.t, strings.Contains(text, secret), path)
	}
}

func TestOneTurn(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		injected := s.play("start", "prompt")
		assert.Equal(t, s.packs(), strings.Count(injected, inPack))
		assert.Equal(t, 1, strings.Count(injected, forPrompt))
		if s.host.Name != "antigravity" { // which forgets it after each call
			assert.NotContains(t, s.play("prompt"), inPack)
		}

		s.writeTranscripts()
		s.play("stop", "stop")
		s.assertLogged()
		s.assertNoSecret()

		assert.Equal(t, s.packs(), strings.Count(s.play("compact", "prompt"), inPack))
		assert.Empty(t, s.failures())
	})
}

func TestGate(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		s.writeTranscripts()
		stop := func(edit *strings.Replacer) (replies string) {
			for event, payload := range s.steps("stop") {
				reply := s.hook(event, edit.Replace(payload))
				replies += fmt.Sprintf("%s%sstatus %d\n", reply.Stdout, reply.Stderr, reply.Exit)
			}
			return replies
		}
		if replies := stop(strings.NewReplacer()); s.part("block") == "" {
			assert.NotContains(t, replies, "engrim review")
		} else {
			assert.Equal(t, 1, strings.Count(replies, s.part("block")), replies)
		}
		again := strings.NewReplacer(`"loop_count":0`, `"loop_count":1`, `"stop_hook_active":false`, `"stop_hook_active":true`,
			`"AfterAgent"`, `"AfterAgent","stop_hook_active":true`)
		assert.NotContains(t, stop(again), "engrim review", "never twice in a row")
		s.engrim("add", "-t", "decision", "-s", "We decided to run three replicas")
		assert.NotContains(t, stop(strings.NewReplacer()), "engrim review")
	}, "--strict")
}

func TestGateByVariableAfterAPlainSetup(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		s.env = append(s.env, "ENGRIM_STRICT=1")
		s.writeTranscripts()
		blocks := 0
		for event, payload := range s.steps("stop") {
			reply := s.hook(event, payload)
			assert.Zero(t, reply.Exit)
			if strings.Contains(reply.Stdout, "engrim review") {
				blocks++
				assert.True(t, json.Valid([]byte(reply.Stdout)), reply.Stdout)
				assert.Contains(t, reply.Stdout, strings.Replace(s.part("block"), "status 2", `"decision":"block"`, 1))
			}
		}
		assert.Equal(t, min(len(s.part("block")), 1), blocks)
	})
}

func TestBadInput(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		s.unguarded = true
		s.writeTranscripts()
		for event, payload := range s.steps("start", "prompt", "tool", "subagent", "stop", "compact") {
			for _, garbage := range []string{"", `{"prompt":`, "[]"} {
				before := len(s.failures())
				s.context(s.hook(event, garbage))
				assert.Greater(t, len(s.failures()), before, "%s logs why %q is no payload", event, garbage)
			}
			var fields map[string]any
			require.NoError(t, json.Unmarshal([]byte(payload), &fields))
			for key := range fields {
				fields[key] = []any{7, nil}
			}
			mistyped, _ := json.Marshal(fields)
			s.context(s.hook(event, string(mistyped)))
		}
		for _, f := range s.failures() {
			assert.NotContains(t, f.Cause, "a bug")
		}
	}, "--strict")
}

func TestByteOrderMarksAndOpenPipe(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		for event, payload := range s.steps("prompt") {
			r, w, err := os.Pipe()
			require.NoError(t, err)
			_, err = w.WriteString("\ufeff\ufeff" + strings.TrimSpace(payload))
			require.NoError(t, err)
			c := s.command(event)
			c.Shell = wiring.Sh // a here-document can't stay open
			argv, _ := c.Launch(s.wiring(), "")
			assert.Equal(t, 1, strings.Count(s.context(s.exec(cmp.Or(s.part("cwd"), s.home), r, argv...)), forPrompt))
			require.NoError(t, w.Close())
			require.NoError(t, r.Close())
		}
		assert.Empty(t, s.failures())
	})
}

// sendStops is play for a store that can't be written, where OpenCode is told to try again.
func (s *session) sendStops() {
	for event, payload := range s.steps("stop") {
		reply := s.hook(event, payload)
		if s.host.Name == "opencode" {
			assert.Equal(s.t, 1, reply.Exit)
		} else {
			s.context(reply)
		}
	}
}

func TestLockedStore(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		s.unguarded = true
		db, err := store.Open(s.store())
		require.NoError(t, err)
		require.NoError(t, db.Write(func(*store.Tx) error {
			assert.Equal(t, s.packs(), strings.Count(s.play("start", "prompt"), inPack))
			assert.Empty(t, s.failures(), "reading needs no lock")
			s.writeTranscripts()
			s.sendStops()
			return nil
		}))
		require.NoError(t, db.Close())
		assert.Contains(t, s.failures()[0].Cause, "lock")
		assert.Empty(t, s.logged())
		s.assertNoSecret()

		for range 3 { // on a busy machine a start does only a few jobs
			s.feed(`{"cwd": "/elsewhere"}`, "hook", "--agent", "codex") // any host, in any project
		}
		s.assertLogged()
	})
}

func TestDamagedStore(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		s.unguarded = true
		garbage := strings.Repeat("not a database ", 500)
		s.write(".engrim/memory.db", garbage)
		assert.Empty(t, strings.TrimSpace(s.play("start", "prompt")))
		s.writeTranscripts()
		s.sendStops()
		assert.Contains(t, s.failures()[0].Cause, "damaged")
		assert.Equal(t, garbage, s.files(true)[s.store()])

		require.NoError(t, os.Remove(s.store()))
		s.feed("{}", "hook", "--agent", "codex")
		s.assertLogged()
	})
}

func TestSizeCap(t *testing.T) {
	eachSession(t, func(t *testing.T, s *session) {
		var records strings.Builder
		for i := range 60 {
			fmt.Fprintf(&records, `{"summary": "workers queue %d %s。"}`+"\n", i, strings.Repeat("決済", 70))
		}
		s.engrim("import", s.write("more.jsonl", records.String()))
		injected := s.play("start", "prompt") // which checks the size
		assert.Equal(t, s.packs() > 0, strings.Count(injected, "決済。") > 10)
		assert.Equal(t, strings.Count(injected, " 決済"), strings.Count(injected, "決済。"), "cut between records")
	})
}

func TestWiring(t *testing.T) {
	t.Parallel()
	for _, h := range all.Hosts() {
		t.Run(h.Name, func(t *testing.T) {
			t.Parallel()
			m, flag := newMachine(t), "--"+h.Name
			m.engrim("setup", flag, "--dry-run")
			assert.Empty(t, m.files(false))
			assert.Empty(t, m.files(true))

			m.engrim("setup", flag)
			wired := m.files(false)
			assert.True(t, h.Detected(m.wiring()))
			m.engrim("setup", flag)
			assert.Equal(t, wired, m.files(false))

			before := m.files(true)
			var report struct {
				Issues       []string
				Environments map[string]struct{ Wired bool }
			}
			require.NoError(t, json.Unmarshal([]byte(m.engrim("doctor", "--json")), &report))
			assert.Empty(t, report.Issues)
			assert.True(t, report.Environments[cmp.Or(h.Key, h.Name)].Wired)
			assert.True(t, reflect.DeepEqual(before, m.files(true)), "doctor leaves no trace")

			m.engrim("uninstall", flag)
			for path, text := range m.files(false) {
				assert.Regexp(t, `^(\{\s*("mcp\w*": \{\}\s*)?\}\n)?$`, text, path)
			}
		})
	}
}
