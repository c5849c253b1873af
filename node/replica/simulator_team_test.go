package replica

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
)

// A teamWorld adds what is needed to judge who belongs. Its first machine founds the team, and stays.
type teamWorld struct {
	*world
	person map[*machine]string
	// debts holds the machines whose records a machine's seat rests on, and promoters those that made a person an admin.
	debts     map[*machine][]*machine
	promoters map[string][]*machine

	doubted  map[*machine]bool // some roster has at some time shown it as out
	targeted map[*machine]bool // some command has removed it
	returned map[string]bool   // the person was invited again
	removed  []roster.ID       // the seats that commands have removed, or given up

	barred  map[*machine]bool   // the founder has removed it
	illicit map[string][]string // by person: what they wrote after that
	undone  []entry.ID          // the entries that the founder has undone
	purged  map[crdt.UID][]*machine
	secrets []secret

	copies  map[*machine]*machine // old copies, each put back once its original has left
	passive map[*machine]bool     // those that were: they only sync
}

// A secret was written by someone who knew that a machine was out.
type secret struct {
	text  string
	from  *machine
	proof []roster.ID // the records that put it out
}

// pardon drops the secrets of a machine that rightly gets every key: it was invited again, or a
// senior has upheld its admission, which a junior had voided by removing its sponsor.
func (w *teamWorld) pardon() {
	for _, m := range w.machines {
		for _, c := range m.circles {
			w.secrets = slices.DeleteFunc(w.secrets, func(s secret) bool {
				unknown := func(id roster.ID) bool { return c.roster.Record(id) == nil }
				return w.returned[w.person[s.from]] || c.roster.Access(s.from.Device()) == roster.Member && !slices.ContainsFunc(s.proof, unknown)
			})
		}
	}
}

// trusted reports whether all that a machine did as a member must stay: nobody has removed it,
// nor voided its admission. Leaving does not count.
func (w *teamWorld) trusted(m *machine) bool {
	return !w.targeted[m] && (!w.doubted[m] || !slices.ContainsFunc(w.debts[m], func(d *machine) bool { return w.targeted[d] }))
}

func (w *teamWorld) owes(m *machine, to ...*machine) {
	for _, d := range to {
		w.debts[m] = append(append(w.debts[m], d), w.debts[d]...)
	}
	slices.SortFunc(w.debts[m], func(a, b *machine) int { return slices.Index(w.machines, a) - slices.Index(w.machines, b) })
	w.debts[m] = slices.Compact(w.debts[m])
}

func (w *teamWorld) machinesOf(person string) []*machine {
	return slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return w.person[m] != person })
}

func (m *machine) teamCircle() *circle { return m.circle(m.team().Local) }

// observe notes whom m's roster puts out.
func (w *teamWorld) observe(m *machine) (out []*machine) {
	c := m.teamCircle()
	for _, other := range w.machines {
		if c.roster.Access(other.Device()) == roster.Former {
			w.doubted[other], out = true, append(out, other)
		}
	}
	return out
}

// admit has m invite a person, new or former, whose machine tries the ticket on other first.
func (w *teamWorld) admit(m, joiner, other *machine) {
	secret, err := m.Invite(m.team().ID, w.person[joiner])
	if err != nil {
		require.ErrorContains(w.t, err, "in the team already")
		return
	}
	if len(must(joiner.Teams())) > 0 {
		w.ground(joiner)
		w.returned[w.person[joiner]] = true
		for _, own := range w.machinesOf(w.person[joiner]) {
			w.doubted[own] = true
			w.owes(own, slices.Concat([]*machine{m}, w.promoters[w.person[m]], w.machinesOf(w.person[joiner]))...)
		}
		_ = joiner.join(secret, m) // refused if it knows of a seat of its own, or of m's removal
		return
	}
	w.owes(joiner, append([]*machine{m}, w.promoters[w.person[m]]...)...)
	if joiner.join(secret, other) != nil {
		require.NoError(w.t, joiner.join(secret, m))
	}
}

