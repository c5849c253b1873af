package replica

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/store"
	"engrim/sync/reconcile"
)

func TestARemovalOutlivesItsSigners(t *testing.T) {
	for name, spread := range map[string]func(alice, bob, carol, dave *machine){
		"only its signer has it":    func(alice, bob, _, _ *machine) { bob.sync(alice) },
		"only its target has it":    func(alice, bob, carol, _ *machine) { carol.sync(bob, alice) },
		"a member has it":           func(alice, bob, _, dave *machine) { dave.sync(bob, alice) },
		"a member gets it too late": func(alice, bob, _, dave *machine) { dave.sync(alice); bob.sync(dave); dave.sync(alice) },
	} {
		t.Run(name, func(t *testing.T) {
			alice, bob, carol := acme(t)
			dave := alice.clock.machine(t, "dave")
			alice.invite(dave)
			alice.promote("bob")
			carol.tell("by carol")
			meet(alice, bob, carol, dave)
			bob.expel("carol", time.Time{})
			alice.expel("bob", time.Time{})
			spread(alice, bob, carol, dave)

			assert.Equal(t, []string{"alice", "dave"}, alice.people())
			alice.tell("after")
			meet(alice, bob, carol, dave)
			assert.NotContains(t, carol.reads(alice, alice.team().Local), "after")
			dave.has("by carol (carol)", "after (alice)")

			alice.invite(carol)
			meet(alice, bob, carol, dave)
			assert.Equal(t, []string{"alice", "dave", "carol"}, dave.people(), "a new seat is safe from it")
		})
	}
}

func TestKeysAreWithheldUntilASeniorSignsAgain(t *testing.T) {
	alice, bob, carol := acme(t)
	dave := alice.clock.machine(t, "dave")
	alice.invite(dave)
	alice.promote("bob")
	meet(alice, bob, carol, dave)
	bob.expel("carol", time.Time{})
	alice.expel("bob", time.Time{})
	dave.sync(bob)
	require.NoError(t, dave.post(alice, alice.team().Local))
	dave.tell("meanwhile")
	meet(carol, dave)
	assert.NotContains(t, carol.reads(dave, dave.team().Local), "meanwhile")
}

func TestUndoingADeviceLetsNobodyBackIn(t *testing.T) {
	alice, bob, carol := acme(t)
	laptop, phone := alice.clock.machine(t, "laptop"), alice.clock.machine(t, "phone")
	alice.pair(laptop)
	wiped := bob.tell("wiped")
	carol.tell("by carol")
	meet(alice, bob, carol, laptop)
	start := alice.clock.pass(time.Hour)
	carol.forget(carol.team().Local, wiped)
	carol.sync(laptop, alice)
	laptop.expel("carol", start)
	laptop.sync(alice)
	carol.pair(phone) // it has not heard
	phone.sync(bob)
	bob.sync(laptop)

	must(alice.Unpair("laptop", RemoveOptions{Since: start}))
	meet(alice, bob, carol, laptop, phone)
	assert.Equal(t, []string{"alice", "bob"}, bob.people())
	alice.has("wiped (bob)", "by carol (carol)")
}

func TestAThiefEvictsAJuniorButErasesNothing(t *testing.T) {
	desktop, stolen, server := paired(t)
	server.add("by the server")
	meet(desktop, stolen, server)
	theft := desktop.clock.pass(time.Hour)
	must(stolen.Unpair("server", RemoveOptions{Since: theft.Add(-24 * time.Hour)}))
	stolen.sync(desktop)
	desktop.has()

	removal := must(desktop.Unpair("laptop", RemoveOptions{Since: theft}))[0]
	assert.Equal(t, []string{"server"}, removal.Also)
	desktop.has("by the server")
	desktop.pair(server)
	meet(desktop, stolen, server)
	assert.Len(t, must(desktop.Spaces())[0].Members, 2)
}

func TestAnUnpairedDeviceIsNotCarriedIntoAnotherGroup(t *testing.T) {
	desktop, laptop, lost := paired(t)
	other := desktop.clock.machine(t, "other")
	other.pair(desktop.clock.machine(t, "its peer"))
	must(desktop.Unpair("server", RemoveOptions{}))
	other.pair(laptop) // which has not heard
	meet(desktop, laptop, other)
	other.add("after")
	meet(desktop, laptop, other, lost)
	lost.has()
	assert.Len(t, other.circle(store.Personal).devices(), 4)

	other.pair(lost)
	meet(desktop, laptop, other, lost)
	assert.Len(t, desktop.circle(store.Personal).devices(), 5)
}

