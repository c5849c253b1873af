package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/invalid"
	"engrim/node/internal/jsonl"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/node/transfer/internal/paper"
	"engrim/node/transfer/internal/sheet"
	"engrim/node/transfer/internal/textfile"
	"engrim/store"
)

// MarkdownOptions say how to read a folder of documents.
type MarkdownOptions struct {
	Exclude *regexp.Regexp // file names to pass over
	Hub     string         // mirroring only: the file to read by section
	DryRun  bool           // mirroring only
	NoPrune bool           // mirroring only: keep the records of files that are gone

	followed bool // an agent keeps the folder, and so its hub is read whole
}

// An Account says what of a folder gave no record, or was not understood.
type Account struct {
	PassedOver map[string]string // the reason, by the name of a file, a section, or a folder with a slash at its end
	Remarks    []string
}

func (a *Account) passOver(name, reason string) {
	if a.PassedOver == nil {
		a.PassedOver = map[string]string{}
	}
	a.PassedOver[name] = reason
}

// A page is one file or section, ready to store.
type page struct {
	name string // "file:" and its path within the folder, with "#" and a slug for a section of it; or "section:" and the slug of a hub's
	file string // the path alone
	note paper.Note
	*record.Fields
	plain    *record.Fields // of note.Plain
	sections []*page        // what takes its place, if it is a long rules file

	holder *holder // its record, once that is found
}

// label is how a person is told of the page.
func (pg *page) label() string {
	return strings.NewReplacer("file:", "", "section:", pg.file+"#").Replace(pg.name)
}

// version changes when what the page says does.
func (pg *page) version() string {
	date := ""
	if !pg.note.At.IsZero() {
		date = pg.note.At.Format(time.DateOnly)
	}
	return crdt.DeriveUID(append(saying(pg.Set), date)...).String()
}

// plainVersion is the version that 2.0 gave the same text.
func (pg *page) plainVersion() string {
	plain := pg.plain.Set
	return crdt.DeriveUID(plain[store.FieldType], plain[store.FieldSummary], plain[store.FieldDetail]).String()
}

// A shelf is the documents under one path.
type shelf struct {
	root    string
	pages   []*page
	sheets  map[string]jsonl.Record // the files that an export wrote, by path
	blank   int
	places  map[string]bool // see has
	leftOut textfile.LeftOut
	Account
	// personal says that nothing of it may reach a team.
	personal bool
}

func newShelf(root string) *shelf {
	return &shelf{root: root, leftOut: textfile.LeftOut{}, sheets: map[string]jsonl.Record{}}
}

// placeOf returns the path of a file that is known by its name under root, which may be that file itself.
func placeOf(root, name string) string {
	if filepath.Base(root) == name {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return root
		}
	}
	return filepath.Join(root, filepath.FromSlash(name))
}

