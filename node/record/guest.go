package record

import (
	"cmp"
	"slices"
	"time"

	"engrim/crdt"
	"engrim/node/internal/invalid"
	"engrim/node/project"
	"engrim/store"
)

// submit is how a job with a token adds a record that is not private. Its home is thrown away,
// so what cannot go to the team's inbox is refused rather than kept there.
func submit(tx *store.Tx, guest store.Guest, p project.Project, set map[string]string, now time.Time) (crdt.UID, error) {
	const otherwise = "nothing was stored. A private record stays on this machine"
	if !guest.Proposes {
		return crdt.UID{}, invalid.Errorf("this machine's token can only read the memory of %s, so %s, and a token made with --can propose reaches the team's inbox", guest.Team, otherwise)
	}
	teams, err := tx.Bindings()
	i := slices.IndexFunc(teams, func(b store.Binding) bool { return slices.Contains(p.Names, b.Project) })
	if i < 0 {
		return crdt.UID{}, cmp.Or(err, invalid.Errorf("%s does not share the project %s, so %s; if the team knows the project by another name, which `engrim team list` shows, put that in ENGRIM_PROJECT", guest.Team, p.Name, otherwise))
	}
	set[store.FieldProject] = teams[i].Project
	op := store.Submission(set, now.UnixMilli())
	_, err = tx.Apply(guest.Space, op.Encode(), store.Origin{})
	return op.UID, err
}

// NeedMember refuses an act on a record of a space that this home holds by a token. No member would take it.
func NeedMember(tx *store.Tx, space store.Space, act string) error {
	if space == store.Personal {
		return nil
	}
	guest, err := tx.Guest()
	if guest.Space != space {
		return err
	}
	remedy := "a member can"
	if guest.Proposes {
		remedy += ", and you can propose a new record that supersedes it"
	}
	return invalid.Errorf("a token cannot %s a record of %s, so nothing was changed; %s", act, guest.Team, remedy)
}
