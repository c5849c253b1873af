package node

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"engrim/node/internal/jsonl"
	"engrim/node/internal/sheet"
	"engrim/store"
)

// reviewed returns what someone changed in a record's sheet: the values that the
// record never had. So a sheet that is merely out of date undoes nothing.
func (n *Node) reviewed(r store.Record, line jsonl.Record) (c Change, err error) {
	versions, _, err := n.versions(r)
	never := func(had func(Version) bool) bool { return !slices.ContainsFunc(versions, had) }
	// Either side may hold a secret that the other has masked.
	same := func(had, text string) bool { return had == text || mask(had) == mask(text) }
	if never(func(v Version) bool { return same(v.Summary, line.Summary) }) {
		c.Summary = &line.Summary
	}
	if detail := sheet.Body(*cmp.Or(line.Detail, new(""))); never(func(v Version) bool { return same(sheet.Body(v.Detail), detail) }) {
		c.Detail = &detail
	}
	if never(func(v Version) bool { return strings.EqualFold(v.Type, line.Type) }) {
		c.Type = &line.Type
	}
	if line.Status != r.Status && slices.Contains(Statuses(), line.Status) && never(func(v Version) bool { return v.Status == line.Status }) {
		c.Status = &line.Status
	}
	set := func(tags []string) []string { return slices.Compact(slices.Sorted(slices.Values(maskEach(tags)))) }
	if never(func(v Version) bool { return slices.Equal(set(v.Tags), set(line.Tags)) }) {
		c.Tags = (*[]string)(&line.Tags)
	}
	return c, err
}

// importSheets adds the records that are new, and applies what was edited in the others.
func (n *Node) importSheets(p Project, s *shelf, force bool) (Imported, error) {
	batch, err := n.newLineBatch(p, force)
	if err != nil {
		return Imported{}, err
	}
	updated := 0
	for _, name := range slices.Sorted(maps.Keys(s.sheets)) {
		line := s.sheets[name]
		if err := batch.add(line); err != nil {
			s.leftOut[name] = err
			continue
		}
		uid := batch.arrivals[len(batch.arrivals)-1].uid.String()
		r, err := n.Get(uid)
		if errors.Is(err, ErrNotFound) {
			continue
		}
		var c Change
		if err == nil {
			c, err = n.reviewed(r, line)
		}
		if err == nil && c != (Change{}) {
			if _, err = n.Edit(uid, c); err == nil {
				updated++
			}
		}
		if err != nil {
			s.leftOut[name] = err
		}
	}
	done, err := n.importAll(p, batch.arrivals)
	done.Updated, done.Skipped = updated, done.Skipped-updated
	return done, err
}