// live returns the live entries of the team that m holds from these machines, and that arrived after since.
func (m *machine) live(from []*machine, since time.Time) (entries []store.Entry) {
	for _, other := range from {
		for _, e := range must(m.store.EntriesSigned(m.teamCircle().Num, other.Device())) {
			if e.Place == store.Live && late(e.Received, since) {
				entries = append(entries, e)
			}
		}
	}
	return entries
}

// remove runs a removal of these machines on m, and holds its report against what m then has.
func (w *teamWorld) remove(m *machine, targets []*machine, run func(RemoveOptions) ([]Removal, error)) {
	var opts RemoveOptions
	if w.IntN(2) == 0 {
		opts.Since = m.now().Add(-time.Duration(w.IntN(pick(w.world, []int{2000, 60000}))) * time.Millisecond)
	}
	plan, err := run(RemoveOptions{Since: opts.Since, DryRun: true})
	if err != nil || slices.ContainsFunc(plan, func(r Removal) bool { return r.Refounded }) {
		return
	}
	before, wereOut, recent := m.teamCircle().roster, w.observe(m), m.live(targets, opts.Since)
	removals := must(run(opts))
	after, left := m.teamCircle().roster, m.live(targets, opts.Since)
	for _, target := range targets {
		w.targeted[target] = true
	}
	r := removals[len(removals)-1]
	if r.Space != "acme" || r.Senior != "" && r.Stands == 0 {
		return
	}

	for _, s := range before.Seats() {
		if slices.ContainsFunc(targets, func(t *machine) bool { return t.Device() == s.Card.ID }) && before.Note(s.Person, m.teamCircle().keys).Person == w.person[targets[0]] {
			require.False(w.t, slices.ContainsFunc(after.Seats(), func(now roster.Seat) bool { return now.ID == s.ID && !now.Removed }), "a command reports a removal that it did not make")
			if !s.Removed {
				w.removed = append(w.removed, s.ID)
			}
		}
	}
	// A tombstone that stands is no failure if another's would keep the record forgotten anyway.
	require.False(w.t, r.Stands == 0 && slices.ContainsFunc(left, func(e store.Entry) bool { return !e.Tombstone }), "a command reports that it undid what stands")
	if m == w.machines[0] {
		for _, e := range recent {
			if !slices.ContainsFunc(left, func(still store.Entry) bool { return still.ID == e.ID }) {
				w.undone = append(w.undone, e.ID)
			}
		}
		for _, out := range w.observe(m) {
			w.barred[out] = w.barred[out] || !slices.Contains(wereOut, out)
		}
	}
}

// purge empties m's bin.
func (w *teamWorld) purge(m *machine) {
	must(m.Seal())
	c := m.teamCircle()
	for _, op := range must(m.store.SpaceOpsAfter(c.Space, 0, -1)) {
		if op.Forget && slices.ContainsFunc(must(m.store.EntriesTagged(c.Num, c.tagKey().Tag(op.UID))), func(e store.Entry) bool { return e.Place == store.Binned }) {
			w.purged[op.UID] = append(w.purged[op.UID], m)
		}
	}
	must(m.Purge())
}

func (w *teamWorld) leave(m *machine) {
	seat, _ := m.teamCircle().roster.SeatOf(m.Device())
	if m.Leave(m.team().ID) != nil {
		return // m's roster shows no other admin
	}
	w.removed = append(w.removed, seat.ID)
	if old := w.copies[m]; old != nil {
		w.machines, w.person[old], w.passive[old], w.copies[m] = append(w.machines, old), w.person[m], true, nil
	}
}

