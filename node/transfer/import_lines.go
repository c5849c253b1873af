package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"engrim/crdt"
	"engrim/node/excerpt"
	"engrim/node/internal/jsonl"
	"engrim/node/journal"
	"engrim/node/project"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/node/when"
	"engrim/store"
)

// Import reads records from JSON Lines into p. Global records, and those from an
// export of every project, go back to their own project unless force is set. One
// bad line refuses the whole input.
func (pt *Porter) Import(r io.Reader, p project.Project, force bool) (Imported, error) {
	batch, err := pt.newLineBatch(p, force)
	unread := jsonl.Unread{}
	if err == nil {
		err = jsonl.ReadNoting(r, unread, batch.add)
	}
	if err == nil {
		err = pt.projects.Save(batch.naming)
	}
	if err != nil {
		return Imported{}, err
	}
	pt.noteUnread(unread)
	done, err := pt.importAll(p, batch.arrivals)
	if err == nil && done.Skipped > 0 {
		err = pt.noteTakenUIDs(batch.arrivals)
	}
	names := batch.naming.All()
	for _, a := range batch.arrivals {
		if name := names.Current(a.project.Name); len(batch.projects) > 0 && !slices.Contains(done.Projects, name) {
			done.Projects = append(done.Projects, name)
		}
	}
	return done, err
}

func (pt *Porter) noteUnread(unread jsonl.Unread) {
	if len(unread) > 0 {
		pt.home.Notify("passed over %s that an import does not read: %s", english.Plural(len(unread), "key", ""), unread)
	}
}

// noteBlank names the turns, by their place in a file, that the log will not take for want of any text.
func (pt *Porter) noteBlank(file string, turns []journal.Event) {
	var places []int
	for i, t := range turns {
		if strings.TrimSpace(t.Content) == "" {
			places = append(places, i+1)
		}
	}
	if places != nil {
		pt.home.Notify("passed over %s of %s that %s number %d", english.Plural(len(places), "turn", ""), file, english.PluralWord(len(places), "has no text:", "have no text, the first of them"), places[0])
	}
}

// noteTakenUIDs names the lines that were skipped for their uid, though that record never had their summary.
func (pt *Porter) noteTakenUIDs(arrivals []arrival) error {
	var lost []string
	for _, a := range arrivals {
		summary := a.Set[store.FieldSummary]
		here, err := pt.store.RecordsByUID(a.uid.String())
		if err == nil && len(here) > 0 && here[0].Summary != summary {
			var versions []record.Version
			if versions, err = pt.records.Versions(here[0]); !slices.ContainsFunc(versions, func(v record.Version) bool { return redact.Masked(v.Summary) == summary }) {
				lost = append(lost, summary)
			}
		}
		if err != nil {
			return err
		}
	}
	if lost != nil {
		pt.home.Notify("skipped %s with the uid of a record that says something else, such as %q; to add one as a new record, delete its uid", english.Plural(len(lost), "line", ""), excerpt.Whole(lost[0], 200))
	}
	return nil
}

// A lineBatch turns lines into arrivals, each with its project and uid.
type lineBatch struct {
	porter   *Porter
	into     project.Project
	force    bool
	naming   *project.Naming
	projects map[string]project.Project
	weighed  map[string]bool // the pairs of names that a line has asked to join
	repeats  map[crdt.UID]int
	arrivals []arrival
}

func (pt *Porter) newLineBatch(p project.Project, force bool) (*lineBatch, error) {
	m, err := pt.projects.Naming()
	return &lineBatch{porter: pt, into: p, force: force, naming: m, projects: map[string]project.Project{}, weighed: map[string]bool{}, repeats: map[crdt.UID]int{}}, err
}

func (b *lineBatch) add(line jsonl.Record) (err error) {
	space := strings.TrimSpace(line.Space)
	a := arrival{project: b.into, personal: strings.EqualFold(space, jsonl.Personal)}
	a.teams = space != "" && !a.personal
	if !b.force && line.Project != "" && (line.KeepProject || line.Project == store.Global) {
		if a.project, err = b.ownProject(line); err != nil {
			return err
		}
	}
	if a.Fields, err = b.porter.lineFields(a.project, line, len(b.arrivals)); err != nil {
		return err
	}
	if line.UID == "" {
		a.uid, err = b.porter.contentUID(a.project, a.Fields, string(line.TS), b.repeats)
	} else {
		a.uid, err = b.porter.uidIn(a.project, record.ImportedUID(string(line.UID)))
	}
	if err != nil {
		return err
	}
	b.arrivals = append(b.arrivals, a)
	return nil
}

// uidIn returns uid, or one for a copy if the record lives in a project other than p.
func (pt *Porter) uidIn(p project.Project, uid crdt.UID) (crdt.UID, error) {
	here, err := pt.store.RecordsByUID(uid.String())
	if len(here) > 0 && !slices.ContainsFunc(here, func(r store.Record) bool { return slices.Contains(p.Names, r.Project) }) {
		return pt.uidUnder(p, func(name string) crdt.UID { return store.CopyUID(uid, name) })
	}
	return uid, err
}

