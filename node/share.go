package node

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"engrim/node/excerpt"
	"engrim/node/internal/invalid"
	"engrim/node/record"
	"engrim/node/redact"
	"engrim/node/replica"
	"engrim/node/request"
	"engrim/store"
)

// Share asks that a personal or private record go to its project's team.
type Share struct {
	One
	Writing
}

// Unshare asks that a record be private, and taken back from its team.
type Unshare Share

// A Move is a change in who can read a record.
type Move struct {
	Private bool   // it was kept back, and not let go
	Team    string // that it went to or came from, if any
}

// setPrivate is an edit of that field alone.
func (n *Node) setPrivate(req Edit) (Written, error) {
	if r, version, err := n.records.GetVersion(string(req.ID)); err == nil && req.Version != "" && req.Version != version {
		return Written{}, record.Changed(r.ID)
	}
	if *req.Private {
		return n.Unshare(Unshare{req.One, req.Writing})
	}
	return n.share(Share{req.One, req.Writing}, false)
}

// checkPrivate refuses to let a private record go along with other changes, which nobody would have been shown.
func (n *Node) checkPrivate(req Edit) error {
	if req.Private == nil || *req.Private {
		return nil
	}
	r, err := n.records.Get(string(req.ID))
	if err != nil {
		return err
	}
	fields, err := n.store.Fields(r.Space, r.UID)
	if r.Space == store.Personal && fields[store.FieldPrivate] != "" {
		return request.Malformed("private changes who can read the record, so give it in a request of its own")
	}
	return err
}

// Share gives a record to its project's team, once a person has seen it and agreed.
func (n *Node) Share(req Share) (Written, error) { return n.share(req, true) }

func (n *Node) share(req Share, needTeam bool) (Written, error) {
	n, _, err := n.In(req.Writing)
	if err != nil {
		return Written{}, err
	}
	plan, err := n.records.PlanShare(string(req.ID))
	question := "Let a team or a Markdown export have it from now on?"
	switch {
	case errors.Is(err, ErrNotFound):
		return Written{}, fmt.Errorf("%w, and `engrim team share TEAM` shares a project", err)
	case err != nil:
		return Written{}, err
	case plan.Team != "":
		question = fmt.Sprintf("Give it to everyone in %s?", plan.Team)
	case needTeam:
		return Written{}, invalid.Errorf("#%d is in %s, which goes to no team; share the project first, with `engrim team share TEAM`", plan.ID, plan.Project)
	}
	if err := n.confirm(question, "the team loses", plan.Replaces, plan.Record); err != nil {
		return Written{}, err
	}
	done, err := n.records.ShareRecord(plan)
	out, err := n.written(record.Written{Record: done.Record}, err)
	out.Moved = &Move{Team: done.Team}
	return out, err
}

// Unshare makes a record private. Taking it from a team needs a person's word.
func (n *Node) Unshare(req Unshare) (Written, error) {
	n, _, err := n.In(req.Writing)
	if err != nil {
		return Written{}, err
	}
	plan, err := n.records.PlanUnshare(string(req.ID))
	if errors.Is(err, ErrNotFound) {
		err = fmt.Errorf("%w, and `engrim team unshare TEAM` stops sharing a project", err)
	} else if err == nil && plan.Team != "" {
		err = n.confirm(fmt.Sprintf("Take it away from everyone in %s?", plan.Team), "the team gets back", plan.Replaces, plan.Record)
	}
	if err != nil {
		return Written{}, err
	}
	done, err := n.records.UnshareRecord(string(req.ID))
	out, err := n.written(record.Written{Record: done.Record}, err)
	out.Moved = &Move{Private: true, Team: done.Team}
	return out, err
}

// confirm shows a person the records, and the effect on others.
func (n *Node) confirm(question, effect string, others []store.Record, records ...store.Record) error {
	q := record.Question{Text: question}
	for _, old := range others {
		q.Notes = append(q.Notes, fmt.Sprintf("%s #%d (%s)", effect, old.ID, excerpt.Clip(redact.Masked(old.Summary), 100)))
	}
	for _, r := range records {
		o, err := n.records.Object(r.Masked(redact.Masked))
		if q.Records = append(q.Records, o); err != nil {
			return err
		}
	}
	return n.by.Confirm(q)
}

// SharedProject says what [Node.ShareProject] did.
type SharedProject struct {
	Name    string // that the team knows the project by
	Earlier int    // how many of its records could go to the team
	Copied  int    // and how many did
}

// ShareProject sends the new records of p to a team, and with existing, once a person has agreed, copies its current ones.
func (n *Node) ShareProject(p Project, team replica.Team, existing bool) (done SharedProject, err error) {
	if team.Trouble != "" {
		return done, errors.New(team.Trouble)
	}
	records, err := n.records.Shareable(p)
	if done.Earlier = len(records); err == nil && existing && len(records) > 0 {
		err = n.confirm(fmt.Sprintf("Copy %s to everyone in %s?", english.Plural(len(records), "record", ""), team.Name), "", nil, records...)
	}
	if err != nil {
		return done, err
	}
	if done.Name, err = n.Projects.Share(p, team); err == nil && existing {
		done.Copied, err = n.records.ShareRecords(records, team, done.Name)
	}
	return done, err
}
