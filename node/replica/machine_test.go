package replica

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/store"
	"engrim/sync/reconcile"
)

const project = "example.com/acme/shop"

// A clock is shared by the machines of one test, and moves on at every reading.
type clock struct{ time.Time }

func newClock() *clock { return &clock{time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)} }

func (c *clock) pass(d time.Duration) time.Time { c.Time = c.Add(d); return c.Time }

type machine struct {
	*Replica
	t     testing.TB
	clock *clock
	skew  time.Duration
}

func (c *clock) machine(t testing.TB, name string) *machine {
	device, err := identity.Generate()
	require.NoError(t, err)
	m := &machine{t: t, clock: c}
	m.boot(filepath.Join(t.TempDir(), "memory.db"), device, name)
	return m
}

func (m *machine) boot(path string, device *identity.Device, name string) {
	s, err := store.Open(path)
	require.NoError(m.t, err)
	m.t.Cleanup(func() { _ = s.Close() })
	m.Replica = New(s, device, Options{Name: name, Now: func() time.Time { return m.clock.pass(time.Millisecond).Add(m.skew) }})
}

// backup copies the store and returns the copy's path.
func (m *machine) backup() string {
	path := filepath.Join(m.t.TempDir(), "memory.db")
	require.NoError(m.t, m.store.CopyTo(path))
	return path
}

