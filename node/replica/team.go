package replica

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"engrim/crypto/entry"
	"engrim/crypto/roster"
	"engrim/store"
)

// A Team is a team as this device knows it.
type Team struct {
	ID      entry.SpaceID `json:"id"`
	Local   store.Space   `json:"-"`
	Name    string        `json:"name"`
	Me      string        `json:"me"`
	People  []Person      `json:"members"`
	Invited []string      `json:"invited"`
	Tokens  []Grant       `json:"tokens"`
	// Proposing says that this home has the team by a token that may propose.
	Proposing bool `json:"-"`
	// Projects are those whose new records go to the team, and Reading those
	// that only show the team's records. Offered are shared by others, and not
	// bound by this user.
	Projects []string `json:"projects"`
	Reading  []string `json:"reading"`
	Offered  []string `json:"offered"`
	// Leaving is set from `team leave` until this device has told the team.
	Leaving bool   `json:"leaving,omitempty"`
	Trouble string `json:"trouble,omitempty"`
}

// A Person is a member of a team.
type Person struct {
	Name    string `json:"name"`
	Admin   bool   `json:"admin"`
	Devices int    `json:"devices"`
}

// Teams lists the teams, including those that the user is no longer in.
func (r *Replica) Teams() ([]Team, error) {
	if err := r.tend(); err != nil {
		return nil, err
	}
	teams := []Team{}
	err := r.read(func() error {
		spaces, err := r.store.Spaces()
		if err != nil {
			return err
		}
		for _, info := range spaces[1:] {
			if c := r.current(info.ID); c != nil {
				t, err := r.team(c, info)
				if err != nil {
					return err
				}
				teams = append(teams, t)
			}
		}
		return nil
	})
	return teams, err
}

// Team returns the team with this name, in any letter case.
func (r *Replica) Team(name string) (Team, error) {
	teams, err := r.Teams()
	if err != nil {
		return Team{}, err
	}
	for _, t := range teams {
		if strings.EqualFold(t.Name, strings.TrimSpace(name)) {
			return t, nil
		}
	}
	return Team{}, fmt.Errorf("there is no team called %q here; `engrim team list` shows yours", name)
}

func (r *Replica) team(c *circle, info store.SpaceInfo) (Team, error) {
	t := Team{ID: c.id(), Local: c.Space, Name: info.Name, Me: info.Me, Leaving: c.leaving, Proposing: r.guest.Proposes,
		People: []Person{}, Invited: []string{}, Tokens: []Grant{}, Projects: []string{}, Reading: []string{}, Offered: []string{}}
	if err := r.obstacle(c); err != nil {
		t.Trouble = err.Error()
	}
	for _, s := range c.devices() {
		name := c.nameOf(s)
		if i := slices.IndexFunc(t.People, func(p Person) bool { return p.Name == name }); i >= 0 {
			t.People[i].Devices++
		} else {
			t.People = append(t.People, Person{Name: name, Admin: s.Admin, Devices: 1})
		}
	}
	seats := c.roster.Seats()
	for _, s := range seats {
		if isLiveToken(s) {
			maker := seats[slices.IndexFunc(seats, func(m roster.Seat) bool { return m.ID == s.Sponsor })]
			t.Tokens = append(t.Tokens, Grant{c.nameOf(s), s.Can, c.nameOf(maker)})
		} else if s.Ticket && !s.Removed && r.now().Before(s.Expires) {
			t.Invited = append(t.Invited, c.nameOf(s))
		}
	}
	bindings, err := r.store.Bindings()
	if err != nil {
		return t, err
	}
	offered, err := r.store.Settings(c.Space, settingProject)
	for _, b := range bindings {
		if b.Space != c.Space {
			continue
		}
		if delete(offered, b.Project); b.Writes {
			t.Projects = append(t.Projects, b.Project)
		} else {
			t.Reading = append(t.Reading, b.Project)
		}
	}
	for project := range offered {
		if shareable(project) {
			t.Offered = append(t.Offered, project)
		}
	}
	slices.Sort(t.Offered)
	return t, err
}

// CreateTeam founds a team, in which the user is an admin called me.
func (r *Replica) CreateTeam(name, me string) error {
	if err := checkName("a team", name); err != nil {
		return err
	} else if err := checkName("a person", me); err != nil {
		return fmt.Errorf("%w, with --as", err)
	}
	return r.write(func(w change) error {
		if free, err := w.freeName(name); err != nil {
			return err
		} else if free != name {
			return fmt.Errorf("the name %q is taken here; choose another name", name)
		}
		space, err := w.tx.AddSpace(name, me)
		if err != nil {
			return err
		}
		c, err := w.found(space, roster.Note{Team: name, Person: me})
		if err != nil {
			return err
		}
		if err := w.set(teamKey(c), inTeam); err != nil {
			return err
		}
		return w.followTeams()
	})
}

var errTeamChanged = errors.New("the team has just changed; try again")

// inside runs do on a team that this device can write to.
func (r *Replica) inside(team entry.SpaceID, do func(change, *circle) error) error {
	return r.write(func(w change) error {
		c := w.byID(team)
		if c == nil || c.Space == store.Personal || c.Role != store.Current {
			return errTeamChanged
		} else if c.guest {
			return ErrGuest
		}
		if err := w.obstacle(c); err != nil {
			return err
		}
		return do(w, c)
	})
}

func holdsDevice(s roster.Seat) bool { return !s.Removed && !s.Ticket }

func isLiveToken(s roster.Seat) bool { return s.Can != 0 && !s.Removed }

// Promote makes a member an admin.
func (r *Replica) Promote(team entry.SpaceID, person string) error {
	return r.inside(team, func(w change, c *circle) error {
		seats := c.called(person)
		i := slices.IndexFunc(seats, holdsDevice)
		if i < 0 {
			return errNobody(person)
		} else if seats[i].Admin {
			return nil
		}
		return w.edit(c, func(e *roster.Editor) error { return e.Promote(seats[i].Person) })
	})
}
