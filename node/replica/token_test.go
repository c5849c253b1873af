package replica

import (
	"maps"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
	"engrim/sync/reconcile"
)

func (m *machine) token(name string, can roster.Right) Token {
	return must(m.MakeToken(m.team().ID, name, can))
}

// job returns a machine with a token that has fetched what m holds.
func (m *machine) job(t Token) *machine {
	t, holder, err := DecodeToken(t.Encode())
	require.NoError(m.t, err)
	job := &machine{t: m.t, clock: m.clock}
	job.boot(filepath.Join(m.t.TempDir(), "memory.db"), holder, "job")
	require.NoError(m.t, job.Visit(t))
	job.fetch(m)
	return job
}

func (m *machine) fetch(from *machine) {
	round := m.Begin(from.team().ID)
	require.NoError(m.t, m.post(from, from.team().Local))
	require.NoError(m.t, round.End(identity.ID{}))
}

func (m *machine) propose(summary string) crdt.UID {
	space, op := m.team().Local, store.Submission(fact(summary), m.now().UnixMilli())
	require.NoError(m.t, m.store.Write(func(tx *store.Tx) error {
		_, err := tx.Apply(space, op.Encode(), store.Origin{})
		return err
	}))
	return op.UID
}

// handIn gives a member the job's entries.
func (m *machine) handIn(to *machine) { require.NoError(m.t, to.post(m, m.team().Local)) }

// force gives a member an op as an altered program could seal it.
func (m *machine) force(to *machine, op crdt.Op, author string) {
	c := m.circle(m.team().Local)
	header := entry.Header{Space: c.id(), Tag: c.tagKey().Tag(op.UID), Tombstone: op.Forget}
	for _, key := range c.keys {
		sealed := must(entry.Seal(header, entry.Content{Op: op.Encode(), Author: author}, key, m.device))
		require.NoError(m.t, must(to.OpenMailbox(c.id())).Put(reconcile.Entries, [][]byte{sealed.Bytes}))
	}
}

func (m *machine) inbox() (all []string) {
	for _, r := range must(m.store.Waiting([]string{project})) {
		all = append(all, r.Summary+" ("+r.Author+")")
	}
	return all
}

func TestAProposalReachesEveryMemberAndOutlivesItsToken(t *testing.T) {
	alice, bob, carol := acme(t)
	alice.tell("known")
	token := alice.token("ci", roster.Propose)
	roll := alice.circle(alice.team().Local).roster.IDs()
	job := alice.job(token)
	job.has("known (alice)")
	job.propose("found out")
	assert.Equal(t, 1, must(job.Visiting()).Submitted)

	job.handIn(bob)
	assert.Equal(t, []string{"found out (ci)"}, bob.inbox())
	assert.Equal(t, roll, bob.circle(bob.team().Local).roster.IDs())
	job.fetch(bob)
	assert.Zero(t, must(job.Visiting()).Submitted)

	alice.expel("ci", time.Time{}) // she has not heard of the proposal
	meet(alice, bob, carol)
	for _, m := range []*machine{alice, bob, carol} {
		require.Len(t, m.inbox(), 1, m.name)
		assert.Contains(t, m.inbox()[0], "found out (ci")
	}
}

func TestAnAlteredProgramChangesNothingWithAToken(t *testing.T) {
	alice, bob, _ := acme(t)
	known := alice.tell("known")
	job := alice.job(alice.token("ci", roster.Propose))
	proposed := job.propose("proposed")
	job.handIn(alice)
	space, at := alice.team().Local, alice.now().UnixMilli()
	waiting := must(alice.store.Ops(space, proposed))[0]
	state := func(m *machine) []any {
		return []any{m.records(m.team().Local), m.inbox(), must(m.store.Settings(m.team().Local, "")), m.team()}
	}
	meet(alice, bob)
	before := [][]any{state(alice), state(bob)}

	// with gives an op the uid that a submission of just these fields would have.
	with := func(more map[string]string) crdt.Op {
		op := crdt.Op{Time: at, Stamp: crdt.Stamp(at), Set: fact("smuggled")}
		op.Set[store.FieldProposed] = "1"
		maps.Copy(op.Set, more)
		op.UID = crdt.DeriveUID("submission", string(op.Encode()))
		return op
	}
	for name, op := range map[string]crdt.Op{
		"adds outright":        with(map[string]string{store.FieldProposed: ""}),
		"writes a setting":     with(map[string]string{"kind": "setting", "key": settingProject + "other", "value": "1"}),
		"claims a restore":     with(map[string]string{"restored_from": known.String()}),
		"edits":                {UID: known, Time: at, Stamp: crdt.Stamp(at + 1), Set: fact("edited")},
		"proposes an edit":     {UID: known, Time: at, Stamp: crdt.Stamp(at + 1), Set: with(nil).Set},
		"rewords its proposal": {UID: proposed, Time: at, Stamp: crdt.Stamp(at + 1), Set: with(nil).Set},
		"approves":             {UID: proposed, Time: at, Stamp: crdt.Stamp(at + 1), Set: map[string]string{store.VerdictPrefix + waiting.ID.String(): "yes"}},
		"forgets":              crdt.Tombstone(known),
		"forgets its proposal": crdt.Tombstone(proposed),
	} {
		job.force(alice, op, "")
		meet(alice, bob)
		assert.Equal(t, before, [][]any{state(alice), state(bob)}, name)
	}
	assert.NotZero(t, bob.status(bob.team().Local).Unapplied)

	job.force(alice, with(map[string]string{store.FieldSummary: "in another's name"}), "bob")
	assert.Contains(t, alice.inbox(), "in another's name (ci)")
	future := fact("from the future")
	future[store.FieldTS] = "2099-01-01T00:00:00+00:00"
	job.force(alice, store.Submission(future, time.Date(2099, 1, 2, 0, 0, 0, 0, time.UTC).UnixMilli()), "")
	assert.Contains(t, alice.inbox(), "from the future (ci)")
	assert.Zero(t, must(alice.store.NextOrder([]string{project}, alice.clock.pass(time.Hour))))

	alice.expel("ci", time.Time{})
	meet(alice, bob)
	assert.Zero(t, bob.status(bob.team().Local).Unapplied)
}

