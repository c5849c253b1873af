package api_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/brief"
	"engrim/node/request"
	"engrim/store"
)

// Together the stories must use every route.
func TestEveryRouteDoesWhatTheDescriptionSays(t *testing.T) {
	succeeded := map[string]bool{}
	for name, story := range map[string]func(*testing.T, *server){
		"records": records, "browsing": browsing, "packs": packs, "approvals": approvals, "conflicts": conflicts, "events": events, "stream": stream,
		"retiring": retiring, "conversations": conversations,
	} {
		t.Run(name, func(t *testing.T) {
			s := newServer(t)
			story(t, s)
			maps.Copy(succeeded, s.succeeded)
		})
	}
	s := newServer(t)
	assert.Equal(t, object{"ok": true, "version": "test"}, s.call(200, "GET /v1/health", ""))
	assert.Equal(t, "personal", at(s.call(200, "GET /v1/status", ""), "spaces.0.name"))
	assert.Equal(t, "3.1.0", s.call(200, "GET /v1/openapi.json", "")["openapi"])
	assert.Subset(t, at(s.operations()["GET /v1/stream"], "parameters.0"), object{"name": "Last-Event-ID", "in": "header"})
	maps.Copy(succeeded, s.succeeded)
	assert.ElementsMatch(t, slices.Collect(maps.Keys(s.operations())), slices.Collect(maps.Keys(succeeded)))
}

func records(t *testing.T, s *server) {
	old := s.add(`{"type": "fact", "summary": "CI runs on Travis", "at": "2020-01-01"}`)
	added := s.call(201, "POST /v1/records", "\uFEFF"+`{"type": "Fact", "summary": "CI runs on Buildkite", "detail": "export API_TOKEN=made-up-value-123456", "supersedes": "`+old+`"}`+"\r\n")
	uid := at(added, "record.uid").(string)
	assert.EqualValues(t, 1, added["masked"])
	assert.Equal(t, []any{old}, at(added, "hints.*.uid"))
	assert.NotContains(t, at(added, "record.detail"), "made-up")
	s.add(`{"project": "other", "type": "fact", "summary": "CI runs on Jenkins"}`)

	recall := func(body string) any { return at(s.call(200, "POST /v1/recall", body), "records.*.summary") }
	assert.Equal(t, []any{"CI runs on Buildkite"}, recall(`{"query": "where does CI run"}`))
	assert.Equal(t, []any{"CI runs on Jenkins"}, recall(`{"query": "where does CI run", "project": "other"}`))
	assert.Equal(t, []any{"CI runs on Travis"}, recall(`{"query": "where does CI run", "as_of": "2021-01-01"}`))
	assert.Equal(t, []any{}, recall(`{"query": "NEAR( \"*"}`))

	s.call(200, "PATCH /v1/records/"+uid, `{"tags": ["ci"], "pin": true}`)
	shown := s.call(200, "GET /v1/records/"+uid[:10], "")
	assert.Equal(t, `["ci"]`, at(shown, "record.tags"))
	assert.Len(t, shown["history"], 2)
	assert.Equal(t, []any{old}, at(shown, "edges.*.record.uid"))
	assert.Contains(t, at(s.call(200, "GET /v1/since?when=yesterday", ""), "changes.*.summary"), "CI runs on Buildkite")

	assert.Equal(t, "archived", at(s.call(200, "POST /v1/records/"+uid+"/archive", `{"reason": "moved"}`), "record.status"))
	assert.Equal(t, []any{}, recall(`{"query": "CI"}`))
	s.call(200, "DELETE /v1/records/"+uid, "")
	s.call(404, "GET /v1/records/"+uid, "")
}

