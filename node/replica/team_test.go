package replica

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
	"engrim/sync/reconcile"
)

// acme returns a team of three, founded by the first.
func acme(t *testing.T) (alice, bob, carol *machine) {
	m := devices(t, "alice", "bob", "carol")
	m[0].createTeam()
	m[0].invite(m[1:]...)
	meet(m...)
	return m[0], m[1], m[2]
}

func (m *machine) expel(person string, since time.Time) Removal {
	return must(m.Expel(m.team().ID, person, RemoveOptions{Since: since}))
}

// joinByMailbox uses a ticket on what from has left in a folder.
func (m *machine) joinByMailbox(secret []byte, from *machine) error {
	space := must(m.BeginJoin(secret))
	_ = m.post(from, from.team().Local) // EndJoin says why
	_, err := m.EndJoin(space)
	return err
}

func TestRecordsCarryTheirAuthor(t *testing.T) {
	alice, bob, carol := acme(t)
	laptop := alice.clock.machine(t, "laptop")
	bob.pair(laptop)
	alice.tell("one")
	laptop.tell("two")
	laptop.add("personal")
	meet(alice, bob, carol, laptop)
	alice.has("one", "two (bob)")
	bob.has("one (alice)", "two", "personal")
	assert.Equal(t, []Person{{"alice", true, 1}, {"bob", false, 2}, {"carol", false, 1}}, carol.team().People)
	assert.False(t, alice.diskHolds("laptop"))
}

func TestATeammateCannotReachOtherProjects(t *testing.T) {
	alice, bob, _ := acme(t)
	team := bob.team()
	for _, set := range []map[string]string{{store.FieldProject: "alices-own"}, {store.FieldProject: store.Global}, {store.FieldType: "user"}} {
		fields := fact("planted")
		for name, value := range set {
			fields[name] = value
		}
		bob.change(team.Local, crdt.NewUID(), fields)
	}
	require.NoError(t, bob.Share(team.ID, "alices-own"))
	require.NoError(t, bob.store.Write(func(tx *store.Tx) error {
		return tx.Set(team.Local, settingShare+team.ID.String()+"/alices-own", shareWrite, bob.now())
	}))
	meet(alice, bob)
	alice.has()
	assert.Equal(t, []string{project}, alice.team().Projects)
	assert.Equal(t, []string{"alices-own"}, alice.team().Offered)

	require.NoError(t, alice.Share(team.ID, "alices-own"))
	alice.has("planted (bob)")
}

func TestJoiningDoesNotTakeAProjectFromAnotherTeam(t *testing.T) {
	m := devices(t, "alice", "bob")
	m[0].createTeam()
	require.NoError(t, m[1].CreateTeam("work", "bob"))
	require.NoError(t, m[1].Share(must(m[1].Team("work")).ID, project))
	m[0].invite(m[1])
	assert.Equal(t, []string{project}, m[1].team().Reading)
	assert.Equal(t, []string{project}, must(m[1].Team("work")).Projects)
}

func TestTickets(t *testing.T) {
	alice, bob, _ := acme(t)
	alice.tell("history")
	dave, eve := alice.clock.machine(t, "dave"), alice.clock.machine(t, "eve")
	id := alice.team().ID
	_, err := bob.Invite(id, "dave")
	assert.ErrorContains(t, err, "only an admin")

	withdrawn, ticket := must(alice.Invite(id, "dave")), must(alice.Invite(id, "dave"))
	assert.ErrorContains(t, eve.join(withdrawn, alice), "withdrawn")
	assert.ErrorContains(t, dave.join(ticket, bob), "not known there yet")
	assert.Empty(t, must(dave.Spaces()), "a failed attempt leaves nothing behind")
	_, err = alice.BeginJoin(ticket)
	assert.ErrorContains(t, err, "in this team already")
	for cut := range ticket {
		_, err := eve.BeginJoin(ticket[:cut])
		require.Error(t, err)
	}

	// Any member takes it, and only once.
	bob.sync(alice)
	require.NoError(t, dave.join(ticket, bob))
	require.NoError(t, dave.join(ticket, bob), "its holder may repeat the command")
	dave.has("history (alice)")
	assert.ErrorContains(t, eve.join(ticket, bob), "has been used")
	assert.ErrorIs(t, eve.joinByMailbox(ticket, bob), roster.ErrTicketUsed)
	eve.has()

	// What the spent ticket can open stops here.
	bob.tell("later")
	holder := &machine{Replica: New(eve.store, must(decodeTicket(ticket)).Holder, Options{}), t: t}
	assert.Contains(t, holder.reads(bob, bob.team().Local), "history")
	assert.NotContains(t, holder.reads(bob, bob.team().Local), "later")

	expired := must(alice.Invite(id, "eve"))
	alice.clock.pass(roster.InviteLifetime)
	assert.ErrorIs(t, eve.join(expired, alice), roster.ErrTicketExpired)
	eve.skew = -24 * time.Hour
	assert.ErrorContains(t, eve.join(expired, alice), "expired", "the member's clock decides")
}