func physical(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (pt *Porter) readShelf(p project.Project, path string, opts MarkdownOptions) (*shelf, error) {
	if err := redact.CheckList(); err != nil { // once, and not as a fault of each file
		return nil, err
	}
	root, err := physical(path)
	var found paper.Listing
	if err == nil {
		found, err = paper.Walk(root, opts.Exclude)
	}
	if err != nil {
		return nil, invalid.Errorf("cannot read %s: %v", path, cmp.Or(errors.Unwrap(err), err))
	}
	s := newShelf(root)
	for name, reason := range found.PassedOver {
		s.passOver(name, reason)
	}
	for name, err := range found.Unreadable {
		s.leftOut[name] = err
	}
	for _, name := range found.Files {
		if text, err := sheet.Read(placeOf(root, name)); err != nil {
			s.leftOut[name] = err
		} else {
			pt.shelve(s, p, name, text, opts)
		}
	}
	return s, nil
}

// shelve adds the pages of one file.
func (pt *Porter) shelve(s *shelf, p project.Project, name, text string, opts MarkdownOptions) {
	line, isSheet, err := sheet.Parse(text)
	switch err = cmp.Or(paper.CheckMerged(text), err); {
	case err != nil:
		s.leftOut[name] = err
		return
	case isSheet:
		s.sheets[name] = line
		return
	case strings.EqualFold(name, opts.Hub):
		notes, slight := paper.Hub(text, opts.followed)
		if s.pages = append(s.pages, pt.sectionsOf(s, p, name, "section:", notes)...); notes == nil {
			s.passOver(name, "an index of the other files")
			return
		}
		for _, title := range slight {
			s.passOver(name+"#"+title, "a section of the index that says little of its own")
		}
		return
	}
	place := placeOf(s.root, name)
	read := paper.Read(filepath.ToSlash(place), text, pt.home.Now())
	if read.Void != "" || read.Summary == "" {
		s.blank++
		s.passOver(name, cmp.Or(read.Void, "states nothing"))
		return
	}
	read.Paths = pt.pathsOf(place, &read)
	for i := range read.Sections {
		read.Sections[i].Paths = read.Paths
	}
	for _, remark := range read.Remarks {
		s.Remarks = append(s.Remarks, name+": "+remark)
	}
	if pg := pt.pageOf(s, p, name, "file:"+name, read.Note); pg != nil {
		pg.sections, s.pages = pt.sectionsOf(s, p, name, pg.name+"#", read.Sections), append(s.pages, pg)
	}
}

// pathsOf returns those of a rules file's globs that a record can have, or the part of its repository that the file is in.
func (pt *Porter) pathsOf(place string, read *paper.Paper) []string {
	if dir := filepath.Dir(place); paper.RulesItsFolder(filepath.ToSlash(place)) && read.Paths == nil {
		if top := project.CheckoutAt(dir, pt.cfg.UserHome).Root; top != "" {
			if part, err := filepath.Rel(top, dir); err == nil && part[0] != '.' {
				read.Paths = []string{path.Join(filepath.ToSlash(part), "**")}
			}
		}
	}
	return slices.DeleteFunc(read.Paths, func(glob string) bool {
		f := record.NewFields()
		f.Draft("", record.Draft{Type: "fact", Summary: "-", Paths: []string{glob}}, time.Time{})
		unusable := f.Done() != nil || strings.HasPrefix(glob, "!")
		if unusable {
			read.Remarks = append(read.Remarks, fmt.Sprintf("%.80q is left out of its paths, which are globs within the project, and exclude nothing", glob))
		}
		return unusable
	})
}

func (pt *Porter) sectionsOf(s *shelf, p project.Project, file, prefix string, notes []paper.Note) (pages []*page) {
	seen := map[string]int{}
	for _, note := range notes {
		name := prefix + note.Slug + strings.Repeat("+", min(seen[note.Slug], 9)) // two sections with one title
		if seen[note.Slug]++; seen[note.Slug] > 10 {
			name += fmt.Sprint(seen[note.Slug])
		}
		if pg := pt.pageOf(s, p, file, name, note); pg != nil {
			pages = append(pages, pg)
		}
	}
	return pages
}

// pageOf returns nil if the note cannot be a record.
func (pt *Porter) pageOf(s *shelf, p project.Project, file, name string, note paper.Note) *page {
	draft := func(w paper.Wording, d record.Draft) *record.Fields {
		if d.Type, d.Summary, d.Detail = w.Type, w.Summary, w.Detail; !slices.Contains(record.Types(), d.Type) {
			d.Type = "fact"
		}
		f := record.NewFields()
		f.Draft(p.Name, d, pt.home.Now())
		return f
	}
	d := record.Draft{Tags: note.Tags, Paths: note.Paths, At: note.At}
	if note.Standing != paper.Unstated && note.Standing != paper.Accepted {
		if d.Status, d.Reason = record.Archived, "Its document says: "+note.Status; note.Standing == paper.Superseded {
			d.Status = record.Superseded
		}
	}
	pg := &page{name: name, file: file, note: note, Fields: draft(note.Wording, d)}
	if err := pg.Done(); err != nil {
		s.leftOut[file] = err
		return nil
	}
	if note.Standing == paper.Proposed || note.Standing == paper.Rejected { // it was not true on any day
		pg.Set[store.FieldUntil] = pg.Set[store.FieldTS]
	}
	if pg.plain = pg.Fields; note.Plain != note.Wording {
		pg.plain = draft(note.Plain, record.Draft{})
	}
	return pg
}

// within returns the entry of a listing for a file, or for a folder that it is in.
func within[T any](listing map[string]T, file string) (entry T, ok bool) {
	for entry, ok = listing[file]; !ok && file != "." && file != "/"; {
		file = path.Dir(file)
		entry, ok = listing[file+"/"]
	}
	return entry, ok
}
