package crdt

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"engrim/scripts/e2e/allocs"
)

func decoded(t *testing.T, op Op) Op {
	op, err := Decode(op.Encode())
	require.NoError(t, err)
	return op
}

// tangle returns ops with any parents, some missing, and for odd seeds with stamps that ignore them.
func tangle(t *testing.T, seed uint64) (ops []Op) {
	r := rand.New(rand.NewPCG(seed, 2))
	fields, most := []int{3, 3, 3 * lanes}[seed%3], []int{2, 3, lanes}[seed%3]
	for i := range 1 + r.IntN(25) {
		op := Op{Time: int64(i), Stamp: Stamp(i), Set: map[string]string{}}
		if seed%2 == 1 {
			op.Stamp = Stamp(r.IntN(6))
		}
		for range min(i, r.IntN(4)) {
			op.Parents = append(op.Parents, ops[max(0, i-1-r.IntN(5))].ID)
		}
		for range r.IntN(most + 1) {
			op.Set[fmt.Sprint("f", r.IntN(fields))] = []string{"", "a", "b", "c"}[r.IntN(4)]
		}
		ops = append(ops, decoded(t, op))
	}
	return slices.DeleteFunc(ops, func(Op) bool { return r.IntN(10) == 0 })
}

func TestMergeAndHistoryAgreeWithTheirDefinitions(t *testing.T) {
	for seed := range uint64(600) {
		ops := tangle(t, seed)
		require.Equal(t, plainMerge(ops), Merge(ops), "seed %d", seed)
		require.Equal(t, plainHistory(ops), History(ops), "seed %d", seed)
	}
}

func TestALongHistoryCostsInProportion(t *testing.T) {
	var ops []Op
	for i := range 3000 { // each takes a tag off, puts a new one on and passes a verdict
		op := Op{Stamp: Stamp(i), Set: map[string]string{"summary": fmt.Sprint(i), fmt.Sprint("tag:", i-1): "", fmt.Sprint("tag:", i): "0", fmt.Sprint("verdict:", i): "yes"}}
		if i > 0 {
			op.Parents = []OpID{ops[i-1].ID}
		}
		ops = append(ops, decoded(t, op))
	}
	allocs.Within(t, 3000*len(ops), func() { require.Equal(t, []string{"2999"}, Elements(Merge(ops).Fields, "tag")) })
	allocs.Within(t, 3000*len(ops), func() {
		require.Equal(t, map[string]string{"summary": "2999", "tag:2999": "0"}, History(ops, "verdict:")[2999].Fields)
	})
}

// What follows spells the rules out field by field, whatever that costs.

func plainMerge(ops []Op) Record {
	if slices.ContainsFunc(ops, func(op Op) bool { return op.Forget }) {
		return Record{Forgotten: true}
	}
	g := newPlainGraph(ops)
	writers := map[string][]*Op{}
	for _, op := range g.ops {
		for field := range op.Set {
			writers[field] = append(writers[field], op)
		}
	}
	rec := Record{Fields: make(map[string]string, len(writers)), Writer: make(map[string]OpID, len(writers))}
	resolutions := map[*Op]bool{}
	for i, resolves := range newGraph(ops).resolutions() {
		resolutions[g.ops[i]] = resolves
	}
	for _, field := range slices.Sorted(maps.Keys(writers)) {
		rivals := g.newest(writers[field])
		winner := rivals[len(rivals)-1]
		rec.Fields[field], rec.Writer[field] = winner.Set[field], winner.ID
		for _, loser := range g.unresolved(field, winner, rivals[:len(rivals)-1], resolutions) {
			rec.Conflicts = append(rec.Conflicts, Conflict{field, loser.Set[field], loser.ID})
		}
	}
	return rec
}

func plainHistory(ops []Op) []Step {
	g := newPlainGraph(ops)
	saw := make(map[*Op]map[*Op]bool, len(g.ops))
	for _, op := range g.ops {
		saw[op] = g.ancestors(op)
	}
	steps := make([]Step, len(g.ops))
	for i, op := range g.ops {
		steps[i] = Step{Op: *op, Fields: map[string]string{}}
		for _, earlier := range g.ops {
			if saw[op][earlier] {
				maps.Copy(steps[i].Fields, earlier.Set)
			}
		}
		maps.Copy(steps[i].Fields, op.Set)
		maps.DeleteFunc(steps[i].Fields, func(_, value string) bool { return value == "" })
		for _, field := range slices.Sorted(maps.Keys(op.Set)) {
			next := slices.IndexFunc(g.ops[i+1:], func(later *Op) bool { _, sets := later.Set[field]; return sets })
			if later := g.ops[i+1+next]; next >= 0 && !saw[later][op] && later.Set[field] != op.Set[field] {
				steps[i].Lost = append(steps[i].Lost, field)
			}
		}
	}
	return steps
}

type plainGraph struct {
	ops  []*Op // distinct, by (stamp, id)
	byID map[OpID]*Op
}

func newPlainGraph(ops []Op) plainGraph {
	g := plainGraph{byID: make(map[OpID]*Op, len(ops))}
	for i := range ops {
		if op := &ops[i]; g.byID[op.ID] == nil {
			g.byID[op.ID] = op
			g.ops = append(g.ops, op)
		}
	}
	slices.SortFunc(g.ops, func(a, b *Op) int {
		return cmp.Or(cmp.Compare(a.Stamp, b.Stamp), compareIDs(a.ID, b.ID))
	})
	return g
}

func (g plainGraph) ancestors(from ...*Op) map[*Op]bool {
	seen := map[*Op]bool{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		for _, id := range todo[0].Parents {
			if p := g.byID[id]; p != nil && !seen[p] {
				seen[p] = true
				todo = append(todo, p)
			}
		}
	}
	return seen
}

func (g plainGraph) newest(ops []*Op) []*Op {
	if len(ops) < 2 {
		return ops
	}
	seen := g.ancestors(ops...)
	return slices.DeleteFunc(slices.Clone(ops), func(op *Op) bool { return seen[op] })
}

func (g plainGraph) descendants(from *Op) (found []*Op) {
	children := map[OpID][]*Op{}
	for _, op := range g.ops {
		for _, id := range op.Parents {
			children[id] = append(children[id], op)
		}
	}
	seen := map[*Op]bool{}
	for todo := []*Op{from}; len(todo) > 0; todo = todo[1:] {
		for _, child := range children[todo[0].ID] {
			if !seen[child] {
				seen[child] = true
				todo, found = append(todo, child), append(found, child)
			}
		}
	}
	return found
}

func (g plainGraph) unresolved(field string, winner *Op, losers []*Op, resolutions map[*Op]bool) []*Op {
	if len(losers) == 0 {
		return nil
	}
	known := map[string]bool{}
	for op := range g.ancestors(winner) {
		if value, ok := op.Set[field]; ok {
			known[value] = true
		}
	}
	resolved := g.ancestors(slices.DeleteFunc(g.descendants(winner), func(op *Op) bool { return !resolutions[op] })...)
	return slices.DeleteFunc(slices.Clone(losers), func(loser *Op) bool {
		value := loser.Set[field]
		return resolved[loser] || value == winner.Set[field] || len(loser.Parents) == 0 && known[value]
	})
}