func TestJoiningWhileNoMemberIsAwake(t *testing.T) {
	alice, bob, _ := acme(t)
	dave := alice.clock.machine(t, "dave")
	ticket := must(alice.Invite(alice.team().ID, "dave"))
	alice.expel("carol", time.Time{}) // the key changes between invitation and use
	alice.tell("after the rotation")
	require.NoError(t, dave.joinByMailbox(ticket, alice))
	dave.has("after the rotation (alice)")

	dave.tell("hello")
	alice.clock.pass(30 * 24 * time.Hour) // a use made in time holds however late it is heard of
	require.NoError(t, alice.post(dave, dave.team().Local))
	meet(alice, bob)
	bob.has("after the rotation (alice)", "hello (dave)")
}

func TestARemovedMemberReadsNothingNewAndGetsNothingIn(t *testing.T) {
	alice, bob, carol := acme(t)
	bob.tell("before")
	target := alice.tell("target")
	meet(alice, bob, carol)
	alice.expel("Bob", time.Time{})
	carol.sync(alice)
	carol.tell("after")

	accomplice := bob.clock.machine(t, "accomplice")
	bob.pair(accomplice)
	bob.skew = -1000 * time.Hour
	bob.tell("back-dated")
	bob.forget(bob.team().Local, target)
	accomplice.tell("by proxy")
	for _, from := range []*machine{bob, accomplice} {
		require.NoError(t, carol.post(from, from.team().Local))
	}
	meet(alice, bob, carol, accomplice)

	alice.has("target", "before (bob)", "after (carol)")
	assert.Contains(t, bob.reads(carol, carol.team().Local), "before")
	assert.NotContains(t, bob.reads(carol, carol.team().Local), "after")
	assert.Contains(t, bob.team().Trouble, "no longer")
	assert.Empty(t, bob.team().Projects, "his new records stay personal")
	bob.has("before", "back-dated")

	bob.skew = 0
	alice.invite(bob)
	assert.Contains(t, bob.shows(), "after (carol)", "he can be invited again")
}

func TestWhatSlipsInBeforeTheNewsIsSetAside(t *testing.T) {
	alice, bob, carol := acme(t)
	alice.expel("bob", time.Time{})
	bob.tell("late but honest")
	carol.sync(bob)
	carol.has("late but honest (bob)")
	carol.sync(alice)
	carol.has()
	assert.Equal(t, 1, carol.status(carol.team().Local).SetAside)

	aside := must(carol.SetAside())
	require.Len(t, aside, 1)
	assert.Equal(t, "bob", aside[0].Signer)
	assert.Equal(t, 1, must(carol.Reclaim(func(Aside) bool { return true })))
	meet(alice, carol)
	alice.has("late but honest (bob via carol)")
}

func TestRank(t *testing.T) {
	alice, bob, carol := acme(t)
	id := alice.team().ID
	_, err := bob.Expel(id, "carol", RemoveOptions{})
	assert.ErrorContains(t, err, "only an admin")
	assert.ErrorContains(t, alice.Leave(id), "only admin")
	require.NoError(t, alice.Promote(id, "carol"))
	require.NoError(t, alice.Promote(id, "bob"))
	meet(alice, bob, carol)
	_, err = bob.Expel(id, "carol", RemoveOptions{})
	assert.ErrorContains(t, err, "ask alice")

	// A senior's removal voids what the junior did meanwhile, but lets nobody back in.
	bob.tell("still here")
	carol.expel("bob", time.Time{})
	bob.sync(carol)
	assert.NotEmpty(t, bob.team().Trouble)
	alice.expel("carol", time.Time{})
	meet(alice, bob, carol)
	assert.Equal(t, []Person{{"alice", true, 1}}, alice.team().People)
	alice.invite(bob)
	meet(alice, bob)
	alice.has("still here (bob)")
}