func (pt *Porter) lineFields(p project.Project, line jsonl.Record, position int) (*record.Fields, error) {
	d := record.Draft{
		Type: cmp.Or(line.Type, "fact"), Summary: line.Summary, Status: line.Status, Tags: line.Tags, Links: line.Links,
		Source: line.Source, Agent: line.Agent, Pin: line.Pinned, Topic: line.Topic, Reason: line.Reason, Evidence: line.Evidence,
		Private: line.Private, Paths: record.Globs(line.Paths, project.Checkout{}), Branch: line.Branch, Fork: line.Fork, Head: line.Head, Absent: line.Absent,
	}
	var err error
	if line.Expires != "" {
		if d.Expires, err = when.Parse(string(line.Expires), pt.home.Now()); err != nil {
			return nil, fmt.Errorf("expires: %w", err)
		}
	}
	// These two statuses follow from other fields.
	d.Pending = line.Status == store.Pending && (line.Pending || line.Tick == nil) || line.Pending && line.Status == ""
	if d.Pending || line.Status == store.Expired && line.Expires != "" {
		d.Status, line.Status = "", ""
	}
	if line.TS != "" {
		if d.At, err = when.Parse(string(line.TS), pt.home.Now()); err != nil {
			return nil, fmt.Errorf("ts: %w", err)
		}
	}
	// A Python store can hold any status, and what export wrote must come back.
	verbatim := line.Tick != nil && line.Status != ""
	if verbatim {
		d.Status = ""
	}
	f := record.NewFields()
	f.Draft(p.Name, d, pt.home.Now())
	if verbatim {
		f.Text(store.FieldStatus, line.Status)
	}
	if line.Detail != nil {
		f.Text(store.FieldDetail, *line.Detail)
	}
	if line.Until != "" {
		until, err := when.Parse(string(line.Until), pt.home.Now())
		if err != nil {
			return nil, fmt.Errorf("until: %w", err)
		}
		f.Set[store.FieldUntil] = until.Format(time.RFC3339Nano)
	}
	f.Optional(store.FieldSupersedes, line.Supersedes)
	f.Optional(store.FieldSupersededBy, line.SupersededBy)
	if _, err := time.Parse(time.RFC3339, string(line.TS)); err == nil {
		f.Set[store.FieldTS] = string(line.TS)
	}
	if line.Tick != nil {
		f.Set[store.FieldTick] = fmt.Sprint(*line.Tick)
	} else if line.TS != "" && d.At.Nanosecond() == 0 {
		f.Set[store.FieldTick] = strconv.Itoa(position)
	}
	if line.Tick != nil {
		return f, f.DoneInParts()
	}
	return f, f.Done()
}

// ImportLog reads transcript turns from JSON Lines into p's log. One bad line refuses the whole input.
func (pt *Porter) ImportLog(r io.Reader, p project.Project) (Imported, error) {
	var turns []journal.Event
	repeats := map[crdt.UID]int{}
	unread := jsonl.Unread{}
	err := jsonl.ReadNoting(r, unread, func(line struct {
		ID, Session, TS jsonl.Scalar
		Role            string
		Content         *string
	}) error {
		if line.Content == nil {
			return errors.New(`the turn has no "content"`)
		}
		t := journal.Event{ID: string(line.ID), Session: string(line.Session), Role: strings.ToLower(line.Role), Content: *line.Content, TS: string(line.TS)}
		if t.ID == "" { // so that importing the file again adds nothing
			same := crdt.DeriveUID(t.Session, t.TS, t.Role, t.Content)
			repeats[same]++
			t.ID = fmt.Sprintf("%s-%d", same.String()[:16], repeats[same])
		}
		if _, err := time.Parse(time.RFC3339, t.TS); err != nil && t.TS != "" {
			at, err := when.Parse(t.TS, pt.home.Now())
			if err != nil {
				return fmt.Errorf("ts: %w", err)
			}
			t.TS = at.Format(store.TimestampLayout)
		}
		turns = append(turns, t)
		return nil
	})
	if err != nil {
		return Imported{}, err
	}
	pt.noteUnread(unread)
	pt.noteBlank("the input", turns)
	logged, err := pt.journal.Log(p, turns)
	return Imported{Added: logged.Added, Skipped: len(turns) - logged.Added, Masked: logged.Masked}, err
}

// An export of every project names each by its current name. So that the project arrives whole for a
// clone that goes by another, and can still be parted, its lines also carry the other names.

// otherNames is that part of an exported line.
type otherNames struct {
	FiledUnder string   `json:"filed_under,omitempty"` // the name that the record was written under
	AlsoNamed  []string `json:"also_named,omitempty"`  // on a project's first line
}

// namer returns a function that gives the other names for each record of an export in turn.
func (pt *Porter) namer() (func(store.Record) otherNames, error) {
	m, err := pt.projects.Naming()
	all, named := m.All(), map[string]bool{}
	return func(r store.Record) (o otherNames) {
		current := all.Current(r.Project)
		if r.Project != current {
			o.FiledUnder = r.Project
		}
		if !named[current] {
			named[current], o.AlsoNamed = true, all.Names(current)[1:]
		}
		return o
	}, err
}

// ownProject returns the project that a line goes back to, having joined the names that it gives.
func (b *lineBatch) ownProject(line jsonl.Record) (project.Project, error) {
	m, name := b.naming, line.Project
	for _, other := range slices.Concat([]string{line.FiledUnder}, line.AlsoNamed) {
		if other == "" || other == store.Global || name == store.Global || b.weighed[store.Pair(name, other)] {
			continue
		}
		b.weighed[store.Pair(name, other)] = true
		if join, err := b.porter.projects.Join(m, other, name); err != nil {
			return project.Project{}, err
		} else if join {
			clear(b.projects)
		}
	}
	if line.FiledUnder != "" && line.FiledUnder != store.Global && name != store.Global {
		name = line.FiledUnder
	}
	if b.projects[name].Name == "" {
		b.projects[name] = m.Project(name, "")
	}
	return b.projects[name], nil
}