func TestAForgetBelongsToACurrentMember(t *testing.T) {
	for _, knows := range []bool{true, false} {
		alice, bob, carol := acme(t)
		uid := alice.tell("precious")
		meet(alice, bob, carol)
		alice.expel("carol", time.Time{})
		if knows {
			carol.sync(alice)
		}
		carol.forget(carol.team().Local, uid)
		carol.tell("in between")
		carol.sync(bob) // who has not heard
		must(carol.Purge())
		alice.invite(carol)
		meet(alice, bob, carol)
		alice.has("precious", "in between (carol)")
		bob.has("precious (alice)", "in between (carol)")
		carol.has("precious (alice)", "in between")
	}
}

func TestAForgetSealedWithAKeyThatNobodyKnowsIsDroppedToo(t *testing.T) {
	alice, bob, carol := acme(t)
	uid := alice.tell("precious")
	meet(alice, bob, carol)
	alice.expel("carol", time.Time{})
	bob.leave()
	bob.sync(carol, carol) // so carol changes the key
	carol.forget(carol.team().Local, uid)
	carol.tell("in between")
	must(carol.Seal())
	alice.invite(carol)
	meet(alice, carol)
	alice.has("precious", "in between (carol)")
	carol.has("precious (alice)", "in between")
}

func TestAnUnpairedDeviceDoesNotBringItsForgets(t *testing.T) {
	for _, lost := range []string{"server", "desktop"} {
		desktop, laptop, server := paired(t)
		uid := laptop.add("precious")
		meet(desktop, laptop, server)
		out := map[string]*machine{"server": server, "desktop": desktop}[lost]
		must(laptop.Unpair(lost, RemoveOptions{}))
		out.forget(store.Personal, uid)
		out.add("in between")
		must(out.Seal())
		laptop.pair(out)
		meet(laptop, out)
		laptop.has("precious", "in between")
		out.has("precious", "in between")
	}
}

func TestWhatWasUndoneStaysUndone(t *testing.T) {
	alice, bob, carol := acme(t)
	phone := carol.clock.machine(t, "phone")
	wiped, edited := alice.tell("wiped"), alice.tell("edited")
	meet(alice, bob, carol)
	start := alice.clock.pass(time.Hour)
	carol.pair(phone)
	phone.forget(phone.team().Local, wiped)
	carol.change(carol.team().Local, edited, map[string]string{store.FieldSummary: "vandalised"})
	meet(alice, bob, carol, phone)
	alice.expel("carol", start)
	meet(alice, bob, carol, phone)

	alice.invite(carol)
	meet(alice, bob, carol, phone)
	assert.Equal(t, Person{"carol", false, 2}, alice.team().People[2])
	for _, m := range []*machine{bob, carol, phone} {
		m.has("wiped (alice)", "edited (alice)")
	}
}

func TestAStolenDeviceThatTurnsUpRepeatsNothing(t *testing.T) {
	for _, lost := range []string{"server", "desktop"} {
		desktop, laptop, server := paired(t)
		stolen := map[string]*machine{"server": server, "desktop": desktop}[lost]
		uid := laptop.add("precious")
		meet(desktop, laptop, server)
		theft := laptop.clock.pass(time.Hour)
		stolen.forget(store.Personal, uid)
		stolen.add("planted")
		stolen.sync(laptop)
		must(laptop.Unpair(lost, RemoveOptions{Since: theft}))
		laptop.pair(stolen)
		meet(laptop, stolen)
		laptop.has("precious")
		stolen.has("precious")
	}
}

func TestNothingPurgedReturns(t *testing.T) {
	alice, bob, carol := acme(t)
	uid := carol.tell("a password")
	meet(alice, bob, carol)
	start := alice.clock.pass(time.Hour)
	bob.forget(bob.team().Local, uid)
	must(bob.Purge())
	meet(alice, bob, carol)
	must(alice.Purge())
	assert.Zero(t, alice.expel("bob", start).Voided)
	meet(alice, bob, carol)
	alice.has()
	carol.has()
}

func TestADeviceThatIsOutCanStillPurge(t *testing.T) {
	alice, _, carol := acme(t)
	uid := alice.tell("a password")
	alice.expel("bob", time.Time{})
	carol.sync(alice)
	c := carol.teamCircle()
	id := must(carol.store.EntriesTagged(c.Num, c.tagKey().Tag(uid)))[0].ID
	alice.expel("carol", time.Time{})
	carol.sync(alice)
	carol.forget(c.Space, uid)
	assert.Equal(t, 1, must(carol.Purge()))
	assert.NotContains(t, must(carol.store.LiveEntries(c.Num)), id)
}

// wipeAndLeave has carol forget a record and leave, which only alice hears of.
func wipeAndLeave(t *testing.T) (alice, bob, carol *machine, start time.Time) {
	alice, bob, carol = acme(t)
	alice.promote("bob")
	uid := alice.tell("precious")
	meet(alice, bob, carol)
	start = alice.clock.pass(time.Hour)
	carol.forget(carol.team().Local, uid)
	carol.sync(alice, bob)
	carol.leave()
	carol.sync(alice, alice)
	return alice, bob, carol, start
}