func TestAWipeIsUndone(t *testing.T) {
	a, b, stolen := paired(t)
	uid := b.add("precious")
	stolen.add("honest work")
	meet(a, b, stolen)
	a.change(store.Personal, uid, map[string]string{store.FieldSummary: "precious, and not sealed yet"})
	theft := a.clock.pass(time.Hour)
	stolen.forget(store.Personal, uid)
	stolen.add("planted")
	require.NoError(t, a.post(stolen, store.Personal))
	b.sync(stolen)
	a.has("honest work", "planted")

	a.clock.pass(BinTime - time.Hour)
	require.NoError(t, a.Upkeep())
	removal := must(a.Unpair("server", RemoveOptions{}))[0]
	assert.Equal(t, 1, removal.Forgot)
	assert.Equal(t, 2, must(a.Unpair("server", RemoveOptions{Since: theft, DryRun: true}))[0].Voided)
	a.has("honest work", "planted")
	must(a.Unpair("server", RemoveOptions{Since: theft}))
	meet(a, b, stolen)
	for _, m := range []*machine{a, b} {
		m.has("precious, and not sealed yet", "honest work")
	}
}

func TestARemovalKeepsEverythingWhateverTheClock(t *testing.T) {
	for _, lost := range []string{"server", "desktop"} {
		a, b, c := paired(t)
		a.add("one")
		c.add("two")
		meet(a, b, c)
		b.skew = -365 * 24 * time.Hour
		must(b.Unpair(lost, RemoveOptions{}))
		b.has("one", "two")
	}
}

func TestLosingTheFounder(t *testing.T) {
	for _, direction := range []string{"usual", "reversed"} {
		t.Run(direction, func(t *testing.T) {
			stolen, b, c := paired(t)
			uid := stolen.add("precious")
			meet(stolen, b, c)
			theft := b.clock.pass(time.Hour)
			c.add("written offline")
			stolen.forget(store.Personal, uid)
			stolen.sync(b, c)
			// The thief also removes the owner's devices, with all that they wrote.
			must(stolen.Unpair("laptop", RemoveOptions{Since: theft.Add(-24 * time.Hour)}))
			b.sync(stolen)

			removal := must(b.Unpair("desktop", RemoveOptions{Since: theft}))[0]
			assert.True(t, removal.Refounded)
			assert.Equal(t, []string{"server"}, removal.Again)
			b.has("precious")
			if direction == "usual" {
				b.pair(c)
			} else {
				c.pair(b)
			}
			b.add("after")
			meet(stolen, b, c)
			b.has("precious", "written offline", "after")
			assert.Equal(t, b.memory(store.Personal), c.memory(store.Personal))
			assert.Empty(t, stolen.reads(b, store.Personal))
			assert.Len(t, must(b.Spaces())[0].Members, 2)
		})
	}
}

func TestTheOthersStopSendingOnceASpaceIsFoundedAnew(t *testing.T) {
	lost, b, c := paired(t)
	must(b.Unpair("desktop", RemoveOptions{}))
	for _, s := range must(b.Spaces()) {
		assert.False(t, slices.ContainsFunc(s.Members, func(m Member) bool { return m.Device == lost.Device() }), "no sync waits for the lost device")
	}
	c.sync(b)
	c.add("not for the thief")
	c.sync(lost)
	lost.has()
	assert.Contains(t, c.status(store.Personal).Trouble, "engrim pair")
}

func TestLosingATeamsFounder(t *testing.T) {
	alice, bob, carol := acme(t)
	alice.tell("by alice")
	carol.tell("by carol")
	require.NoError(t, alice.Promote(alice.team().ID, "bob"))
	meet(alice, bob, carol)

	assert.Equal(t, []string{"carol"}, bob.expel("alice", time.Time{}).Again)
	carol.sync(bob)
	carol.tell("in between")
	dave := bob.clock.machine(t, "dave")
	bob.invite(carol, dave)
	meet(alice, bob, carol, dave)
	dave.has("by alice (alice via bob)", "by carol (carol via bob)", "in between (carol)")
	carol.has("by alice (alice via bob)", "by carol", "in between")
	alice.has("by alice", "by carol (carol)")
	assert.Len(t, must(carol.Teams()), 1)
}

func TestOnlyAnAdminsTeamCanReplaceAnother(t *testing.T) {
	alice, bob, carol := acme(t)
	alice.expel("bob", time.Time{})
	alice.tell("confidential")
	carol.sync(alice)
	require.NoError(t, bob.write(func(w change) error {
		old := w.current(store.Personal + 1)
		_, err := w.refound(old, roster.Succession{Space: old.id()})
		return err
	}))
	bob.invite(carol)
	meet(bob, carol)
	assert.Len(t, must(carol.Teams()), 2)
	bob.has()
}

