package node_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/node/journal"
	"engrim/store"
)

func converse(m nodetest.Machine, project, session string, texts ...string) {
	for _, text := range texts {
		require.NoError(m.T, second(m.Journal.Log(m.Named(project), []journal.Event{{Source: "codex", Session: session, Content: text}})))
	}
}

func conversations(m nodetest.Machine, project, query string) []node.Conversation {
	list, err := m.Conversations(node.Conversations{Query: query, Limit: 10, Reading: node.Reading{Project: project}})
	require.NoError(m.T, err)
	return list.Conversations
}

func TestConversationsAreListedAndSearched(t *testing.T) {
	m := nodetest.New(t)
	converse(m, "shop", "monday", "Look at the checkout.", "Thanks. Payments arrive by webhooks now.", "注文は東京の倉庫から発送します")
	converse(m, "blog", "tuesday", "Write a post about 100% of the carts.")

	all := conversations(m, "", "")
	require.Len(t, all, 2)
	assert.Equal(t, []any{"monday", "Look at the checkout.", 3, "Codex"}, []any{all[1].ID, all[1].Title, all[1].Turns, all[1].Agent})
	assert.Len(t, conversations(m, "shop", ""), 1)
	for query, want := range map[string]string{"the WEBHOOKS": "Payments arrive by webhooks now.", "東京": "注文は東京の倉庫から発送します", "arriving": "webhooks", "0%": "carts"} {
		found := conversations(m, "", query)
		require.Len(t, found, 1, query)
		assert.Contains(t, found[0].Match.Text, want)
	}
	assert.Empty(t, conversations(m, "blog", "webhooks"))
}

func TestAConversationIsReadInPagesWithoutWhatWasForgotten(t *testing.T) {
	const said = "The zanzibar ledger is reconciled every night by the finance job."
	m := nodetest.New(t)
	converse(m, "shop", "monday", said)
	for i := range 4 {
		converse(m, "shop", "monday", fmt.Sprint("turn ", i))
	}
	m.Erase(m.Put(node.Add{Summary: said}).UID.String())
	assert.NotContains(t, fmt.Sprint(conversations(m, "", "")), "zanzibar")

	var texts []string
	req := node.Read{InConversation: node.InConversation{ID: "monday"}, Limit: 2, Reading: nodetest.Shop}
	for page := range 3 {
		read, err := m.Read(req)
		require.NoError(t, err)
		assert.Equal(t, []bool{page > 0, page < 2}, []bool{read.Earlier != "", read.Later != ""})
		for _, turn := range read.Turns {
			texts = append(texts, turn.Text)
		}
		req.Turn = read.Later
	}
	assert.Equal(t, []string{"", "turn 0", "turn 1", "turn 2", "turn 3"}, texts)
}

func TestAConversationThatWentOnIsNotDeletedUnseen(t *testing.T) {
	m := nodetest.New(t)
	converse(m, "shop", "monday", "one")
	req := node.DeleteConversation{InConversation: node.InConversation{ID: "monday"}, Seen: node.Seen{Version: conversations(m, "", "")[0].Version}, Writing: m.Work}
	converse(m, "shop", "monday", "two")
	require.ErrorIs(t, second(m.DeleteConversation(req)), node.ErrChanged)
	req.Version = conversations(m, "", "")[0].Version
	require.NoError(t, second(m.DeleteConversation(req)))
	assert.Empty(t, conversations(m, "", ""))
	require.ErrorIs(t, second(m.DeleteConversation(req)), node.ErrNotFound)
}

func TestATurnThatIsRefiledMovesOnTheOtherMachineToo(t *testing.T) {
	a, b := nodetest.New(t), nodetest.New(t)
	require.NoError(t, second(a.Journal.ShareEvents(true)))
	converse(a, "shop", "parent", "Keep prices in cents.")
	nodetest.Exchange(a, b)
	require.NoError(t, a.Store.Write(func(tx *store.Tx) error { return tx.RefileEvent(1, "fork", "1") }))
	nodetest.Exchange(a, b)
	assert.Equal(t, "fork", conversations(b, "", "")[0].ID)
}
