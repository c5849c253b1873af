package mailbox_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/node/replica"
	"engrim/store"
	"engrim/sync/board"
	"engrim/sync/mailbox"
	"engrim/sync/mailbox/kinds"
	"engrim/sync/reconcile"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A site is a mailbox that a test has set up.
type site struct {
	mailbox.Address
	// stored returns every byte that it keeps.
	stored func() string
	// empty, if set, deletes all that it holds of any space.
	empty func()
	// dial and reboot are for a kind with a server. reboot drops what that holds in memory.
	dial   func(device identity.ID, protocol string) reconcile.Exchange
	reboot func()
}

// sites says, by the name of a kind, how to set one up. Each kind's test file adds its own.
var sites = map[string]func(*testing.T) site{}

// A backend is a site with what each device remembers of it.
type backend struct {
	site
	t      *testing.T
	opened map[[2]mailbox.ID]mailbox.Mailbox
	last   mailbox.Result
}

func prepared(t *testing.T, s site) *backend {
	b := &backend{site: s, t: t}
	b.restart()
	require.NoError(t, b.open(identity.ID{}, mailbox.ID{}).Prepare(t.Context()))
	return b
}

func (b *backend) open(device identity.ID, space mailbox.ID) mailbox.Mailbox {
	key := [2]mailbox.ID{device, space}
	if b.opened[key] == nil {
		b.opened[key] = b.Open(mailbox.Visitor{Space: space, Device: device, Cache: b.t.TempDir(), Agreed: func() bool { return true }, Dial: func(_ context.Context, protocol string) (reconcile.Exchange, func(), error) {
			return b.dial(device, protocol), func() {}, nil
		}})
	}
	return b.opened[key]
}

// sync runs a round for a device.
func (b *backend) sync(device identity.ID, space mailbox.ID, local reconcile.Store) (_ reconcile.Result, err error) {
	b.last, err = b.open(device, space).Sync(b.t.Context(), local, nil)
	return b.last.Result, err
}

// restart drops whatever is held in memory.
func (b *backend) restart() {
	if b.opened = map[[2]mailbox.ID]mailbox.Mailbox{}; b.reboot != nil {
		b.reboot()
	}
}

func everything(root string) string {
	var all strings.Builder
	_ = filepath.WalkDir(root, func(path string, d fs.DirEntry, _ error) error {
		if all.WriteString(d.Name()); d.Type().IsRegular() {
			all.Write(must(os.ReadFile(path)))
		}
		return nil
	})
	return all.String()
}

// A machine is a real replica on a real store.
type machine struct {
	*replica.Replica
	t      *testing.T
	store  *store.Store
	device *identity.Device
}

func newMachine(t *testing.T, name string) *machine {
	m := &machine{t: t, store: must(store.Open(filepath.Join(t.TempDir(), "memory.db"))), device: must(identity.Generate())}
	t.Cleanup(func() { _ = m.store.Close() })
	m.Replica = replica.New(m.store, m.device, replica.Options{Name: name})
	return m
}

// paired returns devices of one person that have exchanged no entry.
func paired(t *testing.T, names ...string) (all []*machine) {
	for _, name := range names {
		m := newMachine(t, name)
		if all = append(all, m); len(all) == 1 {
			require.NoError(t, m.Found())
			continue
		}
		welcome := must(all[0].Admit(m.Device(), must(m.JoinRequest())))
		require.NoError(t, m.Adopt(all[0].Device(), welcome))
	}
	return all
}

func (m *machine) addTo(space store.Space, summaries ...string) (uid crdt.UID) {
	require.NoError(m.t, m.store.Write(func(tx *store.Tx) error {
		for _, summary := range summaries {
			uid = crdt.NewUID()
			must(0, tx.Change(space, uid, map[string]string{store.FieldProject: "example.com/acme/shop", store.FieldType: "fact", store.FieldSummary: summary}, time.Now()))
		}
		return nil
	}))
	return uid
}

func (m *machine) add(summaries ...string) crdt.UID { return m.addTo(store.Personal, summaries...) }

func (m *machine) forget(uid crdt.UID) {
	require.NoError(m.t, m.store.Write(func(tx *store.Tx) error {
		_, err := tx.Apply(store.Personal, crdt.Tombstone(uid).Encode(), store.Origin{})
		return err
	}))
}

func (m *machine) summaries() (all []string) {
	for _, r := range must(m.store.List(store.Filter{Stale: true}, -1)) {
		all = append(all, r.Summary)
	}
	return all
}

