package replica

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/store"
	"engrim/sync/reconcile"
)

// devices returns machines that have not met.
func devices(t testing.TB, names ...string) []*machine {
	c, all := newClock(), []*machine{}
	for _, name := range names {
		all = append(all, c.machine(t, name))
	}
	return all
}

// paired returns three paired machines, the most senior first.
func paired(t *testing.T) (a, b, c *machine) {
	m := devices(t, "desktop", "laptop", "server")
	m[0].pair(m[1:]...)
	meet(m...)
	return m[0], m[1], m[2]
}

func (m *machine) diskHolds(text string) bool {
	return slices.ContainsFunc(must(filepath.Glob(m.store.Path()+"*")), func(path string) bool {
		return bytes.Contains(must(os.ReadFile(path)), []byte(text))
	})
}

func TestNothingToSyncUntilPaired(t *testing.T) {
	m := devices(t, "laptop")[0]
	m.add("alone")
	assert.Zero(t, must(m.Seal()))
	assert.Empty(t, must(m.Spaces()))
	assert.Equal(t, "personal", m.status(store.Personal).Name)
}

func TestPairingMergesBothMemories(t *testing.T) {
	m := devices(t, "desktop", "laptop")
	a, b := m[0], m[1]
	a.add("from the desktop")
	b.add("from the laptop")
	b.forget(store.Personal, b.add("a mistake"))
	a.pair(b)
	for _, m := range m {
		m.has("from the desktop", "from the laptop")
		assert.Equal(t, a.status(store.Personal).Digest, m.status(store.Personal).Digest)
		spaces := must(m.Spaces())
		require.Len(t, spaces, 1)
		assert.Equal(t, []string{"desktop", "laptop"}, []string{spaces[0].Members[0].Name, spaces[0].Members[1].Name})
	}
	for _, item := range slices.Concat(a.bodies(store.Personal), a.circle(store.Personal).roster.Records()) {
		assert.NotRegexp(t, "desktop|laptop|shop", string(item))
	}
}

func TestPairingBringsTheOtherDevicesAlong(t *testing.T) {
	m := devices(t, "a", "a2", "b", "b2")
	m[0].pair(m[1])
	m[2].pair(m[3])
	for _, m := range m {
		m.add("from " + m.name)
	}
	m[0].pair(m[2])
	m[3].sync(m[2])
	m[3].sync(m[1], m[0])
	meet(m...)
	for _, each := range m {
		each.has("from a", "from a2", "from b", "from b2")
		assert.Equal(t, m[0].memory(store.Personal), each.memory(store.Personal))
	}
}

func TestAStrangerGetsNothing(t *testing.T) {
	a, _, _ := paired(t)
	a.add("private")
	stranger := a.clock.machine(t, "stranger")
	require.NoError(t, stranger.write(func(w change) error { _, err := w.await(a.circle(store.Personal).id(), store.Personal); return err }))
	assert.ErrorIs(t, stranger.round(a, a.circle(store.Personal).id(), nil), reconcile.ErrStranger)
	assert.Zero(t, must(stranger.store.Rosters())[0].LastRecord)

	_, err := a.Admit(a.Device(), must(stranger.JoinRequest()))
	assert.ErrorContains(t, err, "malformed", "the request must be the proven device's own")
}

func TestAClonedMachineLosesNothing(t *testing.T) {
	a, b, _ := paired(t)
	twin := a.clone()
	var want []string
	for i := range 3 {
		want = append(want, fmt.Sprint("original ", i), fmt.Sprint("twin ", i))
		a.add(want[2*i])
		twin.add(want[2*i+1])
	}
	b.sync(a, twin, a)
	for _, m := range []*machine{a, twin, b} {
		m.has(want...)
	}
}

func TestDeletesDoNotComeBack(t *testing.T) {
	a, b, c := paired(t)
	uid := a.add("zanzibar is the codename")
	meet(a, b, c)
	c.change(store.Personal, uid, map[string]string{store.FieldDetail: "zanzibar, edited offline"})
	a.forget(store.Personal, uid)
	a.sync(b)
	c.sync(b)
	meet(a, b, c)
	for _, m := range []*machine{a, b, c} {
		m.has()
		assert.False(t, m.diskHolds("zanzibar"), m.name)
		assert.Equal(t, 1, m.status(store.Personal).Entries, "only the tombstone replicates")
	}
}

func TestAnOpThatTheStoreWritesWhileReceivingIsSealed(t *testing.T) {
	a, b, _ := paired(t)
	alice := a.clock.machine(t, "alice")
	alice.createTeam()
	uid := alice.tell("the team's words")
	alice.invite(b)
	a.change(store.Personal, uid, fact("my words"))
	must(a.Seal())
	c := b.circle(store.Personal)
	require.NoError(t, b.round(a, c.id(), nil))
	must(b.Seal())
	assert.Len(t, must(b.store.EntriesTagged(c.Num, c.tagKey().Tag(store.CopyUID(uid, project)))), 1)
}

