package node

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/jsonl"
	"engrim/store"
)

// Import reads records from JSON Lines into p. Global records, and those from an
// export of every project, go back to their own project unless force is set. One
// bad line refuses the whole input.
func (n *Node) Import(r io.Reader, p Project, force bool) (Imported, error) {
	batch, err := n.newLineBatch(p, force)
	if err == nil {
		err = jsonl.Read(r, batch.add)
	}
	if err == nil && len(batch.naming.settings) > 0 {
		err = n.write(Project{notes: batch.naming.notes}, func(*store.Tx) error { return nil })
	}
	if err != nil {
		return Imported{}, err
	}
	done, err := n.importAll(p, batch.arrivals)
	if err == nil && done.Skipped > 0 {
		err = n.noteTakenUIDs(batch.arrivals)
	}
	names := batch.naming.all()
	for _, a := range batch.arrivals {
		if name := names.Current(a.project.Name); len(batch.projects) > 0 && !slices.Contains(done.Projects, name) {
			done.Projects = append(done.Projects, name)
		}
	}
	return done, err
}

// noteTakenUIDs names the lines that were skipped for their uid, though that record never had their summary.
func (n *Node) noteTakenUIDs(arrivals []arrival) error {
	var lost []string
	for _, a := range arrivals {
		summary := a.set[store.FieldSummary]
		here, err := n.store.RecordsByUID(a.uid.String())
		if err == nil && len(here) > 0 && here[0].Summary != summary {
			var versions []Version
			if versions, _, err = n.versions(here[0]); !slices.ContainsFunc(versions, func(v Version) bool { return mask(v.Summary) == summary }) {
				lost = append(lost, summary)
			}
		}
		if err != nil {
			return err
		}
	}
	if lost != nil && n.cfg.Notify != nil {
		n.cfg.Notify(fmt.Sprintf("skipped %d line(s) with the uid of a record that says something else, such as %q; to add one as a new record, delete its uid", len(lost), Whole(lost[0], 200)))
	}
	return nil
}

// A lineBatch turns lines into arrivals, each with its project and uid.
type lineBatch struct {
	node     *Node
	into     Project
	force    bool
	naming   *naming
	projects map[string]Project
	weighed  map[string]bool // the pairs of names that a line has asked to join
	repeats  map[crdt.UID]int
	arrivals []arrival
}

func (n *Node) newLineBatch(p Project, force bool) (*lineBatch, error) {
	m, err := n.naming()
	return &lineBatch{node: n, into: p, force: force, naming: m, projects: map[string]Project{}, weighed: map[string]bool{}, repeats: map[crdt.UID]int{}}, err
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
	if a.fields, err = b.node.lineFields(a.project, line, len(b.arrivals)); err != nil {
		return err
	}
	if line.UID == "" {
		a.uid, err = b.node.contentUID(a.project, a.fields, string(line.TS), b.repeats)
	} else {
		a.uid, err = b.node.uidIn(a.project, importedUID(string(line.UID)))
	}
	if err != nil {
		return err
	}
	b.arrivals = append(b.arrivals, a)
	return nil
}

// uidIn returns uid, or one for a copy if the record lives in a project other than p.
func (n *Node) uidIn(p Project, uid crdt.UID) (crdt.UID, error) {
	here, err := n.store.RecordsByUID(uid.String())
	if len(here) > 0 && !slices.ContainsFunc(here, func(r store.Record) bool { return slices.Contains(p.Names, r.Project) }) {
		return n.uidUnder(p, func(name string) crdt.UID { return store.CopyUID(uid, name) })
	}
	return uid, err
}

func (n *Node) lineFields(p Project, line jsonl.Record, position int) (*fields, error) {
	d := Draft{
		Type: cmp.Or(line.Type, "fact"), Summary: line.Summary, Status: line.Status, Tags: line.Tags, Links: line.Links,
		Source: line.Source, Agent: line.Agent, Pin: line.Pinned, Topic: line.Topic, Reason: line.Reason, Evidence: line.Evidence,
		Private: line.Private,
	}
	var err error
	if line.Expires != "" {
		if d.Expires, err = ParseTime(string(line.Expires), n.now()); err != nil {
			return nil, fmt.Errorf("expires: %w", err)
		}
	}
	// These two statuses follow from other fields.
	d.Pending = line.Status == store.Pending && (line.Pending || line.Tick == nil) || line.Pending && line.Status == ""
	if d.Pending || line.Status == store.Expired && line.Expires != "" {
		d.Status, line.Status = "", ""
	}
	if line.TS != "" {
		if d.At, err = ParseTime(string(line.TS), n.now()); err != nil {
			return nil, fmt.Errorf("ts: %w", err)
		}
	}
	// A Python store can hold any status, and what export wrote must come back.
	verbatim := line.Tick != nil && line.Status != ""
	if verbatim {
		d.Status = ""
	}
	f := newFields()
	f.draft(p.Name, d, n.now())
	if verbatim {
		f.text(store.FieldStatus, line.Status)
	}
	if line.Detail != nil {
		f.text(store.FieldDetail, *line.Detail)
	}
	if line.Until != "" {
		until, err := ParseTime(string(line.Until), n.now())
		if err != nil {
			return nil, fmt.Errorf("until: %w", err)
		}
		f.set[store.FieldUntil] = until.Format(time.RFC3339Nano)
	}
	f.optional(store.FieldSupersedes, line.Supersedes)
	f.optional(store.FieldSupersededBy, line.SupersededBy)
	if _, err := time.Parse(time.RFC3339, string(line.TS)); err == nil {
		f.set[store.FieldTS] = string(line.TS)
	}
	if line.Tick != nil {
		f.set[store.FieldTick] = fmt.Sprint(*line.Tick)
	} else if line.TS != "" && d.At.Nanosecond() == 0 {
		f.set[store.FieldTick] = strconv.Itoa(position)
	}
	if line.Tick != nil {
		return f, f.doneInParts()
	}
	return f, f.done()
}

// ImportLog reads transcript turns from JSON Lines into p's log. One bad line refuses the whole input.
func (n *Node) ImportLog(r io.Reader, p Project) (Imported, error) {
	var turns []Turn
	repeats := map[crdt.UID]int{}
	err := jsonl.Read(r, func(line struct {
		ID, Session, TS jsonl.Scalar
		Role            string
		Content         *string
	}) error {
		if line.Content == nil {
			return errors.New(`the turn has no "content"`)
		}
		t := Turn{ID: string(line.ID), Session: string(line.Session), Role: strings.ToLower(line.Role), Content: *line.Content, TS: string(line.TS)}
		if t.ID == "" { // so that importing the file again adds nothing
			same := crdt.DeriveUID(t.Session, t.TS, t.Role, t.Content)
			repeats[same]++
			t.ID = fmt.Sprintf("%s-%d", same.String()[:16], repeats[same])
		}
		if _, err := time.Parse(time.RFC3339, t.TS); err != nil && t.TS != "" {
			at, err := ParseTime(t.TS, n.now())
			if err != nil {
				return fmt.Errorf("ts: %w", err)
			}
			t.TS = at.Format(timestampLayout)
		}
		turns = append(turns, t)
		return nil
	})
	if err != nil {
		return Imported{}, err
	}
	logged, err := n.Log(p, turns)
	return Imported{Added: logged.Added, Skipped: len(turns) - logged.Added, Masked: logged.Masked}, err
}