func TestASeniorDeviceFinishesAnUnpairing(t *testing.T) {
	m := devices(t, "alice", "desktop", "lost", "laptop")
	alice, desktop, lost, laptop := m[0], m[1], m[2], m[3]
	alice.createTeam()
	alice.invite(desktop)
	desktop.pair(lost, laptop)
	meet(m...)
	removals := must(laptop.Unpair("lost", RemoveOptions{}))
	assert.Equal(t, "alice", removals[1].Senior)
	laptop.pair(desktop)
	meet(alice, desktop, laptop)
	assert.Equal(t, 2, alice.team().People[1].Devices)
}

func TestOddFieldsCannotStallATeam(t *testing.T) {
	alice, bob, _ := acme(t)
	c := bob.circle(bob.team().Local)
	key := c.roster.Keys(bob.device, nil)[must(entry.Parse(bob.bodies(c.Space)[0])).Epoch]
	var items [][]byte
	for _, field := range []string{"kind", "type", "status", "summary", "ts", "tick", "topic", "expires", "until", "supersedes", "superseded_by", "proposed", "key", ""} {
		for _, value := range []string{"", "event", "setting", "\x00\xff", "-1", "99999999999999999999", "0000-01-01T00:00:00Z", `"'(*`} {
			set := fact("odd")
			set[field] = value
			op := crdt.Next(crdt.NewUID(), nil, set, -1)
			header := entry.Header{Space: c.id(), Tag: c.tagKey().Tag(op.UID)}
			items = append(items, must(entry.Seal(header, entry.Content{Op: op.Encode(), Author: "<\n>"}, key, bob.device)).Bytes)
		}
	}
	require.NoError(t, must(alice.OpenMailbox(c.id())).Put(reconcile.Entries, items))
	bob.tell("ordinary")
	alice.sync(bob)
	assert.Contains(t, alice.shows(), "ordinary (bob)")
	assert.Zero(t, must(alice.store.CountTurns(store.TurnFilter{AnyKind: true})), "a teammate cannot write to the log")
}

func TestALargeWipeIsUndoneAfterACrash(t *testing.T) {
	c := newClock()
	laptop, stolen := c.machine(t, "laptop"), c.machine(t, "stolen")
	laptop.pair(stolen)
	uids := make([]crdt.UID, batchSize+20)
	require.NoError(t, laptop.store.Write(func(tx *store.Tx) (err error) {
		for i := range uids {
			uids[i] = crdt.NewUID()
			err = errors.Join(err, tx.Change(store.Personal, uids[i], fact("kept"), laptop.now()))
		}
		return err
	}))
	laptop.sync(stolen)
	theft := c.pass(time.Hour)
	stolen.forget(store.Personal, uids...)
	laptop.sync(stolen)
	laptop.has()

	// The removal is on disk, and the process ends before its entries have moved.
	require.NoError(t, laptop.write(func(w change) error {
		personal := w.current(store.Personal)
		seat, _ := personal.roster.SeatOf(stolen.Device())
		return w.unseat(personal, []roster.Seat{seat}, theft)
	}))
	require.True(t, laptop.circle(store.Personal).Rearranging)
	c.pass(2 * BinTime)
	laptop.boot(laptop.store.Path(), laptop.device, laptop.name)
	require.NoError(t, laptop.Upkeep())
	require.Len(t, laptop.shows(), len(uids))
	require.False(t, laptop.circle(store.Personal).Rearranging)
}

func TestATicketsProjectsShowOnlyUntilTheJoinEnds(t *testing.T) {
	m := devices(t, "alice", "bob")
	alice, bob := m[0], m[1]
	alice.createTeam()
	alice.tell("offered")
	planted := fact("planted")
	planted[store.FieldProject] = "bobs-own"
	alice.change(alice.team().Local, crdt.NewUID(), planted)
	space := must(bob.BeginJoin(must(alice.Invite(alice.team().ID, "bob")), project, "bobs-own"))
	require.NoError(t, bob.post(alice, alice.team().Local))
	assert.Contains(t, bob.shows(), "offered (alice)")
	assert.Empty(t, bob.team().Projects)
	assert.Equal(t, []string{project}, must(bob.EndJoin(space)).Projects)
	bob.has("offered (alice)")
}
