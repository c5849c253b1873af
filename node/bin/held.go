package bin

import (
	"slices"
	"strings"

	"engrim/node/record"
	"engrim/store"
)

// Holding returns what the bin has of the records that ids name, each once, and the ids that name none of its.
func (bn *Bin) Holding(ids []string) (held []store.Remnant, rest []string, err error) {
	graves, err := bn.store.Graves(store.GraveFilter{Binned: true}, -1)
	if err != nil {
		return nil, nil, err
	}
	y, seen := graveyard{byID: map[int64]store.Grave{}}, map[int64]bool{}
	for _, g := range graves {
		y.byID[g.ID], y.byUID = g, append(y.byUID, g)
	}
	slices.SortFunc(y.byUID, func(a, b store.Grave) int { return slices.Compare(a.UID[:], b.UID[:]) })
	for _, id := range ids {
		found, err := record.Find(y, id)
		if err != nil || found.ID == 0 {
			rest = append(rest, id)
		} else if !seen[found.ID] {
			r, err := bn.exhume(y.byID[found.ID])
			if err != nil {
				return nil, nil, err
			}
			r.ID, r.UID, seen[found.ID] = found.ID, found.UID, true
			held = append(held, r)
		}
	}
	return held, rest, nil
}

// A graveyard lets [record.Find] read an id as that of a grave.
type graveyard struct {
	byID  map[int64]store.Grave
	byUID []store.Grave
}

func (y graveyard) Records(ids ...int64) (found []store.Record, _ error) {
	for _, id := range ids {
		if g, ok := y.byID[id]; ok {
			found = append(found, store.Record{ID: g.ID, UID: g.UID})
		}
	}
	return found, nil
}

func (y graveyard) RecordsByUID(prefix string) (found []store.Record, _ error) {
	prefix = strings.ToLower(prefix)
	i, _ := slices.BinarySearchFunc(y.byUID, prefix, func(g store.Grave, prefix string) int { return strings.Compare(g.UID.String(), prefix) })
	for ; prefix != "" && i < len(y.byUID) && strings.HasPrefix(y.byUID[i].UID.String(), prefix); i++ {
		found = append(found, store.Record{ID: y.byUID[i].ID, UID: y.byUID[i].UID})
	}
	return found, nil
}

func (graveyard) TwinOf(int64) ([]store.Record, error) { return nil, nil }