func TestAnUndoThatCannotWorkSaysWhoCan(t *testing.T) {
	alice, bob, _, start := wipeAndLeave(t)
	bob.sync(alice)
	assert.Equal(t, Removal{Space: "acme", Stands: 1, Senior: "alice"}, bob.expel("carol", start))
	bob.has()
	assert.Equal(t, 1, alice.expel("carol", start).Voided)
	bob.sync(alice)
	bob.has("precious (alice)")
}

func TestASeniorsUnawareListDoesNotWipeAgain(t *testing.T) {
	alice, bob, _, start := wipeAndLeave(t)
	assert.Equal(t, 1, bob.expel("carol", start).Voided)
	meet(alice, bob)
	alice.has("precious")
	bob.has("precious (alice)")
}

func TestNobodyWritesUnderAnothersName(t *testing.T) {
	alice, bob, carol := acme(t)
	proposal := fact("proposed")
	proposal[store.FieldProposed] = "1"
	uid := crdt.NewUID()
	op := alice.change(alice.team().Local, uid, proposal)
	require.NoError(t, bob.store.Write(func(tx *store.Tx) error {
		return tx.Set(store.Personal, store.ApprovalPrefix+project, store.HoldTeammates, bob.now())
	}))
	meet(alice, bob, carol)

	c := alice.teamCircle()
	for _, forged := range []crdt.Op{
		crdt.Next(crdt.NewUID(), nil, fact("forged"), 1),
		crdt.Next(uid, store.Bare(must(alice.store.Ops(c.Space, uid))), map[string]string{"verdict:" + op.String(): "yes"}, 1),
	} {
		header := entry.Header{Space: c.id(), Tag: c.tagKey().Tag(forged.UID)}
		sealed := must(entry.Seal(header, entry.Content{Op: forged.Encode(), Author: "bob"}, c.keys[must(entry.Parse(alice.bodies(c.Space)[0])).Epoch], alice.device))
		for _, m := range []*machine{bob, carol} {
			require.NoError(t, must(m.OpenMailbox(c.id())).Put(reconcile.Entries, [][]byte{sealed.Bytes}))
		}
	}
	assert.Contains(t, carol.shows(), "forged (bob via alice)")
	assert.Empty(t, must(bob.store.List(store.Filter{}, -1)), "bob has approved nothing")
}

func TestASeniorIsNotBelievedOnceItsUnpairingIsKnown(t *testing.T) {
	stolen, laptop, server := paired(t)
	accomplice := stolen.clock.machine(t, "accomplice")
	uid := stolen.add("before")
	meet(stolen, laptop, server)
	must(laptop.Unpair("desktop", RemoveOptions{}))
	stolen.add("before the news")
	stolen.forget(store.Personal, uid)
	stolen.pair(accomplice)
	server.sync(stolen, laptop)
	server.has("before")

	server.skew = -24 * time.Hour
	stolen.add("after the news")
	accomplice.add("by proxy")
	server.sync(stolen, accomplice)
	server.has("before")
	laptop.pair(server)
	server.has("before")
}

func TestAFollowersSlowClockCarriesNothingOfTheThiefsAlong(t *testing.T) {
	stolen, laptop, server := paired(t)
	stolen.add("before")
	meet(stolen, laptop, server)
	server.skew = -2 * time.Hour
	must(laptop.Unpair("desktop", RemoveOptions{}))
	stolen.add("by the thief")
	stolen.sync(server)
	laptop.pair(server)
	meet(laptop, server)
	laptop.has("before")
	server.has("before")
}

func TestAnUnpairedDeviceIsNotBelievedInATeamEither(t *testing.T) {
	m := devices(t, "alice", "stolen", "laptop")
	alice, stolen, laptop := m[0], m[1], m[2]
	alice.createTeam()
	alice.invite(stolen)
	stolen.pair(laptop)
	stolen.tell("before")
	meet(m...)
	assert.Equal(t, "alice", must(laptop.Unpair("stolen", RemoveOptions{}))[1].Senior)
	stolen.tell("after")
	stolen.sync(alice)
	laptop.sync(alice)
	laptop.has("before")
	assert.Contains(t, laptop.status(laptop.team().Local).Trouble, "unpaired")

	replacement := alice.clock.machine(t, "replacement")
	laptop.greet(replacement)
	replacement.sync(laptop, alice)
	replacement.has("before")

	stolen.leave()
	meet(alice, stolen)
	meet(alice, laptop)
	assert.Equal(t, Person{"stolen", false, 2}, alice.team().People[1], "it cannot leave in the user's name")
}