func browsing(t *testing.T, s *server) {
	for i := range 7 {
		s.add(fmt.Sprintf(`{"type": "fact", "summary": "note %d", "at": "2026-01-02"}`, i))
	}
	s.add(`{"type": "state", "summary": "old note", "at": "2020-01-01", "expires": "2020-02-01"}`)
	s.add(`{"type": "user", "summary": "global note", "global": true}`)
	teammate := openNode(t)
	p, err := teammate.Project("", "")
	require.NoError(t, err)
	_, err = teammate.Add(node.Add{Type: "decision", Summary: "their note", Writing: node.Writing{Project: p.Name}})
	require.NoError(t, err)
	deliver(t, teammate, s.Node, store.Origin{Author: "platform", Device: "server"})

	for _, q := range []string{"", "&q=note"} {
		var paged []any
		for cursor, pages := any(""), 0; cursor != nil && pages < 10; pages++ {
			page := s.call(200, fmt.Sprint("GET /v1/records?limit=2&cursor=", cursor, q), "")
			paged, cursor = append(paged, at(page, "records.*.summary").([]any)...), page["next"]
		}
		assert.Len(t, paged, 9)
		assert.Equal(t, s.summaries(q), paged)
		assert.Equal(t, []any{"their note"}, s.summaries("author=platform"+q))
		assert.Equal(t, []any{"their note"}, s.summaries("type=decision"+q))
		assert.Equal(t, []any{"old note"}, s.summaries("status=expired"+q))
		assert.Equal(t, []any{"gl…"}, s.summaries("project=__global__&clip=3"+q))
		assert.Len(t, s.summaries("project=shop&author=me&status=any"+q), 8)
	}
	overview := s.call(200, "GET /v1/overview", "")
	assert.Equal(t, []any{"active", "active", "active", "expired"}, at(overview, "counts.*.status"))
	assert.Equal(t, []any{1.0, 1.0, 7.0, 1.0}, at(overview, "counts.*.count"))
}

func packs(t *testing.T, s *server) {
	s.add(`{"type": "decision", "summary": "Retries use exponential backoff"}`)
	s.add(`{"type": "loop", "summary": "Refunds skip the fraud check"}`)
	p, err := s.Project("", "")
	require.NoError(t, err)
	start, err := s.Brief.Tell(p, brief.Ask{Budget: brief.Usual().Budget})
	require.NoError(t, err)
	assert.Equal(t, start.Text, at(s.call(200, "POST /v1/pack", `{}`), "start.text"))

	const ask = `{"budget": 0, "prompt": "should retries use exponential backoff?", "session": "one"}`
	first := s.call(200, "POST /v1/pack", ask)
	assert.Contains(t, first["text"], "exponential backoff")
	assert.NotContains(t, first["text"], "Refunds")
	assert.Empty(t, s.call(200, "POST /v1/pack", ask)["text"], "the session has it already")
	assert.Equal(t, []any{"prompt", "start"}, at(s.call(200, "GET /v1/told", ""), "tellings.*.when"))
	assert.LessOrEqual(t, len(s.call(200, "POST /v1/pack", `{"prompt": "retries use exponential backoff", "max_bytes": 200}`)["text"].(string)), 200)
	assert.Equal(t, []any{"Refunds skip the fraud check"}, at(s.call(200, "GET /v1/where-left-off", ""), "open_loops.*.summary"))
}

func approvals(t *testing.T, s *server) {
	p, err := s.Project("", "")
	require.NoError(t, err)
	_, err = s.Hold(p, "agents")
	require.NoError(t, err)
	mine := s.add(`{"type": "fact", "summary": "by a person", "agent": "user"}`)
	first, second := s.add(`{"type": "fact", "summary": "first"}`), s.add(`{"type": "fact", "summary": "second"}`)
	assert.Equal(t, true, at(s.call(200, "PATCH /v1/records/"+mine, `{"summary": "by an agent"}`), "record.pending"))
	assert.Equal(t, []any{"by a person"}, at(s.call(200, "POST /v1/recall", `{"query": "", "include_stale": true}`), "records.*.summary"))
	assert.EqualValues(t, 3, s.call(200, "GET /v1/overview?project=shop", "")["inbox"])

	approve := func(status int) {
		version := at(s.call(200, "GET /v1/inbox?limit=1", ""), "proposals.0.version")
		if status == 409 {
			version = "not-that-one"
		}
		s.call(status, "POST /v1/inbox/"+first+"/approve", fmt.Sprintf(`{"version": %q, "edit": {"summary": "first, edited"}}`, version))
	}
	approve(409)
	approve(200)
	s.call(200, "POST /v1/inbox/"+second+"/reject", "")
	assert.Equal(t, []any{"first, edited", "by a person"}, s.summaries(""))
	assert.Equal(t, []any{"by a person"}, at(s.call(200, "GET /v1/inbox", ""), "proposals.*.current.summary"))

	action, err := s.HoldAction(p, node.Action{Summary: "execute: make clean", Expires: time.Now().Add(time.Hour)})
	require.NoError(t, err)
	assert.Equal(t, []any{action.ID}, at(s.call(200, "GET /v1/inbox", ""), "actions.*.id"))
	s.call(200, "POST /v1/actions/"+action.ID, `{"allow": true}`)
	s.call(404, "POST /v1/actions/"+action.ID, `{"allow": false}`)
	answer, err := s.ReleaseAction(&action)
	require.NoError(t, err)
	assert.Equal(t, node.Allowed, answer)
}

