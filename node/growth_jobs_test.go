package node_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"engrim/crdt"
	"engrim/node"
	"engrim/node/internal/nodetest"
	"engrim/node/journal"
	"engrim/node/record"
	"engrim/node/replica"
	"engrim/node/request"
	"engrim/store"
	"engrim/sync/reconcile"
)

func ok[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func second[T any](_ T, err error) error { return err }

// sentence has a few common words and many rare ones, as speech does.
func sentence(random *rand.Rand, words int) string {
	text, zipf := []string{"The", "service"}, rand.NewZipf(random, 1.1, 2, 20000)
	for range words {
		word := ""
		for n := zipf.Uint64() + 100; n > 0; n /= 60 {
			word += string("bdfgklmnprtv"[n%12]) + string("aeiou"[n%60/12])
		}
		text = append(text, word)
	}
	return strings.Join(text, " ")
}

// talk logs n turns, half of them in the conversation "long".
func talk(m nodetest.Machine, n int, seed uint64) {
	random, events := rand.New(rand.NewPCG(seed, 3)), make([]journal.Event, n)
	for i := range events {
		events[i] = journal.Event{ID: fmt.Sprint(i), Source: "test", Session: "long", Content: sentence(random, 30)}
		if i%2 == 1 {
			events[i].Session = fmt.Sprint(i / 100)
		}
	}
	ok(m.Journal.Log(m.Named("shop"), events))
}

func fact(summary string) map[string]string {
	return map[string]string{store.FieldProject: "shop", store.FieldType: "fact", store.FieldSummary: summary, store.FieldTS: "2026-01-01T00:00:00Z"}
}

// An editing gives the next op of a record, after those that it has. Its stamp, and by default its parent, are filled in.
type editing func(ops []crdt.Op) crdt.Op

func rewording(ops []crdt.Op) crdt.Op { return crdt.Op{Set: fact(fmt.Sprint("Wording ", len(ops)))} }

// racing is two machines that meet after every fifty edits.
func racing(ops []crdt.Op) crdt.Op {
	op, n := rewording(ops), len(ops)
	if n >= 2 {
		op.Parents = []crdt.OpID{ops[n-2].ID}
	}
	if n%50 == 25 {
		op.Parents = append(op.Parents, ops[n-1].ID)
	}
	return op
}

func retagging(ops []crdt.Op) crdt.Op {
	op := rewording(ops)
	crdt.SetElements(op.Set, store.SetTags, []string{fmt.Sprint("t", len(ops))}, []string{fmt.Sprint("t", len(ops)+1)})
	return op
}

// judging proposes, and approves or declines, by turns.
func judging(ops []crdt.Op) crdt.Op {
	op, n := rewording(ops), len(ops)
	if n%2 == 1 {
		op.Set[store.FieldProposed] = "1"
	} else if n > 0 {
		op.Set = map[string]string{store.VerdictPrefix + ops[n-1].ID.String(): []string{"yes", "no"}[n/2%2]}
	}
	return op
}

func resetting(ops []crdt.Op) crdt.Op {
	return crdt.Op{UID: crdt.DeriveUID("setting", "often"), Set: map[string]string{"kind": "setting", "key": "often", "value": fmt.Sprint(len(ops))}}
}

func (next editing) write(m nodetest.Machine, n int) crdt.UID {
	var ops []crdt.Op
	for uid := crdt.NewUID(); len(ops) < n; {
		op := next(ops)
		if op.Time, op.Stamp = time.Now().UnixMilli(), crdt.Stamp(2+len(ops)); op.UID == (crdt.UID{}) {
			op.UID = uid
		}
		if op.Parents == nil && len(ops) > 0 {
			op.Parents = []crdt.OpID{ops[len(ops)-1].ID}
		}
		ops = append(ops, ok(crdt.Decode(op.Encode())))
	}
	applyAll(m, ops)
	return ops[0].UID
}

func applyAll(m nodetest.Machine, ops []crdt.Op) {
	require.NoError(m.T, m.Store.Write(func(tx *store.Tx) error {
		tx.InBulk()
		return tx.Together(func() error {
			for _, op := range ops {
				ok(tx.Apply(store.Personal, op.Encode(), store.Origin{}))
			}
			return nil
		})
	}))
}

// A lining ties the i-th of some records to the others.
type lining func(set map[string]string, uids []crdt.UID, i int)

func unrelated(map[string]string, []crdt.UID, int) {}

func onTopic(set map[string]string, _ []crdt.UID, _ int) { set[store.FieldTopic] = "queues" }

func onTopics(set map[string]string, _ []crdt.UID, i int) { set[store.FieldTopic] = fmt.Sprint("t", i) }

func inChain(set map[string]string, uids []crdt.UID, i int) {
	if i > 0 {
		set[store.FieldSupersedes] = uids[i-1].String()
	}
	if i+1 < len(uids) {
		set[store.FieldStatus], set[store.FieldSupersededBy] = store.Superseded, uids[i+1].String()
	}
}

func (tie lining) write(m nodetest.Machine, n int) (ids []request.ID) {
	random, uids, ops := rand.New(rand.NewPCG(2, 2)), make([]crdt.UID, n), make([]crdt.Op, n)
	for i := range uids {
		uids[i] = crdt.NewUID()
	}
	for i, uid := range uids {
		set := fact(sentence(random, 12))
		set[store.FieldDetail], set[store.FieldTS] = sentence(random, 30), time.Unix(1.7e9+int64(i), 0).Format(time.RFC3339)
		tie(set, uids, i)
		ops[i], ids = crdt.Next(uid, nil, set, time.Now().UnixMilli()), append(ids, request.ID(uid.String()))
	}
	applyAll(m, ops)
	return ids
}

func pairWith(m nodetest.Machine) nodetest.Machine {
	peer := nodetest.New(m.T)
	mine, theirs := ok(m.Replica()), ok(peer.Replica())
	require.NoError(m.T, theirs.Adopt(mine.Device(), ok(mine.Admit(theirs.Device(), ok(theirs.JoinRequest())))))
	return peer
}

// deliver seals, and returns what has the peer take the entries that it lacks: in no order, a frame at a time.
func deliver(m, peer nodetest.Machine) func() error {
	mine, theirs := ok(m.Replica()), ok(peer.Replica())
	ok(mine.Seal())
	space := ok(mine.Spaces())[0].ID
	roster := ok(m.Store.Rosters())[0].Num
	ids := slices.DeleteFunc(ok(m.Store.LiveEntries(roster)), func(id [32]byte) bool { return ok(peer.Store.HasEntry(id)) })
	slices.SortFunc(ids, func(a, b [32]byte) int { return slices.Compare(a[:], b[:]) })
	bodies := ok(m.Store.EntryBodies(roster, store.Live, ids))
	return func() error {
		round, port := theirs.Begin(space), ok(theirs.OpenMailbox(space))
		for frame := range slices.Chunk(bodies, 1000) {
			require.NoError(m.T, port.Put(reconcile.Entries, frame))
		}
		return round.End(mine.Device())
	}
}

// A job makes n of something on a machine, and has measure run what is to grow no faster than n.
type job func(m nodetest.Machine, n int, measure func(step string, on nodetest.Machine, run func() error))

func edited(kind editing) job {
	return func(m nodetest.Machine, n int, measure func(string, nodetest.Machine, func() error)) {
		peer, uid := pairWith(m), kind.write(m, n)
		travel(m, peer, measure)
		measure("rebuild", m, func() error { return second(m.Rebuild()) })
		if len(ok(m.Store.RecordsByUID(uid.String()))) == 0 {
			return
		}
		one := node.One{ID: request.ID(uid.String())}
		measure("history", m, func() error { return second(m.Show(node.Show{One: one, History: true, Reading: nodetest.Shop})) })
		measure("conflicts, inbox", m, func() error {
			ok(m.Conflicts(node.Conflicts{Limit: 10, Reading: nodetest.Shop}))
			return second(m.Inbox(node.Inbox{Limit: 10, Reading: nodetest.Shop}))
		})
		measure("export", m, func() error { return m.Transfer.Export(io.Discard, nil) })
		measure("one edit", m, func() error { m.Reword(uid.String(), "The last word"); return nil })
		measure("forget", m, func() error { m.Erase(uid.String()); return second(ok(m.Replica()).Seal()) })
		measure("tombstone", peer, deliver(m, peer))
		measure("bin", peer, func() error { return second(peer.Bin(node.Bin{Reading: nodetest.Shop})) })
	}
}

func travel(m, peer nodetest.Machine, measure func(string, nodetest.Machine, func() error)) {
	measure("seal", m, func() error { return second(ok(m.Replica()).Seal()) })
	measure("receive", peer, deliver(m, peer))
	other := nodetest.New(m.T)
	measure("merge", other, func() error { return second(other.Transfer.Merge(m.Store.Path(), nil, false)) })
}

func lined(kind lining) job {
	return func(m nodetest.Machine, n int, measure func(string, nodetest.Machine, func() error)) {
		peer, ids := pairWith(m), kind.write(m, n)
		for _, on := range []nodetest.Machine{m, peer} {
			talk(on, n, 0)
		}
		ok(m.Transfer.ExportMarkdown(m.Path("export"), nil))
		travel(m, peer, measure)
		measure("rebuild", m, func() error { return second(m.Rebuild()) })
		// A rebuild leaves the passages to be made again in the background, which would count towards the next step.
		ok(0, m.History.Digest(m.T.Context(), nil))
		measure("one add", m, func() error { m.Put(node.Add{Summary: "The last word", Topic: "queues"}); return nil })
		other, lines := nodetest.New(m.T), m.Export(nil)
		measure("import", other, func() error { other.Import(other.Named("shop"), lines); return nil })
		measure("tidy", m, func() error { return second(m.Tidy(node.Tidy{Reading: nodetest.Shop})) })
		measure("archive", other, func() error { return second(other.ArchiveAll(ids[:n/5], "Over", other.Work)) })
		measure("forget", m, func() error { return second(m.ForgetAll(ids[:n/5], node.Forget{Writing: m.Work})) })
		measure("tombstones", peer, deliver(m, peer))
		measure("purge", peer, func() error { _, _, err := peer.Purge(); return err })
		measure("mask", other, func() error { return mask(other) })
	}
}

func mask(m nodetest.Machine) error {
	for _, s := range journal.Settings() {
		if s.Key == "mask.words" {
			return m.Journal.Change(s, "service", func(string) error { return nil })
		}
	}
	panic("no such setting")
}

func logged(m nodetest.Machine, n int, measure func(string, nodetest.Machine, func() error)) {
	peer := pairWith(m)
	measure("log", m, func() error { talk(m, n, 0); return nil })
	measure("share", m, func() error { return second(m.Journal.ShareEvents(true)) })
	require.NoError(m.T, deliver(m, peer)())
	measure("prune --session", m, func() error { return second(m.Journal.Delete(m.Named("shop"), journal.Delete{Session: "long"})) })
	measure("tombstones", peer, deliver(m, peer))
	m = nodetest.New(m.T)
	talk(m, n, 0)
	measure("mask", m, func() error { return mask(m) })
	measure("prune", m, func() error { ok(m.Journal.Prune(journal.Filter{AnyKind: true}, false)); return m.Store.Scrub() })
}

func proposed(m nodetest.Machine, n int, measure func(string, nodetest.Machine, func() error)) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 2 * n {
		ok(m.Propose(node.Add{Type: "fact", Summary: sentence(random, 12), Writing: m.Work}))
	}
	var all []node.Approve
	measure("inbox", m, func() error {
		for _, p := range ok(m.Inbox(node.Inbox{Limit: -1, Reading: nodetest.Shop})).Proposals {
			all = append(all, node.Approve{Reject: node.Reject{One: node.One{ID: request.ID(p.UID)}, Version: p.Version}})
		}
		return nil
	})
	measure("approve", m, func() error { return second(m.ApproveAll(all[:n])) })
	measure("reject", m, func() error {
		for _, p := range all[n:] {
			ok(m.Reject(p.Reject))
		}
		return nil
	})
}

