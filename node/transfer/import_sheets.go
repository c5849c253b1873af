package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"engrim/crdt"
	"engrim/node/excerpt"
	"engrim/node/internal/invalid"
	"engrim/node/internal/jsonl"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/node/transfer/internal/markdown"
	"engrim/node/transfer/internal/sheet"
	"engrim/store"
)

// reviewed returns what someone changed in a record's sheet: the values that the
// record never had. So a sheet that is merely out of date undoes nothing.
func (pt *Porter) reviewed(r store.Record, line jsonl.Record) (c record.Change, err error) {
	versions, err := pt.records.Versions(r)
	never := func(had func(record.Version) bool) bool { return !slices.ContainsFunc(versions, had) }
	// Either side may hold a secret that the other has masked.
	same := func(had, text string) bool { return had == text || redact.Masked(had) == redact.Masked(text) }
	if never(func(v record.Version) bool { return same(v.Summary, line.Summary) }) {
		c.Summary = &line.Summary
	}
	if detail := sheet.Body(*cmp.Or(line.Detail, new(""))); never(func(v record.Version) bool { return same(sheet.Body(v.Detail), detail) }) {
		c.Detail = &detail
	}
	if never(func(v record.Version) bool { return strings.EqualFold(v.Type, line.Type) }) {
		c.Type = &line.Type
	}
	// An export writes that of a record which was replaced by its topic, and so never had the status.
	exported := line.Status == record.Superseded && line.SupersededBy != "" && line.Until != ""
	if line.Status != r.Status && !exported && slices.Contains(record.Statuses(), line.Status) && never(func(v record.Version) bool { return v.Status == line.Status }) {
		c.Status = &line.Status
	}
	set := func(tags []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(record.MaskEach(tags))))
	}
	if never(func(v record.Version) bool { return slices.Equal(set(v.Tags), set(line.Tags)) }) {
		c.Tags = (*[]string)(&line.Tags)
	}
	return c, err
}

// importEdits applies what was edited in a file to the record with this uid, if that is here. It refuses a
// file that is only a copy of that record's.
func (pt *Porter) importEdits(s *shelf, name string, uid crdt.UID, claimants []string) (edited bool, err error) {
	r, err := pt.records.Get(uid.String())
	if errors.Is(err, invalid.ErrNotFound) {
		return false, s.checkOriginal(name, claimants, nil)
	} else if err != nil {
		return false, err
	}
	c, err := pt.reviewed(r, s.sheets[name])
	if err != nil || c == (record.Change{}) {
		return false, err
	}
	versions, err := pt.records.Versions(r)
	var had []string
	for _, v := range versions {
		had = append(had, v.Summary)
	}
	if err = cmp.Or(err, s.checkOriginal(name, claimants, append(had, r.Summary))); err == nil {
		_, err = pt.records.Edit(uid.String(), c)
	}
	return err == nil, err
}

// importSheets adds the records that are new, and applies what was edited in the others.
func (pt *Porter) importSheets(p project.Project, s *shelf, force bool) (Imported, error) {
	batch, err := pt.newLineBatch(p, force)
	if err != nil {
		return Imported{}, err
	}
	updated, claimants := 0, s.sheetsByUID()
	for _, name := range slices.Sorted(maps.Keys(s.sheets)) {
		if err := batch.add(s.sheets[name]); err != nil {
			s.leftOut[name] = err
			continue
		}
		last := len(batch.arrivals) - 1
		if edited, err := pt.importEdits(s, name, batch.arrivals[last].uid, claimants[record.ImportedUID(string(s.sheets[name].UID))]); err != nil {
			s.leftOut[name], batch.arrivals = err, batch.arrivals[:last]
		} else if edited {
			updated++
		}
	}
	done, err := pt.importAll(p, batch.arrivals)
	done.Updated, done.Skipped = updated, done.Skipped-updated
	return done, err
}

// A copy of an exported file has its original's uid, so what someone writes into it would pass for
// an edit of that record. Only the file's name tells the two apart.

// sheetName is the name that an export gives a record's file.
func sheetName(summary string, uid crdt.UID) string {
	return strings.TrimPrefix(markdown.Slug(summary, 50)+"-"+uid.Short()+".md", "-")
}

// How well a file's name fits a record.
const (
	foreignName = iota
	endsInUID
	exportedName
)

// nameFit rates a file's name, given the summaries that the record has had.
func nameFit(file string, uid crdt.UID, summaries []string) int {
	switch name := path.Base(file); {
	case slices.ContainsFunc(summaries, func(summary string) bool { return strings.EqualFold(name, sheetName(summary, uid)) }):
		return exportedName
	case strings.HasSuffix(strings.ToLower(name), uid.Short()+".md"):
		return endsInUID
	}
	return foreignName
}

// sheetsByUID returns the names of a shelf's exported files, by the record that they claim to be.
func (s *shelf) sheetsByUID() map[crdt.UID][]string {
	names := map[crdt.UID][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.sheets)) {
		if id := string(s.sheets[name].UID); id != "" {
			names[record.ImportedUID(id)] = append(names[record.ImportedUID(id)], name)
		}
	}
	return names
}

const copyAdvice = "; to add it as a new record, delete its uid line"

// checkOriginal refuses a file that is a copy of another among claimants, which all have its uid, or that
// gives the record a new title under a name of its own. had is the record's summaries so far, if it is here.
func (s *shelf) checkOriginal(name string, claimants, had []string) error {
	line := s.sheets[name]
	uid := record.ImportedUID(string(line.UID))
	fit := func(name string) int {
		if had == nil {
			return nameFit(name, uid, []string{s.sheets[name].Summary})
		}
		return nameFit(name, uid, had)
	}
	for _, other := range claimants {
		if fit(other) >= fit(name) && !reflect.DeepEqual(s.sheets[other], line) {
			return errors.New("it has the same uid as " + other + copyAdvice)
		}
	}
	if info, err := os.Stat(s.root); err == nil && !info.IsDir() && had != nil && fit(name) < exportedName {
		beside, _ := os.ReadDir(filepath.Dir(s.root)) // the title is checked in any case
		for _, other := range beside {
			if nameFit(other.Name(), uid, had) > fit(name) {
				return errors.New("it has the same uid as " + other.Name() + copyAdvice)
			}
		}
	}
	retitled := had != nil && !slices.ContainsFunc(had, func(summary string) bool { return redact.Masked(summary) == redact.Masked(line.Summary) })
	if retitled && (fit(name) == foreignName || fit(name) == endsInUID && namedAfter(name, line.Summary, had)) {
		return fmt.Errorf("it has the uid of the record %q under another name and title, as a copy would%s, or to change that record, name the file %s",
			excerpt.Whole(had[len(had)-1], 200), copyAdvice, sheetName(had[len(had)-1], uid))
	}
	return nil
}

// namedAfter reports whether a file's name has a word of a title that none of the earlier titles had.
func namedAfter(name, title string, earlier []string) bool {
	words := func(text string) []string { return strings.Split(markdown.Slug(text, len(text)), "-") }
	now, before := words(title), words(strings.Join(earlier, " "))
	return slices.ContainsFunc(words(path.Base(name)), func(word string) bool { return slices.Contains(now, word) && !slices.Contains(before, word) })
}
