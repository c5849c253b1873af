package node_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/node/record"
)

func findings(m nodetest.Machine) []node.Finding {
	found, err := m.Tidy(node.Tidy{Reading: node.Reading(m.Work)})
	require.NoError(m.T, err)
	return found.Findings
}

func TestTidyKeepsTheTeamsCopyAndTellsTheTeamNothing(t *testing.T) {
	me, bob, sync := nodetest.Teammates(t)
	me.Put(node.Add{Summary: "Invoices are sent on Mondays", Private: true})
	me.Put(node.Add{Summary: "Refunds need a second signature", Detail: "Since the zanzibar fraud", Private: true})
	team := []string{"Invoices are sent on Mondays", "Refunds need a second signature", "CI runs on Travis"}
	for _, summary := range team {
		bob.Put(node.Add{Summary: summary})
	}
	sync()
	me.Put(node.Add{Summary: "CI runs on Buildkite", Private: true})
	found := findings(me)
	require.Len(t, found, 2, "the personal record that says more is left alone")
	for _, f := range found {
		require.True(t, f.Records[0].InTeam)
		require.NoError(t, me.Apply(f.Remedies[0], me.Work))
	}
	sync()
	require.ElementsMatch(t, team, bob.Active(bob.Named("shop")))
	require.False(t, me.Holds("zanzibar", true))
	require.Empty(t, findings(me))
}

func TestTidyLeavesAlone(t *testing.T) {
	for name, pair := range map[string][2]node.Add{
		"a departure from a global record": {{Summary: "CI runs on Travis", Global: true}, {Summary: "CI runs on Buildkite"}},
		"an exception for a time":          {{Summary: "CI runs on Travis"}, {Summary: "CI runs on Buildkite", Expires: "3d"}},
		"different topics":                 {{Summary: "CI runs on Travis", Topic: "web"}, {Summary: "CI runs on Travis", Topic: "app"}},
		"disjoint paths":                   {{Summary: "CI runs on Travis", Paths: []string{"web/**"}}, {Summary: "CI runs on Travis", Paths: []string{"app/**"}}},
		"an exception for some files":      {{Summary: "CI runs on Travis"}, {Summary: "CI runs on Buildkite", Paths: []string{"app/**"}}},
		"a loop and a fact":                {{Summary: "CI runs on Travis"}, {Summary: "CI runs on Travis", Type: "loop"}},
		"a rejection that is obeyed":       {{Summary: "Kafka for events", Type: "rejected"}, {Summary: "Use NATS for events, not Kafka"}},
	} {
		m := nodetest.New(t)
		m.Put(pair[0])
		m.Put(pair[1])
		require.Empty(t, findings(m), name)
	}
}

func TestTidyGroupsDuplicatesUnderTheFullest(t *testing.T) {
	m := nodetest.New(t)
	m.Put(node.Add{Summary: "Invoices are sent on Mondays"})
	fullest := m.Put(node.Add{Summary: "Invoices are sent on Mondays by email"})
	m.Put(node.Add{Summary: "invoices are sent on Mondays."})
	found := findings(m)
	require.Len(t, found, 1)
	require.Equal(t, "engrim archive 1 3 --reason 'Duplicate of "+fullest.UID.Short()+"' --project shop", found[0].Remedy)
}

func TestApprovingManyAsksOnce(t *testing.T) {
	m := nodetest.New(t)
	var reqs []node.Approve
	for i := range 3 {
		r := m.Put(node.Add{Summary: fmt.Sprint("Proposal ", i), Propose: true})
		reqs = append(reqs, node.Approve{Reject: node.Reject{One: nodetest.One(r)}, AsShown: true})
	}
	var questions []record.Question
	done, err := m.As(record.Caller{Ask: func(q record.Question) (bool, error) {
		questions = append(questions, q)
		return true, nil
	}}).ApproveAll(reqs)
	require.NoError(t, err)
	require.Len(t, done, 3)
	require.Len(t, questions, 1)
	require.Len(t, questions[0].More, 2)
}

func TestARemedyIsAppliedOnlyToTheFindingThatWasRead(t *testing.T) {
	m := nodetest.New(t)
	for _, summary := range []string{"Orders live in Postgres", "Orders live in Postgres", "CI runs on Buildkite"} {
		m.Put(node.Add{Summary: summary})
	}
	twin := m.Put(node.Add{Summary: "CI runs on Buildkite"})
	var ids []string
	for _, f := range findings(m) {
		ids = append(ids, f.Remedies[0].ID)
	}
	m.Change(twin, node.Edits{Tags: &[]string{"ci"}})
	for _, applied := range []int{1, 0} {
		mended, err := m.Mend(node.Mend{Remedies: ids, Writing: m.Work})
		require.NoError(t, err)
		require.Len(t, mended.Applied, applied)
		require.Len(t, mended.Refused, 2-applied)
		require.Equal(t, []string{"CI runs on Buildkite", "CI runs on Buildkite", "Orders live in Postgres"}, m.Active(m.Named("shop")))
	}
}
