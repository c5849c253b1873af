package roster

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
)

var now = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func found() *Editor {
	return must(Found(must(identity.Generate()), Note{Team: "acme", Person: "alice"}, now))
}

func (e *Editor) mySeat() Seat {
	seat, _ := e.SeatOf(e.device.ID())
	return seat
}

func (e *Editor) hear(from ...*Editor) {
	for _, other := range from {
		next, _, err := e.Add(other.Records()...)
		*e = *must(next, err).Edit(e.device, e.Keys, now)
	}
}

func (e *Editor) pair(t *testing.T) *Editor {
	d := must(identity.Generate())
	require.NoError(t, e.Admit(d.Card(), Note{Device: "laptop"}))
	return e.Edit(d, nil, now)
}

func (e *Editor) use(invitation Invitation) *Editor {
	d := must(identity.Generate())
	next, _, err := e.Redeem(must(invitation.Join(d.Card())), now)
	return must(next, err).Edit(d, next.Keys(invitation.Holder, nil), now)
}

func (e *Editor) invite(t *testing.T) *Editor {
	joiner := e.use(must(e.Invite(Note{Person: "bob"})))
	e.hear(joiner)
	require.NoError(t, e.Tend())
	joiner.hear(e)
	return joiner
}

func (e *Editor) remove(t *testing.T, other *Editor) {
	require.NoError(t, e.Remove(other.mySeat().ID, e.Signed(other.mySeat().ID), Plain))
}

func (e *Editor) sees(other *Editor) Access { return e.Access(other.device.ID()) }

// forge writes what an honest editor would refuse to.
func (e *Editor) forge(r record) []byte {
	r.space, r.seat = e.space, e.mySeat().ID
	if r.parents == nil {
		r.parents = []ID{r.seat}
	}
	return must(r.sign(e.device)).bytes
}

func (e *Editor) after(records ...[]byte) *Editor {
	next, _, err := e.Add(records...)
	return must(next, err).Edit(e.device, e.Keys, now)
}

func TestARelayNeedsNoKeysAndSeesNoNames(t *testing.T) {
	alice := found()
	bob := alice.invite(t)
	laptop := bob.pair(t)
	relay := must(New(alice.Space()).Reload(laptop.Records()))
	assert.Equal(t, Member, relay.Access(laptop.device.ID()))
	assert.Equal(t, Stranger, relay.Access(identity.ID{1}))
	assert.NotRegexp(t, "acme|alice|laptop", string(slices.Concat(relay.Records()...)))
	assert.Equal(t, Note{}, relay.Note(ID(alice.Space()), nil))
	assert.Equal(t, "acme", laptop.Note(ID(alice.Space()), laptop.Keys).Team)
}

func TestOrderAndRepetitionDoNotMatter(t *testing.T) {
	alice := found()
	bob, carol := alice.invite(t), alice.invite(t)
	require.NoError(t, alice.Promote(bob.mySeat().Person))
	bob.hear(alice)
	dave := bob.invite(t)
	bob.remove(t, carol)
	alice.remove(t, bob)
	all := slices.Concat(alice.Records(), bob.Records(), dave.pair(t).Records(), carol.pair(t).Records())
	want := must(New(alice.Space()).Reload(all))
	assert.Equal(t, Former, want.Access(carol.device.ID()), "a removal outlives its signer's")
	assert.NotEqual(t, Member, want.Access(dave.device.ID()))

	random := rand.New(rand.NewPCG(1, 2))
	for range 5 {
		got := New(alice.Space())
		for range len(all) {
			random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			got, _, _ = got.Add(all[:len(all)*2/3]...)
		}
		assert.Equal(t, want.IDs(), got.IDs())
		assert.Equal(t, want.Seats(), got.Seats())
	}
}

func TestRightsCannotBeForged(t *testing.T) {
	alice := found()
	laptop := alice.pair(t)
	bob, carol := alice.invite(t), alice.invite(t)
	bob.hear(alice)
	outsider := must(identity.Generate())
	for name, forged := range map[string][]byte{
		"a junior removes a senior":  laptop.forge(record{kind: kindRemove, target: alice.mySeat().ID}),
		"a member removes a person":  bob.forge(record{kind: kindRemove, target: carol.mySeat().ID}),
		"a member invites":           bob.forge(record{kind: kindInvite, card: outsider.Card()}),
		"a member promotes themself": bob.forge(record{kind: kindPromote, target: bob.mySeat().Person, parents: []ID{bob.mySeat().Person}}),
		"a member moves the team":    bob.forge(record{kind: kindMove, target: ID{1}}),
		"an outsider takes a seat": must(record{kind: kindAdmit, space: alice.space, seat: alice.mySeat().ID,
			parents: []ID{alice.mySeat().ID}, card: outsider.Card()}.sign(outsider)).bytes,
	} {
		assert.Equal(t, alice.Seats(), alice.after(forged).Seats(), name)
		assert.Empty(t, alice.after(forged).Moves(), name)
	}
	assert.ErrorIs(t, laptop.Remove(alice.mySeat().ID, nil, Plain), ErrOutranked)
}