func (m *machine) clone() *machine {
	twin := &machine{t: m.t, clock: m.clock}
	twin.boot(m.backup(), m.device, m.name)
	return twin
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// change writes an op and returns its id.
func (m *machine) change(space store.Space, uid crdt.UID, set map[string]string) crdt.OpID {
	require.NoError(m.t, m.store.Write(func(tx *store.Tx) error { return tx.Change(space, uid, set, m.now()) }))
	ops := must(m.store.Ops(space, uid))
	return ops[len(ops)-1].ID
}

func fact(summary string) map[string]string {
	return map[string]string{store.FieldProject: project, store.FieldType: "fact", store.FieldSummary: summary}
}

func (m *machine) addTo(space store.Space, summary string) crdt.UID {
	uid := crdt.NewUID()
	m.change(space, uid, fact(summary))
	return uid
}

func (m *machine) add(summary string) crdt.UID { return m.addTo(store.Personal, summary) }

func (m *machine) forget(space store.Space, uids ...crdt.UID) {
	require.NoError(m.t, m.store.Write(func(tx *store.Tx) error {
		for _, uid := range uids {
			must(tx.Apply(space, crdt.Tombstone(uid).Encode(), store.Origin{}))
		}
		return nil
	}))
}

func (m *machine) records(space store.Space) []store.Record {
	return slices.DeleteFunc(must(m.store.List(store.Filter{Stale: true}, -1)), func(r store.Record) bool { return r.Space != space })
}

// shows returns the summaries in every space, each with its author if it has one.
func (m *machine) shows() []string {
	var all []string
	for _, r := range must(m.store.List(store.Filter{Stale: true}, -1)) {
		if r.Author != "" {
			r.Summary = fmt.Sprintf("%s (%s)", r.Summary, r.Author)
		}
		all = append(all, r.Summary)
	}
	return all
}

func (m *machine) has(summaries ...string) {
	m.t.Helper()
	require.ElementsMatch(m.t, summaries, m.shows(), "on %s", m.name)
}

func (m *machine) status(space store.Space) Status {
	must(m.Seal())
	all := must(m.Status())
	return all[slices.IndexFunc(all, func(s Status) bool { return s.Local == space })]
}

func (m *machine) circle(space store.Space) *circle {
	return &must(m.snapshots(func(c *circle) bool { return c.Space == space && c.Role == store.Current }))[0]
}

// round runs the reconciler for one space. wire, if not nil, wraps the exchange.
func (m *machine) round(peer *machine, space entry.SpaceID, wire func(reconcile.Exchange) reconcile.Exchange) error {
	asking, answering := m.Begin(space), peer.Begin(space)
	port, gate, err := m.Open(space, peer.Device())
	if err != nil {
		return err
	}
	exchange := reconcile.Local(&reconcile.Responder{Open: func(id reconcile.ID) (reconcile.Store, reconcile.Gate, error) {
		return peer.Open(id, m.Device())
	}})
	if wire != nil {
		exchange = wire(exchange)
	}
	if _, err := reconcile.Run(space, port, gate, exchange, nil); err != nil {
		return err
	}
	require.NoError(m.t, asking.End(peer.Device()))
	require.NoError(m.t, answering.End(m.Device()))
	return nil
}

// sync does what a node does: a round of every space, including those that turn up.
func (m *machine) sync(peers ...*machine) {
	for _, peer := range peers {
		for done, again := map[entry.SpaceID]bool{}, true; again; {
			again = false
			must(m.Seal())
			must(peer.Seal())
			for _, s := range must(m.Spaces()) {
				if !done[s.ID] {
					done[s.ID], again = true, true
					requireOrderly(m.t, m.round(peer, s.ID, nil))
				}
			}
		}
	}
}

// requireOrderly accepts success and the refusals that the protocol foresees.
func requireOrderly(t testing.TB, err error) {
	t.Helper()
	if err != nil && !errors.Is(err, reconcile.ErrStranger) && !errors.Is(err, errLost) {
		require.Regexp(t, errOut.Text+"|withdrawn", err.Error())
	}
}

// meet syncs every machine with every other until nothing moves.
func meet(all ...*machine) {
	state := func() (s string) {
		for _, m := range all {
			must(m.Seal())
			s += fmt.Sprint(must(m.store.Rosters()))
		}
		return s
	}
	for before, tries := "", 0; before != state(); tries++ {
		require.Less(all[0].t, tries, 12, "the machines never come to rest")
		before = state()
		for _, m := range all {
			m.sync(slices.DeleteFunc(slices.Clone(all), func(peer *machine) bool { return peer == m })...)
		}
	}
}

// greet does the pairing exchange, without the first sync.
func (m *machine) greet(joiner *machine) {
	welcome := must(m.Admit(joiner.Device(), must(joiner.JoinRequest())))
	require.NoError(m.t, joiner.Adopt(m.Device(), welcome))
}

func (m *machine) pair(joiners ...*machine) {
	for _, joiner := range joiners {
		m.greet(joiner)
		joiner.sync(m)
	}
}

func (m *machine) team() Team { return must(m.Team("acme")) }

func (m *machine) tell(summary string) crdt.UID { return m.addTo(m.team().Local, summary) }

func (m *machine) createTeam() {
	require.NoError(m.t, m.CreateTeam("acme", m.name))
	require.NoError(m.t, m.Share(m.team().ID, project))
}

// join uses a ticket with one peer, and returns that peer's refusal if there is one.
func (m *machine) join(secret []byte, peer *machine) error {
	space, err := m.BeginJoin(secret)
	if err != nil {
		return err
	}
	must(peer.Seal())
	refusal := m.round(peer, space, nil)
	if refusal == nil {
		refusal = m.round(peer, space, nil)
	}
	if _, err = m.EndJoin(space); err != nil && refusal != nil {
		return refusal
	}
	return err
}

func (m *machine) invite(joiners ...*machine) {
	for _, joiner := range joiners {
		require.NoError(m.t, joiner.join(must(m.Invite(m.team().ID, joiner.name)), m))
	}
}

// bodies returns the live entries of a space.
func (m *machine) bodies(space store.Space) [][]byte {
	must(m.Seal())
	c := m.circle(space)
	return must(m.store.EntryBodies(c.Num, store.Live, must(m.store.LiveEntries(c.Num))))
}

// post hands m everything that from holds of a space, as a folder would: with no gate.
func (m *machine) post(from *machine, space store.Space) error {
	bodies, c := from.bodies(space), from.circle(space)
	port := must(m.OpenMailbox(c.id()))
	if err := port.Put(reconcile.Roster, c.roster.Records()); err != nil {
		return err
	}
	return port.Put(reconcile.Entries, bodies)
}

// reads returns the summaries that m could decrypt if it stole all that from holds of a space.
func (m *machine) reads(from *machine, space store.Space) (summaries []string) {
	bodies, c := from.bodies(space), from.circle(space)
	keys := c.roster.Keys(m.device, nil)
	for _, mine := range must(m.snapshots(func(*circle) bool { return true })) {
		maps.Copy(keys, mine.keys)
	}
	for _, body := range bodies {
		if e := must(entry.Parse(body)); keys[e.Epoch] != nil {
			summaries = append(summaries, must(crdt.Decode(must(e.Open(keys[e.Epoch])).Op)).Set[store.FieldSummary])
		}
	}
	return summaries
}