// govern has m change who belongs, if it has the right.
func (w *teamWorld) govern(m *machine) {
	team, other, out := m.team(), pick(w.world, w.machines), w.observe(m)
	admin := slices.ContainsFunc(team.People, func(p Person) bool { return p.Name == team.Me && p.Admin })
	switch n, person := w.IntN(16), w.person[other]; {
	case n < 2 && admin && len(w.machines) < 9:
		joiner := w.newMachine()
		w.person[joiner] = joiner.name
		w.admit(m, joiner, other)
	case n < 7 && admin && len(out) > 0:
		w.admit(m, w.machinesOf(w.person[pick(w.world, out)])[0], other)
	case n < 4:
	case n < 6 && len(w.machines) < 9:
		device := w.newMachine()
		w.person[device] = w.person[m]
		w.owes(device, w.machinesOf(w.person[m])...)
		m.pair(device)
	case n < 8 && admin:
		if m.Promote(team.ID, person) == nil {
			w.promoters[person] = append(w.promoters[person], m)
		}
	case n < 11:
		if len(out) > 0 && w.IntN(2) == 0 {
			person = w.person[pick(w.world, out)] // to undo more of what they did
		}
		w.remove(m, w.machinesOf(person), func(opts RemoveOptions) ([]Removal, error) {
			r, err := m.Expel(team.ID, person, opts)
			return []Removal{r}, err
		})
	case n < 12 && other.Device() != m.Device():
		w.remove(m, []*machine{other}, func(opts RemoveOptions) ([]Removal, error) { return m.Unpair(other.name, opts) })
	case n < 15:
		w.purge(m)
	case w.person[m] != w.person[w.machines[0]]:
		w.leave(m)
	}
}

// act has m do something, as a member or not.
func (w *teamWorld) act(m *machine) {
	teams := must(m.Teams())
	switch {
	case len(teams) == 0 || w.passive[m]:
	case teams[0].Trouble != "":
		// It tidies up what it has of the team. Nobody else may lose a record through that.
		if records := m.records(teams[0].Local); len(records) > 0 && w.IntN(4) == 0 {
			m.forget(teams[0].Local, slices.MinFunc(records, func(a, b store.Record) int { return slices.Compare(a.UID[:], b.UID[:]) }).UID)
		}
	case w.IntN(3) == 0:
		w.govern(m)
		w.observe(m)
	default:
		text := w.work(m, teams[0].Local)
		if must(m.Seal()); text == "" {
			return
		}
		if w.barred[m] {
			w.illicit[w.person[m]] = append(w.illicit[w.person[m]], text)
		}
		for _, out := range w.observe(m) {
			w.secrets = append(w.secrets, secret{text, out, m.teamCircle().roster.Farewell(out.Device())})
		}
	}
}

func newTeamWorld(base *world) *teamWorld {
	w := &teamWorld{world: base, person: map[*machine]string{}, debts: map[*machine][]*machine{}, promoters: map[string][]*machine{},
		doubted: map[*machine]bool{}, targeted: map[*machine]bool{}, returned: map[string]bool{}, barred: map[*machine]bool{},
		illicit: map[string][]string{}, purged: map[crdt.UID][]*machine{}, copies: map[*machine]*machine{}, passive: map[*machine]bool{}}
	founder := w.newMachine()
	w.person[founder] = founder.name
	founder.createTeam()
	for i := range 4 {
		m := w.newMachine()
		w.person[m] = m.name
		founder.invite(m)
		if i < 2 {
			require.NoError(w.t, founder.Promote(founder.team().ID, m.name))
		}
	}
	for _, i := range []int{1, 3} {
		device := w.newMachine()
		w.person[device] = w.machines[i].name
		w.owes(device, w.machines[i])
		w.machines[i].pair(device)
	}
	meet(w.machines...)
	for _, i := range []int{1, 3} {
		w.copies[w.machines[i]] = w.machines[i].clone()
	}
	return w
}

