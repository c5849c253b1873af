package node

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"engrim/node/internal/markdown"
	"engrim/store"
)

// A sheet is one record as a Markdown file that is fit for review in Git. It holds
// nothing that differs between machines or between runs. The summary is the title,
// the detail is the body, and this is the front matter.
type sheet struct {
	Format       int              `yaml:"engrim"`
	UID          string           `yaml:"uid"`
	Project      string           `yaml:"project,omitempty"` // only in an export of every project
	Type         string           `yaml:"type"`
	Status       string           `yaml:"status"`
	TS           string           `yaml:"ts"`
	Tick         *uint32          `yaml:"tick,omitempty"`
	Summary      string           `yaml:"summary,omitempty"` // only if a title cannot hold it
	Tags         markdown.Strings `yaml:"tags,flow,omitempty"`
	Links        markdown.Strings `yaml:"links,flow,omitempty"`
	Topic        string           `yaml:"topic,omitempty"`
	Pinned       bool             `yaml:"pinned,omitempty"`
	Pending      bool             `yaml:"pending,omitempty"`
	Expires      string           `yaml:"expires,omitempty"`
	Until        string           `yaml:"until,omitempty"`
	Reason       string           `yaml:"reason,omitempty"`
	Supersedes   string           `yaml:"supersedes,omitempty"`
	SupersededBy string           `yaml:"superseded_by,omitempty"`
	Source       string           `yaml:"source,omitempty"`
	Agent        string           `yaml:"origin_agent,omitempty"`
	Evidence     markdown.Strings `yaml:"evidence,flow,omitempty"`
}

const sheetFormat = 1

func formatSheet(r store.Record, o exported) (string, error) {
	inUTC := func(ts string) string {
		if t, err := time.Parse(time.RFC3339, ts); err == nil {
			return t.UTC().Format(time.RFC3339)
		}
		return ts
	}
	s := sheet{
		Format: sheetFormat, UID: o.UID, Type: o.Type, Status: o.Status, TS: o.TS, Tick: &o.Tick,
		Tags: r.Tags, Links: r.Links, Topic: o.Topic, Pinned: o.Pinned, Pending: o.Pending, Expires: inUTC(o.Expires), Until: inUTC(o.Until),
		Reason: o.Reason, Supersedes: o.Supersedes, SupersededBy: o.SupersededBy, Source: r.Source, Agent: r.Agent, Evidence: o.Evidence,
	}
	if o.KeepProject {
		s.Project = o.Project
	}
	title := strings.Join(strings.Fields(r.Summary), " ")
	if title != r.Summary {
		s.Summary = r.Summary
	}
	return markdown.Document{Title: title, Body: plainText(r.Detail)}.Format(s)
}

// plainText is what is left of a detail in a file, whose line ends and margins Git and editors change.
func plainText(detail string) string {
	return strings.TrimRight(strings.TrimLeft(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(detail), "\n"), " \t\n")
}

// parseSheet reports false for Markdown that is no sheet.
func parseSheet(text string) (line importedLine, ok bool, err error) {
	if !strings.Contains(text, "\nengrim:") {
		return line, false, nil
	}
	var s sheet
	doc, err := markdown.Parse(text, &s)
	switch {
	case errors.Is(err, markdown.ErrNoFrontMatter) || err == nil && s.Format == 0:
		return line, false, nil
	case err == nil && s.Format > sheetFormat:
		err = errors.New("a newer engrim wrote it; upgrade engrim")
	}
	line = importedLine{
		UID: scalar(s.UID), Project: s.Project, KeepProject: s.Project != "", Type: s.Type, Status: s.Status, TS: scalar(s.TS), Tick: s.Tick,
		Summary: doc.Title, Tags: List(s.Tags), Links: List(s.Links), Topic: s.Topic, Pinned: s.Pinned, Pending: s.Pending,
		Expires: scalar(s.Expires), Until: scalar(s.Until), Reason: s.Reason, Supersedes: s.Supersedes, SupersededBy: s.SupersededBy,
		Source: s.Source, Agent: s.Agent, Evidence: List(s.Evidence),
	}
	if strings.Join(strings.Fields(s.Summary), " ") == doc.Title {
		line.Summary = s.Summary
	}
	if doc.Body != "" {
		line.Detail = &doc.Body
	}
	return line, true, err
}

