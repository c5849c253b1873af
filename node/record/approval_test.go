package record_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/node/record"
	"engrim/store"
)

func inbox(m nodetest.Machine) []record.Proposal {
	m.T.Helper()
	inbox, _, err := m.Records.Inbox(m.Projects.Scope(m.Named("shop")), -1)
	for limit := range len(inbox) + 1 {
		first, total, err := m.Records.Inbox(m.Projects.Scope(m.Named("shop")), limit)
		require.NoError(m.T, err)
		require.Equal(m.T, inbox[:limit], first)
		require.Len(m.T, inbox, total)
	}
	require.NoError(m.T, err)
	return inbox
}

// approveOnly approves the one proposal in the inbox.
func approveOnly(m nodetest.Machine) {
	m.T.Helper()
	inbox := inbox(m)
	require.Len(m.T, inbox, 1)
	_, err := m.Records.Approve(inbox[0].UID, inbox[0].Version, nil)
	require.NoError(m.T, err)
}

func TestAProposalSyncsButDoesNothingUntilApproved(t *testing.T) {
	a, b := nodetest.New(t), nodetest.New(t)
	named := a.Put(node.Add{Summary: "Deploys go through Capistrano"})
	a.Put(node.Add{Summary: "CI runs on Travis", Topic: "ci"})
	a.Put(node.Add{Summary: "Buildkite builds and deploys", Topic: "ci", Supersedes: nodetest.ID(named), Pin: true, Propose: true})
	nodetest.Exchange(a, b)
	reads(b, "Buildkite builds and deploys", false)
	reads(b, "CI runs on Travis", true)
	reads(b, "Deploys go through Capistrano", true)
	for _, q := range []node.Recall{{Query: "Buildkite", Stale: true}, {Query: "Buildkite", AsOf: nodetest.DaysAgo(0)}} {
		assert.Empty(t, b.Find(q))
	}
	assert.NotContains(t, b.Assist("what changed since yesterday?"), "Buildkite")
	assert.Len(t, inbox(b)[0].Replaces, 2)

	approveOnly(b)
	nodetest.Exchange(a, b)
	assert.Equal(t, []string{"Buildkite builds and deploys"}, a.Active(a.Named("shop")))
	assert.Empty(t, inbox(a))
}

func TestARejectedProposalReplacesNothing(t *testing.T) {
	m := nodetest.New(t)
	m.Put(node.Add{Summary: "CI runs on Travis", Topic: "ci"})
	w, err := m.Records.Reject(m.Put(node.Add{Summary: "CI runs on Buildkite", Topic: "ci", Supersedes: "1", Propose: true}).UID.String(), "")
	require.NoError(t, err)
	assert.Equal(t, store.Declined, w.Status)
	assert.Equal(t, []string{"CI runs on Travis"}, m.Active(m.Named("shop")))
	_, err = m.Records.Edit(w.UID.String(), record.Change{Status: new(store.Active)})
	require.ErrorIs(t, err, node.ErrInvalid)
	_, err = m.Records.Approve("1", "", nil)
	require.ErrorContains(t, err, "does not wait")
}

func TestApprovalIsTiedToTheTextShown(t *testing.T) {
	a, b := nodetest.New(t), nodetest.New(t)
	r := a.Put(node.Add{Summary: "Retry three times", Propose: true})
	shown := inbox(a)[0]
	a.Reword(r.UID.String(), "Retry four times")
	for _, version := range []string{shown.Version, ""} {
		_, err := a.Records.Approve(shown.UID, version, nil)
		require.ErrorIs(t, err, node.ErrChanged)
	}
	_, err := a.Records.Edit(shown.UID, record.Change{Status: new(store.Active)})
	require.ErrorContains(t, err, "waits for approval")

	// The other device rewords it while this one approves.
	nodetest.Exchange(a, b)
	approveOnly(a)
	b.Reword(r.UID.String(), "Retry for ever")
	nodetest.Exchange(a, b)
	for _, m := range []nodetest.Machine{a, b} {
		assert.Equal(t, []string{"Retry four times"}, m.Active(m.Named("shop")))
		waiting := inbox(m)
		require.Len(t, waiting, 1)
		assert.Equal(t, []string{"Retry four times", "Retry for ever"}, []string{waiting[0].Current.Summary, waiting[0].Summary})
	}
	w, err := b.Records.Approve(shown.UID, inbox(b)[0].Version, &record.Change{Summary: new("Retry five times")})
	require.NoError(t, err)
	assert.Equal(t, "Retry five times", w.Summary)
	assert.False(t, w.Waiting || w.Conflicted)
}

