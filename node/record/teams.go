package record

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"engrim/crdt"
	"engrim/node/internal/home"
	"engrim/node/project"
	"engrim/node/redact"
	"engrim/node/replica"
	"engrim/store"
)

// Route returns the space that a new record of p goes to: the team that the user
// has bound p to, unless the record is global, about the user, or private.
func (bk *Book) Route(tx *store.Tx, p project.Project, f *Fields) (store.Space, error) {
	if !mayShare(f.Set) {
		return store.Personal, nil
	}
	teams, err := tx.Bindings()
	if b, shared := p.Binding(teams); shared {
		// The team knows the project by this name, whatever it is called here by now.
		f.Set[store.FieldProject] = b.Project
		return b.Space, nil
	}
	return store.Personal, err
}

// stayPrivate marks a record private if the one that it replaces is: a correction
// tends to repeat the text, and takes over the topic.
func (f *Fields) stayPrivate(tx *store.Tx, replaces string) error {
	if replaces == "" {
		return nil
	}
	old, err := Find(tx, replaces)
	if err != nil || old.Space != store.Personal {
		return err
	}
	was, err := tx.Fields(old.Space, old.UID)
	if was[store.FieldPrivate] != "" {
		f.Set[store.FieldPrivate] = "1"
	}
	return err
}

func mayShare(fields map[string]string) bool {
	return fields[store.FieldProject] != store.Global && fields[store.FieldType] != "user" && fields[store.FieldPrivate] == ""
}

// Shareable returns the records of p that [Book.ShareRecords] would copy: the
// active personal ones, less those about the user and those marked private.
func (bk *Book) Shareable(p project.Project) (shareable []store.Record, err error) {
	names, err := bk.projects.Lineage(p)
	if err != nil {
		return nil, err
	}
	records, err := bk.store.List(store.Filter{Projects: names}, -1)
	for _, r := range records {
		if r.Space != store.Personal {
			continue
		}
		fields, err := bk.store.Fields(r.Space, r.UID)
		if err != nil {
			return nil, err
		}
		if mayShare(fields) {
			shareable = append(shareable, r)
		}
	}
	return shareable, err
}

// ShareRecords copies records into a team under the project name that Share
// returned. A copy has a new uid and none of the history, and supersedes the
// original. A record that has changed since the user saw it is left out.
func (bk *Book) ShareRecords(records []store.Record, team replica.Team, project string) (copied int, err error) {
	for batch := range store.Batches(records, home.SlowBatch) {
		count := 0
		err := bk.home.Write(func(tx *store.Tx) error {
			tx.InBulk()
			for _, r := range batch {
				fields, err := tx.Fields(r.Space, r.UID)
				if err != nil {
					return err
				}
				if !mayShare(fields) || redact.Masked(fields[store.FieldSummary]) != redact.Masked(r.Summary) || redact.Masked(fields[store.FieldDetail]) != redact.Masked(r.Detail) {
					continue
				}
				if _, err := bk.copyToTeam(tx, r, fields, destination{space: team.Local, project: project}, false); err != nil {
					return err
				}
				count++
			}
			return nil
		})
		if err != nil {
			return copied, err
		}
		copied += count
	}
	return copied, nil
}

// teamCopy picks the fields that a team gets. They are named one by one, since
// others point into the personal space, and a removed tag lingers as a field.
func teamCopy(r store.Record, fields map[string]string, project string) map[string]string {
	f := NewFields()
	for _, name := range append([]string{store.FieldType, store.FieldTS, store.FieldTick, store.FieldAgent}, contentFields...) {
		f.Set[name] = fields[name]
	}
	// Masking again covers records that were taken over from a Python store.
	f.Text(store.FieldSummary, r.Summary)
	f.Text(store.FieldDetail, r.Detail)
	// A local file is no source for a teammate, and a mirrored one would go on changing the copy.
	if !filepath.IsAbs(r.Source) && !strings.HasPrefix(r.Source, "~") && !strings.HasPrefix(r.Source, "md:") {
		f.Optional(store.FieldSource, r.Source)
	}
	for _, name := range contentSets {
		f.elements(name, nil, crdt.Elements(fields, name))
	}
	f.Set[store.FieldProject] = project
	maps.DeleteFunc(f.Set, func(_, value string) bool { return value == "" })
	return f.Set
}

// CopiesOf returns the records that sharing made from r, or made r from.
func CopiesOf(tx *store.Tx, r store.Record) (copies []store.Record, err error) {
	if r.Space == store.Personal {
		copies, err = tx.RecordsByUID(r.SupersededBy)
	} else {
		copies, err = tx.SupersededBy(r.UID)
	}
	// A copy keeps the time, unlike any other record that supersedes.
	return slices.DeleteFunc(copies, func(o store.Record) bool { return o.Space == r.Space || o.Turn != r.Turn }), err
}
