package brief_test

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/brief"
	"engrim/node/internal/nodetest"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/store"
)

func TestSince(t *testing.T) {
	ago := 9
	m := nodetest.TimeMachine(t, &ago)
	m.Put(node.Add{Summary: "Nothing happens to this"})
	m.Put(node.Add{Summary: "CI runs on Travis", Topic: "ci"})
	m.Put(node.Add{Summary: "Staging is frozen", Expires: time.Now().Add(-time.Minute).Format(time.RFC3339Nano)})
	edited, loop := m.Put(node.Add{Summary: "Retry three times"}), m.Put(node.Add{Type: "loop", Summary: "Rotate the keys"})
	ago = 0
	m.Put(node.Add{Summary: "CI runs on Buildkite", Topic: "ci", At: nodetest.DaysAgo(5)})
	m.Reword(edited.UID.String(), "Retry five times")
	_, err := m.Records.Edit(loop.UID.String(), record.Change{Status: new(record.Done)})
	require.NoError(t, err)

	for _, phrase := range []string{"yesterday", "3 days ago", "last session"} {
		span, err := m.Journal.ParseWhen(m.Named("shop"), phrase, "")
		require.NoError(t, err)
		deltas, more, err := m.Brief.Since(m.Named("shop"), span.First, -1)
		require.NoError(t, err)
		got := map[string]string{}
		for _, d := range deltas {
			got[d.Summary] = d.Kind + d.Was
		}
		assert.False(t, more)
		assert.Equal(t, map[string]string{"CI runs on Buildkite": "added", "CI runs on Travis": "superseded", "Staging is frozen": "expired",
			"Retry five times": "editedRetry three times", "Rotate the keys": "done"}, got, phrase)
	}
	_, err = m.Journal.ParseWhen(m.Named("shop"), "the dawn of time", "")
	require.ErrorIs(t, err, node.ErrInvalid)

	answer := m.Assist("What changed since yesterday?")
	assert.Regexp(t, `\(added, replaces #\w+\) CI runs on Buildkite`, answer)
	assert.Contains(t, answer, "(done) Rotate the keys")
	assert.NotRegexp(t, "Travis|frozen|three|Nothing", answer)
	for budget := 0; budget < 400; budget += 7 {
		pack := m.Tell(brief.Ask{Prompt: "what's new?", PromptBudget: budget, Limit: 5})
		require.LessOrEqual(t, utf8.RuneCountInString(pack.Text), budget)
	}
}

func TestLastSessionAndLeftOff(t *testing.T) {
	m := nodetest.New(t)
	p, end := m.Named("shop"), time.Now().Add(-20*time.Minute).Truncate(time.Second)
	turn := func(session, text string, at time.Time) journal.Event {
		return journal.Event{ID: text, Session: session, Role: "user", Content: text, TS: at.Format(time.RFC3339)}
	}
	_, err := m.Journal.Log(p, []journal.Event{turn("before", "start on refunds", end.Add(-time.Minute)), turn("before", "bye", end), turn("now", "hello", time.Now())})
	require.NoError(t, err)
	for _, session := range []string{"", "now"} {
		span, err := m.Journal.ParseWhen(p, "last-session", session)
		require.NoError(t, err)
		assert.WithinDuration(t, end, span.First, 0)
	}
	m.Put(node.Add{Type: "state", Summary: "Refunds are half done", Tags: []string{store.ResumeTag}})
	m.Put(node.Add{Type: "loop", Summary: "Ask finance about VAT"})
	b, err := m.Brief.LeftOff(p, "now")
	require.NoError(t, err)
	require.Len(t, b.Turns, 1)
	assert.Equal(t, "start on refunds", b.Turns[0].Content)
	assert.Regexp(t, `\[resume here\] Refunds are half done\n- #\w+ \[open loop\] Ask finance about VAT$`, m.Assist("Where did we leave off?"))
}

func TestTheStartPackTellsTheNewsOnce(t *testing.T) {
	me, bob, sync := nodetest.Teammates(t)
	old := me.Put(node.Add{Summary: "CI runs on Travis"})
	assert.Empty(t, me.Start().News, "my own writes are no news")
	sync()
	next := bob.Put(node.Add{Summary: "CI runs on Buildkite", Supersedes: nodetest.ID(old)})
	bob.Put(node.Add{Summary: "Waits", Propose: true})
	sync()

	// Reading works while another process holds the write lock.
	require.NoError(t, me.Store.Write(func(*store.Tx) error {
		_, err := me.Brief.Tell(me.Named("shop"), brief.Ask{Budget: 4000, Preview: true})
		assert.True(t, strings.HasSuffix(me.Start().Text,
			"↻ since you last looked, bob changed 2 records, 1 now retired; see #"+next.UID.Short()+" · 1 awaits approval: `engrim inbox`"))
		assert.Contains(t, me.Assist("what changed today"), "Buildkite")
		return err
	}))
	assert.Equal(t, "↻ 1 awaits approval: `engrim inbox`", me.Start().News)
}