func retiring(t *testing.T, s *server) {
	pointer, uid := s.add(`{"type": "state", "summary": "next: refunds", "tags": ["resume-pointer"]}`), s.add(`{"type": "fact", "summary": "kept"}`)
	assert.Equal(t, []any{pointer}, at(s.call(200, "POST /v1/retire", ""), "pointers.*.uid"))
	assert.Equal(t, "done", at(s.call(200, "POST /v1/records/"+uid+"/supersede", `{"status": "done"}`), "record.status"))
	s.call(200, "DELETE /v1/records/"+uid, "")
	assert.Equal(t, []any{"kept"}, at(s.call(200, "GET /v1/bin", ""), "records.*.summary"))
	assert.Equal(t, "kept", at(s.call(200, "POST /v1/bin/"+uid+"/restore", ""), "record.summary"))
	assert.Nil(t, s.call(200, "GET /v1/review", "")["safe_to_clear"])
}

func conflicts(t *testing.T, s *server) {
	s.call(200, "GET /v1/check", "")
	for range 2 {
		s.add(`{"type": "fact", "summary": "Orders live in Postgres"}`)
	}
	remedy := at(s.call(200, "GET /v1/tidy", ""), "findings.0.remedies.0.id")
	assert.Equal(t, []any{remedy}, s.call(200, "POST /v1/tidy", fmt.Sprintf(`{"remedies": [%q]}`, remedy))["applied"])
	uid, other := s.add(`{"type": "fact", "summary": "14 days"}`), openNode(t)
	deliver(t, s.Node, other, store.Origin{Device: "laptop"})
	_, err := other.Edit(node.Edit{One: node.One{ID: request.ID(uid)}, Edits: node.Edits{Summary: new("7 days")}})
	require.NoError(t, err)
	s.call(200, "PATCH /v1/records/"+uid, `{"summary": "30 days"}`)
	deliver(t, other, s.Node, store.Origin{Device: "desktop"})

	assert.EqualValues(t, 1, s.call(200, "GET /v1/overview", "")["conflicts"])
	loser := at(s.call(200, "GET /v1/conflicts", ""), "conflicts.0.losers.0").(object)
	assert.Equal(t, loser["value"], at(s.call(200, "POST /v1/conflicts/"+uid+"/resolve", fmt.Sprintf(`{"take": %q}`, loser["op"])), "record.summary"))
	assert.EqualValues(t, 0, s.call(200, "GET /v1/conflicts", "")["total"])
}

func events(t *testing.T, s *server) {
	const batch = `{"events": [
		{"source": "bot", "id": "1", "content": "We keep orders in Postgres.", "ts": "2026-01-02 15:04"},
		{"source": "bot", "id": "2", "kind": "task.completed", "data": {"password": "made-up-value-123456"}},
		{"source": "bot", "id": "1", "content": "a repeat"}]}`
	first, again := s.call(200, "POST /v1/events", batch), s.call(200, "POST /v1/events", batch)
	assert.Equal(t, []any{2.0, 1.0, 1.0}, []any{first["accepted"], first["duplicates"], first["masked"]})
	assert.Equal(t, []any{0.0, 3.0, first["uids"]}, []any{again["accepted"], again["duplicates"], again["uids"]})
	assert.Equal(t, []any{"1"}, at(s.call(200, "GET /v1/events?q=postgres", ""), "events.*.id"))
	assert.NotContains(t, fmt.Sprint(s.call(200, "GET /v1/events?kind=task.completed", "")), "made-up")

	uid := s.add(fmt.Sprintf(`{"type": "decision", "summary": "Keep orders in Postgres", "evidence": [%q]}`, at(first, "uids.0")))
	assert.Equal(t, true, at(s.call(200, "GET /v1/records/"+uid, ""), "evidence.verified"))

	echo, err := json.Marshal(s.call(200, "POST /v1/pack", "{}")["text"].(string) + "\n\nMy own words")
	require.NoError(t, err)
	s.call(200, "POST /v1/events", `{"events": [{"source": "bot", "id": "3", "content": `+string(echo)+`}]}`)
	assert.Equal(t, "My own words", at(s.call(200, "GET /v1/events", ""), "events.0.content"))
}

