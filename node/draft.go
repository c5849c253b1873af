package node

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"engrim/crdt"
	"engrim/node/redact"
	"engrim/store"
)

// MaxRecordSize bounds the text of one record, in bytes.
const MaxRecordSize = 800 << 10

// The statuses that a record takes when it is no longer active.
const (
	Superseded = "superseded"
	Done       = "done"
	Archived   = "archived"
)

// Types returns the types of record.
func Types() []string { return []string{"decision", "fact", "feedback", "state", "reference", "user"} }

// Statuses returns the statuses of a record.
func Statuses() []string { return []string{store.Active, Superseded, Done, Archived} }

// A Draft is a record that has yet to be written. Type and Summary are required.
type Draft struct {
	Type, Summary, Detail string
	Status                string // active if empty
	Tags, Links           []string
	Evidence              []string // the uids of the events that it came from; see [Node.Cite]
	Source                string
	Agent                 string    // the host that writes it; see [AgentName]
	At                    time.Time // when it became true; now if zero
	Pin                   bool      // keep it in every start pack
	Global                bool      // file it in the global layer
	Supersedes            string    // the id of a record that it replaces
}

// A Change names the fields of a record to change. A nil field stays as it is.
type Change struct {
	Type, Summary, Detail, Status *string
	Tags, Links                   *[]string
	Pin                           *bool
}

// fields builds the fields of an op, checking and masking what goes in. It keeps the first error.
type fields struct {
	set    map[string]string
	masked int
	err    error
}

func newFields() *fields { return &fields{set: map[string]string{}} }

func (f *fields) clean(text string) string {
	if len(text) > MaxRecordSize {
		return text // refused by done
	}
	text, n := redact.Text(strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD"))
	f.masked += n
	return text
}

func (f *fields) text(field, value string) { f.set[field] = f.clean(value) }

func (f *fields) optional(field, value string) {
	if value != "" {
		f.text(field, value)
	}
}

func (f *fields) summary(value string) {
	if value = strings.TrimSpace(value); value == "" {
		f.err = cmp.Or(f.err, refuse("the summary is empty; say in one line what is to be remembered"))
	}
	f.text(store.FieldSummary, value)
}

func (f *fields) choice(field, value string, allowed []string) {
	f.set[field] = strings.ToLower(strings.TrimSpace(value))
	if !slices.Contains(allowed, f.set[field]) {
		f.err = cmp.Or(f.err, refuse("unknown %s %q; use one of %s", field, value, strings.Join(allowed, ", ")))
	}
}

func (f *fields) elements(name string, old, want []string) {
	var members []string
	for _, e := range want {
		if e = strings.TrimSpace(e); e != "" {
			members = append(members, f.clean(e))
		}
	}
	crdt.SetElements(f.set, name, old, members)
}

func (f *fields) pin(pinned bool) {
	f.set[store.FieldPinned] = map[bool]string{true: "1"}[pinned]
}

// timestampLayout is RFC 3339 with a numeric offset even in UTC, as the Python engrim writes it.
const timestampLayout = "2006-01-02T15:04:05-07:00"

func (f *fields) time(t time.Time) {
	f.set[store.FieldTS] = t.Format(timestampLayout)
	f.set[store.FieldTick] = strconv.Itoa(t.Nanosecond() / 1000)
}

func (f *fields) draft(project string, d Draft, now time.Time) {
	if d.Global {
		project = store.Global
	}
	f.set[store.FieldProject] = project
	f.choice(store.FieldType, d.Type, Types())
	f.summary(d.Summary)
	f.optional(store.FieldDetail, d.Detail)
	f.optional(store.FieldSource, d.Source)
	f.optional(store.FieldAgent, AgentName(d.Agent))
	f.elements(store.SetTags, nil, d.Tags)
	f.elements(store.SetLinks, nil, d.Links)
	f.elements(store.SetEvidence, nil, d.Evidence)
	if d.Status != "" && d.Status != store.Active {
		f.choice(store.FieldStatus, d.Status, Statuses())
	}
	if d.Pin {
		f.pin(true)
	}
	f.time(cmp.Or(d.At, now))
}

func (f *fields) change(old store.Record, c Change) {
	if c.Type != nil {
		f.choice(store.FieldType, *c.Type, Types())
	}
	if c.Summary != nil {
		f.summary(*c.Summary)
	}
	if c.Detail != nil {
		f.text(store.FieldDetail, *c.Detail)
	}
	if c.Status != nil {
		f.choice(store.FieldStatus, *c.Status, Statuses())
		if f.set[store.FieldStatus] == store.Active && old.SupersededBy != "" {
			f.set[store.FieldSupersededBy] = ""
		}
	}
	if c.Tags != nil {
		f.elements(store.SetTags, old.Tags, *c.Tags)
	}
	if c.Links != nil {
		f.elements(store.SetLinks, old.Links, *c.Links)
	}
	if c.Pin != nil {
		f.pin(*c.Pin)
	}
}

// done returns the first refusal, if any.
func (f *fields) done() error {
	size := 0
	for field, value := range f.set {
		size += len(field) + len(value) + 4
	}
	if size > MaxRecordSize {
		return refuse("the record is %d KiB and the limit is %d KiB; split it, or keep the long text in a file and link to that", size>>10, MaxRecordSize>>10)
	}
	return f.err
}

// SplitList splits a comma-separated list, dropping blanks.
func SplitList(text string) []string {
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// AgentName returns the stored name of a host, whatever its spelling.
func AgentName(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "agy", "gemini":
		return "antigravity"
	case "claude", "claude_code":
		return "claude-code"
	case "open-code", "open_code":
		return "opencode"
	case "copilot-cli", "copilot_cli", "github-copilot":
		return "copilot"
	}
	return name
}
