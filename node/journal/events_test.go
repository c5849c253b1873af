package journal_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/config"
	"engrim/node/internal/nodetest"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/store"
)

func TestTheFirstEventOfAnIDStays(t *testing.T) {
	m := nodetest.New(t)
	p := m.Named("shop")
	e := journal.Event{Source: "hermes", ID: "1", Kind: "task.completed", Session: "a", Content: "first"}
	first, err := m.Journal.Append(p, e, journal.Event{Source: "proxy", ID: "1", Content: "another source"})
	require.NoError(t, err)
	e.Session, e.Content = "b", "second"
	again, err := m.Journal.Append(p, e)
	require.NoError(t, err)
	assert.Equal(t, journal.Appended{Duplicates: 1, UIDs: first.UIDs[:1]}, again)
	stored, err := m.Journal.Event(first.UIDs[0][:12])
	require.NoError(t, err)
	assert.Equal(t, "first", stored.Content)

	for _, bad := range []journal.Event{{Content: "x"}, {Source: "s"}, {Source: "s", Kind: "No Kind"}, {Source: "s", Kind: "k", Data: json.RawMessage("{")},
		{Source: "s", Content: strings.Repeat("x", journal.MaxEventSize+1)}} {
		_, err := m.Journal.Append(p, journal.Event{Source: "s", Content: "fine"}, bad)
		require.ErrorIs(t, err, node.ErrInvalid)
	}
	assert.Equal(t, 2, m.CountEvents(p))
}

func TestEventsAreMaskedThroughout(t *testing.T) {
	m := nodetest.New(t)
	a, err := m.Journal.Append(m.Named("shop"), journal.Event{
		Source: "gateway", Kind: journal.KindToolResult,
		Content: strings.Repeat("x ", journal.MaxToolText/2-10) + "API_TOKEN=made-up-value-123456 and more",
		Data:    json.RawMessage(`{"max_tokens":4096,"deep":[{"password":"made-up word"}],"body":"{\"api_key\":\"made-up-value-654321\"}"}`),
	})
	require.NoError(t, err)
	e, err := m.Journal.Event(a.UIDs[0])
	require.NoError(t, err)
	assert.NotContains(t, e.Content+e.Data, "made-up")
	assert.JSONEq(t, `{"max_tokens":4096,"deep":[{"password":"[redacted]"}],"body":"{\"api_key\":\"[redacted]\"}"}`, e.Data)
	assert.True(t, e.Outside)
	assert.Less(t, len(e.Content), journal.MaxToolText+4)
}

func TestEvidenceIsCheckedEachTime(t *testing.T) {
	m := nodetest.New(t)
	p := m.Named("shop")
	uids := m.Say(p, "Hello. Our staging database is called blue-heron. Do not deploy on Fridays.")
	check := func(summary string, evidence []string) journal.Evidence {
		w, err := m.Records.Add(p, record.Draft{Type: "fact", Summary: summary, Evidence: evidence})
		require.NoError(t, err)
		ev, err := m.Journal.Evidence(w.Record)
		require.NoError(t, err)
		return ev
	}
	ev := check("The staging database is blue-heron", uids)
	assert.True(t, ev.Verified)
	assert.Equal(t, "Our staging database is called blue-heron.", ev.Citations[0].Quote)
	for _, summary := range []string{"Our staging database is called red-kite", "Deploy on Fridays", "Orders live in Postgres"} {
		assert.Equal(t, "what it cites says something else", check(summary, uids).Reason, summary)
	}
	assert.Equal(t, "it cites nothing in the log", check("Orders live in Postgres", nil).Reason)
	assert.False(t, check("Our staging database is called blue-heron", []string{uids[0][:4]}).Verified)

	_, err := m.Journal.Prune(store.TurnFilter{}, false)
	require.NoError(t, err)
	assert.Contains(t, check("Our staging database is called blue-heron", uids).Reason, "not on this machine")
	_, err = m.Journal.Cite(uids)
	assert.ErrorIs(t, err, node.ErrInvalid)
}

func TestRetentionIsOffUntilAskedFor(t *testing.T) {
	m := nodetest.New(t)
	p := m.Named("shop")
	for _, days := range []int{30000, 400, 40, 10, 0} {
		_, err := m.Journal.Append(p, journal.Event{Source: "s", Kind: journal.KindToolCall, Content: fmt.Sprint(days), TS: time.Now().AddDate(0, 0, -days).Format(time.RFC3339)})
		require.NoError(t, err)
	}
	for _, step := range []struct{ keep, deleted int }{{0, 0}, {30, 3}, {30, 0}} {
		require.NoError(t, config.Set(m.Config().Home, "events", "keep_days", step.keep))
		deleted, err := m.Journal.ExpireEvents()
		require.NoError(t, err)
		assert.Equal(t, step.deleted, deleted)
	}
}

func TestEventsBecomeOpsOnlyByChoice(t *testing.T) {
	a, b := nodetest.New(t), nodetest.New(t)
	p := a.Named("shop")
	before := a.Say(p, "said before")
	nodetest.Exchange(a, b)
	assert.Zero(t, b.CountEvents(p))

	count, err := a.Journal.ShareEvents(true)
	require.NoError(t, err)
	assert.Equal(t, 1, count)
	for _, text := range []string{"said after", "said after, and more"} {
		_, err = a.Journal.Log(p, []journal.Event{{ID: "1", Session: "s", Content: text}})
		require.NoError(t, err)
	}
	nodetest.Exchange(a, b)
	_, err = b.Rebuild()
	require.NoError(t, err)
	found, err := b.Journal.Rank(p, "more", 5)
	require.NoError(t, err)
	assert.Equal(t, "said after, and more", found[0].Content)
	assert.Equal(t, 2, b.CountEvents(p))
	assert.Empty(t, b.Active(p))
	_, err = b.Journal.Cite(before)
	require.NoError(t, err, "a receipt holds on both")

	_, err = b.Journal.Prune(store.TurnFilter{Session: "s"}, false)
	require.NoError(t, err)
	nodetest.Exchange(a, b)
	assert.Equal(t, []int{1, 1}, []int{a.CountEvents(p), b.CountEvents(p)})
}

func TestFitEventLeavesNoHalfOfASecret(t *testing.T) {
	text := journal.FitEvent(strings.Repeat(" ", journal.MaxEventSize-30) + nodetest.SecretURL)
	require.LessOrEqual(t, len(text), journal.MaxEventSize)
	require.NotContains(t, text, nodetest.Password[:6])
}

func TestAnEventsDataIsMaskedOnTheWayOut(t *testing.T) {
	require.NotContains(t, string(journal.ObjectOfEvent(store.Event{Data: `{"url":"` + nodetest.SecretURL + `"}`}).Data), nodetest.Password)
	const plain = `{"b": 1, "a": 2}`
	require.Equal(t, plain, string(journal.ObjectOfEvent(store.Event{Data: plain}).Data))
}
