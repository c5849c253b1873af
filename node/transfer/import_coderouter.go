package transfer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"engrim/crdt"
	"engrim/node/internal/consolidate"
	"engrim/node/internal/home"
	"engrim/node/journal"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/transfer/internal/coderouter"
	"engrim/store"
)

// importCodeRouter reads CodeRouter's project folders. A single one goes to p.
// Of several, each goes to the known folder that it is named for, or keeps its name.
func (pt *Porter) importCodeRouter(p project.Project, folders []string, force bool) (total Imported, err error) {
	known, err := pt.projects.Roots()
	if err != nil {
		return total, err
	}
	for _, folder := range folders {
		into, name := p, filepath.Base(folder)
		if len(folders) > 1 && !force {
			for _, root := range known {
				if coderouter.NamedFor(folder, root) {
					name = root
				}
			}
			if into, err = pt.projects.Resolve(name, ""); err != nil {
				return total, err
			}
			total.Projects = append(total.Projects, into.Name)
		}
		done, err := pt.importCodeRouterProject(into, folder)
		total.add(done)
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (pt *Porter) importCodeRouterProject(p project.Project, folder string) (Imported, error) {
	state, err := coderouter.Read(folder, pt.home.Now())
	if err != nil {
		return Imported{}, err
	}
	var drafts []record.Draft
	for _, fact := range state.Facts {
		drafts = append(drafts, record.Draft{Type: "fact", Summary: fact.Text, At: fact.At, Source: "coderouter:facts.jsonl"})
	}
	for _, note := range state.Notes {
		drafts = append(drafts, record.Draft{Type: "feedback", Summary: note, Pin: true, Source: "coderouter:manual.md"})
	}
	arrivals, known := make([]arrival, len(drafts)), map[crdt.UID]bool{}
	for i, d := range drafts {
		f := record.NewFields()
		f.Draft(p.Name, d, pt.home.Now())
		if err := f.Done(); err != nil {
			return Imported{}, fmt.Errorf("%s: %w", folder, err)
		}
		uid, err := pt.contentUID(p, f, "", nil)
		if err == nil {
			known[uid], err = pt.store.Known(uid)
		}
		if err != nil {
			return Imported{}, err
		}
		arrivals[i] = arrival{project: p, uid: uid, Fields: f}
	}
	done, err := pt.importAll(p, arrivals)
	if err == nil {
		done.Updated, err = pt.retireOvertaken(p, state.Facts, arrivals, known)
	}
	if err != nil {
		return done, err
	}

	var replies []journal.Event
	for _, r := range state.Replies {
		id := crdt.DeriveUID(r.TS, r.Text).String()
		replies = append(replies, journal.Event{ID: id, Source: "coderouter", Session: filepath.Base(folder), Role: "assistant", Content: r.Text, TS: r.TS})
	}
	pt.noteBlank(filepath.Join(folder, "buffer.jsonl"), replies)
	logged, err := pt.journal.Log(p, replies)
	done.Turns, done.Masked = logged.Added, done.Masked+logged.Masked
	return done, err
}

// retireOvertaken supersedes each fact whose setting a later run gave another value, since
// CodeRouter keeps both. Only a successor that is new here counts, so that importing again
// undoes no edit. It returns how many of those retired were known before.
func (pt *Porter) retireOvertaken(p project.Project, facts []coderouter.Fact, arrivals []arrival, known map[crdt.UID]bool) (updated int, err error) {
	var pairs [][2]int // the older, the newer
	standing := map[string][]int{}
	for i, fact := range facts {
		setting := consolidate.Setting(fact.Text)
		if setting == "" || fact.At.IsZero() {
			continue
		}
		standing[setting] = append(slices.DeleteFunc(standing[setting], func(old int) bool {
			overtaken := facts[old].At.Before(fact.At) && consolidate.Overtakes(
				consolidate.Candidate{Op: consolidate.Fact, Summary: fact.Text}, consolidate.Record{Type: "fact", Summary: facts[old].Text})
			if overtaken && !known[arrivals[i].uid] {
				pairs = append(pairs, [2]int{old, i})
			}
			return overtaken
		}), i)
	}
	// A fact that was stated anew is one record, and the last word on its setting keeps it active.
	last := map[crdt.UID]int{}
	for i := range facts {
		last[arrivals[i].uid] = i
	}
	for batch := range store.Batches(pairs, home.Batch) {
		err = cmp.Or(err, pt.projects.Write(p, func(tx *store.Tx) error {
			for _, pair := range batch {
				older, newer := arrivals[pair[0]].uid, arrivals[pair[1]].uid
				found, err := tx.RecordsByUID(older.String())
				if err != nil {
					return err
				} else if len(found) == 0 || found[0].Status != store.Active && found[0].Status != store.Pending || last[older] > pair[1] {
					continue
				}
				if err := pt.records.Apply(tx, found[0], map[string]string{
					store.FieldStatus: record.Superseded, store.FieldSupersededBy: newer.String(), store.FieldUntil: facts[pair[1]].At.Format(time.RFC3339Nano),
				}); err != nil {
					return err
				} else if known[older] {
					updated++
				}
			}
			return nil
		}))
	}
	return updated, err
}
