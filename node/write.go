package node

import (
	"cmp"
	"slices"
	"strings"

	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/node/request"
	"engrim/node/when"
	"engrim/store"
)

// Add asks for a new record.
type Add struct {
	Type        string     `json:"type" short:"t" required:"true" unless:"from" of:"types" doc:"What kind of record it is. rejected is an approach that was turned down, with the reason as detail; loop is work left open"`
	Summary     string     `json:"summary" short:"s" required:"true" unless:"from" doc:"One line that makes sense without this conversation"`
	Detail      string     `json:"detail" also:"reason" short:"d" doc:"The reasons and particulars"`
	Tags        []string   `json:"tags" max:"1000" doc:"A few keywords"`
	Topic       string     `json:"topic" doc:"Its subject in a word or two, such as ci-provider. It replaces the project's earlier record on that topic"`
	Paths       []string   `json:"paths" also:"path" max:"100" doc:"Globs, from the project's root, for the files that it is about. Files that its text names count anyway. In a monorepo, give its package, or it replaces the others' on its topic"`
	AllBranches bool       `json:"all_branches" doc:"It holds on every branch at once, and not only once this one is merged"`
	Supersedes  request.ID `json:"supersedes" max:"200" doc:"The id of a record that this one replaces"`
	At          string     `json:"at" max:"200" doc:"When it became true, if not now"`
	Expires     string     `json:"expires" max:"200" doc:"When it stops being true: a date, friday, or 30d"`
	Pin         bool       `json:"pin" doc:"Keep it in every start pack"`
	Global      bool       `json:"global" short:"g" doc:"It holds in every project, as the user's own preferences do"`
	Private     bool       `json:"private" doc:"Keep it out of the project's team"`
	Relates     []string   `json:"relates" max:"1000" doc:"Related records, each ID or RELATION:ID, such as depends-on:12"`
	Links       []string   `json:"links" max:"1000" doc:"URLs and other references"`
	Source      string     `json:"source" doc:"Where it comes from"`
	Evidence    []string   `json:"evidence" max:"1000" doc:"The ids of the logged events that it came from"`
	From        string     `json:"from" max:"200" doc:"The receipt of a quoted passage, which gives the record its date, its evidence and whatever text is not given"`
	Status      string     `json:"status" of:"statuses" doc:"Its status; active by default"`
	Propose     bool       `json:"propose" doc:"It waits for a person's approval"`
	Key         string     `json:"key" max:"200" note:"Any text that no other record was added with, such as a UUID. Sent again, the request adds nothing and gives the first one's record"`
	Writing
}

// Edits names the fields of a record to change.
type Edits = record.Change

// Edit asks for a change to a record.
type Edit struct {
	One
	Seen
	Edits
	Propose bool `json:"propose" doc:"The change waits for a person's approval"`
	Writing
}

// Supersede asks for another status.
type Supersede struct {
	One
	Seen
	Status string  `json:"status" of:"statuses" doc:"The new status; archived needs a reason"`
	Reason *string `json:"reason" doc:"Why it no longer applies"`
	Writing
}

// Archive asks that a record be taken out of use.
type Archive struct {
	One
	Seen
	Reason string `json:"reason" required:"true" doc:"Why it no longer applies"`
	Writing
}

// Written is a record as it stands after a write.
type Written struct {
	Record   record.Object    `json:"record" doc:"Its pending is set if the write waits for approval"`
	Masked   int              `json:"masked" doc:"How many secrets were masked"`
	Hints    []Hint           `json:"hints,omitempty" doc:"For a new record: those that it replaced, or seems to repeat or replace"`
	Proposal *record.Proposal `json:"proposal,omitempty" doc:"What of the record waits for approval"`
	Repeated bool             `json:"repeated,omitempty" doc:"An earlier request had done this, so nothing was written"`

	Withheld bool  `json:"-"` // a new record stays personal, though its project is shared
	Moved    *Move `json:"-"` // who can read it has changed
}

func (n *Node) written(w record.Written, err error) (out Written, _ error) {
	if err != nil {
		return out, err
	}
	out.Repeated = w.Repeated
	// The store masks what it reads, but not within a write.
	if w.Record, out.Masked = w.Record.Masked(redact.Masked), w.Masked; w.Waiting {
		// The write stands, so a failure to describe it must not look like a failure to write.
		if p, err := n.records.ProposalOf(w.Record); err == nil {
			out.Proposal = &p
		}
	}
	out.Record, err = n.records.Object(w.Record)
	return out, err
}