// rest ends the faults, lets everyone sync, and returns the machines that are members then.
func (w *teamWorld) rest() (members []*machine) {
	w.ground(nil)
	for _, m := range w.machines {
		for _, peer := range w.machines {
			if peer != m {
				m.sync(peer)
				w.pardon()
			}
		}
	}
	meet(w.machines...)
	w.pardon()
	final := w.machines[0].teamCircle().roster
	members = slices.DeleteFunc(slices.Clone(w.machines), func(m *machine) bool { return final.Access(m.Device()) != roster.Member })
	// The removed then try a mailbox, which has no gate.
	for _, m := range w.machines {
		if teams := must(m.Teams()); len(teams) > 0 && !slices.Contains(members, m) {
			require.NoError(w.t, pick(w.world, members).post(m, teams[0].Local))
			w.doubted[m] = true
		}
	}
	meet(members...)
	return members
}

// excuse drops what never reached a member, from those who are out. The last round of someone who
// leaves can be with a machine that is itself out, unknown to both.
func (w *teamWorld) excuse(members []*machine) {
	undelivered := func(by *machine, uid crdt.UID, op crdt.OpID) bool {
		return !slices.Contains(members, by) && !slices.ContainsFunc(members, func(m *machine) bool {
			c := m.teamCircle()
			return slices.ContainsFunc(must(m.store.EntriesTagged(c.Num, c.tagKey().Tag(uid))), func(e store.Entry) bool { return e.Signer == by.Device() && e.Op == op })
		})
	}
	for uid, writes := range w.written {
		w.written[uid] = slices.DeleteFunc(writes, func(x write) bool { return undelivered(x.by, uid, x.op) })
		if !must(members[0].store.Forgotten(uid)) {
			tombstone := must(crdt.Decode(crdt.Tombstone(uid).Encode())).ID
			for _, by := range []map[crdt.UID][]*machine{w.forgotten, w.purged} {
				by[uid] = slices.DeleteFunc(by[uid], func(m *machine) bool { return undelivered(m, uid, tombstone) })
			}
		}
	}
}

func TestSimulatedTeam(t *testing.T) {
	simulate(t, func(base *world) {
		w := newTeamWorld(base)
		for range 150 {
			w.network()
			w.pardon()
			w.act(pick(base, w.machines))
		}
		members, founder := w.rest(), w.machines[0]
		w.excuse(members)
		final := founder.teamCircle()
		w.t.Logf("%d of %d machines remain, with %d keys; %d seats were removed and %d people returned", len(members), len(w.machines), len(final.keys), len(w.removed), len(w.returned))

		for _, s := range final.roster.Seats() {
			require.False(w.t, slices.Contains(w.removed, s.ID) && !s.Removed, "%s is back without an invitation or a pairing", final.nameOf(s))
		}
		live := must(founder.store.LiveEntries(final.Num))
		require.False(w.t, slices.ContainsFunc(w.undone, func(id entry.ID) bool { return slices.Contains(live, id) }), "what was undone is back")
		for uid, by := range w.purged {
			require.False(w.t, slices.ContainsFunc(by, w.trusted) && !must(founder.store.Forgotten(uid)), "a purged record is back")
		}
		want := founder.memory(final.Space)
		for _, m := range members {
			require.Equal(w.t, want, m.memory(m.team().Local), m.name)
			w.requireWrites(m, m.team().Local, w.trusted)
		}
		for _, op := range must(founder.store.SpaceOpsAfter(final.Space, 0, -1)) {
			for person, texts := range w.illicit {
				require.True(w.t, w.returned[person] || !slices.Contains(texts, op.Set[store.FieldSummary]+op.Set[store.FieldDetail]), "a removed device got a write in")
			}
		}
		readable := map[*machine][]string{}
		for _, s := range w.secrets {
			if _, tried := readable[s.from]; !tried {
				readable[s.from] = s.from.reads(founder, final.Space)
			}
			require.NotContains(w.t, readable[s.from], s.text, "%s reads what was sealed after its removal", s.from.name)
		}
	})
}
