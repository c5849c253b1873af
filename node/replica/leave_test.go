package replica

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/store"
)

func (m *machine) people() (names []string) {
	for _, p := range m.team().People {
		names = append(names, p.Name)
	}
	return names
}

func (m *machine) leave() { require.NoError(m.t, m.Leave(m.team().ID)) }

func (m *machine) promote(person string) { require.NoError(m.t, m.Promote(m.team().ID, person)) }

func TestLeavingTakesAllOfOnesDevices(t *testing.T) {
	alice, bob, _ := acme(t)
	laptop := bob.clock.machine(t, "laptop")
	bob.pair(laptop)
	laptop.tell("stays with the team")
	laptop.sync(alice)
	laptop.leave()
	// The senior device hears of it before it has the junior's last records.
	require.NoError(t, bob.post(laptop, store.Personal))
	assert.Empty(t, bob.team().Projects, "it unbinds at once")
	meet(alice, bob, laptop)
	assert.Equal(t, []string{"alice", "carol"}, alice.people())
	assert.True(t, bob.status(bob.team().Local).Left)
	alice.has("stays with the team (bob)")
}

func TestAnOldCopyOfWhoLeftLeavesTheTeamAlone(t *testing.T) {
	for _, order := range []string{"own device first", "a stale teammate first"} {
		t.Run(order, func(t *testing.T) {
			m := devices(t, "alice", "laptop", "bob", "carol")
			alice, laptop, bob, carol := m[0], m[1], m[2], m[3]
			alice.pair(laptop)
			alice.createTeam()
			alice.invite(carol)
			meet(alice, laptop, carol)
			old := alice.clone()

			alice.invite(bob)
			alice.promote("bob")
			alice.tell("by alice")
			alice.leave()
			alice.sync(bob, bob)
			require.NoError(t, laptop.post(alice, store.Personal))

			require.NoError(t, old.post(laptop, store.Personal))
			if order == "own device first" {
				old.sync(laptop, laptop)
			}
			old.sync(carol, carol)
			meet(old, laptop, bob, carol)
			assert.Equal(t, []Person{{"bob", true, 1}, {"carol", false, 1}}, carol.team().People)
			carol.has("by alice (alice)")
		})
	}
}

func TestLeavingOfflineTakesNothingAway(t *testing.T) {
	alice, bob, carol := acme(t)
	laptop := bob.clock.machine(t, "laptop")
	bob.pair(laptop)
	kept := alice.tell("by alice")
	meet(alice, bob, carol, laptop)
	laptop.tell("delivered")
	laptop.sync(carol)
	bob.tell("not delivered yet")

	bob.leave()
	assert.Empty(t, bob.team().Projects)
	bob.forget(bob.team().Local, kept)
	bob.sync(alice, alice)
	meet(alice, bob, carol, laptop)
	assert.Equal(t, []string{"alice", "carol"}, alice.people())
	alice.has("by alice", "delivered (bob)", "not delivered yet (bob)")
}

func TestOnesOtherDeviceHearsOfLeavingThroughTheTeam(t *testing.T) {
	alice, bob, _ := acme(t)
	laptop := bob.clock.machine(t, "laptop")
	bob.pair(laptop)
	meet(alice, bob, laptop)
	bob.leave()
	meet(alice, bob)
	laptop.tell("before it heard")
	meet(alice, laptop)
	assert.Empty(t, laptop.team().Projects)
	assert.Equal(t, []string{"alice", "carol"}, alice.people())
	alice.has("before it heard (bob)")
}

func TestLeavingWaitsForARoundWithSomeoneElse(t *testing.T) {
	alice, bob, _ := acme(t)
	laptop := bob.clock.machine(t, "laptop")
	bob.pair(laptop)
	bob.tell("last words")
	bob.leave()
	laptop.leave()
	meet(bob, laptop)
	meet(alice, bob, laptop)
	assert.Equal(t, []string{"alice", "carol"}, alice.people())
	alice.has("last words (bob)")
}

func TestALeaversTicketStillWorks(t *testing.T) {
	alice, bob, carol := acme(t)
	alice.promote("bob")
	dave := alice.clock.machine(t, "dave")
	ticket := must(alice.Invite(alice.team().ID, "dave"))
	meet(alice, bob, carol)
	require.NoError(t, dave.join(ticket, carol))
	dave.tell("delivered")
	dave.sync(carol)
	alice.leave()
	alice.sync(bob, bob)
	meet(bob, carol, dave)
	bob.has("delivered (dave)")
}

func TestADeviceThatWasAdmittedTwiceLeaves(t *testing.T) {
	alice, bob, _ := acme(t)
	laptop, phone := bob.clock.machine(t, "laptop"), bob.clock.machine(t, "phone")
	bob.pair(laptop)
	bob.greet(phone)
	require.NoError(t, laptop.post(bob, store.Personal))
	must(laptop.Seal())
	meet(alice, bob, laptop, phone)
	phone.leave()
	meet(alice, bob, laptop, phone)
	assert.Equal(t, []string{"alice", "carol"}, alice.people())
}