func (m *machine) has(summaries ...string) {
	m.t.Helper()
	assert.ElementsMatch(m.t, summaries, m.summaries())
}

func (m *machine) personal() (mailbox.ID, reconcile.Store) {
	must(m.Seal())
	id := must(m.Spaces())[0].ID
	return id, must(m.OpenMailbox(id))
}

// entries returns the sealed entries of the personal space.
func (m *machine) entries() [][]byte {
	_, s := m.personal()
	return must(s.Get(reconcile.Entries, must(s.Set(reconcile.Entries)).IDs()))
}

func (m *machine) try(b *backend) (total reconcile.Result, err error) {
	must(m.Seal())
	total.Equal = true
	for _, s := range must(m.Spaces()) {
		round := m.Begin(s.ID)
		result, err := b.sync(m.Device(), s.ID, must(m.OpenMailbox(s.ID)))
		if err != nil {
			return total, err
		}
		must(0, round.End(identity.ID{}))
		total.Sent, total.Received, total.Equal = total.Sent+result.Sent, total.Received+result.Received, total.Equal && result.Equal
	}
	return total, nil
}

func (m *machine) sync(b *backend) reconcile.Result {
	m.t.Helper()
	result, err := m.try(b)
	require.NoError(m.t, err)
	return result
}

func syncAll(b *backend, machines ...*machine) {
	for _, m := range machines {
		m.t.Helper()
		m.sync(b)
	}
}

// pushy offers extra entries, and takes in nothing that might stop it.
type pushy struct {
	reconcile.Store
	extra map[mailbox.ID][]byte
}

func offering(s reconcile.Store, extra ...[]byte) pushy {
	p := pushy{s, map[mailbox.ID][]byte{}}
	for _, item := range extra {
		p.extra[sha256.Sum256(item)] = item
	}
	return p
}

func (p pushy) Put(reconcile.Kind, [][]byte) error { return nil }

func (p pushy) Set(kind reconcile.Kind) (reconcile.Set, error) {
	set, err := p.Store.Set(kind)
	for id := range p.extra {
		if kind == reconcile.Entries {
			set = set.With(id)
		}
	}
	return set, err
}

func (p pushy) Get(kind reconcile.Kind, ids []mailbox.ID) ([][]byte, error) {
	items, err := p.Store.Get(kind, ids)
	for i, id := range ids {
		if p.extra[id] != nil {
			items[i] = p.extra[id]
		}
	}
	return items, err
}

// trace is a piece of an entry that is short enough not to straddle two pages of a database.
func trace(item []byte) string { return string(item[len(item)-24:]) }

