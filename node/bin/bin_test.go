package bin_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/bin"
	"engrim/node/brief"
	"engrim/node/internal/nodetest"
	"engrim/node/record"
	"engrim/node/transfer"
	"engrim/store"
)

func binned(m nodetest.Machine) []bin.Item {
	m.T.Helper()
	b, err := m.Bin(node.Bin{Everywhere: node.Everywhere{All: true}})
	require.NoError(m.T, err)
	return b.Records
}

func binOf(m nodetest.Machine) *bin.Bin { return bin.New(m.Home, m.Projects, m.Records) }

func unbin(m nodetest.Machine, r store.Record) record.Written {
	m.T.Helper()
	u, err := binOf(m).Restore(r.UID.Short())
	require.NoError(m.T, err)
	return u
}

func TestTheBinOfAMachineThatWasNeverPaired(t *testing.T) {
	m := nodetest.New(t)
	m.Put(node.Add{Summary: "Deploys are weekly", Topic: "deploys"})
	r := m.Put(node.Add{
		Summary: "Deploys wait for Zanzibar", Detail: "Ask there first", Topic: "deploys", Tags: []string{"ops"}, Links: []string{"x"},
		Pin: true, Private: true, Writing: node.Writing{Agent: "codex"}, Expires: nodetest.DaysAgo(-1),
	})
	require.True(t, m.Erase(r.UID.String()).Binned)
	assert.Empty(t, m.FilesWith("zanzibar"))
	items := binned(m)
	require.Len(t, items, 1)
	assert.Equal(t, []any{r.ID, r.UID.String(), r.Summary, "personal", "shop", "you"},
		[]any{items[0].ID, items[0].UID, items[0].Summary, items[0].Space, items[0].Project, items[0].Who})

	u, err := binOf(m).Restore(fmt.Sprint(r.ID))
	require.NoError(t, err)
	require.NotEqual(t, r.UID, u.UID)
	want := r
	want.ID, want.UID, want.Born, want.Changed = u.ID, u.UID, u.Born, u.Changed
	assert.Equal(t, want, u.Record)
	fields, err := m.Store.Fields(u.Space, u.UID)
	require.NoError(t, err)
	assert.NotEmpty(t, fields[store.FieldPrivate])
	assert.Equal(t, u, unbin(m, r), "restoring again writes nothing")
	assert.Equal(t, []string{r.Summary}, m.Active(m.Named("shop")))
	assert.Empty(t, binned(m))

	m.Reword(u.UID.String(), "Deploys wait for nobody")
	m.Erase(u.UID.String())
	again := unbin(m, r)
	assert.Equal(t, "Deploys wait for nobody", again.Summary, "the first uid leads to the last version")
	assert.Equal(t, again, unbin(m, u.Record))

	last := m.Put(node.Add{Summary: "A slip"})
	m.Erase(last.UID.String())
	_, _, err = m.Purge()
	require.NoError(t, err)
	assert.Empty(t, binned(m))
	_, err = binOf(m).Restore(last.UID.String())
	require.ErrorIs(t, err, node.ErrNotFound)
}

func TestTheBinEmptiesItselfWithoutANode(t *testing.T) {
	ago := 15
	m := nodetest.TimeMachine(t, &ago)
	m.Erase(m.Put(node.Add{Summary: "A slip"}).UID.String())
	ago = 2
	require.Len(t, binned(m), 1)
	ago = 0
	m.Put(node.Add{Summary: "Any write"})
	graves, err := m.Store.Graves(store.GraveFilter{Binned: true}, -1)
	require.NoError(t, err)
	assert.Empty(t, graves)
}

func TestTheBinFollowsABackupToAnotherKey(t *testing.T) {
	m := nodetest.New(t)
	m.Erase(m.Put(node.Add{Summary: "A slip"}).UID.String())
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	require.NoError(t, m.Transfer.BackupEncrypted(m.Path("backup.age"), key.Recipient()))
	cfg := node.Config{Home: m.Path("new"), UserHome: m.Config().UserHome}
	_, err = transfer.Restore(cfg, m.Path("backup.age"), false, func() ([]age.Identity, error) { return []age.Identity{key}, nil })
	require.NoError(t, err)
	assert.Len(t, binned(nodetest.Open(t, cfg)), 1)
}

