package reconcile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"

	"engrim/scripts/e2e/allocs"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// memory is a Store whose gate admits the peer while it holds "admit" and not "remove".
type memory struct {
	sets  [2]Set
	items map[ID][]byte
	drop  func(item []byte) bool
	fail  error
	puts  [2]int
}

func newMemory(roster ...string) *memory {
	m := &memory{items: map[ID][]byte{}}
	for _, record := range roster {
		m.add(Roster, []byte(record))
	}
	return m
}

func (m *memory) add(kind Kind, items ...[]byte) *memory {
	var ids []ID
	for _, item := range items {
		if m.drop == nil || !m.drop(item) {
			id := sha256.Sum256(item)
			m.items[id], ids = item, append(ids, id)
		}
	}
	m.sets[kind] = m.sets[kind].With(ids...)
	return m
}

func (m *memory) Set(kind Kind) (Set, error) { return m.sets[kind], nil }

func (m *memory) Get(_ Kind, ids []ID) (items [][]byte, _ error) {
	for _, id := range ids {
		items = append(items, m.items[id])
	}
	return items, nil
}

func (m *memory) Put(kind Kind, items [][]byte) error {
	if m.fail == nil {
		m.puts[kind]++
		m.add(kind, items...)
	}
	return m.fail
}

func (m *memory) gate() error {
	switch roster := m.sets[Roster]; {
	case roster.Has(sha256.Sum256([]byte("remove"))):
		return ErrRemoved
	case !roster.Has(sha256.Sum256([]byte("admit"))):
		return ErrStranger
	}
	return nil
}

func (m *memory) responder() *Responder {
	return &Responder{Open: func(ID) (Store, Gate, error) { return m, m.gate, nil }}
}

func numbered(from, to int) (items [][]byte) {
	for i := from; i < to; i++ {
		items = append(items, fmt.Appendf(nil, "entry %d", i))
	}
	return items
}

// meet runs a round and returns the bytes that crossed, too.
func meet(t testing.TB, a, b *memory) (result Result, traffic int, err error) {
	exchange := Local(b.responder())
	result, err = Run(ID{}, a, a.gate, func(request []byte) ([]byte, error) {
		reply, err := exchange(request)
		require.LessOrEqual(t, max(len(request), len(reply)), MaxFrame)
		traffic += len(request) + len(reply)
		return reply, err
	}, nil)
	return result, traffic, err
}

func TestSetDependsOnItsIDsAlone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var set Set
	model := map[ID]bool{}
	for range 400 {
		ids := make([]ID, random.IntN(60))
		for i := range ids {
			// Few distinct values, with long common prefixes.
			ids[i] = ID{0: byte(random.IntN(3)), 31: byte(random.IntN(100))}
		}
		before, digest, add := set, set.Digest(), random.IntN(2) == 0
		if set = set.Without(ids...); add {
			set = before.With(ids...)
		}
		var want []ID
		for _, id := range ids {
			model[id] = add
			require.Equal(t, add, set.Has(id))
		}
		for id, held := range model {
			if held {
				want = append(want, id)
			}
		}
		require.Equal(t, sorted(want), set.IDs())
		require.Equal(t, NewSet(want).Digest(), set.Digest())
		require.Equal(t, digest, NewSet(before.IDs()).Digest(), "the earlier set was changed")
	}
}

func TestRoundMovesExactlyTheDifference(t *testing.T) {
	for _, c := range [][3]int{{0, 0, 0}, {0, 1, 0}, {0, 0, 3000}, {0, 3000, 0}, {32, 1, 1}, {5000, 40, 700}} {
		shared, onlyA, onlyB := c[0], c[1], c[2]
		a := newMemory("admit").add(Entries, numbered(-onlyA, shared)...)
		b := newMemory("admit").add(Entries, numbered(0, shared+onlyB)...)
		responder := b.responder()
		var last Progress
		result, err := Run(ID{}, a, a.gate, Local(responder), func(p Progress) { last = p })
		require.NoError(t, err)
		summary, err := Summary(b)
		require.NoError(t, err)
		assert.Equal(t, Result{Progress{Sent: onlyA, Received: onlyB}, true, summary}, result)
		assert.Equal(t, result.Progress, last)
		assert.Equal(t, shared+onlyA+onlyB, b.sets[Entries].Len())
		theirs, done := responder.Result()
		assert.True(t, done)
		assert.Equal(t, Result{Progress{Sent: onlyB, Received: onlyA}, true, summary}, theirs)
	}
}

func TestOneChangeAmongManyIsCheap(t *testing.T) {
	a := newMemory("admit").add(Entries, numbered(0, 100_000)...)
	b := newMemory("admit")
	b.sets = a.sets
	a.add(Entries, []byte("new"))
	result, traffic, err := meet(t, a, b)
	require.NoError(t, err)
	assert.True(t, result.Equal)
	assert.Less(t, traffic, 20_000)
}