func TestHoldingAgents(t *testing.T) {
	a, b := nodetest.New(t), nodetest.New(t)
	r := a.Put(node.Add{Summary: "CI runs on Travis", Writing: node.Writing{Agent: "claude"}})
	assert.Equal(t, store.Active, r.Status, "by default nothing waits")
	require.ErrorIs(t, a.Records.SetHold(a.Named("shop"), "everyone"), node.ErrInvalid)
	require.NoError(t, a.Records.SetHold(a.Named("shop"), "Agents"))
	nodetest.Exchange(a, b)

	b.AgentIn("shop").Reword(r.UID.String(), "CI runs on Buildkite")
	reads(b, "CI runs on Travis", true)
	reads(b, "CI runs on Buildkite", false)
	_, err := b.Records.Reject(r.UID.String(), "")
	require.NoError(t, err)
	b.Reword(r.UID.String(), "CI runs on Jenkins")
	assert.False(t, b.Current(r).Conflicted || b.Current(r).Waiting)
	reads(b, "CI runs on Jenkins", true)
	history, err := b.Records.Versions(b.Current(r))
	require.NoError(t, err)
	require.Len(t, history, 4)
	assert.Equal(t, []string{store.Declined, "CI runs on Buildkite", "CI runs on Travis"}, []string{history[1].Held, history[1].Summary, history[2].Summary})

	assert.Equal(t, store.Pending, b.Put(node.Add{Summary: "x", Writing: node.Writing{Agent: "codex"}}).Status)
	model := b
	model.Node = b.As(record.Caller{Who: record.Model})
	assert.Equal(t, store.Pending, model.Put(node.Add{Summary: "x", Writing: node.Writing{Agent: "user"}, Global: true}).Status)
	assert.Equal(t, store.Active, b.Put(node.Add{Summary: "x", Writing: node.Writing{Agent: "cli"}}).Status)
	assert.Equal(t, store.Active, b.Put(node.Add{Summary: "x", Writing: node.Writing{Project: "blog", Agent: "codex"}}).Status)
}

func TestHoldingTeammates(t *testing.T) {
	me, bob, sync := nodetest.Teammates(t)
	old := bob.Put(node.Add{Summary: "CI runs on Travis"})
	sync()
	require.NoError(t, me.Records.SetHold(me.Named("shop"), store.HoldTeammates))
	reads(me, "CI runs on Travis", true)

	// Bob approves his own proposal, which is enough for him but not for me.
	bob.Put(node.Add{Summary: "Builds moved to Buildkite", Supersedes: nodetest.ID(old), Propose: true})
	approveOnly(bob)
	sync()
	assert.Equal(t, []string{"Builds moved to Buildkite"}, bob.Active(bob.Named("shop")))
	reads(me, "Builds moved to Buildkite", false)
	reads(me, "CI runs on Travis", true)
	assert.Equal(t, []string{"bob"}, inbox(me)[0].By)
	approveOnly(me)
	assert.Equal(t, []string{"Builds moved to Buildkite"}, me.Active(me.Named("shop")))
	assert.Empty(t, inbox(me))

	// Nor can he approve what my agent wrote.
	mine := me.Put(node.Add{Summary: "Deploy on Fridays", Writing: node.Writing{Agent: "codex"}})
	sync()
	approveOnly(bob)
	sync()
	reads(me, "Deploy on Fridays", false)
	approveOnly(me)

	// What I turn down stays true for him, and stays out for me when I stop holding.
	bob.Put(node.Add{Summary: "Deploy whenever", Supersedes: nodetest.ID(mine)})
	sync()
	_, err := me.Records.Reject(inbox(me)[0].UID, "")
	require.NoError(t, err)
	assert.Empty(t, inbox(me))
	bob.Put(node.Add{Summary: "Staging resets nightly"})
	sync()
	reads(bob, "Deploy whenever", true)
	require.NoError(t, me.Records.SetHold(me.Named("shop"), store.HoldNone))
	assert.Equal(t, []string{"Staging resets nightly", "Deploy on Fridays", "Builds moved to Buildkite"}, me.Active(me.Named("shop")))
}