func TestAReadTokenGetsNothingIn(t *testing.T) {
	alice, _, _ := acme(t)
	token := alice.token("ci", roster.Read)
	token.Can = roster.Propose
	job, digest := alice.job(token), alice.status(alice.team().Local).Digest
	job.propose("found out")
	job.handIn(alice)
	assert.Empty(t, alice.inbox())
	assert.Equal(t, digest, alice.status(alice.team().Local).Digest)
}

func TestAWithdrawnTokenReadsAndProposesNothingNew(t *testing.T) {
	alice, bob, _ := acme(t)
	alice.tell("before")
	job := alice.job(alice.token("ci", roster.Propose))
	other := alice.job(alice.token("cloud", roster.Propose))
	meet(alice, bob)
	alice.expel("ci", time.Time{})
	meet(alice, bob)
	bob.tell("after")
	assert.ElementsMatch(t, []string{"", "before"}, job.reads(bob, bob.team().Local))

	job.propose("too late")
	job.handIn(bob)
	job.fetch(bob)
	require.ErrorContains(t, must(job.Visiting()).Trouble, "withdrawn")
	other.fetch(bob)
	other.propose("still heard")
	other.handIn(bob)
	assert.Equal(t, []string{"still heard (cloud)"}, bob.inbox())
	assert.NotContains(t, job.reads(bob, bob.team().Local), "still heard")
}

func TestAJobDoesNoMembersWork(t *testing.T) {
	alice, bob, _ := acme(t)
	token := alice.token("ci", roster.Propose)
	job := alice.job(token)
	_, invite := job.Invite(token.Space, "mallory")
	_, mint := job.MakeToken(token.Space, "more", roster.Read)
	_, expel := job.Expel(token.Space, "bob", RemoveOptions{})
	_, join := job.BeginJoin(must(alice.Invite(token.Space, "dave")))
	for _, err := range []error{invite, mint, expel, join, job.Leave(token.Space), job.Share(token.Space, "other")} {
		assert.ErrorIs(t, err, ErrGuest)
	}
	assert.ErrorIs(t, bob.Visit(token), errOwnHome)
	unpaired := alice.clock.machine(t, "unpaired")
	unpaired.add("of my own")
	assert.ErrorIs(t, unpaired.Visit(token), errOwnHome)
	_, err := alice.MakeToken(token.Space, "Bob", roster.Read)
	assert.ErrorContains(t, err, "already")
}

func TestNoTokenWhileADeviceMayRunTheFirstRelease(t *testing.T) {
	alice, bob, _ := acme(t)
	old := must(identity.Generate()).Card()
	old.Edition = 0
	require.NoError(t, bob.inside(bob.team().ID, func(w change, c *circle) error {
		return w.edit(c, func(e *roster.Editor) error { return e.Admit(old, roster.Note{}) })
	}))
	meet(alice, bob)
	_, err := alice.MakeToken(alice.team().ID, "ci", roster.Read)
	require.ErrorContains(t, err, "may still run for bob.")
	assert.Empty(t, alice.team().Tokens)
}

func TestAnAdminsTokensGoWithThem(t *testing.T) {
	alice, bob, carol := acme(t)
	require.NoError(t, alice.Promote(alice.team().ID, "bob"))
	meet(alice, bob, carol)
	job := bob.job(bob.token("ci", roster.Read))
	alice.token("cloud", roster.Read)
	meet(alice, bob, carol)
	require.NoError(t, bob.Leave(bob.team().ID))
	meet(alice, bob, carol)
	assert.Equal(t, []Grant{{Name: "cloud", Can: roster.Read, By: "alice"}}, carol.team().Tokens)
	carol.tell("after")
	assert.NotContains(t, job.reads(carol, carol.team().Local), "after")
}
