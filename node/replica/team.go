package replica

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"engrim/crypto/entry"
	"engrim/crypto/identity"
	"engrim/crypto/roster"
	"engrim/store"
)

// Settings of the personal space, through which the user's devices act as one.
const (
	settings     = "spaces/"
	settingTeam  = settings + "team/"  // + space id: inTeam, or leftTeam + the person's id
	settingShare = settings + "share/" // + space id + "/" + project: shareWrite or shareRead
	settingLost  = settings + "lost/"  // + device id: the time after which its work is void, or the zero time

	inTeam     = "in"
	leftTeam   = "left "
	shareWrite = "write"
	shareRead  = "read"
)

// settingProject + a name is a setting of a team: a project that a member shares.
const settingProject = "team/project/"

// A Team is a team as this device knows it.
type Team struct {
	ID      entry.SpaceID `json:"id"`
	Local   store.Space   `json:"-"`
	Name    string        `json:"name"`
	Me      string        `json:"me"`
	People  []Person      `json:"members"`
	Invited []string      `json:"invited"`
	// Projects are those whose new records go to the team, and Reading those
	// that only show the team's records. Offered are shared by others, and not
	// bound by this user.
	Projects []string `json:"projects"`
	Reading  []string `json:"reading"`
	Offered  []string `json:"offered"`
	Trouble  string   `json:"trouble,omitempty"`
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
	t := Team{ID: c.id(), Local: c.Space, Name: info.Name, Me: info.Me,
		People: []Person{}, Invited: []string{}, Projects: []string{}, Reading: []string{}, Offered: []string{}}
	if err := r.obstacle(c); err != nil {
		t.Trouble = err.Error()
	}
	for _, s := range c.devices() {
		name := c.nameOf(s)
		if !slices.ContainsFunc(t.People, func(p Person) bool { return p.Name == name }) {
			t.People = append(t.People, Person{Name: name, Admin: s.Admin})
		}
		t.People[slices.IndexFunc(t.People, func(p Person) bool { return p.Name == name })].Devices++
	}
	for _, s := range c.roster.Seats() {
		if s.Ticket && !s.Removed && r.now().Before(s.Expires) {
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

func shareable(project string) bool {
	return project != "" && project != store.Global && !strings.ContainsFunc(project, func(r rune) bool { return r < ' ' || r == 0x7f })
}

// checkName refuses a name that [printable] would alter.
func checkName(what, name string) error {
	if name == "" || printable(name) != name {
		return fmt.Errorf("%q cannot be the name of %s; use up to %d letters, digits, spaces and . - _ @ ' +", name, what, maxName)
	}
	return nil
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
			return fmt.Errorf("there already is a space called %q here; choose another name", name)
		}
		space, err := w.tx.AddSpace(name, me)
		if err != nil {
			return err
		}
		c, err := w.found(space, roster.Note{Team: name, Person: me})
		if err != nil {
			return err
		}
		if err := w.set(settingTeam+c.id().String(), inTeam); err != nil {
			return err
		}
		return w.followTeams()
	})
}

// freeName returns name, with a number added if a space here has it already.
func (w change) freeName(name string) (string, error) {
	spaces, err := w.tx.Spaces()
	free := name
	for n := 2; slices.ContainsFunc(spaces, func(s store.SpaceInfo) bool { return strings.EqualFold(s.Name, free) }); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	return free, err
}

func (w change) set(key, value string) error { return w.tx.Set(store.Personal, key, value, w.now()) }

// inside runs do on a team that this device can write to.
func (r *Replica) inside(team entry.SpaceID, do func(change, *circle) error) error {
	return r.write(func(w change) error {
		c := w.byID(team)
		if c == nil || c.Space == store.Personal || c.Role != store.Current {
			return errors.New("the team has just changed; try again")
		}
		if err := w.obstacle(c); err != nil {
			return err
		}
		return do(w, c)
	})
}

// Share sends a project's new records to a team, and to no other.
func (r *Replica) Share(team entry.SpaceID, project string) error {
	if !shareable(project) {
		return fmt.Errorf("%q cannot be shared; run this inside a project", project)
	}
	return r.inside(team, func(w change, c *circle) error {
		shares, err := w.tx.Settings(store.Personal, settingShare)
		if err != nil {
			return err
		}
		for key := range shares {
			if id, name, _ := strings.Cut(key, "/"); name == project && id != team.String() {
				err = errors.Join(err, w.set(settingShare+key, shareRead))
			}
		}
		return errors.Join(err, w.set(shareKey(c, project), shareWrite), w.tx.Set(c.Space, settingProject+project, "1", w.now()), w.bind())
	})
}

func shareKey(c *circle, project string) string {
	return settingShare + c.id().String() + "/" + project
}

// bind derives the store's bindings. They follow from personal settings alone,
// which no teammate can write.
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
		// While a team is being founded anew, records wait in it for the new keys.
		for project, mode := range shares {
			bindings = append(bindings, store.Binding{Project: project, Space: c.Space, Writes: mode == shareWrite && w.member(c)})
		}
	}
	return w.tx.SetBindings(bindings)
}

// called returns the seats, open tickets included, of everyone with this name.
func (c *circle) called(name string) (seats []roster.Seat) {
	for _, s := range c.roster.Seats() {
		if strings.EqualFold(c.nameOf(s), strings.TrimSpace(name)) {
			seats = append(seats, s)
		}
	}
	return seats
}

