package crdt

import (
	"cmp"
	"slices"
)

// A graph is the ops of one record, linked by their parents. It names an op by its place in ops.
type graph struct {
	ops      []*Op   // distinct, by (stamp, id)
	parents  [][]int // a missing parent ends its line
	children []int   // how many each has
	// causal has every op after its ancestors. Stamps alone do not promise that.
	causal []int
}

func newGraph(ops []Op) graph {
	g := graph{ops: make([]*Op, len(ops))}
	links := 0
	for i := range ops {
		g.ops[i], links = &ops[i], links+len(ops[i].Parents)
	}
	slices.SortFunc(g.ops, func(a, b *Op) int {
		if a.Stamp != b.Stamp {
			return cmp.Compare(a.Stamp, b.Stamp)
		}
		return compareIDs(a.ID, b.ID)
	})
	g.ops = slices.CompactFunc(g.ops, func(a, b *Op) bool { return a.ID == b.ID })
	places := make(map[OpID]int, len(g.ops))
	for i, op := range g.ops {
		places[op.ID] = i
	}
	g.parents, g.children = make([][]int, len(g.ops)), make([]int, len(g.ops))
	room := make([]int, 0, links)
	for i, op := range g.ops {
		for _, id := range op.Parents {
			if p, ok := places[id]; ok {
				room = append(room, p)
				g.children[p]++
			}
		}
		g.parents[i], room = room, room[len(room):]
	}

	g.causal = make([]int, 0, len(g.ops))
	waiting := slices.Clone(g.children)
	for i, children := range waiting {
		if children == 0 {
			g.causal = append(g.causal, i)
		}
	}
	for done := 0; done < len(g.causal); done++ {
		for _, p := range g.parents[g.causal[done]] {
			if waiting[p]--; waiting[p] == 0 {
				g.causal = append(g.causal, p)
			}
		}
	}
	slices.Reverse(g.causal)
	return g
}

// lanes is how many questions one walk of the graph answers. Every tag and
// verdict is a field, so a walk for each field would cost the square of the ops.
const lanes = 64

// marks has a set of ops in each lane.
type marks []uint64

func (g graph) noMarks() marks { return make(marks, len(g.ops)) }

func (m marks) set(op, lane int) { m[op] |= 1 << lane }

func (m marks) has(op, lane int) bool { return m[op]&(1<<lane) != 0 }

// ancestors marks, lane by lane, every op that one of from had seen.
func (g graph) ancestors(from marks) marks {
	seen := g.noMarks()
	for _, i := range slices.Backward(g.causal) {
		for _, p := range g.parents[i] {
			seen[p] |= seen[i] | from[i]
		}
	}
	return seen
}

// descendants marks, lane by lane, every op whose author had seen one of from.
func (g graph) descendants(from marks) marks {
	saw := g.noMarks()
	for _, i := range g.causal {
		for _, p := range g.parents[i] {
			saw[i] |= saw[p] | from[p]
		}
	}
	return saw
}

// saw reports whether the author of one op had seen another. It walks the whole graph.
func (g graph) saw(later, earlier int) bool {
	from := g.noMarks()
	from.set(later, 0)
	return g.ancestors(from).has(earlier, 0)
}
