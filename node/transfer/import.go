package transfer

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/transfer/internal/coderouter"
	"engrim/node/transfer/internal/engram"
	"engrim/node/transfer/internal/paper"
	"engrim/store"
	"engrim/store/infile"
)

// Imported counts what an import did.
type Imported struct {
	Added   int
	Skipped int // already here, or forgotten
	Masked  int // secrets masked in what was added

	Updated  int      // records that were edited in their file, or that their source has superseded since
	Turns    int      // log turns that came along with the records
	Shared   int      // those of Added that went to a team
	Personal int      // those of Added that stay personal, though their project is shared
	Waiting  int      // those of Added that wait for approval
	Projects []string // where the records went, if the source holds several projects
	Retired  int      // records of sections that are gone, or of files that are passed over by now
	Account
}

func (i *Imported) add(more Imported) {
	i.Added += more.Added
	i.Skipped += more.Skipped
	i.Masked += more.Masked
	i.Updated += more.Updated
	i.Turns += more.Turns
	i.Waiting += more.Waiting
	i.Shared += more.Shared
	i.Personal += more.Personal
}

// ImportOptions say how to read a file or a folder.
type ImportOptions struct {
	Exclude *regexp.Regexp // Markdown file names to pass over
	Force   bool           // everything goes to the given project, whatever the source says
	Log     bool           // it holds transcript turns, and no records
}

// ImportPath reads Markdown or a folder as [Porter.ImportFolder] does, and any other file, or stdin for "-", as JSON Lines.
func (pt *Porter) ImportPath(p project.Project, path string, stdin io.Reader, opts ImportOptions) (Imported, error) {
	read := func(r io.Reader) (Imported, error) { return pt.Import(r, p, opts.Force) }
	if opts.Log {
		read = func(r io.Reader) (Imported, error) { return pt.ImportLog(r, p) }
	} else if info, err := os.Stat(path); err == nil && info.IsDir() || paper.IsDocument(path) {
		return pt.ImportFolder(p, path, opts)
	}
	if path == "-" {
		return read(stdin)
	}
	f, err := infile.Stream(path)
	if err != nil {
		return Imported{}, err
	}
	defer f.Close()
	done, err := read(f)
	if err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return done, err
}

// ImportFolder reads what it finds at path: an Engram folder, CodeRouter's state,
// or Markdown, be it an export of ours or anyone's notes. A file that cannot be
// read does not stop the others: the counts then come with an error that names it.
func (pt *Porter) ImportFolder(p project.Project, path string, opts ImportOptions) (Imported, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Imported{}, err
	}
	if root := engram.Root(path); root != "" {
		return pt.importEngram(p, root)
	}
	if folders := coderouter.Projects(path); folders != nil {
		return pt.importCodeRouter(p, folders, opts.Force)
	}
	return pt.importDocuments(p, path, opts)
}

// An arrival is a record to import.
type arrival struct {
	personal bool // it is from the personal space or an agent's own notes, and goes to no team unasked
	teams    bool // it is from a team's export
	project  project.Project
	uid      crdt.UID
	*record.Fields
}

// uidUnder returns the uid that derive makes from p's name, or from a former one if that uid is
// known. Otherwise an import after a change of name would repeat records, and revive forgotten ones.
func (pt *Porter) uidUnder(p project.Project, derive func(name string) crdt.UID) (crdt.UID, error) {
	for _, name := range p.Names {
		if name == p.Name {
			continue
		}
		if known, err := pt.store.Known(derive(name)); known || err != nil {
			return derive(name), err
		}
	}
	return derive(p.Name), nil
}

// contentUID derives a uid from what a record says, so that an import done twice, or on two
// machines, gives each record once. Equal ones are counted apart in repeats, unless that is nil.
func (pt *Porter) contentUID(p project.Project, f *record.Fields, ts string, repeats map[crdt.UID]int) (crdt.UID, error) {
	base := func(name string) crdt.UID {
		return crdt.DeriveUID("content", name, f.Set[store.FieldType], f.Set[store.FieldSummary], f.Set[store.FieldDetail], ts)
	}
	count := 1
	if repeats != nil {
		key := base(p.Name)
		repeats[key]++
		count = repeats[key]
	}
	uid, err := pt.uidUnder(p, func(name string) crdt.UID { return crdt.DeriveUID(base(name).String(), strconv.Itoa(count)) })
	if err != nil {
		return uid, err
	}
	return pt.unlessForgotten(p, f, ts != "", uid)
}

// importAll writes the arrivals that are neither here nor forgotten.
func (pt *Porter) importAll(p project.Project, arrivals []arrival) (Imported, error) {
	var total Imported
	for batch := range store.Batches(arrivals, home.Batch) {
		sum := total
		err := pt.projects.Write(p, func(tx *store.Tx) error {
			tx.InBulk()
			for _, a := range batch {
				done, err := pt.importOne(tx, a)
				if err != nil {
					return err
				}
				sum.add(done)
			}
			return nil
		})
		if err != nil {
			return total, err
		}
		total = sum
	}
	pt.journal.RecheckReview(p)
	return total, nil
}

func (pt *Porter) importOne(tx *store.Tx, a arrival) (Imported, error) {
	if known, err := tx.Known(a.uid); err != nil || known {
		return Imported{Skipped: 1}, err
	}
	team, _, err := pt.records.SpaceOf(tx, a.project)
	if err != nil {
		return Imported{}, err
	}
	done, space := Imported{Added: 1, Masked: a.Masked}, store.Personal
	if !a.personal {
		if space, err = pt.records.Route(tx, a.project, a.Fields); err != nil {
			return Imported{}, err
		}
	}
	if space != store.Personal {
		done.Shared++
	} else if team != store.Personal {
		done.Personal++
	}
	if err := pt.records.Caller().Hold(tx, a.Set, a.project.Name); err != nil {
		return Imported{}, err
	} else if a.Set[store.FieldProposed] != "" {
		done.Waiting++
	}
	if a.teams && space == store.Personal {
		a.Set[store.FieldFromTeam] = "1"
	}
	// With the lowest stamp, it loses to any edit made where the same import came earlier.
	for _, set := range record.Parts(a.Set) {
		if _, err := tx.Apply(space, crdt.Op{UID: a.uid, Time: pt.home.Now().UnixMilli(), Set: set}.Encode(), store.Origin{}); err != nil {
			return Imported{}, err
		}
	}
	return done, nil
}
