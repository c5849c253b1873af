package node

import (
	"maps"
	"strings"

	"engrim/crdt"
	"engrim/node/internal/jsonl"
	"engrim/store"
)

// What is distilled from transcripts waits in the personal space, marked private, so that no release
// on any device lets it out. Where it belongs is worked out when a person approves it.
const (
	distilledSource = "consolidate:" // and the model's name
	// keptPrivate is a value of the field private that tells a person's choice from that mark.
	keptPrivate = "kept"
)

// teamOf returns the space that an ordinary new record of p goes to, and p's name there.
func (n *Node) teamOf(tx *store.Tx, p Project) (store.Space, string, error) {
	f := &fields{set: map[string]string{store.FieldProject: p.Name}}
	space, err := n.route(tx, p, f)
	return space, f.set[store.FieldProject], err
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
func (n *Node) destinationOf(tx *store.Tx, p store.Proposal) (destination, error) {
	was, err := tx.Fields(p.Space, p.UID)
	to := destination{space: p.Space, name: p.SpaceName, private: p.Space == store.Personal && was[store.FieldPrivate] != ""}
	distilled := p.Current == nil && p.Agent == "" && strings.HasPrefix(p.Source, distilledSource)
	if err != nil || !distilled || !to.private || was[store.FieldPrivate] == keptPrivate {
		return to, err
	}
	f := &fields{set: maps.Clone(was)}
	delete(f.set, store.FieldPrivate)
	replaced, err := sharedAs(tx, p.Supersedes)
	if err != nil {
		return to, err
	}
	if len(replaced) > 0 {
		if err := f.stayPrivate(tx, replaced[0].UID.String()); err != nil {
			return to, err
		}
	}
	if !mayShare(f.set) {
		return to, nil
	}
	return n.teamFor(tx, p.Project)
}

// teamFor returns where a personal record of that project goes if nothing keeps it back.
func (n *Node) teamFor(tx *store.Tx, project string) (to destination, err error) {
	m, err := namingIn(tx)
	if err != nil {
		return to, err
	}
	if to.space, to.project, err = n.teamOf(tx, m.project(project, "")); err != nil {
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
