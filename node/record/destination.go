package record

import (
	"cmp"
	"maps"
	"strings"

	"engrim/crdt"
	"engrim/node/internal/jsonl"
	"engrim/node/project"
	"engrim/store"
)

// What is distilled from transcripts waits in the personal space, marked private, so that no release
// on any device lets it out. Where it belongs is worked out when a person approves it.
const (
	DistilledSource = "consolidate:" // and the model's name
	// keptPrivate is a value of the field private that tells a person's choice from that mark.
	keptPrivate = "kept"
)

// SpaceOf returns the space that an ordinary new record of p goes to, and p's name there.
func (bk *Book) SpaceOf(tx *store.Tx, p project.Project) (store.Space, string, error) {
	f := &Fields{Set: map[string]string{store.FieldProject: p.Name}}
	space, err := bk.Route(tx, p, f)
	return space, f.Set[store.FieldProject], err
}

// TeamOf returns the name of the team that an ordinary new record of p goes to, or "".
func (bk *Book) TeamOf(p project.Project) (team string, err error) {
	err = bk.store.Read(func(tx *store.Tx) error {
		space, _, err1 := bk.SpaceOf(tx, p)
		spaces, err2 := tx.Spaces()
		for _, s := range spaces {
			if s.ID == space && space != store.Personal {
				team = s.Name
			}
		}
		return cmp.Or(err1, err2)
	})
	return team, err
}

// A destination is where a record belongs.
type destination struct {
	space   store.Space
	name    string // of the space
	project string // the project's name there
	private bool
	moves   bool // it is personal now, and belongs in a team
}

// destinationOf returns where a proposal stands once it is approved.
func (bk *Book) destinationOf(tx *store.Tx, p store.Proposal) (destination, error) {
	was, err := tx.Fields(p.Space, p.UID)
	to := destination{space: p.Space, name: p.SpaceName, private: p.Space == store.Personal && was[store.FieldPrivate] != ""}
	distilled := p.Current == nil && p.Agent == "" && strings.HasPrefix(p.Source, DistilledSource)
	if err != nil || !distilled || !to.private || was[store.FieldPrivate] == keptPrivate {
		return to, err
	}
	f := &Fields{Set: maps.Clone(was)}
	delete(f.Set, store.FieldPrivate)
	replaced, err := sharedAs(tx, p.Supersedes)
	if err != nil {
		return to, err
	}
	if len(replaced) > 0 {
		if err := f.stayPrivate(tx, replaced[0].UID.String()); err != nil {
			return to, err
		}
	}
	if !mayShare(f.Set) {
		return to, nil
	}
	return bk.teamFor(tx, p.Project)
}

// teamFor returns where a personal record of the project with that name goes if nothing keeps it back.
func (bk *Book) teamFor(tx *store.Tx, name string) (to destination, err error) {
	m, err := project.NamingIn(tx)
	if err != nil {
		return to, err
	}
	if to.space, to.project, err = bk.SpaceOf(tx, m.Project(name, "")); err != nil {
		return to, err
	}
	spaces, err := tx.Spaces()
	for _, s := range spaces {
		if s.ID == to.space {
			to.name, to.moves = s.Name, s.ID != store.Personal
		}
	}
	return to, err
}

// version makes a proposal's version stand for the team that it was shown to go to, as well as for its text.
func (to destination) version(text string) string {
	if !to.moves {
		return text
	}
	return crdt.DeriveUID(text, to.name).String()[:len(text)]
}

// Audience says who can read a proposal once it is approved.
func (p Proposal) Audience() string {
	switch {
	case p.Shares:
		return "the team " + p.Destination + ", which sees it only once you approve it"
	case p.Destination != jsonl.Personal:
		return "the team " + p.Destination
	case p.Private:
		return "you alone (private)"
	}
	return "you alone (personal)"
}