func TestLargeItems(t *testing.T) {
	a, b := newMemory("admit"), newMemory("admit")
	for i := range byte(3) {
		a.add(Entries, bytes.Repeat([]byte{i}, MaxItem)).add(Roster, bytes.Repeat([]byte{10 + i}, MaxItem/2))
		b.add(Entries, bytes.Repeat([]byte{20 + i}, MaxItem)).add(Roster, bytes.Repeat([]byte{30 + i}, MaxItem))
	}
	a.add(Entries, make([]byte, MaxItem+1))
	result, _, err := meet(t, a, b)
	require.NoError(t, err)
	assert.Equal(t, Progress{Sent: 3, Received: 3}, result.Progress, "all but the oversized one")
	assert.Equal(t, []int{1, 1}, []int{a.puts[Roster], b.puts[Roster]}, "the roster comes in one call")
}

func TestRoundEndsWhenItemsAreDropped(t *testing.T) {
	a := newMemory("admit").add(Entries, numbered(0, 900)...)
	b := newMemory("admit").add(Entries, numbered(900, 1800)...)
	a.drop = func(item []byte) bool { return bytes.HasSuffix(item, []byte("0")) }
	b.drop = func([]byte) bool { return true }
	delete(b.items, sha256.Sum256([]byte("entry 901")))
	result, _, err := meet(t, a, b)
	require.NoError(t, err)
	assert.False(t, result.Equal)
	assert.Equal(t, 900+809, a.sets[Entries].Len())
}

func TestMembership(t *testing.T) {
	for name, c := range map[string]struct {
		a, b   []string
		err    error
		remote bool
	}{
		"the responder learns of the admission": {a: []string{"admit"}},
		"the initiator learns of the admission": {b: []string{"admit"}},
		"strangers":                             {a: []string{"x"}, b: []string{"y"}, err: ErrStranger, remote: true},
		"the responder knows of a removal":      {a: []string{"admit"}, b: []string{"admit", "remove"}, err: ErrRemoved, remote: true},
		"the initiator knows of a removal":      {a: []string{"admit", "remove"}, b: []string{"admit"}, err: ErrRemoved},
	} {
		t.Run(name, func(t *testing.T) {
			a := newMemory(c.a...).add(Entries, []byte("a"))
			b := newMemory(c.b...).add(Entries, []byte("b"))
			result, _, err := meet(t, a, b)
			require.ErrorIs(t, err, c.err)
			assert.Equal(t, c.err == nil, result.Equal)
			assert.Equal(t, c.remote, Refused(err) != nil)
			if c.err != nil {
				assert.Len(t, a.items, len(c.a)+1)
				assert.Len(t, b.items, len(c.b)+1)
			}
		})
	}
}

func TestStrangerThatIgnoresTheRefusalGetsNothing(t *testing.T) {
	b := newMemory("x").add(Entries, []byte("b"))
	id := sha256.Sum256([]byte("b"))
	for _, request := range []frame{
		{verb: verbRanges, parts: [][]byte{{}}},
		{verb: verbGet, kind: Entries, parts: [][]byte{id[:]}},
		{verb: verbPut, kind: Entries, parts: [][]byte{[]byte("a")}},
		{verb: verbDone},
	} {
		r := b.responder()
		_, err := r.Handle(frame{verb: verbHello, parts: [][]byte{id[:]}}.encode())
		require.NoError(t, err)
		_, err = r.Handle(request.encode())
		assert.ErrorIs(t, err, ErrStranger)
	}
}

func TestUnknownSpaceLooksLikeAClosedOne(t *testing.T) {
	r := &Responder{Open: func(ID) (Store, Gate, error) { return nil, nil, ErrStranger }}
	a, ended := newMemory("admit"), 0
	_, err := Run(ID{}, a, a.gate, func(request []byte) ([]byte, error) {
		require.Zero(t, ended, "the responder hung up before the last refusal")
		reply, err := r.Handle(request)
		if err != nil {
			ended++
		}
		return reply, nil
	}, nil)
	assert.ErrorIs(t, err, ErrStranger)
	assert.Equal(t, 1, ended)
}

func TestOnlyRefusalsAreToldToThePeer(t *testing.T) {
	a := newMemory("admit").add(Entries, []byte("a"))
	b := newMemory("admit").add(Entries, []byte("b"))
	b.fail = &Refusal{Code: CodeQuota, Text: "full\x1b[2J"}
	result, _, err := meet(t, a, b)
	assert.EqualError(t, err, "the other side refused: full [2J")
	assert.Equal(t, 1, result.Received, "a full peer still serves")

	b.fail = errors.New("/home/me/memory.db is broken")
	_, _, err = meet(t, a, b)
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "/home")
}

