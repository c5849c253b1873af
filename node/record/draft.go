package record

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"engrim/crdt"
	"engrim/node/agent"
	"engrim/node/internal/invalid"
	"engrim/node/redact"
	"engrim/node/when"
	"engrim/store"
)

// MaxSize bounds the text of one record, in bytes.
const MaxSize = 800 << 10

// The statuses that doors name.
const (
	Active     = store.Active
	Pending    = store.Pending
	Superseded = store.Superseded
	Done       = "done"
	Archived   = "archived"
)

// Rejected is the type of an approach that was turned down.
const Rejected = store.Rejected

// Types returns the types of record.
func Types() []string {
	return []string{"decision", "fact", "feedback", "state", "reference", "user", store.Rejected, store.Loop}
}

// Statuses returns the statuses that a record can be given.
func Statuses() []string { return []string{store.Active, Superseded, Done, Archived} }

// A Draft is a record that has yet to be written. Type and Summary are required.
type Draft struct {
	Type, Summary, Detail string
	Status                string // active if empty
	Tags, Links           []string
	Evidence              []string // the uids of the events that it came from; see Journal.Cite
	Source                string
	Agent                 string    // the host that writes it
	At                    time.Time // when it became true; now if zero
	Pin                   bool      // keep it in every start pack
	Global                bool      // file it in the global layer
	Private               bool      // keep it out of every team
	Supersedes            string    // the id of a record that it replaces
	Topic                 string    // it replaces the project's earlier records on this topic
	Expires               time.Time // when it stops being true; never if zero
	Reason                string    // why it is not active
	Related               []string  // links to records, each ID or RELATION:ID; [Book.Add] adds them to Links
	Pending               bool      // it waits for approval, whatever the project's setting
	Paths, Absent         []string
	Branch, Fork, Head    string // see the store's fields
	Key                   string // if set, a second draft with it adds nothing
}

// A Change names the fields of a record to change, as every door takes them. A nil field stays as it is.
type Change struct {
	Summary *string   `json:"summary" short:"s" doc:"The new summary"`
	Detail  *string   `json:"detail" short:"d" doc:"The new detail"`
	Type    *string   `json:"type" short:"t" of:"types" doc:"The new type"`
	Tags    *[]string `json:"tags" max:"1000" doc:"The whole new list of tags"`
	Topic   *string   `json:"topic" doc:"Its new subject; empty for none"`
	At      *string   `json:"at" max:"200" doc:"When it became true"`
	Expires *string   `json:"expires" max:"200" doc:"When it stops being true, or never"`
	Pin     *bool     `json:"pin" doc:"Keep it in every start pack"`
	Private *bool     `json:"private" doc:"Keep it out of the project's team. Only a person takes it back from one, or lets it go there"`
	Relates *[]string `json:"relates" max:"1000" doc:"Links to add, each ID or RELATION:ID"`
	Links   *[]string `json:"links" max:"1000" doc:"The whole new list of links"`
	Paths   *[]string `json:"paths" also:"path" max:"100" doc:"The whole new list of globs for the files that it is about"`
	Confirm *bool     `json:"confirm" doc:"It still holds, though code that it names has changed"`
	Land    *bool     `json:"all_branches" doc:"It holds on every branch from now on"`
	Status  *string   `json:"status" of:"statuses" doc:"The new status; archived needs a reason"`
	Reason  *string   `json:"reason" doc:"Why it no longer applies"`

	Evidence *[]string `json:"-"`
	Absent   *[]string `json:"-"`
	Head     *string   `json:"-"`
	Seen     string    `json:"-"` // see [CheckSeen]
}

// KeepsPrivate reports whether the change keeps a personal record out of every team.
func (c Change) KeepsPrivate() bool { return c.Private != nil && *c.Private }

// Fields builds the fields of an op, checking and masking what goes in. It keeps the first error.
type Fields struct {
	Set    map[string]string
	Masked int
	err    error
}

// NewFields returns an op without fields.
func NewFields() *Fields { return &Fields{Set: map[string]string{}} }

// Clean masks text, and counts what it masked.
func (f *Fields) Clean(text string) string { return f.cleanAfter("", text) }

