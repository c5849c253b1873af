package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"engrim/crdt"
	"engrim/node/excerpt"
	"engrim/node/inert"
	"engrim/store"
)

// An Object is a record as JSON gives it. The keys up to origin_agent are the
// Python engrim's, down to tags and links being strings that hold a JSON array.
type Object struct {
	ID          int64   `json:"id"`
	TS          string  `json:"ts"`
	Project     string  `json:"project"`
	Type        string  `json:"type"`
	Summary     string  `json:"summary"`
	Detail      *string `json:"detail"`
	Status      string  `json:"status"`
	Tags        List    `json:"tags"`
	Links       List    `json:"links"`
	Source      *string `json:"source"`
	OriginAgent *string `json:"origin_agent"`

	UID          string `json:"uid"`
	Space        string `json:"space"`
	Author       string `json:"author"`
	Pinned       bool   `json:"pinned,omitempty"`
	Supersedes   string `json:"supersedes,omitempty"`
	SupersededBy string `json:"superseded_by,omitempty"`

	Topic    string   `json:"topic,omitempty"`
	Expires  string   `json:"expires,omitempty"`
	Until    string   `json:"until,omitempty"`   // when it stopped being active
	Returns  string   `json:"returns,omitempty"` // when it will be active again, since its successor expires
	Reason   string   `json:"reason,omitempty"`
	Evidence []string `json:"evidence,omitempty"`
	Pending  bool     `json:"pending,omitempty"` // it, or a change to it, waits for approval

	Paths  []string `json:"paths,omitempty"`
	Branch string   `json:"branch,omitempty"`    // it holds there alone, until that is merged
	Code   string   `json:"code,omitempty"`      // moved, changed or gone, in this checkout
	Note   string   `json:"code_note,omitempty"` // what was seen, and what to do

	Statement string `json:"-"` // see [Statement]
	Mine      bool   `json:"-"`
	InTeam    bool   `json:"-"`
	Displaced bool   `json:"-"` // a later record holds its topic
}

// Short returns the start of the uid, by which packs name the record.
func (o Object) Short() string { return crdt.Short(o.UID) }

// DetailText returns the detail, or "" if there is none.
func (o Object) DetailText() string { return *cmp.Or(o.Detail, new(string)) }

// Object returns one record in its JSON form.
func (bk *Book) Object(r store.Record) (Object, error) {
	objects, err := bk.Objects(r)
	if err != nil {
		return Object{}, err
	}
	return objects[0], nil
}

// Objects returns records in their JSON form, each under its project's current name.
func (bk *Book) Objects(records ...store.Record) ([]Object, error) {
	m, err := bk.projects.Naming()
	if err != nil {
		return nil, err
	}
	me, err := bk.home.MyNames()
	if err != nil {
		return nil, err
	}
	aliases, objects := m.All(), make([]Object, len(records))
	for i, r := range records {
		objects[i] = Object{
			ID: r.ID, TS: r.TS, Project: aliases.Current(r.Project), Type: r.Type, Summary: r.Summary,
			Detail: orNull(r.Detail, r.HasDetail), Status: r.Status, Tags: r.Tags, Links: r.Links,
			Source: orNull(r.Source, r.Source != ""), OriginAgent: orNull(r.Agent, r.Agent != ""),
			UID: r.UID.String(), Space: r.SpaceName, Author: cmp.Or(r.Author, me[r.Space]),
			Pinned: r.Pinned, Supersedes: r.Supersedes, SupersededBy: r.SupersededBy,
			Topic: r.Topic, Expires: Timestamp(r.ExpiresAt), Reason: r.Reason, Evidence: r.Evidence, Pending: r.Waiting,
			Paths: r.Paths, Branch: r.Branch, Code: r.Here.State, Note: CodeNote(r),
			Statement: Statement(r), Mine: r.Author == "", InTeam: r.Space != store.Personal, Displaced: r.Displaced,
		}
		if r.Status == Superseded {
			objects[i].Returns = Timestamp(r.ReturnsAt)
		}
		if r.Status != store.Pending && r.Status != store.Declined {
			objects[i].Until = Timestamp(r.Until)
		}
	}
	return objects, nil
}

// CodeNote says what has become of the code that a record names, or is empty.
func CodeNote(r store.Record) string {
	if r.Here.Doubtful {
		return "doubtful: " + r.Here.Note + "; replace it, or confirm it with `engrim edit " + r.UID.Short() + " --confirm`"
	}
	return r.Here.Note
}

// Timestamp spells Unix microseconds in the local zone, and 0 as nothing.
func Timestamp(micros int64) string {
	if micros == 0 {
		return ""
	}
	return time.UnixMicro(micros).Format(store.TimestampLayout)
}

func orNull(text string, present bool) *string {
	if !present {
		return nil
	}
	return &text
}

// A List is a record's tags or links, which JSON gives as a string that holds an array.
type List []string

// MarshalText spells the array as Python does.
func (l List) MarshalText() ([]byte, error) {
	quoted := make([][]byte, len(l))
	for i, item := range l {
		quoted[i], _ = inert.ASCIIJSON(item) // a string always marshals
	}
	return slices.Concat([]byte("["), bytes.Join(quoted, []byte(", ")), []byte("]")), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *List) UnmarshalText(text []byte) error { return json.Unmarshal(text, (*[]string)(l)) }

// Statement returns what a record says. That is its summary, except for a note from a Markdown file: its
// summary is only the start of its first line, so the rest of the line and of the sentence is added.
func Statement(r store.Record) string {
	rest, starts := strings.CutPrefix(r.Detail, r.Summary)
	if !FromFile(r.Source) || !starts || r.Summary == "" || rest == " "+excerpt.Cut {
		return r.Summary
	}
	line, _, _ := strings.Cut(r.Detail, "\n")
	line = r.Detail[:max(len(strings.TrimSpace(line)), len(r.Summary))]
	_, size := utf8.DecodeLastRuneInString(line)
	last := len(line) - size
	return strings.TrimSpace(r.Detail[:last+excerpt.SentenceEnd(r.Detail[last:])])
}

// CutSection parts the source of a record into its file and, if it is one section of a rules file, the slug of that.
func CutSection(source string) (file, slug string) {
	if i := strings.LastIndexByte(source, '#'); i >= 0 && !strings.ContainsAny(source[i:], "./") {
		return source[:i], source[i+1:]
	}
	return source, ""
}

// IsSection reports whether r is one section of a rules file. Its summary is only a heading.
func IsSection(r store.Record) bool {
	_, slug := CutSection(r.Source)
	return slug != "" && FromFile(r.Source)
}

// FromFile reports whether a record with this source was imported or mirrored from a document.
func FromFile(source string) bool {
	return strings.HasPrefix(source, "import:") || strings.HasPrefix(source, "md:")
}