func holdsDevice(s roster.Seat) bool { return !s.Removed && !s.Ticket }

func errNobody(name string) error {
	return fmt.Errorf("the team has no member called %q; `engrim team list` shows who is in it", name)
}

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

// Leave takes the user out of a team. The team keeps what they wrote, and they
// keep what they have read. Their senior devices follow when they hear of it.
func (r *Replica) Leave(team entry.SpaceID) error {
	if _, err := r.Seal(); err != nil {
		return err
	}
	return r.write(func(w change) error {
		c := w.byID(team)
		if !w.member(c) {
			return errors.New("you are no longer in that team")
		}
		me, _ := c.roster.SeatOf(w.Device())
		others := slices.DeleteFunc(c.devices(), func(s roster.Seat) bool { return s.Person == me.Person })
		if me.Admin && len(others) > 0 && !others[0].Admin && len(c.roster.Moves()) == 0 {
			return errors.New("you are the team's only admin; first make someone else one with `engrim team promote`")
		}
		if err := w.set(settingTeam+c.id().String(), fmt.Sprintf("%s%x", leftTeam, me.Person)); err != nil {
			return err
		}
		mine := slices.DeleteFunc(c.roster.Seats(), func(s roster.Seat) bool { return s.Person != me.Person || s.Rank < me.Rank || s.Removed })
		return errors.Join(w.unseat(c, mine, time.Time{}), w.bind())
	})
}

// seatsOf returns the seats that a device holds for a person.
func (c *circle) seatsOf(person roster.ID, device identity.ID) []roster.Seat {
	return slices.DeleteFunc(c.roster.Seats(), func(s roster.Seat) bool { return s.Person != person || s.Card.ID != device || s.Removed })
}

// followTeams keeps this device in the teams that the user is in, and the
// user's seats there in step with their devices.
func (w change) followTeams() error {
	teams, err := w.tx.Settings(store.Personal, settingTeam)
	if err != nil {
		return err
	}
	for key, state := range teams {
		var id entry.SpaceID
		if id.UnmarshalText([]byte(key)) == nil && state == inTeam {
			if _, err := w.await(id, 0); err != nil {
				return err
			}
		}
	}
	for _, c := range slices.Clone(w.circles) {
		me, _ := c.roster.SeatOf(w.Device())
		switch state := teams[c.id().String()]; {
		case c.Space == 0 && c.Ticket == "" && state != inTeam:
			err = w.drop(c)
		case c.Space == store.Personal || !w.member(c):
		case state == fmt.Sprintf("%s%x", leftTeam, me.Person):
			// Only itself: its list of what the others wrote may be stale, and would overrule theirs.
			err = w.unseat(c, c.seatsOf(me.Person, w.Device()), time.Time{})
		case w.writable(c):
			err = w.mirrorDevices(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mirrorDevices admits the user's new devices to a team.
func (w change) mirrorDevices(c *circle) error {
	personal := w.current(store.Personal)
	if !w.writable(personal) {
		return nil
	}
	lost, err := lostDevices(w.tx)
	if err != nil {
		return err
	}
	me, _ := c.roster.SeatOf(w.Device())
	return w.edit(c, func(e *roster.Editor) error {
		for _, s := range personal.devices() {
			// A device that was removed here comes back only by pairing, or when
			// the user has joined anew.
			seat, _ := e.SeatOf(s.Card.ID)
			rejoined := seat.Removed && seat.Person != me.Person
			if _, isLost := lost[s.Card.ID]; !isLost && (rejoined || e.Access(s.Card.ID) == roster.Stranger) {
				if err := e.Admit(s.Card, roster.Note{}); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// enterTeam gives a team that has admitted this device a local space: a new one,
// or that of the team which it replaces.
func (w change) enterTeam(c *circle) (err error) {
	founding := c.founding()
	me, _ := c.roster.SeatOf(w.Device())
	if old := w.predecessor(c); old != nil {
		c.Space = old.Space
		err = w.inherit(old, c)
	} else {
		var name string
		if name, err = w.freeName(cmp.Or(printable(founding.Team), "team")); err == nil {
			c.Space, err = w.tx.AddSpace(name, c.nameOf(me))
		}
	}
	if err != nil {
		return err
	}
	if err := w.install(c); err != nil {
		return err
	}
	return w.bind()
}

// predecessor returns the team that c replaces. All of its records will be
// sealed into c, so c's word is not enough: one of its admins must have founded c.
func (w change) predecessor(c *circle) *circle {
	s := c.founding().Replaces
	if s == nil {
		return nil
	}
	old := w.byID(s.Space)
	if old == nil || old.Role != store.Current || old.Space == store.Personal {
		return nil
	}
	if founder, ok := old.roster.SeatOf(c.roster.Seats()[0].Card.ID); !ok || !founder.Admin {
		return nil
	}
	return old
}

// inherit moves the user's settings from a team to the one that replaces it.
func (w change) inherit(old, c *circle) error {
	shares, err := w.tx.Settings(store.Personal, shareKey(old, ""))
	for project, mode := range shares {
		err = errors.Join(err, w.set(shareKey(c, project), mode))
	}
	return errors.Join(err, w.set(settingTeam+old.id().String(), ""), w.set(settingTeam+c.id().String(), inTeam))
}