func (f *Fields) cleanAfter(before, text string) string {
	if len(text) > MaxSize {
		return text // refused by Done
	}
	if text != "" {
		f.err = cmp.Or(f.err, redact.CheckList())
	}
	text, n := redact.After(before, strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "\uFFFD"))
	f.Masked += n
	return text
}

// Text sets a field to masked text.
func (f *Fields) Text(field, value string) { f.Set[field] = f.Clean(value) }

// Optional is [Fields.Text], unless the text is empty.
func (f *Fields) Optional(field, value string) {
	if value != "" {
		f.Text(field, value)
	}
}

func (f *Fields) summary(value string) {
	if value = strings.TrimSpace(value); value == "" {
		f.err = cmp.Or(f.err, invalid.Errorf("the summary is empty; say in one line what is to be remembered"))
	}
	f.Text(store.FieldSummary, value)
}

// detail reads on from the summary, which may be the first line of one text and name the secret.
func (f *Fields) detail(summary, value string) {
	f.Set[store.FieldDetail] = f.cleanAfter(summary, value)
}

func (f *Fields) choice(field, value string, allowed []string) {
	f.Set[field] = strings.ToLower(strings.TrimSpace(value))
	if !slices.Contains(allowed, f.Set[field]) {
		f.err = cmp.Or(f.err, invalid.Errorf("unknown %s %q; use one of %s", field, value, strings.Join(allowed, ", ")))
	}
}

func (f *Fields) elements(name string, old, want []string) {
	var members []string
	for _, e := range want {
		if e = strings.TrimSpace(e); e != "" {
			members = append(members, f.Clean(e))
		}
	}
	crdt.SetElements(f.Set, name, old, members)
}

func (f *Fields) pin(pinned bool) {
	f.Set[store.FieldPinned] = map[bool]string{true: "1"}[pinned]
}

// Time sets when the record became true.
func (f *Fields) Time(t time.Time) {
	f.Set[store.FieldTS] = t.Format(store.TimestampLayout)
	f.Set[store.FieldTick] = strconv.Itoa(t.Nanosecond() / 1000)
}

// TopicName returns a topic as it is stored and compared: in lower case, with a hyphen between words.
func TopicName(topic string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(topic), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || r == '-' || r == '_'
	}), "-")
}

const maxTopic = 200

func (f *Fields) topic(topic string) {
	// Masked first, because a secret is no longer recognised in lower case.
	if f.Set[store.FieldTopic] = TopicName(f.Clean(topic)); len(f.Set[store.FieldTopic]) > maxTopic {
		f.err = cmp.Or(f.err, invalid.Errorf("the topic is over %d bytes; name the subject in a few words, such as ci-provider", maxTopic))
	}
}

func (f *Fields) expires(t time.Time) {
	if f.Set[store.FieldExpires] = ""; !t.IsZero() {
		f.Set[store.FieldExpires] = t.Format(time.RFC3339Nano)
	}
}

// TypeName returns the stored name of a type, whatever its spelling.
func TypeName(name string) string {
	switch name = TopicName(name); name {
	case "rejection", "rejected-approach":
		return store.Rejected
	case "open-loop":
		return store.Loop
	}
	return name
}

// Draft sets the fields of a new record of that project.
func (f *Fields) Draft(project string, d Draft, now time.Time) {
	if d.Global {
		project = store.Global
	}
	f.Set[store.FieldProject] = project
	f.choice(store.FieldType, TypeName(d.Type), Types())
	f.summary(d.Summary)
	if d.Detail != "" {
		f.detail(d.Summary, d.Detail)
	}
	f.Optional(store.FieldSource, d.Source)
	f.Optional(store.FieldAgent, agent.Stored(d.Agent))
	f.elements(store.SetTags, nil, d.Tags)
	f.elements(store.SetLinks, nil, d.Links)
	if d.Status != "" && d.Status != store.Active {
		f.choice(store.FieldStatus, d.Status, Statuses())
	}
	if d.Pin {
		f.pin(true)
	}
	if d.Private {
		f.Set[store.FieldPrivate] = "1"
	}
	if d.Topic != "" {
		f.topic(d.Topic)
	}
	if !d.Expires.IsZero() {
		f.expires(d.Expires)
	}
	if d.Pending {
		f.Set[store.FieldProposed] = "1"
	}
	f.Optional(store.FieldReason, d.Reason)
	f.elements(store.SetEvidence, nil, d.Evidence)
	f.paths(nil, d.Paths)
	f.elements(store.SetAbsent, nil, d.Absent)
	if project != store.Global {
		f.Optional(store.FieldHead, d.Head)
	}
	if d.Branch != "" && (store.Record{Project: project, Type: TypeName(d.Type), Pinned: d.Pin, Tags: d.Tags}).KeepsToBranch() {
		f.Set[store.FieldBranch], f.Set[store.FieldFork] = d.Branch, d.Fork
	}
	f.Time(cmp.Or(d.At, now))
}