// Add writes a new record. It is pending if it is proposed, or if the caller is held.
func (n *Node) Add(req Add) (Written, error) {
	n, p, err1 := n.In(req.Writing)
	d := record.Draft{
		Type: req.Type, Summary: req.Summary, Detail: req.Detail, Tags: req.Tags, Topic: req.Topic, Supersedes: string(req.Supersedes),
		Pin: req.Pin, Global: req.Global, Private: req.Private, Related: req.Relates, Links: req.Links, Source: req.Source,
		Status: req.Status, Pending: req.Propose, Agent: n.by.Name, Key: req.Key,
	}
	var since when.Span
	var err2, err3, err4 error
	if req.At != "" {
		since, err2 = when.ParsePast(req.At, n.home.Now())
	}
	d.At = since.First
	d.Expires, err3 = when.ParseExpiry(req.Expires, n.home.Now())
	d.Evidence, err4 = n.Journal.Cite(req.Evidence)
	if err := cmp.Or(err1, err2, err3, err4); err != nil {
		return Written{}, err
	}
	if req.From != "" {
		from, err := n.History.Draft(p, req.From)
		if err != nil {
			return Written{}, err
		}
		d.Type, d.Summary, d.Detail = cmp.Or(d.Type, "decision"), cmp.Or(d.Summary, from.Summary), cmp.Or(d.Detail, from.Detail)
		d.At, d.Evidence = cmp.Or(d.At, from.At), append(from.Evidence, d.Evidence...)
	}
	d.Paths = record.Globs(req.Paths, n.Projects.Checkout(p))
	look := n.lookAt(p, store.Record{Summary: d.Summary, Detail: d.Detail, Tags: d.Tags, Paths: d.Paths})
	if d.Head, d.Absent = look.Head, look.Absent; !req.AllBranches {
		d.Branch, d.Fork = look.Branch, strings.Join(append([]string{look.Head}, look.Bases...), " ")
	}
	if slices.Contains(d.Tags, store.ResumeTag) && !req.AllBranches {
		d.Branch = look.Desk
	}
	w, err := n.records.Add(p, d)
	out, err := n.written(w, err)
	if err != nil || w.Repeated {
		return out, err
	}
	// The record is stored, whatever becomes of these.
	look.Keep(w.Record)
	if w.Space != store.Personal {
		n.HandIn()
	}
	n.Journal.RecheckReview(p)
	out.Hints, _ = n.hints(p, w.Record)
	teams, _ := n.store.Bindings()
	out.Withheld = w.Space == store.Personal && slices.ContainsFunc(teams, func(b store.Binding) bool { return slices.Contains(p.Names, b.Project) })
	return out, nil
}

// Propose writes a new record that waits for approval.
func (n *Node) Propose(req Add) (Written, error) {
	req.Propose = true
	return n.Add(req)
}

// Edit changes the given fields of a record. Its earlier versions stay in its history.
func (n *Node) Edit(req Edit) (Written, error) {
	switch req.Edits {
	case Edits{}:
		return Written{}, request.Malformed("nothing to change; give a field, such as summary, detail, tags or status")
	case Edits{Private: req.Private}:
		if !req.Propose {
			return n.setPrivate(req)
		}
	}
	n, p, err := n.In(req.Writing)
	if err = cmp.Or(err, checkReason(req.Edits), n.checkPrivate(req)); err != nil {
		return Written{}, err
	}
	req.Edits.Seen = req.Version
	keep, err := n.anchorAnew(p, &req)
	if err != nil {
		return Written{}, err
	} else if req.Propose {
		return n.written(n.records.Suggest(string(req.ID), req.Edits))
	}
	w, err := n.records.Edit(string(req.ID), req.Edits)
	if err == nil {
		keep(w.Record)
	}
	return n.written(w, err)
}

// checkReason refuses to archive a record without saying why.
func checkReason(e Edits) error {
	trimmed := func(text *string) string { return strings.TrimSpace(*cmp.Or(text, new(""))) }
	if strings.EqualFold(trimmed(e.Status), record.Archived) && trimmed(e.Reason) == "" {
		return invalid.Errorf("archiving needs a reason; say why the record no longer applies")
	}
	return nil
}

// Supersede marks a record as no longer true or as done, or makes it active again.
func (n *Node) Supersede(req Supersede) (Written, error) {
	return n.Edit(Edit{One: req.One, Seen: req.Seen, Writing: req.Writing, Edits: Edits{Status: &req.Status, Reason: req.Reason}})
}

// Archive takes a record out of use, and keeps the reason with it.
func (n *Node) Archive(req Archive) (Written, error) {
	return n.Supersede(Supersede{req.One, req.Seen, record.Archived, &req.Reason, req.Writing})
}

// Retire asks that the user's active resume pointers be marked as done.
type Retire struct {
	Everywhere
	DryRun bool `json:"dry_run" doc:"Only show them"`
	Writing
}

// Retired lists resume pointers as they were.
type Retired struct {
	Retired  int             `json:"retired"`
	DryRun   bool            `json:"dry_run"`
	Project  *string         `json:"project" doc:"Null for every project"`
	Pointers []record.Object `json:"pointers"`
	Waiting  []int64         `json:"waiting,omitempty" doc:"The ids of those that stay until a person approves"`
}

// Retire marks the user's active resume pointers as done: this branch's, or all in every project.
func (n *Node) Retire(req Retire) (out Retired, err error) {
	n, p, err := n.In(req.Writing)
	if err != nil {
		return out, err
	}
	f := store.Filter{Tags: []string{store.ResumeTag}}
	if !req.covers(req.Project) {
		f.Projects, out.Project = p.Names, &p.Name
	}
	pointers, err := n.store.List(f, -1)
	here := n.Projects.Checkout(p)
	pointers = slices.DeleteFunc(pointers, func(r store.Record) bool {
		return !r.Resumes() || f.Projects != nil && here.Root != "" && !r.LeftAt(here.Desk)
	})
	if err == nil && !req.DryRun && len(pointers) > 0 {
		err = n.home.Write(func(tx *store.Tx) error {
			for _, r := range pointers {
				set := map[string]string{store.FieldStatus: record.Done}
				if err := n.records.Apply(tx, r, set); err != nil {
					return err
				} else if set[store.FieldProposed] != "" {
					out.Waiting = append(out.Waiting, r.ID)
				}
			}
			return nil
		})
	}
	if err != nil {
		return out, err
	}
	out.Pointers, err = n.records.Objects(slices.DeleteFunc(pointers, func(r store.Record) bool { return slices.Contains(out.Waiting, r.ID) })...)
	out.Retired, out.DryRun = len(out.Pointers), req.DryRun
	return out, err
}
