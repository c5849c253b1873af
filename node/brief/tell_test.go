package brief_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/brief"
	"engrim/node/internal/nodetest"
	"engrim/node/record"
)

const invoices, aboutInvoices = "Invoices are numbered by the ledger", "how are invoices numbered?"

func withInvoices(t *testing.T) nodetest.Machine {
	m := nodetest.New(t)
	m.Put(node.Add{Summary: invoices})
	return m
}

func asking(when brief.When, session, place string) brief.Ask {
	ask := brief.Usual()
	ask.When, ask.Session, ask.Place = when, session, place
	return ask
}

// starts reports whether an ask gets the start pack.
func starts(m nodetest.Machine, ask brief.Ask) bool { return m.Tell(ask).Start.Text != "" }

func TestAfreshAlwaysTells(t *testing.T) {
	for _, ask := range []brief.Ask{asking(brief.Afresh, "s", ""), asking(brief.Afresh, "", "here"), asking(brief.Afresh, "", "")} {
		m := withInvoices(t)
		ask.Prompt = aboutInvoices
		first := m.Tell(ask)
		assert.Contains(t, first.Start.Text, invoices)
		assert.Contains(t, first.Prompt.Text, invoices)
		assert.Equal(t, first.Text, m.Tell(ask).Text)
	}
}

func TestIfChangedTellsASessionEachPackOnce(t *testing.T) {
	m, ask := withInvoices(t), asking(brief.IfChanged, "s", "")
	assert.True(t, starts(m, ask))
	assert.Equal(t, brief.Told{}, m.Tell(ask))
	assert.True(t, starts(m, asking(brief.IfChanged, "another", "")))

	for _, change := range []struct {
		name string
		make func()
	}{
		{"a record is added", func() { m.Put(node.Add{Summary: "CI runs on Travis"}) }},
		{"reworded", func() { m.Reword("2", "CI runs on Buildkite") }},
		{"forgotten", func() { m.Erase("2") }},
		{"the context is emptied", func() { brief.Owe(m.Config().Home, ask, true) }},
	} {
		change.make()
		assert.True(t, starts(m, ask), change.name)
		assert.False(t, starts(m, ask), change.name)
	}

	require.True(t, starts(m, asking(brief.Afresh, "third", "")))
	assert.False(t, starts(m, asking(brief.IfChanged, "third", "")), "a pack that was told afresh is held too")
}

func TestWithoutASessionNothingIsTakenForTold(t *testing.T) {
	for _, place := range []string{"", "here"} {
		m, ask := withInvoices(t), asking(brief.IfChanged, "", place)
		ask.Prompt = aboutInvoices
		for range 2 {
			told := m.Tell(ask)
			assert.Contains(t, told.Start.Text, invoices, place)
			assert.Contains(t, told.Prompt.Text, invoices, place)
		}
	}
}

func TestIfOwedTellsOnceAfterOwe(t *testing.T) {
	for _, c := range []struct{ ask, other brief.Ask }{
		{asking(brief.IfOwed, "s", "here"), asking(brief.IfOwed, "another", "here")},
		{asking(brief.IfOwed, "", "here"), asking(brief.IfOwed, "", "there")},
		{asking(brief.IfOwed, "", "here"), asking(brief.IfOwed, "here", "")},
	} {
		m, ask := withInvoices(t), c.ask
		home := m.Config().Home
		assert.False(t, starts(m, ask), "nothing is owed")
		brief.Owe(home, ask, false)
		assert.False(t, starts(m, c.other), "it is owed to another")

		promptOnly := ask
		promptOnly.Budget, promptOnly.Prompt = 0, aboutInvoices
		assert.Contains(t, m.Tell(promptOnly).Text, invoices)
		assert.True(t, starts(m, ask), "it stays owed until it is told")
		assert.False(t, starts(m, ask))

		brief.Owe(home, ask, false)
		assert.Equal(t, ask.Session == "", starts(m, ask), "only a session is known to hold it still")
		m.Put(node.Add{Summary: "CI runs on Travis"})
		assert.False(t, starts(m, ask), "a change alone owes nothing")
		brief.Owe(home, ask, false)
		assert.True(t, starts(m, ask))
		brief.Owe(home, ask, true)
		assert.True(t, starts(m, ask), "the context has lost it")
		assert.Contains(t, m.Tell(promptOnly).Text, invoices, "and what prompts brought")
	}

	m, nowhere := withInvoices(t), asking(brief.IfOwed, "", "")
	brief.Owe(m.Config().Home, nowhere, true)
	assert.False(t, starts(m, nowhere), "there is no conversation to owe")
}