func (f *Fields) change(old store.Record, c Change, now time.Time) {
	if c.Type != nil {
		f.choice(store.FieldType, TypeName(*c.Type), Types())
	}
	if c.Summary != nil {
		f.summary(*c.Summary)
	}
	if c.Detail != nil {
		f.detail(*cmp.Or(c.Summary, &old.Summary), *c.Detail)
	}
	if c.Status != nil {
		f.choice(store.FieldStatus, *c.Status, Statuses())
		// A successor that expires would undo any other status then.
		if f.Set[store.FieldStatus] == store.Active && old.SupersededBy != "" || old.ReturnsAt > 0 {
			f.Set[store.FieldSupersededBy] = ""
		}
		if f.Set[store.FieldStatus] == store.Active && old.Reason != "" {
			f.Set[store.FieldReason] = ""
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
	if c.Topic != nil {
		f.topic(*c.Topic)
	}
	if c.Reason != nil {
		f.Text(store.FieldReason, strings.TrimSpace(*c.Reason))
	}
	if c.At != nil {
		since, err := when.ParsePast(*c.At, now)
		f.err = cmp.Or(f.err, err, checkTimes(Draft{At: since.First, Topic: *cmp.Or(c.Topic, &old.Topic)}, now))
		f.Time(since.First)
	}
	if c.Expires != nil {
		until, err := when.ParseExpiry(*c.Expires, now)
		f.err = cmp.Or(f.err, err)
		f.expires(until)
	}
	if c.KeepsPrivate() {
		f.Set[store.FieldPrivate] = keptPrivate
	}
	if c.Evidence != nil {
		f.elements(store.SetEvidence, old.Evidence, *c.Evidence)
	}
	if c.Paths != nil {
		f.paths(old.Paths, *c.Paths)
	}
	if c.Absent != nil {
		f.elements(store.SetAbsent, old.Absent, *c.Absent)
	}
	if c.Head != nil && *c.Head != old.Head {
		f.Set[store.FieldHead] = *c.Head
	}
	if c.Land != nil && *c.Land {
		f.Set[store.FieldBranch] = ""
	}
}

// Done returns the first refusal, if any.
func (f *Fields) Done() error {
	if size := recordSize(f.Set); size > MaxSize {
		return invalid.Errorf("the record is %d KiB and the limit is %d KiB; split it, or keep the long text in a file and link to that", size>>10, MaxSize>>10)
	}
	return f.err
}

// What a record says, beside its type, summary and time. A team's copy takes all of it, taking a record
// back follows it, and a change to it counts as an edit.
var (
	contentFields = []string{store.FieldDetail, store.FieldPinned, store.FieldTopic, store.FieldExpires, store.FieldBranch, store.FieldFork, store.FieldHead}
	contentSets   = []string{store.SetTags, store.SetLinks, store.SetPaths, store.SetAbsent}
)

// SameContent reports whether two states of a record say the same.
func SameContent(a, b store.Record) bool {
	return a.Type == b.Type && a.Summary == b.Summary && a.Turn == b.Turn && a.Detail == b.Detail && a.Pinned == b.Pinned &&
		a.Topic == b.Topic && a.ExpiresAt == b.ExpiresAt && slices.Equal(a.Tags, b.Tags) && slices.Equal(a.Links, b.Links) &&
		slices.Equal(a.Paths, b.Paths) && a.Branch == b.Branch
}
