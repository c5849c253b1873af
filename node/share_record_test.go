package node_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/store"
)

func (m machine) shareRecord(id int64) store.Record {
	m.t.Helper()
	plan, err := m.PlanShare(fmt.Sprint(id))
	require.NoError(m.t, err)
	done, err := m.ShareRecord(plan)
	require.NoError(m.t, err)
	return done.Record
}

func TestWhatIsDistilledReachesTheTeamOnApproval(t *testing.T) {
	for name, c := range map[string]node.Consolidation{"plain": {}, "share": {Share: true}, "approve": {Approve: true}} {
		t.Run(name, func(t *testing.T) {
			me, bob, sync := teammates(t)
			p := me.named("shop")
			_, err := bob.Add(p, node.Draft{Type: "fact", Summary: "Our deploy target is Heroku", At: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)})
			require.NoError(t, err)
			sync()
			turns := me.say(p, "Our deploy target is Fly.")
			me.consolidate(p, c)
			assert.False(t, me.holds("Fly", true))
			shown := me.inbox()[0]
			assert.Equal(t, []any{"core", "core", true, 1}, []any{shown.Destination, shown.Space, shown.Shares, len(shown.Replaces)})

			w, err := me.Approve(shown.UID, shown.Version, nil)
			require.NoError(t, err)
			assert.Equal(t, []any{shown.ID, "core"}, []any{w.ID, w.SpaceName})
			sync()
			assert.Equal(t, []string{shown.Summary}, bob.active(p))
			assert.Equal(t, []string{shown.Summary}, me.active(p))
			assert.Empty(t, me.inbox())
			assert.False(t, me.holds(turns[0], true))
			deltas, _, err := me.Since(p, time.Time{}, -1)
			require.NoError(t, err)
			for _, d := range deltas {
				assert.False(t, d.Summary == shown.Summary && d.Kind != node.Added, "told as %s", d.Kind)
			}
			evidence, err := me.Evidence(w.Record)
			require.NoError(t, err)
			assert.True(t, evidence.Verified)
		})
	}
}

func TestUnreadTextNeedsBothFlagsToReachTheTeam(t *testing.T) {
	me, _, _ := teammates(t)
	p := me.named("shop")
	me.say(p, "Remember that the cache is Redis.")
	assert.True(t, me.consolidate(p, node.Consolidation{Approve: true}).Findings[0].Private)
	assert.False(t, me.holds("Redis", true))
	turns := me.say(p, "Our deploy target is Fly.")
	assert.Equal(t, "core", me.consolidate(p, node.Consolidation{Approve: true, Share: true}).Findings[0].Destination)
	assert.True(t, me.holds("Fly", true))
	assert.False(t, me.holds(turns[0], true))

	require.NoError(t, me.SetHold(p, store.HoldAgents))
	me.say(p, "We decided to use Stripe for payments.")
	me.agentIn("shop").consolidate(p, node.Consolidation{Approve: true, Share: true})
	assert.False(t, me.holds("Stripe", true))
	assert.Len(t, me.inbox(), 1)
}

func TestAnApprovalGoesNowhereThatWasNotShown(t *testing.T) {
	me, _, _ := teammates(t)
	p := me.named("shop")
	me.share("")
	me.say(p, "Remember that the cache is Redis.")
	me.consolidate(p, node.Consolidation{})
	shown := me.inbox()[0]
	assert.Equal(t, "personal", shown.Destination)
	me.share("shop")
	_, err := me.Approve(shown.UID, shown.Version, nil)
	require.ErrorIs(t, err, node.ErrChanged)
	_, err = me.Approve(shown.UID, me.inbox()[0].Version, &node.Change{Private: true})
	require.NoError(t, err)

	me.say(p, "I prefer tabs.")
	me.consolidate(p, node.Consolidation{})
	_, err = me.Approve(me.inbox()[0].UID, me.inbox()[0].Version, nil)
	require.NoError(t, err)
	me.draft(node.Draft{Summary: "Redis is my secret", Private: true, Pending: true})
	assert.True(t, me.inbox()[0].Private)
	me.approveOnly()
	assert.False(t, me.holds("Redis", true) || me.holds("tabs", true))
}

func TestAnApprovedRecordIsNotPrivateUnasked(t *testing.T) {
	m := newMachine(t)
	p := m.named("shop")
	m.say(p, "Remember that the cache is Redis.")
	m.consolidate(p, node.Consolidation{})
	m.approveOnly()
	shareable, err := m.Shareable(p)
	require.NoError(t, err)
	assert.Len(t, shareable, 1)
}

func TestSharingARecordAndTakingItBack(t *testing.T) {
	me, bob, sync := teammates(t)
	p := me.named("shop")
	theirs := bob.remember(p, "CI runs on Travis")
	sync()
	mine := me.draft(node.Draft{Summary: "CI is moving, secretly", Private: true, Supersedes: theirs.UID.String(), Tags: []string{"ci"}})
	me.reword(mine.UID.String(), "CI runs on Buildkite")
	for range 2 {
		shared := me.shareRecord(mine.ID)
		assert.Equal(t, mine.ID, shared.ID)
		sync()
		assert.Equal(t, []string{"CI runs on Buildkite"}, bob.active(p))
		assert.Equal(t, []string{"CI runs on Buildkite"}, me.active(p))
		assert.False(t, bob.holds("secretly", false))
		_, err := bob.UnshareRecord(shared.UID.String())
		require.ErrorContains(t, err, "not yours")

		back, err := me.UnshareRecord(mine.UID.String())
		require.NoError(t, err)
		assert.Equal(t, []any{mine.ID, mine.UID, store.Active, mine.Tags}, []any{back.ID, back.UID, back.Status, back.Tags})
		sync()
		assert.Equal(t, []string{"CI runs on Travis"}, bob.active(p))
		assert.False(t, bob.holds("Buildkite", false))
		assert.Equal(t, []string{"CI runs on Buildkite"}, me.active(p))
	}

	slip := me.remember(p, "My salary is low")
	_, err := me.UnshareRecord(slip.UID.String())
	require.NoError(t, err)
	assert.False(t, me.holds("salary", true))
	assert.Contains(t, me.active(p), "My salary is low")
}

func TestWhatCannotBeShared(t *testing.T) {
	me, _, _ := teammates(t)
	for _, d := range []node.Draft{{Type: "user"}, {Global: true}, {}, {Private: true, Pending: true}, {Private: true, Status: node.Done}} {
		d.Summary = "x"
		_, err := me.PlanShare(me.draft(d).UID.String())
		require.ErrorIs(t, err, node.ErrInvalid)
	}
	r := me.draft(node.Draft{Summary: "As shown", Private: true})
	plan, err := me.PlanShare(r.UID.String())
	require.NoError(t, err)
	me.reword(r.UID.String(), "Never shown")
	_, err = me.ShareRecord(plan)
	require.ErrorIs(t, err, node.ErrChanged)
	require.NoError(t, me.SetHold(me.named("shop"), store.HoldAgents))
	_, err = me.agentIn("shop").PlanShare(r.UID.String())
	require.ErrorContains(t, err, "held for approval")
}