// reviewed returns what someone changed in a record's sheet: the values that the
// record never had. So a sheet that is merely out of date undoes nothing.
func (n *Node) reviewed(r store.Record, line importedLine) (c Change, err error) {
	versions, _, err := n.versions(r)
	never := func(had func(Version) bool) bool { return !slices.ContainsFunc(versions, had) }
	masked, detail := newFields(), plainText(*cmp.Or(line.Detail, new("")))
	if never(func(v Version) bool { return v.Summary == line.Summary || v.Summary == masked.clean(line.Summary) }) {
		c.Summary = &line.Summary
	}
	if never(func(v Version) bool { return plainText(v.Detail) == detail || v.Detail == masked.clean(detail) }) {
		c.Detail = &detail
	}
	if never(func(v Version) bool { return strings.EqualFold(v.Type, line.Type) }) {
		c.Type = &line.Type
	}
	if line.Status != r.Status && slices.Contains(Statuses(), line.Status) && never(func(v Version) bool { return v.Status == line.Status }) {
		c.Status = &line.Status
	}
	if sorted := slices.Sorted(slices.Values(line.Tags)); never(func(v Version) bool { return slices.Equal(slices.Sorted(slices.Values(v.Tags)), sorted) }) {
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
			s.refused[name] = err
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
			s.refused[name] = err
		}
	}
	done, err := n.importAll(p, batch.arrivals)
	done.Updated, done.Skipped = updated, done.Skipped-updated
	return done, err
}

// Exported counts the files of a Markdown export.
type Exported struct{ Written, Unchanged, Removed int }

// ExportMarkdown keeps a file in dir for each record of the projects with these
// names, or of all if names is nil. A record keeps its file, whatever that is
// called by now, and the file of a forgotten record is removed. A file with edits
// that have not been imported is left alone and named in the error. Private
// records are left out, since the folder is meant to be shared.
func (n *Node) ExportMarkdown(dir string, names []string) (done Exported, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return done, err
	}
	s, err := n.readShelf(Project{Name: store.Global}, dir, MarkdownOptions{})
	if err != nil {
		return done, err
	}
	files := map[string]string{}
	for name, line := range s.sheets {
		uid := importedUID(string(line.UID))
		files[uid.String()] = name
		if gone, err := n.store.Forgotten(uid); err != nil {
			return done, err
		} else if gone {
			if err := os.Remove(filepath.Join(s.root, name)); err != nil {
				return done, err
			}
			done.Removed++
		}
	}
	broken := s.refused
	s.refused = map[string]error{}
	err = n.eachObject(names, func(r store.Record, o exported) error {
		if o.Private {
			return nil
		}
		name := cmp.Or(files[o.UID], strings.TrimPrefix(markdown.Slug(r.Summary, 50)+"-"+r.UID.Short()+".md", "-"))
		if line, there := s.sheets[name]; there {
			if c, err := n.reviewed(r, line); err != nil {
				return err
			} else if c != (Change{}) {
				s.refused[name] = errors.New("it has edits; import them first, or delete the file")
				return nil
			}
		} else if problem, unreadable := broken["file:"+name]; unreadable {
			s.refused[name] = problem
			return nil
		}
		text, err := formatSheet(r, o)
		if err != nil {
			return fmt.Errorf("record #%d: %w", r.ID, err)
		}
		if old, _ := readText(filepath.Join(s.root, name)); strings.ReplaceAll(old, "\r\n", "\n") == text {
			done.Unchanged++
			return nil
		}
		done.Written++
		return atomic.WriteFile(filepath.Join(s.root, name), strings.NewReader(text))
	})
	return done, cmp.Or(err, s.err())
}
