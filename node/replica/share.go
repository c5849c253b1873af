package replica

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"engrim/crypto/entry"
	"engrim/store"
)

// settingProject + a name is a setting of a team: a project that a member shares.
const settingProject = "team/project/"

func shareable(project string) bool {
	return project != "" && project != store.Global && !strings.ContainsFunc(project, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// Share sends a project's new records to a team, and to no other, also under the project's other names.
func (r *Replica) Share(team entry.SpaceID, project string, others ...string) error {
	if !shareable(project) {
		return fmt.Errorf("%q cannot be shared; run this inside a project", project)
	}
	return r.inside(team, func(w change, c *circle) error {
		shares, err := w.tx.Settings(store.Personal, settingShare)
		if err != nil {
			return err
		}
		for key := range shares {
			if id, name, _ := strings.Cut(key, "/"); (name == project || slices.Contains(others, name)) && id != team.String() {
				err = errors.Join(err, w.set(settingShare+key, shareRead))
			}
		}
		return errors.Join(err, w.set(shareKey(c, project), shareWrite), w.tx.Set(c.Space, settingProject+project, "1", w.now()), w.bind())
	})
}

// Unshare keeps the new records of the project with these names from a team, whose records still show in it.
// It needs no membership, so that someone who is out can keep a project back before they join again.
func (r *Replica) Unshare(team entry.SpaceID, names []string) error {
	return r.write(func(w change) error {
		c := w.byID(team)
		if c == nil {
			return errTeamChanged
		} else if c.guest {
			return ErrGuest
		}
		shares, err := w.tx.Settings(store.Personal, shareKey(c, ""))
		for _, name := range names {
			if shares[name] != "" {
				err = errors.Join(err, w.set(shareKey(c, name), shareOff))
			}
		}
		return errors.Join(err, w.bind())
	})
}

func shareKey(c *circle, project string) string {
	return settingShare + c.id().String() + "/" + project
}

// localExpected, with a team's id, lists the projects of the ticket with which it is being joined.
const localExpected = "expected/"

func (w change) expect(c *circle, projects []string) error {
	return errors.Join(w.tx.SetLocal(localExpected+c.id().String(), strings.Join(projects, "\x00")), w.bind())
}

// bind derives the store's bindings. They follow from personal settings,
// which no teammate can write, and from the ticket of a join that is under way.
func (w change) bind() error {
	var bindings []store.Binding
	for _, c := range w.circles {
		if c.Role != store.Current || c.Space == store.Personal {
			continue
		}
		shares, err := w.tx.Settings(store.Personal, shareKey(c, ""))
		if err != nil {
			return err
		}
		expected, err := w.tx.Local(localExpected + c.id().String())
		if err != nil {
			return err
		}
		for project := range strings.SplitSeq(expected, "\x00") {
			if project != "" && shareable(project) && shares[project] == "" {
				shares[project] = shareRead
			}
		}
		// While a team is being founded anew, records wait in it for the new keys.
		for project, mode := range shares {
			bindings = append(bindings, store.Binding{Project: project, Space: c.Space, Writes: mode == shareWrite && w.member(c) && !c.leaving})
		}
	}
	return w.tx.SetBindings(bindings)
}

func (w change) bindOffered(c *circle) error {
	me, _ := c.roster.SeatOf(w.Device())
	info := store.SpaceInfo{ID: c.Space, Name: c.Name, Me: c.nameOf(me)}
	if err := errors.Join(w.tx.NameSpace(info), w.bind()); err != nil {
		return err
	}
	bindings, err := w.tx.Bindings()
	if err != nil {
		return err
	}
	shares, err := w.tx.Settings(store.Personal, settingShare)
	if err != nil {
		return err
	}
	naming, err := w.tx.Naming()
	if err != nil {
		return err
	}
	// What the user has unshared, or sends to another team, stays so under each of its names.
	names, spoken := naming.All(), map[string]bool{}
	for key, mode := range shares {
		if _, project, _ := strings.Cut(key, "/"); mode == shareOff {
			spoken[names.Current(project)] = true
		}
	}
	for _, b := range bindings {
		if b.Writes && b.Space != c.Space {
			spoken[names.Current(b.Project)] = true
		}
	}
	offered, err := w.tx.Settings(c.Space, settingProject)
	for project := range offered {
		mode := shareWrite
		if shares[c.id().String()+"/"+project] != "" {
			continue // joining again changes nothing that the user has chosen since
		} else if spoken[names.Current(project)] {
			mode = shareRead
		}
		if shareable(project) {
			err = errors.Join(err, w.set(shareKey(c, project), mode))
		}
	}
	return errors.Join(err, w.followTeams(), w.bind())
}
