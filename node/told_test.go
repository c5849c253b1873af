package node_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/brief"
	"engrim/node/internal/nodetest"
	"engrim/node/journal"
)

func tellings(m nodetest.Machine, project string) []node.Telling {
	told, err := m.Told(node.Told{Limit: 10, Reading: node.Reading{Project: project}})
	require.NoError(m.T, err)
	return told.Tellings
}

func TestToldHasWhatWasSaidThenAndNothingToErase(t *testing.T) {
	const prompt = "Do zanzibar orders live in Postgres?"
	m := nodetest.New(t)
	r := m.Put(node.Add{Summary: "Zanzibar orders live in Postgres", Pin: true})
	start := brief.Usual()
	start.Session, start.To = "monday", "codex"
	ask := start
	ask.Budget, ask.Prompt = 0, prompt
	m.Tell(start)
	m.Tell(ask)
	ask.Prompt = "What is the weather like?"
	m.Tell(ask)
	require.NoError(t, second(m.Context(node.Context{Ask: brief.Usual(), Reading: nodetest.Shop})))

	all := tellings(m, "shop")
	require.Len(t, all, 2, "neither silence nor a person's look counts")
	assert.Equal(t, []string{"prompt", "Codex", "", "bears on the prompt"}, []string{all[0].When, all[0].Agent, all[0].Prompt, all[0].Records[0].Reason})
	assert.Equal(t, []string{"start", "pinned"}, []string{all[1].When, all[1].Records[0].Reason})
	assert.Empty(t, tellings(m, "blog"))

	require.NoError(t, second(m.Journal.Log(m.Named("shop"), []journal.Event{{Session: "monday", Content: prompt}, {Session: "monday", Content: ask.Prompt}})))
	m.Reword(r.UID.String(), "Zanzibar orders live in MySQL")
	told := tellings(m, "")[0]
	assert.Equal(t, []string{prompt, "Zanzibar orders live in Postgres", "Zanzibar orders live in MySQL"}, []string{told.Prompt, told.Records[0].Said, told.Records[0].Record.Summary})

	m.Erase(r.UID.String())
	require.NoError(t, second(m.DeleteConversation(node.DeleteConversation{InConversation: node.InConversation{ID: "monday"}, Writing: m.Work})))
	told = tellings(m, "")[0]
	assert.Equal(t, []any{"", 0, 1}, []any{told.Prompt, len(told.Records), told.Erased})
	assert.Empty(t, m.FilesWith("zanzibar"))
}