func TestAPreviewLeavesTheConversationAlone(t *testing.T) {
	m, ask := withInvoices(t), asking(brief.IfChanged, "s", "")
	ask.Prompt = aboutInvoices
	preview := ask
	preview.When, preview.Preview = brief.Afresh, true
	text := m.Tell(preview).Text
	require.Contains(t, text, invoices)
	assert.Equal(t, text, m.Tell(ask).Text)
	assert.Equal(t, text, m.Tell(preview).Text)
	assert.Empty(t, m.Tell(ask).Text)
}

func TestAPackThatIsWithheldUsesUpNoNews(t *testing.T) {
	promptOnly := asking(brief.Afresh, "s", "")
	promptOnly.Budget, promptOnly.Prompt = 0, aboutInvoices
	for name, ask := range map[string]brief.Ask{"unchanged": asking(brief.IfChanged, "s", ""), "not owed": asking(brief.IfOwed, "s", ""), "not asked for": promptOnly} {
		me, bob, sync := nodetest.Teammates(t)
		me.Put(node.Add{Summary: invoices})
		require.True(t, starts(me, asking(brief.Afresh, "s", "")))
		// This is news, but no record of the pack.
		bob.Put(node.Add{Type: "loop", Summary: "Rotate the keys", Status: record.Done})
		sync()
		require.False(t, starts(me, ask), name)
		assert.Contains(t, me.Start().News, "bob changed 1 record", name)
		assert.Empty(t, me.Start().News, name)
	}
}

// crowded returns a machine with more about invoices than any pack holds, in characters of three bytes.
func crowded(t *testing.T) nodetest.Machine {
	m := nodetest.New(t)
	m.Fill(m.Named("shop"), 200, func(i int) string { return fmt.Sprint("Rule ", i, " ", strings.Repeat("請求書", 30)) })
	m.Put(node.Add{Summary: invoices})
	return m
}

func TestEachPartIsTheSameAloneAsTogether(t *testing.T) {
	for _, m := range []nodetest.Machine{withInvoices(t), crowded(t)} {
		for _, budget := range []int{400, 4000, brief.HostBytes, 20_000} {
			ask := brief.Usual()
			ask.Budget = budget
			start, prompt := m.Tell(ask).Text, m.Assist(aboutInvoices)
			require.NotEmpty(t, start)
			require.Contains(t, prompt, invoices)
			ask.Prompt = aboutInvoices
			told := m.Tell(ask)
			assert.Equal(t, []string{start, prompt, start + "\n\n" + prompt}, []string{told.Start.Text, told.Prompt.Text, told.Text}, budget)
		}
	}
}

func TestAPackFitsAHostUnlessMoreIsAskedFor(t *testing.T) {
	m := crowded(t)
	assert.InDelta(t, brief.HostBytes-500, len(m.Tell(brief.Ask{Budget: brief.HostBytes}).Text), 500)
	assert.Greater(t, len(m.Tell(brief.Ask{Budget: brief.HostBytes + 1}).Text), 2*brief.HostBytes)
	assert.InDelta(t, 15_000-500, len(m.Tell(brief.Ask{Budget: brief.HostBytes, MaxBytes: 15_000}).Text), 500)

	ask := brief.Usual()
	ask.Prompt = aboutInvoices
	for ask.MaxBytes = 1; ask.MaxBytes < 3000; ask.MaxBytes += 1 + ask.MaxBytes/8 {
		told := m.Tell(ask)
		require.LessOrEqual(t, len(told.Text), ask.MaxBytes)
		if ask.MaxBytes > 1000 {
			assert.NotEmpty(t, told.Start.Records, ask.MaxBytes)
			assert.Contains(t, told.Prompt.Text, invoices, "the start pack leaves it room")
		}
	}
}
