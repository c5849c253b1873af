package project

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"engrim/node/inert"
	"engrim/node/project/internal/repo"
	"engrim/store"
)

// A folder whose name changes was either renamed, and keeps its memory, or pointed at another
// repository, and starts afresh. Git does not say which, so a rename is assumed only where nothing
// speaks against it. Either way the user is told once, with the command that says otherwise.

const shiftPrefix = "shift/" // local: a root, to its latest shift

// A shift is a change in which project a folder is part of.
type shift struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Taken  bool   `json:"taken,omitempty"`  // To was a project already
	Joined bool   `json:"joined,omitempty"` // the two share their memory, as far as the user was told
	Notice string `json:"notice,omitempty"` // until a person has been told
}

func (m *Naming) shift(root string, s shift) {
	text, _ := json.Marshal(s) // plain data always marshals
	m.local[shiftPrefix+root] = string(text)
}

func shiftOf(note string) (s shift) {
	_ = json.Unmarshal([]byte(note), &s) // no note, no shift
	return s
}

func (reg *Registry) lastShift(pending notes, root string) (shift, error) {
	if note, ok := pending.local[shiftPrefix+root]; ok || root == "" {
		return shiftOf(note), nil
	}
	note, err := reg.store.Local(shiftPrefix + root)
	return shiftOf(note), err
}

// follow returns a folder's own name, and works out what becomes of its memory if that has changed.
func (reg *Registry) follow(m *Naming, f repo.Folder) (string, error) {
	seen, err := reg.lastSeen(f.Root)
	was := seen
	if err == nil && seen.name == "" && f.Birth != "" {
		was, err = reg.beforeMove(m, f)
	}
	if err != nil {
		return "", err
	}
	now, replaced := sighting{f.Root, f.Birth, f.Name()}, was.birth != "" && was.birth != f.Birth
	switch {
	case f.Remote == "" && strings.HasPrefix(was.name, f.Path+"@"):
		now.name = was.name
	case f.Remote == "" && replaced:
		now.name, err = reg.nameAfresh(m, f)
	}
	if err == nil && was.name != "" && was.name != now.name && !replaced {
		err = reg.changeName(m, was, now)
	}
	if err != nil {
		return "", err
	}
	if now != seen {
		m.sight(now)
	}
	if err := reg.noteWorktree(m, f); err != nil {
		return "", err
	}
	return now.name, reg.partRivals(m, now)
}

// nameAfresh names a folder without a remote that has taken another repository's place. It
// takes the path's name only if that leads to no other repository, and to no team.
func (reg *Registry) nameAfresh(m *Naming, f repo.Folder) (string, error) {
	teams, err := reg.store.Bindings()
	names := m.All().Names(f.Path)
	if m.aliases[f.Path] == "" && len(remotes(names)) == 0 && !bindings(teams).any(names) {
		return f.Path, err
	}
	s := shift{From: f.Path, To: f.Path + "@" + reg.home.Now().Format("20060102-150405")}
	if m.aliases[f.Path] == "" {
		s.Notice = apartNotice(s, "another repository has taken that one's place")
		m.shift(f.Root, s)
	}
	return s.To, err
}

func remotes(names []string) []string { return slices.DeleteFunc(slices.Clone(names), repo.IsPath) }

// changeName joins a folder's new name to its former one if that looks like a rename.
func (reg *Registry) changeName(m *Naming, was, now sighting) error {
	teams, err := reg.store.Bindings()
	if err != nil {
		return err
	}
	s := shift{From: was.name, To: now.name}
	switch {
	case !m.joined(s.From, s.To):
		if used, err := reg.inUse(m, teams, s.From); err != nil || !used {
			return err
		}
		if s.Taken, err = reg.taken(m, teams, s); err != nil {
			return err
		}
		if why, err := reg.againstRename(m, teams, s, was, now); err != nil {
			return err
		} else if why != "" {
			s.Notice = apartNotice(s, why)
			m.shift(now.root, s)
			return nil
		}
		if m.links.Current(m.aliases.Current(s.From)) != m.aliases.Current(s.From) {
			m.alias(s.To, s.From) // the project keeps the name that a person gave it
		} else {
			m.alias(s.From, s.To)
		}
	case m.aliases.Current(s.To) == s.From && m.links[s.From] == "": // it goes back to an earlier name
		m.alias(s.To, "")
		m.alias(s.From, s.To)
	}
	s.Joined = true
	_, shared := m.Project(s.To, "").Binding(teams)
	team, wasShared := m.Project(s.From, "").Binding(teams)
	if !s.Taken && !wasShared && !shared && repo.SamePlace(s.From, now.root, reg.cfg.UserHome) {
		m.shift(now.root, s) // a folder's first remote surprises nobody
		return nil
	}
	s.Notice = fmt.Sprintf("this folder was project %s and is now %s, with the same memory; if it is another project, run `engrim project unlink`", s.From, s.To)
	if wasShared && !shared {
		name, err := reg.spaceName(team.Space)
		if err != nil {
			return err
		}
		s.Notice += fmt.Sprintf(". Its new records stay personal until you run `engrim team share %s`", inert.Word(name))
	}
	m.shift(now.root, s)
	return nil
}

// inUse reports whether the project of that name has memory or a team. Only then is there anything to
// pass on; otherwise every project started from one template would end up as one.
func (reg *Registry) inUse(m *Naming, teams bindings, name string) (bool, error) {
	names := m.All().Names(name)
	for _, name := range names {
		if has, err := reg.store.HasProject(name); err != nil || has {
			return has, err
		}
	}
	return teams.any(names), nil
}

