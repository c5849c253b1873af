package node

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"engrim/node/internal/jsonl"
	"engrim/node/record"
	"engrim/node/request"
)

// Inbox asks what waits for a person.
type Inbox struct {
	Everywhere
	Limit int `json:"k" also:"limit" short:"k" doc:"At most this many proposals"`
	Reading
}

// Waiting is what waits for a person, oldest first.
type Waiting struct {
	Project   string            `json:"project,omitempty" doc:"Absent for every project"`
	Proposals []record.Proposal `json:"proposals"`
	Total     int               `json:"total"`
	Actions   []Action          `json:"actions" doc:"What agents and tools on this machine are waiting to do, in any project"`

	Names     []string `json:"-"` // of the project and the global layer; nil for every project
	Elsewhere int      `json:"-"` // if nothing waits here: how many records do in other projects
}

// Inbox lists the proposals of a project and the global layer, and the held actions.
func (n *Node) Inbox(req Inbox) (w Waiting, err error) {
	if w.Names, w.Project, err = n.scope(req.Reading, req.Everywhere); err != nil {
		return w, err
	}
	if w.Proposals, w.Total, err = n.records.Inbox(w.Names, req.Limit); err != nil {
		return w, err
	}
	if w.Total == 0 {
		w.Elsewhere, _ = n.store.CountWaiting(nil) // only a remark
	}
	w.Actions, err = n.Actions()
	return w, err
}

// Reject asks that what waits of a record be declined.
type Reject struct {
	One
	Version string `json:"version" max:"100" doc:"The version that the user saw. A proposal that has changed since is refused"`
	Reading
}

// Approve asks that it take effect.
type Approve struct {
	Reject
	Private  bool      `json:"private" doc:"Keep it out of the project's team"`
	Edit     *Revision `json:"edit" doc:"Fields to change first, as a JSON object"`
	Replaces *[]string `json:"replaces" max:"1000" note:"The uids of the records that it was shown to replace. If it would replace another, it is refused"`

	// AsShown lets Version default to what this machine last showed, for a door that calls [Node.MarkShown].
	AsShown bool `json:"-"`
}

// A Revision is the edits that are approved along with a proposal.
type Revision struct {
	Edits
	Agent string `json:"agent"` // a client may name itself here, as in any edit
}

// Proposal returns what waits of a record, if that is still the given version. The id may end in @VERSION.
func (n *Node) Proposal(req Reject) (p record.Proposal, version string, err error) {
	id, version, _ := strings.Cut(string(req.ID), "@")
	version = cmp.Or(req.Version, version)
	if p, err = n.records.Proposal(id); err == nil && version != "" && version != p.Version {
		err = record.Changed(p.ID)
	}
	return p, version, err
}

// Approve lets exactly the version that a person saw take effect. The record goes to the proposal's destination.
func (n *Node) Approve(req Approve) (Written, error) {
	all, err := n.ApproveAll([]Approve{req})
	if err != nil {
		return Written{}, err
	}
	return all[0], nil
}

// ApproveAll approves several proposals, with one question for those that the person has yet to see. It refuses the lot
// if one is unknown or has changed. Should one fail later still, it returns those that took effect before it.
func (n *Node) ApproveAll(reqs []Approve) (done []Written, _ error) {
	all := make([]approval, len(reqs))
	var unseen []record.Proposal
	for i, req := range reqs {
		a, err := n.approval(req)
		if err != nil {
			return nil, err
		}
		if all[i] = a; a.ask {
			unseen = append(unseen, a.Proposal)
		}
	}
	asked := false
	if len(unseen) > 0 {
		q := record.Question{Text: "Approve this?", Proposal: &unseen[0], More: unseen[1:]}
		if len(unseen) > 1 {
			q.Text = fmt.Sprintf("Approve these %d?", len(unseen))
		}
		var err error
		if asked, err = n.by.Ask(q); err != nil {
			return nil, err
		}
	}
	for _, a := range all {
		if (!a.ask || !asked) && a.seen != "" && a.seen != a.Version {
			return nil, record.Changed(a.ID)
		}
	}
	for _, a := range all {
		w, err := n.decided(n.records.Approve(fmt.Sprint(a.ID), a.Version, &a.edit))
		if err != nil {
			return done, err
		}
		done = append(done, w)
	}
	return done, nil
}

// An approval is a proposal as it stands, with what a request says of it.
type approval struct {
	record.Proposal
	edit Edits
	seen string // the version that the person saw, if any
	ask  bool
}

func (n *Node) approval(req Approve) (approval, error) {
	p, version, err1 := n.Proposal(req.Reject)
	edit := cmp.Or(req.Edit, &Revision{}).Edits
	shown, err2 := n.store.Local(record.ShownPrefix + p.UID)
	switch err := cmp.Or(err1, err2, checkReason(edit)); {
	case err != nil:
		return approval{}, err
	case req.Replaces != nil && slices.ContainsFunc(p.Replaces, func(o record.Object) bool { return !slices.Contains(*req.Replaces, o.UID) }):
		return approval{}, record.Changed(p.ID)
	case version == "" && !req.AsShown:
		return approval{}, request.Malformed("version is required; the inbox gives it")
	}
	if req.Private {
		edit.Private = &req.Private
	}
	if edit.KeepsPrivate() && p.Shares {
		p.Destination, p.Shares, p.Private = jsonl.Personal, false, true
	}
	// A model only passes the user's word on, and a person may not have seen this version.
	ask := n.by.Ask != nil && (n.by.Who == record.Model || version == "" && shown != p.Version)
	return approval{p, edit, cmp.Or(version, shown), ask}, nil
}

// Reject declines what waits of a record. It stays in the record's history.
func (n *Node) Reject(req Reject) (Written, error) {
	p, version, err := n.Proposal(req)
	if err != nil {
		return Written{}, err
	}
	return n.decided(n.records.Reject(fmt.Sprint(p.ID), version))
}

func (n *Node) decided(w record.Written, err error) (Written, error) {
	if err == nil {
		n.Journal.Decided(w.Record)
	}
	return n.written(w, err)
}

// MarkShown notes that a person has been shown these proposals.
func (n *Node) MarkShown(proposals ...record.Proposal) error {
	versions := map[string]string{}
	for _, p := range proposals {
		versions[p.UID] = p.Version
	}
	return n.store.SetLocals(record.ShownPrefix, versions)
}

// Hold returns whose writes to p wait for approval, after setting that if a setting is given.
func (n *Node) Hold(p Project, setting ...string) (string, error) {
	for _, hold := range setting {
		if err := n.records.SetHold(p, hold); err != nil {
			return "", err
		}
	}
	return n.store.Hold(p.Name)
}
