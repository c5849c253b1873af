package crdt

import (
	"cmp"
	"maps"
	"slices"
	"sync"
)

// A Record is what a set of ops amounts to.
type Record struct {
	// Forgotten reports a tombstone among the ops. Nothing else is set then.
	Forgotten bool
	// Fields holds the winning value of every field, known to this release or not.
	Fields map[string]string
	// Writer names the op that won each field.
	Writer map[string]OpID
	// Conflicts lists, in field order, the concurrent changes that nobody has resolved: by
	// writing that field with both values in view, or by a resolution, which is an op that sets nothing.
	Conflicts []Conflict
}

// A Conflict is a value that lost to one written without knowledge of it.
type Conflict struct {
	Field string
	Value string // the losing value
	Op    OpID   // the op that wrote it
}

// Merge derives a record from its ops, which must come from [Decode].
//
// Each field goes to the last writer by (stamp, op id), except that an op never
// loses to its ancestor. A tombstone beats everything.
func Merge(ops []Op) Record {
	if slices.ContainsFunc(ops, func(op Op) bool { return op.Forget }) {
		return Record{Forgotten: true}
	}
	g := newGraph(ops)
	writers := map[string][]int{}
	for i, op := range g.ops {
		for field := range op.Set {
			writers[field] = append(writers[field], i)
		}
	}
	rec := Record{Fields: make(map[string]string, len(writers)), Writer: make(map[string]OpID, len(writers))}
	take := func(field string, winner *Op) { rec.Fields[field], rec.Writer[field] = winner.Set[field], winner.ID }
	var races []race
	for field, ops := range writers {
		if len(ops) == 1 {
			take(field, g.ops[ops[0]])
		} else {
			races = append(races, race{field: field, writers: ops})
		}
	}
	slices.SortFunc(races, func(a, b race) int { return cmp.Compare(a.field, b.field) })
	resolutions := sync.OnceValue(g.resolutions)
	for some := range slices.Chunk(races, lanes) {
		g.decide(some)
		g.excuse(some, resolutions)
		for _, r := range some {
			take(r.field, g.ops[r.winner])
			for _, i := range r.losers {
				rec.Conflicts = append(rec.Conflicts, Conflict{r.field, g.ops[i].Set[r.field], g.ops[i].ID})
			}
		}
	}
	return rec
}

// A race is a field that several ops set. They are given by their places in the graph.
type race struct {
	field   string
	writers []int
	winner  int
	losers  []int // with another value, and unseen by any writer
}

// decide finds the winner and the losers of up to [lanes] races. Ids are
// hashes, so there is no cycle, and one writer at least was seen by no other.
func (g graph) decide(races []race) {
	writes := g.noMarks()
	for lane, r := range races {
		for _, i := range r.writers {
			writes.set(i, lane)
		}
	}
	seen := g.ancestors(writes)
	for lane := range races {
		r := &races[lane]
		rivals := slices.DeleteFunc(slices.Clone(r.writers), func(i int) bool { return seen.has(i, lane) })
		r.winner = rivals[len(rivals)-1]
		r.losers = slices.DeleteFunc(rivals, func(i int) bool { return g.ops[i].Set[r.field] == g.ops[r.winner].Set[r.field] })
	}
}

// excuse keeps only the losers that were lost unseen: the winner's author did
// not know their value, and nobody has since resolved the record with both in view.
func (g graph) excuse(races []race, resolutions func() []bool) {
	if !slices.ContainsFunc(races, func(r race) bool { return len(r.losers) > 0 }) {
		return
	}
	wins := g.noMarks()
	for lane, r := range races {
		wins.set(r.winner, lane)
	}
	before, resolving := g.ancestors(wins), g.descendants(wins)
	for i, resolves := range resolutions() {
		if !resolves {
			resolving[i] = 0
		}
	}
	resolved := g.ancestors(resolving)
	for lane := range races {
		r, known := &races[lane], map[string]bool{}
		for _, i := range r.writers {
			if len(r.losers) > 0 && before.has(i, lane) {
				known[g.ops[i].Set[r.field]] = true
			}
		}
		r.losers = slices.DeleteFunc(r.losers, func(i int) bool {
			// Only a loser without parents, such as the same import on another machine,
			// can be old news. One that restored an earlier value meant to.
			return resolved.has(i, lane) || len(g.ops[i].Parents) == 0 && known[g.ops[i].Set[r.field]]
		})
	}
}

// resolutions marks the ops that resolve every conflict in their author's view: those that set nothing,
// and those that take an earlier version back by repeating its op where two branches meet. A small
// op is repeated by chance too, as when a record is pinned twice, so one of a single field counts only
// for words, or for a status or type that ends a branch. A nil Set is that of an op which the caller does not count.
func (g graph) resolutions() []bool {
	resolutions, versions := make([]bool, len(g.ops)), map[string]OpID{}
	for i, op := range g.ops {
		set := maps.Clone(op.Set)
		delete(set, "proposed")
		version := string(Op{Set: set}.Encode())
		earlier, repeats := versions[version]
		telling := len(set) > 1 || set["summary"]+set["detail"] != "" || set["status"]+set["type"] != "" && slices.Contains(op.Parents, earlier)
		resolutions[i] = op.Set != nil && (len(set) == 0 || repeats && telling && len(op.Parents) > 1)
		versions[version] = op.ID
	}
	return resolutions
}