func TestTheBinEmpties(t *testing.T) {
	a, b, _ := paired(t)
	uid := a.add("short-lived")
	a.sync(b)
	sealed := string(a.bodies(store.Personal)[0])
	a.forget(store.Personal, uid)
	a.sync(b)

	require.True(t, a.diskHolds(sealed))
	assert.Equal(t, 1, must(a.Purge()))
	assert.False(t, a.diskHolds(sealed))

	b.clock.pass(BinTime - time.Hour)
	require.NoError(t, b.Upkeep())
	assert.Equal(t, 1, must(b.store.CountEntries(b.circle(store.Personal).Num, store.Binned)))
	b.clock.pass(2 * time.Hour)
	require.NoError(t, b.Upkeep())
	assert.False(t, b.diskHolds(sealed))
}

func TestBadEntriesDoNotHoldUpTheRest(t *testing.T) {
	a, b, third := paired(t)
	for i := range 50 {
		a.add(fmt.Sprint("good ", i))
	}
	items, c := a.bodies(store.Personal), a.circle(store.Personal)
	key, op := c.roster.SealingKey(a.Device(), c.keys), crdt.Next(crdt.NewUID(), nil, fact("bad"), 1)
	header := entry.Header{Space: c.id(), Tag: c.tagKey().Tag(op.UID)}
	seal := func(edit func(*entry.Header), body []byte, key *entry.Key, by *machine) []byte {
		h := header
		edit(&h)
		return must(entry.Seal(h, entry.Content{Op: body}, key, by.device)).Bytes
	}
	asIs := func(*entry.Header) {}
	forged := seal(asIs, op.Encode(), key, a)
	forged[len(forged)/2]++
	kept := map[string][]byte{
		"newer engrim": seal(func(h *entry.Header) { h.Version = entry.Version + 1 }, op.Encode(), key, a),
		"malformed op": seal(asIs, []byte{0xdd, 0xff, 0xff, 0xff, 0xff}, key, a),
		"contradicts":  seal(func(h *entry.Header) { h.Tag[0]++ }, op.Encode(), key, a),
		"its key yet":  seal(asIs, op.Encode(), must(entry.GenerateKey()), a),
	}
	refused := map[string][]byte{
		"truncated":    items[0][:100],
		"forged":       forged,
		"larger":       make([]byte, entry.MaxSize+1),
		"another team": seal(func(h *entry.Header) { h.Space[0]++ }, op.Encode(), key, a),
		"not a member": seal(asIs, op.Encode(), key, a.clock.machine(t, "stranger")),
	}
	for _, bad := range []map[string][]byte{kept, refused} {
		for _, item := range bad {
			items = slices.Insert(items, 25, item)
		}
	}
	port := must(b.OpenMailbox(c.id()))
	require.NoError(t, port.Put(reconcile.Entries, items))
	require.NoError(t, port.Put(reconcile.Entries, items))
	require.NoError(t, b.Upkeep())

	assert.Len(t, b.shows(), 50)
	status := b.status(store.Personal)
	assert.Equal(t, 50+len(kept), status.Entries)
	assert.Len(t, status.Unapplied, len(kept)+len(refused))
	for _, bad := range []map[string][]byte{kept, refused} {
		for reason := range bad {
			assert.Contains(t, fmt.Sprint(status.Unapplied), reason)
		}
	}
	third.sync(b)
	assert.Equal(t, status.Digest, third.status(store.Personal).Digest, "what is merely unreadable is passed on")
}

func TestTheLargestOpTravels(t *testing.T) {
	a, b, _ := paired(t)
	a.add(string(bytes.Repeat([]byte("word "), crdt.MaxOpSize/5-100)))
	b.sync(a)
	assert.Len(t, b.shows(), 1)
}

func TestProcessesShareOneStore(t *testing.T) {
	a, b, _ := paired(t)
	before := a.status(store.Personal).Digest
	var wg sync.WaitGroup
	for range 4 {
		s := must(store.Open(a.store.Path()))
		t.Cleanup(func() { _ = s.Close() })
		other := &machine{Replica: New(s, a.device, Options{}), t: t}
		wg.Go(func() {
			for range 10 {
				other.add("concurrent")
				must(other.Seal())
			}
		})
	}
	wg.Wait()
	assert.NotEqual(t, before, a.status(store.Personal).Digest)
	assert.Equal(t, 40, a.status(store.Personal).Entries, "each op is sealed once")
	b.sync(a)
	assert.Len(t, b.shows(), 40)
}

// BenchmarkFirstSync seals, moves and applies 10,000 records in one process.
func BenchmarkFirstSync(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		m := devices(b, "a", "b")
		require.NoError(b, m[0].store.Write(func(tx *store.Tx) error {
			for i := range 10_000 {
				set := fact(fmt.Sprintf("Service %d retries with exponential backoff, and gives up after %d tries", i, i%7))
				require.NoError(b, tx.Change(store.Personal, crdt.NewUID(), set, time.Now()))
			}
			return nil
		}))
		b.StartTimer()
		m[0].pair(m[1])
		require.Equal(b, 10_000, m[1].status(store.Personal).Entries)
	}
}