var suite = map[string]func(*testing.T, *backend){
	"reads the address that it spells, and shows no secret": func(t *testing.T, b *backend) {
		assert.Equal(t, b.Address, must(kinds.Parse(b.Whole())))
		public := b.Address
		public.Secret = ""
		assert.Equal(t, public, must(kinds.Parse(b.String())))
		assert.Equal(t, b.ID(), public.ID())
		assert.Positive(t, b.Kind.Traits().Poll)
	},
	"keeps each member's latest bulletin, and no other": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b")
		id, _ := m[0].personal()
		swap := func(m *machine) {
			m.sync(b)
			require.NoError(t, m.WithBoard(id, func(local board.Board) error { return b.open(m.Device(), id).Swap(t.Context(), local) }))
		}
		var traces []string
		for i := range 3 {
			require.NoError(t, m[0].Post(fmt.Append(nil, "private word ", i)))
			traces = append(traces, trace(must(m[0].store.Bulletins())[0]))
			if swap(m[0]); i == 0 {
				swap(m[1]) // and so offers an old one at the end
			}
		}
		b.restart()
		swap(m[1])
		assert.Equal(t, "private word 2", string(must(m[1].Posts())[0].Text))
		assert.Contains(t, b.stored(), traces[2])
		for _, gone := range []string{traces[0], traces[1], "private word"} {
			assert.NotContains(t, b.stored(), gone)
		}

		require.NoError(t, m[1].Post([]byte("a last word")))
		swap(m[1])
		swap(m[0])
		require.Len(t, must(m[0].Posts()), 1)
		posted := must(m[0].store.Bulletins())
		must(m[0].Unpair("b", replica.RemoveOptions{}))
		require.NoError(t, m[0].Post([]byte("private word 2")))
		swap(m[0])
		assert.Empty(t, must(m[0].Posts()))
		for _, gone := range posted { // its own is sealed anew, with a key that the other lacks
			assert.NotContains(t, b.stored(), trace(gone))
		}
		if _, local := m[0].personal(); b.Kind.Traits().Erases {
			require.NoError(t, b.open(m[0].Device(), id).Erase(t.Context(), local, nil))
			assert.NotContains(t, b.stored(), trace(must(m[0].store.Bulletins())[0]))
		}
	},
	"has a stamp that changes with what it holds, or none": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b")
		id, _ := m[0].personal()
		box := b.open(m[0].Device(), id)
		held, err := box.Holds(t.Context())
		require.NoError(t, err)
		assert.False(t, held)
		m[0].sync(b)
		stamp := b.last.Stamp
		assert.Equal(t, stamp, must(box.Stamp(t.Context())))
		held, err = box.Holds(t.Context())
		require.NoError(t, err)
		assert.Equal(t, stamp != "", held)
		m[1].add("news")
		m[1].sync(b)
		assert.Equal(t, stamp == "", stamp == must(box.Stamp(t.Context())))
	},
	"erases without a tombstone, if it says so": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b")
		m[0].add("a mistake")
		sealed := m[0].entries()[0]
		m[0].add("kept")
		m[0].sync(b)
		id, local := m[0].personal()
		err := b.open(m[0].Device(), id).Erase(t.Context(), local, []entry.Tag{must(entry.Parse(sealed)).Tag})
		if !b.Kind.Traits().Erases {
			assert.ErrorIs(t, err, errors.ErrUnsupported)
			return
		}
		require.NoError(t, err)
		assert.NotContains(t, b.stored(), trace(sealed))
		m[1].sync(b)
		m[1].has("kept")
	},
	"delivers between devices that never meet": func(t *testing.T, b *backend) {
		m := paired(t, "laptop", "desktop")
		m[0].add("orders live in Postgres")
		m[1].add("retries back off")
		assert.Equal(t, 1, m[0].sync(b).Sent)
		b.restart()
		syncAll(b, m[1], m[0])
		m[0].has("orders live in Postgres", "retries back off")
		m[1].has("orders live in Postgres", "retries back off")
		for _, text := range []string{"Postgres", "acme", "shop", "laptop", "desktop", "AGE-SECRET-KEY"} {
			assert.NotContains(t, b.stored(), text)
		}
	},
	"moves and changes nothing when there is no news": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b")
		m[0].add("one", "two")
		syncAll(b, m[0], m[1], m[0])
		before := b.stored()
		b.restart()
		assert.Equal(t, reconcile.Result{Equal: true}, m[1].sync(b))
		assert.Equal(t, sha256.Sum256([]byte(before)), sha256.Sum256([]byte(b.stored())))
	},
	"loses nothing to devices that write and forget at once": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b", "c", "reader")
		var writers errgroup.Group
		var want []string
		start := make(chan struct{})
		for i, writer := range m[:3] {
			mistake := writer.add("a mistake")
			writer.sync(b)
			own := &backend{site: b.site, t: t, opened: map[[2]mailbox.ID]mailbox.Mailbox{}}
			want = append(want, fmt.Sprint("record ", i))
			writer.add(want[i])
			writer.forget(mistake)
			writers.Go(func() error {
				<-start
				_, err := writer.try(own)
				return err
			})
		}
		close(start)
		require.NoError(t, writers.Wait())
		m[3].sync(b)
		m[3].has(want...)
	},
	"is filled again after it was emptied": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b")
		m[0].add("held twice")
		if m[0].sync(b); b.empty != nil {
			b.empty()
			require.NotContains(t, b.stored(), trace(m[0].entries()[0]))
		}
		syncAll(b, m[0], m[1])
		m[1].has("held twice")
	},
	"carries many entries, and large ones": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b")
		m[0].add(slices.Repeat([]string{"small"}, 600)...)
		for i := range 6 {
			must(0, m[0].store.Write(func(tx *store.Tx) error {
				return tx.Set(store.Personal, fmt.Sprint("large", i), strings.Repeat("x", 800<<10), time.Now())
			}))
		}
		assert.Equal(t, 606, m[0].sync(b).Sent)
		assert.Equal(t, 606, m[1].sync(b).Received)
		assert.True(t, m[1].sync(b).Equal)
	},
	"erases what is forgotten, and does not take it back": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b", "c")
		uid := m[0].add("a mistake")
		sealed := m[0].entries()[0]
		m[0].add("kept")
		syncAll(b, m[0], m[1])
		require.Contains(t, b.stored(), trace(sealed))

		m[0].forget(uid)
		m[0].sync(b)
		assert.NotContains(t, b.stored(), trace(sealed))
		b.restart()
		id, stale := m[1].personal()
		must(b.sync(m[1].Device(), id, offering(stale)))
		assert.NotContains(t, b.stored(), trace(sealed))
		syncAll(b, m[1], m[2])
		m[1].has("kept")
		m[2].has("kept")
	},
	"drops what is forged, foreign or from a stranger": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b")
		m[0].add("good")
		id, local := m[0].personal()
		good := must(entry.Parse(m[0].entries()[0]))
		forged := slices.Clone(good.Bytes)
		forged[len(forged)-1] ^= 1
		seal := func(h entry.Header, signer *identity.Device) []byte {
			return must(entry.Seal(h, entry.Content{Op: []byte("op")}, must(entry.GenerateKey()), signer)).Bytes
		}
		bad := [][]byte{
			forged, []byte("thirty-two bytes of no entry at all"),
			seal(entry.Header{Space: id, Tag: good.Tag, Tombstone: true}, must(identity.Generate())),
			seal(entry.Header{Space: entry.SpaceID{1}}, m[0].device),
		}
		newer := seal(entry.Header{Space: id, Version: entry.Version + 1}, m[0].device)
		must(b.sync(m[0].Device(), id, offering(local, append(bad, newer)...)))
		for _, item := range bad {
			assert.NotContains(t, b.stored(), trace(item))
		}
		assert.Equal(t, 2, m[1].sync(b).Received, "a newer version is passed on")
		m[1].has("good")
	},
	"obeys a removal, and keeps what came before": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b", "lost")
		a, other, lost := m[0], m[1], m[2]
		kept := a.add("from a")
		lost.add("before the removal")
		syncAll(b, a, lost, a)
		must(a.Unpair("lost", replica.RemoveOptions{}))
		a.add("after the removal")
		a.sync(b)

		lost.forget(kept)
		lost.add("smuggled")
		id, local := lost.personal()
		before := b.stored()
		_, _ = b.sync(lost.Device(), id, offering(local)) // a relay also refuses the round
		assert.Equal(t, len(before), len(b.stored()))
		_, _ = lost.try(b)
		assert.NotContains(t, lost.summaries(), "after the removal")
		assert.Contains(t, must(lost.Status())[0].Trouble, "no longer")
		other.sync(b)
		other.has("from a", "before the removal", "after the removal")
	},
	"takes back records after a wipe is voided": func(t *testing.T, b *backend) {
		m := paired(t, "a", "b", "stolen")
		uid := m[0].add("precious")
		syncAll(b, m[0], m[2])
		m[2].forget(uid)
		m[2].sync(b)
		must(m[0].Unpair("stolen", replica.RemoveOptions{}))
		syncAll(b, m[0], m[1])
		m[1].has("precious")
	},
	"lets a ticket be used once, with no member awake": func(t *testing.T, b *backend) {
		alice, bob, carol := newMachine(t, "alice"), newMachine(t, "bob"), newMachine(t, "carol")
		require.NoError(t, alice.CreateTeam("acme", "alice"))
		team := must(alice.Team("acme"))
		require.NoError(t, alice.Share(team.ID, "example.com/acme/shop"))
		alice.addTo(team.Local, "from alice")
		ticket := must(alice.Invite(team.ID, "bob"))
		alice.sync(b)

		must(bob.BeginJoin(ticket))
		bob.sync(b)
		bob.addTo(must(bob.EndJoin(team.ID)).Local, "from bob")
		bob.sync(b)
		bob.has("from alice", "from bob")

		must(carol.BeginJoin(ticket))
		_, err := carol.try(b)
		assert.ErrorContains(t, err, roster.ErrTicketUsed.Error())
		_, _ = carol.try(b) // a second round has nothing to fetch, and goes on to send
		_, err = carol.EndJoin(team.ID)
		assert.Error(t, err)
		carol.has()
		alice.sync(b)
		alice.has("from alice", "from bob")
	},
}

func TestConformance(t *testing.T) {
	for _, kind := range kinds.All() {
		of := kind.Traits().Name
		require.Contains(t, sites, of, "add %s_test.go, which sets one up", of)
		for name, test := range suite {
			t.Run(of+" "+name, func(t *testing.T) { t.Parallel(); test(t, prepared(t, sites[of](t))) })
		}
	}
}