func teamed(m nodetest.Machine, n int, measure func(string, nodetest.Machine, func() error)) {
	lining(onTopics).write(m, n)
	r := ok(m.Replica())
	require.NoError(m.T, r.CreateTeam("core", "me"))
	measure("share --existing", m, func() error {
		return second(m.As(record.Caller{Ask: func(record.Question) (bool, error) { return true, nil }}).ShareProject(m.Named("shop"), ok(r.Team("core")), true))
	})
	measure("hold", m, func() error { return second(m.Hold(m.Named("shop"), store.HoldTeammates)) })
	measure("link", m, func() error { return second(m.Projects.Link(m.Folder("fork").Folder, "shop")) })
	var ids []request.ID
	for _, r := range ok(m.Store.List(store.Filter{}, n/5)) {
		ids = append(ids, nodetest.ID(r))
	}
	measure("forget", m, func() error { return second(m.ForgetAll(ids, node.Forget{Writing: m.Work})) })
}

func unpaired(m nodetest.Machine, n int, measure func(string, nodetest.Machine, func() error)) {
	peer, since := pairWith(m), time.Now()
	lining(unrelated).write(peer, n)
	editing(rewording).write(peer, n)
	require.NoError(m.T, deliver(peer, m)())
	r := ok(m.Replica())
	measure("unpair --since", m, func() error {
		return second(r.Unpair(ok(peer.Replica()).Device().String(), replica.RemoveOptions{Since: since}))
	})
	measure("aside --adopt", m, func() error { return second(r.Reclaim(func(replica.Aside) bool { return true })) })
	require.Equal(m.T, n+1, ok(m.Store.Count(store.Filter{})))
}