func TestRestoringOnTwoMachinesGivesOneRecord(t *testing.T) {
	a, b := nodetest.New(t), nodetest.New(t)
	r := a.Put(node.Add{Summary: "Orders live in Postgres"})
	nodetest.Exchange(a, b)
	b.Start()
	a.Erase(r.UID.String())
	nodetest.Exchange(a, b)
	assert.Contains(t, b.Start().Text, "your other machine forgot 1 record")
	assert.NotContains(t, a.Start().Text, "forgot")

	a.Reword(unbin(a, r).UID.String(), "Orders live in Postgres 17")
	unbin(b, r)
	nodetest.Exchange(a, b)
	for _, m := range []nodetest.Machine{a, b} {
		assert.Equal(t, []string{"Orders live in Postgres 17"}, m.Active(m.Named("shop")))
		assert.Empty(t, m.Disputed())
	}
}

func TestATeammatesForgetIsToldAndCanBeUndone(t *testing.T) {
	for _, hold := range []string{store.HoldNone, store.HoldTeammates} {
		me, bob, sync := nodetest.Teammates(t)
		p := me.Named("shop")
		r := bob.Put(node.Add{Summary: "Refunds go through Zanzibar"})
		sync()
		require.NoError(t, me.Records.SetHold(p, hold))
		me.Start()
		bob.Erase(r.UID.String())
		sync()

		since, err := me.Since(node.Since{When: nodetest.DaysAgo(1), Limit: 10, Reading: nodetest.Shop})
		require.NoError(t, err)
		require.Len(t, since.Changes, 1)
		assert.Equal(t, brief.Erased, since.Changes[0].Change)
		changes, err := json.Marshal(since)
		require.NoError(t, err)
		for _, told := range []string{me.Start().Text, me.Assist("What changed since yesterday?"), string(changes)} {
			assert.Contains(t, told, "bob")
			assert.Contains(t, told, "engrim bin restore "+r.UID.Short())
			assert.NotContains(t, told, "Zanzibar")
		}
		assert.NotContains(t, me.Start().Text, "forgot", "news is told once")
		assert.Equal(t, "bob", binned(me)[0].ForgottenBy)

		u := unbin(me, r)
		assert.Equal(t, []any{store.Active, "bob", r.Space}, []any{u.Status, u.Author, u.Space}, hold)
	}
}

func TestWhatWaitedDoesNotComeBackApproved(t *testing.T) {
	me, bob, sync := nodetest.Teammates(t)
	require.NoError(t, me.Records.SetHold(me.Named("shop"), store.HoldTeammates))
	held := bob.Put(node.Add{Summary: "Held for me alone"})
	proposed := me.Put(node.Add{Summary: "Proposed", Propose: true})
	declined := me.Put(node.Add{Summary: "Declined", Propose: true})
	edited := me.Put(node.Add{Summary: "As approved"})
	byAgent := me.Put(node.Add{Summary: "Restored by an agent"})
	sync()
	bob.Reword(edited.UID.String(), "As bob would have it")
	sync()
	_, err := me.Records.Reject(declined.UID.String(), "")
	require.NoError(t, err)
	for _, r := range []store.Record{held, proposed, declined, edited, byAgent} {
		me.Erase(r.UID.String())
	}
	for _, r := range []store.Record{held, proposed, declined} {
		assert.Equal(t, store.Pending, unbin(me, r).Status, r.Summary)
	}
	assert.Equal(t, store.Pending, unbin(me.AgentIn("shop"), byAgent).Status)
	unbin(me, edited)
	assert.Equal(t, []string{"As approved"}, me.Active(me.Named("shop")))
}

func TestARestoredRecordTakesItsTopicBack(t *testing.T) {
	me, bob, sync := nodetest.Teammates(t)
	me.Put(node.Add{Summary: "Deploys are weekly", Topic: "deploys"})
	r := me.Put(node.Add{Summary: "Deploys are daily", Topic: "deploys"})
	sync()
	bob.Erase(r.UID.String())
	sync()
	unbin(me, r)
	sync()
	for _, m := range []nodetest.Machine{me, bob} {
		assert.Equal(t, []string{r.Summary}, m.Active(m.Named("shop")))
	}
}