func TestAnAdminCannotBackDateItsWayUp(t *testing.T) {
	alice := found()
	bob, puppet := alice.invite(t), alice.invite(t)
	require.NoError(t, alice.Promote(bob.mySeat().Person))
	person := puppet.mySeat().Person
	alice = alice.after(bob.forge(record{kind: kindPromote, target: person, parents: []ID{person}}))
	seat, _ := alice.SeatOf(puppet.device.ID())
	assert.False(t, seat.Admin)
}

func TestRemovalRotatesTheKey(t *testing.T) {
	alice := found()
	laptop, phone := alice.pair(t), alice.pair(t)
	old := alice.SealingKey(alice.device.ID(), alice.Keys)
	alice.remove(t, laptop)
	assert.Nil(t, alice.SealingKey(alice.device.ID(), alice.Keys))
	fresh := must(alice.Rotate())
	assert.Nil(t, alice.Roster.Keys(laptop.device, nil)[fresh.Epoch()])
	assert.NotNil(t, alice.Roster.Keys(phone.device, nil)[fresh.Epoch()])

	phone.hear(alice)
	again := phone.forge(record{kind: kindMint, parents: phone.IDs(), epochs: phone.known[ID(phone.space)].epochs})
	assert.NotEqual(t, old, alice.after(again).SealingKey(alice.device.ID(), Keys{old.Epoch(): old}), "an old key cannot be minted again")
}

func TestConcurrentRemovalsNeedAThirdKey(t *testing.T) {
	alice := found()
	laptop, phone, tablet := alice.pair(t), alice.pair(t), alice.pair(t)
	laptop.hear(alice)
	alice.remove(t, phone)
	laptop.remove(t, tablet)
	must(alice.Rotate())
	must(laptop.Rotate())
	alice.hear(laptop)
	assert.Nil(t, alice.SealingKey(alice.device.ID(), alice.Keys), "each new key went to the device that the other removed")
}

func TestAKeptListOf100000Entries(t *testing.T) {
	alice := found()
	laptop := alice.pair(t)
	keep := make([]ID, 100_000)
	for i := range keep {
		keep[i] = sha256.Sum256(binary.AppendUvarint(nil, uint64(i)))
	}
	require.NoError(t, alice.Remove(laptop.mySeat().ID, keep, Plain))
	records := alice.Records()
	relay := must(New(alice.Space()).Reload(records))
	assert.False(t, slices.ContainsFunc(keep, func(id ID) bool { return !relay.Accepts(laptop.device.ID(), entry.Epoch{}, id, false) }))
	assert.False(t, relay.Accepts(laptop.device.ID(), entry.Epoch{}, ID{1}, false))

	partial := must(New(alice.Space()).Reload(slices.Delete(records, 3, 4)))
	assert.Equal(t, Member, partial.Access(laptop.device.ID()), "a removal waits for its whole list")
}

func TestWhoHasLeftCannotAddToWhatStays(t *testing.T) {
	alice := found()
	bob := alice.invite(t)
	seat := bob.mySeat().ID
	more, less := bob.forge(record{kind: kindRemove, target: seat, ids: []ID{{1}, {2}}}), bob.forge(record{kind: kindRemove, target: seat})
	require.NoError(t, bob.Remove(seat, []ID{{1}}, Plain))
	alice.hear(bob)
	assert.False(t, alice.after(more).Accepts(bob.device.ID(), entry.Epoch{}, ID{2}, false))
	require.NoError(t, alice.Tend())
	assert.True(t, alice.after(less).Accepts(bob.device.ID(), entry.Epoch{}, ID{1}, false), "once confirmed, nor take from it")
}

func TestATicketUsedTwice(t *testing.T) {
	alice := found()
	invitation := must(alice.Invite(Note{}))
	first, second := alice.use(invitation), alice.use(invitation)

	both := alice.after(slices.Concat(first.Records(), second.Records())...)
	assert.NotEqual(t, Member, both.sees(first), "no admin has seen either use, so neither can be trusted")
	assert.NotEqual(t, Member, both.sees(second))

	_, stored, err := first.AddFrom(second.device.ID(), now, second.Records()...)
	assert.ErrorIs(t, err, ErrTicketUsed)
	assert.Empty(t, stored)
	_, _, err = first.AddFrom(identity.ID{1}, now, second.Records()...)
	assert.NoError(t, err, "someone who only passes it on is not turned away")

	alice.hear(first)
	require.NoError(t, alice.Tend())
	alice.hear(second)
	assert.Equal(t, Member, alice.sees(first))
	assert.Equal(t, Stranger, alice.sees(second))
}

