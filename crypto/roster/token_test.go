package roster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

func TestATokenSignsNoRosterRecord(t *testing.T) {
	alice := found()
	bob := alice.invite(t)
	_, err := bob.Token(Note{Person: "ci"}, Read)
	require.ErrorIs(t, err, ErrNotAdmin)

	token := must(alice.Token(Note{Person: "ci"}, Propose))
	seat, _ := alice.TokenOf(token.ID())
	outsider := must(identity.Generate())
	for name, r := range map[string]record{
		"it is used as a ticket": {kind: kindAdmit, card: outsider.Card()},
		"it admits itself":       {kind: kindAdmit, card: token.Card()},
		"it admits a device":     {kind: kindAdmit, card: outsider.Card(), parents: []ID{seat.ID}},
		"it invites":             {kind: kindInvite, card: outsider.Card(), parents: []ID{seat.ID}, expires: never},
		"it removes a member":    {kind: kindRemove, target: bob.mySeat().ID, parents: []ID{seat.ID}},
		"it removes itself":      {kind: kindRemove, target: seat.ID, parents: []ID{seat.ID}},
		"it moves the team":      {kind: kindMove, target: ID{1}, parents: []ID{seat.ID}},
	} {
		r.space, r.seat = alice.space, seat.ID
		forged := must(r.sign(token)).bytes
		after := alice.after(forged)
		assert.Equal(t, alice.IDs(), after.IDs(), name)
		assert.Equal(t, Guest, after.Access(token.ID()), name)
		_, _, err := alice.Redeem(forged, now)
		assert.Error(t, err, name)
	}
}

func TestWhatATokenMayHandIn(t *testing.T) {
	alice := found()
	reader, proposer := must(alice.Token(Note{Person: "ci"}, Read)), must(alice.Token(Note{Person: "cloud"}, Propose))
	assert.False(t, alice.Accepts(reader.ID(), entry.Epoch{}, ID{1}, false))
	assert.True(t, alice.Accepts(proposer.ID(), entry.Epoch{}, ID{1}, false))
	assert.False(t, alice.Accepts(proposer.ID(), entry.Epoch{}, ID{1}, true))
}

func TestWithdrawingATokenChangesTheKey(t *testing.T) {
	alice := found()
	withdrawn, kept := must(alice.Token(Note{Person: "ci"}, Propose)), must(alice.Token(Note{Person: "cloud"}, Propose))
	before := alice.SealingKey(alice.device.ID(), alice.Keys)
	assert.Contains(t, alice.Roster.Keys(withdrawn, nil), before.Epoch())

	seat, _ := alice.TokenOf(withdrawn.ID())
	require.NoError(t, alice.Remove(seat.ID, []ID{{1}}, Plain))
	require.NoError(t, alice.Tend())
	after := alice.SealingKey(alice.device.ID(), alice.Keys)
	require.NotEqual(t, before.Epoch(), after.Epoch())
	assert.NotContains(t, alice.Roster.Keys(withdrawn, nil), after.Epoch())
	assert.Equal(t, after.Epoch(), alice.SealingKey(kept.ID(), alice.Roster.Keys(kept, nil)).Epoch())
	assert.Equal(t, Former, alice.Access(withdrawn.ID()))
	assert.True(t, alice.Accepts(withdrawn.ID(), before.Epoch(), ID{1}, false))
	assert.False(t, alice.Accepts(withdrawn.ID(), before.Epoch(), ID{2}, false))
}

func TestAWithdrawalOutlivesTheAdminWhoSignedIt(t *testing.T) {
	alice := found()
	bob := alice.invite(t)
	require.NoError(t, alice.Promote(bob.mySeat().Person))
	token := must(alice.Token(Note{Person: "ci"}, Read))
	bob.hear(alice)
	seat, _ := bob.TokenOf(token.ID())
	require.NoError(t, bob.Remove(seat.ID, nil, Plain))
	alice.remove(t, bob)
	alice.hear(bob)
	require.NoError(t, alice.Tend())
	assert.Equal(t, Former, alice.Access(token.ID()))
	assert.NotContains(t, alice.Roster.Keys(token, nil), must(alice.Rotate()).Epoch())
}

func TestADeviceAnnouncesItsUpgradeOnce(t *testing.T) {
	alice, laptop := found(), must(identity.Generate())
	card := laptop.Card()
	card.Edition = 0
	require.NoError(t, alice.Admit(card, Note{}))
	assert.False(t, alice.Unannounced(alice.device.ID()))
	assert.True(t, alice.Unannounced(laptop.ID()))

	upgraded := alice.Edit(laptop, nil, now)
	require.NoError(t, upgraded.Tend())
	require.NoError(t, upgraded.Tend())
	assert.Len(t, upgraded.IDs(), len(alice.IDs())+1)
	alice.hear(upgraded)
	assert.False(t, alice.Unannounced(laptop.ID()))
}
