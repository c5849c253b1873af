package node_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/store"
)

// apart returns two machines that have one record. Their clock moves on at every look, so the later save wins.
func apart(t *testing.T) (a, b nodetest.Machine, r store.Record) {
	now := time.Now().Add(-time.Hour)
	open := func() nodetest.Machine {
		return nodetest.Open(t, node.Config{Home: t.TempDir(), Now: func() time.Time { now = now.Add(time.Millisecond); return now }})
	}
	a, b = open(), open()
	r = a.Put(node.Add{Summary: "summary", Detail: "detail"})
	nodetest.Exchange(a, b)
	return a, b, r
}

func fieldsOf(s node.Side) (fields []string) {
	for _, f := range s.Fields {
		fields = append(fields, f.Field+": "+f.Text)
	}
	return fields
}

func TestEachSideIsAsItsMachineHadIt(t *testing.T) {
	a, b, r := apart(t)
	a.Change(r, node.Edits{Summary: new("a's summary")})
	b.Change(r, node.Edits{Detail: new("b's detail")})
	b.Change(r, node.Edits{Summary: new("b's summary")})
	a.Change(r, node.Edits{Detail: new("a's detail")})
	nodetest.Exchange(a, b)

	c := a.Disputed()[0]
	require.Len(t, c.Sides, 2)
	for i, who := range []string{"a", "b"} {
		assert.Equal(t, []string{"summary: " + who + "'s summary", "detail: " + who + "'s detail"}, fieldsOf(c.Sides[i]))
		assert.False(t, c.Sides[i].InUse, "each has won one field")
	}
	lost := c.Losers[slices.IndexFunc(c.Losers, func(l node.Loser) bool { return l.Field == "detail" })]
	w, err := a.Resolve(node.Resolve{One: nodetest.One(r), Take: lost.Op})
	require.NoError(t, err)
	assert.Equal(t, []string{"b's summary", "b's detail"}, []string{w.Record.Summary, w.Record.DetailText()})
	nodetest.Exchange(a, b)
	assert.Empty(t, b.Disputed())
}

func TestTakingASideChangesOnlyWhatIsInConflict(t *testing.T) {
	a, b, r := apart(t)
	a.Change(r, node.Edits{Summary: new("a's summary"), Detail: new("a's draft"), Tags: &[]string{"draft"}})
	a.Change(r, node.Edits{Detail: new("a's detail"), Tags: &[]string{}})
	b.Change(r, node.Edits{Summary: new("b's summary")})
	nodetest.Exchange(a, b)

	c := b.Disputed()[0]
	assert.Equal(t, []string{"summary: a's summary"}, fieldsOf(c.Sides[1]))
	for _, repeated := range []bool{false, true} {
		w, err := b.Resolve(node.Resolve{One: nodetest.One(r), Take: c.Sides[1].Op})
		require.NoError(t, err)
		assert.Equal(t, []any{"a's summary", "a's detail", 0, repeated}, []any{w.Record.Summary, w.Record.DetailText(), len(w.Record.Tags), w.Repeated})
	}
}

func TestAStatusIsTakenWithItsReason(t *testing.T) {
	a, b, r := apart(t)
	a.Change(r, node.Edits{Status: new("archived"), Reason: new("a's reason")})
	b.Put(node.Add{Summary: "its successor", Supersedes: nodetest.ID(r)})
	nodetest.Exchange(a, b)
	assert.Equal(t, []string{"reason: (nothing)", "status: superseded", "superseded_by: #2 its successor"}, fieldsOf(b.Disputed()[0].Sides[0]))
	w, err := b.Resolve(node.Resolve{One: nodetest.One(r), Take: b.Disputed()[0].Sides[1].Op})
	require.NoError(t, err)
	assert.Equal(t, []string{"archived", "a's reason", ""}, []string{w.Record.Status, w.Record.Reason, w.Record.SupersededBy})
}

func TestAConflictThatHasGrownIsNotResolvedUnseen(t *testing.T) {
	a, b, r := apart(t)
	late := nodetest.New(t)
	nodetest.Exchange(a, late)
	for i, m := range []nodetest.Machine{a, b, late} {
		m.Change(r, node.Edits{Summary: &[]string{"one", "two", "three"}[i]})
	}
	nodetest.Exchange(b, late)
	read := b.Disputed()[0]
	nodetest.Exchange(a, b)
	require.Equal(t, read.Summary, b.Disputed()[0].Summary, "the third has lost")
	require.ErrorIs(t, second(b.Resolve(node.Resolve{One: nodetest.One(r), Seen: node.Seen{Version: read.Version}})), node.ErrChanged)
	assert.Len(t, b.Disputed()[0].Sides, 3)
}

func TestKeepingOneSuccessorArchivesTheOther(t *testing.T) {
	a, b, r := apart(t)
	a.Put(node.Add{Summary: "Buildkite", Supersedes: nodetest.ID(r)})
	theirs := b.Put(node.Add{Summary: "Jenkins", Supersedes: nodetest.ID(r)})
	nodetest.Exchange(a, b)
	c := a.Disputed()[0]
	req := node.Resolve{One: nodetest.One(r), Seen: node.Seen{Version: c.Version}, Take: c.Sides[1].Op, Only: true}

	a.Reword(theirs.UID.String(), "Jenkins, on our own machines")
	require.ErrorIs(t, second(a.Resolve(req)), node.ErrChanged)
	req.Version = a.Disputed()[0].Version
	require.NoError(t, second(a.Resolve(req)))
	assert.Equal(t, []string{"Buildkite"}, a.Active(a.Named("shop")))
	assert.Empty(t, a.Disputed())
}
