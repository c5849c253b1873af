package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/node/redact"
	"engrim/store"
)

// Holds returns the settings for which writes wait for approval, least strict first.
func Holds() []string { return []string{store.HoldNone, store.HoldAgents, store.HoldTeammates} }

// SetHold says which writes to p wait for approval from now on, on all the user's devices.
func (bk *Book) SetHold(p project.Project, hold string) error {
	if hold = strings.ToLower(strings.TrimSpace(hold)); !slices.Contains(Holds(), hold) {
		return invalid.Errorf("unknown setting %q; use one of %s", hold, strings.Join(Holds(), ", "))
	}
	return bk.projects.Write(p, func(tx *store.Tx) error {
		old, err := tx.Hold(p.Name)
		if err != nil || old == hold {
			return err
		}
		if tx.InBulk(); hold == store.HoldTeammates {
			if err := tx.ApproveTeammates(p.Names, bk.home.Now()); err != nil {
				return err
			}
		}
		for _, name := range p.Names {
			value := hold
			if name != p.Name || hold == store.HoldNone {
				value = ""
			}
			if err := tx.Set(store.Personal, store.ApprovalPrefix+name, value, bk.home.Now()); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Proposal is a new record, or a change to one, that waits for approval. Its Object is what
// would stand once it is approved.
type Proposal struct {
	Object
	// Version stands for exactly this text and destination. [Book.Approve] takes it back.
	Version  string   `json:"version"`
	By       []string `json:"by"`                 // who wrote what waits
	Current  *Object  `json:"current,omitempty"`  // for a change, the record as it stands
	Changed  []string `json:"changed,omitempty"`  // for a change, the fields that it sets
	Replaces []Object `json:"replaces,omitempty"` // the active records that approval would retire
	// Destination is "personal" or a team's name: the space that it is in once approved.
	Destination string `json:"destination"`
	Private     bool   `json:"private,omitempty"`  // it stays out of every team
	Shares      bool   `json:"shares,omitempty"`   // it is personal for now, and approval gives it to the team
	ByToken     bool   `json:"by_token,omitempty"` // this home has its team by a token, and so cannot decide on it
}

// Inbox lists the oldest limit of the proposals that wait in the projects with these names, or in all
// if names is nil, and counts them all. A negative limit means all. Pass [project.Registry.Scope] to take in the global layer.
func (bk *Book) Inbox(names []string, limit int) (inbox []Proposal, total int, err error) {
	records, err := bk.store.Waiting(names)
	if err != nil {
		return nil, 0, err
	}
	replacing, replaced := map[string]string{}, map[string]bool{}
	for _, r := range records {
		if r.Status == store.Pending {
			replacing[r.UID.String()], replaced[r.Supersedes] = r.Supersedes, true
		}
	}
	inbox = []Proposal{}
	for _, r := range records {
		if len(inbox) == limit && !replaced[r.UID.String()] {
			total++
			continue
		}
		p, err := bk.ProposalOf(r)
		if err != nil {
			return nil, 0, err
		}
		// The retirement of a record is decided along with the record that replaces it.
		if replacing[p.SupersededBy] == p.UID && slices.Equal(p.Changed, []string{store.FieldStatus, store.FieldSupersededBy, store.FieldUntil}) {
			continue
		}
		if total++; len(inbox) != limit {
			inbox = append(inbox, p)
		}
	}
	return inbox, total, nil
}

// Proposal returns what waits of one record.
func (bk *Book) Proposal(id string) (Proposal, error) {
	r, err := bk.Get(id)
	if err != nil {
		return Proposal{}, err
	} else if !r.Waiting {
		return Proposal{}, notWaiting(r)
	}
	return bk.ProposalOf(r)
}

// ErrNotWaiting refuses a verdict on a record of which nothing waits.
var ErrNotWaiting = invalid.Errorf("does not wait for approval")

func notWaiting(r store.Record) error {
	return fmt.Errorf("#%d is %s and %w; `engrim inbox` lists what does", r.ID, r.Status, ErrNotWaiting)
}

// ProposalOf is [Book.Proposal] for a record that is known to wait.
func (bk *Book) ProposalOf(r store.Record) (Proposal, error) {
	var waiting store.Proposal
	var to destination
	var guest store.Guest
	if err := bk.store.Read(func(tx *store.Tx) (err error) {
		if guest, err = tx.Guest(); err != nil {
			return err
		} else if waiting, err = tx.Proposal(r); err != nil {
			return err
		}
		if to, err = bk.destinationOf(tx, waiting); err != nil || !to.moves {
			return err
		}
		waiting.Space, waiting.SpaceName = to.space, to.name
		theirs, err := replacedInTeam(tx, waiting.Record, to.space)
		for _, old := range theirs {
			waiting.Supersedes = old.UID.String()
		}
		return err
	}); err != nil {
		return Proposal{}, err
	}
	replaced, err := bk.replacedBy(waiting.Record)
	if err != nil {
		return Proposal{}, err
	}
	objects, err := bk.Objects(append([]store.Record{waiting.Masked(redact.Masked), r}, replaced...)...)
	if err != nil {
		return Proposal{}, err
	}
	p := Proposal{Object: objects[0], Version: to.version(waiting.Version), By: []string{}, Replaces: objects[2:]}
	p.Destination, p.Private, p.Shares, p.ByToken = to.name, to.private, to.moves, guest.Space == r.Space
	set := map[string]string{}
	for _, op := range waiting.Ops {
		for field := range op.Set {
			set[field] = ""
		}
		by := op.Author
		if by == "" && waiting.Current == nil && (Caller{}).Named(r.Agent).Who == Agent {
			by = r.Agent
		}
		if by != "" && !slices.Contains(p.By, by) {
			p.By = append(p.By, by)
		}
	}
	if waiting.Current != nil {
		p.Current = &objects[1]
		p.Changed = slices.DeleteFunc(changedFields(set), func(name string) bool { return name == "approval" })
	}
	return p, nil
}

// replacedBy returns the active records that r would retire if it stood.
func (bk *Book) replacedBy(r store.Record) ([]store.Record, error) {
	m, err := bk.projects.Naming()
	if err != nil {
		return nil, err
	}
	named, err := bk.store.RecordsByUID(r.Supersedes)
	if err != nil {
		return nil, err
	}
	others, err := bk.store.OnTopic(m.All().Names(r.Project), r.Topic)
	others = slices.DeleteFunc(others, func(o store.Record) bool {
		return !r.Contends(o) || o.Turn >= r.Turn || o.UID.String() == r.Supersedes
	})
	return slices.DeleteFunc(append(named, others...), func(o store.Record) bool { return o.Status != store.Active || o.ID == r.ID }), err
}

// Approve lets what waits of a record take effect, provided that version is still that of its
// [Proposal]; otherwise it returns [ErrChanged]. An edit, if given, is made and approved with it.
// The record goes to the proposal's Destination, unless the edit keeps it personal.
func (bk *Book) Approve(id, version string, edit *Change) (Written, error) {
	return bk.decide(id, version, true, edit)
}

// Reject declines what waits of a record. It stays in the record's history. version may be empty;
// otherwise it is checked as in [Book.Approve].
func (bk *Book) Reject(id, version string) (Written, error) {
	return bk.decide(id, version, false, nil)
}

func (bk *Book) decide(id, version string, approve bool, edit *Change) (w Written, err error) {
	err = bk.home.Write(func(tx *store.Tx) error {
		r, err := Find(tx, id)
		if err != nil {
			return err
		}
		p, err := tx.Proposal(r)
		if err := cmp.Or(err, NeedMember(tx, r.Space, "approve or reject")); err != nil {
			return err
		}
		to, err := bk.destinationOf(tx, p)
		switch {
		case err != nil:
			return err
		case len(p.Ops) == 0:
			return notWaiting(r)
		case version != to.version(p.Version) && (approve || version != ""):
			return Changed(r.ID)
		}
		if edit != nil && *edit != (Change{}) {
			if w, err = bk.EditIn(tx, p.Record, *edit, true); err != nil {
				return err
			}
			if p, err = tx.Proposal(r); err != nil {
				return err
			}
			if edited, err := bk.destinationOf(tx, p); err != nil {
				return err
			} else if !edited.moves { // an edit can keep it back, but never send it where it was not shown to go
				to = edited
			}
		}
		if err := tx.Judge(r, p.Ops, approve, bk.home.Now()); err != nil {
			return err
		}
		if p.Current == nil || p.Current.Supersedes != p.Supersedes {
			if err := bk.decideSuccession(tx, p.Record, approve, to); err != nil {
				return err
			}
		}
		if err := tx.SetLocal(ShownPrefix+r.UID.String(), ""); err != nil {
			return err
		}
		if w.Record, err = byID(tx, r.ID); err == nil && approve && p.Current == nil && r.Space == store.Personal {
			w.Record, err = bk.release(tx, w.Record, to)
		}
		return err
	})
	return w, err
}

// decideSuccession carries a verdict on r over to the record that it would supersede.
func (bk *Book) decideSuccession(tx *store.Tx, r store.Record, approve bool, to destination) error {
	found, err := tx.RecordsByUID(r.Supersedes)
	if len(found) == 0 {
		return err
	}
	if approve && to.moves && found[0].Space == to.space {
		return nil // the team's copy will replace it
	} else if approve {
		// The user's own op, since a teammate's might change more than the status.
		r.Status = store.Active
		return Supersede(tx, r, bk.home.Now())
	}
	old, err := tx.Proposal(found[0])
	if err != nil {
		return err
	}
	retiring := slices.DeleteFunc(old.Ops, func(op store.StoredOp) bool { return op.Set[store.FieldSupersededBy] != r.UID.String() })
	return tx.Judge(found[0], retiring, false, bk.home.Now())
}

// ShownPrefix and a uid key the version of that record which a person was last shown on this machine.
const ShownPrefix = "shown/"