// taken reports whether s.To is a project in its own right, which it is not if another clone made the same shift first.
func (reg *Registry) taken(m *Naming, teams bindings, s shift) (bool, error) {
	shifts, err := reg.store.Locals(shiftPrefix)
	if err != nil {
		return false, err
	}
	for _, note := range shifts {
		if other := shiftOf(note); other.From == s.From && other.To == s.To && !other.Taken {
			return false, nil
		}
	}
	return reg.inUse(m, teams, s.To)
}

// againstRename returns what shows that a folder has become another project, or "".
func (reg *Registry) againstRename(m *Naming, teams bindings, s shift, was, now sighting) (string, error) {
	former := remotes(m.aliases.Names(s.From))
	switch later := m.aliases.Current(s.From); {
	case m.parted(s.From, s.To):
		return "you have parted the two", nil
	case later != s.From && m.links[later] == "":
		return "that one has become " + later, nil
	case s.Taken && (len(former) > 0 || was.birth != "" && teams.any(m.All().Names(s.To))):
		// What a folder knew before its first remote is about that repository, unless that is a team's.
		return "each has a memory of its own", nil
	case teams.any(m.All().Names(s.From)) && !repo.Akin(s.To, former):
		return "that one is a team's, and the names have nothing in common", nil
	}
	others, err := reg.checkouts(now.root, former)
	if len(others) == 0 {
		return "", err
	}
	return others[0].root + " still has that remote", err
}

// partRivals withdraws an alias that turns out to join two repositories: this machine has a checkout
// of each. Either was unknown when it was made, or another device or an older version made it.
func (reg *Registry) partRivals(m *Naming, own sighting) error {
	kin := m.aliases.Names(own.name)
	if len(kin) < 2 || !slices.ContainsFunc(remotes(kin), func(name string) bool { return m.aliases[name] != "" }) {
		return nil
	}
	others, err := reg.checkouts(own.root, kin)
	if err != nil {
		return err
	}
	for _, other := range others {
		earlier, later := own, other
		if slices.Contains(m.aliases.Trail(other.name), own.name) {
			earlier, later = other, own
		}
		if repo.IsPath(earlier.name) || m.aliases[earlier.name] == "" || !m.joined(own.name, other.name) ||
			m.links.Current(own.name) == m.links.Current(other.name) {
			continue
		}
		// A clone that nobody works in costs a renamed project nothing, but a team's records are not left to chance.
		if teams, err := reg.store.Bindings(); err != nil {
			return err
		} else if earlier != own && !bindings(teams).any(kin) {
			continue
		}
		hold, err := reg.store.Hold(own.name)
		if err != nil {
			return err
		}
		m.alias(earlier.name, "")
		m.keepHold(hold, own.name, other.name)
		s := shift{From: earlier.name, To: later.name}
		s.Notice = apartNotice(s, earlier.root+" still has that remote")
		m.shift(later.root, s)
		m.shift(earlier.root, shift{To: earlier.name, Notice: fmt.Sprintf(
			"this folder's project %s no longer shares its memory with %s, since %s has that other remote; if it was renamed, change this folder's remote too",
			earlier.name, later.name, later.root)})
	}
	return nil
}

// keepHold has writes go on waiting for approval on each side of a parting.
func (m *Naming) keepHold(hold string, names ...string) {
	for _, name := range names {
		if hold != store.HoldNone {
			m.settings[store.ApprovalPrefix+name] = hold
		}
	}
}

func apartNotice(s shift, why string) string {
	return fmt.Sprintf("this folder is now project %s, apart from %s, since %s; if they are one project, run `engrim project link %s`", s.To, s.From, why, inert.Word(s.From))
}

func (reg *Registry) spaceName(space store.Space) (string, error) {
	spaces, err := reg.store.Spaces()
	if i := slices.IndexFunc(spaces, func(s store.SpaceInfo) bool { return s.ID == space }); i >= 0 {
		return spaces[i].Name, err
	}
	return "", err
}

// FormerName returns the name that p's folder had before its last change of name, or "".
func (reg *Registry) FormerName(p Project) (string, error) {
	s, err := reg.lastShift(p.notes, p.Folder)
	return s.From, err
}

// untold returns the latest shift of p's folder, with a notice also if another device has since undone it.
func (reg *Registry) untold(p Project) (shift, error) {
	s, err := reg.lastShift(p.notes, p.Folder)
	if s.Joined && slices.Contains(p.Names, s.To) && !slices.Contains(p.Names, s.From) {
		s.Joined, s.Notice = false, apartNotice(s, "the two were parted in another folder or on another machine")
	}
	return s, err
}

// TakeNotice returns what a person has yet to hear about which project p's folder is part of, or "".
// The caller tells them, and neither a later call nor a start pack repeats it.
func (reg *Registry) TakeNotice(p Project) string {
	s, _ := reg.untold(p) // the caller's own work will meet the same failure
	notice := s.Notice
	if notice != "" {
		s.Notice = ""
		m := Naming{notes: p.notes}
		m.shift(p.Folder, s)
		_ = reg.store.WriteWithin(0, func(tx *store.Tx) error { return m.save(tx, reg.home.Now()) }) // else it is said again
	}
	return notice
}

// Notice is what [Registry.TakeNotice] would return, and stays to be taken.
func (reg *Registry) Notice(p Project) (string, error) {
	s, err := reg.untold(p)
	return s.Notice, err
}
