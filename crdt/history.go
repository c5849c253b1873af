package crdt

import (
	"maps"
	"slices"
	"strings"
)

// A Step is one op with the record as its author left it.
type Step struct {
	Op
	Fields map[string]string // those that are not empty
	// Lost names the fields of Set whose value a concurrent op replaced, resolved since or not.
	Lost []string
}

// History returns a step for each distinct op, oldest first. It does not follow
// the fields that start with one of the prefixes, since every step would repeat them all.
func History(ops []Op, prefixes ...string) []Step {
	g := newGraph(ops)
	type write struct {
		field string
		prior int // the op before this one that sets it, or -1
	}
	writes, last := make([][]write, len(g.ops)), map[string]int{}
	for i, op := range g.ops {
		for field := range op.Set {
			if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(field, prefix) }) {
				writes[i], last[field] = append(writes[i], write{field, last[field] - 1}), i+1
			}
		}
	}
	steps, views := make([]Step, len(g.ops)), views{g, make([]view, len(g.ops)), slices.Clone(g.children)}
	for _, i := range g.causal {
		op, v := g.ops[i], views.before(i)
		steps[i].Op, steps[i].Fields = *op, maps.Clone(v.fields)
		for _, w := range writes[i] {
			// Only an ancestor that sorts after its descendant can hide whether the prior write was seen.
			latest, known := v.writer[w.field]
			if w.prior >= 0 && g.ops[w.prior].Set[w.field] != op.Set[w.field] && (!known || latest < w.prior || latest > i && !g.saw(i, w.prior)) {
				steps[w.prior].Lost = append(steps[w.prior].Lost, w.field)
			}
			put(steps[i].Fields, w.field, op.Set[w.field])
			v.learn(g, w.field, i)
		}
		if g.children[i] > 0 {
			views.after[i] = v
		}
	}
	for _, step := range steps {
		slices.Sort(step.Lost)
	}
	return steps
}

// A view is what an author had seen: the last of those ops to set each field, and the values that are not empty.
type view struct {
	writer map[string]int
	fields map[string]string
}

func (v view) learn(g graph, field string, op int) {
	if latest, known := v.writer[field]; !known || latest < op {
		v.writer[field] = op
		put(v.fields, field, g.ops[op].Set[field])
	}
}

func put(fields map[string]string, field, value string) {
	if fields[field] = value; value == "" {
		delete(fields, field)
	}
}

// views keeps the view after each op until its last child takes it over.
type views struct {
	graph
	after []view
	heirs []int
}

// before returns a view for the op to change. It is called once for each op, in causal order.
func (vs views) before(op int) (v view) {
	if len(vs.parents[op]) == 0 {
		return view{map[string]int{}, map[string]string{}}
	}
	for n, p := range vs.parents[op] {
		theirs := vs.after[p]
		if vs.heirs[p]--; vs.heirs[p] == 0 {
			vs.after[p] = view{}
		}
		switch {
		case n > 0:
			for field, writer := range theirs.writer {
				v.learn(vs.graph, field, writer)
			}
		case vs.heirs[p] == 0:
			v = theirs
		default:
			v = view{maps.Clone(theirs.writer), maps.Clone(theirs.fields)}
		}
	}
	return v
}