func TestBadFrames(t *testing.T) {
	hello := frame{verb: verbHello, parts: [][]byte{make([]byte, 32)}}.encode()
	for name, c := range map[string]struct {
		data []byte
		err  error
	}{
		"empty":          {nil, ErrMalformed},
		"truncated":      {hello[:len(hello)-1], ErrMalformed},
		"oversized":      {append([]byte{Version}, make([]byte, MaxFrame)...), ErrMalformed},
		"too many parts": {frame{verb: verbHello, parts: make([][]byte, maxBatch+1)}.encode(), ErrMalformed},
		"newer":          {append([]byte{Version + 1}, hello[1:]...), ErrVersion},
		"no hello":       {frame{verb: verbDone}.encode(), ErrMalformed},
	} {
		reply, err := newMemory("admit").responder().Handle(c.data)
		assert.ErrorIs(t, err, c.err, name)
		out, err := decode(reply)
		require.NoError(t, err)
		assert.ErrorIs(t, out.refusal(), c.err, name)
	}
}

func TestEndlessTreeIsRefused(t *testing.T) {
	for _, width := range []int{1, fanout} {
		split := append([]byte{rangeSplit}, make([]byte, fanout*32)...)
		copy(split[1:], bytes.Repeat([]byte{7}, width*32))
		a := newMemory("admit")
		_, err := Run(ID{}, a, a.gate, func(request []byte) ([]byte, error) {
			f, _ := decode(request)
			if f.verb == verbHello {
				f.parts = make([][]byte, 2)
			}
			for i := range f.parts {
				f.parts[i] = split
			}
			return f.encode(), nil
		}, nil)
		assert.ErrorIs(t, err, ErrMalformed)
	}
}

func TestStrangerCannotFillMemoryWithEmptyRecords(t *testing.T) {
	r := newMemory().responder()
	_, err := r.Handle(frame{verb: verbHello, parts: [][]byte{make([]byte, 32)}}.encode())
	require.NoError(t, err)
	empties := frame{verb: verbPut, n: 1, parts: make([][]byte, maxBatch)}.encode()
	allocs.Within(t, maxRoster, func() {
		for err == nil {
			_, err = r.Handle(empties)
		}
	})
	assert.ErrorIs(t, err, ErrMalformed)
}

func TestLaterVersionMayAddPartsToHelloAndDone(t *testing.T) {
	extend := func(data []byte) []byte {
		f, err := decode(data)
		require.NoError(t, err)
		if f.verb == verbHello || f.verb == verbDone {
			f.parts = append(f.parts, []byte("later"))
		}
		return f.encode()
	}
	a, responder := newMemory("admit").add(Entries, []byte("a")), newMemory("admit").responder()
	result, err := Run(ID{}, a, a.gate, func(request []byte) ([]byte, error) {
		reply, err := responder.Handle(extend(request))
		return extend(reply), err
	}, nil)
	require.NoError(t, err)
	theirs, _ := responder.Result()
	assert.True(t, result.Equal && theirs.Equal)
}

func TestUnknownRefusalIsAFailureWithItsText(t *testing.T) {
	err := ReadRefusal(frame{n: 256 + int(CodeRemoved), parts: [][]byte{[]byte("closed for the night")}}.encode())
	assert.Equal(t, &Refusal{Code: CodeFailed, Text: "closed for the night", Remote: true}, err)
}

func BenchmarkOneChangeAmong100k(b *testing.B) {
	x := newMemory("admit").add(Entries, numbered(0, 100_000)...)
	y := newMemory("admit")
	y.sets = x.sets
	total := 0
	for i := 0; b.Loop(); i++ {
		x.add(Entries, fmt.Appendf(make([]byte, 1000), "%d", i))
		_, traffic, err := meet(b, x, y)
		require.NoError(b, err)
		total += traffic
	}
	b.ReportMetric(float64(total)/float64(b.N), "bytes/round")
}

func TestJoinerFetchesARosterTooLargeToPut(t *testing.T) {
	joiner, member := newMemory("admit"), newMemory("admit")
	for i := range byte(maxRoster/MaxItem + 1) {
		member.add(Roster, bytes.Repeat([]byte{i}, MaxItem))
	}
	_, err := Run(ID{}, member, member.gate, Local(joiner.responder()), nil)
	require.ErrorIs(t, err, ErrMalformed)
	result, err := Run(ID{}, joiner, joiner.gate, Local(member.responder()), nil)
	require.NoError(t, err)
	assert.True(t, result.Equal)
}

func TestWhatAnotherRoundHasBroughtIsNotFetched(t *testing.T) {
	all := numbered(0, 5*maxBatch)
	joiner, peer := newMemory("admit"), newMemory("admit").add(Entries, all...)
	result, err := Run(ID{}, joiner, joiner.gate, Local(peer.responder()), func(Progress) { joiner.add(Entries, all[100:]...) })
	require.NoError(t, err)
	assert.True(t, result.Equal)
	assert.Zero(t, result.Left)
	assert.LessOrEqual(t, result.Received, maxBatch+100)
}
