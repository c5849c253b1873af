package node

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"engrim/crdt"
	"engrim/node/internal/coderouter"
	"engrim/node/internal/engram"
	"engrim/store"
)

// Imported counts what an import did.
type Imported struct {
	Added   int
	Skipped int // already here, or forgotten
	Masked  int // secrets masked in what was added

	Updated  int      // records that were edited in their exported file, or that their source has superseded since
	Turns    int      // log turns that came along with the records
	Shared   int      // those of Added that went to a team
	Personal int      // those of Added that stay personal, though their project is shared
	Waiting  int      // those of Added that wait for approval
	Projects []string // where the records went, if the source holds several projects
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

// ImportOptions say how to read a folder.
type ImportOptions struct {
	Exclude *regexp.Regexp // Markdown file names to pass over
	Force   bool           // everything goes to the given project, whatever the source says
}

// ImportFolder reads what it finds at path: an Engram folder, CodeRouter's state,
// or Markdown, be it an export of ours or anyone's notes. A file that cannot be
// read does not stop the others: the counts then come with an error that names it.
func (n *Node) ImportFolder(p Project, path string, opts ImportOptions) (Imported, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Imported{}, err
	}
	if root := engram.Root(path); root != "" {
		return n.importEngram(p, root)
	}
	if folders := coderouter.Projects(path); folders != nil {
		return n.importCodeRouter(p, folders, opts.Force)
	}
	return n.importMarkdown(p, path, opts)
}

// An arrival is a record to import.
type arrival struct {
	personal bool // it is from the personal space or an agent's own notes, and goes to no team unasked
	teams    bool // it is from a team's export
	project  Project
	uid      crdt.UID
	*fields
}

// importedUID returns the uid that a source's id stands for.
func importedUID(id string) crdt.UID {
	if uid, ok := crdt.ParseUID(id); ok {
		return uid
	}
	return crdt.DeriveUID("imported", id)
}

// uidUnder returns the uid that derive makes from p's name, or from a former one if that uid is
// known. Otherwise an import after a change of name would repeat records, and revive forgotten ones.
func (n *Node) uidUnder(p Project, derive func(name string) crdt.UID) (crdt.UID, error) {
	for _, name := range p.Names {
		if name == p.Name {
			continue
		}
		if known, err := n.store.Known(derive(name)); known || err != nil {
			return derive(name), err
		}
	}
	return derive(p.Name), nil
}

// contentUID derives a uid from what a record says, so that an import done twice, or on two
// machines, gives each record once. Equal ones are counted apart in repeats, unless that is nil.
func (n *Node) contentUID(p Project, f *fields, ts string, repeats map[crdt.UID]int) (crdt.UID, error) {
	base := func(name string) crdt.UID {
		return crdt.DeriveUID("content", name, f.set[store.FieldType], f.set[store.FieldSummary], f.set[store.FieldDetail], ts)
	}
	count := 1
	if repeats != nil {
		key := base(p.Name)
		repeats[key]++
		count = repeats[key]
	}
	uid, err := n.uidUnder(p, func(name string) crdt.UID { return crdt.DeriveUID(base(name).String(), strconv.Itoa(count)) })
	if err != nil {
		return uid, err
	}
	return n.unlessForgotten(p, f, ts != "", uid)
}

// importAll writes the arrivals that are neither here nor forgotten.
func (n *Node) importAll(p Project, arrivals []arrival) (Imported, error) {
	var total Imported
	for batch := range slices.Chunk(arrivals, batchSize) {
		sum := total
		err := n.write(p, func(tx *store.Tx) error {
			tx.InBulk()
			for _, a := range batch {
				done, err := n.importOne(tx, a)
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
		if len(batch) == batchSize {
			store.LetOthersWrite()
		}
	}
	n.recheckReview(p)
	return total, nil
}

func (n *Node) importOne(tx *store.Tx, a arrival) (Imported, error) {
	if known, err := tx.Known(a.uid); err != nil || known {
		return Imported{Skipped: 1}, err
	}
	team, _, err := n.teamOf(tx, a.project)
	if err != nil {
		return Imported{}, err
	}
	done, space := Imported{Added: 1, Masked: a.masked}, store.Personal
	if !a.personal {
		if space, err = n.route(tx, a.project, a.fields); err != nil {
			return Imported{}, err
		}
	}
	if space != store.Personal {
		done.Shared++
	} else if team != store.Personal {
		done.Personal++
	}
	if err := n.by.hold(tx, a.set, a.project.Name); err != nil {
		return Imported{}, err
	} else if a.set[store.FieldProposed] != "" {
		done.Waiting++
	}
	if a.teams && space == store.Personal {
		a.set[store.FieldFromTeam] = "1"
	}
	// With the lowest stamp, it loses to any edit made where the same import came earlier.
	for _, set := range parts(a.set) {
		if _, err := tx.Apply(space, crdt.Op{UID: a.uid, Time: n.now().UnixMilli(), Set: set}.Encode(), store.Origin{}); err != nil {
			return Imported{}, err
		}
	}
	return done, nil
}
