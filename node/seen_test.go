package node_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/store"
)

func dossier(m nodetest.Machine, r store.Record) node.Dossier {
	d, err := m.Show(node.Show{One: nodetest.One(r), History: true})
	require.NoError(m.T, err)
	return d
}

func TestAWriteToAVersionThatHasGoneIsRefused(t *testing.T) {
	writes := map[string]func(nodetest.Machine, node.One, node.Seen) error{
		"edit": func(m nodetest.Machine, one node.One, seen node.Seen) error {
			return second(m.Edit(node.Edit{One: one, Seen: seen, Edits: node.Edits{Pin: new(true)}}))
		},
		"archive": func(m nodetest.Machine, one node.One, seen node.Seen) error {
			return second(m.Archive(node.Archive{One: one, Seen: seen, Reason: "gone"}))
		},
		"forget": func(m nodetest.Machine, one node.One, seen node.Seen) error {
			return second(m.Forget(node.Forget{One: one, Seen: seen}))
		},
	}
	for name, write := range writes {
		for cause, change := range map[string]func(nodetest.Machine, store.Record){
			"reworded": func(m nodetest.Machine, r store.Record) { m.Reword(r.UID.String(), "CI runs on Jenkins") },
			"displaced": func(m nodetest.Machine, _ store.Record) {
				m.Put(node.Add{Summary: "CI runs on Buildkite", Topic: "ci"})
			},
		} {
			t.Run(name+" "+cause, func(t *testing.T) {
				m := nodetest.New(t)
				r := m.Put(node.Add{Summary: "CI runs on Travis", Topic: "ci"})
				read := dossier(m, r)
				change(m, r)
				now := dossier(m, r)
				require.ErrorIs(t, write(m, nodetest.One(r), node.Seen{Version: read.Version}), node.ErrChanged)
				assert.Equal(t, now, dossier(m, r))
				require.NoError(t, write(m, nodetest.One(r), node.Seen{Version: now.Version}))
			})
		}
	}
}

func TestAWriteThatIsSentAgainWritesOnce(t *testing.T) {
	m := nodetest.New(t)
	add := node.Add{Type: "fact", Summary: "Orders live in Postgres", Key: "one", Writing: m.Work}
	r := m.Put(add)
	again, err := m.Add(add)
	require.NoError(t, err)
	assert.Equal(t, []any{r.ID, true}, []any{again.Record.ID, again.Repeated})
	m.Tells("Orders live in Postgres")

	edit := node.Edit{One: nodetest.One(r), Seen: node.Seen{Version: dossier(m, r).Version}, Edits: node.Edits{Summary: new("Orders live in MySQL"), Tags: &[]string{"db"}}}
	for _, repeated := range []bool{false, true} {
		w, err := m.Edit(edit)
		require.NoError(t, err)
		assert.Equal(t, repeated, w.Repeated)
	}
	assert.Len(t, dossier(m, r).History, 2)

	m.Reword(r.UID.String(), "Orders live in SQLite")
	require.ErrorIs(t, second(m.Edit(edit)), node.ErrChanged, "it must not undo what came between")
	m.Erase(r.UID.String())
	require.ErrorIs(t, second(m.Add(add)), node.ErrNotFound, "nor bring back what was forgotten")
}

func TestARestoredRecordKeepsTheReasonInItsHistory(t *testing.T) {
	m := nodetest.New(t)
	r := m.Put(node.Add{Summary: "Coupons are case-blind"})
	m.Change(r, node.Edits{Status: new("archived"), Reason: new("There are none")})
	m.Change(r, node.Edits{Status: new("active")})
	assert.Equal(t, "There are none", dossier(m, r).History[1].Reason)
}

func TestAnApprovalRetiresNoRecordThatWasNotShown(t *testing.T) {
	m := nodetest.New(t)
	r := m.Put(node.Add{Summary: "CI runs on Buildkite", Topic: "ci", Propose: true})
	read, _, err := m.Proposal(node.Reject{One: nodetest.One(r)})
	require.NoError(t, err)
	older := m.Put(node.Add{Summary: "CI runs on Travis", Topic: "ci", At: nodetest.DaysAgo(3)})
	req := node.Approve{Reject: node.Reject{One: nodetest.One(r), Version: read.Version}, Replaces: &[]string{}}
	require.ErrorIs(t, second(m.Approve(req)), node.ErrChanged)
	req.Replaces = &[]string{older.UID.String()}
	require.NoError(t, second(m.Approve(req)))
	m.Tells("CI runs on Buildkite")
}
