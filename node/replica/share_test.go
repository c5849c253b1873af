package replica

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/store"
)

func TestUnsharingHoldsOnEveryDeviceAndThroughJoiningAgain(t *testing.T) {
	alice, bob, _ := acme(t)
	laptop := bob.clock.machine(t, "laptop")
	bob.pair(laptop)
	alice.tell("the team's")
	require.NoError(t, bob.Unshare(bob.team().ID, []string{project, "never shared"}))
	unshared := func() {
		t.Helper()
		meet(alice, bob, laptop)
		for _, m := range []*machine{bob, laptop} {
			assert.Empty(t, m.team().Projects)
			assert.Equal(t, []string{project}, m.team().Reading)
			m.has("the team's (alice)")
		}
	}
	unshared()
	must(bob.EndJoin(bob.team().ID))
	unshared()
	alice.expel("bob", time.Time{})
	meet(alice, bob, laptop)
	alice.invite(bob)
	unshared()

	require.NoError(t, laptop.Share(laptop.team().ID, project))
	meet(bob, laptop)
	assert.Equal(t, []string{project}, bob.team().Projects)
}

func TestJoiningAgainDoesNotShareAProjectUnderItsNewName(t *testing.T) {
	alice, bob, _ := acme(t)
	require.NoError(t, bob.Unshare(bob.team().ID, []string{project}))
	require.NoError(t, bob.store.Write(func(tx *store.Tx) error {
		return tx.Set(store.Personal, store.AliasPrefix+project, "renamed", bob.now())
	}))
	require.NoError(t, alice.Share(alice.team().ID, "renamed"))
	meet(alice, bob)
	assert.Empty(t, must(bob.EndJoin(bob.team().ID)).Projects)
}
