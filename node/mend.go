package node

import (
	"errors"
	"fmt"
	"slices"

	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/request"
	"engrim/node/tidy"
	"engrim/store"
)

// Mend asks that some remedies of [Node.Tidy] be applied.
type Mend struct {
	Remedies []string `json:"remedies" required:"true" max:"1000" doc:"Their ids, one for a finding"`
	Writing
}

// Mended says what became of each remedy.
type Mended struct {
	Applied []string          `json:"applied"`
	Refused map[string]string `json:"refused" doc:"Why, by id. One whose finding has changed or ended is refused"`
}

// Mend applies those of the remedies whose findings are still as they were shown.
func (n *Node) Mend(req Mend) (Mended, error) {
	found, err := n.Tidy(Tidy{Reading: Reading(req.Writing)})
	if err != nil {
		return Mended{}, err
	}
	offered := map[string]Remedy{}
	for _, f := range found.Findings {
		for _, r := range f.Remedies {
			offered[r.ID] = r
		}
	}
	out := Mended{[]string{}, map[string]string{}}
	for _, id := range req.Remedies {
		if slices.Contains(out.Applied, id) {
			continue
		}
		err := fmt.Errorf("its finding has %w", ErrChanged)
		if remedy, ok := offered[id]; ok {
			err = n.Apply(remedy, req.Writing)
		}
		switch {
		case err == nil:
			out.Applied = append(out.Applied, id)
		case errors.Is(err, ErrChanged), errors.Is(err, ErrInvalid), errors.Is(err, ErrNotFound):
			out.Refused[id] = err.Error()
		default:
			return out, err
		}
	}
	return out, nil
}

// Apply does what a remedy's command would, unless one of its records has changed since it was found.
func (n *Node) Apply(c Remedy, w Writing) error {
	checked := map[int64]Seen{}
	for _, seen := range c.seen {
		now, version, err := n.records.GetVersion(fmt.Sprint(seen.ID))
		checked[seen.ID] = Seen{version}
		if err != nil {
			return err
		} else if now.Status != seen.Status || now.Summary != seen.Summary || !sameWhereSet(now, seen, c.steps) {
			return fmt.Errorf("#%d has %w; run `engrim tidy` again", seen.ID, invalid.ErrChanged)
		}
	}
	// What is kept is completed first, so a failure midway loses nothing.
	for _, s := range c.steps {
		for _, id := range s.IDs {
			one := One{request.ID(fmt.Sprint(id))}
			var err error
			if s.Resolve {
				_, err = n.Resolve(Resolve{One: one, Take: s.Take, Writing: w})
			} else {
				_, err = n.Edit(Edit{One: one, Seen: checked[id], Edits: s.Change, Writing: w})
			}
			delete(checked, id) // its next version is this remedy's own
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// sameWhereSet lets a record that stays gain a pin or a link from an earlier remedy. Any other has to be just as it was seen.
func sameWhereSet(now, seen store.Record, steps []tidy.Step) bool {
	touched := slices.ContainsFunc(steps, func(s tidy.Step) bool { return slices.Contains(s.IDs, seen.ID) && s.Change.Relates == nil })
	return !touched || record.SameContent(now, seen)
}
