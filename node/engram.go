package node

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/internal/markdown"
	"engrim/store"
)

// engramFolders are where Engram keeps memories. Its inbox and backups are left alone.
var engramFolders = []string{"rules", "skills", "knowledge", "archive"}

// engramMemory is the front matter of an Engram memory, of any schema version.
type engramMemory struct {
	ID, Type, Lifecycle, Created string
	ValidFrom                    string `yaml:"valid_from"`
	ValidUntil                   string `yaml:"valid_until"`
	Tags, Triggers, Supersedes   markdown.Strings
	SupersededBy                 markdown.Strings `yaml:"superseded_by"`
	DependsOn                    markdown.Strings `yaml:"depends_on"`
	Evidence                     markdown.Strings `yaml:"evidence_refs"`
}

// engramRoot returns the Engram folder at or just below path, or "".
func engramRoot(path string) string {
	for _, root := range []string{path, filepath.Join(path, ".engram"), filepath.Join(path, ".agents", ".engram")} {
		if info, _ := os.Stat(filepath.Join(root, "memory.hashes.json")); info != nil {
			return root
		}
		for _, folder := range engramFolders[:3] {
			files, _ := os.ReadDir(filepath.Join(root, folder))
			for _, file := range files[:min(len(files), 3)] {
				var m engramMemory
				text, _ := readText(filepath.Join(root, folder, file.Name()))
				if d, err := markdown.Parse(text, &m); err == nil && m.ID != "" && m.Type != "" && strings.Contains(d.Body, "## Content") {
					return root
				}
			}
		}
	}
	return ""
}

// importEngram reads an Engram folder. The hashes are not checked: a memory that
// a reviewer has edited is as good as any other.
func (n *Node) importEngram(p Project, root string) (Imported, error) {
	s := shelf{root: root, refused: map[string]error{}}
	var arrivals []arrival
	for _, folder := range engramFolders {
		err := filepath.WalkDir(filepath.Join(root, folder), func(file string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.EqualFold(filepath.Ext(file), ".md") {
				return err
			}
			name, _ := filepath.Rel(root, file)
			if a, err := n.readEngram(p, root, filepath.ToSlash(name)); err != nil {
				s.refused[name] = err
			} else {
				arrivals = append(arrivals, a)
			}
			return nil
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Imported{}, err
		}
	}
	for _, newer := range arrivals { // only one of the two may say so
		for _, older := range arrivals {
			if newer.set[store.FieldSupersedes] == older.uid.String() && newer.uid != older.uid {
				older.set[store.FieldStatus] = cmp.Or(older.set[store.FieldStatus], Superseded)
				older.set[store.FieldSupersededBy] = newer.uid.String()
			}
		}
	}
	done, err := n.importAll(p, arrivals)
	return done, cmp.Or(err, s.err())
}

func (n *Node) readEngram(p Project, root, name string) (arrival, error) {
	text, err := readText(filepath.Join(root, name))
	if err != nil {
		return arrival{}, err
	}
	var m engramMemory
	doc, err := markdown.Parse(text, &m)
	if err != nil {
		return arrival{}, err
	}
	uidOf := func(id string) crdt.UID { return crdt.DeriveUID("engram", p.Name, id) }
	id := cmp.Or(m.ID, strings.TrimSuffix(filepath.Base(name), filepath.Ext(name)))

	content, rest := doc.Section("Content")
	d := Draft{
		Type:    cmp.Or(map[string]string{"rule": "feedback", "skill": "reference", "workflow": "reference"}[strings.ToLower(m.Type)], "fact"),
		Summary: cmp.Or(doc.Title, id), Detail: strings.TrimSpace(content + "\n\n" + rest),
		Tags: slices.Concat(m.Tags, m.Triggers), Source: "engram:" + name,
	}
	if from := cmp.Or(m.ValidFrom, m.Created); from != "" {
		if d.At, err = ParseTime(from, n.now()); err != nil {
			return arrival{}, err
		}
	}
	var until time.Time
	if m.ValidUntil != "" {
		if until, err = ParseTime(m.ValidUntil, n.now()); err != nil {
			return arrival{}, err
		}
	}
	switch lifecycle := strings.ToLower(m.Lifecycle); {
	case strings.HasPrefix(name, "archive/"):
		d.Status, id = Archived, name // a live memory may have taken its id since
	case lifecycle == Archived || lifecycle == Superseded:
		d.Status = lifecycle
	case len(m.SupersededBy) > 0:
		d.Status = Superseded
	default:
		d.Expires = until
	}
	for _, comment := range doc.Comments {
		if reason, ok := strings.CutPrefix(comment, "Reason:"); ok {
			d.Reason = strings.TrimSpace(reason)
		} else if when, ok := strings.CutPrefix(comment, "Archived by Engram on "); ok {
			until, _ = time.Parse(time.RFC3339, when)
		}
	}
	for _, other := range m.DependsOn {
		d.Links = append(d.Links, "depends-on:#"+uidOf(other).Short())
	}
	for _, trace := range m.Evidence {
		if d.Evidence, err = n.citeTrace(p, root, trace, d.Evidence); err != nil {
			return arrival{}, err
		}
	}

	f := newFields()
	f.draft(p.Name, d, n.now())
	if d.Status != "" && !until.IsZero() {
		f.set[store.FieldUntil] = until.Format(time.RFC3339)
	}
	for field, ids := range map[string][]string{store.FieldSupersedes: m.Supersedes, store.FieldSupersededBy: m.SupersededBy} {
		if len(ids) > 0 {
			f.set[field] = uidOf(ids[0]).String()
		}
	}
	return arrival{project: p, uid: uidOf(id), fields: f}, f.done()
}

// citeTrace logs an Engram trace as an event and adds it to cited. A trace that
// is missing or no longer matches its hash is no evidence.
func (n *Node) citeTrace(p Project, root, id string, cited []string) ([]string, error) {
	var events []Event
	text, _ := readText(filepath.Join(root, "traces", filepath.Base(id)+".jsonl"))
	_ = readLines(strings.NewReader(text), func(t struct{ SessionID, EventTime, Text, SourceHash, Speaker, TrustLevel string }) error {
		if sum := sha256.Sum256([]byte(t.Text)); t.Text != "" && t.SourceHash == "sha256:"+hex.EncodeToString(sum[:]) {
			events = append(events, Event{
				ID: id, Source: "engram", Session: t.SessionID, Role: t.Speaker, Content: t.Text, TS: t.EventTime,
				Outside: t.TrustLevel != "human" && t.TrustLevel != "generated",
			})
		}
		return nil
	})
	if len(events) == 0 {
		return cited, nil
	}
	logged, err := n.Append(p, events[0])
	if err != nil {
		return nil, fmt.Errorf("trace %s: %w", id, err)
	}
	return append(cited, logged.UIDs...), nil
}