func conversations(t *testing.T, s *server) {
	s.call(200, "POST /v1/events", `{"events": [{"source": "bot", "id": "1", "session": "pr/12", "content": "Keep prices in cents."}]}`)
	found := at(s.call(200, "GET /v1/conversations?q=cents", ""), "conversations.0").(object)
	assert.Equal(t, []any{"Keep prices in cents."}, at(s.call(200, "GET /v1/conversations/pr%2F12", ""), "turns.*.text"))
	s.call(409, "DELETE /v1/conversations/pr%2F12?version=0", "")
	assert.EqualValues(t, 1, s.call(200, fmt.Sprint("DELETE /v1/conversations/pr%2F12?version=", found["version"]), "")["events"])
	s.call(404, "GET /v1/conversations/pr%2F12", "")
}

// listen returns a function that reads a stream's next message.
func (s *server) listen(query string, headers ...string) func() object {
	body := s.send("GET /v1/stream?"+query, nil, headers...).Body
	timer := time.AfterFunc(time.Minute, func() { body.Close() })
	s.t.Cleanup(func() { timer.Stop() })
	lines := bufio.NewScanner(body)
	return func() object {
		message := object{}
		for lines.Scan() && (lines.Text() != "" || message["event"] == nil) {
			if name, value, ok := strings.Cut(lines.Text(), ": "); ok {
				message[name] = value
			}
		}
		var data any
		require.NoError(s.t, json.Unmarshal([]byte(fmt.Sprint(message["data"])), &data))
		message["data"] = data
		s.conforms("GET /v1/stream", 200, "text/event-stream", message)
		return message
	}
}

func stream(t *testing.T, s *server) {
	s.add(`{"type": "fact", "summary": "before"}`)
	next, ticks := s.listen("project=shop&types=record,forgotten,event"), s.listen("types=changed")
	assert.Equal(t, "ready", next()["event"])
	assert.Equal(t, "ready", ticks()["event"])

	s.add(`{"project": "other", "type": "fact", "summary": "elsewhere"}`)
	uid := s.add(`{"type": "fact", "summary": "two\n\nlines"}`)
	written := next()
	assert.Equal(t, "two\n\nlines", at(written, "data.summary"))
	assert.Equal(t, "changed", ticks()["event"])
	s.call(200, "DELETE /v1/records/"+uid, "")
	s.call(200, "POST /v1/events", `{"events": [{"source": "bot", "id": "1", "content": "said"}]}`)

	resumed := s.listen("", "Last-Event-ID", written["id"].(string))
	assert.Equal(t, written["id"], resumed()["id"])
	for _, next := range []func() object{next, resumed} {
		assert.Equal(t, object{"uid": uid}, next()["data"])
		assert.Equal(t, "said", at(next(), "data.content"))
	}
}

func TestAddTakesTimesAndRelationsAsTheCommandLineDoes(t *testing.T) {
	s := newServer(t)
	first := s.call(201, "POST /v1/records", `{"type": "fact", "summary": "Orders live in Postgres", "at": "3 days ago"}`)
	assert.Less(t, first["record"].(object)["ts"], time.Now().AddDate(0, 0, -1).Format(time.DateOnly))
	s.call(201, "POST /v1/records", `{"type": "fact", "summary": "Reports need partial indexes", "relates": ["depends-on:1"]}`)
	assert.Equal(t, []any{"depends-on"}, at(s.call(200, "GET /v1/records/2", ""), "edges.*.relation"))
}