func TestAnExpiredTicketIsClosed(t *testing.T) {
	alice := found()
	invitation := must(alice.Invite(Note{}))
	late := alice.use(invitation)
	_, _, err := alice.AddFrom(late.device.ID(), now.Add(InviteLifetime), late.Records()...)
	assert.ErrorIs(t, err, ErrTicketExpired)

	alice.now = now.Add(InviteLifetime + closeAfter + time.Second)
	require.NoError(t, alice.CloseExpired())
	assert.Equal(t, Stranger, alice.after(late.Records()...).sees(late))
}

func TestAMemberWhoWasAwayAcceptsAnOldJoin(t *testing.T) {
	alice := found()
	away := alice.Roster
	bob := alice.invite(t)
	next, _, err := away.AddFrom(bob.device.ID(), now.Add(10*InviteLifetime), bob.Records()...)
	require.NoError(t, err)
	assert.Equal(t, bob.IDs(), next.IDs())
}

func TestARemovedAdminsOpenTicketsAreVoid(t *testing.T) {
	alice := found()
	laptop := alice.pair(t)
	invitation := must(laptop.Invite(Note{}))
	alice.hear(laptop)
	alice.remove(t, laptop)
	joiner := laptop.use(invitation)
	assert.Equal(t, Stranger, alice.after(joiner.Records()...).sees(joiner))
}

func TestBadRecords(t *testing.T) {
	alice := found()
	before := alice.Roster
	alice.pair(t)
	good := alice.Written[1]
	for i := range good {
		altered := bytes.Clone(good)
		altered[i] ^= 1
		_, stored, err := before.Add(altered, good[:i])
		require.ErrorIs(t, err, ErrMalformed)
		require.Empty(t, stored)
	}
	_, stored, err := before.Add(found().Written[0], good)
	assert.ErrorIs(t, err, ErrOtherSpace)
	assert.Equal(t, [][]byte{good}, stored)

	newer := alice.after(alice.forge(record{kind: kindEnd}))
	assert.True(t, newer.Newer())
	assert.Len(t, newer.IDs(), len(alice.IDs())+1, "it is passed on")
}

func TestOnlyARightfulRemovalOusts(t *testing.T) {
	alice := found()
	bob, carol, dave := alice.invite(t), alice.invite(t), alice.invite(t)
	require.NoError(t, alice.Promote(bob.mySeat().Person))
	bob.hear(alice)
	dave.hear(alice)
	before := alice.IDs()
	alice.remove(t, bob)
	alice.remove(t, dave)
	erin := alice.invite(t)
	removal := func(by, of *Editor, parents []ID) []byte {
		return by.forge(record{kind: kindRemove, target: of.mySeat().ID, parents: parents})
	}
	for name, forged := range map[string][]byte{
		"by a former member who was no admin": removal(dave, carol, before),
		"of a senior":                         removal(bob, alice, before),
		"of a later seat, dated back":         removal(bob, erin, before),
		"signed in view of its own removal":   removal(bob, erin, alice.IDs()),
	} {
		assert.Equal(t, alice.Seats(), alice.after(forged).Seats(), name)
		assert.Equal(t, alice.IDs(), alice.after(forged).IDs(), name)
	}

	ousted := alice.after(removal(bob, carol, before))
	assert.Equal(t, Former, ousted.sees(carol))
	assert.True(t, ousted.Accepts(carol.device.ID(), entry.Epoch{}, ID{1}, false), "its empty list erases nothing")
	assert.Nil(t, ousted.SealingKey(alice.device.ID(), ousted.Keys))
	assert.Nil(t, ousted.Roster.Keys(carol.device, nil)[must(ousted.Rotate()).Epoch()])
	assert.Len(t, ousted.Lapses(alice.device.ID()), 1)
}

func TestAFormerFounderCannotOustItsHeir(t *testing.T) {
	alice := found()
	bob := alice.invite(t)
	require.NoError(t, alice.Promote(bob.mySeat().Person))
	forged := alice.forge(record{kind: kindRemove, target: bob.mySeat().ID, parents: alice.IDs()})
	alice.remove(t, alice)
	assert.Equal(t, Member, alice.after(forged).sees(bob))
}
